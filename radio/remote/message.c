#include "radio/remote/message.h"

#include <endian.h>
#include <string.h>

#define FULL_SCALE 32767.0f
#define LATEST (INT64_C(1) << 60) /* ticks; sums of a few cannot overflow */

static void put_bytes(br_message *self, const void *bytes, size_t size)
{
    self->broken |= size > BR_CONTROL_BYTES - self->size;
    if (self->broken)
        return;
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
}

static void get_bytes(br_message *self, void *bytes, size_t size)
{
    self->broken |= size > self->size - self->read;
    if (self->broken) {
        memset(bytes, 0, size);
        return;
    }
    memcpy(bytes, self->bytes + self->read, size);
    self->read += size;
}

static void put_half(br_message *self, uint16_t value)
{
    put_bytes(self, &(uint16_t){htole16(value)}, sizeof value);
}

static uint16_t get_half(br_message *self)
{
    uint16_t value;
    get_bytes(self, &value, sizeof value);
    return le16toh(value);
}

void br_message_begin(br_message *message, int64_t kind, int64_t number)
{
    *message = (br_message){.bytes = message->bytes};
    br_put(message, kind);
    br_put(message, number);
}

void br_put(br_message *message, int64_t value)
{
    put_bytes(message, &(uint64_t){htole64((uint64_t)value)}, sizeof value);
}

int64_t br_get(br_message *message, int64_t least, int64_t most)
{
    uint64_t word;
    get_bytes(message, &word, sizeof word);
    const int64_t value = (int64_t)le64toh(word);
    message->broken |= value < least || value > most;
    return message->broken ? least : value;
}

size_t br_get_size(br_message *message, size_t least, size_t most)
{
    return (size_t)br_get(message, (int64_t)least, (int64_t)most);
}

br_ticks br_get_time(br_message *message)
{
    return br_get(message, -LATEST, LATEST);
}

void br_put_real(br_message *message, double value)
{
    int64_t word;
    memcpy(&word, &value, sizeof word);
    br_put(message, word);
}

double br_get_real(br_message *message, double least, double most)
{
    const int64_t word = br_get(message, INT64_MIN, INT64_MAX);
    double value;
    memcpy(&value, &word, sizeof value);
    message->broken |= !(value >= least && value <= most);
    return message->broken ? least : value;
}

void br_put_text(br_message *message, const char *text)
{
    put_bytes(message, text, strlen(text) + 1);
}

void br_get_text(br_message *message, char *text, size_t capacity)
{
    size_t length = 0;
    for (char letter; get_bytes(message, &letter, 1), letter;)
        if (length + 1 < capacity)
            text[length++] = (char)(letter >= ' ' && letter <= '~' ? letter : '?');
    text[length] = '\0';
}

void br_put_codes(br_message *message, const br_code *codes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_half(message, codes[i]);
}

void br_get_codes(br_message *message, br_code *codes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        codes[i] = get_half(message);
}

void br_put_samples(br_message *message, const br_cf *samples, size_t count)
{
    const float *parts = (const float *)samples;
    for (size_t i = 0; i < 2 * count; i++) {
        const float part = parts[i] > 1 ? 1 : parts[i] < -1 ? -1 : parts[i];
        put_half(message, (uint16_t)lrintf(part * FULL_SCALE));
    }
}

void br_get_samples(br_message *message, br_cf *samples, size_t count)
{
    float *parts = (float *)samples;
    for (size_t i = 0; i < 2 * count; i++)
        parts[i] = (float)(int16_t)get_half(message) / FULL_SCALE;
}

static void put_array(br_message *self, const br_array_info *array)
{
    br_put_text(self, array->model);
    br_put_text(self, array->serial);
    br_put_text(self, array->gain);
    br_put_text(self, array->wiring);
    br_put(self, (int64_t)array->geometry.columns);
    br_put(self, (int64_t)array->geometry.rows);
    br_put_real(self, array->geometry.spacing);
    br_put(self, (int64_t)array->rows);
    br_put(self, array->vector_modulator);
    br_put(self, array->can_mute);
    br_put(self, (int64_t)br_min_size(array->max_steps, BR_REMOTE_STEPS));
    br_put_real(self, array->settling);
    br_put(self, (int64_t)array->states);
    for (size_t state = 0; state < array->states; state++) {
        br_put_real(self, crealf(array->nominal[state]));
        br_put_real(self, cimagf(array->nominal[state]));
    }
}

static void get_array(br_message *self, br_array_info *array, br_cf *nominal)
{
    br_get_text(self, array->model, sizeof array->model);
    br_get_text(self, array->serial, sizeof array->serial);
    br_get_text(self, array->gain, sizeof array->gain);
    br_get_text(self, array->wiring, sizeof array->wiring);
    array->geometry.columns = br_get_size(self, 1, BR_MAX_ELEMENTS);
    array->geometry.rows = br_get_size(self, 1, BR_MAX_ELEMENTS / array->geometry.columns);
    array->geometry.spacing = br_get_real(self, 1e-3, 1e3);
    array->rows = br_get_size(self, 1, BR_CODE_OFF);
    array->vector_modulator = br_get(self, 0, 1);
    array->can_mute = br_get(self, 0, 1);
    array->max_steps = br_get_size(self, 0, BR_REMOTE_STEPS);
    array->settling = br_get_real(self, 0, 1e3);
    array->states = br_get_size(self, 0, BR_REMOTE_STATES);
    array->index_only = array->states == 0;
    array->nominal = array->states ? nominal : NULL;
    for (size_t state = 0; state < array->states; state++) {
        const double re = br_get_real(self, -1e3, 1e3);
        nominal[state] = br_complex((float)re, (float)br_get_real(self, -1e3, 1e3));
    }
}

void br_put_transmitter(br_message *message, const br_transmitter *transmitter)
{
    const br_radio_info *radio = &transmitter->radio;
    br_put_text(message, radio->model);
    br_put(message, radio->origin);
    br_put_real(message, radio->sample_rate);
    br_put_real(message, radio->carrier);
    br_put_real(message, radio->gain[BR_TX].min);
    br_put_real(message, radio->gain[BR_TX].max);
    br_put_real(message, radio->gain[BR_TX].step);
    br_put(message, radio->lead);
    br_put(message, radio->alignment);
    br_put(message, (int64_t)br_min_size(radio->max_burst, BR_REMOTE_BURST));
    br_put(message, transmitter->has_array);
    if (transmitter->has_array)
        put_array(message, &transmitter->array);
}

void br_get_transmitter(br_message *message, br_transmitter *transmitter, br_cf *nominal)
{
    br_radio_info *radio = &transmitter->radio;
    *transmitter = (br_transmitter){.array.end = BR_TX};
    br_get_text(message, radio->model, sizeof radio->model);
    radio->origin = (br_origin)br_get(message, BR_ORIGIN_HARDWARE, BR_ORIGIN_TWIN);
    radio->sample_rate = br_get_real(message, 1e3, 1e10);
    radio->carrier = br_get_real(message, 1e6, 1e12);
    radio->gain[BR_TX].min = br_get_real(message, -200, 200);
    radio->gain[BR_TX].max = br_get_real(message, radio->gain[BR_TX].min, 400);
    radio->gain[BR_TX].step = br_get_real(message, 0, 200);
    radio->lead = br_get(message, 0, INT32_MAX);
    radio->alignment = br_get(message, 1, 1024);
    radio->max_burst = br_get_size(message, 1, BR_REMOTE_BURST);
    transmitter->has_array = br_get(message, 0, 1);
    if (transmitter->has_array)
        get_array(message, &transmitter->array, nominal);
}
