/* Tracks and waypoints from files. Their memory lies in the caller's arena. */
#ifndef BR_LIDAR_IO_POSE_FILES_H
#define BR_LIDAR_IO_POSE_FILES_H

#include "base/arena.h"
#include "base/log.h"
#include "lidar_io/position/nmea.h"
#include "lidar_io/position/track.h"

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

/* An NMEA log, or CSV with time, x and y (or latitude and longitude), and perhaps z and heading. */
br_status br_track_read(const br_pose_file *file, br_arena *arena, br_track *out, br_error *err);

typedef struct {
    const char *name;
    br_pose pose;
} br_waypoint;

/* CSV as for a track, with a name in place of the time. Without names they are 0, 1, 2 ... */
br_status br_waypoints_read(const br_pose_file *file, br_arena *arena, br_waypoint **out,
                            size_t *count, br_error *err);

#endif
