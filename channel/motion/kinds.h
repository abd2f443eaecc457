/* The interface behind an episode: one implementation for each way in which a source changes. */
#ifndef BR_CHANNEL_MOTION_KINDS_H
#define BR_CHANNEL_MOTION_KINDS_H

#include "channel/episodes.h"
#include "channel/store.h"

#define BR_USUAL_EPISODE_S 4.0 /* of one that never ends */

typedef struct br_motion_kind {
    size_t (*count)(const br_source *source);
    /* Sets the durations and the scale of episode `index`, and may renumber it. */
    br_status (*begin)(br_episode *self, br_error *err);
    /* These two take a time within the episode, and apply its scale. */
    void (*paths)(const br_episode *self, double time_s, br_paths *paths);
    void (*channel)(const br_episode *self, double time_s, br_cf *channel);
} br_motion_kind;

extern const br_motion_kind br_drive_motion, br_trace_motion;

/* The rays of one instant. Between two steps of a trace, those of both may be there. */
typedef struct {
    size_t count;
    br_ray rays[2 * BR_MAX_RAYS];
    double dopplers[2 * BR_MAX_RAYS]; /* Hz */
} br_moving_rays;

/* These two scale the rays, in place. */
void br_moving_paths(const br_episode *self, br_moving_rays *now, br_paths *paths);
void br_moving_channel(const br_episode *self, br_moving_rays *now, br_cf *channel);

double br_strongest_amplitude(const br_ray *rays, size_t count);

/* One over the median of the amplitudes that are not 0, which it reorders; 1 if all are. */
double br_scale_of_median(float *amplitudes, size_t count);

#endif
