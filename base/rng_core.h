/* The arithmetic of the counter-based generator, in a form that C and CUDA both compile. */
#ifndef BR_BASE_RNG_CORE_H
#define BR_BASE_RNG_CORE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define BR_PORTABLE static inline __host__ __device__
#else
#define BR_PORTABLE static inline __attribute__((always_inline))
#endif

/* Draw number `counter` of the stream `key`: SplitMix64. */
BR_PORTABLE uint64_t br_rng_bits_at(uint64_t key, uint64_t counter)
{
    uint64_t z = key + (counter + 1) * 0x9E3779B97F4A7C15u;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return z ^ (z >> 31);
}

/* ln x for a normal, positive x, to float precision. Unlike libm's, it vectorises. */
BR_PORTABLE float br_fast_log(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int32_t exponent = (bits - 0x3F3504F3) >> 23; /* leaves a mantissa around 1 */
    bits -= exponent * (1 << 23);
    memcpy(&x, &bits, sizeof x);
    const float t = (x - 1) / (x + 1), t2 = t * t;
    return (float)exponent * 0.69314718f +
           2 * t * (1 + t2 * (1.f / 3 + t2 * (1.f / 5 + t2 * (1.f / 7))));
}

/* cos and sin of 2 pi `turns`, for turns in -0.5..0.5, to 1e-6. Unlike libm's, it vectorises. */
BR_PORTABLE void br_fast_sincos(float turns, float *cosine, float *sine)
{
    const float x = 3.14159265f * turns, q = x * x; /* half the angle */
    float s = 1 - q * (1.f / 110), c = 1 - q * (1.f / 132);
    s = 1 - q * (1.f / 72) * s, c = 1 - q * (1.f / 90) * c;
    s = 1 - q * (1.f / 42) * s, c = 1 - q * (1.f / 56) * c;
    s = 1 - q * (1.f / 20) * s, c = 1 - q * (1.f / 30) * c;
    s = x * (1 - q * (1.f / 6) * s), c = 1 - q * 0.5f * (1 - q * (1.f / 12) * c);
    *cosine = c * c - s * s;
    *sine = 2 * s * c;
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
