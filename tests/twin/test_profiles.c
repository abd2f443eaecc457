/* The `lab` profile's figures, each measured from the samples with the other faults left out. */
#include <string.h>

#include "base/rng.h"
#include "base/vector.h"
#include "tests/support/allocations.h"
#include "tests/twin/fixture.h"

enum { LENGTH = 20000 };
static br_cf sent[LENGTH], heard[LENGTH];

static double mean_power_db(const br_cf *x, size_t count)
{
    return br_db(br_energy(x, count) / (double)count);
}

static void noise_and_signal_follow_the_link_budget(void **state)
{
    (void)state;
    for (br_lab_profile profile = BR_PROFILE_LAB; profile <= BR_PROFILE_IDEAL; profile++) {
        br_lab_config config = br_lab_defaults(profile);
        config.arrays[BR_RX].geometry.columns = 1;
        config.chains[BR_TX].dc_dbc = config.chains[BR_RX].dc_dbc = -INFINITY;
        br_lab *lab = open_lab(&config);
        br_radio *radio = br_lab_radio(lab);
        fill_tone(sent, LENGTH, 0, 0);
        exchange(radio, sent, heard, LENGTH);
        const double noise_db = mean_power_db(heard, LENGTH);
        assert_near(noise_db, -58, 0.4);
        assert_near(noise_db, br_db(br_lab_true_noise(lab)), 0.08);
        assert_near(br_lab_true_snr_db(lab, br_db_to_power(-12)), 50, 0.4);

        double gain;
        assert_ok(radio->ops->set_gain(radio, BR_TX, 41.3, &gain, err));
        assert_near(gain, 41.5, 0);
        fill_tone(sent, LENGTH, 0.25, 0.1);
        exchange(radio, sent, heard, LENGTH);
        assert_near(mean_power_db(heard, LENGTH) - noise_db, br_lab_true_snr_db(lab, 0.0625), 0.1);
        br_lab_destroy(lab);
    }
}

static double walk_between(br_cf a, br_cf b, double seconds)
{
    return br_degrees(cargf(b * conjf(a) * br_phasor(-2 * BR_PI * 28e3 * seconds)));
}

static void carrier_drifts_and_walks_through_gaps(void **state)
{
    (void)state;
    const br_lab_config figures = br_lab_defaults(BR_PROFILE_LAB);
    br_lab_config config = quiet_config(1, 1);
    config.carrier_ppm = figures.carrier_ppm;
    config.phase_walk = figures.phase_walk;
    br_lab *lab = open_lab(&config);
    br_radio *radio = br_lab_radio(lab);
    fill_tone(sent, LENGTH, 1, 0);
    double inside = 0, across = 0;
    for (int burst = 0; burst < 10; burst++) {
        exchange(radio, sent, heard, LENGTH);
        for (size_t n = 100; n < LENGTH; n += 100)
            inside += pow(walk_between(heard[n - 100], heard[n], 2e-6), 2) / 1990;
    }
    assert_near(sqrt(inside), 2, 0.1);

    const br_ticks start = next_start(radio);
    for (br_ticks burst = 0; burst <= 2000; burst++) {
        const br_cf before = heard[0];
        exchange_at(radio, start + 2500 * burst, sent, heard, 8);
        across += burst ? pow(walk_between(before, heard[0], 50e-6), 2) / 2000 : 0;
    }
    assert_near(sqrt(across), 10, 0.5);
    br_lab_destroy(lab);
}

static void each_mixer_has_an_image_and_dc(void **state)
{
    (void)state;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_lab_config config = quiet_config(1, 1);
        config.chains[end] = br_lab_defaults(BR_PROFILE_LAB).chains[end];
        br_lab *lab = open_lab(&config);
        fill_tone(sent, LENGTH, br_db_to_amplitude(-12), 0.0123);
        exchange(br_lab_radio(lab), sent, heard, LENGTH);
        const br_cf tone = tone_in(heard, 0, LENGTH, 0.0123);
        const br_cf image = tone_in(heard, 0, LENGTH, -0.0123) / conjf(tone);
        const br_cf q_over_i = (1 - image) / (1 + image);
        assert_near(br_db(br_power(q_over_i)), 0.3, 0.005);
        assert_near(br_degrees(cargf(q_over_i)), 2, 0.02);
        assert_near(br_db(br_power(tone_in(heard, 0, LENGTH, 0) / tone)), -30, 0.05);
        br_lab_destroy(lab);
    }
}

static double distortion_db(br_radio *radio, double gain)
{
    assert_ok(radio->ops->set_gain(radio, BR_TX, gain, &gain, err));
    exchange(radio, sent, heard, LENGTH);
    const br_cf scale = br_dot_conj(heard, sent, LENGTH) / br_energy(sent, LENGTH);
    const double signal_db = mean_power_db(heard, LENGTH);
    br_add_scaled(heard, sent, -scale, LENGTH);
    return mean_power_db(heard, LENGTH) - signal_db;
}

