/* Functions of libm as polynomials, which vectorise, in a form that C and CUDA both compile. */
#ifndef BR_BASE_FAST_MATH_H
#define BR_BASE_FAST_MATH_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define BR_PORTABLE static inline __host__ __device__
#else
#define BR_PORTABLE static inline __attribute__((always_inline))
#endif

/* ln x for a normal, positive x, to float precision. */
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

/* cos and sin of 2 pi `turns`, for turns in -0.5..0.5, to 1e-6. */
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

/* The phase of re + j im in turns, from 0 to 1, to 1e-6; 0 for a zero or a NaN. */
BR_PORTABLE float br_fast_phase(float re, float im)
{
    const float x = fabsf(re), y = fabsf(im);
    const float t = (x < y ? x : y) / (x < y ? y : x), q = t * t;
    const float high = -0.11642648f + q * (0.05264735f - q * 0.01171914f);
    float turns =
        0.15915494f * t * (0.99997722f + q * (-0.33262283f + q * (0.19354038f + q * high)));
    turns = x < y ? 0.25f - turns : turns;
    turns = re < 0 ? 0.5f - turns : turns;
    turns = im < 0 ? 1 - turns : turns;
    return turns >= 0 ? turns : 0;
}

#endif
