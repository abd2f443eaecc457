/* Reductions, and the normalisations that are made of them. */
#include "methods/onnx/importer.h"

typedef enum { SUM, MEAN, SUM_SQUARE, L1, L2, MAX, MIN, PRODUCT } reduction;

static unsigned axes_from(size_t first, size_t rank)
{
    return (1u << rank) - (1u << br_min_size(first, rank));
}

static br_value reduce_constant(br_importer *m, br_value x, size_t axis, reduction kind)
{
    const size_t length = x.shape.dim[axis], inner = br_onnx_span(x.shape, axis + 1, x.shape.rank);
    br_value y = x;
    y.shape.dim[axis] = 1;
    double *values = br_charge(m, br_onnx_size(x.shape)) ? br_fill(m, &y) : NULL;
    for (size_t i = 0, size = values ? br_onnx_size(y.shape) : 0; i < size; i++) {
        const double *run = x.constant + i / inner * length * inner + i % inner;
        values[i] = kind == PRODUCT;
        for (size_t k = 0; k < length; k++)
            values[i] = kind == PRODUCT ? values[i] * run[k * inner] : values[i] + run[k * inner];
    }
    return y;
}

/* For SUM, MAX and PRODUCT. The axes stay, with length 1, and neighbours go in one step. */
static br_value reduce_plain(br_importer *m, br_value x, unsigned axes, reduction kind)
{
    for (size_t axis = 0; axis < x.shape.rank; axis++) {
        if (!(axes >> axis & 1) || x.shape.dim[axis] == 1)
            continue;
        if (axes >> (axis + 1) & 1) {
            x.shape.dim[axis + 1] *= x.shape.dim[axis];
        } else if (x.constant && kind != MAX) {
            x = reduce_constant(m, x, axis, kind);
        } else if (kind == PRODUCT) {
            return br_refuse(m, "it is supported only on constants");
        } else {
            const br_window whole = {.kernel = {x.shape.dim[axis], 1}};
            const size_t view = br_view_along(m, x, axis);
            x = br_result_of(kind == MAX ? br_nn_max_pool(m->graph, view, whole)
                                         : br_nn_sum(m->graph, view, 1),
                             x.shape);
        }
        x.shape.dim[axis] = 1;
    }
    return x;
}

static br_value reduce(br_importer *m, br_value x, unsigned axes, reduction kind)
{
    const double sign = kind == MIN ? -1 : 1;
    const br_value terms = kind == SUM_SQUARE || kind == L2 ? br_combine(m, BR_OP_MULTIPLY, x, x)
                           : kind == L1                     ? br_absolute(m, x)
                                                            : br_affine(m, x, sign, 0);
    const br_value y = reduce_plain(m, terms, axes, kind == MIN ? MAX : kind < MAX ? SUM : kind);
    const double count = (double)br_onnx_size(x.shape) / (double)br_onnx_size(y.shape);
    if (kind == MEAN)
        return br_combine(m, BR_OP_DIVIDE, y, br_scalar(m, count));
    return kind == L2 ? br_apply(m, BR_OP_SQRT, y) : br_affine(m, y, sign, 0);
}

static br_value reduce_listed(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_list listed = br_read_list(m, "axes", 1);
    const bool all = !listed.count && br_number(m, "noop_with_empty_axes", 0) == 0;
    const unsigned axes = all ? axes_from(0, x.shape.rank) : br_axis_set(m, listed, x.shape.rank);
    if (x.integer && (m->op->variant == MEAN || m->op->variant == L2))
        return br_refuse(m, "it rounds data to integers");
    br_value y = reduce(m, x, axes, (reduction)m->op->variant);
    if (br_number(m, "keepdims", 1) != 0)
        return y;
    y.shape = (br_onnx_shape){0};
    for (size_t axis = 0; axis < x.shape.rank; axis++)
        if (!(axes >> axis & 1))
            y.shape.dim[y.shape.rank++] = x.shape.dim[axis];
    return y;
}

static br_value global_pool(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_value y = reduce(m, x, axes_from(2, x.shape.rank), (reduction)m->op->variant);
    return m->op->variant == MAX ? br_pooled_maximum(m, y) : y;
}

