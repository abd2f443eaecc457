#include "tests/nn/reference.h"

#include "base/numeric.h"
#include "nn/arithmetic.h"
#include "nn/step.h"
#include "nn/window.h"

/* One row of one node. */
typedef struct {
    const reference *r;
    const br_node *node;
    size_t row, size;
    br_shape shape[2]; /* of the inputs */
    const double *x[2], *w, *fixed;
    uint64_t key;
} node_view;

typedef struct {
    size_t at[BR_NN_MAX_RANK];
} place;

static place place_of(br_shape shape, size_t index)
{
    place p = {0};
    for (size_t axis = shape.rank; axis-- > 0; index /= shape.dim[axis])
        p.at[axis] = index % shape.dim[axis];
    return p;
}

/* Input k at a place of `rank` axes, which is broadcast as in NumPy. */
static double input_at(const node_view *v, size_t k, place p, size_t rank)
{
    const br_shape shape = v->shape[k];
    size_t index = 0;
    for (size_t axis = 0; axis < shape.rank; axis++)
        index = index * shape.dim[axis] + p.at[rank - shape.rank + axis] % shape.dim[axis];
    return v->x[k][index];
}

static br_cd complex_at(const node_view *v, size_t k, size_t index)
{
    return v->x[k][index] + I * v->x[k][br_shape_size(v->shape[k]) / 2 + index];
}

static double product(const node_view *v, size_t i)
{
    const size_t inputs = v->shape[0].dim[v->shape[0].rank - 1];
    const size_t units = v->node->shape.dim[v->node->shape.rank - 1];
    const bool dense = v->node->op == BR_OP_DENSE;
    double sum = dense ? v->w[inputs * units + i % units] : 0;
    for (size_t k = 0; k < inputs; k++)
        sum += v->x[0][i / units * inputs + k] * (dense ? v->w : v->x[1])[k * units + i % units];
    return sum;
}

static double windowed(const node_view *v, size_t i)
{
    const br_sweep s = br_node_sweep(v->node, v->shape[0]);
    const br_window w = s.window;
    const place out = place_of(BR_SHAPE(v->node->shape.dim[0], s.out[0], s.out[1]), i);
    const bool conv = v->node->op == BR_OP_CONV;
    const size_t taps = w.kernel[0] * w.kernel[1], f = out.at[0];
    double sum = 0, largest = -INFINITY, count = 0;
    for (size_t c = conv ? 0 : f; c < (conv ? s.channels : f + 1); c++) {
        for (size_t tap = 0; tap < taps; tap++) {
            const size_t y = out.at[1] * w.stride[0] + tap / w.kernel[1] * w.dilation[0];
            const size_t x = out.at[2] * w.stride[1] + tap % w.kernel[1] * w.dilation[1];
            if (y - w.before[0] >= s.in[0] || x - w.before[1] >= s.in[1])
                continue;
            const double value =
                v->x[0][(c * s.in[0] + y - w.before[0]) * s.in[1] + x - w.before[1]];
            sum += conv ? value * v->w[(f * s.channels + c) * taps + tap] : value;
            largest = value > largest ? value : largest;
            count++;
        }
    }
    if (conv)
        return sum + v->w[v->node->ints[0] * s.channels * taps + f];
    return v->node->op == BR_OP_MAX_POOL ? largest
                                         : sum / (v->node->ints[0] ? (double)taps : count);
}

static void batch_norm(const node_view *v, double *y)
{
    const size_t channels = v->shape[0].dim[0], plane = v->size / channels;
    const size_t count = v->r->rows * plane;
    for (size_t c = 0; c < channels; c++) {
        double mean = v->fixed[c], variance = v->fixed[channels + c], sum = 0, squares = 0;
        for (size_t i = 0; i < count; i++) {
            const double x = v->x[0][i / plane * v->size + c * plane + i % plane];
            sum += x, squares += x * x;
        }
        if (v->r->training) {
            mean = sum / (double)count;
            variance = squares / (double)count - mean * mean;
        }
        for (size_t i = 0; i < count; i++) {
            const size_t at = i / plane * v->size + c * plane + i % plane;
            y[at] = v->w[c] * (v->x[0][at] - mean) / sqrt(variance + v->node->reals[0]) +
                    v->w[channels + c];
        }
    }
}

static double rearranged(const node_view *v, size_t i)
{
    const size_t *ints = v->node->ints, axis = ints[0], rank = v->node->shape.rank;
    place p = place_of(v->node->shape, i), source = {0};
    double sum = 0;
    switch (v->node->op) {
    case BR_OP_SLICE:
        p.at[axis] += ints[1];
        return input_at(v, 0, p, rank);
    case BR_OP_CONCAT:
        if (p.at[axis] < v->shape[0].dim[axis])
            return input_at(v, 0, p, rank);
        p.at[axis] -= v->shape[0].dim[axis];
        return input_at(v, 1, p, rank);
    case BR_OP_SUM:
        for (; p.at[axis] < v->shape[0].dim[axis]; p.at[axis]++)
            sum += input_at(v, 0, p, rank);
        return sum;
    default:
        for (size_t a = 0; a < rank; a++)
            source.at[ints[a]] = p.at[a];
        return input_at(v, 0, source, rank);
    }
}

