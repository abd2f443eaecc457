/* The Bayesian single-ray decoder: a posterior over directions, and the beam with the best expected
 * rate under it. Nothing in it is trained. */
#ifndef BR_DSP_ESTIMATE_BAYES_H
#define BR_DSP_ESTIMATE_BAYES_H

#include "dsp/estimate/dictionary.h"

typedef struct br_bayes br_bayes;

/* `noise` is the variance of a probe's value. With `near_field` it is over ranges too. */
br_status br_bayes_create(const br_probe_pairs *probes, double noise, bool near_field,
                          br_bayes **out, br_error *err);
void br_bayes_destroy(br_bayes *bayes);

/* Writes phase-only weights for each end. Allocates nothing. */
void br_bayes_choose(br_bayes *self, const br_cf *values, br_cf *const weights[BR_ENDS]);

#endif
