/* What a LIDAR file holds, from its content. */
#ifndef BR_LIDAR_IO_IDENTIFY_H
#define BR_LIDAR_IO_IDENTIFY_H

#include <limits.h>

#include "lidar_io/files/cloud.h"
#include "lidar_io/sensors/decoder.h"

typedef struct {
    const char *name;        /* of the sensor or the cloud format */
    br_cloud_parser *cloud;  /* or NULL, for a sensor's packets */
    bool is_pcap;            /* else a dump of a serial port */
    char metadata[PATH_MAX]; /* as given, or found beside the file, or "" */
} br_lidar_file;

/* `sensor` and `metadata` may be NULL. `sensor` may also be pcd, ply or kitti. Fails where the
 * content leaves the sensor open. */
br_status br_lidar_identify(const char *path, const char *sensor, const char *metadata,
                            br_lidar_file *out, br_error *err);

#endif
