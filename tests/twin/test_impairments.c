/* The effects that `lab` leaves out, each against its closed form, through the radio. */
#include "base/vector.h"
#include "tests/twin/fixture.h"

enum { LENGTH = 20480, SYMBOL = 256 };
#define RATE 50e6
static br_cf sent[LENGTH], heard[LENGTH];

static void assert_phase(br_cf sample, double turns)
{
    assert_near(cabsf(sample - br_phasor(2 * BR_PI * remainder(turns, 1))), 0, 2e-3);
}

static void the_offset_drifts_through_gaps(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 1);
    config.carrier_ppm = 1;
    config.offset_drift = 3;
    br_lab *lab = open_lab(&config);
    fill_tone(sent, LENGTH, 1, 0);
    for (br_ticks at = 123456; at < 200000000; at += 45678901) {
        assert_int_equal(exchange_at(br_lab_radio(lab), at, sent, heard, LENGTH), 0);
        for (size_t n = 0; n < LENGTH; n += 999) {
            const double t = ((double)at + (double)n) / RATE;
            assert_phase(heard[n], 28e3 * (t + 3 * t * t / 2));
        }
    }
    br_lab_destroy(lab);
}

static void jumps_add_up_and_keep_the_phase(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    br_lab_fault jump = {.kind = BR_PLANT_CARRIER_JUMP, .hz = 45.1e3, .first = 1};
    assert_ok(br_lab_plant(lab, jump, err));
    jump.hz = -500e3;
    jump.first = 2;
    assert_ok(br_lab_plant(lab, jump, err));
    fill_tone(sent, LENGTH, 1, 0);
    const double offsets[] = {0, 45.1e3, 45.1e3 - 500e3};
    double turns = 0;
    for (br_ticks burst = 0; burst < 3; burst++) {
        exchange_at(br_lab_radio(lab), 10000 * (burst + 1), sent, heard, 3000);
        for (size_t n = 0; n < 3000; n += 111)
            assert_phase(heard[n], turns + offsets[burst] * (double)(7000 + n) / RATE);
        turns += offsets[burst] * 10000 / RATE;
    }
    br_lab_destroy(lab);
}

static void a_leak_passes_a_silent_array_with_a_still_phase(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 8);
    config.leak_db = -20;
    config.delay = 24.3;
    config.carrier_ppm = 20;
    config.phase_walk = 1;
    config.phase_noise = true;
    br_lab *lab = open_lab(&config);
    assert_ok(br_lab_plant(lab, (br_lab_fault){.kind = BR_PLANT_SILENT, .end = BR_RX}, err));
    const br_cf leak = loop_gain(br_lab_radio(lab));
    assert_near(cabsf(leak), 0.1, 3e-4);
    fill_tone(sent, LENGTH, 1, 0.125);
    exchange(br_lab_radio(lab), sent, heard, LENGTH);
    const br_cf delayed = leak * br_phasor(-2 * BR_PI * 0.125 * 24.3);
    for (size_t n = 50; n < LENGTH; n++)
        assert_near(cabsf(heard[n] - delayed * sent[n]), 0, 5e-4);
    br_lab_destroy(lab);
}

static void each_burst_rises_with_the_time_constant(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 1);
    config.turn_on = 50e-6; /* longer than a packet */
    br_lab *lab = open_lab(&config);
    fill_tone(sent, LENGTH, 1, 0);
    for (int burst = 0; burst < 2; burst++) {
        exchange(br_lab_radio(lab), sent, heard, LENGTH);
        for (size_t n = 0; n < LENGTH; n++)
            assert_near(cabsf(heard[n]), 1 - exp(-(double)n / 2500), 1e-4);
    }
    br_lab_destroy(lab);
}

static void skew_delays_q_alone(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        br_lab_config config = quiet_config(1, 1);
        config.iq_skew = sign * 3e-9;
        br_lab *lab = open_lab(&config);
        fill_tone(sent, LENGTH, 1, 0.3);
        exchange(br_lab_radio(lab), sent, heard, LENGTH);
        for (size_t n = 20; n < LENGTH - 20; n++) {
            assert_near(crealf(heard[n]), crealf(sent[n]), 1e-4);
            assert_near(cimagf(heard[n]), sin(2 * BR_PI * 0.3 * ((double)n - sign * 0.15)), 2e-3);
        }
        br_lab_destroy(lab);
    }
}

static br_lab *open_noisy_lab(double carrier)
{
    br_lab_config config = quiet_config(1, 1);
    config.phase_noise = true;
    config.carrier = carrier;
    fill_tone(sent, LENGTH, 1, 0);
    return open_lab(&config);
}

