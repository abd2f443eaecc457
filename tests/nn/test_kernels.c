/* The CPU's fast kernels beside plain sums, to 1e-5, at sizes that the layers' cases leave out. */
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

static double entry(br_operand x, size_t row, size_t column)
{
    return x.transposed ? x.values[column * x.stride + row] : x.values[row * x.stride + column];
}

/* The bits of `form` turn a, turn b, and add to c. Each matrix has a column that it must skip. */
static void check_product(br_cpu *cpu, size_t m, size_t n, size_t k, unsigned form)
{
    br_arena arena = {0};
    const br_product p = {m,
                          n,
                          k,
                          {normals(&arena, (m + 1) * (k + 1)), 1 + (form & 1 ? m : k), form & 1},
                          {normals(&arena, (n + 1) * (k + 1)), 1 + (form & 2 ? k : n), form & 2},
                          normals(&arena, m * (n + 1)),
                          n + 1,
                          -1 / sqrtf((float)k),
                          form & 4};
    const float *before = normals(&arena, m * (n + 1));
    br_cpu_multiply(cpu, &p);
    for (size_t at = 0; at < m * (n + 1); at++) {
        const size_t i = at / (n + 1), j = at % (n + 1);
        double sum = p.add || j == n ? before[at] : 0;
        for (size_t term = 0; term < k && j < n; term++)
            sum += p.scale * entry(p.a, i, term) * entry(p.b, term, j);
        assert_near(p.c[at], sum, TOLERANCE);
    }
    br_arena_free(&arena);
}

static void products_of_any_shape_are_the_plain_sums(void **state)
{
    (void)state;
    static const size_t shapes[][3] = {{1, 1, 1}, {8, 83, 177}, {10, 64, 16}, {437, 67, 3}};
    br_cpu cpu = {0};
    for (size_t set = 0; (cpu.tiles = br_tiles_available(set)); set++)
        for (size_t i = 0; i < BR_COUNT(shapes); i++)
            for (unsigned form = 0; form < 8; form++)
                check_product(&cpu, shapes[i][0], shapes[i][1], shapes[i][2], form);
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
        cmocka_unit_test(products_of_any_shape_are_the_plain_sums),
        cmocka_unit_test(convolutions_in_the_spectrum_are_the_plain_sums),
    };
    return run_tests_in(tests);
}
