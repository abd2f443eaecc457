/* The weights of dense layers in 16 or 8 bits, for inference on single rows. */
#ifndef BR_NN_CPU_QUANTISED_H
#define BR_NN_CPU_QUANTISED_H

#include "base/arena.h"
#include "nn/backend.h"
#include "nn/cpu/tiles.h"

/* weight[i][j] is near scales[i] values[i][j] unit_scales[j]. */
typedef struct {
    size_t inputs, units;
    size_t value_bytes; /* 2 or 1 */
    void *values;       /* [inputs][units] signed */
    float *scales, *unit_scales;
} br_quantised;

/* Gives each dense call a br_quantised as its `own`. The weights must no longer change. */
void br_quantise_dense(br_program *program, br_arena *arena);

/* y = bias + x values, over the rows whose offsets are listed. `x` holds their scales already. */
void br_quantised_product(const br_tiles *tiles, const br_quantised *weights, const float *x,
                          br_rows rows, const float *bias, float *y);

/* Reads them into the cache. */
void br_quantised_warm(const br_program *program);

#endif
