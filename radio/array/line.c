/* The line protocol, for home-built and closed front ends: docs/reference/line-protocol.md. */
#include <stdlib.h>
#include <string.h>

#include "radio/array/dialogue.h"
#include "radio/array/driver.h"

#define GREETING "OK beamrig-line "
#define MAX_STATES 4096
#define MAX_ROWS 65535
#define MAX_STEPS 4096
#define NUMBER_BYTES 6 /* a space and a number below 100000 */

enum { PIN_TRIGGER = 1 << 0 };

typedef struct {
    br_array array;
    br_dialogue dialogue;
    br_pins pins;
    uint32_t trigger; /* the pin's level after the last write */
    char *request;
} line;

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool is_greeting(const char *text)
{
    return starts_with(text, GREETING) || starts_with(text, "ERR");
}

static bool is_reply(const char *text)
{
    return (starts_with(text, "OK") && !starts_with(text, GREETING)) || starts_with(text, "ERR");
}

static br_status accepted(const line *self, const char *request, br_error *err)
{
    if (starts_with(self->dialogue.reply, "OK"))
        return BR_OK;
    return br_fail(err, BR_DEVICE, "%s: %.*s got %.200s", br_stream_name(self->dialogue.stream),
                   (int)strcspn(request, " \n"), request, self->dialogue.reply);
}

static br_status ask(line *self, const char *request, br_error *err)
{
    if (br_dialogue_ask(&self->dialogue, request, is_reply, err))
        return err->status;
    return accepted(self, request, err);
}

static br_status load(br_array *array, size_t row, const br_code *codes, br_error *err)
{
    line *self = BR_OWNER(line, array, array);
    char *next = self->request + sprintf(self->request, "LOAD %zu", row);
    for (size_t i = 0; i < br_elements(array->info.geometry); i++)
        next += codes[i] == BR_CODE_OFF ? sprintf(next, " -") : sprintf(next, " %u", codes[i]);
    sprintf(next, "\n");
    return ask(self, self->request, err);
}

static br_status select_row(br_array *array, size_t row, br_error *err)
{
    line *self = BR_OWNER(line, array, array);
    sprintf(self->request, "SELECT %zu\n", row);
    return ask(self, self->request, err);
}

static br_status prepare(br_array *array, const size_t *rows, size_t count, br_error *err)
{
    line *self = BR_OWNER(line, array, array);
    char *next = self->request + sprintf(self->request, "SEQUENCE");
    for (size_t i = 0; i < count; i++)
        next += sprintf(next, " %zu", rows[i]);
    sprintf(next, "\n");
    return ask(self, self->request, err);
}

/* Both edges step, so that a step costs one pin write. */
static br_status schedule(br_array *array, const br_ticks *at, size_t count, br_error *err)
{
    line *self = BR_OWNER(line, array, array);
    for (size_t i = 1; i < count; i++) {
        if (br_pins_write(&self->pins, at[i], self->trigger ^ PIN_TRIGGER, PIN_TRIGGER, err))
            return err->status;
        self->trigger ^= PIN_TRIGGER;
    }
    return BR_OK;
}

static br_status switch_off(br_array *array, br_error *err)
{
    return ask(BR_OWNER(line, array, array), "OFF\n", err);
}

/* The text after " key=" in the greeting, or NULL. */
static const char *field(const char *greeting, const char *key)
{
    char pattern[32];
    const int length = snprintf(pattern, sizeof pattern, " %s=", key);
    const char *found = strstr(greeting, pattern);
    return found ? found + length : NULL;
}

static void read_text(const char *greeting, const char *key, char *out, size_t capacity)
{
    const char *text = field(greeting, key);
    if (text)
        snprintf(out, capacity, "%.*s", (int)strcspn(text, " "), text);
}

