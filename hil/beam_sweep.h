/* The beams that `sound` and `pattern` go through: each end's codebook, its stored beams, or else
 * its DFT. */
#ifndef BR_HIL_BEAM_SWEEP_H
#define BR_HIL_BEAM_SWEEP_H

#include "hil/steering.h"

typedef struct {
    size_t count;   /* 1 at an end with no array */
    size_t width;   /* codes in a beam; 0 with no array */
    br_code *codes; /* [count][width] */
    br_cf *weights; /* [count][width] that those codes give; NULL if they are unknown */
    double *azimuth_deg, *elevation_deg; /* [count] where the weights point, or NaN */
    size_t *by_angle;                    /* [count] the beams from the lowest azimuth up */
    double spacing;                      /* wavelengths */
} br_swept_end;

typedef struct {
    br_swept_end ends[BR_ENDS];
    br_beam_codes pairs; /* [rx beams][tx beams] */
} br_beam_sweep;

size_t br_swept_beams(const br_array_setup *arrays, br_end end);

br_status br_beam_sweep_init(br_beam_sweep *sweep, br_steering *steering, br_arena *arena,
                             br_error *err);

#endif
