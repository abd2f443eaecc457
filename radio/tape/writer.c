#include "radio/tape/writer.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "formats/npy.h"
#include "radio/tape/journal.h"
#include "radio/tape/sigmf.h"

#define REMEMBERED 4096 /* beams, so that probes that come again keep their rows */

typedef struct {
    const char *path;
    FILE *stream;
} file;

struct br_tape_writer {
    br_arena arena;
    br_tape_config config;
    file samples, journal;
    const char *meta_path;
    br_npy_appender *codes, *weights;
    size_t width;                 /* codes in a beam, at both ends together */
    size_t sample, beams;         /* written so far */
    size_t *rows;                 /* [room.beams] of the frame in hand */
    br_code *beam;                /* [width] */
    br_cf *beam_weights;          /* [width] */
    br_code *known;               /* [REMEMBERED][width] */
    size_t known_row[REMEMBERED]; /* plus 1; 0 is empty */
};

static br_status write_failed(const file *to, br_error *err)
{
    return br_fail(err, BR_IO, "cannot write %s: %s", to->path, strerror(errno));
}

static const char *path_of(br_tape_writer *self, const char *name)
{
    const char *path = br_arena_printf(&self->arena, "%s/%s", self->config.folder, name);
    return path ? path : "";
}

static br_status create_file(br_tape_writer *self, const char *name, file *made, br_error *err)
{
    made->path = path_of(self, name);
    made->stream = fopen(made->path, "wbxe");
    return made->stream ? BR_OK : write_failed(made, err);
}

/* Takes the line over. */
static br_status write_line(br_tape_writer *self, json_t *line, br_error *err)
{
    FILE *stream = self->journal.stream;
    const bool failed =
        json_dumpf(line, stream, JSON_COMPACT) || fputc('\n', stream) < 0 || fflush(stream);
    json_decref(line);
    return failed ? write_failed(&self->journal, err) : BR_OK;
}

static json_t *first_line(const br_tape_config *config)
{
    char text[32];
    struct tm utc;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    json_t *line = json_pack("{ss si ss}", "format", BR_TAPE_FORMAT, "format_version",
                             BR_TAPE_FORMAT_VERSION, "time", text);
    json_object_update(line, (json_t *)config->header);
    json_object_update_new(line, br_tape_rig_to_json(&config->rig));
    return line;
}

static br_status set_up(br_tape_writer *self, br_error *err)
{
    const br_tape_rig *rig = &self->config.rig;
    for (br_end end = 0; end < BR_ENDS; end++)
        self->width += rig->arrays[end].rows ? br_array_width(&rig->arrays[end]) : 0;
    self->rows = BR_NEW(&self->arena, size_t, rig->room.beams);
    self->beam = BR_NEW(&self->arena, br_code, self->width);
    self->beam_weights = BR_NEW(&self->arena, br_cf, self->width);
    self->known = BR_NEW(&self->arena, br_code, REMEMBERED * self->width);
    self->meta_path = path_of(self, BR_TAPE_META);
    if (br_arena_check(&self->arena, err) ||
        create_file(self, BR_TAPE_SAMPLES, &self->samples, err) ||
        br_npy_appender_create(path_of(self, BR_TAPE_CODES), BR_U16, 1, &self->width, &self->codes,
                               err) ||
        br_npy_appender_create(path_of(self, BR_TAPE_WEIGHTS), BR_C64, 1, &self->width,
                               &self->weights, err) ||
        create_file(self, BR_TAPE_JOURNAL, &self->journal, err) ||
        write_line(self, first_line(&self->config), err))
        return err->status;
    /* Should the process die, other tools can still open the samples. */
    return br_sigmf_describe(self->journal.path, self->meta_path, err);
}

br_status br_tape_writer_create(const br_tape_config *config, br_tape_writer **out, br_error *err)
{
    br_tape_writer *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    if (set_up(self, err)) {
        br_tape_writer_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_tape_writer_destroy(br_tape_writer *writer)
{
    if (!writer)
        return;
    if (writer->samples.stream)
        fclose(writer->samples.stream);
    if (writer->journal.stream)
        fclose(writer->journal.stream);
    br_npy_appender_destroy(writer->codes);
    br_npy_appender_destroy(writer->weights);
    br_arena_free(&writer->arena);
}

static br_status append_beam(br_tape_writer *self, const size_t *width, br_error *err)
{
    const br_tape_config *config = &self->config;
    for (size_t end = 0, at = 0; end < BR_ENDS; at += width[end++])
        if (width[end] && config->weigh)
            config->weigh(config->context, (br_end)end, self->beam + at, self->beam_weights + at);
    if (br_npy_append(self->codes, self->beam, 1, err))
        return err->status;
    return br_npy_append(self->weights, self->beam_weights, 1, err);
}

static br_status place_beam(br_tape_writer *self, const br_tape_frame *frame, size_t beam,
                            br_error *err)
{
    const size_t *width = frame->width, bytes = self->width * sizeof(br_code);
    for (size_t end = 0, at = 0; end < BR_ENDS; at += width[end++])
        memcpy(self->beam + at, frame->codes[end] + beam * width[end],
               width[end] * sizeof(br_code));
    const size_t slot = br_hash_codes(self->beam, self->width) % REMEMBERED;
    br_code *known = self->known + slot * self->width;
    if (!self->known_row[slot] || memcmp(known, self->beam, bytes) != 0) {
        if (append_beam(self, width, err))
            return err->status;
        memcpy(known, self->beam, bytes);
        self->known_row[slot] = ++self->beams;
    }
    self->rows[beam] = self->known_row[slot] - 1;
    return BR_OK;
}

br_status br_tape_write(br_tape_writer *writer, const br_tape_frame *frame, br_error *err)
{
    const size_t count = frame->used.samples;
    FILE *stream = writer->samples.stream;
    if (fwrite(frame->samples, sizeof(br_cf), count, stream) != count || fflush(stream))
        return write_failed(&writer->samples, err);
    for (size_t beam = 0; beam < frame->used.beams; beam++)
        if (place_beam(writer, frame, beam, err))
            return err->status;
    writer->sample += count;
    return write_line(writer, br_journal_from_frame(frame, writer->rows, writer->sample - count),
                      err);
}

br_status br_tape_writer_finish(br_tape_writer *writer, br_error *err)
{
    if (fsync(fileno(writer->samples.stream)))
        return write_failed(&writer->samples, err);
    if (br_npy_appender_sync(writer->codes, err) || br_npy_appender_sync(writer->weights, err))
        return err->status;
    if (fsync(fileno(writer->journal.stream)))
        return write_failed(&writer->journal, err);
    return br_sigmf_describe(writer->journal.path, writer->meta_path, err);
}
