/* The paper's beamformer, from graph to inference. */
#include "base/geometry.h"
#include "base/rng.h"
#include "base/vector.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "nn/predictor.h"
#include "nn/trainer.h"
#include "tests/support/support.h"

enum { ELEMENTS = 16, USERS = 512 };

static void it_has_the_parameters_of_the_paper(void **state)
{
    (void)state;
    static br_graph graph;
    br_nn_hybrid(&graph, br_nn_input(&graph, "csi", BR_SHAPE(2, 64)), 64, 0.1f);
    assert_int_equal(graph.parameters, 186624);
    assert_int_equal(graph.multiply_adds, 184320);
}

static void draw_rays(br_rng *rng, br_cf channels[USERS][ELEMENTS])
{
    for (size_t user = 0; user < USERS; user++)
        br_array_response((br_geometry){ELEMENTS, 1, 0.5}, 2 * br_rng_uniform(rng) - 1, 0,
                          channels[user]);
}

static double mean_gain(const br_model *model, br_cf channels[USERS][ELEMENTS])
{
    static float weights[USERS][2][ELEMENTS];
    br_predictor *predictor;
    assert_ok(br_predictor_create((br_compute){0}, model, USERS, &predictor, err));
    assert_ok(br_predict(predictor, &(br_dataset){USERS, {{BR_C64, channels}}},
                         (float *[]){weights[0][0]}, err));
    br_predictor_destroy(predictor);
    double sum = 0;
    for (size_t user = 0; user < USERS; user++) {
        br_cf w[ELEMENTS];
        for (size_t i = 0; i < ELEMENTS; i++)
            w[i] = br_complex(weights[user][0][i], weights[user][1][i]);
        assert_near(br_energy(w, ELEMENTS), 1, 1e-5);
        sum += br_power(br_dot(channels[user], w, ELEMENTS));
    }
    return sum / USERS / ELEMENTS;
}

static void it_learns_to_steer_without_labels(void **state)
{
    (void)state;
    static br_graph graph;
    const size_t h = br_nn_random_phase(&graph, br_nn_input(&graph, "h", BR_SHAPE(2, ELEMENTS)));
    const size_t csi = br_nn_noise(&graph, "csi", h, 20, 20);
    const size_t w = br_nn_hybrid(&graph, csi, ELEMENTS, 0.05f);
    br_nn_minimise(&graph, br_nn_rate_loss(&graph, h, w, 1, 10), 1);

    static br_cf channels[USERS][ELEMENTS];
    br_rng rng = br_rng_stream(1, "rays");
    br_model *model, *network;
    draw_rays(&rng, channels);
    assert_ok(br_model_create(&graph, 1, &model, err));
    const br_training training = {
        {.rate = 3e-3f, .schedule = BR_SCHEDULE_COSINE}, .batch = 64, .epochs = 40};
    assert_ok(br_train((br_compute){0}, &training, &(br_dataset){USERS, {{BR_C64, channels}}},
                       &(br_member){.model = model}, 1, NULL, err));
    assert_ok(br_model_extract(model, &csi, 1, &w, 1, &network, err));
    draw_rays(&rng, channels);
    assert_between(mean_gain(network, channels), 0.8, 1); /* a random beam gets 1/16 */
    br_model_destroy(network);
    br_model_destroy(model);
}

/* The largest difference of one row's outputs that quantising and warming make, over their rms. */
static double change_by_quantising(size_t elements)
{
    static br_graph graph;
    static float x[2 * 1024], y[2][2 * 1024];
    br_rng rng = br_rng_stream(elements, "input");
    br_model *model;
    br_predictor *predictor;
    graph = (br_graph){0};
    br_nn_output(&graph, br_nn_hybrid(&graph, br_nn_input(&graph, "csi", BR_SHAPE(2, elements)),
                                      elements, 0));
    br_rng_normals(&rng, x, 2 * elements);
    assert_ok(br_model_create(&graph, 1, &model, err));
    assert_ok(br_predictor_create((br_compute){0}, model, 1, &predictor, err));
    for (size_t pass = 0; pass < 2; pass++) {
        assert_ok(
            br_predict(predictor, &(br_dataset){1, {{BR_F32, x}}}, (float *[]){y[pass]}, err));
        assert_ok(pass ? BR_OK : br_predictor_quantise(predictor, err));
        br_predictor_warm(predictor);
    }
    br_predictor_destroy(predictor);
    br_model_destroy(model);
    double most = 0;
    for (size_t i = 0; i < 2 * elements; i++) {
        assert_true(isfinite(y[1][i]));
        most = fmax(most, fabsf(y[1][i] - y[0][i]));
    }
    return most * sqrt((double)elements);
}

static void only_a_large_model_is_quantised_and_it_hardly_changes(void **state)
{
    (void)state;
    assert_true(change_by_quantising(64) == 0);
    assert_between(change_by_quantising(203), 1e-6, 3e-4);
    assert_between(change_by_quantising(1021), 3e-4,
                   0.05); /* in 8 bits; a 6-bit shifter errs more */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_the_parameters_of_the_paper),
        cmocka_unit_test(it_learns_to_steer_without_labels),
        cmocka_unit_test(only_a_large_model_is_quantised_and_it_hardly_changes),
    };
    return run_tests_in(tests);
}
