/* Follows things of a person's size from scan to scan, each with a Kalman filter of its position
 * and velocity. */
#ifndef BR_LIDAR_IO_WARNINGS_OBJECTS_H
#define BR_LIDAR_IO_WARNINGS_OBJECTS_H

#include "lidar_io/warnings/outline.h"

#define BR_MAX_OBJECTS 64
#define BR_OBJECT_RADIUS 0.2 /* m */

typedef struct {
    br_cd at, velocity;
    double covariance[3]; /* along any one axis: of the position, the velocity, and the two */
    size_t sightings;
    double seen_s;
} br_object;

/* All zeros has none. */
typedef struct {
    br_object objects[BR_MAX_OBJECTS];
    size_t count;
    double time_s; /* of the last scan, and so of the objects */
} br_objects;

void br_objects_update(br_objects *self, const br_outline *scan, double time_s);

#endif
