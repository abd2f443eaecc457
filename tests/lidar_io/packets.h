/* A capture in memory, to feed, edit or send; and what a decoder makes of it. */
#ifndef BR_TESTS_LIDAR_IO_PACKETS_H
#define BR_TESTS_LIDAR_IO_PACKETS_H

#include "base/arena.h"
#include "tests/lidar_io/goldens.h"

typedef struct {
    br_arena arena;
    br_decoder_config config;
    size_t count;
    br_datagram items[4096];
} packets;

/* The sensor's own datagrams, or a dump cut into packets and timed as the sensor sends them. */
packets *packets_load(const golden *source);
void packets_free(packets *self);

uint8_t *packet_bytes(const packets *self, size_t index);
void packets_remove(packets *self, size_t first, size_t count);

/* Makes an Ouster's packets those of `frames` frames later. */
void packets_advance(packets *self, unsigned frames);

enum { MOST_SCANS = 256, MOST_POINTS = 1 << 19 };

typedef struct {
    br_arena arena;
    br_decoder *decoder;
    br_scan scans[MOST_SCANS]; /* full or not; their points follow one another in `points` */
    size_t count, point_count;
    br_point *points;
} decoded;

decoded *decoded_create(const br_decoder_config *config);
void decoded_free(decoded *self);
void decoded_feed(decoded *self, const packets *input);

/* Creates, feeds and flushes. */
decoded *decode_packets(const packets *input);
decoded *decode_bytes(const char *sensor, const uint8_t *bytes, size_t size);

const br_scan *full_scan(const decoded *self, size_t number);

#endif
