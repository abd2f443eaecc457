/* The sounder that tracks with no IQ. It keeps a clock by the rules of docs/guides/tracking.md, and
 * scores the beam in use on every sample of the channel. It serves one method, and a frame is an
 * update.
 */
#ifndef BR_HIL_TRACK_SIMULATED_H
#define BR_HIL_TRACK_SIMULATED_H

#include "hil/sounder.h"
#include "hil/track/samples.h"

typedef struct {
    br_ns interval, probe, latency;
    bool phases; /* else probes give only magnitudes */
    double pnr_db;
} br_track_rules;

/* It must not move in memory, and is never destroyed. */
typedef struct {
    br_sounder sounder;
    br_tracked_link tracked; /* to create the method with */
    br_track_tally tally;
    br_track_rules rules;
    br_channel_samples *samples;
    br_steering steering; /* of which only the arrays are set */
    br_rate_model model;
    br_rng rng;
    br_ns scored_until;   /* by the tally's state */
    br_cf *beam[BR_ENDS]; /* [elements] that carries the data */
} br_track_simulation;

/* Borrows the samples, which other simulations of the same thread may share. Check the arena
 * afterwards. */
void br_track_simulation_init(br_track_simulation *self, const br_track_rules *rules,
                              const br_link_shape *shape, br_channel_samples *samples,
                              br_arena *arena);

/* Starts the samples' episode with equal weights and this tally. `rng` draws the noise. */
void br_track_simulation_start(br_track_simulation *self, const br_track_tally *tally, br_rng rng);

#endif
