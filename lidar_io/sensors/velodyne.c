/* Velodyne VLP-16, VLP-32C and HDL-32E. A packet has 12 blocks, each of an azimuth and 32 returns.
 * Azimuths are in hundredths of a degree, clockwise. */
#include <stdlib.h>

#include "base/fast_math.h"
#include "lidar_io/sensors/protocol.h"

enum { PACKET_BYTES = 1206, BLOCKS = 12, BLOCK_BYTES = 100, SLOTS = 32, TURN = 36000 };
enum { STAMP_AT = 1200, MODE_AT = 1204, PRODUCT_AT = 1205, DUAL_MODE = 0x39, LOWER_BLOCK = 0xDD };
enum { POSITION_BYTES = 512, SENTENCE_AT = 0xCE };
enum { WIDE_GAP = 5, SURE_SPACINGS = 3 }; /* packets */
#define HOUR_NS (3600 * BR_NS_PER_S)
#define NEAREST_M 0.1f
#define FASTEST_SPIN 1.08 /* azimuth a microsecond: 1200 rpm, and half as much again */

typedef struct {
    const char *name;
    uint8_t product;
    float unit_m;    /* of a distance */
    double block_us; /* from one azimuth to the next */
    double focus_m;  /* from the axis to where the beams cross */
} model;

static const model models[] = {
    [BR_VLP16] = {"vlp16", 0x22, 0.002f, 110.592, 0.04191},
    [BR_VLP32C] = {"vlp32c", 0x28, 0.004f, 55.296, 0.0424},
    [BR_HDL32E] = {"hdl32e", 0x21, 0.002f, 46.080, 0.02883},
};

static const double vlp32c_elevation[SLOTS] = {
    -25,    -1,     -1.667, -15.639, -11.31, 0,      -0.667, -8.843, -7.254, 0.333,  -0.333,
    -6.148, -5.333, 1.333,  0.667,   -4,     -4.667, 1.667,  1,      -3.667, -3.333, 3.333,
    2.333,  -2.667, -3,     7,       4.667,  -2.333, -2,     15,     10.333, -1.333};
static const double vlp32c_azimuth[SLOTS] = {
    1.4, -4.2, 1.4, -1.4, 1.4, -1.4, 4.2, -1.4, 1.4, -4.2, 1.4, -1.4, 4.2, -1.4, 4.2, -1.4,
    1.4, -4.2, 1.4, -4.2, 4.2, -1.4, 1.4, -1.4, 1.4, -1.4, 1.4, -4.2, 4.2, -1.4, 1.4, -1.4};

/* The returns of one azimuth in the order of the scan. In dual return each slot has two lanes, for
 * its last echo and its strongest. */
enum { MOST_LANES = 2 * SLOTS };
typedef struct {
    float cos_elevation[MOST_LANES], sin_elevation[MOST_LANES];
    float height[MOST_LANES]; /* m */
    float offset[MOST_LANES]; /* turns */
    float delay[MOST_LANES];  /* share of the time from one azimuth to the next */
} lane_table;

typedef struct {
    int azimuth[BLOCKS];
    int stride;       /* blocks an azimuth: 2 in dual return */
    int64_t stamp_ns; /* past the hour */
} packet_outline;

typedef struct {
    int from, to;   /* the azimuths at its two ends */
    size_t packets; /* that it stands for, if it lies between two */
} azimuth_gap;

typedef struct {
    lane_table lanes[2]; /* single and dual return */
    bool started;
    bool lacks_receiver; /* by the last position packet, which only a capture has beside the data */
    int azimuth;         /* of the last block */
    float step;          /* from one azimuth to the next */
    bool jumped_inside;  /* the last packet spans a gap in the field of view */
    azimuth_gap last_gap, blind_sector; /* the second has come twice in a row */
    packet_outline previous;            /* decoded or not */
    int other_model,
        other_count; /* that the spacing shows against the named one, and how often in a row */
    bool holding;    /* the first packet waits for a second to show the model */
    uint8_t held[PACKET_BYTES];
} velodyne;

