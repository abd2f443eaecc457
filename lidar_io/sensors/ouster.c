/* Ouster OS0, OS1 and OS2. Packets fill a range image, which becomes points, beam by beam, as soon
 * as the frame is complete or the next one starts. */
#include <inttypes.h>
#include <isa-l/crc64.h>

#include "lidar_io/sensors/ouster_image.h"

enum { HEADER_BYTES = 32, FOOTER_BYTES = 32, CRC_BYTES = 8 };
#define SHORTEST_FRAME_NS (BR_NS_PER_S / 50)

typedef struct {
    br_ouster_metadata meta;
    size_t packet_bytes, first_column_at, column_bytes, range_at;
    size_t frame_packets;
    br_ouster_image image;
    bool *packet_arrived; /* [columns / columns_per_packet] */

    bool started;   /* a frame has been seen */
    bool open;      /* and has not been handed over */
    bool follows;   /* it came straight after another, so its start was seen */
    uint32_t frame; /* its id */
    size_t packets;
    int64_t start_ns;
} ouster;

static void lay_out_packet(ouster *self, bool second_echo)
{
    const br_ouster_metadata *meta = &self->meta;
    const bool legacy = meta->profile->header == BR_OUSTER_LEGACY;
    self->first_column_at = legacy ? 0 : HEADER_BYTES;
    self->column_bytes = (legacy ? 20 : 12) + meta->beams * meta->profile->pixel_bytes;
    self->range_at = (legacy ? 16U : 12U) + (second_echo ? 4 : 0);
    self->packet_bytes =
        meta->columns_per_packet * self->column_bytes + (legacy ? 0 : HEADER_BYTES + FOOTER_BYTES);

    const size_t per_packet = meta->columns_per_packet;
    const size_t all = (meta->columns + per_packet - 1) / per_packet;
    const size_t wrap = meta->window[1] < meta->window[0] ? all : 0;
    self->frame_packets =
        br_min_size(meta->window[1] / per_packet + wrap - meta->window[0] / per_packet + 1, all);
}

static br_status create(br_decoder *decoder, const br_decoder_config *config, br_error *err)
{
    if (!config->metadata || !*config->metadata)
        return br_fail(
            err, BR_INPUT,
            "an Ouster's packets cannot be read without its metadata; name the JSON file "
            "(the sensor serves it at /api/v1/sensor/metadata)");
    ouster *self = decoder->state = BR_NEW(&decoder->arena, ouster, 1);
    if (!self)
        return br_arena_check(&decoder->arena, err);
    const br_ouster_metadata *meta = &self->meta;
    if (br_ouster_metadata_read(config->metadata, &self->meta, err))
        return err->status;
    if (config->second_echo && !meta->profile->dual)
        return br_fail(err, BR_INPUT, "%s: profile %s has no second echo", config->metadata,
                       meta->profile->name);
    lay_out_packet(self, config->second_echo);
    decoder->capacity = meta->beams * meta->columns;
    decoder->port = meta->port ? meta->port : decoder->port;

    self->packet_arrived = BR_NEW(&decoder->arena, bool, meta->columns);
    return br_ouster_image_create(&self->image, meta, &decoder->arena, err);
}

/* `followed` says that the next frame has started, so what is missing of this one is lost. */
static void end_frame(br_decoder *decoder, bool followed)
{
    ouster *self = decoder->state;
    if (!self->open)
        return;
    self->open = false;
    br_ouster_image_drain(&self->image, decoder);
    const bool complete = self->packets >= self->frame_packets;
    if (!complete && self->follows && followed)
        br_decoder_lose(decoder, self->frame_packets - self->packets);
    decoder->scan.start_ns = self->start_ns;
    decoder->scan.full = complete || (self->follows && followed);
    br_decoder_end_turn(decoder, decoder->scan.full);
    decoder->scan.full = false;
}

static void begin_frame(br_decoder *decoder, uint32_t frame, bool follows)
{
    ouster *self = decoder->state;
    memset(self->packet_arrived, 0, self->meta.columns * sizeof *self->packet_arrived);
    self->started = self->open = true;
    self->follows = follows;
    self->frame = frame;
    self->packets = 0;
}

