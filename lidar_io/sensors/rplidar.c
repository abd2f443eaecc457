/* The sample streams of Slamtec's RPLIDARs. Angles are in degrees, clockwise. A capsule gives only
 * its first angle, so it is decoded when the next one comes. */
#include "lidar_io/sensors/protocol.h"

enum { DESCRIPTOR_BYTES = 7, SAMPLE_BYTES = 5, LARGEST_CAPSULE = 170, MOST_SAMPLES = 96 };

/* A standard sample has no checksum, and a quarter of random bytes pass for one. So it counts only
 * as the first of a run that turns smoothly. */
enum { RUN_IN_STEP = 2, RUN_TO_REGAIN_STEP = 8 };
#define LARGEST_SAMPLE_STEP 20.0

typedef struct {
    unsigned mm;
    double correction; /* taken off the angle */
} sample;

typedef struct {
    int type;
    size_t bytes, samples, angle_at;
    void (*unpack)(const uint8_t *capsule, const uint8_t *next, sample *out);
} stream_format;

typedef struct {
    bool started, holding;
    double angle; /* of the last sample, before its correction */
    double start; /* of the last capsule */
    double step;  /* from one capsule or standard sample to the next; 0 if not known yet */
    uint8_t held[LARGEST_CAPSULE];
} rplidar;

static void unpack_express(const uint8_t *capsule, const uint8_t *next, sample *out)
{
    (void)next;
    for (const uint8_t *cabin = capsule + 4; cabin < capsule + 84; cabin += 5) {
        /* The corrections are unsigned. */
        const unsigned a = br_le16(cabin), b = br_le16(cabin + 2);
        *out++ = (sample){a >> 2, (16 * (a & 3) + (cabin[4] & 15U)) / 8.0};
        *out++ = (sample){b >> 2, (16 * (b & 3) + (cabin[4] >> 4U)) / 8.0};
    }
}

static void unpack_dense(const uint8_t *capsule, const uint8_t *next, sample *out)
{
    (void)next;
    for (int k = 0; k < 40; k++)
        out[k] = (sample){br_le16(capsule + 4 + 2 * k), 0};
}

typedef struct {
    int mm, unit;
} scaled_distance;

static scaled_distance ultra_distance(uint32_t word)
{
    static const int first_code[] = {0, 512, 1280, 1792, 3328};
    static const int base_mm[] = {0, 512, 2048, 4096, 16384};
    const int code = (int)(word & 0xFFF);
    int band = 4;
    while (code < first_code[band])
        band--;
    return (scaled_distance){base_mm[band] + ((code - first_code[band]) << band), 1 << band};
}

static sample ultra_sample(scaled_distance base, uint32_t ten_bits)
{
    const int delta = (int)(ten_bits ^ 512) - 512, mm = base.mm + delta * base.unit;
    if (delta == -512 || delta == 511 || mm <= 0)
        return (sample){0, 0};
    if (mm < 50)
        return (sample){(unsigned)mm, 7.5};
    const int k = 98361 / (4 * mm), cube = k * k * k / 98304;
    return (sample){(unsigned)mm, br_degrees((9150 - 64 * k - cube) / 65536.0)};
}

static void unpack_ultra(const uint8_t *capsule, const uint8_t *next, sample *out)
{
    for (int i = 0; i < 32; i++) {
        const uint32_t word = br_le32(capsule + 4 + 4 * i);
        const scaled_distance own = ultra_distance(word);
        const scaled_distance following =
            ultra_distance(br_le32(i < 31 ? capsule + 8 + 4 * i : next + 4));
        *out++ = ultra_sample(own, 0);
        *out++ = ultra_sample(own.mm ? own : following, word >> 12 & 1023);
        *out++ = ultra_sample(following, word >> 22);
    }
}

static void unpack_ultra_dense(const uint8_t *capsule, const uint8_t *next, sample *out)
{
    (void)next;
    static const unsigned base_mm[] = {0, 2046, 8187, 24567};
    for (int k = 0; k < 64; k++) {
        const uint8_t *cabin = capsule + 10 + 5 * (k / 2);
        const unsigned word = br_le16(cabin + 2 * (k % 2)), band = word & 3;
        out[k] = (sample){base_mm[band] + (2 + band) * (word >> 2 & ((1024U << band) - 1)), 0};
    }
}

static const stream_format formats[] = {
    {BR_RPLIDAR_STANDARD, SAMPLE_BYTES, 1, 1, NULL},
    {BR_RPLIDAR_EXPRESS, 84, 32, 2, unpack_express},
    {BR_RPLIDAR_DENSE, 84, 40, 2, unpack_dense},
    {BR_RPLIDAR_ULTRA, 132, 96, 2, unpack_ultra},
    {BR_RPLIDAR_ULTRA_DENSE, 170, 64, 8, unpack_ultra_dense},
};

static const stream_format *format_of(int type)
{
    for (size_t i = 0; i < BR_COUNT(formats); i++)
        if (formats[i].type == type)
            return &formats[i];
    return NULL;
}

static br_status create(br_decoder *decoder, const br_decoder_config *config, br_error *err)
{
    if (config->sensor_clock)
        return br_fail(err, BR_INPUT, "an RPLIDAR has no clock; its scans are timed by the host");
    decoder->capacity = BR_PLANAR_CAPACITY;
    decoder->state = BR_NEW(&decoder->arena, rplidar, 1);
    return br_arena_check(&decoder->arena, err);
}

