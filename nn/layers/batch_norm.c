/* y = scale (x - mean) / sqrt(variance + epsilon) + shift for each channel. Vectors run across the
 * channels of flat samples. Images are in nn/cpu/norm.c. */
#include <string.h>

#include "nn/arithmetic.h"
#include "nn/cpu/norm.h"
#include "nn/layer.h"
#include "nn/layers.h"

#define BLOCK 512 /* flat channels at a time */

size_t br_nn_batch_norm(br_graph *graph, const char *name, size_t x, float epsilon, float momentum)
{
    return br_graph_add(
        graph, name, (br_node){.op = BR_OP_BATCH_NORM, .from = {x}, .reals = {epsilon, momentum}});
}

static const char *plan_norm(const br_node *node, const br_shape *x, br_layer_plan *plan)
{
    const br_shape channels = BR_SHAPE(x[0].dim[0]);
    if (node->reals[0] <= 0 || node->reals[1] < 0 || node->reals[1] > 1)
        return "epsilon must be above 0, and the momentum in 0..1";
    plan->tensors[0] = (br_tensor_plan){"scale", channels, true, 1, 0};
    plan->tensors[1] = (br_tensor_plan){"shift", channels, true, 0, 0};
    plan->tensors[2] = (br_tensor_plan){"mean", channels, false, 0, 0};
    plan->tensors[3] = (br_tensor_plan){"variance", channels, false, 1, 0};
    plan->kept = 2 * x[0].dim[0];
    plan->partial = BR_NORM_SUMS * x[0].dim[0];
    return NULL;
}

/* The per-channel arrays of a call, from channel `first`. */
typedef struct {
    size_t channels;
    const float *scale, *shift;
    float *mean, *inverse; /* as the forward pass used them; inverse is 1 / deviation */
} norm;

static norm norm_of(const br_call *call, size_t first)
{
    const size_t channels = call->size;
    return (norm){channels, call->w + first, call->w + channels + first, call->kept + first,
                  call->kept + channels + first};
}

/* Finalises mean and inverse of channels first..first+count-1. In training they hold the batch's
 * sum, and its sum of squares, about the channel's first value: that keeps the variance exact. */
BR_VECTORIZED static void settle(const br_call *call, size_t first, size_t count)
{
    const norm n = norm_of(call, first);
    const float *mean = call->fixed + first, *variance = mean + n.channels;
    if (!call->training) {
#pragma omp simd
        for (size_t c = 0; c < count; c++) {
            n.mean[c] = mean[c];
            n.inverse[c] = 1 / sqrtf(variance[c] + call->node->reals[0]);
        }
        return;
    }
    for (size_t c = 0; c < count; c++) {
        const float offset = n.mean[c] / (float)call->rows;
        br_norm_settle(call, first + c, call->x[0][first + c] + offset,
                       fabsf(n.inverse[c] / (float)call->rows - offset * offset));
    }
}

/* The dropout that is fused to a flat norm, with a rate of 0 if none is active. */
typedef struct {
    uint64_t key;
    float rate;
} dropout;

static dropout dropout_of(const br_call *call)
{
    if (!call->fused || !call->training)
        return (dropout){0};
    return (dropout){br_step_key(call->step, call[1].number), call[1].node->reals[0]};
}

BR_PORTABLE void drop(dropout d, size_t index, int32_t count, float *values)
{
    if (d.rate > 0)
        for (int32_t c = 0; c < count; c++)
            values[c] *= br_dropout_factor(d.key, (uint32_t)index + (uint32_t)c, d.rate);
}

