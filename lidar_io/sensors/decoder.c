#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/spelling.h"
#include "lidar_io/sensors/protocol.h"

static const br_sensor sensors[] = {
    {"velodyne", &br_velodyne_protocol, .port = 2368},
    {"vlp16", &br_velodyne_protocol, BR_VLP16, .port = 2368},
    {"vlp32c", &br_velodyne_protocol, BR_VLP32C, .port = 2368},
    {"hdl32e", &br_velodyne_protocol, BR_HDL32E, .port = 2368},
    {"ouster", &br_ouster_protocol, .port = 7502},
    {"rplidar", &br_rplidar_protocol, .baud = 0},
    {"rplidar-standard", &br_rplidar_protocol, BR_RPLIDAR_STANDARD, .baud = 0},
    {"rplidar-express", &br_rplidar_protocol, BR_RPLIDAR_EXPRESS, .baud = 0},
    {"rplidar-dense", &br_rplidar_protocol, BR_RPLIDAR_DENSE, .baud = 0},
    {"rplidar-ultra", &br_rplidar_protocol, BR_RPLIDAR_ULTRA, .baud = 0},
    {"rplidar-ultra-dense", &br_rplidar_protocol, BR_RPLIDAR_ULTRA_DENSE, .baud = 0},
    {"ld06", &br_ld06_protocol, .baud = 230400},
    {"ld19", &br_ld06_protocol, .baud = 230400},
};

static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_ ");
        b += strspn(b, "-_ ");
        if (!*a || tolower((unsigned char)*a) != *b)
            return !*a && !*b;
    }
}

br_status br_sensor_find(const char *name, const br_sensor **out, br_error *err)
{
    char names[256] = "";
    for (size_t i = 0; i < BR_COUNT(sensors); i++) {
        if (same_name(name, sensors[i].name)) {
            *out = &sensors[i];
            return BR_OK;
        }
        br_list_name(names, sizeof names, sensors[i].name);
    }
    return br_fail(err, BR_INPUT, "unknown LIDAR sensor '%s'; known are %s", name, names);
}

static br_status prepare(br_decoder *self, const br_decoder_config *config, br_error *err)
{
    if (br_sensor_find(config->sensor, &self->sensor, err))
        return err->status;
    const br_lidar_protocol *protocol = self->sensor->protocol;
    if (config->second_echo && protocol != &br_ouster_protocol)
        return br_fail(err, BR_INPUT, "only an Ouster keeps its second echo apart");
    self->variant = self->sensor->variant;
    self->port = self->sensor->port;
    if (protocol->create(self, config, err))
        return err->status;
    self->scan.points = BR_NEW(&self->arena, br_point, self->capacity);
    return br_arena_check(&self->arena, err);
}

