/* Building graphs, also from numbers that nobody checked, and cutting models apart. */
#include <string.h>

#include "base/rng.h"
#include "nn/arithmetic.h"
#include "nn/gradient.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "nn/predictor.h"
#include "tests/support/support.h"

static br_graph graph;

static size_t start(br_shape shape)
{
    memset(&graph, 0, sizeof graph);
    return br_nn_input(&graph, "x", shape);
}

static void assert_refused(const char *text)
{
    br_model *model;
    assert_fails(br_model_create(&graph, 0, &model, err), BR_INPUT, text);
}

static void the_first_mistake_is_reported_with_its_layer(void **state)
{
    (void)state;
    size_t x = start(BR_SHAPE(3, 4, 4));
    x = br_nn_conv(&graph, "wide", x, 2, (br_window){.kernel = {5, 5}});
    br_nn_output(&graph, br_nn_dense(&graph, "fc", br_nn_flatten(&graph, x), 0));
    assert_refused("layer 'wide' (conv): its window does not fit");
    br_nn_dense(&graph, "x", start(BR_SHAPE(3)), 2);
    assert_refused("another node has this name");
    br_nn_relu(&graph, start(BR_SHAPE(3)) + 1);
    assert_refused("does not come before it");
    br_nn_phase_only(&graph, start(BR_SHAPE(3, 4)));
    assert_refused("must be complex");
    br_nn_minimise(&graph, br_nn_relu(&graph, start(BR_SHAPE(3))), 1);
    assert_refused("one value a sample");
}

static void sizes_past_the_limits_are_refused(void **state)
{
    (void)state;
    start(BR_SHAPE(1 << 16, 1 << 16, 1 << 16, 1 << 16));
    assert_refused("more than 2^28 values");
    br_nn_dense(&graph, NULL, start(BR_SHAPE(1 << 20)), 1 << 20);
    assert_refused("more than 2^28 weights");
    br_nn_conv(&graph, NULL, start(BR_SHAPE(1, 4, 4)), 1,
               (br_window){.stride = {1 << 28, 1 << 28}});
    assert_refused("2^28");
    for (size_t i = 0, x = start(BR_SHAPE(1)); i < BR_NN_MAX_NODES; i++)
        x = br_nn_relu(&graph, x);
    assert_refused("more than 512 layers");
}

static br_node random_node(br_rng *rng)
{
    br_node node = {.op = (br_op)(1 + br_rng_below(rng, BR_OPS)), .reals = {0.5f, 0.5f}};
    for (size_t k = 0; k < BR_NODE_INPUTS; k++)
        node.from[k] = br_rng_below(rng, 2) ? graph.count - 1 : br_rng_below(rng, graph.count + 1);
    for (size_t i = 0; i < BR_NODE_INTS; i++)
        node.ints[i] = br_rng_below(rng, br_rng_below(rng, 8) ? 4 : 20);
    return node;
}

/* Adds the nodes that the graph takes, among random ones. */
static size_t grow(br_rng *rng)
{
    static const br_shape shapes[] = {{1, {6}}, {2, {2, 17}}, {3, {2, 3, 2}}, {3, {3, 5, 33}}};
    start(shapes[br_rng_below(rng, BR_COUNT(shapes))]);
    while (graph.count < 7) {
        const br_graph before = graph;
        br_graph_add(&graph, NULL, random_node(rng));
        if (graph.error.status || br_graph_size(&graph, graph.count - 1) > 2000)
            graph = before;
    }
    return graph.count - 1;
}

/* Under the sanitizers this also shows that no graph that is accepted reads or writes astray. */
static void folding_changes_no_random_graph(void **state)
{
    (void)state;
    static float x[2 * 3 * 5 * 33], dx[BR_COUNT(x)], plain[2 * 2000], folded[BR_COUNT(plain)];
    br_rng rng = br_rng_stream(1, "graphs");
    br_rng_normals(&rng, x, BR_COUNT(x));
    const br_dataset data = {2, {{BR_F32, x}}};
    for (size_t round = 0; round < 400; round++) {
        const size_t y = grow(&rng);
        br_nn_output(&graph, y);
        br_nn_minimise(&graph, br_nn_squared_error(&graph, y, br_nn_relu(&graph, y)), 1);
        br_model *model;
        br_predictor *predictor;
        br_gradients job = {.outputs = {plain}, .input_gradients = {dx}};
        assert_ok(br_model_create(&graph, round, &model, err));
        assert_ok(br_model_gradients((br_compute){0}, model, &data, &job, err));
        assert_ok(br_predictor_create((br_compute){0}, model, 1, &predictor, err));
        assert_ok(br_predict(predictor, &data, (float *[]){folded}, err));
        for (size_t i = 0; i < 2 * br_graph_size(&graph, y); i++)
            if (isfinite(plain[i]))
                assert_near(folded[i], plain[i], 1e-3 * (1 + fabsf(plain[i])));
        br_predictor_destroy(predictor);
        br_model_destroy(model);
    }
}

static void a_network_comes_out_of_its_training_graph(void **state)
{
    (void)state;
    const size_t h = start(BR_SHAPE(2, 8)),
                 probes = br_nn_constant(&graph, "probes", BR_SHAPE(2, 4, 8));
    const size_t y =
        br_nn_noise(&graph, "y", br_nn_complex_product(&graph, NULL, probes, h, false), 0, 0);
    const size_t w = br_nn_hybrid(&graph, y, 8, 0.1f), loss = br_nn_rate_loss(&graph, h, w, 1, 1);
    br_model *model, *network, *folded;
    assert_ok(br_model_create(&graph, 1, &model, err));
    assert_fails(br_model_extract(model, &y, 1, &loss, 1, &network, err), BR_INPUT,
                 "the input 'x'");
    assert_ok(br_model_extract(model, &y, 1, &w, 1, &network, err));
    assert_string_equal(network->graph.nodes[network->graph.inputs[0]].name, "y");
    assert_null(br_model_tensor(network, "probes.value", NULL));
    assert_memory_equal(network->weights, model->weights, graph.parameters * sizeof(float));
    assert_int_equal(br_model_adopt(model, network), br_graph_weights(&graph) - 64);

    assert_ok(br_model_fold(network, &folded, err));
    assert_null(br_model_tensor(folded, "bn1.scale", NULL));
    assert_int_equal(folded->graph.count, network->graph.count - 5); /* 3 dropouts, 2 norms */
    br_model_destroy(folded);
    br_model_destroy(network);
    br_model_destroy(model);
}

static void the_error_function_matches_libm(void **state)
{
    (void)state;
    for (int i = -60000; i <= 60000; i++) {
        const float x = (float)i * 1e-4f;
        assert_near(br_erf(x), erf((double)x), 4e-7);
    }
    assert_near(br_erf(1e-20f) / erf(1e-20), 1, 1e-6);
    assert_true(br_erf(-INFINITY) == -1 && br_erf(1e30f) == 1 && isnan(br_erf(NAN)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_function_matches_libm),
        cmocka_unit_test(the_first_mistake_is_reported_with_its_layer),
        cmocka_unit_test(sizes_past_the_limits_are_refused),
        cmocka_unit_test(folding_changes_no_random_graph),
        cmocka_unit_test(a_network_comes_out_of_its_training_graph),
    };
    return run_tests_in(tests);
}
