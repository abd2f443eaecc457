/* Threads, stopping, faults and random draws in training and inference. */
#include <string.h>

#include "base/rng.h"
#include "base/stats.h"
#include "nn/gradient.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "nn/predictor.h"
#include "nn/step.h"
#include "nn/trainer.h"
#include "tests/support/allocations.h"
#include "tests/support/support.h"

enum { ROWS = 32, CELLS = 20 * 200 };

static br_graph graph;
static float x[ROWS * CELLS];
static int32_t labels[ROWS];
static const br_dataset data = {ROWS, {{BR_F32, x}, {BR_I32, labels}}};

/* Both are large enough for their kernels to be cut into pieces. */
static br_model *new_model(bool selector)
{
    br_rng rng = br_rng_stream(1, "data");
    br_rng_normals(&rng, x, BR_COUNT(x));
    for (size_t row = 0; row < ROWS; row++)
        labels[row] = (int32_t)br_rng_below(&rng, 4);
    br_graph *g = memset(&graph, 0, sizeof graph);
    const size_t in = br_nn_input(g, "x", selector ? BR_SHAPE(1, 20, 200) : BR_SHAPE(2, 64));
    const size_t y = selector ? br_nn_lidar_cnn(g, in, 4) : br_nn_hybrid(g, in, 64, 0.1f);
    br_nn_output(g, y);
    br_nn_minimise(g,
                   selector ? br_nn_cross_entropy(g, y, br_nn_input(g, "class", BR_SHAPE(1)))
                            : br_nn_rate_loss(g, in, y, 1, 10),
                   1);
    br_model *model;
    assert_ok(br_model_create(g, 1, &model, err));
    return model;
}

static br_status train(br_model *model, br_pool *pool, br_training training,
                       const br_monitor *monitor, br_error *err)
{
    return br_train((br_compute){NULL, pool}, &training, &data, &(br_member){.model = model}, 1,
                    monitor, err);
}

static void no_result_depends_on_the_threads(void **state)
{
    (void)state;
    for (int selector = 0; selector < 2; selector++) {
        static float outputs[2][ROWS * 128];
        br_model *models[2];
        for (size_t i = 0; i < 2; i++) {
            br_pool *pool;
            br_predictor *predictor;
            models[i] = new_model(selector);
            assert_ok(br_pool_create(1 + 2 * i, &pool, err));
            assert_ok(train(models[i], pool,
                            (br_training){.batch = selector ? 16 : 520, .steps = 2}, NULL, err));
            assert_ok(
                br_predictor_create((br_compute){NULL, pool}, models[i], ROWS, &predictor, err));
            assert_ok(br_predict(predictor, &data, (float *[]){outputs[i]}, err));
            br_predictor_destroy(predictor);
            br_pool_destroy(pool);
        }
        assert_memory_equal(models[0]->weights, models[1]->weights,
                            br_graph_weights(&graph) * sizeof(float));
        assert_memory_equal(outputs[0], outputs[1], sizeof outputs[0]);
        br_model_destroy(models[0]);
        br_model_destroy(models[1]);
    }
}

/* The weights and loss of three steps with every kind of random layer. */
static br_model *train_noisy(bool sliced, size_t threads, double *loss)
{
    br_model_destroy(new_model(false)); /* for its data */
    br_model *model;
    graph = (br_graph){0};
    const size_t h = br_nn_random_phase(&graph, br_nn_input(&graph, "h", BR_SHAPE(2, 64)));
    size_t w = br_nn_flatten(&graph, br_nn_noise(&graph, NULL, h, 0, 20));
    w = br_nn_dense(&graph, "fc", br_nn_dropout(&graph, w, 0.3f), 128);
    w = br_nn_reshape(&graph, w, BR_SHAPE(2, 64));
    br_nn_minimise(&graph, br_nn_rate_loss(&graph, h, w, 1, 10), 1);
    br_pool *pool;
    br_trainer *trainer;
    const br_training training = {{BR_SGD, .rate = 1}, 128, .steps = 3, .sliced = sliced};
    assert_ok(br_model_create(&graph, 1, &model, err));
    assert_ok(br_pool_create(threads, &pool, err));
    assert_ok(br_trainer_create((br_compute){NULL, pool}, &training, &data,
                                &(br_member){model, .seed = 1}, 1, &trainer, err));
    assert_ok(br_trainer_run(trainer, 3, NULL, err));
    *loss = br_trainer_loss(trainer, 0);
    br_trainer_destroy(trainer);
    br_pool_destroy(pool);
    return model;
}

static void slices_train_as_the_whole_batch_does_on_any_threads(void **state)
{
    (void)state;
    double losses[3];
    br_model *models[] = {train_noisy(false, 1, &losses[0]), train_noisy(true, 1, &losses[1]),
                          train_noisy(true, 3, &losses[2])};
    const size_t bytes = graph.parameters * sizeof(float);
    assert_near(losses[1], losses[0], 1e-5);
    for (size_t i = 0; i < graph.parameters; i++)
        assert_near(models[1]->weights[i], models[0]->weights[i], 1e-5);
    assert_memory_not_equal(models[0]->weights, models[1]->weights, bytes); /* or none was cut */
    assert_memory_equal(models[1]->weights, models[2]->weights, bytes);
    for (size_t i = 0; i < BR_COUNT(models); i++)
        br_model_destroy(models[i]);
}

