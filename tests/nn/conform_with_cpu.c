#include <stdlib.h>

#include "base/numeric.h"
#include "nn/directions/directions.h"
#include "nn/layers.h"
#include "nn/self_check.h"
#include "tests/nn/conformance.h"

/* The large cases have no kinks: among so many values, rounding would put one on the other side. */
static size_t tall_columns(br_graph *g)
{
    size_t x = br_nn_dense(g, NULL, br_nn_input(g, NULL, BR_SHAPE(70)), 37);
    x = br_nn_dropout(g, br_nn_batch_norm(g, NULL, x, 1e-3f, 0.1f), 0.2f);
    x = br_nn_add(g, x, br_nn_parameter(g, NULL, BR_SHAPE(37), 0, 1));
    return br_nn_softmax(g, br_nn_concat(g, x, br_nn_parameter(g, NULL, BR_SHAPE(40), 0, 1), 0));
}

static size_t wide_planes(br_graph *g)
{
    const br_window same = {{3, 3}, .before = {1, 1}, .after = {1, 1}};
    size_t x = br_nn_conv(g, NULL, br_nn_input(g, NULL, BR_SHAPE(1, 20, 45)), 9, same);
    x = br_nn_apply(g, BR_OP_TANH, br_nn_batch_norm(g, NULL, x, 1e-3f, 0.1f));
    return br_nn_conv(g, NULL, x, 2, (br_window){{3, 5}, .stride = {2, 3}});
}

static size_t many_probes(br_graph *g)
{
    const br_direction_grid grid = {72, 1, 128, 1};
    const size_t h = br_nn_input(g, NULL, BR_SHAPE(2, 72));
    const size_t probes =
        br_nn_phasor(g, br_nn_parameter(g, NULL, BR_SHAPE(34, 72), 0, 3), 0, 0.1f);
    const size_t values = br_nn_complex_product(g, NULL, probes, h, false);
    const size_t prior = br_nn_softmax(g, br_nn_parameter(g, NULL, BR_SHAPE(128), 0, 1));
    br_nn_minimise(
        g, br_nn_rate_loss(g, h, br_nn_complex_product(g, NULL, probes, values, true), 2, 1), 1);
    return br_nn_evidence(g, grid, probes, values, prior, 1, 1);
}

static const layer_case large_cases[] = {
    {"tall columns", tall_columns, 75, false},
    {"wide planes", wide_planes, 5, false},
    {"many probes", many_probes, 1, false},
};

static br_status compare_case(br_compute compute, const layer_case *c, br_error *err)
{
    br_graph *g = calloc(1, sizeof *g);
    if (!g)
        return br_fail(err, BR_MEMORY, "out of memory");
    const size_t y = c->build(g);
    const size_t gain = br_nn_parameter(g, "gain", g->nodes[y].shape, 1, 0.5f);
    const size_t target = br_nn_input(g, "target", g->nodes[y].shape);
    br_nn_output(g, y);
    br_nn_minimise(g, br_nn_squared_error(g, br_nn_multiply(g, y, gain), target), 1);
    const br_status status = br_backend_compare(compute.backend, g, c->rows, err);
    free(g);
    return status ? br_error_prefix(err, "%s, beside the CPU", c->name) : BR_OK;
}

br_status conform_with_cpu(br_compute compute, br_error *err)
{
    for (size_t i = 0; i < layer_case_count; i++)
        if (compare_case(compute, &layer_cases[i], err))
            return err->status;
    for (size_t i = 0; i < BR_COUNT(large_cases); i++)
        if (compare_case(compute, &large_cases[i], err))
            return err->status;
    return BR_OK;
}
