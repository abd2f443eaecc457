#include "radio/recording/recorder.h"

#include <string.h>

#include "base/backlog.h"
#include "base/owner.h"

/* The room in all buffers together, of which frames fill and touch about a fifth. */
#define BUFFER_SAMPLES ((size_t)1 << 26)
#define FEWEST_BUFFERS 3
#define MOST_BUFFERS 128

typedef struct {
    br_arena arena;
    br_recording_frame frame;
    size_t busy_until; /* the backlog has done this many items */
} buffer;

struct br_recorder {
    br_arena arena;
    br_radio tap;
    br_radio_ops ops; /* arrays keep to the borrowed radio's pins */
    br_radio *radio;
    br_recording_burst burst; /* the one under way */
    buffer *filling;          /* NULL if the frame is not recorded */
    br_recording_rig rig;     /* with the room that every buffer should have */
    bool grew;                /* only one buffer has it yet */

    br_recording_writer *writer;
    br_backlog *backlog;          /* of frames to write */
    buffer buffers[MOST_BUFFERS]; /* of which `count` are made */
    buffer *queued[MOST_BUFFERS]; /* that of each item, in a ring */
    size_t count;
    size_t closed;       /* frames, recorded or not */
    br_recorded written; /* the backlog's thread counts these */
};

static br_recorder *owner(br_radio *tap)
{
    return BR_OWNER(br_recorder, tap, tap);
}

static size_t grown(size_t room, size_t needed)
{
    return needed <= room ? room : 2 * needed;
}

/* The frame being filled, or NULL. It is given room for `more`, if that can be done. */
static br_recording_frame *make_room(br_recorder *self, br_recording_size more)
{
    if (!self->filling)
        return NULL;
    br_recording_frame *frame = &self->filling->frame;
    const br_recording_size room = frame->room, used = frame->used;
    const br_recording_size wanted = br_recording_size_max(
        room, (br_recording_size){grown(room.samples, used.samples + more.samples),
                                  grown(room.bursts, used.bursts + more.bursts),
                                  grown(room.steps, used.steps + more.steps),
                                  grown(room.beams, used.beams + more.beams)});
    if (br_recording_size_fits(wanted, room) || used.samples > BUFFER_SAMPLES)
        return frame;
    buffer larger = {0};
    br_recording_frame_init(&larger.frame, &self->rig, wanted, &larger.arena);
    if (br_arena_check(&larger.arena, &(br_error){0})) {
        br_arena_free(&larger.arena);
        return frame;
    }
    br_recording_frame_copy(&larger.frame, frame);
    br_arena_free(&self->filling->arena);
    *self->filling = larger;
    self->rig.room = wanted;
    self->grew = true;
    return frame;
}

static br_status tap_now(br_radio *tap, br_ticks *now, br_error *err)
{
    br_recorder *self = owner(tap);
    if (self->radio->ops->now(self->radio, now, err))
        return err->status;
    self->burst.now = *now;
    self->burst.lead = tap->info.lead = self->radio->info.lead;
    return BR_OK;
}

static br_status tap_set_gain(br_radio *tap, br_end end, double db, double *actual, br_error *err)
{
    br_recorder *self = owner(tap);
    if (self->radio->ops->set_gain(self->radio, end, db, actual, err))
        return err->status;
    if (end == BR_TX)
        self->burst.gain_db = *actual;
    return BR_OK;
}

static br_status tap_listen(br_radio *tap, br_ticks at, size_t count, br_error *err)
{
    br_recorder *self = owner(tap);
    self->burst.opened = self->burst.sent = at;
    self->burst.sent_count = 0;
    return self->radio->ops->listen(self->radio, at, count, err);
}

static br_status tap_send(br_radio *tap, br_ticks at, const br_cf *const samples[], size_t count,
                          br_error *err)
{
    br_recorder *self = owner(tap);
    self->burst.sent = at;
    self->burst.sent_count = count;
    return self->radio->ops->send(self->radio, at, samples, count, err);
}

