#include "nn/cpu/tiles.h"

#include <stdbool.h>

#include "nn/cpu/vector.h"

enum { ROWS = 5 };

/* More weights than NEAR come from the last cache, and are prefetched AHEAD rows early. */
enum { NEAR = 1 << 17, AHEAD = 3 };

TILE vector_tile(size_t vectors, bool far, const float *x, br_rows b, const float *bias, float *y)
{
    vec sum[WIDE];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sum[v] = ((const vec *)bias)[v];
    for (size_t k = 0; k < b.count; k++) {
        const vec *row = (const vec *)(b.base + b.offsets[k]);
        const vec *later = (const vec *)(b.base + b.offsets[k + AHEAD < b.count ? k + AHEAD : k]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            if (far && v * LANES % BR_MOST_LANES == 0)
                __builtin_prefetch(later + v);
            sum[v] += x[k] * row[v];
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        ((vec *)y)[v] = sum[v];
}

static void vector_product(const float *x, br_rows b, size_t n, const float *bias, float *y)
{
    const bool far = b.count * n > NEAR;
    while (n >= LANES) {
        size_t vectors = n / LANES;
        if (vectors >= WIDE && far)
            vector_tile(vectors = WIDE, true, x, b, bias, y);
        else if (vectors >= WIDE)
            vector_tile(vectors = WIDE, false, x, b, bias, y);
        else if (vectors >= 8)
            vector_tile(vectors = 8, far, x, b, bias, y);
        else if (vectors >= 4)
            vector_tile(vectors = 4, false, x, b, bias, y);
        else
            vector_tile(vectors = 1, false, x, b, bias, y);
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

/* Whole rows are read in turn, since that is what the memory's prefetchers follow. */
TILE add_rows_of(size_t bytes, const float *x, br_integer_rows b, size_t n, float *y)
{
    enum { AT_ONCE = 8, LINE = 64 };
    for (size_t first = 0; first < b.count; first += AT_ONCE) {
        const char *row[AT_ONCE];
        float factor[AT_ONCE];
        UNROLLED
        for (size_t i = 0; i < AT_ONCE; i++) {
            const size_t k = first + i < b.count ? first + i : b.count - 1;
            row[i] = (const char *)b.base + bytes * (size_t)b.offsets[k];
            factor[i] = k == first + i ? x[k] : 0;
            const char *later = (const char *)b.base +
                                bytes * (size_t)b.offsets[k + AT_ONCE < b.count ? k + AT_ONCE : k];
            for (size_t at = 0; at < bytes * n && at < 12 * LINE; at += LINE)
                __builtin_prefetch(later + at, 0, 2);
        }
        size_t j = 0;
        for (; j + LANES <= n; j += LANES) {
            vec sum[2] = {*(vec *)(y + j), {0}};
            UNROLLED
            for (size_t i = 0; i < AT_ONCE; i++)
                sum[i % 2] += factor[i] * widen(row[i] + bytes * j, bytes);
            *(vec *)(y + j) = sum[0] + sum[1];
        }
        for (; j < n; j++)
            for (size_t i = 0; i < AT_ONCE; i++)
                y[j] += factor[i] * integer_at(row[i], j, bytes);
    }
}

static void add_integer_rows(const float *x, br_integer_rows b, size_t n, float *y)
{
    if (b.bytes == 1)
        add_rows_of(1, x, b, n, y);
    else
        add_rows_of(2, x, b, n, y);
}

/* Fetches as much as the last cache can deliver during so many multiply-adds of vectors. */
static inline void read_ahead(br_read_ahead *ahead, size_t products)
{
    enum { PRODUCTS_A_LINE = 24 };
    if (!ahead || !ahead->count)
        return;
    const float *next = ahead->spans[ahead->count - 1].next,
                *end = ahead->spans[ahead->count - 1].end;
    const size_t left = (size_t)(end - next),
                 most = (1 + products / PRODUCTS_A_LINE) * BR_MOST_LANES;
    for (size_t i = 0; i < left && i < most; i += BR_MOST_LANES)
        __builtin_prefetch(next + i, 0, 2);
    if (left <= most)
        ahead->count--;
    else
        ahead->spans[ahead->count - 1].next += most;
}

/* Where the vectors of a tile are. The rows of images are short, so a tile may span several, and a
 * row ends with a vector that overlaps the one before it, not with a scalar loop. */
typedef struct {
    const float *in[VECTORS];
    ptrdiff_t out[VECTORS];
} places;

TILE store_tile(size_t images, bool rectifies, bool split, const br_convolution *job, size_t first,
                const places *at, vec sum[ROWS][VECTORS])
{
    const lanes lane = lane_numbers(), evens_first = 2 * lane + (lane >= LANES / 2) * (LANES - 1);
    UNROLLED
    for (size_t i = 0; i < images; i++) {
        float *image = job->out + (first + i) * job->out_stride;
        const float slope = rectifies ? job->slope[first + i] : 1;
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++) {
            const vec y = rectifies ? rectify(sum[i][v], slope) : sum[i][v];
            float *out = image + at->out[v];
            if (split)
                store_halves(shuffle(y, y, evens_first), out, out + job->odd_column);
            else
                *(vec *)out = y;
        }
    }
}

TILE convolve_tile(size_t images, const br_convolution *job, size_t first, const places *at)
{
    const size_t count = job->taps.count;
    const float *weights = job->weights + first * count;
    vec sum[ROWS][VECTORS];
    UNROLLED
    for (size_t i = 0; i < images; i++) {
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++)
            sum[i][v] = job->bias[first + i] - (vec){0};
    }
    for (size_t k = 0; k < count; k++) {
        UNROLLED
        for (size_t i = 0; i < images; i++) {
            UNROLLED
            for (size_t v = 0; v < VECTORS; v++)
                sum[i][v] +=
                    weights[i * count + k] * *(const vec *)(at->in[v] + job->taps.offsets[k]);
        }
    }
    if (!job->slope)
        store_tile(images, false, false, job, first, at, sum);
    else if (job->odd_column)
        store_tile(images, true, true, job, first, at, sum);
    else
        store_tile(images, true, false, job, first, at, sum);
}

/* How many of the rows that are left to take next: 5, 4, 3 or 1, without leaving a thin tile. */
static size_t next_rows(size_t left)
{
    if (left % ROWS == 0 || left > 12)
        return ROWS;
    return left % 4 == 0 || left > 6 ? 4 : left >= 3 ? 3 : 1;
}

static void convolve(const br_convolution *shared)
{
    const br_convolution own = *shared, *job = &own; /* no store can then seem to change it */
    const br_block b = job->block;
    const size_t down = job->odd_row != 0, across = job->odd_column != 0;
    for (size_t row = 0, column = 0; row < b.rows;) {
        places at;
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++) { /* past the last row, it does that one again */
            const size_t y = row < b.rows ? row : b.rows - 1;
            const bool last = column + LANES >= b.columns;
            const size_t x = last ? b.columns - LANES : column;
            at.in[v] = job->taps.base + y * b.stride + x;
            at.out[v] =
                (ptrdiff_t)((y >> down) * b.pitch + (x >> across)) + (y & down ? job->odd_row : 0);
            row += last;
            column = last ? 0 : column + LANES;
        }
        for (size_t i = 0, images; i < job->images; i += images) {
            images = next_rows(job->images - i);
            read_ahead(job->ahead, images * VECTORS * job->taps.count);
            if (images == ROWS)
                convolve_tile(ROWS, job, i, &at);
            else if (images == 4)
                convolve_tile(4, job, i, &at);
            else if (images == 3)
                convolve_tile(3, job, i, &at);
            else
                convolve_tile(1, job, i, &at);
        }
    }
}

static inline float lane_sum(vec x)
{
    quad quads[LANES / 4];
    memcpy(quads, &x, sizeof quads);
    for (size_t i = 1; i < LANES / 4; i++)
        quads[0] += quads[i];
    return (quads[0][0] + quads[0][2]) + (quads[0][1] + quads[0][3]);
}

/* Rows of a against DOT_ROWS rows of b from `first`; past the last of b it repeats that one. */
TILE correlate_tile(size_t rows, const float *a, size_t a_stride, br_rows b, size_t first, size_t n,
                    float *c, br_read_ahead *ahead)
{
    enum { STRETCH = 16 }; /* vectors */
    const float *b_row[DOT_ROWS];
    vec sum[ROWS][DOT_ROWS] = {0};
    for (size_t k = 0; k < DOT_ROWS; k++)
        b_row[k] = b.base + b.offsets[first + k < b.count ? first + k : b.count - 1];
    for (size_t j = 0; j < n; j += LANES) {
        if (j % (STRETCH * LANES) == 0)
            read_ahead(ahead, STRETCH * rows * DOT_ROWS);
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            const vec from_a = in_register(*(const vec *)(a + i * a_stride + j));
            UNROLLED
            for (size_t k = 0; k < DOT_ROWS; k++)
                sum[i][k] += from_a * *(const vec *)(b_row[k] + j);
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

static void correlate_part(const float *a, size_t a_stride, size_t m, br_rows b, size_t n, float *c,
                           br_read_ahead *ahead)
{
    for (size_t i = 0, rows; i < m; i += rows, a += rows * a_stride, c += rows * b.count) {
        rows = next_rows(m - i);
        for (size_t k = 0; k < b.count; k += DOT_ROWS) {
            if (rows == ROWS)
                correlate_tile(ROWS, a, a_stride, b, k, n, c, ahead);
            else if (rows == 4)
                correlate_tile(4, a, a_stride, b, k, n, c, ahead);
            else if (rows == 3)
                correlate_tile(3, a, a_stride, b, k, n, c, ahead);
            else
                correlate_tile(1, a, a_stride, b, k, n, c, ahead);
        }
    }
}

/* In parts, so that the rows of a stay in the first cache. */
static void correlate(const float *a, size_t a_stride, size_t m, br_rows b, size_t n, float *c,
                      br_read_ahead *ahead)
{
    enum { PART = 1024 };
    for (size_t size; n > 0; n -= size, a += size, b.base += size) {
        size = n < PART + PART / 2 ? n : PART;
        correlate_part(a, a_stride, m, b, size, c, ahead);
    }
}

/* Copies `count` values, which is LANES, or 4 for the rows of small images. */
TILE gather_run(size_t count, size_t step, const float *in, float *out)
{
    const lanes lane = lane_numbers(), even = 2 * lane - (lane >= LANES / 2);
    if (count < LANES)
        memcpy(out, &(quad){in[0], in[step], in[2 * step], in[3 * step]}, sizeof(quad));
    else if (step == 1)
        *(vec *)out = *(const vec *)in;
    else
        *(vec *)out = shuffle(*(const vec *)in, *(const vec *)(in + LANES - 1), even);
}

TILE gather_runs(size_t count, size_t step, br_block b, const float *in, float *out)
{
    const size_t last = b.columns - count;
    for (size_t row = 0; row < b.rows; row++) {
        const float *from = in + row * b.stride;
        float *to = out + row * b.pitch;
        for (size_t i = 0; i < last; i += count)
            gather_run(count, step, from + step * i, to + i);
        gather_run(count, step, from + step * last, to + last);
    }
}

static void gather(br_block b, const float *in, float *out)
{
    if (b.columns >= LANES && b.step == 1)
        gather_runs(LANES, 1, b, in, out);
    else if (b.columns >= LANES && b.step == 2)
        gather_runs(LANES, 2, b, in, out);
    else if (b.columns >= 4 && b.step == 1)
        gather_runs(4, 1, b, in, out);
    else if (b.columns >= 4 && b.step == 2)
        gather_runs(4, 2, b, in, out);
    else
        for (size_t row = 0; row < b.rows; row++)
            for (size_t i = 0; i < b.columns; i++)
                out[row * b.pitch + i] = in[row * b.stride + i * b.step];
}

static void scatter(br_block b, const float *in, float *out)
{
    if (b.step == 1) {
        gather((br_block){b.rows, b.columns, b.pitch, 1, b.stride}, in, out);
        return;
    }
    const lanes lane = lane_numbers(), odd = -(lane & 1);
    const lanes low = (odd & lane) | (~odd & (LANES + lane / 2)), high = low + (~odd & LANES / 2);
    for (size_t row = 0; row < b.rows; row++) {
        const float *from = in + row * b.pitch;
        float *to = out + row * b.stride;
        size_t i = 0;
        for (; b.step == 2 && i + LANES < b.columns; i += LANES) {
            vec *pair = (vec *)(to + 2 * i);
            pair[0] = shuffle(pair[0], *(const vec *)(from + i), low);
            pair[1] = shuffle(pair[1], *(const vec *)(from + i), high);
        }
        for (; i < b.columns; i++)
            to[i * b.step] = from[i];
    }
}

const br_tiles TILES = {NAME,      vector_product, add_integer_rows, convolve,
                        correlate, gather,         scatter};