static void set_lane(lane_table *out, int lane, int variant, int slot)
{
    const int laser = slot % 16, firing = slot / 16, pair = slot / 2;
    double elevation = vlp32c_elevation[slot], delay_us = 2.304 * pair;
    if (variant == BR_VLP16) {
        elevation = laser % 2 ? laser : laser - 15;
        delay_us = 55.296 * firing + 2.304 * laser;
    } else if (variant == BR_HDL32E) {
        elevation = round((pair - (slot % 2 ? 7 : 23)) * 400 / 3.0) / 100;
        delay_us = 1.152 * slot;
    }
    out->cos_elevation[lane] = (float)cos(br_radians(elevation));
    out->sin_elevation[lane] = (float)sin(br_radians(elevation));
    out->height[lane] = (float)(-models[variant].focus_m * tan(br_radians(elevation)));
    out->offset[lane] = variant == BR_VLP32C ? (float)(vlp32c_azimuth[slot] / 360) : 0;
    out->delay[lane] = (float)(delay_us / models[variant].block_us);
}

static void set_model(br_decoder *decoder, int variant)
{
    velodyne *self = decoder->state;
    decoder->variant = variant;
    for (int echoes = 1; echoes <= 2; echoes++)
        for (int lane = 0; lane < echoes * SLOTS; lane++)
            set_lane(&self->lanes[echoes - 1], lane, variant, lane / echoes);
}

static br_status create(br_decoder *decoder, const br_decoder_config *config, br_error *err)
{
    (void)config;
    decoder->capacity = 300000; /* an HDL-32E in dual return at 300 rpm */
    decoder->state = BR_NEW(&decoder->arena, velodyne, 1);
    if (decoder->state && decoder->variant)
        set_model(decoder, decoder->variant);
    return br_arena_check(&decoder->arena, err);
}

static int ahead(int from, int to)
{
    return to >= from ? to - from : to - from + TURN;
}

/* A larger step is a gap in the field of view, or a loss. */
static int largest_step(const model *unit)
{
    return (int)(FASTEST_SPIN * unit->block_us);
}

static bool read_outline(const uint8_t *bytes, packet_outline *out)
{
    bool paired = true;
    for (int block = 0; block < BLOCKS; block++) {
        out->azimuth[block] = br_le16(bytes + block * BLOCK_BYTES + 2);
        if (br_le16(bytes + block * BLOCK_BYTES) != 0xEEFF || out->azimuth[block] >= TURN)
            return false;
        paired = paired && out->azimuth[block] == out->azimuth[block & ~1];
    }
    /* An old HDL-32E does not set the mode, but its pairs of blocks show it. */
    const bool turning = out->azimuth[0] != out->azimuth[2];
    out->stride = paired && (turning || bytes[MODE_AT] == DUAL_MODE) ? 2 : 1;
    out->stamp_ns = br_le32(bytes + STAMP_AT) * INT64_C(1000);
    return true;
}

static double spacing_ns(const model *unit, const packet_outline *packet)
{
    return unit->block_us * 1e3 * BLOCKS / packet->stride;
}

/* A wide gap's ends may move by a packet, since a sensor may leave out only whole packets. */
static bool same_gap(const br_decoder *decoder, const azimuth_gap *known, int from, int to,
                     int packet_span)
{
    const int slack = largest_step(&models[decoder->variant]) +
                      (ahead(from, to) > WIDE_GAP * packet_span ? packet_span : 0);
    return known->from != known->to && llabs(br_wrap_signed(from - known->from, TURN)) <= slack &&
           llabs(br_wrap_signed(to - known->to, TURN)) <= slack;
}

/* A narrowed field of view leaves the same gap in every turn; a loss does not. Says whether this
 * gap has come before, and if so removes that one from the count of lost packets. */
