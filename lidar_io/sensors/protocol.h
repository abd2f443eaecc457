/* What a sensor's protocol implements, and the scan assembly that all of them share. */
#ifndef BR_LIDAR_IO_PROTOCOL_H
#define BR_LIDAR_IO_PROTOCOL_H

#include "base/arena.h"
#include "base/clock.h"
#include "base/numeric.h"
#include "lidar_io/bytes.h"
#include "lidar_io/sensors/compact.h"
#include "lidar_io/sensors/decoder.h"

typedef struct br_lidar_protocol {
    /* Sets `state` and `capacity`. */
    br_status (*create)(br_decoder *decoder, const br_decoder_config *config, br_error *err);

    /* A protocol has one of these two. `datagram` says whether the packet was this sensor's.
     * `parse` looks at the front of a stream and returns the bytes it used, or 0 to wait for more.
     */
    bool (*datagram)(br_decoder *decoder, const uint8_t *bytes, size_t size);
    size_t (*parse)(br_decoder *decoder, const uint8_t *bytes, size_t size);

    /* Decodes what was held back, and resets the state. */
    void (*flush)(br_decoder *decoder);
} br_lidar_protocol;

extern const br_lidar_protocol br_velodyne_protocol, br_ouster_protocol, br_rplidar_protocol,
    br_ld06_protocol;

enum { BR_VLP16 = 1, BR_VLP32C, BR_HDL32E };

/* An RPLIDAR's variant is the type of its reply. */
enum {
    BR_RPLIDAR_STANDARD = 0x81,
    BR_RPLIDAR_EXPRESS = 0x82,
    BR_RPLIDAR_ULTRA = 0x84,
    BR_RPLIDAR_DENSE = 0x85,
    BR_RPLIDAR_ULTRA_DENSE = 0x86,
};

/* Points from before a longer silence than this do not belong with those after it. */
#define BR_LONGEST_PAUSE_NS (BR_NS_PER_S / 2)

#define BR_PLANAR_CAPACITY 16384 /* points in a turn of a 2-D scanner */

struct br_decoder {
    br_arena arena;
    const br_sensor *sensor;
    void *state; /* the protocol's */
    int variant, port;
    size_t capacity;
    br_lidar_counts counts;
    size_t excused;
    char complaint[BR_COMPLAINT_BYTES];
    br_misfit misfit; /* of `complaint`; a less certain one cannot replace it before a full scan */

    br_scan scan; /* in progress; `full` says that its start was seen */
    br_scan_handler *handler;
    void *user;

    bool sensor_clock;
    int64_t arrival_ns; /* of the current input */
    int64_t now_ns;     /* of the current packet, on the clock that times scans */
    int64_t stamp_ns;   /* of the same, on the sensor's clock */

    bool source_fixed;
    br_address source;
    int64_t heard_ns; /* when the source last sent a good packet */

    bool in_step;  /* the last bytes of the stream were a good packet */
    bool draining; /* no more bytes will follow */
    size_t pending_size;
    uint8_t pending[1024];
};

/* Counts a good packet. Its stamp wraps every `period_ns`, or never if that is 0. Returns the time
 * since the last packet. */
int64_t br_decoder_accept(br_decoder *decoder, int64_t stamp_ns, int64_t period_ns);

/* The same for a sensor without a clock. */
void br_decoder_accept_unstamped(br_decoder *decoder);

void br_decoder_lose(br_decoder *decoder, size_t packets);

/* Raises one of the decoder's counts and keeps the reason. Returns false. */
bool br_decoder_reject(br_decoder *decoder, size_t *count, const char *format, ...) BR_PRINTF(3, 4);

/* The same for a foreign packet, which the metadata does not describe. */
bool br_decoder_refuse(br_decoder *decoder, br_misfit misfit, const char *format, ...)
    BR_PRINTF(3, 4);

/* False for a datagram that comes from another sensor than the decoder's. */
bool br_decoder_accepts_sender(const br_decoder *decoder, const br_datagram *input);

/* The stream does not start with a packet. Returns the bytes to skip. */
size_t br_decoder_skip_noise(br_decoder *decoder);

/* Hands over the scan. `full` says that it ended where a turn does, and so the next starts there.
 */
void br_decoder_end_turn(br_decoder *decoder, bool full);

/* Adds the returns among entries `first` to `end` - 1. */
void br_decoder_add(br_decoder *decoder, const br_batch *batch, size_t first, size_t end);

/* Adds a 2-D scanner's sample, unless its distance is 0. */
void br_decoder_add_polar(br_decoder *decoder, double degrees_clockwise, unsigned millimetres);

#endif