BR_VECTORIZED static void forward_flat(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const dropout d = dropout_of(call);
    const size_t end = call->rows * call->size;
    for (size_t first = piece->first * BLOCK; first < piece->last * BLOCK; first += BLOCK) {
        const norm n = norm_of(call, first);
        const size_t count = br_min_size(BLOCK, n.channels - first);
        const float *x = call->x[0] + first;
        float *y = call[call->fused].y + first;
        memset(n.mean, 0, count * sizeof(float));
        memset(n.inverse, 0, count * sizeof(float));
        for (size_t at = 0; at < end && call->training; at += n.channels) {
#pragma omp simd
            for (size_t c = 0; c < count; c++) {
                const float offset = x[at + c] - x[c];
                n.mean[c] += offset;
                n.inverse[c] += offset * offset;
            }
        }
        settle(call, first, count);
        for (size_t at = 0; at < end; at += n.channels) {
#pragma omp simd
            for (size_t c = 0; c < count; c++)
                y[at + c] = (x[at + c] - n.mean[c]) * (n.scale[c] * n.inverse[c]) + n.shift[c];
            drop(d, first + at, (int32_t)count, y + at);
        }
    }
}

/* With d = x - mean, dx = gain (dy - level - d tilt). The last two carry the batch's statistics. */
typedef struct {
    float gain, level, tilt;
} gradient_terms;

static inline gradient_terms backward_line(const br_call *call, size_t channel, float sum,
                                           float moment)
{
    const norm n = norm_of(call, channel);
    const float share = call->training ? 1 / (float)call->rows : 0;
    call->dw[channel] = moment * *n.inverse;
    call->dw[n.channels + channel] = sum;
    return (gradient_terms){*n.scale * *n.inverse, sum * share,
                            moment * share * *n.inverse * *n.inverse};
}

BR_VECTORIZED static void backward_flat(const void *context, const br_piece *piece)
{
    const br_call *call = context;
    const dropout d = dropout_of(call);
    const size_t end = call->rows * call->size;
    for (size_t first = piece->first * BLOCK; first < piece->last * BLOCK; first += BLOCK) {
        const norm n = norm_of(call, first);
        const size_t count = br_min_size(BLOCK, n.channels - first);
        const float *x = call->x[0] + first;
        float *dy = call->dy + first;
        float sum[BLOCK] = {0}, moment[BLOCK] = {0}, gain[BLOCK], level[BLOCK], tilt[BLOCK];
        for (size_t at = 0; at < end; at += n.channels) {
            drop(d, first + at, (int32_t)count, dy + at);
            for (size_t c = 0; c < count; c++) {
                sum[c] += dy[at + c];
                moment[c] += dy[at + c] * (x[at + c] - n.mean[c]);
            }
        }
        for (size_t c = 0; c < count; c++) {
            const gradient_terms l = backward_line(call, first + c, sum[c], moment[c]);
            gain[c] = l.gain, level[c] = l.level, tilt[c] = l.tilt;
        }
        for (size_t at = 0; at < end && call->dx[0]; at += n.channels) {
            float *dx = call->dx[0] + first + at;
#pragma omp simd
            for (size_t c = 0; c < count; c++)
                dx[c] = gain[c] * (dy[at + c] - level[c] - (x[at + c] - n.mean[c]) * tilt[c]);
        }
    }
}

static bool is_flat(const br_call *call)
{
    return call->size == call->node->shape.dim[0];
}

/* A following dropout is fused for flat samples, and a following rectifier for images. */
static bool fuses(const br_call *call, const br_call *next)
{
    return is_flat(call) ? next->node->op == BR_OP_DROPOUT : br_is_rectifier(next->node->op);
}

static void split_channels(br_cpu *cpu, const br_call *call, br_piece_task *task)
{
    br_cpu_split(cpu, (call->size + BLOCK - 1) / BLOCK, call->rows * BLOCK, task, call);
}

static void forward(br_cpu *cpu, const br_call *call)
{
    if (is_flat(call))
        split_channels(cpu, call, forward_flat);
    else
        br_norm_forward(cpu, call);
}

static void backward(br_cpu *cpu, const br_call *call)
{
    if (is_flat(call))
        split_channels(cpu, call, backward_flat);
    else
        br_norm_backward(cpu, call);
}

const br_layer br_batch_norm_layer = {
    "batch_norm",  1, .in_place = true, .plan = plan_norm, .forward = forward, .backward = backward,
    .fuses = fuses};
