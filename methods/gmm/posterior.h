/* A mixture, conditioned on readings one at a time. Nothing allocates after br_posterior_init(). */
#ifndef BR_METHODS_GMM_POSTERIOR_H
#define BR_METHODS_GMM_POSTERIOR_H

#include "methods/gmm/mixture.h"

#define BR_LANES 16                      /* components that are updated together */
#define BR_LATENTS (BR_MIXTURE_RANK + 1) /* the last is the level */

typedef struct {
    br_mixture_layout layout;
    float floor_db;
    size_t blocks; /* of BR_LANES components, which lie in the order of their best beams */
    size_t stride; /* the beams, rounded up to whole lanes */
    size_t span;   /* the present sweep and any later one, each of `stride` */
    struct br_entry_block *entries; /* [size][blocks] */
    float *sweeps;                  /* [components][rank + 2][span] mean, noise and factors */
    float *prior, *level;           /* [components] */
    float *range;                   /* [size][2] that the means cover */

    size_t capacity, readings;
    float extra_level; /* dB, where the first reading shows another scale */
    bool has_level;
    float total;                     /* of the weights */
    float *weight, *misfit;          /* [components] */
    struct br_update_block *updates; /* [blocks][capacity] */
    size_t *alive, alive_count;      /* blocks that still have weight */
} br_mixture_posterior;

/* For at most `capacity` readings between resets. The caller checks the arena. */
void br_posterior_init(br_mixture_posterior *self, const br_mixture *mixture,
                       const br_sweep_book *book, size_t capacity, br_arena *arena);

void br_posterior_reset(br_mixture_posterior *self);

/* `entry` is a place in the mixture's vector. A missed probe reads -INFINITY. Returns the log of
 * the density with which the reading was expected. */
float br_posterior_observe(br_mixture_posterior *self, size_t entry, float value);

/* Stands for all the components with at most `most`, whose weights add up to 1. Returns how many.
 */
size_t br_posterior_select(const br_mixture_posterior *self, size_t most, size_t *components,
                           float *weights);

/* A component's means and variances, [span]. */
void br_posterior_predict(const br_mixture_posterior *self, size_t component, float *mean,
                          float *variance);

/* 1 / sqrt(x) to 0.2%, in a form that vectorises without a division. */
static inline float br_rough_rsqrt(float x)
{
    union {
        float real;
        int32_t bits;
    } y = {x};
    y.bits = 0x5F3759DF - (y.bits >> 1);
    return y.real * (1.5f - 0.5f * x * y.real * y.real);
}

/* The distribution function of Student's t with four degrees of freedom. */
static inline float br_student_cdf(float t)
{
    const float x = t / sqrtf(4 + t * t);
    return 0.5f + 0.75f * x * (1 - x * x * (1.f / 3));
}

#endif
