/* Operators that make constants, compute shapes, or move values without picking among them. */
#include "methods/onnx/importer.h"

#include <string.h>

#include "formats/onnx/codes.h"

#define FIXED_BATCH "; export the model with a batch of 1, or with a dynamic batch axis"

static br_value identity(br_importer *m)
{
    return br_input(m, 0);
}

static br_value dropout(br_importer *m)
{
    const br_value *training = br_optional_input(m, 2);
    if (training &&
        (!training->constant || !br_onnx_size(training->shape) || *training->constant != 0))
        return br_refuse(m, "it is in training mode; call eval() before the export");
    return br_input(m, 0);
}

static br_value constant(br_importer *m)
{
    const br_onnx_tensor *value = m->node->attributes.items;
    if (m->node->attributes.count != 1 || !value->values)
        return br_refuse(m, "it must hold a dense tensor of numbers");
    return (br_value){value->shape, value->values, .integer = value->integer};
}

static double truncated(const double *x)
{
    return trunc(x[0]);
}

static double is_set(const double *x)
{
    return x[0] != 0;
}

static br_value cast(br_importer *m)
{
    br_value x = br_input(m, 0);
    const br_value *like = br_optional_input(m, 1);
    const long type = !like           ? br_whole(br_number(m, "to", 0))
                      : like->integer ? BR_PB_INT64
                                      : BR_PB_FLOAT;
    const bool integer = type >= BR_PB_UINT8 && type <= BR_PB_BOOL;
    if (!integer && type != BR_PB_FLOAT && type != BR_PB_DOUBLE)
        return br_refuse(m, "it casts to type number %ld; export the model in float32", type);
    if (integer && !x.constant)
        return br_refuse(m, "it rounds data to integers");
    x = integer ? br_fold(m, type == BR_PB_BOOL ? is_set : truncated, &x, 1) : x;
    x.integer = integer;
    return x;
}

static br_value modulo(br_importer *m)
{
    const br_value a = br_input(m, 0), b = br_input(m, 1);
    br_value y = {a.shape, .integer = a.integer};
    if (!a.constant || !b.constant || br_onnx_size(b.shape) != 1)
        return br_refuse(m, "it is supported only on constants, with one divisor");
    double *values = br_fill(m, &y);
    const bool signed_like_a = br_number(m, "fmod", 0) != 0;
    for (size_t i = 0; values && i < br_onnx_size(y.shape); i++) {
        values[i] = fmod(a.constant[i], *b.constant);
        values[i] += !signed_like_a && values[i] * *b.constant < 0 ? *b.constant : 0;
    }
    return y;
}

static size_t held_index(long index, size_t length)
{
    return (size_t)br_clamp((double)(index < 0 ? index + (long)length : index), 0, (double)length);
}

/* With a variant of 1, the product of the lengths. */
static br_value shape(br_importer *m)
{
    br_value x = br_input(m, 0);
    if (!x.constant && m->batch > 1 && x.shape.dim[0] != 1)
        return br_refuse(m, "the batch is not its first axis" FIXED_BATCH);
    x.shape.dim[0] *= x.constant ? 1 : m->batch;
    const size_t first = held_index(br_whole(br_number(m, "start", 0)), x.shape.rank);
    const size_t last = held_index(br_whole(br_number(m, "end", BR_MAX_RANK)), x.shape.rank);
    br_value y = {{!m->op->variant, {last > first ? last - first : 0}}, .integer = true};
    double *lengths = br_fill(m, &y);
    for (size_t i = 0; lengths && i < br_onnx_size(y.shape); i++)
        lengths[i] = (double)(m->op->variant ? br_onnx_size(x.shape) : x.shape.dim[first + i]);
    return y;
}

static br_onnx_shape as_shape(br_importer *m, br_list list)
{
    br_onnx_shape result = {.rank = br_min_size(list.count, BR_MAX_RANK)};
    for (size_t i = 0; i < result.rank; i++)
        result.dim[i] = (size_t)list.at[i];
    for (size_t i = 0; i < list.count; i++)
        if (i >= BR_MAX_RANK || list.at[i] < 0 || br_onnx_size(result) > BR_ONNX_MAX_VALUES)
            return br_refuse(m, "its shape is negative or past the limits").shape;
    return result;
}

static br_value constant_of_shape(br_importer *m)
{
    const br_onnx_tensor *stated = br_attribute(m, "value");
    const double value = br_number(m, "value", 0);
    br_value y = {as_shape(m, br_read_list(m, "shape", 0)), .integer = stated && stated->integer};
    double *values = br_fill(m, &y);
    for (size_t i = 0; values && i < br_onnx_size(y.shape); i++)
        values[i] = value;
    return y;
}

