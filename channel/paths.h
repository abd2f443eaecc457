/* One user's channel as a few delayed paths between two arrays: what the twin puts on the air. */
#ifndef BR_CHANNEL_PATHS_H
#define BR_CHANNEL_PATHS_H

#include "base/arena.h"
#include "base/beam.h"
#include "base/geometry.h"

#define BR_MAX_PATHS 64  /* rays of a user */
#define BR_MAX_RAYS 1024 /* of a step of a Q-D trace, which may have many diffuse ones */
#define BR_MAX_TAPS 4096 /* of a wideband matrix */

/* The arrays at the two ends of a link; a single antenna is 1x1. */
typedef struct {
    br_geometry arrays[BR_ENDS];
    br_end station; /* the end that is the base station */
} br_link_shape;

/* At `f` hertz above the carrier, H[r][t] = sum over paths of gains[path][r][t] e^(-j 2 pi f
 * delays[path]). Times `power`, |H|^2 is in the source's own units. A short time t later, each
 * path has turned by e^(j 2 pi dopplers[path] t). */
typedef struct {
    size_t count;                 /* 0 for a user with no path */
    size_t elements[BR_ENDS];     /* at each end */
    double delays[BR_MAX_TAPS];   /* s, after the earliest path, whose delay is 0 */
    br_cf *gains;                 /* [count][elements[BR_RX]][elements[BR_TX]] */
    double dopplers[BR_MAX_TAPS]; /* Hz; 0 where the channel holds still */
    double power; /* 1 for an episode; else what scaled the mean of |H|^2 to 1 at f = 0 */
} br_paths;

/* Empty paths with room for `capacity` of them. Check the arena afterwards. */
static inline br_paths br_paths_allocate(br_arena *arena, const br_link_shape *shape,
                                         size_t capacity)
{
    br_paths paths = {
        .elements = {br_elements(shape->arrays[BR_TX]), br_elements(shape->arrays[BR_RX])}};
    paths.gains = BR_NEW(arena, br_cf, capacity * paths.elements[BR_TX] * paths.elements[BR_RX]);
    return paths;
}

#endif
