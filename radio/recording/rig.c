/* The description of the rig in a recording's first line. */
#include "radio/recording/recording.h"

#include <stdio.h>

#include "formats/json.h"

#define MOST_SAMPLES ((json_int_t)1 << 28) /* of a frame or a burst */
#define MOST_ITEMS ((json_int_t)1 << 20)   /* bursts, steps or beams of a frame */
#define MOST_STATES 0xFFFF

br_recording_size br_recording_size_max(br_recording_size a, br_recording_size b)
{
    return (br_recording_size){br_min_size(br_max_size(a.samples, b.samples), MOST_SAMPLES),
                               br_min_size(br_max_size(a.bursts, b.bursts), MOST_ITEMS),
                               br_min_size(br_max_size(a.steps, b.steps), MOST_ITEMS),
                               br_min_size(br_max_size(a.beams, b.beams), MOST_ITEMS)};
}

bool br_recording_size_fits(br_recording_size size, br_recording_size room)
{
    return size.samples <= room.samples && size.bursts <= room.bursts && size.steps <= room.steps &&
           size.beams <= room.beams;
}

json_t *br_recording_size_to_json(br_recording_size size)
{
    return json_pack("{sI sI sI sI}", "samples", (json_int_t)size.samples, "bursts",
                     (json_int_t)size.bursts, "steps", (json_int_t)size.steps, "beams",
                     (json_int_t)size.beams);
}

static json_t *array_to_json(const br_array_info *info)
{
    json_t *nominal = json_array();
    for (size_t i = 0; i < info->states; i++)
        json_array_append_new(nominal, json_pack("[ff]", (double)crealf(info->nominal[i]),
                                                 (double)cimagf(info->nominal[i])));
    return json_pack("{so so so so sI sI sf sI sb sb sb sI sf so}", "model",
                     br_json_text(info->model), "serial", br_json_text(info->serial), "gain",
                     br_json_text(info->gain), "wiring", br_json_text(info->wiring), "columns",
                     (json_int_t)info->geometry.columns, "rows", (json_int_t)info->geometry.rows,
                     "spacing", info->geometry.spacing, "memory_rows", (json_int_t)info->rows,
                     "index_only", info->index_only, "vector_modulator", info->vector_modulator,
                     "can_mute", info->can_mute, "max_steps", (json_int_t)info->max_steps,
                     "settling_s", info->settling, "nominal", nominal);
}

json_t *br_recording_rig_to_json(const br_recording_rig *rig)
{
    const br_radio_info *radio = &rig->radio;
    const br_gain_range *tx = &radio->gain[BR_TX], *rx = &radio->gain[BR_RX];
    json_t *json = json_pack(
        "{s{so sf sf s[fff] s[fff] sI sI sI} so}", "radio", "model", br_json_text(radio->model),
        "sample_rate_hz", radio->sample_rate, "carrier_hz", radio->carrier, "tx_gain_db", tx->min,
        tx->max, tx->step, "rx_gain_db", rx->min, rx->max, rx->step, "alignment",
        (json_int_t)radio->alignment, "time_offset", (json_int_t)radio->time_offset, "max_burst",
        (json_int_t)br_min_size(radio->max_burst, MOST_SAMPLES), "frame_room",
        br_recording_size_to_json(rig->room));
    json_object_set_new(json_object_get(json, "radio"), "repeats",
                        json_integer((json_int_t)radio->repeats));
    if (radio->chains[BR_RX] > 1)
        json_object_set_new(json_object_get(json, "radio"), "rx_chains",
                            json_integer((json_int_t)radio->chains[BR_RX]));
    for (br_end end = 0; end < BR_ENDS; end++)
        if (rig->arrays[end].rows)
            json_object_set_new(json, br_end_names[end], array_to_json(&rig->arrays[end]));
    return json;
}

/* Reads whole numbers and remembers the first that is missing or out of range. */
typedef struct {
    const json_t *object;
    const char *bad;
} fields;

static size_t whole(fields *from, const char *key, json_int_t least, json_int_t most)
{
    const json_t *member = json_object_get(from->object, key);
    const json_int_t value = json_integer_value(member);
    if (json_is_integer(member) && value >= least && value <= most)
        return (size_t)value;
    from->bad = from->bad ? from->bad : key;
    return (size_t)least;
}

static double positive(fields *from, const char *key)
{
    const double value = br_json_number(from->object, key, 0);
    from->bad = from->bad || (value > 0 && value < 1e15) ? from->bad : key;
    return value;
}

