/* The impairments of an RF chain, applied in place: quantisation, IQ imbalance, DC, compression,
 * CFO and phase noise. */
#ifndef BR_TWIN_RF_CHAIN_H
#define BR_TWIN_RF_CHAIN_H

#include "base/rng.h"
#include "twin/config.h"
#include "twin/rf/interpolator.h"

/* Rounds I and Q to this many bits and clips them at full scale. 0 bits changes nothing. */
void br_chain_convert(br_cf *x, size_t count, size_t bits);

/* The variance of the error that this adds to a busy signal. */
double br_chain_conversion_noise(size_t bits);

/* x becomes direct x + image conj(x) + dc. */
typedef struct {
    br_cf direct, image, dc;
} br_mixer;

/* The DC has a random phase. */
br_mixer br_mixer_of(const br_lab_chain_config *config, br_rng *rng);

/* The same mixer with the I and Q cables crossed, on its baseband side. */
br_mixer br_mixer_swapped(br_mixer mixer, br_end end);

void br_chain_mix(br_cf *x, size_t count, br_mixer mixer);

/* Gives `x`, a copy of `count` samples from `first` on of a burst of `length`, that burst's Q
 * through `delay`. */
void br_chain_skew(br_cf *x, size_t count, const br_cf *burst, size_t first, size_t length,
                   const br_delay_filter *delay);

/* Scales by an amplitude that began to rise `elapsed` samples before `x`, with a time constant of
 * `rise` samples. */
void br_chain_turn_on(br_cf *x, size_t count, double elapsed, double rise);

/* A blind IQ correction like the AD9361's tracking: it takes away `*image` times the conjugate, and
 * moves `*image` until I and Q are equally strong and uncorrelated, whatever was sent. `memory` is
 * its time constant in samples. */
void br_chain_track_image(br_cf *x, size_t count, br_cf *image, double memory);

/* Scales by `gain` and compresses softly towards the amplitude `saturation`: Rapp's model, with
 * smoothness 2. */
void br_chain_amplify(br_cf *x, size_t count, float gain, float saturation);

/* The phase between the two ends' carriers. */
typedef struct {
    br_rng rng;
    int64_t time; /* the sample that has this phase */
    double turns;
} br_carrier;

/* Scales by `gain` and rotates by the carrier's phase, which moves by `offset` turns a sample and
 * walks by `walk` turns rms a sample, through the gap up to `at` too. `scratch` is [count]. */
void br_chain_rotate(br_cf *x, size_t count, int64_t at, float gain, br_carrier *carrier,
                     double offset, double walk, float *scratch);

/* The phase, less whole turns, of an offset that has grown by `slope` turns a sample in each of
 * `elapsed` samples and goes on so. */
void br_chain_chirp(float *turns, size_t count, double elapsed, double slope);

/* Rotates each sample by its own phase. */
void br_chain_turn(br_cf *x, size_t count, const float *turns);

#endif
