/* y = x weight + bias on the last axis, with a ReLU that follows it. */
#include <string.h>

#include "nn/cpu/quantised.h"
#include "nn/layer.h"
#include "nn/layers.h"

size_t br_nn_dense(br_graph *graph, const char *name, size_t x, size_t units)
{
    return br_graph_add(graph, name, (br_node){.op = BR_OP_DENSE, .from = {x}, .ints = {units}});
}

static const char *plan_dense(const br_node *node, const br_shape *x, br_layer_plan *plan)
{
    const size_t inputs = br_last_axis(x[0]), units = node->ints[0];
    const float spread = 1 / sqrtf((float)inputs);
    plan->shape.dim[x[0].rank - 1] = units;
    plan->tensors[0] = (br_tensor_plan){"weight", BR_SHAPE(inputs, units), true, 0, spread};
    plan->tensors[1] = (br_tensor_plan){"bias", BR_SHAPE(units), true, 0, spread};
    plan->multiply_adds = br_shape_size(x[0]) * units;
    plan->scratch = 2 * inputs;
    return NULL;
}

static bool fuses(const br_call *call, const br_call *next)
{
    (void)call;
    return next->node->op == BR_OP_RELU;
}

typedef struct {
    size_t rows, inputs, units;
} dense_size;

static dense_size extent_of(const br_call *call)
{
    const size_t units = call->node->ints[0];
    return (dense_size){call->rows * call->size / units, br_last_axis(call->x_shape[0]), units};
}

/* Lists every input, and returns true if too few are zero to be worth skipping. */
BR_VECTORIZED static bool list_all(const float *x, dense_size e, int32_t *offsets)
{
    int32_t zeros = 0;
    for (int32_t k = 0; k < (int32_t)e.inputs; k++) {
        offsets[k] = k * (int32_t)e.units;
        zeros += x[k] == 0;
    }
    return (size_t)zeros < e.inputs / 16;
}

static size_t list_nonzero(const float *x, dense_size e, float *values, int32_t *offsets)
{
    size_t count = 0;
    for (size_t k = 0; k < e.inputs; k++) {
        uint32_t bits;
        memcpy(&bits, &x[k], sizeof bits);
        memcpy(&values[count], &bits, sizeof bits);
        offsets[count] = (int32_t)(k * e.units);
        count += bits != 0;
    }
    return count;
}

BR_VECTORIZED static void scale_inputs(const float *x, const br_quantised *weights, float *scaled)
{
#pragma omp simd
    for (size_t k = 0; k < weights->inputs; k++)
        scaled[k] = x[k] * weights->scales[k];
}

/* One row is bound by reading the weights, so it skips those of the inputs that are zero: after a
 * ReLU, about half. */
static void multiply_one_row(br_cpu *cpu, const br_call *call, dense_size e, float *y)
{
    const br_quantised *quantised = call->own;
    const float *x = call->x[0], *bias = call->w + e.inputs * e.units;
    int32_t *offsets = (int32_t *)(cpu->scratch + e.inputs);
    size_t count = e.inputs;
    if (quantised) {
        scale_inputs(x, quantised, cpu->scratch);
        x = cpu->scratch;
    }
    if (!list_all(x, e, offsets)) {
        count = list_nonzero(x, e, cpu->scratch, offsets);
        x = cpu->scratch;
    }
    const br_rows rows = {call->w, offsets, count};
    if (quantised)
        br_quantised_product(cpu->tiles, quantised, x, rows, bias, y);
    else
        cpu->tiles->vector_product(x, rows, e.units, bias, y);
}

BR_VECTORIZED static void finish_rows(dense_size e, const float *restrict bias, bool relu,
                                      float *restrict y)
{
    const float floor = relu ? 0 : -INFINITY;
    for (size_t row = 0; row < e.rows; row++, y += e.units) {
        for (size_t j = 0; j < e.units; j++) {
            const float sum = bias ? y[j] + bias[j] : y[j];
            y[j] = sum < floor ? floor : sum;
        }
    }
}

static void forward(br_cpu *cpu, const br_call *call)
{
    const dense_size e = extent_of(call);
    float *y = call[call->fused].y;
    if (e.rows == 1)
        multiply_one_row(cpu, call, e, y);
    else
        br_cpu_multiply(cpu, &(br_product){e.rows,
                                           e.units,
                                           e.inputs,
                                           {call->x[0], e.inputs, false},
                                           {call->w, e.units, false},
                                           y,
                                           e.units,
                                           1,
                                           false});
    finish_rows(e, e.rows == 1 ? NULL : call->w + e.inputs * e.units, call->fused, y);
}

/* Passes dy back through the ReLU whose result is y, unless that is NULL, and sums its rows. */
BR_VECTORIZED static void sum_rows(dense_size e, const float *restrict y, float *restrict dy,
                                   float *restrict sum)
{
    memset(sum, 0, e.units * sizeof *sum);
    for (size_t at = 0; at < e.rows * e.units; at += e.units) {
        for (size_t j = 0; j < e.units; j++) {
            if (y)
                dy[at + j] *= y[at + j] > 0 ? 1.f : 0.f;
            sum[j] += dy[at + j];
        }
    }
}

static void backward(br_cpu *cpu, const br_call *call)
{
    const dense_size e = extent_of(call);
    const br_operand dy = {call->dy, e.units, false};
    sum_rows(e, call->fused ? call[1].y : NULL, call->dy, call->dw + e.inputs * e.units);
    br_cpu_multiply(cpu, &(br_product){e.inputs,
                                       e.units,
                                       e.rows,
                                       {call->x[0], e.inputs, true},
                                       dy,
                                       call->dw,
                                       e.units,
                                       1,
                                       false});
    if (call->dx[0])
        br_cpu_multiply(cpu, &(br_product){e.rows,
                                           e.inputs,
                                           e.units,
                                           dy,
                                           {call->w, e.units, true},
                                           call->dx[0],
                                           e.inputs,
                                           1,
                                           false});
}

const br_layer br_dense_layer = {
    "dense", 1, .plan = plan_dense, .forward = forward, .backward = backward, .fuses = fuses};