static br_value range(br_importer *m)
{
    double x[3]; /* start, end and step */
    for (size_t k = 0; k < 3; k++) {
        if (!br_input(m, k).constant || br_onnx_size(br_input(m, k).shape) != 1)
            return br_refuse(m, "its inputs must be constant numbers");
        x[k] = *br_input(m, k).constant;
    }
    const size_t count = (size_t)br_whole(fmax(ceil((x[1] - x[0]) / x[2]), 0));
    br_value y = {{1, {count}}, .integer = br_input(m, 0).integer};
    double *values = br_fill(m, &y);
    for (size_t i = 0; values && i < count; i++)
        values[i] = x[0] + (double)i * x[2];
    return y;
}

static br_value reshape(br_importer *m)
{
    br_value x = br_input(m, 0);
    br_list wanted = br_read_list(m, "shape", 1);
    const size_t size = br_onnx_size(x.shape);
    if (!x.constant && m->batch > 1) {
        if (x.shape.dim[0] != 1 || (wanted.at[0] > 0 && wanted.at[0] % (long)m->batch))
            return br_refuse(m, "the batch is not its first axis" FIXED_BATCH);
        wanted.at[0] /= wanted.at[0] > 0 ? (long)m->batch : 1;
    }
    size_t open = BR_MAX_RANK;
    for (size_t i = 0; i < wanted.count; i++) {
        if (wanted.at[i] == 0 && i < x.shape.rank && br_number(m, "allowzero", 0) == 0)
            wanted.at[i] = (long)x.shape.dim[i];
        if (wanted.at[i] == -1 && open == BR_MAX_RANK) {
            wanted.at[i] = 1;
            open = i;
        }
    }
    x.shape = as_shape(m, wanted);
    if (open < x.shape.rank)
        x.shape.dim[open] = size / br_max_size(br_onnx_size(x.shape), 1);
    return br_onnx_size(x.shape) == size ? x
                                         : br_refuse(m, "%zu values do not fill its shape", size);
}

static br_value flatten(br_importer *m)
{
    br_value x = br_input(m, 0);
    const size_t axis = held_index(br_whole(br_number(m, "axis", 1)), x.shape.rank);
    x.shape = (br_onnx_shape){
        2, {br_onnx_span(x.shape, 0, axis), br_onnx_span(x.shape, axis, x.shape.rank)}};
    return x;
}

static br_value squeeze(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_list axes = br_read_list(m, "axes", 1);
    const unsigned listed = br_axis_set(m, axes, x.shape.rank);
    br_value y = x;
    y.shape = (br_onnx_shape){0};
    for (size_t i = 0; i < x.shape.rank; i++) {
        const bool is_batch = i == 0 && !x.constant && m->batch > 1;
        if (x.shape.dim[i] != 1 || (axes.count ? !(listed >> i & 1) : is_batch))
            y.shape.dim[y.shape.rank++] = x.shape.dim[i];
    }
    return y;
}

static br_value unsqueeze(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_list axes = br_read_list(m, "axes", 1);
    br_value y = x;
    y.shape.rank += axes.count;
    const unsigned added = br_axis_set(m, axes, y.shape.rank);
    if (y.shape.rank > BR_MAX_RANK || (size_t)__builtin_popcount(added) != axes.count)
        return br_refuse(m, "it repeats an axis, or gives more than %d", BR_MAX_RANK);
    for (size_t i = 0, from = 0; i < y.shape.rank; i++)
        y.shape.dim[i] = added >> i & 1 ? 1 : x.shape.dim[from++];
    return y;
}

static double first_operand(const double *x)
{
    return x[0];
}

static br_value expand(br_importer *m)
{
    const br_value x = br_input(m, 0);
    br_value zeros = {.shape = as_shape(m, br_read_list(m, "shape", 1)), .integer = true};
    if (!x.constant && zeros.shape.dim[0] == m->batch && zeros.shape.rank == x.shape.rank)
        zeros.shape.dim[0] = 1;
    if (!br_fill(m, &zeros))
        return zeros;
    return x.constant ? br_fold(m, first_operand, (br_value[]){x, zeros}, 2)
                      : br_combine(m, BR_OP_SUBTRACT, x, zeros); /* keeps a -0 */
}

static br_value transpose_constant(br_importer *m, br_value x, br_value y, const size_t *order)
{
    size_t strides[BR_MAX_RANK] = {0}, index[BR_MAX_RANK] = {0};
    for (size_t i = 0; i < y.shape.rank; i++)
        strides[i] = br_onnx_span(x.shape, order[i] + 1, x.shape.rank);
    double *values = br_fill(m, &y);
    for (size_t to = 0, from = 0, size = values ? br_onnx_size(y.shape) : 0; to < size; to++) {
        values[to] = x.constant[from];
        for (size_t i = y.shape.rank; i-- > 0; index[i] = 0) {
            from += strides[i];
            if (++index[i] < y.shape.dim[i])
                break;
            from -= strides[i] * index[i];
        }
    }
    return y;
}

