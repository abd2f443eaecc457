/* The headings of a table of poses, against the direction in which it moves. */
#ifndef BR_LIDAR_IO_HEADINGS_H
#define BR_LIDAR_IO_HEADINGS_H

#include "lidar_io/position/file_config.h"
#include "lidar_io/position/track.h"

/* Each pose without a heading takes that of the move that it is part of, or the last one. */
void br_head_along_track(br_pose *poses, size_t count);

/* The convention of a track's headings, which are still as its table has them. It is the `stated`
 * one, unless that is BR_HEADINGS_AUTO. A note says what was taken if there can be doubt. */
br_heading_convention br_settle_headings(const br_pose_file *file, br_heading_convention stated,
                                         bool geographic, const br_pose *poses, size_t count);

#endif
