/* A receiver's log as a track. */
#ifndef BR_LIDAR_IO_NMEA_LOG_H
#define BR_LIDAR_IO_NMEA_LOG_H

#include "base/arena.h"
#include "lidar_io/position/file_config.h"
#include "lidar_io/position/track.h"

/* `bytes` has a NUL after its end, and may hold binary messages between the sentences. */
bool br_is_nmea_log(const char *bytes, size_t size);
br_status br_nmea_log_read(const br_pose_file *file, const char *bytes, size_t size,
                           br_arena *arena, br_track *out, br_error *err);

#endif