/* What a symbol's common phase does not take up goes to the other subcarriers. */
static double sinr_cap_db(double carrier)
{
    br_lab *lab = open_noisy_lab(carrier);
    double common = 0, rest = 0;
    for (int burst = 0; burst < 10; burst++) {
        exchange(br_lab_radio(lab), sent, heard, LENGTH);
        for (size_t n = 0; n < LENGTH; n += SYMBOL) {
            const double power = br_power(tone_in(heard, n, n + SYMBOL, 0));
            common += power;
            rest += 1 - power;
        }
    }
    br_lab_destroy(lab);
    return br_db(common / rest);
}

static void phase_noise_caps_the_sinr(void **state)
{
    (void)state;
    assert_near(sinr_cap_db(28e9), 26.4, 0.2);
    assert_near(sinr_cap_db(60e9), 21.2, 0.2);
    assert_near(sinr_cap_db(14e9), 26.4 + 6.02, 0.2);
}

static void phase_noise_goes_on_through_gaps(void **state)
{
    (void)state;
    br_lab *whole = open_noisy_lab(28e9), *gapped = open_noisy_lab(28e9);
    exchange_at(br_lab_radio(whole), 10000, sent, heard, LENGTH);
    for (br_ticks n = 0; n < LENGTH; n += 3000) {
        br_cf part[8];
        exchange_at(br_lab_radio(gapped), 10000 + n, sent, part, BR_COUNT(part));
        assert_near(cabsf(part[0] - heard[n]), 0, 1e-4);
        assert_true(cabsf(part[0] - heard[n + 2000]) > 1e-3);
    }
    br_lab_destroy(whole);
    br_lab_destroy(gapped);
}

static void the_host_books_a_share_of_bursts_late(void **state)
{
    (void)state;
    br_lab_config config = quiet_config(1, 1);
    config.late_share = 0.1;
    br_lab *lab = open_lab(&config);
    double late = 0;
    for (int burst = 0; burst < 4000; burst++) {
        const double before = br_lab_seconds(lab);
        const unsigned faults = exchange(br_lab_radio(lab), sent, heard, 8);
        assert_int_equal(faults & ~(unsigned)BR_FAULT_LATE, 0);
        assert_near(br_lab_seconds(lab) - before, faults ? 2e-3 : 20e-6, 1e-6);
        late += faults != 0;
    }
    assert_near(late / 4000, 0.1, 0.015);
    br_lab_destroy(lab);
}

static void interference_has_its_level_and_share(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    const br_lab_fault fault = {.kind = BR_PLANT_INTERFERENCE, .db = 15, .share = 0.2};
    assert_ok(br_lab_plant(lab, fault, err));
    fill_tone(sent, LENGTH, 0, 0);
    double hit = 0;
    for (br_ticks burst = 1; burst <= 2000; burst++) {
        exchange_at(br_lab_radio(lab), 5000 * burst, sent, heard, 1000);
        const double over = br_db(br_energy(heard, 1000) / 1000) - config.noise_dbfs;
        assert_near(over, over > 7 ? br_db(1 + br_db_to_power(15)) : 0, 0.7);
        hit += over > 7;
    }
    assert_near(hit / 2000, 0.2, 0.03);
    br_lab_destroy(lab);
}

static void the_field_profile_has_an_x310_and_its_offset(void **state)
{
    (void)state;
    br_lab_config config = br_lab_defaults(BR_PROFILE_FIELD);
    config.arrays[BR_RX].geometry.columns = 1;
    br_lab *lab = open_lab(&config);
    assert_int_equal(br_lab_radio(lab)->info.lead, 25000);
    fill_tone(sent, LENGTH, 0.25, 0);
    exchange(br_lab_radio(lab), sent, heard, LENGTH);
    const br_cf tone = tone_in(heard, 200, 1200, 560e3 / RATE);
    assert_near(br_db(br_power(tone)), config.noise_dbfs + config.top_snr_db, 0.5);
    assert_near(br_db(br_power(tone_in(heard, 200, LENGTH, 0) / tone)), -20, 4);
    br_lab_destroy(lab);
    config.late_share = 2;
    assert_fails(br_lab_create(&config, &lab, err), BR_INPUT, "share of late bursts is 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_offset_drifts_through_gaps),
        cmocka_unit_test(jumps_add_up_and_keep_the_phase),
        cmocka_unit_test(a_leak_passes_a_silent_array_with_a_still_phase),
        cmocka_unit_test(each_burst_rises_with_the_time_constant),
        cmocka_unit_test(skew_delays_q_alone),
        cmocka_unit_test(phase_noise_caps_the_sinr),
        cmocka_unit_test(phase_noise_goes_on_through_gaps),
        cmocka_unit_test(the_host_books_a_share_of_bursts_late),
        cmocka_unit_test(interference_has_its_level_and_share),
        cmocka_unit_test(the_field_profile_has_an_x310_and_its_offset),
    };
    return run_tests_in(tests);
}
