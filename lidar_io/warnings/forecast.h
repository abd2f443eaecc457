/* Foresees when moving objects will stand in the paths between the base station and the user: the
 * direct one, and one off each wall that the scan shows. All go on at their present velocities. */
#ifndef BR_LIDAR_IO_WARNINGS_FORECAST_H
#define BR_LIDAR_IO_WARNINGS_FORECAST_H

#include "beamrig/warnings.h"
#include "lidar_io/observer.h"
#include "lidar_io/warnings/objects.h"

#define BR_MAX_CROSSINGS 32
#define BR_FORECAST_S 0.45 /* from the middle of the scan */

typedef struct {
    br_port_warning items[BR_MAX_CROSSINGS];
    size_t count;
} br_crossings;

/* It starts as all zeros, but for the heading. */
typedef struct {
    double heading;    /* rad on the site, in which the station's array faces */
    double station[3]; /* m; the height may be NaN */
    br_cd offset;      /* m ahead of the user and to the left, of the sensor */
    br_outline outline;
    br_objects objects;
    br_pose user; /* at the last scan */
    bool has_user;
} br_forecaster;

/* Forgets the objects and the user. `offset` is the mounting's. */
void br_forecaster_reset(br_forecaster *self, const double station[3], const double offset[3]);

/* Takes a good view of a new scan, whose middle was at `time_s`. */
void br_forecaster_take(br_forecaster *self, const br_view *view, double time_s, br_crossings *out);

#endif
