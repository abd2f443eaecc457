#include "nn/cpu/quantised.h"

#include <string.h>

#include "base/numeric.h"
#include "base/warm.h"
#include "nn/layer.h"

enum { ROWS_AT_ONCE = 4, LINE = 32, MOST_PREFETCHED = 12 * LINE }; /* the last two in values */

/* Returns the scale. A weight that is not finite makes it NaN, so that the output shows the fault.
 */
static float quantise_row(const float *weights, size_t count, int16_t *values)
{
    float largest = 0;
    for (size_t j = 0; j < count; j++) {
        if (!isfinite(weights[j]))
            return NAN;
        largest = fmaxf(largest, fabsf(weights[j]));
    }
    for (size_t j = 0; j < count && largest > 0; j++)
        values[j] = (int16_t)lrintf(weights[j] / largest * INT16_MAX);
    return largest / INT16_MAX;
}

static br_quantised *quantise(const br_call *call, br_arena *arena)
{
    const size_t inputs = br_last_axis(call->x_shape[0]), units = call->node->ints[0];
    br_quantised *self = BR_NEW(arena, br_quantised, 1);
    int16_t *values = BR_NEW(arena, int16_t, inputs * units);
    float *scales = BR_NEW(arena, float, inputs);
    if (arena->failed)
        return NULL;
    for (size_t i = 0; i < inputs; i++)
        scales[i] = quantise_row(call->w + i * units, units, values + i * units);
    *self = (br_quantised){inputs, units, values, scales};
    return self;
}

void br_quantise_dense(br_program *program, br_arena *arena)
{
    for (br_call *call = program->calls; call < program->calls + program->count; call++)
        if (call->node->op == BR_OP_DENSE)
            call->own = quantise(call, arena);
}

void br_quantised_warm(const br_program *program)
{
    for (size_t i = program->count; i-- > 0;) { /* the first layer stays nearest */
        const br_call *call = &program->calls[i];
        const br_quantised *own = call->own;
        if (call->node->op == BR_OP_DENSE && own)
            br_warm(own->values, own->inputs * own->units * sizeof *own->values);
    }
}

/* Whole rows are read in turn, since that is what the memory's prefetchers follow. */
BR_VECTORIZED void br_quantised_product(const br_quantised *weights, const float *x, br_rows rows,
                                        const float *bias, float *restrict y)
{
    const size_t units = weights->units;
    memcpy(y, bias, units * sizeof *y);
    for (size_t first = 0; first < rows.count; first += ROWS_AT_ONCE) {
        const int16_t *row[ROWS_AT_ONCE];
        float factor[ROWS_AT_ONCE];
        for (size_t i = 0; i < ROWS_AT_ONCE; i++) {
            const size_t k = br_min_size(first + i, rows.count - 1);
            row[i] = weights->values + rows.offsets[k];
            factor[i] = k == first + i ? x[k] : 0;
            const int16_t *later =
                weights->values + rows.offsets[br_min_size(k + 2 * ROWS_AT_ONCE, rows.count - 1)];
            for (size_t j = 0; j < br_min_size(units, MOST_PREFETCHED); j += LINE)
                __builtin_prefetch(later + j, 0, 2);
        }
#pragma omp simd
        for (size_t j = 0; j < units; j++)
            y[j] += (factor[0] * row[0][j] + factor[1] * row[1][j]) +
                    (factor[2] * row[2][j] + factor[3] * row[3][j]);
    }
}
