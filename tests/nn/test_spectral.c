/* Convolutions in the spectrum beside the plain sums, on batches and threads. */
#include "base/rng.h"
#include "nn/cpu/cpu.h"
#include "nn/gradient.h"
#include "nn/layers.h"
#include "nn/net.h"
#include "tests/nn/reference.h"
#include "tests/support/support.h"

#define TOLERANCE 1e-5

static float *normals(br_arena *arena, size_t count)
{
    float *values = BR_NEW(arena, float, count);
    br_rng rng = br_rng_stream(count, "values");
    br_rng_normals(&rng, values, count);
    return values;
}

enum { ROWS = 5 }; /* a whole chunk and a part */

/* The layers' cases check one row's gradients, and a batch's are their mean on any threads. */
static void check_gradients(const br_model *model, const float *x, br_arena *arena)
{
    const size_t count = model->graph.parameters, size = br_graph_size(&model->graph, 0);
    float *sum = BR_NEW(arena, float, count);
    br_gradients jobs[2];
    br_pool *pool;
    for (size_t i = 0; i < 2; i++)
        jobs[i] = (br_gradients){.weight_gradients = BR_NEW(arena, float, count)};
    for (size_t row = 0; row < ROWS; row++) {
        const br_dataset one = {1, {{BR_F32, x + row * size}}};
        assert_ok(br_model_gradients((br_compute){0}, model, &one, jobs, err));
        br_cpu_add(sum, jobs[0].weight_gradients, count);
    }
    const br_dataset all = {ROWS, {{BR_F32, x}}};
    assert_ok(br_pool_create(3, &pool, err) ||
              br_model_gradients((br_compute){NULL, pool}, model, &all, &jobs[0], err) ||
              br_model_gradients((br_compute){0}, model, &all, &jobs[1], err));
    assert_memory_equal(jobs[0].weight_gradients, jobs[1].weight_gradients, count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        assert_near(jobs[0].weight_gradients[i], sum[i] / ROWS,
                    TOLERANCE / 100); /* all are small */
    br_pool_destroy(pool);
}

static void check_spectral(br_shape input, size_t filters, br_window window)
{
    static br_graph g;
    g = (br_graph){0};
    const size_t y = br_nn_conv(&g, NULL, br_nn_input(&g, NULL, input), filters, window);
    br_nn_output(&g, y);
    br_nn_minimise(&g, br_nn_squared_error(&g, y, br_nn_affine(&g, y, 0, 0)), 1);
    br_net *net;
    assert_ok(br_net_create((br_compute){0}, &g, ROWS, 1, BR_NO_GRADIENTS, &net, err));
    assert_true(((br_cpu *)net->device)->work_size > 0); /* it does take that way */
    br_net_destroy(net);

    br_arena arena = {0};
    br_model *model;
    reference plain;
    assert_ok(br_model_create(&g, 1, &model, err));
    reference_create(&plain, model, ROWS, &arena);
    const float *x = normals(&arena, ROWS * br_shape_size(input));
    for (size_t i = 0; i < ROWS * br_shape_size(input); i++)
        plain.values[0][i] = x[i];
    reference_run(&plain);
    br_gradients job = {.outputs = {BR_NEW(&arena, float, ROWS *br_graph_size(&g, y))}};
    assert_ok(
        br_model_gradients((br_compute){0}, model, &(br_dataset){ROWS, {{BR_F32, x}}}, &job, err));
    for (size_t i = 0; i < ROWS * br_graph_size(&g, y); i++)
        assert_near(job.outputs[0][i], plain.values[y][i], TOLERANCE);
    check_gradients(model, x, &arena);
    br_model_destroy(model);
    br_arena_free(&arena);
}

static void convolutions_in_the_spectrum_are_the_plain_sums(void **state)
{
    (void)state;
    check_spectral(BR_SHAPE(3, 20, 21), 4,
                   (br_window){{13, 13}, .before = {6, 6}, .after = {6, 6}});
    check_spectral(BR_SHAPE(14, 21, 30), 15,
                   (br_window){{12, 6}, {2, 1}, {2, 3}, .before = {9, 0}, .after = {13, 2}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_in_the_spectrum_are_the_plain_sums),
    };
    return run_tests_in(tests);
}