static bool gap_repeats(br_decoder *decoder, int from, int to, int packet_span)
{
    velodyne *self = decoder->state;
    if (same_gap(decoder, &self->blind_sector, from, to, packet_span))
        return true;
    if (!same_gap(decoder, &self->last_gap, from, to, packet_span)) {
        self->last_gap = (azimuth_gap){from, to, 0};
        return false;
    }
    decoder->counts.lost -= self->last_gap.packets;
    decoder->excused += self->last_gap.packets;
    self->blind_sector = self->last_gap;
    self->last_gap = (azimuth_gap){0};
    return true;
}

static void count_losses(br_decoder *decoder, const packet_outline *packet, int64_t elapsed_ns)
{
    velodyne *self = decoder->state;
    const model *unit = &models[decoder->variant];
    const azimuth_gap *blind = &self->blind_sector;
    const int gap = ahead(self->azimuth, packet->azimuth[0]),
              span = (int)self->step * BLOCKS / packet->stride;
    if (gap <= largest_step(unit) ||
        gap_repeats(decoder, self->azimuth, packet->azimuth[0], self->jumped_inside ? 0 : span))
        return;
    double missing = self->jumped_inside
                         ? ((double)gap / fmaxf(self->step, 1) - 1) * packet->stride / BLOCKS
                         : (double)elapsed_ns / spacing_ns(unit, packet) - 1;
    const int width = ahead(blind->from, blind->to);
    if (gap > width && ahead(self->azimuth, (blind->from + width / 2) % TURN) < gap)
        missing -= (double)blind->packets;
    self->last_gap.packets = (size_t)lround(fmax(missing, 0));
    br_decoder_lose(decoder, self->last_gap.packets);
}

/* The spin rate drifts, so each packet gives its own, from the steps that are not gaps. */
static void measure_step(br_decoder *decoder, const packet_outline *packet)
{
    velodyne *self = decoder->state;
    const int largest = largest_step(&models[decoder->variant]);
    int sum = 0, steps = 0;
    self->jumped_inside = false;
    for (int block = packet->stride; block < BLOCKS; block += packet->stride) {
        const int from = packet->azimuth[block - 1], to = packet->azimuth[block];
        if (ahead(from, to) <= largest) {
            sum += ahead(from, to);
            steps++;
        } else {
            gap_repeats(decoder, from, to, 0);
            self->jumped_inside = true;
        }
    }
    self->step = steps ? (float)sum / (float)steps : 0;
}

static inline int distance_at(const uint8_t *block, int slot)
{
    return (uint16_t)(block[4 + 3 * slot] | block[5 + 3 * slot] << 8);
}

/* In metres, lane by lane. Two equal echoes are one. */
BR_VECTORIZED static void read_ranges(const uint8_t *restrict block, int stride, float unit_m,
                                      float *restrict ranges)
{
    for (int i = 0; i < BLOCKS;
         i += stride, block += stride * BLOCK_BYTES, ranges += stride * SLOTS) {
        if (stride == 1) {
#pragma omp simd
            for (int slot = 0; slot < SLOTS; slot++)
                ranges[slot] = (float)distance_at(block, slot) * unit_m;
            continue;
        }
#pragma omp simd
        for (int slot = 0; slot < SLOTS; slot++) {
            const int last = distance_at(block, slot),
                      strongest = distance_at(block + BLOCK_BYTES, slot);
            ranges[2 * slot] = (float)last * unit_m;
            ranges[2 * slot + 1] = (float)(strongest == last ? 0 : strongest) * unit_m;
        }
    }
}

/* All the packet's points. The head turns on by a share of
 * `step` before each laser fires. */
