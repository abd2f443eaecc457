/* The arithmetic of the counter-based generator, in a form that C and CUDA both compile. */
#ifndef BR_BASE_RNG_CORE_H
#define BR_BASE_RNG_CORE_H

#include "base/fast_math.h"

/* Draw number `counter` of the stream `key`: SplitMix64. */
BR_PORTABLE uint64_t br_rng_bits_at(uint64_t key, uint64_t counter)
{
    uint64_t z = key + (counter + 1) * 0x9E3779B97F4A7C15u;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

/* Two independent standard normals from one draw, by Box and Muller's method. */
BR_PORTABLE void br_rng_normal_pair(uint64_t bits, float *a, float *b)
{
    const float uniform = ((float)(int32_t)(bits >> 33) + 0.5f) * 0x1p-31f;
    const float radius = sqrtf(fabsf(2 * br_fast_log(uniform)));
    br_fast_sincos((float)(int32_t)(uint32_t)bits * 0x1p-32f, a, b);
    *a *= radius;
    *b *= radius;
}

#endif
