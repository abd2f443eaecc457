/* Activations that nn has no layer for, from those that it has. None overflows on a large input. */
#include "methods/onnx/importer.h"

static br_value times(br_importer *m, br_value a, br_value b)
{
    return br_combine(m, BR_OP_MULTIPLY, a, b);
}

static br_value plus(br_importer *m, br_value a, br_value b)
{
    return br_combine(m, BR_OP_ADD, a, b);
}

static br_value leaky_relu(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const float slope = (float)br_number(m, "alpha", 0.01);
    return br_result_of(br_nn_leaky_relu(m->graph, br_node_of(m, x), slope), x.shape);
}

static br_value prelu(br_importer *m)
{
    const br_value x = br_input(m, 0), slope = br_input(m, 1);
    const size_t rank = x.shape.rank, channels = x.shape.dim[1];
    const br_shape held = m->graph->nodes[x.node].shape;
    const bool by_channel = slope.constant && !x.constant && rank > 1 && x.shape.dim[0] == 1 &&
                            slope.shape.rank - (rank - 1) <= 1 &&
                            slope.shape.dim[slope.shape.rank - (rank - 1)] == channels &&
                            br_onnx_size(slope.shape) == channels && held.dim[0] == channels;
    if (!by_channel)
        return br_select(m, br_combine(m, BR_OP_GREATER, br_scalar(m, 0), x), times(m, x, slope),
                         x);
    const size_t node = br_nn_prelu(m->graph, NULL, x.node);
    m->tensors[node][0] = slope.constant;
    return br_result_of(node, x.shape);
}

enum { ELU, SELU, CELU };

static br_value elu(br_importer *m)
{
    const int kind = m->op->variant;
    const br_value x = br_input(m, 0);
    const double alpha = br_number(m, "alpha", kind == SELU ? 1.67326319 : 1);
    const br_value below =
        br_affine(m, br_limit(m, x, -INFINITY, 0), kind == CELU ? 1 / alpha : 1, 0);
    const br_value tail = br_affine(m, br_apply(m, BR_OP_EXP, below), alpha, -alpha);
    return br_affine(m, plus(m, br_apply(m, BR_OP_RELU, x), tail),
                     kind == SELU ? br_number(m, "gamma", 1.05070102) : 1, 0);
}

static br_value mish(br_importer *m)
{
    const br_value x = br_input(m, 0);
    return times(m, x, br_apply(m, BR_OP_TANH, br_apply(m, BR_OP_SOFTPLUS, x)));
}

static br_value swish(br_importer *m)
{
    const br_value x = br_input(m, 0);
    return times(m, x, br_apply(m, BR_OP_SIGMOID, br_affine(m, x, br_number(m, "alpha", 1), 0)));
}

static br_value softsign(br_importer *m)
{
    const br_value x = br_input(m, 0);
    return br_combine(m, BR_OP_DIVIDE, x, br_affine(m, br_absolute(m, x), 1, 1));
}

static br_value hard_sigmoid(br_importer *m)
{
    const double slope = br_number(m, "alpha", 0.2), middle = br_number(m, "beta", 0.5);
    return br_limit(m, br_affine(m, br_input(m, 0), slope, middle), 0, 1);
}

static br_value hard_swish(br_importer *m)
{
    const br_value x = br_input(m, 0);
    return times(m, x, br_limit(m, br_affine(m, x, 1.0 / 6, 0.5), 0, 1));
}

static br_value erfc_of(br_importer *m)
{
    return br_affine(m, br_apply(m, BR_OP_ERF, br_input(m, 0)), -1, 1);
}

static br_value rough_erf(br_importer *m, br_value x)
{
    const br_value slope = br_affine(m, times(m, x, x), 0.797884561 * 0.044715, 0.797884561);
    return br_apply(m, BR_OP_TANH, times(m, slope, x));
}

static br_value gelu(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_value gate = br_text_is(m, "approximate", "none", "tanh")
                              ? rough_erf(m, x)
                              : br_apply(m, BR_OP_ERF, br_affine(m, x, sqrt(0.5), 0));
    return times(m, x, br_affine(m, gate, 0.5, 0.5));
}

const br_operator br_activation_operators[] = {
    {"LeakyRelu", 1, .build = leaky_relu},
    {"PRelu", 2, .build = prelu},
    {"Elu", 1, .build = elu, ELU},
    {"Selu", 1, .build = elu, SELU},
    {"Celu", 1, .build = elu, CELU},
    {"Mish", 1, .build = mish},
    {"Swish", 1, .build = swish},
    {"Softsign", 1, .build = softsign},
    {"HardSigmoid", 1, .build = hard_sigmoid},
    {"HardSwish", 1, .build = hard_swish},
    {"Erfc", 1, .build = erfc_of},
    {"Gelu", 1, .build = gelu},
    {0},
};
