/* Point cloud files: PCD, PLY, .npy and headerless floats. Points keep the file's axes and units.
 */
#ifndef BR_LIDAR_IO_CLOUD_H
#define BR_LIDAR_IO_CLOUD_H

#include "lidar_io/files/records.h"

#define BR_CLOUD_MAX_BYTES ((size_t)2 << 30) /* of a file, and of what it inflates to */

/* `data` has a NUL after its end. The caller frees the cloud's points, even after a failure. The
 * message does not name the file. */
typedef br_status br_cloud_parser(const char *data, size_t size, br_cloud *cloud, br_error *err);

br_cloud_parser br_pcd_parse, br_ply_parse, br_kitti_parse, br_npy_cloud_parse;

/* Start with a cloud of zeros, but for its `fields`. Where float32 cannot hold the coordinates, a
 * round origin is taken off them. */
br_status br_cloud_read(const char *path, br_cloud_parser *parse, br_cloud *cloud, br_error *err);

#endif
