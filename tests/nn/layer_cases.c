#include "base/numeric.h"
#include "nn/directions/directions.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "tests/nn/conformance.h"

static size_t input(br_graph *g, br_shape shape)
{
    return br_nn_input(g, NULL, shape);
}

static size_t parameter(br_graph *g, br_shape shape)
{
    return br_nn_parameter(g, NULL, shape, 0, 1);
}

static size_t join(br_graph *g, size_t a, size_t b)
{
    a = br_nn_flatten(g, a);
    return br_nn_concat(g, a, br_nn_flatten(g, b), 0);
}

static size_t dense(br_graph *g)
{
    size_t x = br_nn_dense(g, NULL, input(g, BR_SHAPE(3, 7)), 19);
    x = br_nn_relu(g, br_nn_dense(g, NULL, br_nn_flatten(g, x), 16 * 21 + 3));
    return br_nn_dense(g, NULL, x, 5);
}

/* A norm folds backward into the first layer and forward into the third, but not past two readers.
 */
static size_t flat_norms(br_graph *g)
{
    size_t x =
        br_nn_batch_norm(g, NULL, br_nn_dense(g, NULL, input(g, BR_SHAPE(5)), 70), 1e-3f, 0.1f);
    x = br_nn_batch_norm(g, NULL, br_nn_prelu(g, NULL, x), 1e-3f, 0.1f);
    const size_t forked = br_nn_dense(g, NULL, br_nn_dropout(g, x, 0.3f), 6);
    x = br_nn_batch_norm(g, NULL, forked, 1e-3f, 0.1f);
    return join(g, br_nn_add(g, x, forked), br_nn_dense(g, NULL, x, 2));
}

static size_t image_norms(br_graph *g)
{
    size_t x = br_nn_affine(g, input(g, BR_SHAPE(3, 5, 7)), 1, 30);
    x = br_nn_relu(g, br_nn_batch_norm(g, NULL, x, 1e-5f, 0.1f));
    x = br_nn_leaky_relu(g, br_nn_batch_norm(g, NULL, x, 1e-5f, 0.1f), 0.1f);
    x = br_nn_prelu(g, NULL, br_nn_batch_norm(g, NULL, x, 1e-5f, 0.1f));
    return br_nn_batch_norm(g, NULL, br_nn_prelu(g, NULL, x), 1e-5f, 0.1f);
}

static size_t pointwise(br_graph *g)
{
    static const br_op ops[] = {BR_OP_RELU, BR_OP_SIGMOID, BR_OP_TANH, BR_OP_SIN,
                                BR_OP_COS,  BR_OP_ATAN,    BR_OP_ERF,  BR_OP_SOFTPLUS};
    const size_t x = input(g, BR_SHAPE(21)), wide = br_nn_affine(g, x, 6, 1);
    const size_t positive = br_nn_apply(g, BR_OP_EXP, x);
    size_t y = br_nn_leaky_relu(g, x, 0.2f);
    for (size_t i = 0; i < BR_COUNT(ops); i++)
        y = join(g, y, br_nn_apply(g, ops[i], wide));
    y = join(g, y, br_nn_apply(g, BR_OP_LOG, positive));
    y = join(g, y, br_nn_combine(g, BR_OP_POWER, positive, br_nn_apply(g, BR_OP_TANH, x)));
    y = join(g, y, br_nn_combine(g, BR_OP_EQUAL, x, x));
    const size_t kept =
        br_nn_combine(g, BR_OP_MASK, br_nn_combine(g, BR_OP_GREATER, wide, x), wide);
    y = join(g, y, br_nn_combine(g, BR_OP_MAXIMUM, kept, x));
    return join(g, y, br_nn_apply(g, BR_OP_SQRT, positive));
}

