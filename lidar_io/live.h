/* A running LIDAR. A thread decodes its packets and keeps the last few full scans; no call here
 * waits for that thread unless it takes a timeout. One other thread may use the object. */
#ifndef BR_LIDAR_IO_LIVE_H
#define BR_LIDAR_IO_LIVE_H

#include "lidar_io/live_config.h"

typedef struct br_live br_live;

br_status br_live_create(const br_live_config *config, br_live **out, br_error *err);
void br_live_destroy(br_live *live);

/* The last scan that ended by `time_ns`, or NULL. It stays as it is until the next call of this or
 * br_live_next(). */
const br_scan *br_live_latest(br_live *live, int64_t time_ns);

/* The oldest kept scan that ends after `time_ns`, for which this waits; NULL if none comes. */
const br_scan *br_live_next(br_live *live, int64_t time_ns, double timeout_s);

typedef struct {
    br_lidar_counts counts;
    bool unplugged;
    bool misfits;          /* the metadata no longer describes the packets */
    double clock_offset_s; /* of the newest scan */

    /* Why the device was lost, or input is missing or skipped. */
    char complaint[BR_COMPLAINT_BYTES];
} br_live_state;

br_live_state br_live_report(br_live *live);

/* The most points that a scan can have. */
size_t br_live_capacity(const br_live *live);

/* NULL for a serial sensor. */
const br_udp *br_live_udp(const br_live *live);

#endif
