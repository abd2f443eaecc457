/* The channel from the transmit amplifier to the receive amplifier: the samples in flight, both
 * arrays' beams, and the paths between. All of it is linear. */
#ifndef BR_TWIN_RF_AIR_H
#define BR_TWIN_RF_AIR_H

#include "twin/config.h"
#include "twin/faults.h"
#include "twin/rf/interpolator.h"
#include "twin/rf/timeline.h"

#define BR_AIR_BLOCK 2048 /* the most samples that one call receives */
#define BR_AIR_BURSTS 256 /* the most in flight at once */

/* Taps that follow one another, counted from the channel's first. */
typedef struct {
    size_t first, count;
} br_tap_run;

typedef struct {
    br_geometry geometry[BR_ENDS];
    br_timeline beams[BR_ENDS];
    size_t chains, *chain_of; /* of the receiver, and [rx elements] the one that each feeds */

    br_span bursts[BR_AIR_BURSTS]; /* on the transmitter's clock, rising */
    size_t burst_count;
    br_cf *samples; /* of those bursts, end to end */
    size_t sample_count;

    size_t paths, max_paths;
    double delays[BR_LAB_MAX_PATHS]; /* samples */
    br_cf turned[BR_LAB_MAX_PATHS];  /* by each path's Doppler shift, since the gains were set */

    br_cf *gains; /* [rx elements][paths][tx elements] */
    br_cf direct; /* the gain of a path of no delay that passes through neither array */

    /* The paths as filters, for a loop delay of `designed_for` samples. */
    br_interpolator interpolator;
    double designed_for;
    br_delay_filter filters[BR_LAB_MAX_PATHS];
    br_span reach; /* of their taps */
    br_tap_run runs[BR_LAB_MAX_PATHS];
    size_t run_count;

    br_cf *miswired; /* [elements] */
    br_cf *combined; /* [paths][tx elements] through one receive beam */
    br_cf *taps;     /* through both beams */
    br_cf *input, *output;
} br_air_state;

/* Check the arena afterwards. */
void br_air_allocate(br_air_state *air, br_arena *arena, const br_lab_config *config);

/* `delays` are in s and `gains` is [count][rx elements][tx elements]. */
br_status br_air_set_paths(br_air_state *air, double sample_rate, size_t count,
                           const double *delays, const br_cf *gains, br_error *err);

/* Keeps the channel and the last beams at a sample rate that is `ratio` times the old one. */
void br_air_resample(br_air_state *air, double ratio);

/* Room for the samples of a burst that starts after all others have ended, or NULL. */
br_cf *br_air_append(br_air_state *air, int64_t at, size_t count);

/* Drops what no sample received from `time` on can hold, at this loop delay. */
void br_air_forget(br_air_state *air, double time, double delay);

/* What reaches a receive chain during `span`, which is `delay` samples behind the transmitter. The
 * chains' sum, over the root of their number, is what one chain behind the whole array would get.
 */
void br_air_receive(br_air_state *air, const br_lab_faults *faults, size_t chain, double delay,
                    br_span span, br_cf *out);

/* Adds to that what a path with this gain gives, which passes through neither array. */
void br_air_add_bypass(br_air_state *air, br_cf gain, double delay, br_span span, br_cf *out);

#endif
