/* Any SOURCE as episodes over time, at a fixed scale: a fade in the source is a fade in the gains.
 * docs/reference/scenarios.md says what an episode is for each kind of source, and what has
 * amplitude 1.
 *
 *     br_episodes_open("scene:crowd", NULL, seed, &source, err);
 *     br_episode_init(source, number, &shape, &episode, err);
 *     br_episode_channel(&episode, time_s, channel);     (or episode.scenario, as for the twin)
 *
 * Neither the source nor an episode ever changes, so threads may share both. */
#ifndef BR_CHANNEL_EPISODES_H
#define BR_CHANNEL_EPISODES_H

#include "channel/scenario.h"
#include "channel/source.h"

typedef struct {
    /* Its paths keep their scale, so their `power` is always 1. Its episode is always 0, and
     * paths_at() refuses times after `longest_s`. */
    br_scenario scenario;
    double usual_s;   /* how long to play it unless the user says otherwise */
    double longest_s; /* INFINITY if it never ends */
    const struct br_motion_kind *kind;
    const br_source *source;
    size_t index; /* of the drive, the trace or the user */
    double scale; /* from the source's amplitudes to the episode's */
} br_episode;

/* Opens the source with all of its rays. `seed` draws a scene's episodes, unless the SOURCE has a
 * `seed=`. `options` may be NULL. Free it with br_source_destroy(). */
br_status br_episodes_open(const char *name, const br_source_options *options, uint64_t seed,
                           br_source **out, br_error *err);

/* How many episodes differ. Later numbers start again from the first. */
size_t br_episode_count(const br_source *source);

/* The source must outlive the episode. There is nothing to free. */
br_status br_episode_init(const br_source *source, size_t number, const br_link_shape *shape,
                          br_episode *self, br_error *err);

/* The channel at the carrier, [rx elements][tx elements]: the sum of the paths, at a fraction of
 * their cost. A time outside the episode gives its nearer end. */
void br_episode_channel(const br_episode *self, double time_s, br_cf *channel);

#endif
