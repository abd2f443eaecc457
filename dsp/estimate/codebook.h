/* Sets of beams. Each is [count][elements], phase-only and of unit norm. */
#ifndef BR_DSP_ESTIMATE_CODEBOOK_H
#define BR_DSP_ESTIMATE_CODEBOOK_H

#include "base/geometry.h"
#include "base/rng.h"

/* Wide beams that are orthogonal when there is one for each element; further beams repeat them.
 * Where the element count is a power of two the weights are +-1, which any shifter gives exactly,
 * and no ray gains more than 3 dB. Other sides take chirps, which gain under 3 dB a side. */
void br_sounding_basis(br_geometry geometry, size_t count, br_cf *beams);

/* Beams on an even grid of `columns` by `rows` directions, column fastest. A grid of the
 * array's own shape is the DFT; a finer one oversamples it, and a coarser one widens its beams. */
void br_dft_codebook(br_geometry geometry, size_t columns, size_t rows, br_cf *beams);

/* Beams of independent, uniform phases. */
void br_random_probes(size_t elements, size_t count, br_rng rng, br_cf *beams);

/* A direction as the phase steps of its ray from element to element, in turns. */
typedef struct {
    double column, row;
} br_steps;

/* Direction `index` of an even grid. Index 0 is broadside, and the grid wraps around. */
br_steps br_grid_steps(size_t columns, size_t rows, size_t index);

/* The unit-modulus channel of a ray, with phase 0 at the middle of the array. */
void br_ray_response(br_geometry geometry, br_steps steps, br_cf *response);

/* The same for a spherical wave, in the Fresnel approximation. Along each side the step falls by
 * `bend` turns from the first element to the last. The mean phase is 0. */
void br_bent_response(br_geometry geometry, br_steps steps, br_steps bend, br_cf *response);

/* The beam that focuses on such a wave. */
void br_bent_beam(br_geometry geometry, br_steps steps, br_steps bend, br_cf *beam);

/* The bend of a wave from broadside, from a range of 1 / `nearness` wavelengths. Off broadside the
 * same range bends less. */
br_steps br_bend_at(br_geometry geometry, double nearness);

/* One beam that covers `width` turns around `centre`. It is never narrower than a DFT beam. */
void br_sector_beam(br_geometry geometry, br_steps centre, br_steps width, br_cf *beam);

#endif