/* An absent key counts as 0. */
static br_status read_count(const char *greeting, const char *key, size_t low, size_t high,
                            size_t *value, br_error *err)
{
    const char *text = field(greeting, key);
    char *end = NULL;
    *value = text ? strtoul(text, &end, 10) : 0;
    if (*value < low || *value > high || (text && (end == text || (*end && *end != ' '))))
        return br_fail(err, BR_DEVICE, "the reply to HELLO needs %s= from %zu to %zu: %.200s", key,
                       low, high, greeting);
    return BR_OK;
}

static br_status describe(const char *greeting, br_array_info *info, br_faulty_key *key,
                          br_error *err)
{
    size_t elements, mute, settling_ns;
    if (!starts_with(greeting, GREETING "1 "))
        return br_fail(err, BR_DEVICE, "not version 1 of the line protocol: %.200s", greeting);
    if (read_count(greeting, "elements", 1, BR_MAX_ELEMENTS, &elements, err) ||
        read_count(greeting, "states", 0, MAX_STATES, &info->states, err) ||
        read_count(greeting, "rows", 1, MAX_ROWS, &info->rows, err) ||
        read_count(greeting, "steps", 0, MAX_STEPS, &info->max_steps, err) ||
        read_count(greeting, "mute", 0, 1, &mute, err) ||
        read_count(greeting, "settling_ns", 0, 1000000000, &settling_ns, err))
        return err->status;
    if (info->states == 1)
        return br_fail(err, BR_DEVICE, "the reply to HELLO has states=1, which cannot steer");
    if (!br_elements(info->geometry))
        info->geometry.columns = elements, info->geometry.rows = 1;
    if (br_elements(info->geometry) != elements)
        return br_fail_key(key, "shape", err, BR_INPUT, "the device has %zu elements, not %zu",
                           elements, br_elements(info->geometry));
    info->can_mute = mute && info->states;
    info->settling = fmax(info->settling, 1e-9 * (double)settling_ns);
    snprintf(info->model, sizeof info->model, "line protocol");
    read_text(greeting, "model", info->model, sizeof info->model);
    read_text(greeting, "serial", info->serial, sizeof info->serial);
    return BR_OK;
}

static br_status open_array(const br_array_parts *parts, br_array **out, br_error *err)
{
    static const br_array_ops ops = {.load = load,
                                     .select = select_row,
                                     .prepare = prepare,
                                     .schedule = schedule,
                                     .switch_off = switch_off};
    line *self = BR_NEW(parts->arena, line, 1);
    if (br_arena_check(parts->arena, err))
        return err->status;
    *self = (line){
        .array = {&ops, parts->info},
        .dialogue = {.stream = parts->stream, .timeout = parts->config->timeout},
        .pins = parts->pins,
    };
    br_array_info *info = &self->array.info;
    if (br_dialogue_greet(&self->dialogue, "HELLO 1\n", is_greeting, err) ||
        accepted(self, "HELLO", err) ||
        describe(self->dialogue.reply, info, parts->faulty_key, err))
        return err->status;
    info->max_steps = br_min_size(info->max_steps, 1 + self->pins.queue);
    info->nominal = info->states ? br_even_phases(parts->arena, info->states) : NULL;
    const size_t numbers = br_max_size(br_elements(info->geometry), info->max_steps);
    self->request = BR_NEW(parts->arena, char, 32 + NUMBER_BYTES * numbers);
    if (br_arena_check(parts->arena, err))
        return err->status;
    *out = &self->array;
    if (parts->off_only)
        return BR_OK;
    if (self->pins.count && br_pins_write(&self->pins, BR_AT_ONCE, 0, PIN_TRIGGER, err))
        return err->status;
    return ask(self, info->end == BR_TX ? "ON TX\n" : "ON RX\n", err);
}

const br_array_class br_line_class = {
    .open = open_array,
    .family = BR_BUS_STREAM,
    .pin_names = "the trigger",
    .pin_count = 1,
    .timed = true,
    .twin_model = "line",
};