static size_t broadcasting(br_graph *g)
{
    size_t x = input(g, BR_SHAPE(3, 4, 5));
    x = br_nn_multiply(g, x, x);
    x = br_nn_add(g, x, parameter(g, BR_SHAPE(3, 1, 1)));
    x = br_nn_combine(g, BR_OP_SUBTRACT, input(g, BR_SHAPE(4, 1)), x);
    x = br_nn_multiply(g, parameter(g, BR_SHAPE(3, 1, 5)), x);
    x = br_nn_combine(g, BR_OP_DIVIDE, x, br_nn_apply(g, BR_OP_EXP, input(g, BR_SHAPE(1))));
    const size_t shared = br_nn_constant(g, NULL, BR_SHAPE(1));
    x = br_nn_add(g, x, br_nn_multiply(g, shared, parameter(g, BR_SHAPE(1))));
    const size_t rows = br_nn_sum(g, x, 1);
    return join(g, rows, br_nn_sum(g, x, 2));
}

static size_t rearranging(br_graph *g)
{
    size_t x = br_nn_slice(g, input(g, BR_SHAPE(3, 4, 5)), 1, 3, 7);
    x = br_nn_concat(g, x, parameter(g, BR_SHAPE(3, 7, 1)), 2);
    x = br_nn_reshape(g, br_nn_transpose(g, x, (size_t[]){2, 0, 1}), BR_SHAPE(2, 3, 3, 7));
    x = br_nn_slice(g, br_nn_transpose(g, x, (size_t[]){1, 3, 0, 2}), 3, 1, 2);
    return br_nn_concat(g, input(g, BR_SHAPE(3, 2, 2, 2)), x, 1);
}

static size_t attention(br_graph *g)
{
    const size_t x = br_nn_normalise(g, input(g, BR_SHAPE(4, 19)), 1, 2);
    const size_t scores = br_nn_matmul(g, x, br_nn_transpose(g, x, (size_t[]){1, 0}));
    size_t y = br_nn_matmul(g, br_nn_softmax(g, scores), x);
    y = br_nn_matmul(g, y, parameter(g, BR_SHAPE(19, 3)));
    return br_nn_normalise(g, br_nn_matmul(g, parameter(g, BR_SHAPE(2, 4)), y), 0, 1);
}

static size_t convolutions(br_graph *g)
{
    static const struct {
        size_t filters;
        br_window window;
    } all[] = {
        {6, {.kernel = {3, 3}, .before = {1, 1}, .after = {1, 1}}},
        {2, {.kernel = {3, 3}, .stride = {2, 2}, .after = {1, 1}}},
        {4, {.kernel = {2, 5}, .stride = {3, 2}, .before = {2, 0}, .after = {0, 3}}},
        {1, {.kernel = {1, 1}, .stride = {2, 3}}},
        {13, {.kernel = {2, 3}, .stride = {1, 4}, .dilation = {3, 2}, .before = {0, 7}}},
        {3, {.kernel = {6, 45}}},
    };
    const size_t x = input(g, BR_SHAPE(2, 6, 45));
    size_t y = br_nn_relu(g, br_nn_conv(g, NULL, x, 5, (br_window){0}));
    for (size_t i = 0; i < BR_COUNT(all); i++)
        y = join(g, y, br_nn_conv(g, NULL, x, all[i].filters, all[i].window));
    return y;
}

/* A convolution over a slice that wraps around the ends of [channels, length]. */
static size_t circular_conv(br_graph *graph, size_t x, size_t filters, size_t taps, size_t dilation)
{
    const size_t length = br_max_size(graph->nodes[x].shape.dim[1], 1);
    const size_t reach = (taps - 1) * br_max_size(dilation, 1);
    x = br_nn_slice(graph, x, 1, (length - reach / 2 % length) % length, length + reach);
    return br_nn_conv(graph, NULL, x, filters,
                      (br_window){.kernel = {1, taps}, .dilation = {1, dilation}});
}

static size_t circular(br_graph *g)
{
    const size_t x = circular_conv(g, input(g, BR_SHAPE(2, 24)), 8, 5, 1);
    return circular_conv(g, br_nn_leaky_relu(g, x, 0.1f), 1, 3, 50);
}

