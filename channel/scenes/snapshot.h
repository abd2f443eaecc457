/* A built-in scene at one instant: a user, and boxes on flat ground at z = 0. */
#ifndef BR_CHANNEL_SCENES_SNAPSHOT_H
#define BR_CHANNEL_SCENES_SNAPSHOT_H

#include <math.h>
#include <stdbool.h>

#include "channel/user.h"

#define BR_MAX_BOXES 128

/* Its sides lie along the axes. */
typedef struct {
    double low[3], high[3]; /* m */
    bool vehicle;           /* or a person; else a building */
    float velocity[2];      /* m/s along x and y */
} br_box;

typedef struct {
    br_user user;      /* the position is the antenna's; `sight` may be left unknown */
    float velocity[2]; /* the user's, in m/s along x and y */
    br_box boxes[BR_MAX_BOXES];
    size_t count;
    size_t own; /* the box under the user's antenna, or SIZE_MAX for a user on foot */
} br_snapshot;

/* Where origin + t * direction first lies inside the box, for t in 0..limit; else INFINITY. */
static inline double br_box_entry(const br_box *box, const double *origin, const double *direction,
                                  double limit)
{
    double enter = 0, leave = limit;
    for (size_t axis = 0; axis < 3; axis++) {
        const double a = (box->low[axis] - origin[axis]) / direction[axis];
        const double b = (box->high[axis] - origin[axis]) / direction[axis];
        const double near = a < b ? a : b, far = a < b ? b : a;
        enter = near > enter ? near : enter;
        leave = far < leave ? far : leave;
        if (enter >= leave)
            return INFINITY;
    }
    return enter;
}

#endif
