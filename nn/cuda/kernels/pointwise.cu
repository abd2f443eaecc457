/* Functions of one value, and of two with NumPy's broadcasting. */
#include "nn/cuda/kernels/tensor.cuh"

static void pointwise_forward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call);
    const br_op op = call->node->op;
    const float a = call->node->reals[0], b = call->node->reals[1];
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        y.at(member)[i] = br_pointwise(op, x.at(member)[i], a, b);
    });
}

static void pointwise_backward(br_queue *q, const br_call *call)
{
    const tensor x = x_of(call), y = y_of(call), dy = dy_of(call);
    const br_op op = call->node->op;
    const float a = call->node->reals[0];
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        dy.at(member)[i] *= br_pointwise_slope(op, x.at(member)[i], y.at(member)[i], a);
    });
}

constexpr unsigned AXES = BR_NN_MAX_RANK + 1; /* from the last of a sample to the batch */

struct binary_place {
    unsigned a, b, y;
};

/* Some of y's axes, and how far a step along each moves in both inputs and in y. */
struct binary_walk {
    unsigned dim[AXES];
    binary_place step[AXES];

    __device__ binary_place from(binary_place at, unsigned i) const
    {
#pragma unroll
        for (unsigned axis = 0; axis < AXES; axis++) {
            if (dim[axis] == 1)
                continue;
            const unsigned n = i % dim[axis];
            at = {at.a + n * step[axis].a, at.b + n * step[axis].b, at.y + n * step[axis].y};
            i /= dim[axis];
        }
        return at;
    }
};

static unsigned length_on(br_shape shape, size_t rows, unsigned axis)
{
    return axis == AXES - 1 ? rows : axis < shape.rank ? shape.dim[shape.rank - 1 - axis] : 1;
}

static unsigned input_length(const br_call *call, size_t k, unsigned axis)
{
    return length_on(call->x_shape[k], call->x_shared[k] ? 1 : call->rows, axis);
}

static binary_walk whole_walk(const br_call *call)
{
    binary_walk walk;
    binary_place size = {1, 1, 1};
    for (unsigned axis = 0; axis < AXES; axis++) {
        const unsigned a = input_length(call, 0, axis), b = input_length(call, 1, axis);
        walk.dim[axis] = length_on(call->node->shape, call->rows, axis);
        walk.step[axis] = {a > 1 ? size.a : 0, b > 1 ? size.b : 0, size.y};
        size = {size.a * a, size.b * b, size.y * walk.dim[axis]};
    }
    return walk;
}

static void binary_forward(br_queue *q, const br_call *call)
{
    const tensor a = x_of(call, 0), b = x_of(call, 1), y = y_of(call);
    const binary_walk walk = whole_walk(call);
    const br_op op = call->node->op;
    each(q, call->rows * call->size, [=] __device__(unsigned member, unsigned i) {
        const binary_place at = walk.from({}, i);
        y.at(member)[i] = br_binary(op, a.at(member)[at.a], b.at(member)[at.b]);
    });
}

/* An input's gradient sums over the axes along which it was repeated. */
static void binary_gradient(br_queue *q, const br_call *call, size_t k)
{
    const tensor a = x_of(call, 0), b = x_of(call, 1), dy = dy_of(call), dx = dx_of(call, k);
    const br_op op = call->node->op;
    binary_walk own = whole_walk(call), repeats = own;
    for (unsigned axis = 0; axis < AXES; axis++) {
        own.dim[axis] = input_length(call, k, axis);
        repeats.dim[axis] /= own.dim[axis];
    }
    const size_t count = br_call_x_count(call, k);
    each_sum(
        q, count, call->rows * call->size / count,
        [=] __device__(unsigned member, unsigned i, unsigned repeat) {
            const binary_place at = repeats.from(own.from({}, i), repeat);
            return dy.at(member)[at.y] *
                   br_binary_slope(op, k == 1, a.at(member)[at.a], b.at(member)[at.b]);
        },
        [=] __device__(unsigned member, unsigned i, float sum) { dx.at(member)[i] = sum; });
}

static void binary_backward(br_queue *q, const br_call *call)
{
    for (size_t k = 0; k < 2; k++)
        if (call->dx[k])
            binary_gradient(q, call, k);
}

const br_cuda_layer br_cuda_pointwise = {pointwise_forward, pointwise_backward, nullptr};
const br_cuda_layer br_cuda_binary = {binary_forward, binary_backward, nullptr};