/* In inference each writes into the next one's planes, unless that has a stride above 2. */
static size_t chain_of_convolutions(br_graph *g)
{
    static const br_window windows[] = {
        {.kernel = {1, 2}},
        {.kernel = {3, 2}, .before = {2, 1}, .after = {0, 3}},
        {.kernel = {2, 2}, .stride = {1, 3}},
        {.kernel = {2, 3}, .dilation = {1, 2}, .before = {0, 4}},
    };
    size_t x = input(g, BR_SHAPE(1, 4, 32));
    for (size_t i = 0; i < BR_COUNT(windows); i++)
        x = br_nn_leaky_relu(g, br_nn_conv(g, NULL, x, 2 + i % 2, windows[i]), 0.3f);
    return x;
}

static size_t chain_with_strides(br_graph *g)
{
    static const br_window windows[] = {
        {.kernel = {1, 1}},
        {.kernel = {3, 3}, .stride = {2, 2}, .before = {1, 0}, .after = {1, 1}},
        {.kernel = {1, 3}, .stride = {1, 2}, .before = {0, 1}, .after = {0, 1}},
        {.kernel = {2, 2}, .stride = {2, 1}, .after = {1, 0}},
    };
    size_t x = input(g, BR_SHAPE(1, 5, 68));
    for (size_t i = 0; i < BR_COUNT(windows); i++)
        x = br_nn_leaky_relu(g, br_nn_conv(g, NULL, x, 2, windows[i]), 0.3f);
    return x;
}

/* The CPU's convolutions do these norms' work. The batch is large enough to be cut into pieces. */
static size_t normed_convolutions(br_graph *g)
{
    const br_window same = {.kernel = {3, 3}, .before = {1, 1}, .after = {1, 1}};
    const br_window strided = {.kernel = {3, 2}, .stride = {2, 3}};
    size_t x = br_nn_conv(g, NULL, br_nn_affine(g, input(g, BR_SHAPE(2, 24, 70)), 1, 3), 5, same);
    x = br_nn_conv(g, NULL, br_nn_batch_norm(g, NULL, x, 1e-5f, 0.1f), 5, same);
    x = br_nn_leaky_relu(g, br_nn_batch_norm(g, NULL, x, 1e-5f, 0.1f), 0.2f);
    const size_t forked = br_nn_conv(g, NULL, x, 2, strided);
    x = br_nn_relu(g, br_nn_batch_norm(g, NULL, forked, 1e-5f, 0.1f));
    return br_nn_add(g, br_nn_conv(g, NULL, x, 2, same), forked);
}

/* The CPU runs these in the spectrum, one with an even period and one with an odd. */
static size_t tall_windows(br_graph *g)
{
    const br_window same = {{11, 5}, .before = {5, 2}, .after = {5, 2}};
    const br_window uneven = {{12, 5}, .dilation = {1, 2}, .before = {6, 7}, .after = {5, 1}};
    const size_t x = br_nn_conv(g, NULL, input(g, BR_SHAPE(3, 9, 17)), 4, same);
    return br_nn_conv(g, NULL, br_nn_leaky_relu(g, x, 0.3f), 3, uneven);
}

static size_t pooling(br_graph *g)
{
    const size_t x = input(g, BR_SHAPE(2, 5, 9));
    const br_window padded = {{3, 2}, {2, 1}, .before = {1, 0}, .after = {2, 1}};
    size_t y = br_nn_max_pool(g, x, (br_window){.kernel = {2, 2}, .stride = {2, 2}});
    y = join(g, y, br_nn_max_pool(g, x, padded));
    y = join(g, y, br_nn_average_pool(g, x, false, padded));
    return join(g, y, br_nn_average_pool(g, x, true, padded));
}

static size_t two_rounds_of_probes(br_graph *g)
{
    const size_t h = br_nn_random_phase(g, input(g, BR_SHAPE(2, 18)));
    const size_t first = br_nn_phasor(g, br_nn_parameter(g, NULL, BR_SHAPE(3, 18), 0, 4), 0, 0.3f);
    size_t y = br_nn_noise(g, NULL, br_nn_complex_product(g, NULL, first, h, false), 0, 20);
    size_t w = br_nn_complex_product(g, NULL, first, y, true);
    const size_t second = br_nn_phasor(g, w, 0, 0.2f);
    y = br_nn_complex_product(g, NULL, second, h, false);
    w = br_nn_phase_only(g, br_nn_add(g, w, br_nn_complex_product(g, NULL, second, y, true)));
    br_nn_minimise(g, br_nn_rate_loss(g, h, w, 3, 4), 0.5f);
    return w;
}