static double item(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

#define COPY_TEXT(field, object, key)                                                              \
    snprintf(field, sizeof(field), "%s", br_json_string(object, key, ""))

static void read_radio(fields *from, br_radio_info *radio)
{
    *radio = (br_radio_info){
        .origin = BR_ORIGIN_REPLAY,
        .chains = {1, json_object_get(from->object, "rx_chains")
                          ? whole(from, "rx_chains", 1, BR_MAX_CHAINS)
                          : 1},
        .sample_rate = positive(from, "sample_rate_hz"),
        .carrier = positive(from, "carrier_hz"),
        .alignment = (br_ticks)whole(from, "alignment", 1, 1024),
        .time_offset = (br_ticks)whole(from, "time_offset", 0, MOST_SAMPLES),
        .max_burst = whole(from, "max_burst", 1, MOST_SAMPLES),
        .repeats = json_object_get(from->object, "repeats") ? whole(from, "repeats", 0, 100) : 0,
    };
    COPY_TEXT(radio->model, from->object, "model");
    for (br_end end = 0; end < BR_ENDS; end++) {
        const json_t *range =
            json_object_get(from->object, end == BR_TX ? "tx_gain_db" : "rx_gain_db");
        radio->gain[end] = (br_gain_range){item(range, 0), item(range, 1), item(range, 2)};
    }
}

static void read_array(fields *from, br_end end, br_arena *arena, br_array_info *info)
{
    const json_t *object = from->object, *list = json_object_get(object, "nominal");
    br_cf *nominal = BR_NEW(arena, br_cf, json_array_size(list));
    *info = (br_array_info){
        .end = end,
        .geometry = {whole(from, "columns", 1, BR_MAX_ELEMENTS),
                     whole(from, "rows", 1, BR_MAX_ELEMENTS), positive(from, "spacing")},
        .rows = whole(from, "memory_rows", 1, MOST_STATES),
        .index_only = json_is_true(json_object_get(object, "index_only")),
        .states = json_array_size(list),
        .nominal = nominal,
        .vector_modulator = json_is_true(json_object_get(object, "vector_modulator")),
        .can_mute = json_is_true(json_object_get(object, "can_mute")),
        .max_steps = whole(from, "max_steps", 0, INT64_MAX),
        .settling = br_json_number(object, "settling_s", 0),
    };
    COPY_TEXT(info->model, object, "model");
    COPY_TEXT(info->serial, object, "serial");
    COPY_TEXT(info->gain, object, "gain");
    COPY_TEXT(info->wiring, object, "wiring");
    for (size_t i = 0; nominal && i < info->states; i++)
        nominal[i] = br_complex((float)item(json_array_get(list, i), 0),
                                (float)item(json_array_get(list, i), 1));
    if (br_elements(info->geometry) > BR_MAX_ELEMENTS)
        from->bad = "columns";
    if (!info->index_only && (info->states < 2 || info->states > MOST_STATES))
        from->bad = "nominal";
}

static br_recording_size read_size(fields *from)
{
    return (br_recording_size){
        whole(from, "samples", 1, MOST_SAMPLES), whole(from, "bursts", 1, MOST_ITEMS),
        whole(from, "steps", 1, MOST_ITEMS), whole(from, "beams", 1, MOST_ITEMS)};
}

br_status br_recording_size_from_json(const json_t *json, br_recording_size *size, br_error *err)
{
    fields from = {.object = json};
    *size = read_size(&from);
    if (from.bad)
        return br_fail(err, BR_INPUT, "the frame's room for %s is missing or out of range",
                       from.bad);
    return BR_OK;
}

br_status br_recording_rig_from_json(const json_t *json, br_arena *arena, br_recording_rig *rig,
                                     br_error *err)
{
    fields from = {json_object_get(json, "radio"), NULL};
    *rig = (br_recording_rig){0};
    read_radio(&from, &rig->radio);
    from.object = json_object_get(json, "frame_room");
    rig->room = read_size(&from);
    for (br_end end = 0; end < BR_ENDS; end++) {
        from.object = json_object_get(json, br_end_names[end]);
        if (from.object)
            read_array(&from, end, arena, &rig->arrays[end]);
    }
    if (from.bad)
        return br_fail(err, BR_INPUT, "the rig's '%s' is missing or out of range", from.bad);
    return br_arena_check(arena, err);
}
