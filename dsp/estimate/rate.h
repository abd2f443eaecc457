/* Gains, rates and best weights on a narrowband channel, [rx elements][tx elements]. An end with no
 * array has one element. Nothing here allocates. */
#ifndef BR_DSP_ESTIMATE_RATE_H
#define BR_DSP_ESTIMATE_RATE_H

#include "base/beam.h"
#include "base/numeric.h"

/* bit/s/Hz at a power gain and a linear SNR */
static inline double br_rate(double gain, double snr)
{
    return log2(1 + snr * gain);
}

/* w_r' H w_t. NULL weights stand for the 1 of an end with no array. */
br_cf br_beam_value(const br_cf *channel, const size_t elements[BR_ENDS], const br_cf *tx,
                    const br_cf *rx);

/* The weights that match the channel, one for each element of each end. Their phases are the best
 * phase-only weights, and their sizes say how much each element matters. With arrays at both ends
 * they come from alternating between the ends, which may stop at a local optimum. */
void br_matched_weights(const br_cf *channel, const size_t elements[BR_ENDS], br_cf *tx, br_cf *rx);

/* The same as unit-norm, phase-only weights. Returns their power gain, which sets the bound. */
double br_best_weights(const br_cf *channel, const size_t elements[BR_ENDS], br_cf *tx, br_cf *rx);

#endif
