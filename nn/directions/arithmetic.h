/* What the direction layers compute for one value, for C and CUDA alike. */
#ifndef BR_NN_DIRECTIONS_ARITHMETIC_H
#define BR_NN_DIRECTIONS_ARITHMETIC_H

#include "nn/arithmetic.h"
#include "nn/directions/directions.h"

#define BR_ARGUMENT_FLOOR 1e-8f /* added to |x|^2, so that a phase's gradient stays finite */
#define BR_FAINT_RAYS 0.05f     /* their power together */
#define BR_LEAST_NOISE                                                                             \
    2e-3f /* added to the noise; floats cannot factor much sharper covariances                     \
           */

/* To 1e-5. Unlike libm's, it vectorises. */
BR_PORTABLE float br_fast_atan2(float y, float x)
{
    const float ax = fabsf(x), ay = fabsf(y);
    const float t = (ay - ax) / (ay + ax + 1e-37f), q = t * t; /* tan(angle - 45 degrees) */
    const float tail = -0.1164329f + q * (0.0526533f - q * 0.0117212f);
    const float first =
        0.78539816f + t * (0.9999773f + q * (-0.3326235f + q * (0.1935435f + q * tail)));
    return copysignf(x < 0 ? 3.14159265f - first : first, y);
}

/* One direction, with the values z and the direction's own values Z both whitened. */
typedef struct {
    float re, im; /* Z^H z */
    float seen;   /* |Z|^2 */
    float total;  /* |z|^2 */
    float belief; /* times the number of directions */
} br_evidence;

/* The energy that a ray of unit variance explains. */
BR_PORTABLE float br_explained(br_evidence e)
{
    return (e.re * e.re + e.im * e.im) / (1 + e.seen);
}

/* Each is about 1 in size. They go to y[0], y[stride] and so on. */
BR_PORTABLE void br_evidence_features(br_evidence e, float *y, size_t stride)
{
    const float explained = br_explained(e);
    y[0] = 2 * explained / (1 + e.total);
    y[stride] = -br_fast_log(1 + fabsf(e.total - explained));
    y[2 * stride] = 0.5f * br_fast_log(1 + e.seen) - 1;
    y[3 * stride] = 2 * sqrtf(explained / (1 + e.seen) + 1e-3f) - 1; /* the ray's gain */
    y[4 * stride] = 0.5f * br_fast_log(1 + e.total) - 2;
    y[5 * stride] = 0.3f * br_fast_log(e.belief + 0.01f);
    y[6 * stride] = e.re;
    y[7 * stride] = -e.im;
}

/* The gradient of each member, from those of the features. */
BR_PORTABLE br_evidence br_evidence_gradient(br_evidence e, const float *dy, size_t stride)
{
    const float explained = br_explained(e), by_seen = 1 / (1 + e.seen),
                by_total = 1 / (1 + e.total);
    const float d_left = -dy[stride] / (1 + fabsf(e.total - explained));
    const float d_gain = dy[3 * stride] / sqrtf(explained * by_seen + 1e-3f);
    const float d_explained = 2 * dy[0] * by_total - d_left + d_gain * by_seen;
    br_evidence d;
    d.re = dy[6 * stride] + 2 * d_explained * by_seen * e.re;
    d.im = 2 * d_explained * by_seen * e.im - dy[7 * stride];
    d.seen = by_seen * (0.5f * dy[2 * stride] - explained * (d_explained + d_gain * by_seen));
    d.total = d_left + by_total * (0.5f * dy[4 * stride] - 2 * dy[0] * explained * by_total);
    d.belief = 0.3f * dy[5 * stride] / (e.belief + 0.01f);
    return d;
}

#endif
