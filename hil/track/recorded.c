#include "hil/track/recorded.h"

#include <stdio.h>
#include <string.h>

/* What a recorded frame keeps, before the link's own numbers. */
enum { ORIGIN, END, LEAD, SURVEYED_GAIN, NUMBERS };
static const char *const number_names[NUMBERS] = {"track_origin", "track_end_ns", "track_lead",
                                                  "track_surveyed_gain"};

static bool same_beams(const br_track_air *self, const br_recording_step *step,
                       const br_beam_codes *beams)
{
    bool same = step->beams == beams->count;
    for (br_end end = 0; end < BR_ENDS && same; end++) {
        const size_t codes = beams->count * self->model.steering->ends[end].width;
        same = !codes || !memcmp(step->codes[end], beams->codes[end], codes * sizeof(br_code));
    }
    return same;
}

br_status br_track_air_announce(br_track_air *self, const char *label, double level_db,
                                const br_beam_codes *beams, br_error *err)
{
    br_recording_step step = {.level_db = level_db,
                              .curve_db = NAN,
                              .beams = beams->count,
                              .codes = {beams->codes[BR_TX], beams->codes[BR_RX]}};
    if (self->config.recorder) {
        snprintf(step.label, sizeof step.label, "%s", label);
        snprintf(step.method, sizeof step.method, "%s", self->method);
        br_recorder_step(self->config.recorder, &step);
    }
    if (!self->config.player)
        return BR_OK;
    const br_recording_frame *frame = br_player_frame(self->config.player);
    const br_recording_step *recorded = &frame->steps[self->step];
    if (self->step++ >= frame->used.steps || strcmp(recorded->label, label) != 0 ||
        !same_beams(self, recorded, beams))
        return br_fail(err, BR_INPUT,
                       "in update %zu, %s asks for other beams than were recorded. A track replays "
                       "only with the methods and options that made it",
                       frame->number, self->method);
    br_player_seek(self->config.player, recorded);
    return BR_OK;
}

void br_track_air_open_frame(br_track_air *self)
{
    br_link *link = self->fixed.link;
    const double own[NUMBERS] = {(double)self->origin, (double)self->tally.end,
                                 (double)br_link_devices(link)->radio->info.lead,
                                 self->surveyed_gain};
    br_recording_number saved[NUMBERS + BR_RECORDING_NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) {
        snprintf(saved[i].name, sizeof saved[i].name, "%s", number_names[i]);
        saved[i].value = own[i];
    }
    br_recorder_open_frame(self->config.recorder, saved,
                           NUMBERS + br_link_save(link, 1, saved + NUMBERS));
}

br_status br_track_air_restore(br_track_air *self, br_error *err)
{
    const br_recording_frame *frame = br_player_frame(self->config.player);
    const br_recording_number *state = frame->state;
    for (size_t i = 0; i < NUMBERS; i++)
        if (i >= frame->numbers || strcmp(state[i].name, number_names[i]) != 0 ||
            !(fabs(state[i].value) < 0x1p56) || (i != ORIGIN && state[i].value < 0))
            return br_fail(err, BR_INPUT, "frame %zu of the recording has no usable '%s'",
                           frame->number, number_names[i]);
    self->origin = (br_ticks)state[ORIGIN].value;
    self->tally.end = (br_ns)state[END].value;
    self->surveyed_gain = state[SURVEYED_GAIN].value;
    br_player_radio(self->config.player)->info.lead = (br_ticks)state[LEAD].value;
    return br_link_restore(self->fixed.link, &(double){1}, frame, err);
}
