/* Tracks and waypoints from files. Their memory lies in the caller's arena. */
#ifndef BR_LIDAR_IO_POSE_FILES_H
#define BR_LIDAR_IO_POSE_FILES_H

#include "base/arena.h"
#include "lidar_io/position/file_config.h"
#include "lidar_io/position/track.h"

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
