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
    int port;                /* of the one Velodyne to read; 0 for any */
    size_t fields;           /* of a cloud with no header, if they are stated */
    char metadata[PATH_MAX]; /* as given, or found beside the file, or "" */
} br_lidar_file;

/* The sensor and the metadata may be NULL. The sensor may also be pcd, ply, npy or kitti. Fails
 * where the content leaves the sensor open, or contradicts it. */
br_status br_lidar_identify(const char *path, const br_decoder_config *config, br_lidar_file *out,
                            br_error *err);

#endif
