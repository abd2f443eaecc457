#include "base/vector.h"
#include "tests/twin/fixture.h"

static br_lab *lab_with_errors(size_t elements)
{
    br_lab_config config = quiet_config(1, 1);
    config.arrays[BR_RX] = br_lab_defaults(BR_PROFILE_LAB).arrays[BR_RX];
    config.arrays[BR_RX].geometry.columns = elements;
    return open_lab(&config);
}

static void errors_have_the_profiles_spread(void **state)
{
    (void)state;
    enum { ELEMENTS = 1024, STATES = 64 };
    static br_cf responses[ELEMENTS][STATES], errors[ELEMENTS];
    br_lab *lab = lab_with_errors(ELEMENTS);
    const br_array_info *info = &br_lab_array(lab, BR_RX)->info;
    assert_int_equal(info->states, STATES);
    br_lab_true_responses(lab, BR_RX, info->nominal, STATES, responses[0]);
    br_lab_true_errors(lab, BR_RX, errors);
    assert_near(br_energy(responses[0], (size_t)ELEMENTS * STATES) / (ELEMENTS * STATES), 1, 1e-4);

    double gain_squares = 0, phase_squares = 0;
    for (size_t i = 0; i < ELEMENTS; i++) {
        gain_squares += pow(br_db(br_power(errors[i])), 2) / ELEMENTS;
        phase_squares += pow(br_degrees(cargf(errors[i])), 2) / ELEMENTS;
        double gain_peak = 0, phase_peak = 0;
        for (size_t k = 0; k < STATES; k++) {
            const br_cf ripple = responses[i][k] / (info->nominal[k] * errors[i]);
            gain_peak = fmax(gain_peak, fabs(br_db(br_power(ripple))));
            phase_peak = fmax(phase_peak, fabs(br_degrees(cargf(ripple))));
        }
        assert_near(gain_peak, 1.5, 0.08);
        assert_near(phase_peak, 5, 0.5);
    }
    assert_near(sqrt(gain_squares), 1, 0.1);
    assert_near(sqrt(phase_squares), 180 / sqrt(3), 5);
    br_lab_destroy(lab);
}

static br_cf through(br_lab *lab, const br_code *codes)
{
    br_array *array = br_lab_array(lab, BR_RX);
    assert_ok(array->ops->load(array, 0, codes, err));
    assert_ok(array->ops->select(array, 0, err));
    return loop_gain(br_lab_radio(lab));
}

static br_cf one_element(br_lab *lab, size_t element, br_code code)
{
    br_code codes[] = {BR_CODE_OFF, BR_CODE_OFF, BR_CODE_OFF, BR_CODE_OFF};
    codes[element] = code;
    return 2 * through(lab, codes);
}

static void the_air_shows_the_true_responses(void **state)
{
    (void)state;
    br_cf responses[4][64];
    br_lab *lab = lab_with_errors(4);
    br_lab_true_responses(lab, BR_RX, br_lab_array(lab, BR_RX)->info.nominal, 64, responses[0]);
    for (br_code code = 0; code < 64; code++)
        assert_near(cabsf(one_element(lab, code % 4, code) - responses[code % 4][code]), 0, 1e-4);
    br_lab_destroy(lab);
}

static void a_near_source_has_a_curved_front(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 3);
    br_lab *lab = open_lab(&config);
    br_cf h[3];
    br_lab_set_source(lab, BR_RX, br_radians(30), 0, 1e4);
    br_lab_true_channel(lab, 0, h);
    assert_near(br_degrees(cargf(h[2] / h[1])), 90, 0.01);
    br_lab_set_source(lab, BR_RX, 0, 0, 1.2 * BR_LIGHT_SPEED / config.carrier);
    br_lab_true_channel(lab, 0, h); /* 1.3 wavelengths to the outer elements */
    assert_near(cabsf(h[0] / h[1] - 1.2f / 1.3f * br_phasor(-0.2 * BR_PI)), 0, 1e-5);
    br_lab_destroy(lab);
}

static void measured_arrays_are_worn(void **state)
{
    (void)state;
    const br_cf j = br_complex(0, 1), curve[] = {1, j, -0.5f}, offsets[] = {1, -1, j, -j};
    const br_cf patterns[] = {1, 1, 1, 1, 0, 4 * j, 0, 0};
    br_lab_config config = quiet_config(1, 4);
    config.arrays[BR_RX].measured =
        (br_lab_measured){offsets, curve, 3, patterns, (double[]){0, 0.5}, NULL, 2};
    br_lab *lab = open_lab(&config);
    assert_int_equal(br_lab_array(lab, BR_RX)->info.states, 3);
    const float scale = 1 / sqrtf(0.75f);
    for (br_code code = 0; code < 3; code++)
        assert_near(cabsf(one_element(lab, 2, code) - scale * j * curve[code]), 0, 1e-4);
    br_lab_set_source(lab, BR_RX, 0.4, 0, INFINITY);
    assert_near(cabsf(one_element(lab, 1, 0) + scale * 2 * j), 0, 1e-4);
    br_lab_destroy(lab);
}

