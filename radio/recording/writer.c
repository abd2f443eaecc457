#include "radio/recording/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/rng_core.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "radio/recording/journal.h"
#include "radio/recording/sigmf.h"

#define REMEMBERED 8192 /* beams, so that probes that come again keep their rows */
#define NEW_BEAMS 256   /* that are written together */

typedef struct {
    const char *path;
    FILE *stream;
} file;

struct br_recording_writer {
    br_arena arena;
    br_recording_config config;
    file samples, journal;
    br_sigmf *sigmf;
    br_npy_appender *codes, *weights;
    size_t width;         /* codes in a beam, at both ends together */
    size_t sample, beams; /* so far */
    size_t waiting;       /* new beams that are not yet in the files */
    size_t *rows;         /* [row_room] of the frame being written */
    size_t row_room;
    br_code *new_codes; /* [NEW_BEAMS][width] */
    br_cf *new_weights; /* the same */
    br_code *known;     /* [REMEMBERED][width] the last rows of the files */
    size_t known_count;
    uint16_t slots[2 * REMEMBERED]; /* a hash table of places in `known`, plus 1; 0 is empty */
};

static br_status write_failed(const file *to, br_error *err)
{
    return br_fail(err, BR_IO, "cannot write %s: %s", to->path, strerror(errno));
}

static const char *path_of(br_recording_writer *self, const char *name)
{
    const char *path = br_arena_printf(&self->arena, "%s/%s", self->config.folder, name);
    return path ? path : "";
}

static br_status create_file(br_recording_writer *self, const char *name, file *made, br_error *err)
{
    made->path = path_of(self, name);
    made->stream = fopen(made->path, "wbxe");
    return made->stream ? BR_OK : write_failed(made, err);
}

static br_status write_line(br_recording_writer *self, const json_t *line, br_error *err)
{
    FILE *stream = self->journal.stream;
    char *text = json_dumps(line, JSON_COMPACT);
    const bool failed =
        !text || fputs(text, stream) < 0 || fputc('\n', stream) < 0 || fflush(stream);
    const br_status status = failed ? write_failed(&self->journal, err) : BR_OK;
    free(text);
    return status;
}

static json_t *first_line(const br_recording_config *config)
{
    char text[32];
    struct tm utc;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    json_t *line = json_pack("{ss si ss}", "format", BR_RECORDING_FORMAT, "format_version",
                             config->rig.radio.chains[BR_RX] > 1 ? BR_RECORDING_FORMAT_VERSION : 1,
                             "time", text);
    json_object_update(line, (json_t *)config->header);
    json_object_update_new(line, br_recording_rig_to_json(&config->rig));
    return line;
}

static br_status set_up(br_recording_writer *self, br_error *err)
{
    const br_recording_rig *rig = &self->config.rig;
    for (br_end end = 0; end < BR_ENDS; end++)
        self->width += rig->arrays[end].rows ? br_array_width(&rig->arrays[end]) : 0;
    self->new_codes = BR_NEW(&self->arena, br_code, NEW_BEAMS * self->width);
    self->new_weights = BR_NEW(&self->arena, br_cf, NEW_BEAMS * self->width);
    self->known = BR_NEW(&self->arena, br_code, REMEMBERED * self->width);
    const char *meta_path = path_of(self, BR_RECORDING_META);
    if (br_arena_check(&self->arena, err) ||
        create_file(self, BR_RECORDING_SAMPLES, &self->samples, err) ||
        br_npy_appender_create(path_of(self, BR_RECORDING_CODES), BR_U16, 1, &self->width,
                               &self->codes, err) ||
        br_npy_appender_create(path_of(self, BR_RECORDING_WEIGHTS), BR_C64, 1, &self->width,
                               &self->weights, err) ||
        create_file(self, BR_RECORDING_JOURNAL, &self->journal, err))
        return err->status;
    json_t *header = first_line(&self->config);
    const bool failed =
        write_line(self, header, err) || br_sigmf_create(meta_path, header, &self->sigmf, err);
    json_decref(header);
    /* Should the process die, other tools can still open the samples. */
    return failed ? err->status : br_sigmf_save(self->sigmf, err);
}

