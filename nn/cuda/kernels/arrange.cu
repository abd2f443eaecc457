/* Layers that move values or add them up: slice, concatenate, transpose and sum. */
#include "nn/cuda/kernels/tensor.cuh"

/* Values in one step along the axis that is a node's first int. */
static unsigned inner_size(const br_call *call)
{
    return br_shape_span(call->node->shape, call->node->ints[0] + 1, call->node->shape.rank);
}

/* From the axis on, x has runs of `length` values. Those of y have `taken`, and wrap round. */
struct slicing {
    unsigned length, start, taken;
};

static slicing slicing_of(const br_call *call)
{
    const size_t *ints = call->node->ints;
    const unsigned inner = inner_size(call), length = call->x_shape[0].dim[ints[0]];
    return {length * inner, (unsigned)ints[1] * inner, (unsigned)ints[2] * inner};
}

static void slice_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const slicing s = slicing_of(call);
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        y.at(member)[i] = x.at(member)[i / s.taken * s.length + (s.start + i % s.taken) % s.length];
    });
}

static void slice_backward(br_queue *q, const br_call *call)
{
    const tensor dx = dx_of(call), dy = dy_of(call);
    const slicing s = slicing_of(call);
    each(q, br_call_x_count(call, 0), [=] __device__(unsigned member, unsigned i) {
        const float *run = dy.at(member) + i / s.length * s.taken;
        float sum = 0;
        for (unsigned k = (i % s.length + s.length - s.start) % s.length; k < s.taken;
             k += s.length)
            sum += run[k];
        dx.at(member)[i] = sum;
    });
}

/* From the axis on, y has runs of `first` values of one input and then `second` of the other. */
struct joining {
    unsigned first, second;
};

static joining joining_of(const br_call *call)
{
    const size_t runs = br_shape_span(call->node->shape, 0, call->node->ints[0]);
    return {(unsigned)(call->x_size[0] / runs), (unsigned)(call->x_size[1] / runs)};
}

static void move_joined(br_queue *q, const br_call *call, tensor a, tensor b, tensor y, bool back)
{
    const joining j = joining_of(call);
    const unsigned size = call->size;
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        const unsigned row = i / size, run = i % size / (j.first + j.second);
        const unsigned k = i % (j.first + j.second);
        float *part = k < j.first ? a.at(member, row) + run * j.first + k
                                  : b.at(member, row) + run * j.second + (k - j.first);
        if (back)
            *part = y.at(member)[i];
        else
            y.at(member)[i] = *part;
    });
}

static void concat_forward(br_queue *q, const br_call *call)
{
    move_joined(q, call, x_of(call, 0), x_of(call, 1), y_of(call), false);
}

static void concat_backward(br_queue *q, const br_call *call)
{
    const tensor da = gradient_by_rows(q, call, 0), db = gradient_by_rows(q, call, 1);
    move_joined(q, call, da, db, dy_of(call), true);
    collect_gradient(q, call, 0, da);
    collect_gradient(q, call, 1, db);
}

/* y's axes from the last, and how far a step along each moves in x. */
struct transposition {
    unsigned dim[BR_NN_MAX_RANK], step[BR_NN_MAX_RANK];
};

static void move_transposed(br_queue *q, const br_call *call, tensor x, tensor y, bool back)
{
    const br_shape shape = call->x_shape[0];
    transposition t = {{1, 1, 1, 1}, {}};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        t.dim[shape.rank - 1 - axis] = call->node->shape.dim[axis];
        t.step[shape.rank - 1 - axis] =
            br_shape_span(shape, call->node->ints[axis] + 1, shape.rank);
    }
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        unsigned at = 0, row = i;
#pragma unroll
        for (unsigned axis = 0; axis < BR_NN_MAX_RANK; axis++) {
            at += row % t.dim[axis] * t.step[axis];
            row /= t.dim[axis];
        }
        if (back)
            x.at(member, row)[at] = y.at(member)[i];
        else
            y.at(member)[i] = x.at(member, row)[at];
    });
}

static void transpose_forward(br_queue *q, const br_call *call)
{
    move_transposed(q, call, x_of(call), y_of(call), false);
}

static void transpose_backward(br_queue *q, const br_call *call)
{
    move_transposed(q, call, dx_of(call), dy_of(call), true);
}

static void sum_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const unsigned inner = inner_size(call), length = call->x_size[0] / call->size;
    each_sum(
        q, call->rows * call->size, length,
        [=] __device__(unsigned member, unsigned i, unsigned k) {
            return x.at(member)[(i / inner * length + k) * inner + i % inner];
        },
        [=] __device__(unsigned member, unsigned i, float sum) { y.at(member)[i] = sum; });
}

static void sum_backward(br_queue *q, const br_call *call)
{
    const tensor dx = dx_of(call), dy = dy_of(call);
    const unsigned inner = inner_size(call), length = call->x_size[0] / call->size;
    each(q, br_call_x_count(call, 0), [=] __device__(unsigned member, unsigned i) {
        dx.at(member)[i] = dy.at(member)[i / inner / length * inner + i % inner];
    });
}

const br_cuda_layer br_cuda_slice = {slice_forward, slice_backward, nullptr};
const br_cuda_layer br_cuda_concat = {concat_forward, concat_backward, nullptr};
const br_cuda_layer br_cuda_transpose = {transpose_forward, transpose_backward, nullptr};
const br_cuda_layer br_cuda_sum = {sum_forward, sum_backward, nullptr};
