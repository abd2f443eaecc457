#include "nn/cpu/quantised.h"

#include <string.h>

#include "base/numeric.h"
#include "base/warm.h"
#include "nn/layer.h"

/* Weights of a layer. In 16 bits, two such layers would no longer fit a core's cache. */
#define MOST_IN_16_BITS 400000

/* The rms of each unit's weights, since a later layer may scale a weak unit up. */
static void find_unit_scales(br_quantised *self, const float *weights)
{
    for (size_t j = 0; j < self->units; j++) {
        double sum = 0;
        for (size_t i = 0; i < self->inputs; i++)
            sum += (double)weights[i * self->units + j] * weights[i * self->units + j];
        const float rms = (float)sqrt(sum / (double)self->inputs);
        self->unit_scales[j] = isnormal(rms) ? rms : 1;
    }
}

/* Returns the scale. A weight that is not finite makes it NaN, so that the output shows the fault.
 */
static float quantise_row(const br_quantised *self, const float *weights, size_t first)
{
    const float top = self->value_bytes == 1 ? INT8_MAX : INT16_MAX;
    float largest = 0;
    for (size_t j = 0; j < self->units; j++) {
        if (!isfinite(weights[j]))
            return NAN;
        largest = fmaxf(largest, fabsf(weights[j] / self->unit_scales[j]));
    }
    for (size_t j = 0; j < self->units && largest > 0; j++) {
        const long value = lrintf(weights[j] / self->unit_scales[j] / largest * top);
        if (self->value_bytes == 1)
            ((int8_t *)self->values)[first + j] = (int8_t)value;
        else
            ((int16_t *)self->values)[first + j] = (int16_t)value;
    }
    return largest / top;
}

static br_quantised *quantise(const br_call *call, br_arena *arena)
{
    const size_t inputs = br_last_axis(call->x_shape[0]), units = call->node->ints[0];
    const size_t bytes = inputs * units > MOST_IN_16_BITS ? 1 : 2;
    const br_quantised made = {inputs,
                               units,
                               bytes,
                               br_arena_alloc(arena, inputs * units, bytes),
                               BR_NEW(arena, float, inputs),
                               BR_NEW(arena, float, units)};
    br_quantised *self = BR_NEW(arena, br_quantised, 1);
    if (arena->failed)
        return NULL;
    *self = made;
    find_unit_scales(self, call->w);
    for (size_t i = 0; i < inputs; i++)
        self->scales[i] = quantise_row(self, call->w + i * units, i * units);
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
            br_warm(own->values, own->inputs * own->units * own->value_bytes);
    }
}

BR_VECTORIZED void br_quantised_product(const br_tiles *tiles, const br_quantised *weights,
                                        const float *x, br_rows rows, const float *bias,
                                        float *restrict y)
{
    memset(y, 0, weights->units * sizeof *y);
    tiles->add_integer_rows(
        x, (br_integer_rows){weights->values, weights->value_bytes, rows.offsets, rows.count},
        weights->units, y);
    for (size_t j = 0; j < weights->units; j++)
        y[j] = y[j] * weights->unit_scales[j] + bias[j];
}
