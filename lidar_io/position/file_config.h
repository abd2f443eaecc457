/* A file of poses, and what it does not say itself. */
#ifndef BR_LIDAR_IO_FILE_CONFIG_H
#define BR_LIDAR_IO_FILE_CONFIG_H

#include "base/log.h"
#include "lidar_io/position/nmea.h"

/* Of a table's headings: from +x towards +y, or clockwise from north. */
typedef enum { BR_HEADINGS_AUTO, BR_HEADINGS_SITE, BR_HEADINGS_COMPASS } br_heading_convention;

typedef struct {
    const char *path;
    br_datum datum;
    double heading;   /* rad, where the file gives none; NaN takes the direction of travel */
    int64_t start_ns; /* what a time below 10^9 s counts from */
    br_heading_convention convention;
    double day; /* since 1970, of the first fix of a log with no date; 0 if not stated */
    const br_monitor *monitor; /* is told what was taken, and what was left out */
} br_pose_file;

#endif
