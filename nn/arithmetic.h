/* What the layers compute for one value, for C and CUDA alike. All of it vectorises, and a NaN
 * that goes in comes out. */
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

BR_PORTABLE float br_log(float x)
{
    const float finite = x >= 1.2e-38f ? br_fast_log(x) : x >= 0 ? -INFINITY : NAN;
    return x == INFINITY ? x : finite;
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
    float cosine, sine;
    switch (op) {
    case BR_OP_RELU:
        return x < 0 ? 0 : x;
    case BR_OP_LEAKY_RELU:
        return br_rectify(x, a);
    case BR_OP_SIGMOID:
        return 1 / (1 + br_fast_exp(-x));
    case BR_OP_TANH:
        return 1 - 2 / (1 + br_fast_exp(2 * x));
    case BR_OP_SIN:
    case BR_OP_COS:
        br_sincos(x, &cosine, &sine);
        return op == BR_OP_SIN ? sine : cosine;
    case BR_OP_EXP:
        return br_fast_exp(x);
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
    if (op == BR_OP_MULTIPLY)
        return a * b;
    return op == BR_OP_DIVIDE ? a / b : op == BR_OP_SUBTRACT ? a - b : a + b;
}

/* Its derivative by b, or else by a. */
BR_PORTABLE float br_binary_slope(br_op op, bool by_b, float a, float b)
{
    if (op == BR_OP_MULTIPLY)
        return by_b ? a : b;
    if (op == BR_OP_DIVIDE)
        return by_b ? -a / b / b : 1 / b;
    return by_b && op == BR_OP_SUBTRACT ? -1.f : 1.f;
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
