/* Copies and sums of whole tensors. */
#include "nn/cuda/kernels/tensor.cuh"

static void copy_values(br_queue *q, tensor from, size_t count, tensor to)
{
    each(q, count,
         [=] __device__(unsigned member, unsigned i) { to.at(member)[i] = from.at(member)[i]; });
}

void sum_rows(br_queue *q, tensor from, size_t rows, size_t size, tensor to)
{
    each_sum(
        q, size, rows,
        [=] __device__(unsigned member, unsigned i, unsigned row) {
            return from.at(member, row)[i];
        },
        [=] __device__(unsigned member, unsigned i, float sum) { to.at(member)[i] = sum; });
}

tensor gradient_by_rows(br_queue *q, const br_call *call, size_t k)
{
    return call->dx[k] && !call->x_shared[k] ? dx_of(call, k)
                                             : scratch_tensor(q, call->rows, call->x_size[k]);
}

void collect_gradient(br_queue *q, const br_call *call, size_t k, tensor by_rows)
{
    if (call->dx[k] && call->x_shared[k])
        sum_rows(q, by_rows, call->rows, call->x_size[k], dx_of(call, k));
}

void br_cuda_pass_on(br_queue *q, const br_call *call)
{
    copy_values(q, x_of(call), call->rows * call->size, y_of(call));
}

void br_cuda_add_gradient(br_queue *q, const br_call *call, size_t k)
{
    const tensor dx = dx_of(call, k), sum = {call->dx_sum[k], dx.member_step, dx.row_step};
    each(q, br_call_x_count(call, k),
         [=] __device__(unsigned member, unsigned i) { sum.at(member)[i] += dx.at(member)[i]; });
}

static void source_forward(br_queue *q, const br_call *call)
{
    const bool trained = call->node->op == BR_OP_PARAMETER;
    copy_values(q, trained ? w_of(q, call) : fixed_of(q, call), call->size, y_of(call));
}

static void source_backward(br_queue *q, const br_call *call)
{
    copy_values(q, dy_of(call), call->size, dw_of(q, call));
}

const br_cuda_layer br_cuda_source = {source_forward, source_backward, nullptr};
