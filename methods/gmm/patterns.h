/* A codebook's patterns on a grid of directions: nominal, or fitted to measured sweeps. Sweeps are
 * simulated from them. */
#ifndef BR_METHODS_GMM_PATTERNS_H
#define BR_METHODS_GMM_PATTERNS_H

#include "base/rng.h"
#include "methods/sweeps/set.h"

#define BR_SCENE_PATHS 3

/* The paths that made a sweep, the strongest first. */
typedef struct {
    size_t count;
    size_t direction[BR_SCENE_PATHS];
    float power[BR_SCENE_PATHS]; /* over the noise, through a beam that points along the path */
} br_sweep_paths;

typedef struct {
    br_arena arena;
    br_sweep_book book;
    size_t grid[2], directions; /* along y and z, and their product */
    br_cf *field;               /* [directions][beams]; 1 for a perfect beam */
    float error;                /* the elements' rms error that the field does not hold */
    size_t fitted;
    br_sweep_paths *paths; /* [fitted] of measured sweeps */
} br_patterns;

/* The book is borrowed. */
br_status br_patterns_create(const br_sweep_book *book, br_patterns **out, br_error *err);
void br_patterns_destroy(br_patterns *patterns);

/* A component of a direction's unit vector: axis 0 is y, and 1 is z. */
double br_patterns_along(const br_patterns *patterns, size_t direction, size_t axis);

/* Fits the elements' gains and coupling, and each sweep's paths. What is left over is smoothed
 * over direction and put into the field. `sweeps`, [count][beams], are in dB over the noise. */
br_status br_patterns_fit(br_patterns *patterns, const float *sweeps, size_t count, br_rng rng,
                          br_error *err);

/* Fills `sweeps`, [count][beams], in dB over the noise. With `turned` the paths are those of a
 * fitted sweep, seen with the array turned; else they are random. Without fitted sweeps the peaks
 * lie around and under what `pnr_db` gives through the array. */
br_status br_patterns_simulate(const br_patterns *patterns, bool turned, double pnr_db, br_rng rng,
                               size_t count, float *sweeps, br_error *err);

/* A set of sweeps from the book's nominal patterns. */
br_status br_sweeps_simulate(const br_sweep_book *book, double pnr_db, br_rng rng, size_t count,
                             br_sweeps **out, br_error *err);

#endif
