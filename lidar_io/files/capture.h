/* Scans from a file: a network capture, a dump of a serial port, or a point cloud. */
#ifndef BR_LIDAR_IO_CAPTURE_H
#define BR_LIDAR_IO_CAPTURE_H

#include "lidar_io/files/records.h"
#include "lidar_io/sensors/decoder.h"

typedef struct {
    br_tensor points; /* float32 [points, 3]; the caller frees it */
    br_scan scan;     /* its points are the tensor's */
    br_cloud cloud;   /* what became of a cloud's coordinates; it has no points of its own */
    const char *sensor;
    br_lidar_counts counts;          /* up to the end of the scan */
    char defect[BR_COMPLAINT_BYTES]; /* why the file could not be read to its end, or "" */
} br_captured_scan;

/* Full scan `number`, from 0. A file with no full scan, and a point cloud, is scan 0 as a whole.
 * With no `config->sensor` the content decides, and Ouster metadata is looked for beside the file.
 */
br_status br_capture_read_scan(const char *path, const br_decoder_config *config, size_t number,
                               br_captured_scan *out, br_error *err);

#endif
