/* An episode's channel at even steps of time, with its bound. Recent samples are kept, so methods
 * that go through the episode side by side pay for each only once. */
#ifndef BR_HIL_TRACK_SAMPLES_H
#define BR_HIL_TRACK_SAMPLES_H

#include "channel/episodes.h"
#include "hil/track/tally.h"

typedef struct {
    br_ns time;
    br_cf *channel;               /* [rx elements][tx elements] */
    double bound_snr, bound_rate; /* of the best phase-only weights */
} br_channel_sample;

typedef struct {
    br_episode episode;
    size_t elements[BR_ENDS];
    br_ns step;
    double snr; /* at unit amplitude, before array gain */
    br_channel_sample *kept;
    size_t room;
} br_channel_samples;

/* The step is 1 ms, or the updates' interval if that is shorter. Check the arena afterwards. */
void br_channel_samples_init(br_channel_samples *self, const br_link_shape *shape, br_ns interval,
                             double snr_db, br_arena *arena);

void br_channel_samples_play(br_channel_samples *self, const br_episode *episode);

/* The last sample at or before this time. It holds until the next call. */
const br_channel_sample *br_channel_sample_at(br_channel_samples *self, br_ns time);

#endif
