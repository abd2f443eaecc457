/* Cross-correlation with a bias. nn/cpu/conv.c has the kernels. */
#include "nn/cpu/conv.h"
#include "nn/cpu/conv_layout.h"
#include "nn/cpu/norm.h"
#include "nn/layer.h"
#include "nn/layers.h"

size_t br_nn_conv(br_graph *graph, const char *name, size_t x, size_t filters, br_window window)
{
    const br_node node = {.op = BR_OP_CONV, .from = {x}, .ints = {filters}};
    return br_graph_add(graph, name, br_node_with_window(node, window));
}

static const char *plan_conv(const br_node *node, const br_shape *x, br_layer_plan *plan)
{
    const char *problem = br_sweep_shape(node, x[0], &plan->shape);
    if (problem)
        return problem;
    const br_sweep s = br_node_sweep(node, x[0]);
    const size_t filters = plan->shape.dim[0] = node->ints[0];
    const br_shape weight = BR_SHAPE(filters, s.channels, s.window.kernel[0], s.window.kernel[1]);
    const size_t taps = br_shape_span(weight, 1, 4);
    const float spread = 1 / sqrtf((float)taps);
    plan->tensors[0] = (br_tensor_plan){"weight", weight, true, 0, spread};
    plan->tensors[1] = (br_tensor_plan){"bias", BR_SHAPE(filters), true, 0, spread};
    plan->multiply_adds = br_shape_size(plan->shape) * taps;
    plan->partial = filters * (taps + 1) + BR_NORM_SUMS * br_max_size(filters, s.channels);
    plan->scratch = br_cpu_conv_scratch(node, x[0]);
    return NULL;
}

/* Only in inference: a backward pass would need the values before the rectifier. */
static bool fuses(const br_call *call, const br_call *next)
{
    return !next->dy && !call->dy && br_is_rectifier(next->node->op);
}

const br_layer br_conv_layer = {"conv",
                                1,
                                .plan = plan_conv,
                                .forward = br_cpu_conv_forward,
                                .backward = br_cpu_conv_backward,
                                .fuses = fuses};
