/* The path over the air that goes round the arrays. */
#include "tests/twin/fixture.h"

#define RATE 50e6

enum { LENGTH = 3 * 2048, ELEMENTS = 4 };

static void steer(br_lab *lab, br_end end, br_code phase, br_code *codes)
{
    br_array *array = br_lab_array(lab, end);
    for (size_t i = 0; i < ELEMENTS; i++)
        codes[i] = phase;
    assert_ok(array->ops->load(array, 0, codes, err));
    assert_ok(array->ops->select(array, 0, err));
}

static void it_is_off_unless_set(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    assert_ok(br_lab_set_paths(lab, 0, NULL, NULL, err));
    assert_near(cabsf(loop_gain(br_lab_radio(lab))), 0, 1e-6);
    assert_true(br_lab_defaults(BR_PROFILE_LAB).direct_db == -INFINITY);
    br_lab_destroy(lab);
}

/* Uniform beams of unit norm on 4 x 4 elements give y = 4 e^(j (tx phase + rx phase)) + d. */
static void it_adds_the_same_to_every_beam(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(ELEMENTS, ELEMENTS);
    config.direct_db = -6;
    br_lab *lab = open_lab(&config);
    br_cf direct = 0;
    for (int step = 0; step < 8; step++) {
        br_code tx[ELEMENTS], rx[ELEMENTS];
        steer(lab, BR_TX, (br_code)(100 * step), tx);
        steer(lab, BR_RX, (br_code)(30 * step), rx);
        const br_cf heard = loop_gain(br_lab_radio(lab));
        const br_cf rest = heard - 4 * br_phasor(2 * BR_PI * 130 * step / 1024);
        direct = step ? direct : rest;
        assert_near(cabsf(rest), pow(10, -6.0 / 20), 1e-4);
        assert_near(cabsf(rest - direct), 0, 1e-4);
        assert_near(cabsf(br_lab_true_gain(lab, (const br_code *[]){tx, rx}, 3e6) - heard), 0,
                    1e-4);
    }
    br_lab_destroy(lab);
}

/* With the channel blocked, a tone at f arrives at f + the carrier offset, turned by
 * e^(-j 2 pi f delay). */
static void it_has_the_delay_and_the_carrier_offset_of_the_air(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, ELEMENTS);
    config.direct_db = 10;
    config.delay = 30.4;
    config.carrier_ppm = 5;
    br_lab *lab = open_lab(&config);
    br_radio *radio = br_lab_radio(lab);
    assert_ok(br_lab_set_paths(lab, 0, NULL, NULL, err));
    static br_cf sent[LENGTH], heard[LENGTH];
    const double offset = 5e-6 * config.carrier / RATE;
    br_cf first = 0;
    for (int bin = -3; bin <= 3; bin++) {
        const double f = bin / 10.0;
        fill_tone(sent, LENGTH, 0.1, f);
        const br_ticks at = next_start(radio);
        assert_int_equal(exchange_at(radio, at, sent, heard, LENGTH), 0);
        const br_cf gain = 10 * tone_in(heard, 64, LENGTH, f + offset) *
                           br_phasor(2 * BR_PI * (f * config.delay - offset * (double)at));
        first = bin == -3 ? gain : first;
        assert_near(cabsf(gain), sqrt(10), 0.01);
        assert_near(cabsf(gain - first), 0, 0.02);
        assert_near(cabsf(heard[15]), 0, 1e-6);
    }
    br_lab_destroy(lab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_off_unless_set),
        cmocka_unit_test(it_adds_the_same_to_every_beam),
        cmocka_unit_test(it_has_the_delay_and_the_carrier_offset_of_the_air),
    };
    return run_tests_in(tests);
}