static void a_vector_modulator_sets_i_and_q(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 4);
    config.arrays[BR_RX].vector_modulator = true;
    config.arrays[BR_RX].bits = 2;
    config.arrays[BR_RX].leakage_db = -20;
    br_lab *lab = open_lab(&config);
    assert_near(cabsf(one_element(lab, 0, 1 << 2 | 3) - br_complex(1.3f, -1.f / 3)), 0, 1e-4);
    br_array *array = br_lab_array(lab, BR_RX);
    assert_fails(array->ops->load(array, 0, (br_code[4]){16}, err), BR_INPUT, "no code 16");
    br_lab_destroy(lab);
}

static void stored_beams_point_in_spite_of_element_errors(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 16);
    br_lab_array_config *figures = &config.arrays[BR_RX];
    figures->element_phase = BR_PI;
    figures->index_only = true;
    figures->rows = 9;
    figures->max_steps = 0;
    figures->bus_time = figures->bus_jitter = 2e-3;
    br_lab *lab = open_lab(&config);
    br_array *array = br_lab_array(lab, BR_RX);
    assert_true(!array->ops->load && !array->ops->prepare);
    br_lab_set_source(lab, BR_RX, br_radians(60), 0, INFINITY);
    for (size_t row = 0; row < 9; row++) {
        const double before = br_lab_seconds(lab);
        assert_ok(array->ops->select(array, row, err));
        assert_between(br_lab_seconds(lab) - before, 2.00001e-3, 4e-3);
        assert_near(br_power(loop_gain(br_lab_radio(lab))), row == 8 ? 16 : 0, row == 8 ? 0.01 : 1);
    }
    br_lab_destroy(lab);
}

static void wiring_faults_act_at_their_bursts(void **state)
{
    (void)state;
    const br_cf j = br_complex(0, 1), h[] = {1, 2, 3, 4};
    const struct {
        br_lab_fault fault;
        br_cf heard; /* through element 1 at 90 degrees */
    } cases[] = {
        {{.kind = BR_PLANT_MIRRORED}, 3 * j},
        {{.kind = BR_PLANT_CONJUGATED}, -2 * j},
        {{.kind = BR_PLANT_PERMUTED, .element = 1, .other = 3}, 4 * j},
        {{.kind = BR_PLANT_DEAD, .element = 1}, 0},
        {{.kind = BR_PLANT_DEAD, .element = 2}, 2 * j},
        {{.kind = BR_PLANT_WEAK, .element = 1, .db = 20}, 0.2f * j},
        {{.kind = BR_PLANT_SILENT}, 0},
        {{.kind = BR_PLANT_SWAPPED_IQ}, 2},
    };
    const br_lab_config config = quiet_config(1, 4);
    br_lab *lab = open_lab(&config);
    assert_ok(br_lab_set_paths(lab, 1, &(double){0}, h, err));
    for (size_t c = 0; c < BR_COUNT(cases); c++) {
        br_lab_fault fault = cases[c].fault;
        fault.end = BR_RX;
        fault.first = br_lab_bursts(lab) + 1;
        fault.bursts = 2;
        assert_ok(br_lab_plant(lab, fault, err));
        for (int burst = 0; burst < 4; burst++)
            assert_near(cabsf(one_element(lab, 1, 256) - (burst % 3 ? cases[c].heard : 2 * j)), 0,
                        1e-4);
    }
    assert_fails(br_lab_plant(lab, (br_lab_fault){BR_PLANT_DEAD, BR_RX, .element = 4}, err),
                 BR_INPUT, "element 4");
    br_lab_destroy(lab);
}

static void a_late_step_runs_at_once_and_is_reported(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 4);
    br_lab *lab = open_lab(&config);
    br_radio *radio = br_lab_radio(lab);
    br_array *array = br_lab_array(lab, BR_RX);
    assert_ok(array->ops->load(array, 1, (br_code[4]){0}, err));
    assert_ok(array->ops->prepare(array, (size_t[]){0, 1}, 2, err));
    const br_ticks at = next_start(radio);
    br_cf sample = 1;
    unsigned faults;
    assert_ok(radio->ops->listen(radio, at, 1, err));
    assert_ok(radio->ops->send(radio, at, (const br_cf *[]){&sample}, 1, err));
    assert_ok(array->ops->schedule(array, (br_ticks[]){1, 2}, 2, err));
    assert_ok(radio->ops->receive(radio, (br_cf *[]){&sample}, 1, &faults, err));
    assert_int_equal(faults, BR_FAULT_LATE);
    assert_near(crealf(sample), 2, 1e-4);
    br_lab_destroy(lab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_have_the_profiles_spread),
        cmocka_unit_test(the_air_shows_the_true_responses),
        cmocka_unit_test(a_near_source_has_a_curved_front),
        cmocka_unit_test(measured_arrays_are_worn),
        cmocka_unit_test(a_vector_modulator_sets_i_and_q),
        cmocka_unit_test(stored_beams_point_in_spite_of_element_errors),
        cmocka_unit_test(wiring_faults_act_at_their_bursts),
        cmocka_unit_test(a_late_step_runs_at_once_and_is_reported),
    };
    return run_tests_in(tests);
}