BR_VECTORIZED static void place_returns(const lane_table *restrict table,
                                        const float *restrict ranges,
                                        const packet_outline *restrict packet, float step,
                                        br_batch *restrict out)
{
    const int lanes = packet->stride * SLOTS;
    float cos_lane[MOST_LANES], sin_lane[MOST_LANES], cos_block[16], sin_block[16], turns[16] = {0};
    for (int lane = 0; lane < lanes; lane++)
        br_fast_sincos(table->offset[lane] + table->delay[lane] * step * (1.f / TURN),
                       &cos_lane[lane], &sin_lane[lane]);
    for (int block = 0; block < BLOCKS; block++)
        turns[block] = (float)packet->azimuth[block] * (1.f / TURN);
    for (int block = 0; block < 16; block++)
        br_fast_sincos(turns[block] > 0.5f ? turns[block] - 1 : turns[block], &cos_block[block],
                       &sin_block[block]);

    for (int block = 0; block < BLOCKS; block += packet->stride) {
        const float c = cos_block[block], s = sin_block[block];
#pragma omp simd
        for (int lane = 0; lane < lanes; lane++) {
            const int i = block * SLOTS + lane;
            const float level = ranges[i] * table->cos_elevation[lane];
            out->x[i] = level * (c * cos_lane[lane] - s * sin_lane[lane]);
            out->y[i] = -level * (s * cos_lane[lane] + c * sin_lane[lane]);
            out->z[i] = ranges[i] * table->sin_elevation[lane] + table->height[lane];
            out->keep[i] = ranges[i] >= NEAREST_M;
        }
    }
}

/* A turn is no whole number of packets, so it is cut between blocks. */
static void add_blocks(br_decoder *decoder, const uint8_t *bytes, const packet_outline *packet)
{
    velodyne *self = decoder->state;
    _Static_assert(BLOCKS * SLOTS <= BR_BATCH, "a packet is one batch");
    br_batch batch;
    float ranges[BLOCKS * SLOTS];
    read_ranges(bytes, packet->stride, models[decoder->variant].unit_m, ranges);
    place_returns(&self->lanes[packet->stride - 1], ranges, packet, self->step, &batch);
    size_t first = 0;
    for (size_t block = 0; block < BLOCKS; block++) {
        if (packet->azimuth[block] < self->azimuth) {
            br_decoder_add(decoder, &batch, first, block * SLOTS);
            br_decoder_end_turn(decoder, true);
            first = block * SLOTS;
        }
        self->azimuth = packet->azimuth[block];
    }
    br_decoder_add(decoder, &batch, first, BLOCKS * SLOTS);
}

static void decode(br_decoder *decoder, const uint8_t *bytes, const packet_outline *packet)
{
    velodyne *self = decoder->state;
    const int64_t elapsed = br_wrap_signed(packet->stamp_ns - decoder->stamp_ns, HOUR_NS);
    if (self->started && elapsed <= 0 && elapsed > -BR_NS_PER_S / 50) {
        br_decoder_reject(decoder, &decoder->counts.damaged, "packets come late or twice");
        return;
    }
    br_decoder_accept(decoder, packet->stamp_ns, HOUR_NS);
    if (self->started)
        count_losses(decoder, packet, elapsed);
    /* After a break, a lower azimuth is no sign that a turn has just begun. */
    if (llabs(elapsed) > BR_LONGEST_PAUSE_NS &&
        ahead(self->azimuth, packet->azimuth[0]) > largest_step(&models[decoder->variant]))
        self->azimuth = 0;
    self->started = true;
    measure_step(decoder, packet);
    add_blocks(decoder, bytes, packet);
}

static void release_held(br_decoder *decoder, int variant)
{
    velodyne *self = decoder->state;
    packet_outline packet;
    self->holding = false;
    set_model(decoder, variant);
    if (read_outline(self->held, &packet))
        decode(decoder, self->held, &packet);
}

static double time_between(const packet_outline *first, const packet_outline *second)
{
    return (double)br_wrap_signed(second->stamp_ns - first->stamp_ns, HOUR_NS);
}

/* The product byte can be wrong, but the time between two packets in a row tells the model. 0 if
 * these two do not. */
static int model_by_spacing(const packet_outline *first, const packet_outline *second)
{
    const int step = ahead(first->azimuth[BLOCKS - 1], second->azimuth[0]);
    const bool in_a_row = step <= 2 * ahead(second->azimuth[0], second->azimuth[2]);
    for (int variant = BR_VLP16; in_a_row && variant <= BR_HDL32E; variant++)
        if (fabs(time_between(first, second) / spacing_ns(&models[variant], second) - 1) < 0.02)
            return variant;
    return 0;
}

