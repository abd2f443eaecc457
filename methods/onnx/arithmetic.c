/* Arithmetic and comparisons, value by value. */
#include "methods/onnx/importer.h"

#include <float.h>
#include <string.h>

static size_t from_end(br_onnx_shape shape, size_t back)
{
    return back < shape.rank ? shape.dim[shape.rank - 1 - back] : 1;
}

br_onnx_shape br_broadcast(br_importer *m, br_onnx_shape a, br_onnx_shape b)
{
    br_onnx_shape both = {.rank = br_max_size(a.rank, b.rank)};
    for (size_t back = 0; back < both.rank; back++) {
        const size_t i = from_end(a, back), j = from_end(b, back);
        if (i != j && i != 1 && j != 1)
            br_refuse(m, "axes of lengths %zu and %zu do not broadcast", i, j);
        both.dim[both.rank - 1 - back] = i == 1 ? j : i;
    }
    return both;
}

static double broadcast_at(br_value x, br_onnx_shape whole, size_t index)
{
    size_t at = 0;
    for (size_t back = 0, stride = 1; back < x.shape.rank; stride *= from_end(x.shape, back++)) {
        at += index % from_end(x.shape, back) * stride;
        index /= from_end(whole, back);
    }
    return x.constant[at];
}

br_value br_fold(br_importer *m, double (*fold)(const double *x), const br_value *x, size_t count)
{
    br_value y = {.integer = true};
    for (size_t k = 0; k < count; k++) {
        y.shape = br_broadcast(m, y.shape, x[k].shape);
        y.integer &= x[k].integer;
    }
    double *values = br_fill(m, &y), operands[3] = {0};
    for (size_t i = 0, size = values ? br_onnx_size(y.shape) : 0; i < size; i++) {
        for (size_t k = 0; k < count; k++)
            operands[k] = broadcast_at(x[k], y.shape, i);
        values[i] = y.integer ? trunc(fold(operands)) : (double)(float)fold(operands);
    }
    return y;
}

br_value br_one_sample(const br_importer *m, br_value x, size_t rank)
{
    if (!x.constant || x.shape.rank != rank || m->batch == 1 || x.shape.dim[0] != m->batch)
        return x;
    const size_t row = br_onnx_span(x.shape, 1, rank);
    if (!memcmp(x.constant, x.constant + row, (m->batch - 1) * row * sizeof(double)))
        x.shape.dim[0] = 1;
    return x;
}

br_value br_apply(br_importer *m, br_op op, br_value x)
{
    return br_result_of(br_nn_apply(m->graph, op, br_node_of(m, x)), x.shape);
}

static br_value line_of(br_importer *m, br_value x, double scale, double shift)
{
    return br_result_of(br_nn_affine(m->graph, br_node_of(m, x), (float)scale, (float)shift),
                        x.shape);
}

/* Adding -0 changes nothing, where adding 0 would change the sign of a zero. */
br_value br_affine(br_importer *m, br_value x, double scale, double shift)
{
    return scale == 1 && shift == 0 ? x : line_of(m, x, scale, shift == 0 ? -0.0 : shift);
}

static bool is_scalar(br_value x)
{
    return x.constant && br_onnx_size(x.shape) == 1;
}

static bool is_finite_scalar(br_value x)
{
    return is_scalar(x) && isfinite((float)*x.constant);
}

/* Neighbouring axes that broadcast alike become one, so that nn's four are enough. */
static br_value combine_views(br_importer *m, br_op op, br_value a, br_value b, br_onnx_shape both)
{
    br_shape left = {1, {1}}, right = left;
    int last = 0;
    for (size_t back = both.rank; back-- > 0;) {
        const size_t i = from_end(a.shape, back), j = from_end(b.shape, back);
        const int pattern = (i > 1) + 2 * (j > 1);
        if (pattern && last && pattern != last) {
            if (left.rank == BR_NN_MAX_RANK)
                return br_refuse(m, "it broadcasts over more than %d axes", BR_NN_MAX_RANK);
            left.dim[left.rank++] = right.dim[right.rank++] = 1;
        }
        left.dim[left.rank - 1] *= i;
        right.dim[right.rank - 1] *= j;
        last = pattern ? pattern : last;
    }
    if (br_shape_equal(left, right) && !a.constant)
        left = right = m->graph->nodes[a.node].shape;
    const size_t first = br_view(m, a, left), second = br_view(m, b, right);
    return br_result_of(br_nn_combine(m->graph, op, first, second), both);
}