static size_t rounded_phases(br_graph *g)
{
    return br_nn_phasor(g, br_nn_affine(g, input(g, BR_SHAPE(20)), 5, 0), 8, 1);
}

static size_t labels(br_graph *g)
{
    const size_t logits = br_nn_dense(g, NULL, input(g, BR_SHAPE(4)), 21);
    const size_t soft = br_nn_apply(g, BR_OP_SIGMOID, input(g, BR_SHAPE(21)));
    br_nn_minimise(g, br_nn_cross_entropy(g, logits, soft), 0.1f);
    const size_t hard = br_nn_cross_entropy(g, logits, br_nn_input(g, "class", BR_SHAPE(1)));
    br_nn_minimise(g, hard, 0.8f);
    return hard;
}

static size_t hybrid(br_graph *g)
{
    const size_t h = input(g, BR_SHAPE(2, 8)), w = br_nn_hybrid(g, h, 8, 0.1f);
    br_nn_minimise(g, br_nn_rate_loss(g, h, w, 1, 10), 1);
    return w;
}

static size_t lidar_cnn(br_graph *g)
{
    return br_nn_lidar_cnn(g, input(g, BR_SHAPE(1, 6, 36)), 7);
}

/* Each input comes both shared and by sample. */
static size_t directions(br_graph *g, br_direction_grid grid)
{
    const size_t n = grid.columns * grid.rows, count = grid.grid_columns * grid.grid_rows;
    const size_t values = input(g, BR_SHAPE(2, 3));
    const size_t prior = br_nn_softmax(g, parameter(g, BR_SHAPE(count)));
    const size_t belief = br_nn_softmax(g, input(g, BR_SHAPE(count)));
    const size_t aimed = br_nn_steer(g, grid, belief, parameter(g, BR_SHAPE(2, 3, count)));
    size_t y = br_nn_evidence(g, grid, parameter(g, BR_SHAPE(2, 3, n)), values, prior, 0.1f, 0);
    y = join(g, y, br_nn_evidence(g, grid, aimed, values, belief, 0.05f, 0.7f));
    y = join(g, y, br_nn_steer(g, grid, prior, input(g, BR_SHAPE(2, 1, count))));
    return join(g, y, br_nn_argument(g, input(g, BR_SHAPE(2, 2, 21))));
}

static size_t directions_of_a_line(br_graph *g)
{
    return directions(g, (br_direction_grid){10, 1, 64, 1});
}

static size_t directions_of_a_panel(br_graph *g)
{
    return directions(g, (br_direction_grid){3, 3, 32, 4});
}

const layer_case layer_cases[] = {
    {"dense", dense, 3, false},
    {"flat norms", flat_norms, 6, false},
    {"image norms", image_norms, 3, false},
    {"pointwise", pointwise, 3, false},
    {"broadcasting", broadcasting, 3, false},
    {"broadcasting on one row", broadcasting, 1, false},
    {"rearranging", rearranging, 2, false},
    {"attention", attention, 3, false},
    {"convolutions", convolutions, 2, false},
    {"circular", circular, 2, false},
    {"chain of convolutions", chain_of_convolutions, 3, false},
    {"chain with strides", chain_with_strides, 2, false},
    {"normed convolutions", normed_convolutions, 6, false},
    {"tall windows", tall_windows, 1, false},
    {"pooling", pooling, 2, false},
    {"two rounds of probes", two_rounds_of_probes, 4, false},
    {"probes on one row", two_rounds_of_probes, 1, false},
    {"dense on one row", dense, 1, false},
    {"rounded phases", rounded_phases, 2, true},
    {"labels", labels, 5, false},
    {"hybrid", hybrid, 8, false},
    {"lidar-cnn", lidar_cnn, 3, false},
    {"directions of a line", directions_of_a_line, 3, false},
    {"directions of a panel", directions_of_a_panel, 2, false},
};
const size_t layer_case_count = BR_COUNT(layer_cases);
