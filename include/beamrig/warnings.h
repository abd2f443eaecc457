/* What the LIDAR foresees for a method that tracks. */
#ifndef BEAMRIG_WARNINGS_H
#define BEAMRIG_WARNINGS_H

#include "beamrig/port.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Someone will stand in a path between the two ends. */
typedef struct {
    double start_s, end_s; /* on the link's clock; the end may be only that of the forecast */
    double azimuth;        /* rad from the broadside of the base station's array, to its left */
    size_t bounces;        /* 0 for the direct path, 1 for one off a wall */
} br_port_warning;

typedef struct {
    const char *problem;             /* why there is no fresh scan, and so no warning; or NULL */
    const br_port_warning *warnings; /* of crossings that have begun or will soon */
    size_t count;
    int station; /* the end that is the base station */
} br_port_forecast;

/* In `beamrig track --lidar`, what the LIDAR foresees at the start of this step. The warnings last
 * until the step returns. */
BR_API br_status br_port_warnings(br_port *port, br_port_forecast *forecast, br_error *err);

#ifdef __cplusplus
}
#endif

#endif
