/* What the layers compute for one value, for C and CUDA alike. A NaN that goes in comes out,
 * except from a comparison or a mask. */
#ifndef BR_NN_ARITHMETIC_H
#define BR_NN_ARITHMETIC_H

#include "base/rng_core.h"
#include "nn/graph.h"

#define BR_TURNS_PER_RADIAN 0.15915494f
#define BR_LEAST_SQUARE 1e-36f /* a squared norm below this counts as zero */

/* e^x to 1e-6, relative. Below e^-87 it gives 0. */
BR_PORTABLE float br_fast_exp(float x)
{
    const float held = x > -87 ? (x < 88 ? x : 88) : -87, whole = rintf(held * 1.44269504f);
    const float r = x - whole * 0.693359375f + whole * 2.12194440e-4f;
    const float tail = 1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720)));
    const int32_t bits = ((int32_t)whole + 127) * (1 << 23);
    float power;
    memcpy(&power, &bits, sizeof power);
    return x < -87 ? 0 : x > 88.7f ? INFINITY : power * (1 + r * (1 + r * (0.5f + r * tail)));
}

/* The same over the whole range of floats, subnormal ones included. */
BR_PORTABLE float br_exp(float x)
{
    const float shift = x < -80 ? 32.f : x > 80 ? -32.f : 0.f;
    return br_fast_exp(x + shift) * (x < -80 ? 1.26641655e-14f : x > 80 ? 7.89629602e13f : 1.f);
}

BR_PORTABLE float br_log(float x)
{
    const bool tiny = x < 1e-30f; /* the fast form cannot read a subnormal number */
    const float positive = br_fast_log(tiny ? x * 0x1p32f : x) - (tiny ? 22.1807098f : 0.f);
    return x == INFINITY ? x : x > 0 ? positive : x == 0 ? -INFINITY : NAN;
}

/* Near zero the quotient cancels, so the series stands in. */
BR_PORTABLE float br_tanh(float x)
{
    const float s = x * x, tail = 2.f / 15 + s * (-17.f / 315 + s * (62.f / 2835));
    return s < 0.09f ? x * (1 + s * (-1.f / 3 + s * tail)) : 1 - 2 / (1 + br_fast_exp(2 * x));
}

/* To 4e-7: the series near zero, and elsewhere formula 7.1.26 of Abramowitz and Stegun. */
BR_PORTABLE float br_erf(float x)
{
    const float s = x * x, t = 1 / (1 + 0.3275911f * fabsf(x));
    const float series =
        1 + s * (-1.f / 3 + s * (0.1f + s * (-1.f / 42 + s * (1.f / 216 - s / 1320))));
    const float tail =
        t * (0.254829592f +
             t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f))));
    return s < 0.25f ? 1.12837917f * x * series : copysignf(1 - tail * br_fast_exp(-s), x);
}

BR_PORTABLE void br_sincos(float radians, float *cosine, float *sine)
{
    const float whole = rintf(radians * BR_TURNS_PER_RADIAN);
    const float rest = radians - whole * 6.28125f - whole * 1.9353072e-3f; /* 2 pi, in two parts */
    br_fast_sincos(rest * BR_TURNS_PER_RADIAN, cosine, sine);
}

BR_PORTABLE float br_rectify(float x, float slope)
{
    return x < 0 ? slope * x : x;
}

/* A pointwise layer, whose reals are a and b. */
BR_PORTABLE float br_pointwise(br_op op, float x, float a, float b)
{
    switch (op) {
    case BR_OP_RELU:
        return x < 0 ? 0 : x;
    case BR_OP_LEAKY_RELU:
        return br_rectify(x, a);
    case BR_OP_SIGMOID:
        return 1 / (1 + br_fast_exp(-x));
    case BR_OP_TANH:
        return br_tanh(x);
    case BR_OP_SIN:
        return sinf(x);
    case BR_OP_COS:
        return cosf(x);
    case BR_OP_ATAN:
        return atanf(x);
    case BR_OP_ERF:
        return br_erf(x);
    case BR_OP_SOFTPLUS:
        return (x > 0 ? x : 0) + log1pf(br_exp(-fabsf(x)));
    case BR_OP_EXP:
        return br_exp(x);
    case BR_OP_LOG:
        return br_log(x);
    case BR_OP_SQRT:
        return sqrtf(x);
    default:
        return a * x + b;
    }
}

