#include "tests/hil/station.h"

#include "base/vector.h"

enum { ELEMENTS = 16, PROBES = 40 };

static void start(station *self)
{
    station_open(self);
    assert_ok(br_link_start(self->link, &(br_usage){0}, err));
}

static void start_measures_the_lab(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    self.lab_config.carrier = 60e9;
    self.lab_config.carrier_ppm = -20;
    start(&self);
    const br_link_state *measured = br_link_measured(self.link);
    assert_near(measured->delay, br_lab_true_delay(self.lab), 0.1);
    assert_near(fabs(measured->carrier_offset), 1.2e6, 6e3);
    assert_near(measured->noise_dbfs, br_db(br_lab_true_noise(self.lab) * 13 / 16), 0.1);
    const double image = hypot(br_db_to_amplitude(0.3) - 1, br_radians(2)) / 2;
    for (br_end end = 0; end < BR_ENDS; end++)
        assert_near(cabsf(measured->image[end]), image, 0.005);
    station_close(&self);
}

/* Sounds random codes twice, and gives the error against the twin's truth in dB. */
static double sounding_error_db(station *self, br_end end, double pnr_db, br_usage *usage)
{
    br_code codes[PROBES * ELEMENTS];
    br_cf values[2 * PROBES], truth[2 * PROBES];
    br_beam_codes probes = {.count = PROBES};
    probes.codes[end] = codes;
    assert_ok(br_link_sync(self->link, pnr_db, &(br_usage){0}, err));
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < BR_COUNT(codes); i++)
            codes[i] = (br_code)br_rng_below(&self->rng, br_lab_array(self->lab, end)->info.states);
        br_sounding sounding = {.pnr_db = pnr_db, .values = values + round * PROBES};
        const size_t slots =
            usage->slots + br_link_sounding_cost(self->link, PROBES, &sounding).slots;
        assert_ok(br_link_sound(self->link, &probes, &sounding, usage, err));
        assert_int_equal(usage->slots, slots);
        for (size_t i = 0; i < PROBES; i++)
            truth[round * PROBES + i] =
                br_lab_true_gain(self->lab, br_link_beam(self->link, &probes, i).codes, 0);
    }
    assert_int_equal(usage->faults, 0);
    const br_cf fit = br_dot_conj(truth, values, 2 * PROBES) / br_energy(values, 2 * PROBES);
    br_add_scaled(truth, values, -fit, 2 * PROBES);
    return br_db(br_energy(truth, 2 * PROBES) / (2 * PROBES));
}

static void bursts_share_a_phase_on_any_array(void **state)
{
    (void)state;
    const struct {
        size_t rows, max_steps, bursts;
    } arrays[] = {{64, 64, 2}, {8, 64, 12}, {64, 4, 40}, {2, 2, 80}};
    for (br_end end = 0; end < BR_ENDS; end++)
        for (size_t i = 0; i < BR_COUNT(arrays); i++) {
            station self = station_plan(BR_PROFILE_LAB, end, ELEMENTS);
            self.lab_config.arrays[end].rows = arrays[i].rows;
            self.lab_config.arrays[end].max_steps = arrays[i].max_steps;
            start(&self);
            br_usage usage = {0};
            assert_between(sounding_error_db(&self, end, 40, &usage), -45, -24);
            assert_int_equal(usage.bursts, arrays[i].bursts);
            station_close(&self);
        }
}

static void free_running_clocks_are_followed(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_RX, ELEMENTS);
    self.lab_config.clock_offset = 0.3e-3;
    self.lab_config.clock_ppm = 4;
    start(&self);
    br_lab_wait(self.lab, 3); /* 600 samples of drift, which is past the reach of sync */
    assert_between(sounding_error_db(&self, BR_RX, 40, &(br_usage){0}), -45, -24);
    station_close(&self);
}

static void the_gain_limit_holds_and_the_shortfall_shows(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
    const double limit = self.lab_config.radio.gain[BR_TX].max - 44.3;
    self.link_config.max_tx_gain_db = limit;
    start(&self);
    br_usage usage = {0};
    double error_db = 0;
    for (int i = 0; i < 8; i++)
        error_db += sounding_error_db(&self, BR_TX, 40, &usage) / 8;
    assert_between(br_link_measured(self.link)->tx_gain_db, limit - 1, limit);
    assert_between(usage.shortfall_db, 10, 25);
    assert_near(error_db, usage.shortfall_db - 40, 3);
    station_close(&self);
}

static void silence_and_bad_limits_are_explained(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
    station_open(&self);
    assert_ok(br_lab_plant(self.lab, (br_lab_fault){.kind = BR_PLANT_SILENT, .end = BR_TX}, err));
    assert_fails(br_link_start(self.link, &(br_usage){0}, err), BR_DEVICE, "nothing is heard");

    br_link *other;
    self.link_config.max_tx_gain_db = -50;
    assert_fails(br_link_create(&self.link_config, br_link_devices(self.link), &other, err),
                 BR_INPUT, "gain limit");

    self.link_config.max_tx_gain_db = INFINITY;
    br_radio two_chains = *br_lab_radio(self.lab);
    two_chains.info.chains[BR_TX] = 2;
    assert_fails(
        br_link_create(&self.link_config, &(br_devices){.radio = &two_chains}, &other, err),
        BR_INPUT, "has 2 transmit chains");
    station_close(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_measures_the_lab),
        cmocka_unit_test(bursts_share_a_phase_on_any_array),
        cmocka_unit_test(free_running_clocks_are_followed),
        cmocka_unit_test(the_gain_limit_holds_and_the_shortfall_shows),
        cmocka_unit_test(silence_and_bad_limits_are_explained),
    };
    return run_tests_in(tests);
}
