#include "base/vector.h"

#include <stdint.h>
#include <string.h>

/* The loops read complex numbers as pairs of floats, the form that compilers vectorise. */

/* The four real products that both dot products are made of. */
typedef struct {
    float re_re, im_im, re_im, im_re;
} products;

BR_VECTORIZED static products sum_products(const float *a, const float *b, size_t count)
{
    float re_re = 0, im_im = 0, re_im = 0, im_re = 0;
#pragma omp simd reduction(+ : re_re, im_im, re_im, im_re)
    for (size_t i = 0; i < count; i++) {
        re_re += a[2 * i] * b[2 * i];
        im_im += a[2 * i + 1] * b[2 * i + 1];
        re_im += a[2 * i] * b[2 * i + 1];
        im_re += a[2 * i + 1] * b[2 * i];
    }
    return (products){re_re, im_im, re_im, im_re};
}

br_cf br_dot(const br_cf *a, const br_cf *b, size_t count)
{
    const products p = sum_products((const float *)a, (const float *)b, count);
    return br_complex(p.re_re - p.im_im, p.re_im + p.im_re);
}

br_cf br_dot_conj(const br_cf *a, const br_cf *b, size_t count)
{
    const products p = sum_products((const float *)a, (const float *)b, count);
    return br_complex(p.re_re + p.im_im, p.im_re - p.re_im);
}

BR_VECTORIZED float br_energy(const br_cf *x, size_t count)
{
    const float *parts = (const float *)x;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < 2 * count; i++)
        sum += parts[i] * parts[i];
    return sum;
}

BR_VECTORIZED void br_scale(br_cf *out, const br_cf *x, br_cf gain, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = gain * x[i];
}

BR_VECTORIZED void br_add_scaled(br_cf *out, const br_cf *x, br_cf gain, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] += gain * x[i];
}

BR_VECTORIZED void br_multiply(br_cf *out, const br_cf *a, const br_cf *b, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] * b[i];
}

BR_VECTORIZED void br_conjugate(br_cf *out, const br_cf *x, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = conjf(x[i]);
}

BR_VECTORIZED size_t br_argmax(const float *x, size_t count)
{
    float most = -INFINITY;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++)
        most = x[i] > most ? x[i] : most;
    int first = (int)count;
#pragma omp simd reduction(min : first)
    for (int i = 0; i < (int)count; i++) {
        const int candidate = x[i] == most ? i : (int)count;
        first = candidate < first ? candidate : first;
    }
    return (size_t)first < count ? (size_t)first : 0;
}

BR_VECTORIZED void br_phase_only(br_cf *out, const br_cf *x, size_t count)
{
    const float *in = (const float *)x;
    float *to = (float *)out;
    const float modulus = 1 / sqrtf((float)count);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float re = in[2 * i], im = in[2 * i + 1];
        const float size = sqrtf(re * re + im * im);
        to[2 * i] = size == 0 ? modulus : modulus * re / size;
        to[2 * i + 1] = size == 0 ? 0 : modulus * im / size;
    }
}

size_t br_strongest(const br_cf *values, size_t count)
{
    size_t best = 0;
    float most = count ? br_power(*values) : 0;
    for (size_t i = 1; i < count; i++)
        if (br_power(values[i]) > most)
            best = i, most = br_power(values[i]);
    return best;
}

static inline __attribute__((always_inline)) int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* Float magnitudes sort like their bit patterns, and an integer maximum is faster. */
BR_VECTORIZED float br_largest_part(const br_cf *samples, size_t count)
{
    enum { BLOCK = 64 };
    typedef int32_t bits __attribute__((may_alias));
    const bits *parts = (const bits *)samples;
    int32_t lanes[BLOCK] = {0}, most = 0; /* so that no comparison waits for the one before */
    size_t at = 0;
    for (; at + BLOCK <= 2 * count; at += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            lanes[i] = larger(lanes[i], parts[at + i] & INT32_MAX);
    for (; at < 2 * count; at++)
        most = larger(most, parts[at] & INT32_MAX);
    for (size_t i = 0; i < BLOCK; i++)
        most = larger(most, lanes[i]);
    float peak;
    memcpy(&peak, &most, sizeof peak);
    return peak;
}
