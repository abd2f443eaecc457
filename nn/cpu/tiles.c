#include "nn/cpu/tiles.h"

#include <string.h>

#include "nn/arithmetic.h"

/* A tile's sums must fit in the registers: 32 with AVX-512, else 16. */
#if BR_TILES_BITS == 512
#define TILES br_tiles_avx512
#define NAME "AVX-512"
enum { LANES = 16, VECTORS = 4, DOT_ROWS = 5 };
#elif BR_TILES_BITS == 256
#define TILES br_tiles_avx2
#define NAME "AVX2"
enum { LANES = 8, VECTORS = 2, DOT_ROWS = 2 };
#else
#define TILES br_tiles_plain
#define NAME "128-bit"
enum { LANES = 4, VECTORS = 2, DOT_ROWS = 2 };
#endif
enum { ROWS = 5, WIDE = 12 };

typedef float vec __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* A tile's size is a constant at each call, so its loops unroll and its sums stay in registers. */
#define TILE static inline __attribute__((always_inline)) void
#define UNROLLED _Pragma("GCC unroll 16")

TILE vector_tile(size_t vectors, const float *x, br_rows b, const float *bias, float *y)
{
    vec sum[WIDE];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sum[v] = ((const vec *)bias)[v];
    for (size_t k = 0; k < b.count; k++) {
        const vec *row = (const vec *)(b.base + b.offsets[k]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sum[v] += x[k] * row[v];
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        ((vec *)y)[v] = sum[v];
}

static void vector_product(const float *x, br_rows b, size_t n, const float *bias, float *y)
{
    while (n >= LANES) {
        size_t vectors = n / LANES;
        if (vectors >= WIDE)
            vector_tile(vectors = WIDE, x, b, bias, y);
        else if (vectors >= 8)
            vector_tile(vectors = 8, x, b, bias, y);
        else if (vectors >= 4)
            vector_tile(vectors = 4, x, b, bias, y);
        else
            vector_tile(vectors = 1, x, b, bias, y);
        const size_t done = vectors * LANES;
        b.base += done, bias += done, y += done, n -= done;
    }
    for (size_t j = 0; j < n; j++) {
        float sum = bias[j];
        for (size_t k = 0; k < b.count; k++)
            sum += x[k] * (b.base + b.offsets[k])[j];
        y[j] = sum;
    }
}

TILE product_tile(size_t rows, const float *a, br_rows b, size_t n, float *c)
{
    vec sum[ROWS][VECTORS] = {0};
    for (size_t k = 0; k < b.count; k++) {
        const vec *row = (const vec *)(b.base + b.offsets[k]);
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            UNROLLED
            for (size_t v = 0; v < VECTORS; v++)
                sum[i][v] += a[i * b.count + k] * row[v];
        }
    }
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++)
            ((vec *)(c + i * n))[v] = sum[i][v];
    }
}

/* How many of the rows that are left to take next: 5, 4, 3 or 1, without leaving a thin tile. */
static size_t next_rows(size_t left)
{
    if (left % ROWS == 0 || left > 12)
        return ROWS;
    return left % 4 == 0 || left > 6 ? 4 : left >= 3 ? 3 : 1;
}

static void product(const float *a, size_t m, br_rows b, size_t n, float *c)
{
    for (size_t j = 0; j < n; j += (size_t)VECTORS * LANES, b.base += (size_t)VECTORS * LANES) {
        for (size_t i = 0, rows; i < m; i += rows) {
            rows = next_rows(m - i);
            if (rows == ROWS)
                product_tile(ROWS, a + i * b.count, b, n, c + i * n + j);
            else if (rows == 4)
                product_tile(4, a + i * b.count, b, n, c + i * n + j);
            else if (rows == 3)
                product_tile(3, a + i * b.count, b, n, c + i * n + j);
            else
                product_tile(1, a + i * b.count, b, n, c + i * n + j);
        }
    }
}

static inline float lane_sum(vec x)
{
    typedef float quad __attribute__((vector_size(4 * sizeof(float))));
    quad quads[LANES / 4];
    memcpy(quads, &x, sizeof quads);
    for (size_t i = 1; i < LANES / 4; i++)
        quads[0] += quads[i];
    return (quads[0][0] + quads[0][2]) + (quads[0][1] + quads[0][3]);
}

