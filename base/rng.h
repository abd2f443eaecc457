/* Counter-based random numbers. Each piece of work forks its own stream, so results depend on
 * neither the order of the work nor the thread count. */
#ifndef BR_BASE_RNG_H
#define BR_BASE_RNG_H

#include <stdint.h>

#include "base/numeric.h"

typedef struct {
    uint64_t key, counter;
} br_rng;

/* The stream that a seed gives to one purpose, such as "dropout". */
br_rng br_rng_stream(uint64_t seed, const char *purpose);

/* An independent stream for item `index`, whatever the parent has drawn so far. */
br_rng br_rng_fork(br_rng parent, uint64_t index);

uint64_t br_rng_bits(br_rng *rng);
double br_rng_uniform(br_rng *rng);             /* 0 <= x < 1 */
size_t br_rng_below(br_rng *rng, size_t bound); /* 0 <= x < bound */
float br_rng_normal(br_rng *rng);

/* Fills `out` with standard normals. */
void br_rng_normals(br_rng *rng, float *out, size_t count);

/* Adds circular Gaussian noise with E|n|^2 = variance. */
void br_rng_add_noise(br_rng *rng, br_cf *x, size_t count, float variance);

/* Fills `order` with 0..count-1 in random order. */
void br_rng_permutation(br_rng *rng, size_t *order, size_t count);

#endif