static void flush(br_decoder *decoder)
{
    *(rplidar *)decoder->state = (rplidar){0};
}

/* The steps that a gap in angle holds beyond the usual one. */
static size_t steps_missed(const rplidar *self, double gap)
{
    return self->step > 0.01 ? (size_t)lround(fmax(gap / self->step - 1, 0)) : 0;
}

static double sample_angle(const uint8_t *bytes)
{
    return (br_le16(bytes + 1) >> 1) / 64.0;
}

static bool is_run(const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++, bytes += SAMPLE_BYTES) {
        const double angle = sample_angle(bytes);
        if ((bytes[0] & 1) == (bytes[0] >> 1 & 1) || !(bytes[1] & 1) || angle > 360 ||
            (i && fabs(remainder(angle - sample_angle(bytes - SAMPLE_BYTES), 360)) >
                      LARGEST_SAMPLE_STEP))
            return false;
    }
    return true;
}

static size_t parse_sample(br_decoder *decoder, const uint8_t *bytes, size_t size)
{
    rplidar *self = decoder->state;
    const bool in_step = decoder->in_step && self->started;
    const size_t run = !in_step                                       ? RUN_TO_REGAIN_STEP
                       : decoder->draining && size < 2 * SAMPLE_BYTES ? 1
                                                                      : RUN_IN_STEP;
    if (size < run * SAMPLE_BYTES)
        return 0;
    if (!is_run(bytes, run))
        return br_decoder_skip_noise(decoder);
    br_decoder_accept_unstamped(decoder);

    /* Samples come a little out of order, so only the flag ends a turn, unless it was lost. */
    const double angle = sample_angle(bytes), advance = remainder(angle - self->angle, 360);
    if (in_step)
        self->step += (advance - self->step) / 32;
    else if (self->started)
        br_decoder_lose(
            decoder, steps_missed(self, advance < -LARGEST_SAMPLE_STEP ? advance + 360 : advance));
    const bool flag_lost = !in_step && angle < self->angle - 180 && decoder->scan.packets > 64;
    if (bytes[0] & 1 || flag_lost)
        br_decoder_end_turn(decoder, true);
    self->started = true;
    self->angle = angle;
    br_decoder_add_polar(decoder, angle, (br_le16(bytes + 3) + 2U) / 4);
    return SAMPLE_BYTES;
}

static bool is_capsule(const stream_format *format, const uint8_t *bytes)
{
    if (bytes[0] >> 4 != 0xA || bytes[1] >> 4 != 0x5 ||
        (br_le16(bytes + format->angle_at) & 0x7FFF) > 360 * 64)
        return false;
    uint8_t sum = 0;
    for (size_t i = 2; i < format->bytes; i++)
        sum ^= bytes[i];
    return sum == ((bytes[0] & 15) | (bytes[1] & 15) << 4);
}

static void add_capsule(br_decoder *decoder, const stream_format *format, const uint8_t *next)
{
    rplidar *self = decoder->state;
    sample samples[MOST_SAMPLES];
    format->unpack(self->held, next, samples);
    for (size_t k = 0; k < format->samples; k++) {
        const double angle =
            fmod(self->start + self->step * (double)k / (double)format->samples, 360);
        if (angle < self->angle)
            br_decoder_end_turn(decoder, true);
        self->angle = angle;
        br_decoder_add_polar(decoder, angle - samples[k].correction, samples[k].mm);
    }
}

static size_t parse_capsule(br_decoder *decoder, const stream_format *format, const uint8_t *bytes,
                            size_t size)
{
    rplidar *self = decoder->state;
    if (size < format->bytes)
        return 0;
    if (!is_capsule(format, bytes)) {
        self->holding = false;
        return br_decoder_skip_noise(decoder);
    }
    br_decoder_accept_unstamped(decoder);
    const unsigned word = br_le16(bytes + format->angle_at);
    const double start = (word & 0x7FFF) / 64.0, gap = fmod(start - self->start + 360, 360);
    const bool restarts = word & 0x8000 || !self->started;
    const size_t missed = restarts ? 0 : steps_missed(self, gap);
    if (restarts || missed) {
        /* If the step has truly changed, as when the motor starts, the next capsule shows it. */
        self->step = 0;
        br_decoder_lose(decoder, missed);
    } else if (self->holding) {
        self->step = gap;
        add_capsule(decoder, format, bytes);
    }
    memcpy(self->held, bytes, format->bytes);
    self->start = start;
    self->started = self->holding = true;
    return format->bytes;
}

/* The descriptor that opens a stream names its format. */
static size_t parse(br_decoder *decoder, const uint8_t *bytes, size_t size)
{
    if (size < DESCRIPTOR_BYTES && !decoder->draining)
        return 0;
    const stream_format *format = size >= DESCRIPTOR_BYTES ? format_of(bytes[6]) : NULL;
    if (format && br_be16(bytes) == 0xA55A && br_le32(bytes + 2) == (1U << 30 | format->bytes)) {
        decoder->variant = format->type;
        decoder->in_step = true;
        br_decoder_end_turn(decoder, false);
        flush(decoder);
        return DESCRIPTOR_BYTES;
    }
    format = format_of(decoder->variant);
    if (!format)
        return br_decoder_skip_noise(decoder);
    return format->unpack ? parse_capsule(decoder, format, bytes, size)
                          : parse_sample(decoder, bytes, size);
}

const br_lidar_protocol br_rplidar_protocol = {.create = create, .parse = parse, .flush = flush};
