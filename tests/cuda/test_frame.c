/* A frame of `hybrid` on the stand-in: probe values in, shifter codes out. */
#include <cuda_runtime_api.h>

#include "calibration/shifter.h"
#include "hil/methods/learned.h"
#include "hil/methods/simulate.h"
#include "nn/cuda/cuda.h"
#include "nn/layers.h"
#include "nn/networks.h"
#include "tests/support/support.h"

enum { ELEMENTS = 32, STATES = 16, FRAMES = 10, LEFT_OUT = 5 };

static br_shifter *new_shifter(bool calibrated)
{
    br_cf nominal[STATES];
    br_table *table;
    br_shifter *shifter;
    br_rng rng = br_rng_stream(1, "errors");
    for (size_t s = 0; s < STATES; s++)
        nominal[s] = br_phasor(2 * BR_PI * (double)s / STATES);
    assert_ok(br_table_create(ELEMENTS, STATES, nominal, &table, err));
    for (size_t i = 0; i < (size_t)ELEMENTS * STATES; i++)
        table->response[i] *= br_complex(1 + 0.2f * br_rng_normal(&rng), br_rng_normal(&rng));
    table->can_mute = table->left_out[LEFT_OUT] = true;
    assert_ok(calibrated ? br_shifter_create(table, &shifter, err)
                         : br_shifter_create_nominal(ELEMENTS, STATES, nominal, &shifter, err));
    br_table_destroy(table);
    return shifter;
}

static br_choice run_frame(br_method *method, br_aperture aperture, size_t frame)
{
    br_cf channel[ELEMENTS];
    br_choice choice;
    br_array_response(aperture.geometry[BR_TX], 0.2 * (double)frame - 1, 0, channel);
    br_simulation simulation = {aperture, channel, 0.1, br_rng_stream(frame, "noise")};
    const br_sounder sounder = br_simulated_sounder(&simulation);
    assert_ok(br_method_run(method, &sounder, &choice, err));
    return choice;
}

static void compare_frames(const br_beam_model *model, bool calibrated, size_t probes)
{
    br_shifter *shifter = new_shifter(calibrated);
    const br_aperture aperture = {{model->geometry, {1, 1, 0.5}},
                                  .tables = {br_shifter_table(shifter)}};
    br_method_config config = {"hybrid", aperture, probes, .pnr_db = 10, .model = model};
    br_method *cpu, *gpu;
    assert_ok(br_method_create(&config, &cpu, err));
    config.backend = &br_cuda_backend;
    assert_ok(br_method_create(&config, &gpu, err));
    for (size_t frame = 0; frame < FRAMES; frame++) {
        const standin_state before = standin;
        const br_choice wanted = run_frame(cpu, aperture, frame),
                        got = run_frame(gpu, aperture, frame);
        assert_int_equal(standin.launches, before.launches + 1);
        assert_int_equal(standin.copies, before.copies);
        br_code codes[ELEMENTS];
        br_shifter_best(shifter, wanted.beam.weights[BR_TX], codes);
        assert_null(wanted.beam.codes[BR_TX]);
        assert_memory_equal(got.beam.codes[BR_TX], codes, sizeof codes);
        assert_int_equal(codes[LEFT_OUT] == BR_CODE_OFF, calibrated);
        assert_int_equal(got.probes, probes);
        for (size_t e = 0; e < ELEMENTS; e++) {
            assert_near(cabsf(got.estimate[e] - wanted.estimate[e]), 0, 1e-5);
            assert_near(cabsf(got.beam.weights[BR_TX][e] - wanted.beam.weights[BR_TX][e]), 0, 1e-5);
        }
    }
    br_method_destroy(cpu);
    br_method_destroy(gpu);
    br_shifter_destroy(shifter);
}

static void one_launch_gives_the_codes_of_the_cpu(void **state)
{
    (void)state;
    static br_graph g;
    br_nn_output(&g, br_nn_hybrid(&g, br_nn_input(&g, "h", BR_SHAPE(2, ELEMENTS)), ELEMENTS, 0));
    br_beam_model model = {.name = "a model",
                           .kind = "hybrid",
                           .conventions = br_hybrid_conventions,
                           .geometry = {ELEMENTS, 1, 0.5}};
    assert_ok(br_model_create(&g, 1, &model.network, err));
    compare_frames(&model, false, ELEMENTS);
    compare_frames(&model, true, ELEMENTS);
    compare_frames(&model, true, 12);
    br_model_destroy(model.network);
    assert_int_equal(standin.live, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_launch_gives_the_codes_of_the_cpu)};
    return run_tests_in(tests);
}
