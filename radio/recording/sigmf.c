#include "radio/recording/sigmf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/file.h"
#include "formats/json.h"
#include "radio/recording/recording.h"

/* The items of a JSON list, which wait in a file with no name. */
typedef struct {
    FILE *stream;
    size_t items;
    int failure; /* the first errno */
} list;

struct br_sigmf {
    br_arena arena;
    const char *path;
    json_t *header;
    list captures, annotations;
};

static void put(list *out, json_t *item)
{
    char *text = json_dumps(item, JSON_COMPACT);
    if (!out->failure && (!text || fputs(out->items++ ? ",\n" : "\n", out->stream) < 0 ||
                          fputs(text, out->stream) < 0))
        out->failure = text ? errno : ENOMEM;
    free(text);
    json_decref(item);
}

static json_int_t integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Every burst is a capture of its own, since time passes between them. */
static void put_captures(list *out, const json_t *header, const json_t *step, json_int_t sample)
{
    const json_t *radio = json_object_get(header, "radio"), *burst;
    size_t i;
    json_array_foreach (json_object_get(step, "bursts"), i, burst) {
        put(out, json_pack("{sI sI sO sO* sI sO sI}", "core:sample_start", sample,
                           "core:global_index", integer(burst, "opened"), "core:frequency",
                           json_object_get(radio, "carrier_hz"), "core:datetime",
                           out->items ? NULL : json_object_get(header, "time"),
                           "beamrig:sent_index", integer(burst, "sent"), "beamrig:tx_gain_db",
                           json_object_get(burst, "gain_db"), "beamrig:faults",
                           integer(burst, "faults")));
        sample += integer(burst, "count");
    }
}

static void put_annotation(list *out, const json_t *frame, const json_t *step, json_int_t sample,
                           json_int_t count)
{
    put(out,
        json_pack("{sI sI sO sI sO sO sO sO*}", "core:sample_start", sample, "core:sample_count",
                  count, "core:label", json_object_get(step, "label"), "beamrig:frame",
                  integer(frame, "frame"), "beamrig:method", json_object_get(step, "method"),
                  "beamrig:level_db", json_object_get(step, "level_db"), "beamrig:beams",
                  json_object_get(step, "beams"), "beamrig:starts",
                  json_object_get(step, "starts")));
}

void br_sigmf_add(br_sigmf *sigmf, const json_t *frame)
{
    json_int_t sample = integer(frame, "sample");
    const json_t *step, *burst;
    size_t i, j;
    json_array_foreach (json_object_get(frame, "steps"), i, step) {
        json_int_t count = 0;
        json_array_foreach (json_object_get(step, "bursts"), j, burst)
            count += integer(burst, "count");
        put_captures(&sigmf->captures, sigmf->header, step, sample);
        put_annotation(&sigmf->annotations, frame, step, sample, count);
        sample += count;
    }
}

static json_t *global(const json_t *header)
{
    const json_t *radio = json_object_get(header, "radio");
    return json_pack(
        "{ss ss sO si sO so s[{ss ss sb}] sO* ss ss}", "core:datatype", "cf32_le", "core:version",
        "1.2.5", "core:sample_rate", json_object_get(radio, "sample_rate_hz"), "core:num_channels",
        (int)br_json_number(radio, "rx_chains", 1), "core:hw", json_object_get(radio, "model"),
        "core:recorder", json_sprintf("beamrig %s", br_json_string(header, "beamrig_version", "")),
        "core:extensions", "name", "beamrig", "version", "1.0.0", "optional", true,
        "beamrig:origin", json_object_get(header, "origin"), "beamrig:codes", BR_RECORDING_CODES,
        "beamrig:weights", BR_RECORDING_WEIGHTS);
}

static br_status write_failed(const br_sigmf *self, int cause, br_error *err)
{
    return br_fail(err, BR_IO, "cannot write %s: %s", self->path, strerror(cause));
}

/* Beside the description, since the temporary folder may be memory. */
static br_status open_list(br_sigmf *self, list *out, br_error *err)
{
    char *name = br_arena_printf(&self->arena, "%s.XXXXXX", self->path);
    if (br_arena_check(&self->arena, err))
        return err->status;
    const int file = mkostemp(name, O_APPEND | O_CLOEXEC);
    if (file < 0)
        return write_failed(self, errno, err);
    unlink(name);
    out->stream = fdopen(file, "a+");
    if (out->stream)
        return BR_OK;
    close(file);
    return write_failed(self, ENOMEM, err);
}

br_status br_sigmf_create(const char *path, json_t *header, br_sigmf **out, br_error *err)
{
    br_sigmf *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->path = path;
    self->header = json_incref(header);
    if (open_list(self, &self->captures, err) || open_list(self, &self->annotations, err)) {
        br_sigmf_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_sigmf_destroy(br_sigmf *sigmf)
{
    if (!sigmf)
        return;
    if (sigmf->captures.stream)
        fclose(sigmf->captures.stream);
    if (sigmf->annotations.stream)
        fclose(sigmf->annotations.stream);
    json_decref(sigmf->header);
    br_arena_free(&sigmf->arena);
}

/* Returns 0 or an errno. */
static int copy_list(const char *name, const list *from, FILE *to)
{
    char block[1 << 16];
    if (from->failure || fseeko(from->stream, 0, SEEK_SET))
        return from->failure ? from->failure : errno;
    fprintf(to, ",\n\"%s\":[", name);
    for (size_t size; (size = fread(block, 1, sizeof block, from->stream)) > 0;)
        fwrite(block, 1, size, to);
    fputs("]", to);
    return ferror(from->stream) ? EIO : 0;
}

br_status br_sigmf_save(br_sigmf *sigmf, br_error *err)
{
    br_output output;
    if (br_output_open(sigmf->path, &output, err))
        return err->status;
    list head = {.stream = output.stream};
    fputs("{\"global\":", output.stream);
    put(&head, global(sigmf->header));
    int cause =
        head.failure ? head.failure : copy_list("captures", &sigmf->captures, output.stream);
    cause = cause ? cause : copy_list("annotations", &sigmf->annotations, output.stream);
    if (cause) {
        br_output_discard(&output);
        return write_failed(sigmf, cause, err);
    }
    fputs("}\n", output.stream);
    return br_output_commit(&output, err);
}
