/* From a batch of measurements to the points that are returns. */
#ifndef BR_LIDAR_IO_COMPACT_H
#define BR_LIDAR_IO_COMPACT_H

#include "lidar_io/scan.h"

#define BR_BATCH 384

/* Axis by axis, as vector instructions make them. */
typedef struct {
    _Alignas(64) float x[BR_BATCH], y[BR_BATCH], z[BR_BATCH];
    uint32_t keep[BR_BATCH]; /* 1 or 0 */
} br_batch;

/* Copies those to keep of entries `first` to `end` - 1, and returns how many. `out` has room for
 * all. */
size_t br_compact(const br_batch *batch, size_t first, size_t end, br_point *out);

#endif
