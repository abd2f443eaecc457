/* Finds one ray from the magnitudes of random probes: the direction whose own magnitudes correlate
 * best with them. */
#ifndef BR_DSP_ESTIMATE_MAGNITUDES_H
#define BR_DSP_ESTIMATE_MAGNITUDES_H

#include "dsp/estimate/dictionary.h"

typedef struct {
    br_rings rings;
    float *sizes[BR_ENDS]; /* [points][probes] of the dictionary's atoms */
    float *spread;         /* [directions] the norm of a ray's magnitudes, less their mean */
    float *match;          /* [directions] */
    float *centred, *product, *trial[BR_ENDS]; /* [probes] */
    br_cf *ray, *values;
} br_magnitude_fit;

/* Takes its buffers from the arena. */
br_status br_magnitude_fit_init(br_magnitude_fit *self, const br_probe_pairs *probes,
                                br_arena *arena, br_error *err);

/* Writes the beam of each end. */
void br_magnitude_fit_choose(br_magnitude_fit *self, const br_cf *values,
                             br_cf *const weights[BR_ENDS]);

#endif