br_value br_combine(br_importer *m, br_op op, br_value a, br_value b)
{
    a = b.shape.dim[0] == 1 ? br_one_sample(m, a, b.shape.rank) : a;
    b = a.shape.dim[0] == 1 ? br_one_sample(m, b, a.shape.rank) : b;
    const br_onnx_shape both = br_broadcast(m, a.shape, b.shape);
    br_value y;
    const bool adds = op == BR_OP_ADD || op == BR_OP_SUBTRACT;
    if (is_finite_scalar(b) && adds)
        y = line_of(m, a, 1, op == BR_OP_ADD ? *b.constant : -*b.constant);
    else if (is_finite_scalar(b) && op == BR_OP_MULTIPLY)
        y = br_affine(m, a, *b.constant, 0);
    else if (is_finite_scalar(a) && op == BR_OP_MULTIPLY)
        y = br_affine(m, b, *a.constant, 0);
    else if (is_finite_scalar(a) && adds)
        y = line_of(m, b, op == BR_OP_ADD ? 1 : -1, *a.constant);
    else
        y = combine_views(m, op, a, b, both);
    y.shape = both;
    return y;
}

br_value br_absolute(br_importer *m, br_value x)
{
    const size_t folded = br_nn_leaky_relu(m->graph, br_node_of(m, x), -1); /* keeps a -0 */
    return line_of(m, br_result_of(folded, x.shape), 1, 0);
}

static double fold_negate(const double *x)
{
    return -x[0];
}

static br_value negated(br_importer *m, br_value x)
{
    return x.constant ? br_fold(m, fold_negate, &x, 1) : br_affine(m, x, -1, 0);
}

/* max(a, b) for a sign of 1, and min(a, b) for -1. */
static br_value extreme_of(br_importer *m, br_value a, br_value b, int sign)
{
    return sign > 0 ? br_combine(m, BR_OP_MAXIMUM, a, b)
                    : negated(m, br_combine(m, BR_OP_MAXIMUM, negated(m, a), negated(m, b)));
}

br_value br_limit(br_importer *m, br_value x, double low, double high)
{
    if (low != -(double)INFINITY)
        x = low == 0 ? br_apply(m, BR_OP_RELU, x) : extreme_of(m, x, br_scalar(m, low), 1);
    return high == (double)INFINITY ? x : extreme_of(m, x, br_scalar(m, high), -1);
}

/* A limit that is left out is the largest float, so an infinity does not pass. */
static br_value clip(br_importer *m)
{
    double limits[] = {br_number(m, "min", -FLT_MAX), br_number(m, "max", FLT_MAX)};
    for (size_t i = 0; i < 2; i++) {
        const br_value *limit = br_optional_input(m, i + 1);
        if (limit && !is_scalar(*limit))
            return br_refuse(m, "its limits must be constant numbers");
        limits[i] = limit ? *limit->constant : limits[i];
    }
    return br_limit(m, br_input(m, 0), limits[0], limits[1]);
}

br_value br_pooled_maximum(br_importer *m, br_value largest)
{
    return br_limit(m, largest, -FLT_MAX, INFINITY);
}

static br_value extreme(br_importer *m)
{
    br_value y = br_input(m, 0);
    for (size_t i = 1; br_optional_input(m, i); i++)
        y = extreme_of(m, y, br_input(m, i), m->op->variant);
    return y;
}