/* To a mean of 0 and a variance of 1, over the axes from `first` on. */
static br_value standardised(br_importer *m, br_value x, size_t first)
{
    const unsigned axes = axes_from(first, x.shape.rank);
    const br_value centred = br_combine(m, BR_OP_SUBTRACT, x, reduce(m, x, axes, MEAN));
    const br_value variance = br_affine(m, reduce(m, centred, axes, SUM_SQUARE),
                                        1 / (double)br_onnx_span(x.shape, first, x.shape.rank),
                                        br_number(m, "epsilon", 1e-5));
    return br_combine(m, BR_OP_DIVIDE, centred, br_apply(m, BR_OP_SQRT, variance));
}

static br_value layer_norm(br_importer *m)
{
    const br_value x = br_input(m, 0), *shift = br_optional_input(m, 2);
    const size_t first = br_axis(m, br_whole(br_number(m, "axis", -1)), x.shape.rank);
    const br_value y = br_combine(m, BR_OP_MULTIPLY, standardised(m, x, first), br_input(m, 1));
    return shift ? br_combine(m, BR_OP_ADD, y, *shift) : y;
}

static br_value instance_norm(br_importer *m)
{
    br_value y = standardised(m, br_input(m, 0), 2);
    for (size_t i = 1; i <= 2 && y.shape.rank > 1; i++) {
        br_value part = br_input(m, i);
        part.shape =
            (br_onnx_shape){y.shape.rank - 1, {br_onnx_size(part.shape), 1, 1, 1, 1, 1, 1, 1}};
        y = br_combine(m, i == 1 ? BR_OP_MULTIPLY : BR_OP_ADD, y, part);
    }
    return y;
}

static br_value unit_norm(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const size_t axis = br_axis(m, br_whole(br_number(m, "axis", -1)), x.shape.rank);
    const br_value norm = reduce(m, x, 1u << axis, br_number(m, "p", 2) == 1 ? L1 : L2);
    const br_value zero = br_scalar(m, 0), none = br_combine(m, BR_OP_EQUAL, norm, zero);
    return br_select(m, none, zero, br_combine(m, BR_OP_DIVIDE, x, norm));
}

/* With a variant of 1, its logarithm. Before operator set 13 it spans all the later axes too. */
static br_value softmax(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const size_t rank = x.shape.rank;
    const size_t axis = br_axis(m, br_whole(br_number(m, "axis", m->opset < 13 ? 1 : -1)), rank);
    const unsigned axes = m->opset < 13 ? axes_from(axis, rank) : 1u << axis;
    const br_value lowered = br_combine(m, BR_OP_SUBTRACT, x, reduce(m, x, axes, MAX));
    const br_value raised = br_apply(m, BR_OP_EXP, lowered), total = reduce(m, raised, axes, SUM);
    return m->op->variant ? br_combine(m, BR_OP_SUBTRACT, lowered, br_apply(m, BR_OP_LOG, total))
                          : br_combine(m, BR_OP_DIVIDE, raised, total);
}

const br_operator br_reduce_operators[] = {
    {"ReduceSum", 1, .build = reduce_listed, SUM},
    {"ReduceMean", 1, .build = reduce_listed, MEAN},
    {"ReduceSumSquare", 1, .build = reduce_listed, SUM_SQUARE},
    {"ReduceL1", 1, .build = reduce_listed, L1},
    {"ReduceL2", 1, .build = reduce_listed, L2},
    {"ReduceMax", 1, .build = reduce_listed, MAX},
    {"ReduceMin", 1, .build = reduce_listed, MIN},
    {"ReduceProd", 1, .build = reduce_listed, PRODUCT},
    {"GlobalAveragePool", 1, .build = global_pool, MEAN},
    {"GlobalMaxPool", 1, .build = global_pool, MAX},
    {"LayerNormalization", 2, .build = layer_norm},
    {"InstanceNormalization", 3, .build = instance_norm},
    {"LpNormalization", 1, .build = unit_norm},
    {"Softmax", 1, .build = softmax, 0},
    {"LogSoftmax", 1, .build = softmax, 1},
    {0},
};
