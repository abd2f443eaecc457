/* Extrapolates powers that beat, as those of two paths with different Doppler shifts do. */
#ifndef BR_DSP_ESTIMATE_SINUSOID_H
#define BR_DSP_ESTIMATE_SINUSOID_H

#include <stddef.h>

#define BR_SINUSOID_TIMES 16

/* Series that are sampled together, and beat at one frequency. */
typedef struct {
    size_t count, width; /* times, up to BR_SINUSOID_TIMES; series */
    const double *times; /* [count] rising, in any unit and at any spacing */
    const float *values; /* [count][width] */
    double highest;      /* the frequency to search up to, in cycles a unit of time */
} br_sinusoid_samples;

/* Fits a constant and a sinusoid to each series, and gives [width] their values at time 0. */
void br_sinusoid_at_zero(const br_sinusoid_samples *samples, float *out);

#endif
