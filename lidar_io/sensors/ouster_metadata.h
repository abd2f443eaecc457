/* An Ouster's JSON metadata, flat as old software wrote it or nested as the sensor serves it. */
#ifndef BR_LIDAR_IO_OUSTER_METADATA_H
#define BR_LIDAR_IO_OUSTER_METADATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define BR_OUSTER_MAX_BEAMS 256
#define BR_OUSTER_MAX_COLUMNS 4096

typedef enum { BR_OUSTER_LEGACY, BR_OUSTER_STANDARD, BR_OUSTER_FUSA } br_ouster_header;

typedef struct {
    const char *name;
    br_ouster_header header;
    size_t pixel_bytes;
    uint32_t range_mask;
    unsigned range_unit_mm;
    bool dual; /* the second range follows the first by 4 bytes */
} br_ouster_profile;

typedef struct {
    const br_ouster_profile *profile;
    size_t beams, columns, columns_per_packet;
    size_t window[2];                     /* the first and last column that are sent; may wrap */
    double altitude[BR_OUSTER_MAX_BEAMS]; /* degrees */
    double azimuth[BR_OUSTER_MAX_BEAMS];  /* degrees */
    double beam_x, beam_z;                /* mm from the axis to where the beams start */
    double to_sensor[16];                 /* row-major, mm */
    uint64_t serial;                      /* 0 if not given */
    int port;                             /* the same */
} br_ouster_metadata;

br_status br_ouster_metadata_read(const char *path, br_ouster_metadata *out, br_error *err);

#endif
