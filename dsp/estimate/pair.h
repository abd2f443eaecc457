/* A narrowband channel, [rx elements][tx elements], through weights at both ends. A track needs
 * these for every millisecond, so they are faster than those of rate.h, and round differently. */
#ifndef BR_DSP_ESTIMATE_PAIR_H
#define BR_DSP_ESTIMATE_PAIR_H

#include "base/beam.h"
#include "base/numeric.h"

/* w_r' H w_t */
br_cf br_pair_value(const br_cf *channel, const size_t elements[BR_ENDS], const br_cf *tx,
                    const br_cf *rx);

/* The same for `count` pairs, whose weights give only the phases. NULL stands for an end with no
 * array. Neighbours with the same receive weights share most of the work. */
void br_pair_values(const br_cf *channel, const size_t elements[BR_ENDS],
                    const br_cf *const weights[BR_ENDS], size_t count, br_cf *values);

/* The gain of br_best_weights(), except that it stops alternating once the gain has settled. */
double br_climb_gain(const br_cf *channel, const size_t elements[BR_ENDS]);

#endif
