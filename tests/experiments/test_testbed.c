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
        cmocka_unit_test(a_function_is_a_method),
    };
    return run_tests_in(tests);
}
