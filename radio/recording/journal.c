#include "radio/recording/journal.h"

#include <stdlib.h>
#include <string.h>

#include "formats/file.h"
#include "formats/json.h"

#define LONGEST_LINE (64 * BR_MIB)
#define ROOM_KEY "frame_room"        /* first in its line, so a scan parses no other line */
#define LATEST ((json_int_t)1 << 60) /* ticks; sums of two do not overflow */

br_status br_journal_open(const char *path, br_journal_reader *reader, br_error *err)
{
    size_t size;
    *reader = (br_journal_reader){.path = path};
    return br_file_open(path, &reader->stream, &size, err);
}

void br_journal_close(br_journal_reader *reader)
{
    if (reader->stream)
        fclose(reader->stream);
}

typedef struct {
    FILE *stream;
    size_t length;
    bool ended; /* by a line break */
} line_source;

static size_t read_to_line_break(void *buffer, size_t size, void *context)
{
    line_source *source = context;
    if (source->ended || source->length > LONGEST_LINE || !fgets(buffer, (int)size, source->stream))
        return 0;
    const size_t count = strlen(buffer);
    source->length += count;
    source->ended = count && ((char *)buffer)[count - 1] == '\n';
    return count;
}

br_status br_journal_read(br_journal_reader *reader, json_t **line, br_error *err)
{
    line_source source = {.stream = reader->stream};
    json_error_t cause;
    reader->line++;
    *line = json_load_callback(read_to_line_break, &source, 0, &cause);
    if (*line || (!source.ended && feof(reader->stream)))
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s:%zu: %s", reader->path, reader->line, cause.text);
}

/* Reads the rest of a line. True if it starts with this text. */
static bool skip_line(FILE *stream, const char *start, size_t *lines)
{
    int c;
    while ((c = getc_unlocked(stream)) != EOF && *start && c == *start)
        start++;
    while (c != EOF && c != '\n')
        c = getc_unlocked(stream);
    *lines += c == '\n';
    return c == '\n' && !*start;
}

br_status br_journal_scan(br_journal_reader *reader, size_t *frames, br_recording_size *room,
                          br_error *err)
{
    FILE *stream = reader->stream;
    const off_t start = ftello(stream);
    for (*frames = 0; !feof(stream) && !ferror(stream);) {
        const off_t at = ftello(stream);
        if (!skip_line(stream, "{\"" ROOM_KEY "\"", frames))
            continue;
        br_journal_reader again = {reader->path, stream, reader->line + *frames - 1};
        br_recording_size asked;
        json_t *line;
        fseeko(stream, at, SEEK_SET);
        if (br_journal_read(&again, &line, err))
            return err->status;
        const br_status status =
            br_recording_size_from_json(json_object_get(line, ROOM_KEY), &asked, err);
        json_decref(line);
        if (status)
            return br_error_prefix(err, "%s:%zu", again.path, again.line);
        *room = br_recording_size_max(*room, asked);
    }
    fseeko(stream, start, SEEK_SET);
    return BR_OK;
}

static json_t *step_to_json(const br_recording_frame *frame, size_t index, const size_t *rows)
{
    const br_recording_step *step = &frame->steps[index];
    const size_t end = index + 1 < frame->used.steps ? step[1].first_burst : frame->used.bursts;
    json_t *beams = json_array(), *bursts = json_array();
    for (size_t i = 0; i < step->beams; i++)
        json_array_append_new(beams, json_integer((json_int_t)rows[i]));
    for (const br_recording_burst *burst = frame->bursts + step->first_burst;
         burst < frame->bursts + end; burst++)
        json_array_append_new(
            bursts, json_pack("{sI sI sI sI sI sI sf si}", "now", (json_int_t)burst->now, "lead",
                              (json_int_t)burst->lead, "sent", (json_int_t)burst->sent,
                              "sent_count", (json_int_t)burst->sent_count, "opened",
                              (json_int_t)burst->opened, "count", (json_int_t)burst->count,
                              "gain_db", burst->gain_db, "faults", (int)burst->faults));
    json_t *json =
        json_pack("{ss so so so so so}", "label", step->label, "method", br_json_text(step->method),
                  "level_db", br_json_real(step->level_db), "curve_db",
                  br_json_real(step->curve_db), "beams", beams, "bursts", bursts);
    if (step->starts) {
        json_t *starts = json_array();
        for (size_t i = 0; i < step->beams; i++)
            json_array_append_new(starts, json_integer((json_int_t)step->starts[i]));
        json_object_set_new(json, "starts", starts);
    }
    if (step->unclocked.turn != 0) {
        json_object_set_new(json, "host_turn_s", br_json_real(step->unclocked.turn));
        json_object_set_new(json, "host_to_beam_s", br_json_real(step->unclocked.to_beam));
    }
    return json;
}

