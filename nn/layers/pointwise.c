/* Functions of one value; nn/arithmetic.h has their formulas. */
#include "nn/arithmetic.h"
#include "nn/layer.h"
#include "nn/layers.h"

size_t br_nn_apply(br_graph *graph, br_op op, size_t x)
{
    return br_graph_add(graph, NULL, (br_node){.op = op, .from = {x}});
}

size_t br_nn_relu(br_graph *graph, size_t x)
{
    return br_nn_apply(graph, BR_OP_RELU, x);
}

size_t br_nn_leaky_relu(br_graph *graph, size_t x, float slope)
{
    return br_graph_add(graph, NULL,
                        (br_node){.op = BR_OP_LEAKY_RELU, .from = {x}, .reals = {slope}});
}

size_t br_nn_affine(br_graph *graph, size_t x, float scale, float shift)
{
    return br_graph_add(graph, NULL,
                        (br_node){.op = BR_OP_AFFINE, .from = {x}, .reals = {scale, shift}});
}

typedef struct {
    const br_call *call;
    bool backward;
} pass;

BR_PORTABLE void run_loop(br_op op, const pass *p, const br_piece *piece)
{
    const float *x = p->call->x[0], *dy = p->call->dy;
    const float a = p->call->node->reals[0], b = p->call->node->reals[1];
    float *y = p->call->y, *dx = p->call->dx[0];
    if (p->backward) {
#pragma omp simd
        for (size_t i = piece->first; i < piece->last; i++)
            dx[i] = dy[i] * br_pointwise_slope(op, x[i], y[i], a);
    } else {
#pragma omp simd
        for (size_t i = piece->first; i < piece->last; i++)
            y[i] = br_pointwise(op, x[i], a, b);
    }
}

/* Each function that vectorises gets loops of its own. The rest call the maths library. */
BR_VECTORIZED static void run_piece(const void *context, const br_piece *piece)
{
    const pass *p = context;
    const br_op op = p->call->node->op;
    if (op == BR_OP_RELU)
        run_loop(BR_OP_RELU, p, piece);
    else if (op == BR_OP_LEAKY_RELU)
        run_loop(BR_OP_LEAKY_RELU, p, piece);
    else if (op == BR_OP_SIGMOID)
        run_loop(BR_OP_SIGMOID, p, piece);
    else if (op == BR_OP_TANH)
        run_loop(BR_OP_TANH, p, piece);
    else if (op == BR_OP_ERF)
        run_loop(BR_OP_ERF, p, piece);
    else if (op == BR_OP_EXP)
        run_loop(BR_OP_EXP, p, piece);
    else if (op == BR_OP_LOG)
        run_loop(BR_OP_LOG, p, piece);
    else if (op == BR_OP_SQRT)
        run_loop(BR_OP_SQRT, p, piece);
    else if (op == BR_OP_AFFINE)
        run_loop(BR_OP_AFFINE, p, piece);
    else
        run_loop(op, p, piece);
}

static void forward(br_cpu *cpu, const br_call *call)
{
    br_cpu_split(cpu, call->rows * call->size, 1, run_piece, &(pass){call, false});
}

static void backward(br_cpu *cpu, const br_call *call)
{
    br_cpu_split(cpu, call->rows * call->size, 1, run_piece, &(pass){call, true});
}

const br_layer br_relu_layer = {"relu", 1, .in_place = true, .forward = forward,
                                .backward = backward};
const br_layer br_leaky_relu_layer = {"leaky_relu", 1, .in_place = true, .forward = forward,
                                      .backward = backward};
const br_layer br_sigmoid_layer = {"sigmoid", 1, .in_place = true, .forward = forward,
                                   .backward = backward};
const br_layer br_tanh_layer = {"tanh", 1, .in_place = true, .forward = forward,
                                .backward = backward};
const br_layer br_sin_layer = {"sin", 1, .in_place = true, .forward = forward,
                               .backward = backward};
const br_layer br_cos_layer = {"cos", 1, .in_place = true, .forward = forward,
                               .backward = backward};
const br_layer br_exp_layer = {"exp", 1, .in_place = true, .forward = forward,
                               .backward = backward};
const br_layer br_log_layer = {"log", 1, .in_place = true, .forward = forward,
                               .backward = backward};
const br_layer br_sqrt_layer = {"sqrt", 1, .in_place = true, .forward = forward,
                                .backward = backward};
const br_layer br_affine_layer = {"affine", 1, .in_place = true, .forward = forward,
                                  .backward = backward};
const br_layer br_atan_layer = {"atan", 1, .in_place = true, .forward = forward,
                                .backward = backward};
const br_layer br_erf_layer = {"erf", 1, .in_place = true, .forward = forward,
                               .backward = backward};
const br_layer br_softplus_layer = {"softplus", 1, .in_place = true, .forward = forward,
                                    .backward = backward};
