/* A call's memory, as kernels take it. */
#ifndef BR_NN_CUDA_KERNELS_TENSOR_CUH
#define BR_NN_CUDA_KERNELS_TENSOR_CUH

#include "nn/cuda/kernels/launch.cuh"

struct tensor {
    float *values; /* NULL for a gradient that is not wanted */
    size_t member_step;
    size_t row_step; /* 0 where all rows share the values */

    __host__ __device__ float *at(unsigned member, unsigned row = 0) const
    {
        return values + member * member_step + row * row_step;
    }
};

static inline tensor x_of(const br_call *call, size_t k = 0)
{
    return {(float *)call->x[k], br_call_x_count(call, k), call->x_shared[k] ? 0 : call->x_size[k]};
}

static inline tensor dx_of(const br_call *call, size_t k = 0)
{
    return {call->dx[k], br_call_x_count(call, k), call->x_shared[k] ? 0 : call->x_size[k]};
}

static inline tensor y_of(const br_call *call)
{
    return {call->y, call->rows * call->size, call->size};
}

static inline tensor dy_of(const br_call *call)
{
    return {call->dy, call->rows * call->size, call->size};
}

static inline tensor w_of(const br_queue *q, const br_call *call)
{
    return {call->w, br_graph_weights(q->program->graph), 0};
}

static inline tensor fixed_of(const br_queue *q, const br_call *call)
{
    return {call->fixed, br_graph_weights(q->program->graph), 0};
}

static inline tensor dw_of(const br_queue *q, const br_call *call)
{
    return {call->dw, q->program->graph->parameters, 0};
}

/* Lasts until the next call. It starts with whatever the last one left. */
static inline tensor scratch_tensor(br_queue *q, size_t rows, size_t size)
{
    return {br_queue_scratch(q, q->program->members * rows * size), rows * size, size};
}

/* to[i] = the sum of from[row][i] over the rows */
void sum_rows(br_queue *q, tensor from, size_t rows, size_t size, tensor to);

/* Where a kernel writes input k's gradient row by row, even if the input is shared or nobody wants
 * it. collect_gradient() then brings it into dx. */
tensor gradient_by_rows(br_queue *q, const br_call *call, size_t k);
void collect_gradient(br_queue *q, const br_call *call, size_t k, tensor by_rows);

/* The random numbers of one call in this step. */
struct draws {
    const br_step *steps;
    size_t node;

    __device__ uint64_t key(unsigned member) const
    {
        return br_step_key(&steps[member], node);
    }
};

static inline draws draws_of(const br_call *call)
{
    return {call->step, call->number};
}

/* The rectifier that is fused to a call. Without one the slope is 1. */
struct rectifier {
    tensor w, dw; /* of a PReLU */
    float fixed_slope;

    __device__ float slope(unsigned member, unsigned channel) const
    {
        return w.values ? w.at(member)[channel] : fixed_slope;
    }
};

static inline bool is_rectifier(const br_call *call)
{
    const br_op op = call->node->op;
    return op == BR_OP_RELU || op == BR_OP_LEAKY_RELU || op == BR_OP_PRELU;
}

static inline rectifier rectifier_after(const br_queue *q, const br_call *call)
{
    if (!call->fused)
        return {{}, {}, 1};
    const br_node *next = call[1].node;
    if (next->op == BR_OP_PRELU)
        return {w_of(q, call + 1), dw_of(q, call + 1), 0};
    return {{}, {}, next->op == BR_OP_RELU ? 0 : next->reals[0]};
}

#endif