/* Read as another model, the points have wrong ranges and elevations. */
static bool named_model_fits(br_decoder *decoder, const packet_outline *packet)
{
    velodyne *self = decoder->state;
    const int shown = model_by_spacing(&self->previous, packet);
    self->previous = *packet;
    if (shown) {
        self->other_count =
            shown == decoder->variant ? 0 : self->other_count + (self->other_count < SURE_SPACINGS);
        self->other_model = shown;
    }
    return self->other_count < SURE_SPACINGS ||
           br_decoder_refuse(
               decoder, BR_MISFIT_CONTENT,
               "the packets' spacing is that of a %s, not of a %s; give that sensor, or velodyne",
               models[self->other_model].name, models[decoder->variant].name);
}

static void identify(br_decoder *decoder, const uint8_t *bytes, const packet_outline *packet)
{
    velodyne *self = decoder->state;
    packet_outline first;
    if (self->holding && read_outline(self->held, &first)) {
        const int variant = model_by_spacing(&first, packet);
        if (variant) {
            release_held(decoder, variant);
            return;
        }
        br_decoder_reject(decoder, &decoder->counts.damaged,
                          "packets %.0f us apart fit no known model; name the sensor",
                          time_between(&first, packet) / 1e3);
    }
    memcpy(self->held, bytes, PACKET_BYTES);
    self->holding = true;
}

/* Without a receiver the stamps count from power-up, and nothing in a data packet shows that. */
static bool clock_serves(br_decoder *decoder, const packet_outline *packet)
{
    const velodyne *self = decoder->state;
    if (!decoder->sensor_clock || !self->lacks_receiver ||
        llabs(br_wrap_signed(packet->stamp_ns - decoder->arrival_ns, HOUR_NS)) < BR_NS_PER_S)
        return true;
    return br_decoder_refuse(decoder, BR_MISFIT_CONTENT,
                             "the Velodyne has no receiver, so its stamps are not UTC; set "
                             "lidar.clock: host");
}

static bool take_datagram(br_decoder *decoder, const uint8_t *bytes, size_t size)
{
    velodyne *self = decoder->state;
    packet_outline packet;
    if (size == POSITION_BYTES)
        self->lacks_receiver = bytes[SENTENCE_AT] != '$';
    if (size != PACKET_BYTES)
        return br_decoder_reject(decoder, &decoder->counts.foreign,
                                 "packets have %zu bytes, not a Velodyne's 1206", size);
    if (!decoder->variant && (bytes[PRODUCT_AT] == 0x24 || bytes[PRODUCT_AT] == 0xA1))
        return br_decoder_reject(decoder, &decoder->counts.foreign,
                                 "the %s is not supported; if it is another model, name the sensor",
                                 bytes[PRODUCT_AT] == 0x24 ? "Puck Hi-Res" : "VLS-128");
    if (!read_outline(bytes, &packet))
        return br_decoder_reject(decoder, &decoder->counts.damaged,
                                 bytes[BLOCK_BYTES + 1] == LOWER_BLOCK
                                     ? "the HDL-64E and the VLS-128 are not supported"
                                     : "packets have blocks with a bad flag or azimuth");
    if (!clock_serves(decoder, &packet) ||
        (decoder->sensor->variant && !named_model_fits(decoder, &packet)))
        return false;
    if (!decoder->variant)
        identify(decoder, bytes, &packet);
    if (decoder->variant)
        decode(decoder, bytes, &packet);
    return true;
}

static void flush(br_decoder *decoder)
{
    velodyne *self = decoder->state;
    /* A lone packet can be identified only by its product byte. */
    for (int variant = BR_VLP16; variant <= BR_HDL32E; variant++)
        if (self->holding && !decoder->counts.damaged &&
            self->held[PRODUCT_AT] == models[variant].product)
            release_held(decoder, variant);
    self->holding = self->started = false;
    self->azimuth = 0;
}

const br_lidar_protocol br_velodyne_protocol = {
    .create = create, .datagram = take_datagram, .flush = flush};
