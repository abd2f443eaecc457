/* The rows of a log's files, which are float64 throughout. */
#ifndef BR_LIDAR_IO_LOG_FORMAT_H
#define BR_LIDAR_IO_LOG_FORMAT_H

#include <limits.h>
#include <stdio.h>

#include "lidar_io/site.h"

#define BR_LOG_VERSION 1

typedef struct {
    double version;
    double origin[2], cell[2], cells[2], station[3];
    double floor, ceiling, reach, drop_outside;
} br_log_site;

typedef struct {
    double time_s, x, y, z, heading;
} br_log_pose;

typedef struct {
    double frame, verdict, age_s;
    double first, count;         /* the scan's rows of the points */
    br_log_pose pose, scan_pose; /* NaN where there is none */
    br_mounting mounting;
} br_log_row;

#define BR_LOG_SITE_NUMBERS 14
#define BR_LOG_ROW_NUMBERS 25
_Static_assert(sizeof(br_log_site) == BR_LOG_SITE_NUMBERS * sizeof(double), "a stored format");
_Static_assert(sizeof(br_log_row) == BR_LOG_ROW_NUMBERS * sizeof(double), "a stored format");

static inline const char *br_log_file(char path[PATH_MAX], const char *stem, const char *part)
{
    snprintf(path, PATH_MAX, "%s-%s.npy", stem, part);
    return path;
}

#endif