br_status br_decoder_create(const br_decoder_config *config, br_scan_handler *handler, void *user,
                            br_decoder **out, br_error *err)
{
    br_decoder *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->handler = handler;
    self->user = user;
    self->sensor_clock = config->sensor_clock;
    self->source_fixed =
        br_address_parse(config->source, &self->source) && br_address_is_set(self->source);
    self->in_step = true;
    if (prepare(self, config, err)) {
        br_decoder_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_decoder_destroy(br_decoder *decoder)
{
    if (decoder)
        br_arena_free(&decoder->arena);
}

/* Two sensors on one port must not mix, but one may come back with a new address. */
bool br_decoder_accepts_sender(const br_decoder *decoder, const br_datagram *input)
{
    return br_address_equal(input->source, decoder->source) ||
           !br_address_is_set(decoder->source) ||
           (!decoder->source_fixed && input->utc_ns - decoder->heard_ns >= 2 * BR_LONGEST_PAUSE_NS);
}

static void feed_datagram(br_decoder *self, const br_datagram *input)
{
    if (!br_decoder_accepts_sender(self, input)) {
        br_decoder_reject(self, &self->counts.foreign, "packets come from %s",
                          br_address_format(input->source).text);
    } else if (self->sensor->protocol->datagram(self, input->bytes, input->size)) {
        self->source = input->source;
        self->heard_ns = input->utc_ns;
    }
}

static void parse_pending(br_decoder *self)
{
    size_t at = 0;
    for (size_t used = 1; used && at < self->pending_size; at += used)
        used = self->sensor->protocol->parse(self, self->pending + at, self->pending_size - at);
    self->pending_size -= at;
    memmove(self->pending, self->pending + at, self->pending_size);
}

void br_decoder_feed(br_decoder *decoder, const br_datagram *input)
{
    decoder->arrival_ns = input->utc_ns;
    if (decoder->sensor->protocol->datagram) {
        feed_datagram(decoder, input);
        return;
    }
    for (size_t at = 0, size; at < input->size; at += size) {
        size = br_min_size(input->size - at, sizeof decoder->pending - decoder->pending_size);
        memcpy(decoder->pending + decoder->pending_size, input->bytes + at, size);
        decoder->pending_size += size;
        parse_pending(decoder);
    }
}

void br_decoder_flush(br_decoder *decoder)
{
    decoder->draining = true;
    parse_pending(decoder);
    decoder->draining = false;
    decoder->pending_size = 0;
    decoder->sensor->protocol->flush(decoder);
    br_decoder_end_turn(decoder, false);
}

const br_sensor *br_decoder_sensor(const br_decoder *decoder)
{
    for (size_t i = 0; decoder->variant != decoder->sensor->variant && i < BR_COUNT(sensors); i++)
        if (sensors[i].variant == decoder->variant)
            return &sensors[i];
    return decoder->sensor;
}

int br_decoder_port(const br_decoder *decoder)
{
    return decoder->port;
}

size_t br_decoder_capacity(const br_decoder *decoder)
{
    return decoder->capacity;
}

br_lidar_counts br_decoder_counts(const br_decoder *decoder)
{
    return decoder->counts;
}

size_t br_decoder_excused(const br_decoder *decoder)
{
    return decoder->excused;
}

const char *br_decoder_complaint(const br_decoder *decoder)
{
    return decoder->complaint;
}

br_misfit br_decoder_misfit(const br_decoder *decoder)
{
    return decoder->misfit;
}

int64_t br_decoder_accept(br_decoder *decoder, int64_t stamp_ns, int64_t period_ns)
{
    /* A stamp that wraps is placed in the period nearest to the host's clock. */
    int64_t gap = stamp_ns - decoder->stamp_ns, offset = stamp_ns - decoder->arrival_ns;
    if (period_ns) {
        gap = br_wrap_signed(gap, period_ns);
        offset = br_wrap_signed(offset, period_ns);
    }
    if (decoder->scan.count && (gap > BR_LONGEST_PAUSE_NS || gap < -BR_LONGEST_PAUSE_NS))
        br_decoder_end_turn(decoder, false);
    decoder->stamp_ns = stamp_ns;
    decoder->now_ns = decoder->arrival_ns + (decoder->sensor_clock ? offset : 0);
    decoder->scan.clock_offset_s = (double)offset * 1e-9;
    decoder->in_step = true;
    decoder->counts.packets++;
    decoder->scan.packets++;
    return gap;
}

void br_decoder_accept_unstamped(br_decoder *decoder)
{
    br_decoder_accept(decoder, decoder->arrival_ns, 0);
    decoder->scan.clock_offset_s = NAN;
}

void br_decoder_lose(br_decoder *decoder, size_t packets)
{
    decoder->counts.lost += packets;
    decoder->scan.lost += packets;
}

BR_PRINTF(3, 0)
static void keep_reason(br_decoder *self, br_misfit misfit, const char *format, va_list arguments)
{
    if (misfit < self->misfit)
        return;
    self->misfit = misfit;
    vsnprintf(self->complaint, sizeof self->complaint, format, arguments);
}

bool br_decoder_reject(br_decoder *decoder, size_t *count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_reason(decoder, BR_MISFIT_NONE, format, arguments);
    va_end(arguments);
    ++*count;
    return false;
}

bool br_decoder_refuse(br_decoder *decoder, br_misfit misfit, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_reason(decoder, misfit, format, arguments);
    va_end(arguments);
    decoder->counts.foreign++;
    return false;
}

size_t br_decoder_skip_noise(br_decoder *decoder)
{
    if (decoder->in_step)
        br_decoder_reject(decoder, &decoder->counts.damaged,
                          "the bytes are not %s packets (another sensor, or another baud rate?)",
                          br_decoder_sensor(decoder)->name);
    decoder->in_step = false;
    return 1;
}

void br_decoder_end_turn(br_decoder *decoder, bool full)
{
    br_scan *scan = &decoder->scan;
    scan->full = scan->full && full;
    if (scan->full)
        decoder->misfit = BR_MISFIT_NONE;
    if (scan->count == 0)
        scan->start_ns = scan->end_ns = decoder->now_ns;
    if (scan->full || scan->count) {
        decoder->counts.scans += scan->full;
        decoder->handler(decoder->user, scan);
        scan->number++;
    }
    scan->count = scan->packets = scan->lost = 0;
    scan->full = full;
}

/* Where the next `count` points go. A sensor that has stopped turning never ends its turn. */
static br_point *make_room(br_decoder *self, size_t count)
{
    br_scan *scan = &self->scan;
    if (scan->count + count > self->capacity)
        br_decoder_end_turn(self, false);
    if (scan->count == 0)
        scan->start_ns = self->now_ns;
    scan->end_ns = self->now_ns;
    return scan->points + scan->count;
}

void br_decoder_add(br_decoder *decoder, const br_batch *batch, size_t first, size_t end)
{
    br_point *next = make_room(decoder, end - first);
    decoder->scan.count += br_compact(batch, first, end, next);
}

void br_decoder_add_polar(br_decoder *decoder, double degrees_clockwise, unsigned millimetres)
{
    if (millimetres == 0)
        return;
    const double angle = br_radians(degrees_clockwise), range = millimetres * 1e-3;
    *make_room(decoder, 1) =
        (br_point){(float)(range * cos(angle)), (float)(-range * sin(angle)), 0};
    decoder->scan.count++;
}
