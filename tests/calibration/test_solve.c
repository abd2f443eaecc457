#include "base/vector.h"
#include "calibration/reference.h"
#include "calibration/rotating.h"
#include "calibration/solve.h"
#include "tests/calibration/arrays.h"
#include "tests/support/support.h"

static br_mismatch mismatch_on(br_table *truth, slot_rig rig)
{
    br_table *table = calibrate(truth, rig);
    const br_mismatch mismatch = br_table_mismatch(table, truth->error);
    br_table_destroy(table);
    br_table_destroy(truth);
    return mismatch;
}

/* The rms error of the responses. */
static double state_error(const br_table *table, const br_table *truth)
{
    const size_t count = table->elements * table->states;
    const br_cf common = br_mean_error(table->error, truth->error, table->elements);
    double power = 0;
    for (size_t i = 0; i < count; i++)
        power += br_power(table->response[i] - common * truth->response[i]);
    return sqrt(power / (double)count);
}

static void both_methods_come_near_the_noise_floor_and_know_it(void **state)
{
    (void)state;
    const slot_rig rigs[] = {{.probes = 400, .pnr_db = 20, .slip_deg = 3},
                             {.probes = 800, .pnr_db = 20, .slip_deg = -1}};
    const double floor_deg = br_degrees(sqrt(0.01 * 32 / 400 / 2));
    for (size_t r = 0; r < BR_COUNT(rigs); r++) {
        double phase = 0, covered = 0;
        for (uint64_t seed = 0; seed < 6; seed++) {
            slot_rig rig = rigs[r];
            rig.seed = seed;
            const br_mismatch found = mismatch_on(faulty_array(32, 64, 1, seed), rig);
            phase += found.phase_rms_deg / 6;
            covered += found.covered / 6;
        }
        assert_between(phase, 0.9 * floor_deg, 1.4 * floor_deg);
        assert_between(covered, 0.91, 0.985);
    }
}

static void every_kind_of_shifter_is_solved(void **state)
{
    (void)state;
    const size_t states[] = {2, 4, 8, 1024, 4096};
    for (size_t i = 0; i < BR_COUNT(states); i++) {
        const slot_rig rig = {.probes = 512, .pnr_db = 20, .slip_deg = states[i] > 2 ? -1 : 2};
        assert_between(mismatch_on(faulty_array(8, states[i], 1, i), rig).phase_rms_deg, 0, 1.5);
    }
}

static void state_errors_of_any_size_are_learned(void **state)
{
    (void)state;
    const double ripples[] = {0, 1, 3}, limits[] = {0.025, 0.055, 0.08};
    for (size_t i = 0; i < BR_COUNT(ripples); i++) {
        br_table *truth = faulty_array(16, 64, ripples[i], 7);
        br_table *table = calibrate(truth, (slot_rig){1024, 20, 2, .off_share = 0.25});
        assert_between(state_error(table, truth), 0, limits[i]);
        assert_between(br_table_state_coverage(table, truth), 0.88, 1);
        br_table_destroy(table);
        br_table_destroy(truth);
    }
}

/* An analog shifter covers part of the circle, unevenly, and dips in the middle. */
static void a_curve_far_from_nominal_is_followed(void **state)
{
    (void)state;
    br_table *truth = faulty_array(16, 64, 0, 8);
    for (size_t e = 0; e < 16; e++) {
        br_cf *response = truth->response + e * 64;
        for (size_t s = 0; s < 64; s++) {
            const double x = ((double)s - 26) / 9;
            response[s] =
                truth->error[e] * (float)(1.1 - 0.3 / (1 + x * x)) * br_phasor(1.8 * atan(x));
        }
        truth->error[e] = br_mean_error(response, truth->nominal, 64);
    }
    br_table *table = calibrate(truth, (slot_rig){1024, 20, 2, .off_share = 0.25});
    assert_between(state_error(table, truth), 0, 0.05);
    assert_between(worst_loss_db(table, truth), 0, 0.1);
    br_table_destroy(table);
    br_table_destroy(truth);
}

static void dead_and_weak_elements_are_found(void **state)
{
    (void)state;
    br_table *truth = faulty_array(32, 64, 1, 9);
    br_table_scale(truth, 3, 0);
    br_table_scale(truth, 20, 0.25f);
    br_table_scale(truth, 21, 0.35f);
    br_table *table = calibrate(truth, (slot_rig){.probes = 1024, .pnr_db = 20, .slip_deg = -1});
    for (size_t e = 0; e < 32; e++)
        assert_int_equal(table->health[e], e == 3               ? BR_ELEMENT_DEAD
                                           : e == 20 || e == 21 ? BR_ELEMENT_WEAK
                                                                : BR_ELEMENT_GOOD);
    assert_true(table->left_out[3]);
    assert_int_equal(table->left_out[20] + table->left_out[21], 1); /* both would cost 0.17 dB */
    br_table_destroy(table);
    br_table_destroy(truth);
}