/* Rows of a against DOT_ROWS rows of b from `first`; past the last of b it repeats that one. */
TILE correlate_tile(size_t rows, const float *a, size_t a_stride, br_rows b, size_t first, size_t n,
                    float *c)
{
    const float *b_row[DOT_ROWS];
    vec sum[ROWS][DOT_ROWS] = {0};
    for (size_t k = 0; k < DOT_ROWS; k++)
        b_row[k] = b.base + b.offsets[first + k < b.count ? first + k : b.count - 1];
    for (size_t j = 0; j < n; j += LANES) {
        UNROLLED
        for (size_t k = 0; k < DOT_ROWS; k++) {
            UNROLLED
            for (size_t i = 0; i < rows; i++)
                sum[i][k] += *(const vec *)(a + i * a_stride + j) * *(const vec *)(b_row[k] + j);
        }
    }
    UNROLLED
    for (size_t k = 0; k < DOT_ROWS; k++) {
        UNROLLED
        for (size_t i = 0; i < rows; i++)
            if (first + k < b.count)
                c[i * b.count + first + k] += lane_sum(sum[i][k]);
    }
}

static void correlate(const float *a, size_t a_stride, size_t m, br_rows b, size_t n, float *c)
{
    for (size_t i = 0, rows; i < m; i += rows, a += rows * a_stride, c += rows * b.count) {
        rows = next_rows(m - i);
        for (size_t k = 0; k < b.count; k += DOT_ROWS) {
            if (rows == ROWS)
                correlate_tile(ROWS, a, a_stride, b, k, n, c);
            else if (rows == 4)
                correlate_tile(4, a, a_stride, b, k, n, c);
            else if (rows == 3)
                correlate_tile(3, a, a_stride, b, k, n, c);
            else
                correlate_tile(1, a, a_stride, b, k, n, c);
        }
    }
}

/* The rows of images are short, so a row ends with a vector that overlaps the one before it and
 * not with a scalar loop. */
static inline size_t next_vector(size_t at, size_t count)
{
    return at + LANES == count              ? count
           : at + 2 * (size_t)LANES > count ? count - LANES
                                            : at + LANES;
}

static inline vec every_other(const float *in)
{
    const vec low = *(const vec *)in, high = *(const vec *)(in + LANES - 1);
    vec out = {0};
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        out[i] = i < LANES / 2 ? low[2 * i] : high[2 * i + 1 - LANES];
    return out;
}

static void gather(br_block b, const float *in, float *out)
{
    for (size_t row = 0; row < b.rows; row++) {
        const float *from = in + row * b.stride;
        float *to = out + row * b.pitch;
        if (b.columns < LANES || b.step > 2) {
            for (size_t i = 0; i < b.columns; i++)
                to[i] = from[i * b.step];
        } else if (b.step == 2) {
            for (size_t i = 0; i < b.columns; i = next_vector(i, b.columns))
                *(vec *)(to + i) = every_other(from + 2 * i);
        } else {
            for (size_t i = 0; i < b.columns; i = next_vector(i, b.columns))
                *(vec *)(to + i) = *(const vec *)(from + i);
        }
    }
}

static void scatter(br_block b, const float *in, float *out)
{
    if (b.step == 1) {
        gather((br_block){b.rows, b.columns, b.pitch, 1, b.stride}, in, out);
        return;
    }
    for (size_t row = 0; row < b.rows; row++) {
        UNROLLED
        for (size_t i = 0; i < b.columns; i++)
            out[row * b.stride + i * b.step] = in[row * b.pitch + i];
    }
}

static inline void rectify_run(size_t count, const float *restrict in, float bias, float slope,
                               float *restrict out)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = br_rectify(in[i] + bias, slope);
}

static void rectify(br_block b, const float *in, float bias, float slope, float *out)
{
    for (size_t row = 0; row < b.rows; row++) {
        const float *from = in + row * b.stride;
        float *to = out + row * b.pitch;
        if (b.columns < LANES)
            rectify_run(b.columns, from, bias, slope, to);
        else
            for (size_t i = 0; i < b.columns; i = next_vector(i, b.columns))
                rectify_run(LANES, from + i, bias, slope, to + i);
    }
}

const br_tiles TILES = {NAME, vector_product, product, correlate, gather, scatter, rectify};
