#include "radio/recording/recording.h"

#include <stdio.h>
#include <string.h>

void br_recording_frame_init(br_recording_frame *frame, const br_recording_rig *rig,
                             br_recording_size room, br_arena *arena)
{
    *frame = (br_recording_frame){.room = room,
                                  .chains = rig->radio.chains[BR_RX],
                                  .samples =
                                      BR_NEW(arena, br_cf, room.samples * rig->radio.chains[BR_RX]),
                                  .bursts = BR_NEW(arena, br_recording_burst, room.bursts),
                                  .steps = BR_NEW(arena, br_recording_step, room.steps),
                                  .starts = BR_NEW(arena, size_t, room.beams)};
    for (br_end end = 0; end < BR_ENDS; end++) {
        frame->width[end] = rig->arrays[end].rows ? br_array_width(&rig->arrays[end]) : 0;
        frame->codes[end] = BR_NEW(arena, br_code, room.beams * frame->width[end]);
    }
}

void br_recording_frame_copy(br_recording_frame *to, const br_recording_frame *from)
{
    const br_recording_size used = to->used = from->used;
    memcpy(to->samples, from->samples, used.samples * to->chains * sizeof *to->samples);
    memcpy(to->bursts, from->bursts, used.bursts * sizeof *to->bursts);
    memcpy(to->steps, from->steps, used.steps * sizeof *to->steps);
    for (br_end end = 0; end < BR_ENDS; end++) {
        memcpy(to->codes[end], from->codes[end], used.beams * to->width[end] * sizeof(br_code));
        for (size_t i = 0; i < used.steps; i++)
            to->steps[i].codes[end] =
                to->codes[end] + (from->steps[i].codes[end] - from->codes[end]);
    }
    memcpy(to->starts, from->starts, used.beams * sizeof *to->starts);
    for (size_t i = 0; i < used.steps; i++)
        if (from->steps[i].starts)
            to->steps[i].starts = to->starts + (from->steps[i].starts - from->starts);
    to->numbers = from->numbers;
    memcpy(to->state, from->state, sizeof to->state);
}

br_recording_step *br_recording_add_step(br_recording_frame *frame, const char *label,
                                         const char *method, size_t beams)
{
    br_recording_size *used = &frame->used;
    if (used->steps == frame->room.steps || beams > frame->room.beams - used->beams)
        return NULL;
    br_recording_step *step = &frame->steps[used->steps++];
    *step = (br_recording_step){.beams = beams, .first_burst = used->bursts};
    snprintf(step->label, sizeof step->label, "%s", label);
    snprintf(step->method, sizeof step->method, "%s", method);
    for (br_end end = 0; end < BR_ENDS; end++)
        step->codes[end] = frame->codes[end] + used->beams * frame->width[end];
    used->beams += beams;
    return step;
}

br_recording_burst *br_recording_add_burst(br_recording_frame *frame, br_recording_burst burst)
{
    br_recording_size *used = &frame->used;
    if (used->bursts == frame->room.bursts || burst.count > frame->room.samples - used->samples)
        return NULL;
    burst.first = used->samples;
    used->samples += burst.count;
    frame->bursts[used->bursts] = burst;
    return &frame->bursts[used->bursts++];
}
