/* The LIDAR paper's networks, and a third party's Keras weights for the small one. */
#include <stdio.h>

#include "formats/npz.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "nn/predictor.h"
#include "tests/support/support.h"

enum { CELLS = 20 * 200, LEVELS = 10, CLASSES = 256, GOLDEN_ROWS = 64 };

static void they_have_the_published_sizes(void **state)
{
    (void)state;
    static br_graph small, large;
    br_nn_lidar_cnn(&small, br_nn_input(&small, "grid", BR_SHAPE(1, 20, 200)), CLASSES);
    assert_int_equal(small.parameters, 7462);
    assert_int_equal(small.fixed, 52);
    assert_int_equal(small.multiply_adds, 1597971);
    br_nn_lidar_baseline(&large, br_nn_input(&large, "grid", BR_SHAPE(LEVELS, 20, 200)), CLASSES);
    assert_int_equal(large.parameters, 403677);
    assert_int_equal(large.multiply_adds, 513916000);
}

/* Keras keeps a convolution's weights as [taps, inputs, filters]. */
static void load(br_model *model, const char *path, const char *const names[2], int layer)
{
    char ours[32], theirs[32];
    snprintf(ours, sizeof ours, names[0], layer);
    snprintf(theirs, sizeof theirs, names[1], layer);
    br_tensor tensor;
    br_weight_tensor found;
    assert_ok(br_npz_read(path, theirs, &tensor, err));
    float *to = br_model_tensor(model, ours, &found);
    const size_t count = br_tensor_count(&tensor), *dim = found.shape.dim;
    assert_int_equal(count, br_shape_size(found.shape));
    for (size_t i = 0; i < count; i++) {
        const size_t at =
            found.shape.rank < 4 ? i : (i % 9 * dim[1] + i / 9 % dim[1]) * dim[0] + i / 9 / dim[1];
        to[i] = ((const float *)tensor.data)[at];
    }
    br_tensor_free(&tensor);
}

static br_model *keras_model(const char *path)
{
    static const char *const names[][2] = {
        {"fc%d.weight", "fc%d_kernel"},     {"fc%d.bias", "fc%d_bias"},
        {"conv%d.weight", "conv%d_kernel"}, {"conv%d.bias", "conv%d_bias"},
        {"bn%d.scale", "bn%d_gamma"},       {"bn%d.shift", "bn%d_beta"},
        {"bn%d.mean", "bn%d_mean"},         {"bn%d.variance", "bn%d_var"},
        {"prelu%d.slope", "prelu%d"},
    };
    static br_graph graph;
    const size_t grid = br_nn_input(&graph, "grid", BR_SHAPE(1, 20, 200));
    br_nn_output(&graph, br_nn_lidar_cnn(&graph, grid, CLASSES));
    br_model *model;
    assert_ok(br_model_create(&graph, 0, &model, err));
    for (size_t i = 0; i < BR_COUNT(names); i++)
        for (int layer = 0; layer < (i < 2 ? 2 : 6); layer++)
            load(model, path, names[i], layer);
    return model;
}

/* From above, the base station (-1) hides the vehicle (-2), which hides an obstacle (1). */
static int8_t top_view(const int8_t *column)
{
    int8_t cell = 0;
    for (size_t level = 0; level < LEVELS && cell != -1; level++)
        if (column[level] < 0 || cell == 0)
            cell = column[level];
    return cell;
}

static void the_keras_weights_give_their_logits(void **state)
{
    (void)state;
    const char *path = test_data("raymobtime/paper_net_weights_and_logits.npz");
    static int8_t grids[GOLDEN_ROWS * CELLS];
    static float logits[GOLDEN_ROWS * CLASSES];
    br_tensor cubes, golden;
    assert_ok(br_npz_read(test_data("raymobtime/s010.npz"), "LIDAR", &cubes, err));
    for (size_t i = 0; i < BR_COUNT(grids); i++)
        grids[i] = top_view((const int8_t *)cubes.data + i * LEVELS);
    br_tensor_free(&cubes);

    br_model *model = keras_model(path);
    br_predictor *predictor;
    assert_ok(br_predictor_create((br_compute){0}, model, GOLDEN_ROWS, &predictor, err));
    assert_ok(br_predict(predictor, &(br_dataset){GOLDEN_ROWS, {{BR_I8, grids}}},
                         (float *[]){logits}, err));
    assert_ok(br_npz_read(path, "logits_s010_first64", &golden, err));
    for (size_t i = 0; i < BR_COUNT(logits); i++)
        assert_near(logits[i], ((const float *)golden.data)[i], 1e-4);
    br_tensor_free(&golden);
    br_predictor_destroy(predictor);
    br_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_have_the_published_sizes),
        cmocka_unit_test(the_keras_weights_give_their_logits),
    };
    return run_tests_in(tests);
}