static br_status tap_flush(br_radio *tap, br_error *err)
{
    br_radio *radio = owner(tap)->radio;
    return radio->ops->flush(radio, err);
}

static br_status tap_check_deadline(br_radio *tap, br_end end, br_ticks at, bool *missed,
                                    br_error *err)
{
    br_radio *radio = owner(tap)->radio;
    return radio->ops->check_deadline(radio, end, at, missed, err);
}

static br_status tap_stream(br_radio *tap, br_ticks at, const br_cf *const samples[], size_t count,
                            br_error *err)
{
    br_recorder *self = owner(tap);
    self->burst.sent = at;
    self->burst.sent_count = count;
    return self->radio->ops->stream(self->radio, at, samples, count, err);
}

static void interleave(br_cf *out, br_cf *const samples[], size_t chains, size_t count)
{
    if (chains == 1)
        memcpy(out, samples[0], count * sizeof *out);
    for (size_t n = 0; chains > 1 && n < count; n++)
        for (size_t chain = 0; chain < chains; chain++)
            *out++ = samples[chain][n];
}

static br_status tap_receive(br_radio *tap, br_cf *const samples[], size_t count, unsigned *faults,
                             br_error *err)
{
    br_recorder *self = owner(tap);
    if (self->radio->ops->receive(self->radio, samples, count, faults, err))
        return err->status;
    self->burst.count = count;
    self->burst.faults = *faults;
    br_recording_frame *frame = make_room(self, (br_recording_size){.samples = count, .bursts = 1});
    const br_recording_burst *kept = frame ? br_recording_add_burst(frame, self->burst) : NULL;
    if (kept)
        interleave(frame->samples + kept->first * frame->chains, samples, frame->chains, count);
    else
        self->filling = NULL;
    return BR_OK;
}

br_status br_recorder_create(br_radio *radio, br_recorder **out, br_error *err)
{
    br_recorder *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->radio = radio;
    self->ops =
        (br_radio_ops){.now = tap_now,
                       .set_gain = tap_set_gain,
                       .listen = tap_listen,
                       .send = tap_send,
                       .receive = tap_receive,
                       .stream = radio->ops->stream ? tap_stream : NULL,
                       .flush = radio->ops->flush ? tap_flush : NULL,
                       .check_deadline = radio->ops->check_deadline ? tap_check_deadline : NULL};
    self->tap = (br_radio){&self->ops, radio->info};
    *out = self;
    return BR_OK;
}

br_radio *br_recorder_radio(br_recorder *recorder)
{
    return &recorder->tap;
}

static br_status write_frame(void *context, size_t item, br_error *err)
{
    br_recorder *self = context;
    const br_recording_frame *frame = &self->queued[item % MOST_BUFFERS]->frame;
    if (br_recording_write(self->writer, frame, err))
        return err->status;
    self->written.frames++;
    self->written.samples += frame->used.samples;
    return BR_OK;
}

static void free_buffers(br_recorder *self)
{
    while (self->count)
        br_arena_free(&self->buffers[--self->count].arena);
}

/* Larger buffers are fewer. After a failure, those that were made remain. */
static br_status make_buffers(br_recorder *self, br_error *err)
{
    const size_t fit = BUFFER_SAMPLES / self->rig.room.samples / self->rig.radio.chains[BR_RX];
    free_buffers(self);
    self->grew = false;
    while (self->count < br_min_size(br_max_size(fit, FEWEST_BUFFERS), MOST_BUFFERS)) {
        buffer *next = &self->buffers[self->count];
        *next = (buffer){0};
        br_recording_frame_init(&next->frame, &self->rig, self->rig.room, &next->arena);
        if (br_arena_check(&next->arena, err)) {
            br_arena_free(&next->arena);
            return err->status;
        }
        self->count++;
    }
    return BR_OK;
}