/* Moves on to the packet's frame. False if that one is over. */
static bool enter_frame(br_decoder *decoder, const uint8_t *bytes, int64_t stamp_ns)
{
    ouster *self = decoder->state;
    const br_ouster_header header = self->meta.profile->header;
    const uint32_t frame = header == BR_OUSTER_FUSA
                               ? br_le32(bytes + 4)
                               : br_le16(bytes + (header == BR_OUSTER_LEGACY ? 10 : 2));
    const int64_t advance = br_wrap_signed((int64_t)frame - self->frame,
                                           INT64_C(1) << (header == BR_OUSTER_FUSA ? 32 : 16));
    if (self->started && (advance == 0 || advance == -1))
        return advance == 0 && self->open;
    /* If the id falls further, or outruns the clock, the sensor has restarted. */
    const bool onward = self->started && advance > 0 &&
                        stamp_ns - decoder->stamp_ns >= (advance - 1) * SHORTEST_FRAME_NS;
    end_frame(decoder, onward);
    if (onward)
        decoder->counts.lost += (size_t)(advance - 1) * self->frame_packets;
    begin_frame(decoder, frame, onward);
    return true;
}

/* The column's place in the frame, or -1 if it holds no measurement. */
static long column_index(const ouster *self, const uint8_t *column)
{
    const bool legacy = self->meta.profile->header == BR_OUSTER_LEGACY;
    const uint8_t status = column[legacy ? self->column_bytes - 4 : 10];
    return status & 1 && br_le16(column + 8) < self->meta.columns ? br_le16(column + 8) : -1;
}

static void store_columns(ouster *self, const uint8_t *column)
{
    /* Columns that follow one another are stored together, which is all of most packets. */
    for (size_t left = self->meta.columns_per_packet, run; left > 0;
         left -= run, column += run * self->column_bytes) {
        const long index = column_index(self, column);
        for (run = 1; index >= 0 && run < left &&
                      column_index(self, column + run * self->column_bytes) == index + (long)run;)
            run++;
        if (index >= 0)
            br_ouster_image_store(&self->image, (size_t)index, run, column + self->range_at,
                                  self->column_bytes);
    }
}

/* Older firmware leaves one of two fillers where the CRC goes. */
static bool crc_holds(const uint8_t *bytes, size_t size)
{
    const uint64_t crc = br_le64(bytes + size - CRC_BYTES);
    return crc == 0 || crc == UINT64_C(0xDEADBEEF0000C0DE) ||
           crc == crc64_ecma_refl(0, bytes, size - CRC_BYTES);
}

static bool is_sound(br_decoder *decoder, const uint8_t *bytes, size_t size)
{
    const ouster *self = decoder->state;
    const br_ouster_header header = self->meta.profile->header;
    if (size != self->packet_bytes)
        return br_decoder_reject(
            decoder, &decoder->counts.foreign,
            "packets have %zu bytes, but the metadata (%s, %zu beams) says %zu", size,
            self->meta.profile->name, self->meta.beams, self->packet_bytes);
    if (header == BR_OUSTER_LEGACY)
        return true;
    if (header == BR_OUSTER_STANDARD && !crc_holds(bytes, size))
        return br_decoder_reject(decoder, &decoder->counts.damaged, "packets fail their CRC");
    const uint64_t serial = br_le64(bytes + (header == BR_OUSTER_FUSA ? 11 : 7)) & 0xFFFFFFFFFF;
    if (serial && self->meta.serial && serial != self->meta.serial)
        return br_decoder_reject(decoder, &decoder->counts.foreign,
                                 "packets are from sensor %" PRIu64
                                 ", but the metadata is of %" PRIu64,
                                 serial, self->meta.serial);
    return true;
}

static bool take_datagram(br_decoder *decoder, const uint8_t *bytes, size_t size)
{
    ouster *self = decoder->state;
    if (!is_sound(decoder, bytes, size))
        return false;
    const uint8_t *columns = bytes + self->first_column_at, *measured = columns;
    for (size_t left = self->meta.columns_per_packet; column_index(self, measured) < 0;
         measured += self->column_bytes)
        if (--left == 0)
            return br_decoder_reject(decoder, &decoder->counts.damaged,
                                     "packets have no valid column");
    bool *arrived =
        &self->packet_arrived[(size_t)column_index(self, measured) / self->meta.columns_per_packet];
    const int64_t stamp_ns = (int64_t)(br_le64(measured) & (INT64_MAX >> 1));
    if (!enter_frame(decoder, bytes, stamp_ns) || *arrived)
        return br_decoder_reject(decoder, &decoder->counts.damaged, "packets come late or twice");
    *arrived = true;
    br_decoder_accept(decoder, stamp_ns, 0);
    if (self->packets++ == 0)
        self->start_ns = decoder->now_ns;
    store_columns(self, columns);
    if (self->packets == self->frame_packets)
        end_frame(decoder, false);
    return true;
}

static void flush(br_decoder *decoder)
{
    end_frame(decoder, false);
    ((ouster *)decoder->state)->started = false;
}

const br_lidar_protocol br_ouster_protocol = {
    .create = create, .datagram = take_datagram, .flush = flush};
