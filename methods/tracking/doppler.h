/* Follows the phase of one path against another, which turns at the difference of their Doppler
 * shifts. Probes come too rarely to count the turns between them, so every shift on a grid keeps
 * its own chance and its own phase. A forecast is their mean, and shrinks with the doubt. */
#ifndef BR_METHODS_TRACKING_DOPPLER_H
#define BR_METHODS_TRACKING_DOPPLER_H

#include "base/numeric.h"

#define BR_DOPPLER_BINS 128

typedef struct {
    double time_s; /* of the last measurement */
    float bin_hz;
    float chance[BR_DOPPLER_BINS];
    float re[BR_DOPPLER_BINS], im[BR_DOPPLER_BINS]; /* each mean phasor, times its chance */
    double claimed, met;                            /* the power of late forecasts, and what came */
} br_doppler;

/* Knows nothing, except that the shift lies within `span_hz` around 0. */
void br_doppler_reset(br_doppler *self, double time_s, double span_hz);

/* Takes a measured phase, as a phasor of size 1, and its variance in radians squared. */
void br_doppler_observe(br_doppler *self, double time_s, br_cf phasor, double variance);

/* The expected mean of the phasor over a time, which may be an instant. */
br_cf br_doppler_forecast(const br_doppler *self, double from_s, double until_s);

/* The power of such a mean over `hold_s` if the phase were known. */
double br_doppler_coherence(const br_doppler *self, double hold_s);

/* From 0 to 1: how far forecasts have come true. They are not scaled by it. */
double br_doppler_trust(const br_doppler *self, double time_s);

#endif