br_status br_recorder_start(br_recorder *recorder, const br_recording_config *config, br_error *err)
{
    recorder->rig = config->rig;
    if (make_buffers(recorder, err) || br_recording_writer_create(config, &recorder->writer, err))
        return err->status;
    return br_backlog_create(write_frame, recorder, &recorder->backlog, err);
}

void br_recorder_open_frame(br_recorder *recorder, const br_recording_number *state, size_t numbers)
{
    if (!recorder->backlog)
        return;
    /* The twin's time stands still while we wait, so it can afford to. */
    const bool may_wait = recorder->tap.info.origin != BR_ORIGIN_HARDWARE;
    recorder->filling = NULL;
    if (recorder->grew && br_backlog_within(recorder->backlog, 0, true))
        make_buffers(recorder, &(br_error){0});
    if (!recorder->count || !br_backlog_within(recorder->backlog, recorder->count - 1, may_wait))
        return;
    /* The first free one, so that memory is touched only as far as the disk falls behind. */
    const size_t done = br_backlog_done(recorder->backlog);
    for (recorder->filling = recorder->buffers; recorder->filling->busy_until > done;)
        recorder->filling++;
    br_recording_frame *frame = &recorder->filling->frame;
    frame->used = (br_recording_size){0};
    frame->numbers = br_min_size(numbers, BR_RECORDING_NUMBERS);
    for (size_t i = 0; i < frame->numbers; i++)
        frame->state[i] = state[i];
}

void br_recorder_step(br_recorder *recorder, const br_recording_step *step)
{
    br_recording_frame *frame =
        make_room(recorder, (br_recording_size){.steps = 1, .beams = step->beams});
    if (!frame)
        return;
    const size_t first_beam = frame->used.beams;
    br_recording_step *kept = br_recording_add_step(frame, step->label, step->method, step->beams);
    if (!kept) {
        recorder->filling = NULL;
        return;
    }
    kept->level_db = step->level_db;
    kept->curve_db = step->curve_db;
    if (step->starts)
        kept->starts =
            memcpy(frame->starts + first_beam, step->starts, step->beams * sizeof(size_t));
    for (br_end end = 0; end < BR_ENDS; end++)
        if (step->beams && frame->width[end])
            memcpy(frame->codes[end] + first_beam * frame->width[end], step->codes[end],
                   step->beams * frame->width[end] * sizeof(br_code));
}

void br_recorder_time_step(br_recorder *recorder, br_unclocked unclocked)
{
    br_recording_frame *frame = make_room(recorder, (br_recording_size){0});
    if (frame && frame->used.steps)
        frame->steps[frame->used.steps - 1].unclocked = unclocked;
}

br_status br_recorder_close_frame(br_recorder *recorder, const br_recording_frame *facts,
                                  br_error *err)
{
    buffer *filled = recorder->filling;
    recorder->filling = NULL;
    recorder->closed++;
    if (!filled)
        return BR_OK;
    br_recording_frame *frame = &filled->frame;
    frame->number = facts->number;
    frame->position = facts->position;
    frame->time_s = facts->time_s;
    frame->episode = facts->episode;
    frame->restarts = facts->restarts;
    frame->faults = facts->faults;
    const size_t item = br_backlog_next(recorder->backlog);
    recorder->queued[item % MOST_BUFFERS] = filled;
    filled->busy_until = item + 1;
    return br_backlog_add(recorder->backlog, err);
}

br_status br_recorder_finish(br_recorder *recorder, br_recorded *recorded, br_error *err)
{
    const br_status status = br_backlog_finish(recorder->backlog, err);
    *recorded = recorder->written;
    recorded->dropped = recorder->closed - recorded->frames;
    /* What was written before a failure is still worth describing. */
    const br_status described =
        br_recording_writer_finish(recorder->writer, status ? &(br_error){0} : err);
    return status ? status : described;
}

void br_recorder_destroy(br_recorder *recorder)
{
    if (!recorder)
        return;
    br_backlog_destroy(recorder->backlog);
    br_recording_writer_destroy(recorder->writer);
    free_buffers(recorder);
    br_arena_free(&recorder->arena);
}