static void inference_allocates_nothing_and_passes_nan_on(void **state)
{
    (void)state;
    for (int selector = 0; selector < 2; selector++) {
        br_model *model = new_model(selector);
        br_predictor *predictor;
        float y[128];
        assert_ok(br_predictor_create((br_compute){0}, model, 1, &predictor, err));
        const size_t before = test_allocations();
        x[100] = NAN;
        assert_ok(br_predict(predictor, &(br_dataset){1, {{BR_F32, x}}}, (float *[]){y}, err));
        assert_true(isnan(y[0]));
        x[100] = 0;
        assert_ok(br_predict(predictor, &(br_dataset){1, {{BR_F32, x}}}, (float *[]){y}, err));
        assert_true(isfinite(y[0]));
        assert_int_equal(test_allocations(), before);
        br_predictor_destroy(predictor);
        br_model_destroy(model);
    }
}

static bool stop_at_once(void *user)
{
    (void)user;
    return true;
}

static void a_stopped_job_keeps_its_work(void **state)
{
    (void)state;
    br_model *stopped = new_model(false), *one_step = new_model(false);
    const br_monitor monitor = {.should_stop = stop_at_once};
    assert_fails(train(stopped, NULL, (br_training){.batch = 8, .steps = 1000000}, &monitor, err),
                 BR_STOPPED, "");
    assert_ok(train(one_step, NULL, (br_training){.batch = 8, .steps = 1}, NULL, err));
    assert_memory_equal(stopped->weights, one_step->weights,
                        br_graph_weights(&graph) * sizeof(float));
    br_model_destroy(stopped);
    br_model_destroy(one_step);
}

static void bad_data_and_settings_leave_the_model_alone(void **state)
{
    (void)state;
    br_model *model = new_model(true), *original = new_model(true);
    const br_training good = {.batch = 4, .epochs = 1};
    assert_fails(train(model, NULL, (br_training){.batch = 4}, NULL, err), BR_INPUT, "epochs");
    assert_fails(train(model, NULL, (br_training){.epochs = 1}, NULL, err), BR_INPUT,
                 "a batch of 0");
    assert_fails(train(model, NULL, (br_training){{.rate = NAN}, 4, .epochs = 1}, NULL, err),
                 BR_INPUT, "optimiser");
    assert_fails(br_train((br_compute){0}, &good, &data,
                          &(br_member){model, 0, (size_t[]){ROWS}, 1}, 1, NULL, err),
                 BR_INPUT, "sample 32");
    labels[5] = 4;
    assert_fails(train(model, NULL, good, NULL, err), BR_INPUT, "sample 5 has 4 as 'class'");
    labels[5] = 0, x[9] = INFINITY;
    assert_fails(train(model, NULL, good, NULL, err), BR_INPUT, "no longer finite");
    assert_memory_equal(model->weights, original->weights,
                        br_graph_weights(&graph) * sizeof(float));
    br_model_destroy(model);
    br_model_destroy(original);
}

static void each_epoch_takes_each_row_once_in_a_new_order(void **state)
{
    (void)state;
    for (uint64_t count = 1; count < 70; count++) {
        br_step step = {.key = count, .row_count = count};
        uint64_t first[70], repeats = 0;
        unsigned seen[70] = {0};
        for (uint64_t i = 0; i < 2 * count; i++) {
            step.index = i / 7;
            const uint64_t row = br_step_row(&step, 7, i % 7);
            assert_int_equal(seen[row]++, i / count);
            if (i < count)
                first[i] = row;
            else
                repeats += first[i - count] == row;
        }
        assert_between(repeats, 0, 7);
    }
}

static void noise_and_dropout_have_their_statistics(void **state)
{
    (void)state;
    static float noisy[ROWS * CELLS], dropped[ROWS * CELLS];
    br_graph *g = memset(&graph, 0, sizeof graph);
    const size_t ones = br_nn_affine(g, br_nn_input(g, "x", BR_SHAPE(2, CELLS / 2)), 0, 1);
    br_nn_output(g, br_nn_noise(g, NULL, ones, 10, 10));
    br_nn_output(g, br_nn_dropout(g, ones, 0.25f));
    br_model *model;
    memset(x, 0, sizeof x);
    assert_ok(br_model_create(g, 0, &model, err));
    assert_ok(br_model_gradients((br_compute){0}, model, &data,
                                 &(br_gradients){.training = true, .outputs = {noisy, dropped}},
                                 err));
    br_tally power = {0}, mean = {0}, pairs = {0};
    for (size_t i = 1; i < BR_COUNT(x); i++) {
        br_tally_add(&power, 2 * (noisy[i] - 1) * (noisy[i] - 1));
        br_tally_add(&mean, dropped[i]);
        br_tally_add(&pairs, dropped[i] == 0 && dropped[i - 1] == 0);
    }
    assert_near(br_db(power.mean), -10, 0.06);
    assert_near(mean.mean, 1, 0.006);
    assert_near(pairs.mean, 0.25 * 0.25, 0.003);
    br_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_result_depends_on_the_threads),
        cmocka_unit_test(slices_train_as_the_whole_batch_does_on_any_threads),
        cmocka_unit_test(inference_allocates_nothing_and_passes_nan_on),
        cmocka_unit_test(a_stopped_job_keeps_its_work),
        cmocka_unit_test(bad_data_and_settings_leave_the_model_alone),
        cmocka_unit_test(each_epoch_takes_each_row_once_in_a_new_order),
        cmocka_unit_test(noise_and_dropout_have_their_statistics),
    };
    return run_tests_in(tests);
}