bool br_takes_as_bias(br_importer *m, br_value x, br_value bias)
{
    const size_t units = from_end(x.shape, 0);
    const br_node *node = &m->graph->nodes[x.node];
    if (!x.sole || node->op != BR_OP_DENSE || node->ints[0] != units || m->tensors[x.node][1] ||
        !bias.constant || bias.shape.rank > x.shape.rank || from_end(bias.shape, 0) != units ||
        br_onnx_size(bias.shape) != units)
        return false;
    m->tensors[x.node][1] = bias.constant;
    return true;
}

static br_value binary(br_importer *m)
{
    const br_op op = (br_op)m->op->variant;
    br_value y = br_input(m, 0);
    if (op == BR_OP_DIVIDE && (y.integer || br_input(m, 1).integer))
        return br_refuse(m, "it divides integers that depend on the data");
    for (size_t i = 1; br_optional_input(m, i); i++)
        if (op != BR_OP_ADD || !br_takes_as_bias(m, y, br_input(m, i)))
            y = br_combine(m, op, y, br_input(m, i));
    return y;
}

static br_value power(br_importer *m)
{
    const br_value x = br_input(m, 0), stated = br_input(m, 1);
    if (!is_scalar(stated))
        return br_refuse(m, "its exponent must be a constant number");
    if (x.integer && (*stated.constant < 0 || *stated.constant != floor(*stated.constant)))
        return br_refuse(m, "it rounds data to integers");
    br_value y = *stated.constant == 2 ? br_combine(m, BR_OP_MULTIPLY, x, x)
                                       : br_combine(m, BR_OP_POWER, x, stated);
    y.shape = br_broadcast(m, x.shape, stated.shape);
    return y;
}

static br_value unary(br_importer *m)
{
    return br_apply(m, (br_op)m->op->variant, br_input(m, 0));
}

static br_value absolute(br_importer *m)
{
    return br_absolute(m, br_input(m, 0));
}

/* -x, or with a variant of 1, 1 - x. */
static br_value opposite(br_importer *m)
{
    return br_affine(m, br_input(m, 0), -1, m->op->variant);
}

static br_value reciprocal(br_importer *m)
{
    return br_combine(m, BR_OP_DIVIDE, br_scalar(m, 1), br_input(m, 0));
}

enum { GREATER = 1, LESS = 2, EQUAL = 4 }; /* bits */

static br_value compare(br_importer *m)
{
    const int kind = m->op->variant;
    const br_value a = br_input(m, kind & LESS ? 1 : 0), b = br_input(m, kind & LESS ? 0 : 1);
    br_value y = br_combine(m, kind & EQUAL ? BR_OP_EQUAL : BR_OP_GREATER, a, b);
    if (kind > EQUAL)
        y = br_combine(m, BR_OP_ADD, y, br_combine(m, BR_OP_GREATER, a, b));
    y.integer = true;
    return y;
}

br_value br_select(br_importer *m, br_value condition, br_value yes, br_value no)
{
    const br_value kept = br_combine(m, BR_OP_MASK, condition, yes);
    const br_value others = br_combine(m, BR_OP_MASK, br_affine(m, condition, -1, 1), no);
    return br_combine(m, BR_OP_MAXIMUM, kept, others);
}

static br_value signum(br_importer *m)
{
    const br_value x = br_input(m, 0), zero = br_scalar(m, 0);
    const br_value above = br_combine(m, BR_OP_GREATER, x, zero);
    const br_value sign =
        br_combine(m, BR_OP_SUBTRACT, above, br_combine(m, BR_OP_GREATER, zero, x));
    return br_select(m, br_combine(m, BR_OP_EQUAL, x, x), sign, x);
}

static br_value is_nan(br_importer *m)
{
    return br_affine(m, br_combine(m, BR_OP_EQUAL, br_input(m, 0), br_input(m, 0)), -1, 1);
}

/* ONNX Runtime turns a -0 of the first branch into 0, which a division would show. */
static br_value where(br_importer *m)
{
    return br_select(m, br_input(m, 0), line_of(m, br_input(m, 1), 1, 0), br_input(m, 2));
}

