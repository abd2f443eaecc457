/* Point cloud files: PCD, PLY and KITTI. Points keep the file's axes and units. */
#ifndef BR_LIDAR_IO_CLOUD_H
#define BR_LIDAR_IO_CLOUD_H

#include "base/tensor.h"

#define BR_CLOUD_MAX_BYTES ((size_t)2 << 30) /* of a file, and of what it inflates to */

/* Gives float32 [points, 3] without the points that are not finite. `data` has a NUL after its end.
 * The message does not name the file. */
typedef br_status br_cloud_parser(const char *data, size_t size, br_tensor *points, br_error *err);

br_cloud_parser br_pcd_parse, br_ply_parse, br_kitti_parse;

br_status br_cloud_read(const char *path, br_cloud_parser *parse, br_tensor *points, br_error *err);

#endif
