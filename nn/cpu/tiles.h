/* The register-tiled products under batch-1 inference and convolutions. tiles.c is compiled once
 * for each vector instruction set, and the back end picks one at run time. */
#ifndef BR_NN_CPU_TILES_H
#define BR_NN_CPU_TILES_H

#include <stddef.h>
#include <stdint.h>

#define BR_TILE_COLUMNS 64 /* a multiple of every instruction set's tile */

/* A matrix whose row k starts at base + offsets[k]. The taps of a convolution are such rows. */
typedef struct {
    const float *base;
    const int32_t *offsets;
    size_t count;
} br_rows;

/* A block of one array, with its rows `stride` apart and its columns `step` apart, and the same
 * block in another array, with rows `pitch` apart and no gaps between the columns. */
typedef struct {
    size_t rows, columns, stride, step, pitch;
} br_block;

typedef struct {
    const char *name;

    /* y = bias + x b, for b [b.count, n] */
    void (*vector_product)(const float *x, br_rows b, size_t n, const float *bias, float *y);

    /* c = a b, for a [m, b.count] and c [m, n]; n is a multiple of BR_TILE_COLUMNS */
    void (*product)(const float *a, size_t m, br_rows b, size_t n, float *c);

    /* c += a b', for a [m, n] and c [m, b.count]; n as above */
    void (*correlate)(const float *a, size_t a_stride, size_t m, br_rows b, size_t n, float *c);

    /* Copies from the block's first array to its second, and back. */
    void (*gather)(br_block block, const float *in, float *out);
    void (*scatter)(br_block block, const float *in, float *out);

    /* Gathers, with a step of 1, then adds the bias and scales what is below zero by the slope. */
    void (*rectify)(br_block block, const float *in, float bias, float slope, float *out);
} br_tiles;

extern const br_tiles br_tiles_plain, br_tiles_avx2, br_tiles_avx512;

/* The instruction sets that this CPU has, best first; NULL past the last. */
const br_tiles *br_tiles_available(size_t index);

#endif