#define FOLD(name, formula)                                                                        \
    static double name(const double *x)                                                            \
    {                                                                                              \
        return formula;                                                                            \
    }

FOLD(fold_add, x[0] + x[1])
FOLD(fold_subtract, x[0] - x[1])
FOLD(fold_multiply, x[0] * x[1])
FOLD(fold_divide, x[0] / x[1])
FOLD(fold_power, pow(x[0], x[1]))
FOLD(fold_max, x[0] < x[1] || isnan(x[1]) ? x[1] : x[0])
FOLD(fold_min, x[0] > x[1] || isnan(x[1]) ? x[1] : x[0])
FOLD(fold_absolute, fabs(x[0]))
FOLD(fold_reciprocal, 1 / x[0])
FOLD(fold_root, sqrt(x[0]))
FOLD(fold_floor, floor(x[0]))
FOLD(fold_ceiling, ceil(x[0]))
FOLD(fold_equal, x[0] == x[1])
FOLD(fold_greater, x[0] > x[1])
FOLD(fold_less, x[0] < x[1])
FOLD(fold_at_least, x[0] >= x[1])
FOLD(fold_at_most, x[0] <= x[1])
FOLD(fold_not, x[0] == 0)
FOLD(fold_where, x[0] != 0 ? x[1] : x[2])

const br_operator br_pointwise_operators[] = {
    {"Add", 2, binary, BR_OP_ADD, fold_add},
    {"Sum", 1, binary, BR_OP_ADD, NULL},
    {"Sub", 2, binary, BR_OP_SUBTRACT, fold_subtract},
    {"Mul", 2, binary, BR_OP_MULTIPLY, fold_multiply},
    {"Div", 2, binary, BR_OP_DIVIDE, fold_divide},
    {"Pow", 2, power, 0, fold_power},
    {"Max", 2, extreme, 1, fold_max},
    {"Min", 2, extreme, -1, fold_min},
    {"Clip", 1, clip, 0, NULL},
    {"Neg", 1, opposite, 0, fold_negate},
    {"Abs", 1, absolute, 0, fold_absolute},
    {"Reciprocal", 1, reciprocal, 0, fold_reciprocal},
    {"Sqrt", 1, unary, BR_OP_SQRT, fold_root},
    {"Exp", 1, unary, BR_OP_EXP, NULL},
    {"Log", 1, unary, BR_OP_LOG, NULL},
    {"Sin", 1, unary, BR_OP_SIN, NULL},
    {"Cos", 1, unary, BR_OP_COS, NULL},
    {"Relu", 1, unary, BR_OP_RELU, NULL},
    {"Sigmoid", 1, unary, BR_OP_SIGMOID, NULL},
    {"Tanh", 1, unary, BR_OP_TANH, NULL},
    {"Atan", 1, unary, BR_OP_ATAN, NULL},
    {"Erf", 1, unary, BR_OP_ERF, NULL},
    {"Softplus", 1, unary, BR_OP_SOFTPLUS, NULL},
    {"Floor", 1, NULL, 0, fold_floor},
    {"Ceil", 1, NULL, 0, fold_ceiling},
    {"Equal", 2, compare, EQUAL, fold_equal},
    {"Greater", 2, compare, GREATER, fold_greater},
    {"Less", 2, compare, LESS, fold_less},
    {"GreaterOrEqual", 2, compare, GREATER | EQUAL, fold_at_least},
    {"LessOrEqual", 2, compare, LESS | EQUAL, fold_at_most},
    {"Sign", 1, signum, 0, NULL},
    {"IsNaN", 1, is_nan, 0, NULL},
    {"Not", 1, opposite, 1, fold_not},
    {"And", 2, binary, BR_OP_MULTIPLY, fold_multiply},
    {"Or", 2, extreme, 1, fold_max},
    {"Where", 3, where, 0, fold_where},
    {0},
};
