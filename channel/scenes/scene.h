/* The built-in scenes: boxes on flat ground at z = 0, a base station whose array faces +x, and
 * users who move along drives. Drives go on without end, and each repeats from the scene's seed. */
#ifndef BR_CHANNEL_SCENES_SCENE_H
#define BR_CHANNEL_SCENES_SCENE_H

#include <stdbool.h>

#include "base/rng.h"
#include "channel/user.h"

#define BR_MAX_BOXES 128
#define BR_MAX_PEOPLE 32

/* Its sides lie along the axes. */
typedef struct {
    double low[3], high[3]; /* m */
    bool vehicle;           /* or a person; else a building */
    float velocity[2];      /* m/s along x and y */
} br_box;

/* The scene at one instant. */
typedef struct {
    br_user user;      /* the position is the antenna's; `sight` may be left unknown */
    float velocity[2]; /* the user's, in m/s along x and y */
    br_box boxes[BR_MAX_BOXES];
    size_t count;
    size_t own; /* the box under the user's antenna, or SIZE_MAX for a user on foot */
} br_snapshot;

/* The options of scene:crowd. */
typedef struct {
    size_t people;
    double speed; /* m/s, of the user */
    double swing; /* rad/s, the peak of the user's turning */
} br_crowd;

typedef struct br_scene {
    const struct br_scene_kind *kind;
    double station[3];                /* m */
    double site_low[2], site_high[2]; /* m; users stay between these corners */
    size_t steps;                     /* users in each drive */
    uint64_t seed;                    /* of the drives */
    br_box fixed[BR_MAX_BOXES];       /* what never moves; the first boxes of every snapshot */
    size_t fixed_count;
    br_crowd crowd;
} br_scene;

/* `index` is a br_user's: step `index % steps` of drive `index / steps`. Allocates nothing. */
void br_scene_snapshot(const br_scene *scene, size_t index, br_snapshot *out);

/* The same at `progress` (0..1) of the way through a drive. The user's `index` is left 0. */
void br_scene_snapshot_at(const br_scene *scene, size_t drive, double progress, br_snapshot *out);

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