br_status br_recording_writer_create(const br_recording_config *config, br_recording_writer **out,
                                     br_error *err)
{
    br_recording_writer *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    if (set_up(self, err)) {
        br_recording_writer_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_recording_writer_destroy(br_recording_writer *writer)
{
    if (!writer)
        return;
    if (writer->samples.stream)
        fclose(writer->samples.stream);
    if (writer->journal.stream)
        fclose(writer->journal.stream);
    br_sigmf_destroy(writer->sigmf);
    br_npy_appender_destroy(writer->codes);
    br_npy_appender_destroy(writer->weights);
    br_arena_free(&writer->arena);
}

static br_status write_new_beams(br_recording_writer *self, br_error *err)
{
    const size_t count = self->waiting;
    self->waiting = 0;
    if (count && (br_npy_append(self->codes, self->new_codes, count, err) ||
                  br_npy_append(self->weights, self->new_weights, count, err)))
        return err->status;
    return BR_OK;
}

/* The slot that holds these codes, or the empty one where they belong. */
static uint16_t *find_slot(br_recording_writer *self, const br_code *codes)
{
    const size_t bytes = self->width * sizeof *codes, count = BR_COUNT(self->slots);
    if (self->known_count == REMEMBERED) {
        memset(self->slots, 0, sizeof self->slots);
        self->known_count = 0;
    }
    /* The hash is a sum, whose low bits are alike for a codebook's beams. */
    size_t slot = br_rng_bits_at(br_hash_codes(codes, self->width), 0) % count;
    while (self->slots[slot] &&
           memcmp(self->known + (self->slots[slot] - 1U) * self->width, codes, bytes) != 0)
        slot = (slot + 1) % count;
    return &self->slots[slot];
}

/* Returns the beam's row in the files. */
static size_t place_beam(br_recording_writer *self, const br_recording_frame *frame, size_t beam)
{
    const br_recording_config *config = &self->config;
    const size_t *width = frame->width, bytes = self->width * sizeof(br_code);
    br_code *codes = self->new_codes + self->waiting * self->width;
    br_cf *weights = self->new_weights + self->waiting * self->width;
    for (size_t end = 0, at = 0; end < BR_ENDS; at += width[end++])
        memcpy(codes + at, frame->codes[end] + beam * width[end], width[end] * sizeof(br_code));
    uint16_t *slot = find_slot(self, codes);
    if (!*slot) {
        for (size_t end = 0, at = 0; end < BR_ENDS; at += width[end++])
            if (width[end] && config->weigh)
                config->weigh(config->context, (br_end)end, codes + at, weights + at);
        memcpy(self->known + self->known_count * self->width, codes, bytes);
        *slot = (uint16_t)++self->known_count;
        self->beams++;
        self->waiting++;
    }
    return self->beams - self->known_count + *slot - 1;
}

br_status br_recording_write(br_recording_writer *writer, const br_recording_frame *frame,
                             br_error *err)
{
    const size_t count = frame->used.samples, beams = frame->used.beams;
    FILE *stream = writer->samples.stream;
    if (beams > writer->row_room) {
        writer->row_room = frame->room.beams;
        writer->rows = BR_NEW(&writer->arena, size_t, writer->row_room);
    }
    if (br_arena_check(&writer->arena, err))
        return err->status;
    if (fwrite(frame->samples, frame->chains * sizeof(br_cf), count, stream) != count ||
        fflush(stream))
        return write_failed(&writer->samples, err);
    br_start_writeback(stream);
    for (size_t beam = 0; beam < beams; beam++) {
        writer->rows[beam] = place_beam(writer, frame, beam);
        if ((writer->waiting == NEW_BEAMS || beam + 1 == beams) && write_new_beams(writer, err))
            return err->status;
    }
    json_t *line =
        br_journal_from_frame(frame, writer->config.rig.room, writer->rows, writer->sample);
    writer->sample += count;
    const br_status status = write_line(writer, line, err);
    if (!status)
        br_sigmf_add(writer->sigmf, line);
    json_decref(line);
    return status;
}

br_status br_recording_writer_finish(br_recording_writer *writer, br_error *err)
{
    if (fsync(fileno(writer->samples.stream)))
        return write_failed(&writer->samples, err);
    if (br_npy_appender_sync(writer->codes, err) || br_npy_appender_sync(writer->weights, err))
        return err->status;
    if (fsync(fileno(writer->journal.stream)))
        return write_failed(&writer->journal, err);
    return br_sigmf_save(writer->sigmf, err);
}