static void compression_matters_only_in_the_top_10_db(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 1);
    config.saturation_dbfs = br_lab_defaults(BR_PROFILE_LAB).saturation_dbfs;
    br_lab *lab = open_lab(&config);
    br_rng rng = br_rng_stream(1, "test");
    memset(sent, 0, sizeof sent);
    br_rng_add_noise(&rng, sent, LENGTH, (float)br_db_to_power(-12));
    assert_between(distortion_db(br_lab_radio(lab), 60), -36, -28);
    assert_between(distortion_db(br_lab_radio(lab), 50), -75, -60);
    br_lab_destroy(lab);
}

static void converters_round_and_clip(void **state)
{
    (void)state;
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        br_lab_config config = quiet_config(1, 1);
        config.chains[end].bits = br_lab_defaults(BR_PROFILE_LAB).chains[end].bits;
        br_lab *lab = open_lab(&config);
        sent[0] = br_complex(3, -3);
        sent[1] = br_complex(100.4f / 2048, 100.6f / 2048);
        exchange(br_lab_radio(lab), sent, heard, 2);
        assert_near(cabsf(2048 * heard[0] - br_complex(2047, -2048)), 0, 0.01);
        assert_near(cabsf(2048 * heard[1] - br_complex(100, 101)), 0, 0.01);
        br_lab_destroy(lab);
    }
}

static void gain_steps_err_a_little_and_repeat(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 1);
    config.gain_error_db = br_lab_defaults(BR_PROFILE_LAB).gain_error_db;
    br_lab *lab = open_lab(&config);
    br_radio *radio = br_lab_radio(lab);
    const double top = br_db(br_power(loop_gain(radio)));
    double sum = 0, squares = 0, gain;
    for (int step = 0; step <= 120; step++) {
        assert_ok(radio->ops->set_gain(radio, BR_TX, step / 2.0, &gain, err));
        const double error = br_db(br_power(loop_gain(radio))) - (gain - 60);
        sum += error / 121;
        squares += error * error / 121;
    }
    assert_near(sqrt(squares - sum * sum), 0.1, 0.02);
    assert_near(br_db(br_power(loop_gain(radio))), top, 1e-4);
    br_lab_destroy(lab);
}

static void capture_with(uint64_t seed, br_cf *samples, br_cf *errors)
{
    br_lab_config config = br_lab_defaults(BR_PROFILE_LAB);
    config.seed = seed;
    br_lab *lab = open_lab(&config);
    br_array *array = br_lab_array(lab, BR_RX);
    const size_t before = test_allocations();
    assert_ok(array->ops->load(array, 0, (br_code[64]){0}, err));
    assert_ok(array->ops->select(array, 0, err));
    fill_tone(sent, LENGTH, 0.1, 0.2);
    exchange(br_lab_radio(lab), sent, samples, LENGTH / 2);
    assert_int_equal(test_allocations(), before);
    assert_between(br_lab_true_delay(lab), 24.001, 24.999);
    br_lab_true_errors(lab, BR_RX, errors);
    br_lab_destroy(lab);
}

static void a_seed_repeats_and_keeps_the_array(void **state)
{
    (void)state;
    br_cf errors[2][64], *other = heard + LENGTH / 2;
    capture_with(5, heard, errors[0]);
    capture_with(5, other, errors[1]);
    assert_memory_equal(heard, other, sizeof heard / 2);
    capture_with(6, other, errors[1]);
    assert_memory_not_equal(heard, other, sizeof heard / 2);
    assert_memory_equal(errors[0], errors[1], sizeof errors[0]);
}

static void impossible_figures_are_refused(void **state)
{
    (void)state;
    br_lab *lab;
    br_lab_config config = br_lab_defaults(BR_PROFILE_LAB);
    config.arrays[BR_RX].vector_modulator = true;
    config.arrays[BR_RX].bits = 7;
    assert_fails(br_lab_create(&config, &lab, err), BR_INPUT, "receive shifter bits is 7");
    config.radio.sample_rate = NAN;
    assert_fails(br_lab_create(&config, &lab, err), BR_INPUT, "sample rate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_signal_follow_the_link_budget),
        cmocka_unit_test(carrier_drifts_and_walks_through_gaps),
        cmocka_unit_test(each_mixer_has_an_image_and_dc),
        cmocka_unit_test(compression_matters_only_in_the_top_10_db),
        cmocka_unit_test(converters_round_and_clip),
        cmocka_unit_test(gain_steps_err_a_little_and_repeat),
        cmocka_unit_test(a_seed_repeats_and_keeps_the_array),
        cmocka_unit_test(impossible_figures_are_refused),
    };
    return run_tests_in(tests);
}
