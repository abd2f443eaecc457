/* Rays among boxes by the image method: the direct ray, its bounce off the ground, one bounce off
 * any upright face, and two off buildings. There is no diffraction. */
#ifndef BR_CHANNEL_SCENES_TRACER_H
#define BR_CHANNEL_SCENES_TRACER_H

#include "channel/scenes/snapshot.h"
#include "channel/store.h"

/* Gives up to `limit` rays from `station` to the snapshot's user, strongest first, and returns how
 * many. Sets the user's `sight`. `carrier` is in hertz. */
size_t br_trace(br_snapshot *world, const double *station, double carrier, size_t limit,
                br_traced_ray *rays);

#endif
