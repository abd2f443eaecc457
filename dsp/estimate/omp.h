/* Orthogonal matching pursuit with off-grid refinement: the channel as a few rays. */
#ifndef BR_DSP_ESTIMATE_OMP_H
#define BR_DSP_ESTIMATE_OMP_H

#include "dsp/estimate/dictionary.h"

typedef struct br_omp br_omp;

/* `noise` is the variance of a probe's value. With `near_field`, rays may be spherical waves. */
br_status br_omp_create(const br_probe_pairs *probes, double noise, bool near_field, br_omp **out,
                        br_error *err);
void br_omp_destroy(br_omp *omp);

/* Fits a single ray from now on. */
void br_omp_keep_one_ray(br_omp *omp);

/* Estimates `channel`, [rx elements][tx elements], and returns the rays found. Allocates nothing.
 */
size_t br_omp_estimate(br_omp *self, const br_cf *values, br_cf *channel);

#endif