static double combined(const node_view *v, size_t i)
{
    const place p = place_of(v->node->shape, i);
    const double a = input_at(v, 0, p, v->node->shape.rank);
    const double b = input_at(v, 1, p, v->node->shape.rank);
    const br_op op = v->node->op;
    return op == BR_OP_ADD        ? a + b
           : op == BR_OP_POWER    ? pow(a, b)
           : op == BR_OP_MAXIMUM  ? fmax(a, b)
           : op == BR_OP_GREATER  ? a > b
           : op == BR_OP_EQUAL    ? a == b
           : op == BR_OP_MASK     ? (a != 0 ? b : -(double)INFINITY)
           : op == BR_OP_SUBTRACT ? a - b
           : op == BR_OP_DIVIDE   ? a / b
                                  : a * b;
}

static double normalised(const node_view *v, size_t i)
{
    const br_shape shape = v->node->shape;
    const bool softmax = v->node->op == BR_OP_SOFTMAX;
    const size_t run =
        br_shape_span(shape, softmax ? shape.rank - 1 : v->node->ints[0], shape.rank);
    double sum = 0;
    for (const double *x = v->x[0] + i / run * run; x < v->x[0] + (i / run + 1) * run; x++)
        sum += softmax ? exp(*x) : *x * *x;
    return softmax ? exp(v->x[0][i]) / sum : v->x[0][i] * sqrt(v->node->reals[0] / sum);
}

static br_cd complex_product(const node_view *v, size_t i)
{
    const size_t columns = v->shape[0].dim[2];
    br_cd sum = 0;
    for (size_t k = 0; k < v->shape[1].dim[1]; k++)
        sum += complex_at(v, 1, k) * (v->node->ints[0] ? conj(complex_at(v, 0, k * columns + i))
                                                       : complex_at(v, 0, i * columns + k));
    return sum;
}

/* The random layers share their draws, and only those, with the back ends. */
static br_cd complex_value(const node_view *v, size_t i)
{
    const float *reals = v->node->reals;
    const double step = 2 * BR_PI / (double)v->node->ints[0],
                 uniform = br_row_uniform(v->key, v->row);
    float re, im;
    switch (v->node->op) {
    case BR_OP_PHASE_ONLY:
        return cexp(I * carg(complex_at(v, 0, i))) / sqrt((double)v->size / 2);
    case BR_OP_PHASOR:
        return reals[0] * cexp(I * (isinf(step) ? v->x[0][i] : step * round(v->x[0][i] / step)));
    case BR_OP_RANDOM_PHASE:
        return complex_at(v, 0, i) * (v->r->training ? cexp(2 * BR_PI * I * (uniform - 0.5)) : 1);
    case BR_OP_NOISE:
        br_rng_normal_pair(br_rng_bits_at(v->key, v->row * v->size / 2 + i), &re, &im);
        const double variance = br_db_to_power(-reals[0] - uniform * (reals[1] - reals[0]));
        return complex_at(v, 0, i) + (v->r->training ? sqrt(variance / 2) * (re + I * im) : 0);
    default:
        return complex_product(v, i);
    }
}

static double rate_loss(const node_view *v)
{
    const size_t users = v->node->ints[0], count = br_shape_size(v->shape[0]) / 2 / users;
    double sum = 0;
    for (size_t k = 0; k < users; k++) {
        double wanted = 0, unwanted = 1 / (double)v->node->reals[0];
        for (size_t j = 0; j < users; j++) {
            br_cd gain = 0;
            for (size_t i = 0; i < count; i++)
                gain += complex_at(v, 0, k * count + i) * complex_at(v, 1, j * count + i);
            *(j == k ? &wanted : &unwanted) += cabs(gain) * cabs(gain);
        }
        sum += log2(1 + wanted / unwanted);
    }
    return -sum / (double)users;
}

static double supervised_loss(const node_view *v)
{
    const size_t count = br_shape_size(v->shape[0]);
    double total = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        total += exp(v->x[0][i]);
    if (v->node->op == BR_OP_CROSS_ENTROPY && br_shape_size(v->shape[1]) == 1)
        return -log(exp(v->x[0][lround(v->x[1][0])]) / total);
    for (size_t i = 0; i < count; i++)
        sum += v->node->op == BR_OP_CROSS_ENTROPY ? -v->x[1][i] * log(exp(v->x[0][i]) / total)
                                                  : pow(v->x[0][i] - v->x[1][i], 2) / (double)count;
    return sum;
}

