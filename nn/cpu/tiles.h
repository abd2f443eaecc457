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

typedef struct {
    const char *name;

    /* y = bias + x b, for b [b.count, n] */
    void (*vector_product)(const float *x, br_rows b, size_t n, const float *bias, float *y);

    /* c = a b, for a [m, b.count] and c [m, n]; n is a multiple of BR_TILE_COLUMNS */
    void (*product)(const float *a, size_t m, br_rows b, size_t n, float *c);

    /* c += a b', for a [m, n] and c [m, b.count]; n as above */
    void (*correlate)(const float *a, size_t a_stride, size_t m, br_rows b, size_t n, float *c);
} br_tiles;

extern const br_tiles br_tiles_plain, br_tiles_avx2, br_tiles_avx512;

/* The instruction sets that this CPU has, best first; NULL past the last. */
const br_tiles *br_tiles_available(size_t index);

#endif
