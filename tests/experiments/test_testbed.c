#include "tests/support/support.h"

#include "beamrig.h"

enum { ELEMENTS = 8 };

static br_settings *small_twin(void)
{
    br_settings *settings = NULL;
    assert_ok(br_settings_create(&settings, err));
    assert_ok(br_settings_set(settings, "array", "8", NULL, err));
    assert_ok(br_settings_set(settings, "data", "scene:block,users=100", NULL, err));
    return settings;
}

/* Least squares on DFT probes. `user` has room for the weights. */
static br_status matched(void *user, br_port *port, br_port_beams *beam, br_error *err)
{
    br_cf probes[ELEMENTS][ELEMENTS], values[ELEMENTS], *weights = user;
    for (int m = 0; m < ELEMENTS; m++)
        for (int i = 0; i < ELEMENTS; i++)
            probes[m][i] = br_phasor(2 * BR_PI * m * i / ELEMENTS);
    if (br_port_sound(port, &(br_port_beams){ELEMENTS, {(float *)probes}, {0}}, (float *)values,
                      err))
        return err->status;
    for (int i = 0; i < ELEMENTS; i++) {
        weights[i] = 0;
        for (int m = 0; m < ELEMENTS; m++)
            weights[i] += probes[m][i] * conjf(values[m]);
    }
    *beam = (br_port_beams){1, {user}, {0}};
    return BR_OK;
}

static void a_testbed_is_stepped_by_hand(void **state)
{
    (void)state;
    br_settings *settings = small_twin();
    br_testbed *testbed = NULL;
    br_frame_info frame;
    br_measurement measurement;
    br_port_beams beam;
    br_cf weights[ELEMENTS];
    assert_ok(br_testbed_open(settings, NULL, &testbed, err));
    assert_ok(br_testbed_next(testbed, &frame, err));
    assert_fails(br_testbed_measure(testbed, &measurement, err), BR_INPUT, "no beam");
    assert_fails(br_testbed_steer(testbed, &(br_port_beams){.count = 1}, err), BR_INPUT,
                 "needs weights");
    assert_ok(matched(weights, br_testbed_port(testbed), &beam, err));
    assert_ok(br_testbed_steer(testbed, &beam, err));
    assert_ok(br_testbed_measure(testbed, &measurement, err));
    assert_null(measurement.fault);
    assert_near(measurement.rate, frame.bound_rate, 0.2);
    br_testbed_close(testbed);
    br_settings_destroy(settings);
}

static void a_waveform_goes_through_its_beams(void **state)
{
    (void)state;
    enum { COUNT = 200000 };
    static br_cf iq[COUNT], capture[COUNT];
    br_settings *settings = small_twin();
    br_testbed *testbed = NULL;
    br_cf weights[2][ELEMENTS];
    br_waveform_info info;
    assert_ok(br_settings_set(settings, "snr", "20", NULL, err) ||
              br_testbed_open(settings, NULL, &testbed, err) ||
              br_testbed_next(testbed, &(br_frame_info){0}, err) ||
              matched(weights[0], br_testbed_port(testbed), &(br_port_beams){0}, err));
    for (size_t i = 0; i < ELEMENTS; i++)
        weights[1][i] = i % 2 ? weights[0][i] : -weights[0][i];
    for (size_t count = 2000; count <= COUNT; count *= 100) {
        for (size_t n = 0; n < count; n++)
            iq[n] = br_phasor(0.1 * (double)n);
        assert_ok(br_testbed_transceive(testbed, (float *)iq, count,
                                        &(br_port_beams){2, {(float *)weights}, {0}},
                                        (size_t[]){0, count / 2}, (float *)capture, &info, err));
        assert_null(info.fault);
        assert_between(br_power(capture[count / 4]), ELEMENTS / 3.0, 2 * ELEMENTS);
        assert_between(br_power(capture[3 * count / 4]), 0, 1);
    }
    br_testbed_close(testbed);
    br_settings_destroy(settings);
}

static void arrays_are_steered_with_no_radio(void **state)
{
    (void)state;
    br_settings *settings = NULL;
    br_testbed *testbed = NULL;
    br_cf weights[16];
    for (size_t i = 0; i < BR_COUNT(weights); i++)
        weights[i] = br_phasor((double)i);
    assert_ok(br_settings_create(&settings, err) ||
              br_settings_set(settings, "tx_array.driver", "eder60", NULL, err) ||
              br_settings_set(settings, "tx_array.bus", "ftdi", NULL, err) ||
              br_settings_set(settings, "radio.rehearse", "true", NULL, err) ||
              br_testbed_open(settings, NULL, &testbed, err) ||
              br_testbed_steer(testbed, &(br_port_beams){1, {(float *)weights}, {0}}, err));
    assert_fails(br_testbed_next(testbed, &(br_frame_info){0}, err), BR_INPUT, "has no radio");
    br_testbed_close(testbed);
    br_settings_destroy(settings);
}

static void a_function_is_a_method(void **state)
{
    (void)state;
    br_settings *settings = small_twin();
    br_result *result = NULL;
    br_cf weights[ELEMENTS];
    assert_fails(br_settings_add_method(settings, "ls", matched, weights, err), BR_INPUT,
                 "already");
    assert_ok(br_settings_add_method(settings, "mine", matched, weights, err));
    assert_ok(br_settings_set(settings, "methods", "mine", NULL, err));
    assert_ok(br_job_eval(settings, NULL, &result, err));
    assert_between(br_result_number(result, "methods.mine.share"), 0.99, 1);
    br_result_destroy(result);
    br_settings_destroy(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_testbed_is_stepped_by_hand),
        cmocka_unit_test(a_waveform_goes_through_its_beams),
        cmocka_unit_test(arrays_are_steered_with_no_radio),
        cmocka_unit_test(a_function_is_a_method),
    };
    return run_tests_in(tests);
}