static br_value transposed(br_importer *m, br_value x, const size_t *order)
{
    br_value y = {x.shape, .node = x.node, .integer = x.integer};
    for (size_t i = 0; i < x.shape.rank; i++)
        y.shape.dim[i] = x.shape.dim[order[i]];
    if (x.constant)
        return transpose_constant(m, x, y, order);

    /* Axes of length 1 move for free. */
    br_shape view = {0};
    size_t place[BR_MAX_RANK] = {0}, moves[BR_MAX_RANK] = {0};
    bool moved = false;
    for (size_t i = 0; i < x.shape.rank; i++) {
        if (x.shape.dim[i] > 1 && view.rank == BR_NN_MAX_RANK)
            return br_refuse(m, "it moves more than %d axes", BR_NN_MAX_RANK);
        place[i] = view.rank;
        if (x.shape.dim[i] > 1)
            view.dim[view.rank++] = x.shape.dim[i];
    }
    for (size_t i = 0, count = 0; i < x.shape.rank; i++)
        if (y.shape.dim[i] > 1) {
            moved |= place[order[i]] != count;
            moves[count++] = place[order[i]];
        }
    y.node = moved ? br_nn_transpose(m->graph, br_view(m, x, view), moves) : x.node;
    return y;
}

br_value br_swapped(br_importer *m, br_value x, size_t a, size_t b)
{
    size_t order[BR_MAX_RANK];
    for (size_t i = 0; i < BR_MAX_RANK; i++)
        order[i] = i == a ? b : i == b ? a : i;
    return a == b ? x : transposed(m, x, order);
}

static br_value transpose(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_list stated = br_read_list(m, "perm", BR_NO_INPUT);
    const size_t rank = x.shape.rank;
    size_t order[BR_MAX_RANK] = {0};
    if (stated.given && (stated.count != rank || br_axis_set(m, stated, rank) + 1 != 1u << rank))
        return br_refuse(m, "its order must name each axis once");
    for (size_t i = 0; i < rank; i++)
        order[i] = stated.given ? br_axis(m, stated.at[i], rank) : rank - 1 - i;
    return transposed(m, x, order);
}

br_value br_joined(br_importer *m, br_value a, br_value b, size_t axis)
{
    if (axis > 0 && !a.constant != !b.constant && a.shape.dim[0] != b.shape.dim[0]) {
        a = br_one_sample(m, a, b.shape.rank);
        b = br_one_sample(m, b, a.shape.rank);
    }
    br_value y = {a.shape, .integer = a.integer};
    y.shape.dim[axis] = b.shape.dim[axis];
    if (a.shape.rank != b.shape.rank ||
        memcmp(y.shape.dim, b.shape.dim, a.shape.rank * sizeof(size_t)) != 0)
        return br_refuse(m, "its inputs differ on another axis than the one that it joins");
    y.shape.dim[axis] += a.shape.dim[axis];
    if (!a.shape.dim[axis] || !b.shape.dim[axis])
        return a.shape.dim[axis] ? a : b;
    if (!a.constant || !b.constant) {
        const size_t first = br_view_along(m, a, axis), second = br_view_along(m, b, axis);
        return br_result_of(br_nn_concat(m->graph, first, second, 1), y.shape);
    }
    const size_t left = br_onnx_span(a.shape, axis, a.shape.rank);
    const size_t both = br_onnx_span(y.shape, axis, y.shape.rank);
    double *values = br_fill(m, &y);
    for (size_t i = 0, size = values ? br_onnx_size(y.shape) : 0; i < size; i++) {
        const size_t row = i / both, at = i % both;
        values[i] = at < left ? a.constant[row * left + at] : b.constant[i - (row + 1) * left];
    }
    return y;
}

static br_value concat(br_importer *m)
{
    br_value y = br_input(m, 0);
    const size_t axis = br_axis(m, br_whole(br_number(m, "axis", 0)), y.shape.rank);
    for (size_t i = 1; br_optional_input(m, i) && !m->graph->error.status; i++)
        y = br_joined(m, y, br_input(m, i), axis);
    return y;
}

const br_operator br_layout_operators[] = {
    {"Identity", 1, .build = identity},
    {"Dropout", 1, .build = dropout},
    {"Constant", 0, .build = constant},
    {"Cast", 1, .build = cast},
    {"CastLike", 2, .build = cast},
    {"Mod", 2, .build = modulo},
    {"Shape", 1, .build = shape, 0},
    {"Size", 1, .build = shape, 1},
    {"ConstantOfShape", 1, .build = constant_of_shape},
    {"Range", 3, .build = range},
    {"Reshape", 2, .build = reshape},
    {"Flatten", 1, .build = flatten},
    {"Squeeze", 1, .build = squeeze},
    {"Unsqueeze", 1, .build = unsqueeze},
    {"Expand", 2, .build = expand},
    {"Transpose", 1, .build = transpose},
    {"Concat", 1, .build = concat},
    {0},
};