json_t *br_journal_from_frame(const br_recording_frame *frame, br_recording_size room,
                              const size_t *rows, size_t first_sample)
{
    json_t *state = json_object(), *steps = json_array();
    for (size_t i = 0; i < frame->numbers; i++)
        json_object_set_new(state, frame->state[i].name, br_json_real(frame->state[i].value));
    for (size_t i = 0; i < frame->used.steps; rows += frame->steps[i++].beams)
        json_array_append_new(steps, step_to_json(frame, i, rows));
    json_t *own_room =
        br_recording_size_fits(frame->used, room) ? NULL : br_recording_size_to_json(frame->used);
    json_t *line =
        json_pack("{so* sI sI si sI so so}", ROOM_KEY, own_room, "frame", (json_int_t)frame->number,
                  "position", (json_int_t)frame->position, "faults", (int)frame->faults, "sample",
                  (json_int_t)first_sample, "state", state, "steps", steps);
    /* These are left out where each frame is an episode of one second, as shuffled users are. */
    if (frame->time_s != (double)frame->number)
        json_object_set_new(line, "time_s", br_json_real(frame->time_s));
    if (frame->episode != frame->number)
        json_object_set_new(line, "episode", json_integer((json_int_t)frame->episode));
    if (frame->restarts)
        json_object_set_new(line, "restarts", json_integer((json_int_t)frame->restarts));
    return line;
}

static bool read_burst(json_t *json, br_recording_frame *frame)
{
    json_int_t n[6];
    double gain_db;
    int faults;
    if (json_unpack(json, "{sI sI sI sI sI sI sF si}", "now", &n[0], "lead", &n[1], "sent", &n[2],
                    "sent_count", &n[3], "opened", &n[4], "count", &n[5], "gain_db", &gain_db,
                    "faults", &faults))
        return false;
    for (size_t i = 0; i < BR_COUNT(n); i++)
        if (n[i] < -LATEST || n[i] > LATEST)
            return false;
    return br_recording_add_burst(frame,
                                  (br_recording_burst){n[0], n[1], n[2], (size_t)n[3], n[4], 0,
                                                       (size_t)n[5], gain_db, (unsigned)faults});
}

static bool read_step(const json_t *json, const br_tensor *codes, br_recording_frame *frame)
{
    const json_t *beams = json_object_get(json, "beams");
    const size_t first_beam = frame->used.beams, *width = frame->width;
    br_recording_step *step =
        br_recording_add_step(frame, br_json_string(json, "label", ""),
                              br_json_string(json, "method", ""), json_array_size(beams));
    if (!step)
        return false;
    step->level_db = br_json_number(json, "level_db", NAN);
    step->curve_db = br_json_number(json, "curve_db", NAN);
    step->unclocked = (br_unclocked){br_json_number(json, "host_turn_s", 0),
                                     br_json_number(json, "host_to_beam_s", 0)};
    size_t i;
    json_t *item;
    const json_t *starts = json_object_get(json, "starts");
    step->starts = starts ? frame->starts + first_beam : NULL;
    json_array_foreach (beams, i, item) {
        frame->starts[first_beam + i] = (size_t)json_integer_value(json_array_get(starts, i));
        const size_t row = (size_t)json_integer_value(item);
        if (row >= codes->shape[0])
            return false;
        const br_code *beam = (const br_code *)codes->data + row * codes->shape[1];
        for (br_end end = 0; end < BR_ENDS; beam += width[end++])
            memcpy(frame->codes[end] + (first_beam + i) * width[end], beam,
                   width[end] * sizeof *beam);
    }
    json_array_foreach (json_object_get(json, "bursts"), i, item)
        if (!read_burst(item, frame))
            return false;
    return true;
}

br_status br_journal_to_frame(const json_t *line, const br_tensor *codes, br_recording_frame *frame,
                              size_t *first_sample, br_error *err)
{
    json_int_t number, position, sample;
    json_t *state, *steps, *item;
    int faults;
    json_error_t cause;
    if (json_unpack_ex((json_t *)line, &cause, 0, "{sI sI si sI so so}", "frame", &number,
                       "position", &position, "faults", &faults, "sample", &sample, "state", &state,
                       "steps", &steps))
        return br_fail(err, BR_INPUT, "%s", cause.text);
    frame->number = (size_t)number;
    frame->position = (size_t)position;
    const json_t *episode = json_object_get(line, "episode");
    frame->time_s = br_json_number(line, "time_s", (double)number);
    frame->episode = (size_t)(episode ? json_integer_value(episode) : number);
    frame->restarts = (size_t)json_integer_value(json_object_get(line, "restarts"));
    frame->faults = (unsigned)faults;
    frame->used = (br_recording_size){0};
    frame->numbers = 0;
    *first_sample = (size_t)sample;
    const char *name;
    json_object_foreach (state, name, item) {
        if (frame->numbers == BR_RECORDING_NUMBERS)
            break;
        br_recording_number *kept = &frame->state[frame->numbers++];
        snprintf(kept->name, sizeof kept->name, "%s", name);
        kept->value = json_number_value(item);
    }
    size_t i;
    json_array_foreach (steps, i, item)
        if (!read_step(item, codes, frame))
            return br_fail(err, BR_INPUT,
                           "step %zu is damaged, or larger than the recording allows", i);
    return BR_OK;
}
