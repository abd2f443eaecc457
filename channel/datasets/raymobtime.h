/* Raymobtime's rays: one HDF5 file for each episode, named *_e<number>.hdf5. */
#ifndef BR_CHANNEL_DATASETS_RAYMOBTIME_H
#define BR_CHANNEL_DATASETS_RAYMOBTIME_H

#include "channel/readers.h"

/* The rays of one receiver in one scene. Arrivals count from the vehicle's heading, if known. */
typedef struct {
    size_t count;
    br_traced_ray rays[BR_MAX_PATHS];
    bool sight;
    double heading; /* rad; NaN in the sets that have none */
} br_episode_link;

/* The number in a name such as rosslyn_e12.hdf5, or SIZE_MAX for any other name. */
size_t br_episode_number(const char *name);

/* Gives BR_F32 [scenes, receivers, rays, 8 or 9]. */
br_status br_episode_read(const char *path, br_tensor *episode, br_error *err);

/* `number` is scene * receivers + receiver. Takes the first `most` rays, which are the strongest.
 */
void br_episode_link_at(const br_tensor *episode, size_t number, size_t most,
                        br_episode_link *link);

#endif
