/* A scenario is the channel as a function of time. Its time starts at 0 and is divided into
 * episodes. Within an episode the channel follows one user, so a method may carry state from frame
 * to frame; where the episode changes, methods must be reset. A rig that stands still has no
 * scenario, and is one episode.
 *
 * Times may be asked for in any order, and no operation allocates. Each implementation has a
 * br_scenario as its first member: see user_sequence.h, walk.h and episodes.h. */
#ifndef BR_CHANNEL_SCENARIO_H
#define BR_CHANNEL_SCENARIO_H

#include "channel/paths.h"
#include "channel/scenes/scene.h"

typedef struct br_scenario br_scenario;

typedef struct {
    /* `paths` is from br_paths_allocate(), or NULL to ask for the episode alone. */
    br_status (*paths_at)(const br_scenario *self, double time_s, br_paths *paths, size_t *episode,
                          br_error *err);
    /* The user's pose and the obstacles around it. Only for a scenario that has a `scene`. */
    void (*pose_at)(const br_scenario *self, double time_s, br_snapshot *world);
} br_scenario_ops;

struct br_scenario {
    const br_scenario_ops *ops;
    br_link_shape shape;
    size_t max_paths;      /* the capacity that paths_at() needs */
    const br_scene *scene; /* NULL unless all of the scenario lies in one built-in scene */
};

#endif
