/* The register-tiled products under batch-1 inference and convolutions. tiles.c is compiled once
 * for each vector instruction set, and the back end picks one at run time. */
#ifndef BR_NN_CPU_TILES_H
#define BR_NN_CPU_TILES_H

#include <stddef.h>
#include <stdint.h>

#define BR_MOST_LANES 16 /* floats in the widest vector */

static inline size_t br_whole_vectors(size_t floats)
{
    return (floats + BR_MOST_LANES - 1) / BR_MOST_LANES * BR_MOST_LANES;
}

/* A matrix whose row k starts at base + offsets[k]. The taps of a convolution are such rows. */
typedef struct {
    const float *base;
    const int32_t *offsets;
    size_t count;
} br_rows;

/* The same of signed integers, with 1 or 2 bytes each. */
typedef struct {
    const void *base;
    size_t bytes;
    const int32_t *offsets;
    size_t count;
} br_integer_rows;

/* A block of one array, with its rows `stride` apart and its columns `step` apart, and the same
 * block in another array, with rows `pitch` apart and no gaps between the columns. */
typedef struct {
    size_t rows, columns, stride, step, pitch;
} br_block;

/* Memory that is needed next. A product fetches a little of it now and then, which hides the wait.
 */
typedef struct {
    size_t count;
    struct {
        const float *next, *end;
    } spans[4]; /* the last comes first */
} br_read_ahead;

static inline void br_read_ahead_add(br_read_ahead *ahead, const float *values, size_t count)
{
    ahead->spans[ahead->count].next = values;
    ahead->spans[ahead->count++].end = values + count;
}

/* out[i] = rectify(bias[i] + sum over k of weights[i][k] taps[k], slope[i]), over a block whose
 * first array is a tap and whose second is an image of `out`. The block has a step of 1, and at
 * least BR_MOST_LANES columns. */
typedef struct {
    size_t images;
    const float *weights; /* [images][taps.count] */
    const float *bias,
        *slope; /* [images]; with no rectifier and no odd columns, slope may be NULL */
    br_rows taps;
    br_block block;
    float *out;
    size_t out_stride; /* from one image to the next */

    /* Unless 0, the odd rows of an image go this far from the even ones, which close up. Likewise
     * for the columns, of which there must then be an even number. */
    ptrdiff_t odd_row, odd_column;
    br_read_ahead *ahead; /* may be NULL */
} br_convolution;

typedef struct {
    const char *name;

    /* y = bias + x b, for b [b.count, n] */
    void (*vector_product)(const float *x, br_rows b, size_t n, const float *bias, float *y);

    /* y += x b, likewise */
    void (*add_integer_rows)(const float *x, br_integer_rows b, size_t n, float *y);

    void (*convolve)(const br_convolution *job);

    /* c += a b', for a [m, n] and c [m, b.count]; n is a multiple of BR_MOST_LANES */
    void (*correlate)(const float *a, size_t a_stride, size_t m, br_rows b, size_t n, float *c,
                      br_read_ahead *ahead);

    /* Copies from the block's first array to its second, and back. */
    void (*gather)(br_block block, const float *in, float *out);
    void (*scatter)(br_block block, const float *in, float *out);
} br_tiles;

extern const br_tiles br_tiles_plain, br_tiles_avx2, br_tiles_avx512;

/* The instruction sets that this CPU has, best first; NULL past the last. */
const br_tiles *br_tiles_available(size_t index);

#endif
