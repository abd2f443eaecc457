/* The commands that start and stop an RPLIDAR. */
#ifndef BR_LIDAR_IO_RPLIDAR_CONTROL_H
#define BR_LIDAR_IO_RPLIDAR_CONTROL_H

#include "transport/stream.h"

/* Opens the port, stops a unit that was left streaming, checks its health, starts its motor and
 * asks for samples. A `baud` of 0 tries each that the models use. `format` is a reply type, or 0
 * for the unit's typical one. The stream's descriptor is left for the decoder. */
br_status br_rplidar_start(const char *port, int baud, int format, double timeout_s,
                           br_stream **out, br_error *err);

/* Stops the samples and the motor, as far as the unit still listens. */
void br_rplidar_stop(br_stream *stream);

#endif
