/* Arithmetic on two tensors, value by value, with NumPy's broadcasting. */
#include <string.h>

#include "nn/arithmetic.h"
#include "nn/layer.h"
#include "nn/layers.h"

#define AXES (BR_NN_MAX_RANK + 1) /* with the batch */

size_t br_nn_combine(br_graph *graph, br_op op, size_t a, size_t b)
{
    return br_graph_add(graph, NULL, (br_node){.op = op, .from = {a, b}});
}

size_t br_nn_add(br_graph *graph, size_t a, size_t b)
{
    return br_nn_combine(graph, BR_OP_ADD, a, b);
}

size_t br_nn_multiply(br_graph *graph, size_t a, size_t b)
{
    return br_nn_combine(graph, BR_OP_MULTIPLY, a, b);
}

/* Axes count from the last; those that a shape lacks are 1. */
static size_t from_end(br_shape shape, size_t axis)
{
    return axis < shape.rank ? shape.dim[shape.rank - 1 - axis] : 1;
}

static const char *plan_binary(const br_node *node, const br_shape *x, br_layer_plan *plan)
{
    (void)node;
    plan->shape.rank = br_max_size(x[0].rank, x[1].rank);
    for (size_t axis = 0; axis < plan->shape.rank; axis++) {
        const size_t a = from_end(x[0], axis), b = from_end(x[1], axis);
        if (a != b && a != 1 && b != 1)
            return "the shapes of its inputs do not broadcast";
        plan->shape.dim[plan->shape.rank - 1 - axis] = br_max_size(a, b);
    }
    return NULL;
}

/* The axes of y from the last, with neighbours merged where both inputs allow it. On the first,
 * the line that the inner loop runs along, each step is 0 or 1. */
typedef struct {
    size_t count, dim[AXES], step[AXES][2];
} merged_axes;

static merged_axes walk_of(const br_call *call)
{
    merged_axes w = {0};
    size_t span[] = {1, 1};
    for (size_t axis = 0; axis < AXES; axis++) {
        const bool batch = axis == AXES - 1;
        const size_t dim = batch ? call->rows : from_end(call->node->shape, axis);
        size_t step[2];
        bool merges = w.count > 0;
        for (size_t k = 0; k < 2; k++) {
            const bool repeats = batch ? call->x_shared[k] : from_end(call->x_shape[k], axis) == 1;
            step[k] = repeats ? 0 : span[k];
            span[k] *= repeats ? 1 : dim;
            merges = merges && !step[k] == !w.step[w.count - 1][k];
        }
        if (merges) {
            w.dim[w.count - 1] *= dim;
        } else if (dim > 1 || (batch && w.count == 0)) {
            w.dim[w.count] = dim;
            memcpy(w.step[w.count++], step, sizeof step);
        }
    }
    return w;
}

/* `into` is the input whose gradient to add to, or 2 for the forward pass. */
BR_PORTABLE void run_line(br_op op, const br_call *call, size_t into, size_t count, size_t out,
                          const size_t at[2], bool a_moves, bool b_moves)
{
    const float *restrict a = call->x[0] + at[0], *restrict b = call->x[1] + at[1];
    if (into == 2) {
        float *restrict y = call->y + out;
        for (size_t i = 0; i < count; i++)
            y[i] = br_binary(op, a[a_moves ? i : 0], b[b_moves ? i : 0]);
        return;
    }
    const float *restrict dy = call->dy + out;
    float *restrict dx = call->dx[into] + at[into], sum = 0;
    if (into ? b_moves : a_moves) {
        for (size_t i = 0; i < count; i++)
            dx[i] += dy[i] * br_binary_slope(op, into, a[a_moves ? i : 0], b[b_moves ? i : 0]);
        return;
    }
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += dy[i] * br_binary_slope(op, into, a[a_moves ? i : 0], b[b_moves ? i : 0]);
    *dx += sum;
}

BR_PORTABLE void run_lines(br_op op, const br_call *call, size_t into, const merged_axes *w)
{
    size_t index[AXES] = {0}, at[2] = {0};
    for (size_t out = 0; out < call->rows * call->size; out += w->dim[0]) {
        if (w->step[0][0] && w->step[0][1])
            run_line(op, call, into, w->dim[0], out, at, true, true);
        else if (w->step[0][0])
            run_line(op, call, into, w->dim[0], out, at, true, false);
        else
            run_line(op, call, into, w->dim[0], out, at, false, true);
        for (size_t axis = 1; axis < w->count; axis++) {
            const bool wraps = ++index[axis] == w->dim[axis];
            for (size_t k = 0; k < 2; k++)
                at[k] += w->step[axis][k] - (wraps ? w->dim[axis] * w->step[axis][k] : 0);
            if (!wraps)
                break;
            index[axis] = 0;
        }
    }
}

/* Each common operation gets loops of its own, so that they vectorise. */
BR_VECTORIZED static void run(const br_call *call, size_t into)
{
    const merged_axes w = walk_of(call);
    if (call->node->op == BR_OP_ADD)
        run_lines(BR_OP_ADD, call, into, &w);
    else if (call->node->op == BR_OP_SUBTRACT)
        run_lines(BR_OP_SUBTRACT, call, into, &w);
    else if (call->node->op == BR_OP_MULTIPLY)
        run_lines(BR_OP_MULTIPLY, call, into, &w);
    else if (call->node->op == BR_OP_DIVIDE)
        run_lines(BR_OP_DIVIDE, call, into, &w);
    else if (call->node->op == BR_OP_MAXIMUM)
        run_lines(BR_OP_MAXIMUM, call, into, &w);
    else if (call->node->op == BR_OP_MASK)
        run_lines(BR_OP_MASK, call, into, &w);
    else
        run_lines(call->node->op, call, into, &w);
}

static void forward(br_cpu *cpu, const br_call *call)
{
    (void)cpu;
    run(call, 2);
}

static void backward(br_cpu *cpu, const br_call *call)
{
    (void)cpu;
    for (size_t k = 0; k < 2; k++) {
        if (call->dx[k]) {
            memset(call->dx[k], 0, br_call_x_count(call, k) * sizeof(float));
            run(call, k);
        }
    }
}

const br_layer br_add_layer = {
    "add", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_subtract_layer = {
    "subtract", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_multiply_layer = {
    "multiply", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_divide_layer = {
    "divide", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_power_layer = {
    "power", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_maximum_layer = {
    "maximum", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_greater_layer = {
    "greater", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_equal_layer = {
    "equal", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
const br_layer br_mask_layer = {
    "mask", 2, .broadcasts = 3, .plan = plan_binary, .forward = forward, .backward = backward};