/* Its derivative, given its result y. */
BR_PORTABLE float br_pointwise_slope(br_op op, float x, float y, float a)
{
    switch (op) {
    case BR_OP_RELU:
        return y > 0 ? 1.f : 0.f;
    case BR_OP_LEAKY_RELU:
        return x > 0 ? 1 : a;
    case BR_OP_SIGMOID:
        return y * (1 - y);
    case BR_OP_TANH:
        return 1 - y * y;
    case BR_OP_SIN:
        return br_pointwise(BR_OP_COS, x, 0, 0);
    case BR_OP_COS:
        return -br_pointwise(BR_OP_SIN, x, 0, 0);
    case BR_OP_ATAN:
        return 1 / (1 + x * x);
    case BR_OP_ERF:
        return 1.12837917f * br_fast_exp(-x * x);
    case BR_OP_SOFTPLUS:
        return br_pointwise(BR_OP_SIGMOID, x, 0, 0);
    case BR_OP_EXP:
        return y;
    case BR_OP_LOG:
        return 1 / x;
    case BR_OP_SQRT:
        return y == 0 ? 0 : 0.5f / y;
    default:
        return a;
    }
}

BR_PORTABLE float br_binary(br_op op, float a, float b)
{
    switch (op) {
    case BR_OP_SUBTRACT:
        return a - b;
    case BR_OP_MULTIPLY:
        return a * b;
    case BR_OP_DIVIDE:
        return a / b;
    case BR_OP_POWER:
        return powf(a, b);
    case BR_OP_MAXIMUM:
        return a < b || b != b ? b : a;
    case BR_OP_GREATER:
        return a > b ? 1.f : 0.f;
    case BR_OP_EQUAL:
        return a == b ? 1.f : 0.f;
    case BR_OP_MASK:
        return a != 0 ? b : -INFINITY;
    default:
        return a + b;
    }
}

/* Its derivative by b, or else by a. */
BR_PORTABLE float br_binary_slope(br_op op, bool by_b, float a, float b)
{
    switch (op) {
    case BR_OP_ADD:
        return 1;
    case BR_OP_SUBTRACT:
        return by_b ? -1.f : 1.f;
    case BR_OP_MULTIPLY:
        return by_b ? a : b;
    case BR_OP_DIVIDE:
        return by_b ? -a / b / b : 1 / b;
    case BR_OP_POWER:
        return by_b ? (a > 0 ? powf(a, b) * logf(a) : 0) : b * powf(a, b - 1);
    case BR_OP_MAXIMUM:
        return by_b == (a < b) ? 1.f : 0.f;
    case BR_OP_MASK:
        return by_b && a != 0 ? 1.f : 0.f;
    default:
        return 0;
    }
}

/* 1 / sqrt(square), or 0 for a zero. */
BR_PORTABLE float br_inverse_norm(float square)
{
    return square < BR_LEAST_SQUARE ? 0 : 1 / sqrtf(square);
}

/* Rounds to `levels` steps a turn, unless that is 0. */
BR_PORTABLE float br_round_phase(float radians, float levels)
{
    const float steps = levels * BR_TURNS_PER_RADIAN;
    return levels > 0 ? rintf(radians * steps) / steps : radians;
}

/* What dropout multiplies value `index` of the batch by. It hashes in 32 bits, which vector units
 * multiply far faster than 64. */
BR_PORTABLE float br_dropout_factor(uint64_t key, uint32_t index, float rate)
{
    uint32_t z = (index + (uint32_t)key) * 0x9E3779B1u;
    z = (z ^ (z >> 16) ^ (uint32_t)(key >> 32)) * 0x85EBCA6Bu;
    z = (z ^ (z >> 13)) * 0xC2B2AE35u;
    return (int32_t)(z >> 8) < (int32_t)(rate * 0x1p24f) ? 0 : 1 / (1 - rate);
}

/* Uniform in 0..1, one draw for each row of the batch, apart from the draws for its values. */
BR_PORTABLE float br_row_uniform(uint64_t key, uint64_t row)
{
    return (float)(br_rng_bits_at(~key, row) >> 40) * 0x1p-24f;
}

/* The standard deviation of each real part of a row's noise. */
BR_PORTABLE float br_noise_deviation(uint64_t key, uint64_t row, float low_db, float high_db)
{
    const float pnr_db = low_db + (high_db - low_db) * br_row_uniform(key, row);
    return 0.70710678f * br_fast_exp(-0.11512925f * pnr_db);
}

/* The share of class `index`, under hard or soft labels. */
BR_PORTABLE float br_label_share(const float *labels, bool hard, int32_t index)
{
    return hard ? (labels[0] == (float)index ? 1.f : 0.f) : labels[index];
}

#endif
