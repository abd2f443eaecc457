/* The built-in scenes: boxes on flat ground at z = 0, a base station whose array faces +x, and
 * users who move along drives. Drives go on without end, and each repeats from the scene's seed. */
#ifndef BR_CHANNEL_SCENES_SCENE_H
#define BR_CHANNEL_SCENES_SCENE_H

#include "base/rng.h"
#include "channel/scenes/snapshot.h"

#define BR_MAX_PEOPLE 32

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

#endif
