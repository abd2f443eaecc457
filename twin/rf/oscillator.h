/* Pole-zero phase noise of the two ends' oscillators. It is a sum of tones with random frequencies
 * and phases, so it has a value at any time and a gap between bursts costs nothing. The fast tones
 * are summed once, and overlapping random pieces of that sum follow one another without end. */
#ifndef BR_TWIN_RF_OSCILLATOR_H
#define BR_TWIN_RF_OSCILLATOR_H

#include "base/rng.h"
#include "twin/config.h"

#define BR_OSCILLATOR_TONES 256
#define BR_OSCILLATOR_STORE 65536 /* samples */
#define BR_OSCILLATOR_HOP 8192    /* samples from one piece to the next */

typedef struct {
    double sample_rate;                    /* Hz that the tones were drawn for */
    double amplitude[BR_OSCILLATOR_TONES]; /* turns */
    double frequency[BR_OSCILLATOR_TONES]; /* turns a sample */
    double phase[BR_OSCILLATOR_TONES];     /* turns at sample 0 */
    float fast[BR_OSCILLATOR_STORE];       /* turns */
    float window[2 * BR_OSCILLATOR_HOP];   /* of a piece; two that overlap keep the power */
    br_rng pieces;
} br_oscillators;

/* Draws the tones, from 0.1 Hz to half the sample rate. */
void br_oscillators_init(br_oscillators *self, const br_lab_config *config);

/* Adds to `turns` the phase between the two ends, from sample `at` on. */
void br_oscillators_add(const br_oscillators *self, int64_t at, float *turns, size_t count);

#endif
