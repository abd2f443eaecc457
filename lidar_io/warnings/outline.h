/* A scan from above, as straight walls and the spots that are left. Points in the plane are x + jy,
 * in metres on the site. */
#ifndef BR_LIDAR_IO_WARNINGS_OUTLINE_H
#define BR_LIDAR_IO_WARNINGS_OUTLINE_H

#include "base/numeric.h"
#include "lidar_io/scan.h"

#define BR_OUTLINE_CELL 0.1 /* m */
#define BR_OUTLINE_SIDE 320 /* cells round the sensor; what lies beyond is left out */
#define BR_MAX_SPOTS 8192
#define BR_MAX_WALLS 8

typedef struct {
    br_cd from, along; /* one end, and the unit vector to the other */
    double length;
} br_wall;

/* The points in one cell. */
typedef struct {
    br_cd at; /* their mean */
    uint32_t points, cell;
    uint32_t group; /* of spots that touch, from 1; 0 on a wall */
} br_spot;

/* It starts as all zeros. */
typedef struct {
    br_cd sensor;
    br_wall walls[BR_MAX_WALLS];
    br_spot spots[BR_MAX_SPOTS];
    size_t wall_count, spot_count, groups;
    uint16_t spot_of[BR_OUTLINE_SIDE * BR_OUTLINE_SIDE]; /* 1 + the spot in each cell, or 0 */
} br_outline;

void br_outline_draw(br_outline *self, br_cd sensor, const br_point *points, size_t count);

#endif
