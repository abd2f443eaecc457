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

#define BR_TURN 6.2831855f /* rad */

/* The phase of re + j im, from 0 to BR_TURN, to 2e-5 rad; 0 for a zero or a NaN. Codebooks have
 * phases on the very edges of sectors, so other rounding would change the probes of recordings. */
BR_PORTABLE float br_fast_phase(float re, float im)
{
    const float x = fabsf(re), y = fabsf(im);
    const float t = (x < y ? x : y) / (x < y ? y : x), q = t * t;
    float angle =
        t * (0.9998660f + q * (-0.3302995f + q * (0.180141f + q * (-0.085133f + q * 0.0208351f))));
    angle = x < y ? BR_TURN / 4 - angle : angle;
    angle = re < 0 ? BR_TURN / 2 - angle : angle;
    angle = im < 0 ? BR_TURN - angle : angle;
    return angle >= 0 ? angle : 0;
}

#endif