static double pointwise(const node_view *v, size_t i)
{
    static double (*const functions[BR_OPS])(double) = {
        [BR_OP_TANH] = tanh, [BR_OP_SIN] = sin,   [BR_OP_COS] = cos,   [BR_OP_EXP] = exp,
        [BR_OP_LOG] = log,   [BR_OP_SQRT] = sqrt, [BR_OP_ATAN] = atan, [BR_OP_ERF] = erf,
    };
    const double x = v->x[0][i], a = v->node->reals[0];
    switch (v->node->op) {
    case BR_OP_RESHAPE:
        return x;
    case BR_OP_RELU:
    case BR_OP_LEAKY_RELU:
        return x < 0 ? a * x : x;
    case BR_OP_PRELU:
        return x < 0 ? v->w[i / (v->size / v->node->shape.dim[0])] * x : x;
    case BR_OP_SIGMOID:
        return 1 / (1 + exp(-x));
    case BR_OP_SOFTPLUS:
        return log1p(exp(x));
    case BR_OP_AFFINE:
        return a * x + v->node->reals[1];
    case BR_OP_DROPOUT:
        if (!v->r->training)
            return x;
        return br_dropout_factor(v->key, (uint32_t)(v->row * v->size + i), (float)a) > 0
                   ? x / (1 - a)
                   : 0;
    default:
        return functions[v->node->op] ? functions[v->node->op](x) : NAN;
    }
}

static double value(const node_view *v, size_t i)
{
    switch (v->node->op) {
    case BR_OP_PARAMETER:
        return v->w[i];
    case BR_OP_CONSTANT:
        return v->fixed[i];
    case BR_OP_DENSE:
    case BR_OP_MATMUL:
        return product(v, i);
    case BR_OP_CONV:
    case BR_OP_MAX_POOL:
    case BR_OP_AVERAGE_POOL:
        return windowed(v, i);
    case BR_OP_SLICE:
    case BR_OP_CONCAT:
    case BR_OP_SUM:
    case BR_OP_TRANSPOSE:
        return rearranged(v, i);
    case BR_OP_ADD:
    case BR_OP_SUBTRACT:
    case BR_OP_MULTIPLY:
    case BR_OP_DIVIDE:
    case BR_OP_POWER:
    case BR_OP_MAXIMUM:
    case BR_OP_GREATER:
    case BR_OP_EQUAL:
    case BR_OP_MASK:
        return combined(v, i);
    case BR_OP_NORMALISE:
    case BR_OP_SOFTMAX:
        return normalised(v, i);
    case BR_OP_PHASE_ONLY:
    case BR_OP_PHASOR:
    case BR_OP_RANDOM_PHASE:
    case BR_OP_NOISE:
    case BR_OP_COMPLEX_PRODUCT:
        return i < v->size / 2 ? creal(complex_value(v, i))
                               : cimag(complex_value(v, i - v->size / 2));
    case BR_OP_RATE_LOSS:
        return rate_loss(v);
    case BR_OP_CROSS_ENTROPY:
    case BR_OP_SQUARED_ERROR:
        return supervised_loss(v);
    default:
        return pointwise(v, i);
    }
}

static node_view view_of(const reference *r, size_t n, size_t row)
{
    const br_node *node = &r->graph->nodes[n];
    node_view v = {r, node, row, br_shape_size(node->shape), .w = r->weights + node->parameters};
    v.fixed = r->weights + r->graph->parameters + node->fixed;
    v.key = br_step_key(&(br_step){.key = r->seed}, n);
    for (size_t k = 0; k < 2; k++) {
        v.shape[k] = r->graph->nodes[node->from[k]].shape;
        v.x[k] = r->values[node->from[k]] + row * br_shape_size(v.shape[k]);
    }
    return v;
}

double reference_run(reference *r)
{
    double loss = 0;
    for (size_t n = 0; n < r->graph->count; n++) {
        const br_node *node = &r->graph->nodes[n];
        for (size_t row = 0; row < r->rows && node->op != BR_OP_INPUT; row++) {
            const node_view v = view_of(r, n, row);
            double *y = r->values[n] + row * v.size;
            if (reference_directions(r, node, row, y))
                continue;
            if (node->op == BR_OP_BATCH_NORM && row == 0)
                batch_norm(&v, y);
            for (size_t i = 0; i < v.size && node->op != BR_OP_BATCH_NORM; i++)
                y[i] = value(&v, i);
            loss += node->loss_weight != 0 ? node->loss_weight * y[0] / (double)r->rows : 0;
        }
    }
    return loss;
}

void reference_create(reference *r, const br_model *model, size_t rows, br_arena *arena)
{
    *r = (reference){.graph = &model->graph, .rows = rows};
    r->weights = BR_NEW(arena, double, br_graph_weights(r->graph));
    for (size_t i = 0; r->weights && i < br_graph_weights(r->graph); i++)
        r->weights[i] = model->weights[i];
    for (size_t n = 0; n < r->graph->count; n++)
        r->values[n] = BR_NEW(arena, double, br_graph_size(r->graph, n) * rows);
}
