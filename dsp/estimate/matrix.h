/* A complex matrix laid out for fast products with one vector. At the sizes of a frame, BLAS
 * spends longer on waking threads than on the product. */
#ifndef BR_DSP_ESTIMATE_MATRIX_H
#define BR_DSP_ESTIMATE_MATRIX_H

#include "base/arena.h"
#include "base/numeric.h"

#define BR_PANEL 16 /* outputs that are worked out together */

typedef struct {
    size_t outputs, inputs;
    float *panels; /* [outputs / BR_PANEL][inputs][re, im][BR_PANEL] */
} br_matrix;

/* A matrix of zeros. The caller checks the arena. */
br_matrix br_matrix_new(br_arena *arena, size_t outputs, size_t inputs);

/* Sets what one input adds to the outputs: values[0], values[stride] and so on. */
void br_matrix_set_input(br_matrix *matrix, size_t input, const br_cf *values, size_t stride);

/* out = matrix x; not in place */
void br_matrix_apply(const br_matrix *matrix, const br_cf *x, br_cf *out);

#endif
