/* Batch norm on images, with the rectifier that is fused to it, as steps on one sample each.
 *
 * Run over a whole batch, each step would be bound by memory. So in training the convolutions
 * beside a norm take its steps while a sample is in their cache, and the normed images are never
 * stored. */
#ifndef BR_NN_CPU_NORM_H
#define BR_NN_CPU_NORM_H

#include "nn/cpu/cpu.h"

#define BR_NORM_SUMS 3 /* floats that a piece keeps for each channel; they start at 0 */

/* A norm's `own`, if it has one. */
typedef struct {
    bool by_producer; /* the call before it measures x, and finds dx */
    bool by_consumer; /* the call that reads y finds y, and sums dy */
} br_norm_sharing;

/* Sets a channel's mean and inverse deviation in `kept`: in training from the batch's mean and
 * variance, which also move the running ones, and otherwise from those. */
void br_norm_settle(const br_call *norm, size_t channel, float mean, float variance);

/* Where a channel's image goes: in rows of `columns`, which lie `pitch` apart. */
typedef struct {
    float *values;
    size_t columns, pitch;
} br_norm_target;

/* The forward pass. `sums` are a piece's partial values. */
void br_norm_measure(const br_call *norm, size_t row, float *sums);
void br_norm_end_measuring(const br_cpu *cpu, const br_call *norm, size_t pieces);
void br_norm_find_y(const br_call *norm, size_t row, size_t channel, br_norm_target y);

/* The backward pass. Here the sums lie `offset` floats into the partial values. */
void br_norm_sum_dy(const br_call *norm, size_t row, float *sums);
void br_norm_end_summing(const br_cpu *cpu, const br_call *norm, size_t pieces, size_t offset);
void br_norm_find_dx(const br_call *norm, size_t row, size_t channel, br_norm_target dx);

/* The steps that no neighbour takes. */
void br_norm_forward(br_cpu *cpu, const br_call *norm);
void br_norm_backward(br_cpu *cpu, const br_call *norm);

#endif
