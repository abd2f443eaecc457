#include "radio/recording/player.h"

#include <string.h>

#include "base/owner.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "radio/recording/journal.h"

struct br_player {
    br_arena arena;
    json_t *header;
    br_journal_reader journal;
    const char *samples_path;
    FILE *samples;
    size_t sample_count, frames;
    br_tensor codes;
    br_radio radio;
    br_array arrays[BR_ENDS];
    br_recording_frame frame;
    size_t burst;             /* the next of the frame */
    br_recording_burst asked; /* what the caller has booked */
};

static br_player *owner(br_radio *radio)
{
    return BR_OWNER(br_player, radio, radio);
}

static const br_recording_burst *next_burst(const br_player *self, br_error *err)
{
    if (self->burst < self->frame.used.bursts)
        return &self->frame.bursts[self->burst];
    br_error_set(err, BR_INPUT, "frame %zu of the recording has no more bursts",
                 self->frame.number);
    return NULL;
}

static br_status play_now(br_radio *radio, br_ticks *now, br_error *err)
{
    const br_recording_burst *burst = next_burst(owner(radio), err);
    if (!burst)
        return err->status;
    *now = burst->now;
    radio->info.lead = burst->lead;
    return BR_OK;
}

static br_status play_set_gain(br_radio *radio, br_end end, double db, double *actual,
                               br_error *err)
{
    const br_recording_burst *burst = next_burst(owner(radio), err);
    if (!burst)
        return err->status;
    *actual = end == BR_TX ? burst->gain_db : db;
    return BR_OK;
}

static br_status play_listen(br_radio *radio, br_ticks at, size_t count, br_error *err)
{
    (void)err;
    owner(radio)->asked = (br_recording_burst){.opened = at, .sent = at, .count = count};
    return BR_OK;
}

static br_status play_send(br_radio *radio, br_ticks at, const br_cf *const samples[], size_t count,
                           br_error *err)
{
    (void)samples, (void)err;
    owner(radio)->asked.sent = at;
    owner(radio)->asked.sent_count = count;
    return BR_OK;
}

static void take_chain(br_cf *out, const br_cf *samples, size_t chains, size_t count)
{
    if (chains == 1)
        memcpy(out, samples, count * sizeof *out);
    for (size_t n = 0; chains > 1 && n < count; n++)
        out[n] = samples[n * chains];
}

static br_status play_receive(br_radio *radio, br_cf *const samples[], size_t count,
                              unsigned *faults, br_error *err)
{
    br_player *self = owner(radio);
    const br_recording_burst *burst = next_burst(self, err), *asked = &self->asked;
    if (!burst)
        return err->status;
    if (asked->sent_count != burst->sent_count)
        return br_fail(err, BR_INPUT,
                       "burst %zu of frame %zu of the recording has %zu samples, not %zu",
                       self->burst, self->frame.number, burst->sent_count, asked->sent_count);
    /* Another processor's rounding may open a capture a sample away from the recorded one. */
    const br_ticks shift = (asked->opened - asked->sent) - (burst->opened - burst->sent);
    const size_t lead = shift < 0 ? br_min_size((size_t)-shift, count) : 0;
    const size_t skip = shift > 0 ? br_min_size((size_t)shift, burst->count) : 0;
    const size_t held = br_min_size(count - lead, burst->count - skip);
    const size_t chains = self->frame.chains;
    for (size_t chain = 0; chain < chains; chain++) {
        br_cf *out = samples[chain];
        memset(out, 0, lead * sizeof *out);
        take_chain(out + lead, self->frame.samples + (burst->first + skip) * chains + chain, chains,
                   held);
        memset(out + lead + held, 0, (count - lead - held) * sizeof *out);
    }
    *faults = burst->faults;
    self->burst++;
    return BR_OK;
}

/* The recorded samples have been through the arrays already. */
static br_status load(br_array *array, size_t row, const br_code *codes, br_error *err)
{
    (void)array, (void)row, (void)codes, (void)err;
    return BR_OK;
}

static br_status select_row(br_array *array, size_t row, br_error *err)
{
    return load(array, row, NULL, err);
}

static br_status prepare(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    (void)array, (void)rows, (void)count, (void)err;
    return BR_OK;
}

static br_status schedule(br_array *array, const br_ticks *at, size_t count, br_error *err)
{
    (void)array, (void)at, (void)count, (void)err;
    return BR_OK;
}

