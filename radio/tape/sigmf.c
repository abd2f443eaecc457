#include "radio/tape/sigmf.h"

#include "formats/file.h"
#include "formats/json.h"
#include "radio/tape/journal.h"

/* A JSON list that is written item by item. */
typedef struct {
    FILE *stream;
    const json_t *header;
    size_t items;
} list;

typedef void step_writer(list *out, const json_t *frame, const json_t *step, json_int_t sample,
                         json_int_t count);

static void put(list *out, json_t *item)
{
    fputs(out->items++ ? ",\n" : "\n", out->stream);
    json_dumpf(item, out->stream, JSON_COMPACT);
    json_decref(item);
}

static json_int_t integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Every burst is a capture of its own, since time passes between them. */
static void put_captures(list *out, const json_t *frame, const json_t *step, json_int_t sample,
                         json_int_t count)
{
    (void)frame, (void)count;
    const json_t *radio = json_object_get(out->header, "radio"), *burst;
    size_t i;
    json_array_foreach (json_object_get(step, "bursts"), i, burst) {
        put(out, json_pack("{sI sI sO sO* sI sO sI}", "core:sample_start", sample,
                           "core:global_index", integer(burst, "opened"), "core:frequency",
                           json_object_get(radio, "carrier_hz"), "core:datetime",
                           out->items ? NULL : json_object_get(out->header, "time"),
                           "beamrig:sent_index", integer(burst, "sent"), "beamrig:tx_gain_db",
                           json_object_get(burst, "gain_db"), "beamrig:faults",
                           integer(burst, "faults")));
        sample += integer(burst, "count");
    }
}

static void put_annotation(list *out, const json_t *frame, const json_t *step, json_int_t sample,
                           json_int_t count)
{
    put(out, json_pack("{sI sI sO sI sO sO sO}", "core:sample_start", sample, "core:sample_count",
                       count, "core:label", json_object_get(step, "label"), "beamrig:frame",
                       integer(frame, "frame"), "beamrig:method", json_object_get(step, "method"),
                       "beamrig:level_db", json_object_get(step, "level_db"), "beamrig:beams",
                       json_object_get(step, "beams")));
}

static void put_frame(list *out, const json_t *frame, step_writer *write)
{
    json_int_t sample = integer(frame, "sample");
    const json_t *step, *burst;
    size_t i, j;
    json_array_foreach (json_object_get(frame, "steps"), i, step) {
        json_int_t count = 0;
        json_array_foreach (json_object_get(step, "bursts"), j, burst)
            count += integer(burst, "count");
        write(out, frame, step, sample, count);
        sample += count;
    }
}

static json_t *global(const json_t *header)
{
    const json_t *radio = json_object_get(header, "radio");
    return json_pack("{ss ss sO si sO so s[{ss ss sb}] sO* ss ss}", "core:datatype", "cf32_le",
                     "core:version", "1.2.5", "core:sample_rate",
                     json_object_get(radio, "sample_rate_hz"), "core:num_channels", 1, "core:hw",
                     json_object_get(radio, "model"), "core:recorder",
                     json_sprintf("beamrig %s", br_json_string(header, "beamrig_version", "")),
                     "core:extensions", "name", "beamrig", "version", "1.0.0", "optional", true,
                     "beamrig:origin", json_object_get(header, "origin"), "beamrig:codes",
                     BR_TAPE_CODES, "beamrig:weights", BR_TAPE_WEIGHTS);
}

/* Goes through the journal once, for one of the two lists. The first also writes what precedes it.
 */
static br_status put_list(const char *path, FILE *stream, step_writer *write, br_error *err)
{
    br_journal_reader journal;
    json_t *header = NULL, *frame = NULL;
    br_status status = br_journal_open(path, &journal, err);
    if (!status)
        status = br_journal_read(&journal, &header, err);
    list out = {stream, header, 0};
    if (write == put_captures) {
        fputs("{\"global\":", stream);
        put(&(list){.stream = stream}, global(header));
    }
    fprintf(stream, ",\n\"%s\":[", write == put_captures ? "captures" : "annotations");
    while (!status && !(status = br_journal_read(&journal, &frame, err)) && frame) {
        put_frame(&out, frame, write);
        json_decref(frame);
    }
    fputs("]", stream);
    json_decref(header);
    br_journal_close(&journal);
    return status;
}

br_status br_sigmf_describe(const char *journal_path, const char *meta_path, br_error *err)
{
    br_output output;
    if (br_output_open(meta_path, &output, err))
        return err->status;
    if (put_list(journal_path, output.stream, put_captures, err) ||
        put_list(journal_path, output.stream, put_annotation, err)) {
        br_output_discard(&output);
        return err->status;
    }
    fputs("}\n", output.stream);
    return br_output_commit(&output, err);
}