static void the_reference_path_is_spherical_and_taken_out(void **state)
{
    (void)state;
    const br_geometry line = {16, 1, 0.5};
    br_cf near[16], far[16], plane[16];
    br_reference_path((br_reference){0, 0, 0.1}, line, 60e9, near);
    const double edge = 3.75 * BR_LIGHT_SPEED / 60e9, inner = edge / 15;
    assert_near(cargf(near[0] / near[7]),
                -2 * BR_PI * (hypot(0.1, edge) - hypot(0.1, inner)) * 60e9 / BR_LIGHT_SPEED, 1e-4);
    br_reference_path((br_reference){0.5, 0.2, 1e4}, line, 60e9, far);
    br_reference_path((br_reference){0.5, 0.2, 0}, line, 60e9, plane);
    assert_near(cabsf(br_dot_conj(far, plane, 16)), 16, 1e-3);

    br_reference_path((br_reference){0.5, 0, 0.1}, line, 60e9, near);
    const slot_rig rig = {.probes = 512, .pnr_db = 20, .path = near};
    assert_between(mismatch_on(faulty_array(16, 64, 1, 10), rig).phase_rms_deg, 0, 1.5);
}

static void one_bit_and_power_alone_do_if_the_errors_are_moderate(void **state)
{
    (void)state;
    br_cf path[16];
    br_table *truth = perfect_array(16, 2);
    for (size_t e = 0; e < 16; e++)
        br_table_scale(truth, e, br_phasor(0.6 * sin((double)(e * e))));
    br_reference_path((br_reference){.azimuth = 0.4}, (br_geometry){16, 1, 0.5}, 5e9, path);
    const slot_rig rig = {.probes = 1024, .pnr_db = 20, .slip_deg = -1, .path = path};
    assert_between(mismatch_on(truth, rig).phase_rms_deg, 0, 1.5);
}

static void the_rotating_element_method_is_exact_without_noise(void **state)
{
    (void)state;
    enum { ELEMENTS = 8, STEPS = 5, PROBES = ELEMENTS * STEPS };
    br_table *truth = faulty_array(ELEMENTS, 64, 0, 11), *table = perfect_array(ELEMENTS, 64);
    br_code rest[ELEMENTS], codes[PROBES * ELEMENTS];
    br_cf values[PROBES], path[ELEMENTS];
    for (size_t e = 0; e < ELEMENTS; e++) {
        rest[e] =
            br_nearest_state(truth->nominal, 64, br_phasor((double)(e % 3)) / truth->error[e]);
        path[e] = 1;
    }
    br_readings readings = {.elements = ELEMENTS, .codes = codes, .values = values};
    br_rotating_probes(table, rest, STEPS, 0, PROBES, codes);
    measure(truth, (slot_rig){.probes = PROBES, .pnr_db = 120, .slip_deg = -1}, &readings);
    assert_ok(br_rotating_solve(&readings, path, table, err));
    assert_ok(br_table_finish(table, br_health_defaults(), err));
    assert_between(br_table_mismatch(table, truth->error).phase_rms_deg, 0, 0.01);
    assert_between(br_table_mismatch(table, truth->error).gain_rms_db, 0, 0.01);
    br_table_destroy(table);
    br_table_destroy(truth);
}

static void readings_that_cannot_give_a_table_are_refused(void **state)
{
    (void)state;
    br_table *table = perfect_array(2, 2);
    br_code codes[16] = {0};
    br_cf values[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    const br_cf path[] = {1, 1};
    br_readings readings = {2, 7, codes, values, false, 0};
    assert_fails(br_solve(&readings, path, table, NULL, err), BR_INPUT, "at least 8 power-only");
    readings.count = 8;
    assert_fails(br_solve(&readings, path, table, NULL, err), BR_INPUT, "mirror image");
    assert_fails(br_readings_separate(&readings, table, err), BR_INPUT, "do not tell element");
    readings.coherent = true;
    values[3] = NAN;
    assert_fails(br_solve(&readings, path, table, NULL, err), BR_INPUT, "not all are numbers");
    br_table_destroy(table);
}

static bool always(void *user)
{
    (void)user;
    return true;
}

static void a_fit_stops_when_asked(void **state)
{
    (void)state;
    br_table *table = perfect_array(2, 2);
    br_code codes[] = {0, 0, 0, 1};
    br_cf values[] = {2, 0};
    br_readings readings = {2, 2, codes, values, true, 0};
    const br_monitor monitor = {.should_stop = always};
    assert_fails(br_solve(&readings, (br_cf[]){1, 1}, table, &monitor, err), BR_STOPPED, "solving");
    br_table_destroy(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_methods_come_near_the_noise_floor_and_know_it),
        cmocka_unit_test(every_kind_of_shifter_is_solved),
        cmocka_unit_test(state_errors_of_any_size_are_learned),
        cmocka_unit_test(a_curve_far_from_nominal_is_followed),
        cmocka_unit_test(dead_and_weak_elements_are_found),
        cmocka_unit_test(the_reference_path_is_spherical_and_taken_out),
        cmocka_unit_test(one_bit_and_power_alone_do_if_the_errors_are_moderate),
        cmocka_unit_test(the_rotating_element_method_is_exact_without_noise),
        cmocka_unit_test(a_fit_stops_when_asked),
        cmocka_unit_test(readings_that_cannot_give_a_table_are_refused),
    };
    return run_tests_in(tests);
}