static br_status read_header(br_player *self, br_recording_rig *rig, br_error *err)
{
    static const br_radio_ops radio_ops = {.now = play_now,
                                           .set_gain = play_set_gain,
                                           .listen = play_listen,
                                           .send = play_send,
                                           .receive = play_receive,
                                           .stream = play_send};
    static const br_array_ops array_ops = {
        .load = load, .select = select_row, .prepare = prepare, .schedule = schedule};
    if (strcmp(br_json_string(self->header, "format", ""), BR_RECORDING_FORMAT) != 0)
        return br_fail(err, BR_INPUT, "this is not a beamrig recording");
    const double version = br_json_number(self->header, "format_version", 0);
    if (version != 1 && version != BR_RECORDING_FORMAT_VERSION)
        return br_fail(err, BR_INPUT, "format version %g needs a later beamrig", version);
    if (br_recording_rig_from_json(self->header, &self->arena, rig, err))
        return err->status;
    self->radio = (br_radio){&radio_ops, rig->radio};
    for (br_end end = 0; end < BR_ENDS; end++)
        self->arrays[end] = (br_array){&array_ops, rig->arrays[end]};
    return BR_OK;
}

static br_status read_codes(br_player *self, const char *path, br_error *err)
{
    const size_t *width = self->frame.width;
    const br_tensor *codes = &self->codes;
    if (br_npy_read(path, &self->codes, err))
        return err->status;
    if (codes->dtype != BR_U16 || codes->rank != 2 ||
        codes->shape[1] != width[BR_TX] + width[BR_RX])
        return br_fail(err, BR_INPUT, "%s: these are not the codes of the recorded arrays", path);
    return BR_OK;
}

static br_status open_files(br_player *self, const char *folder, br_error *err)
{
    const char *journal = br_arena_printf(&self->arena, "%s/%s", folder, BR_RECORDING_JOURNAL);
    const char *codes = br_arena_printf(&self->arena, "%s/%s", folder, BR_RECORDING_CODES);
    self->samples_path = br_arena_printf(&self->arena, "%s/%s", folder, BR_RECORDING_SAMPLES);
    if (br_arena_check(&self->arena, err))
        return err->status;
    if (!br_is_file(journal))
        return br_fail(
            err, BR_INPUT,
            "%s is not the folder of a run with --record: it has no %s. `beamrig iq` opens "
            "other captures",
            folder, BR_RECORDING_JOURNAL);
    if (br_journal_open(journal, &self->journal, err) ||
        br_journal_read(&self->journal, &self->header, err))
        return err->status;
    br_recording_rig rig = {0};
    if (read_header(self, &rig, err))
        return br_error_prefix(err, "%s:1", journal);
    br_recording_size room = rig.room;
    if (br_journal_scan(&self->journal, &self->frames, &room, err))
        return err->status;
    br_recording_frame_init(&self->frame, &rig, room, &self->arena);
    if (br_arena_check(&self->arena, err) || read_codes(self, codes, err) ||
        br_file_open(self->samples_path, &self->samples, &self->sample_count, err))
        return err->status;
    self->sample_count /= self->frame.chains * sizeof(br_cf);
    return BR_OK;
}

br_status br_player_open(const char *folder, br_player **out, br_error *err)
{
    br_player *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    if (open_files(self, folder, err)) {
        br_player_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_player_destroy(br_player *player)
{
    if (!player)
        return;
    if (player->samples)
        fclose(player->samples);
    br_journal_close(&player->journal);
    br_tensor_free(&player->codes);
    json_decref(player->header);
    br_arena_free(&player->arena);
}

const json_t *br_player_header(const br_player *player)
{
    return player->header;
}

br_radio *br_player_radio(br_player *player)
{
    return &player->radio;
}

br_array *br_player_array(br_player *player, br_end end)
{
    return player->arrays[end].info.rows ? &player->arrays[end] : NULL;
}

const br_recording_frame *br_player_frame(const br_player *player)
{
    return &player->frame;
}

size_t br_player_frames(const br_player *player)
{
    return player->frames;
}

br_status br_player_next(br_player *player, bool *found, br_error *err)
{
    br_recording_frame *frame = &player->frame;
    json_t *line;
    size_t first = 0;
    if (br_journal_read(&player->journal, &line, err))
        return err->status;
    *found = line;
    if (!line)
        return BR_OK;
    const br_status status = br_journal_to_frame(line, &player->codes, frame, &first, err);
    json_decref(line);
    if (status)
        return br_error_prefix(err, "%s:%zu", player->journal.path, player->journal.line);
    player->burst = 0;
    const size_t bytes = frame->chains * sizeof(br_cf);
    if (first > player->sample_count || fseeko(player->samples, (off_t)(first * bytes), SEEK_SET) ||
        fread(frame->samples, bytes, frame->used.samples, player->samples) != frame->used.samples)
        return br_fail(err, BR_INPUT, "%s ends before frame %zu does", player->samples_path,
                       frame->number);
    return BR_OK;
}

void br_player_seek(br_player *player, const br_recording_step *step)
{
    player->burst = step->first_burst;
}
