/* What the link must look after by itself: each effect is added to `lab`, and may cost a point. */
#include "tests/hil/station.h"

enum { ELEMENTS = 16, FRAMES = 20 };

typedef struct {
    double share;
    size_t marked, bits;
    unsigned faults;
} outcome;

/* With an array as good as a calibrated one. */
static station plan(br_end end)
{
    station self = station_plan(BR_PROFILE_LAB, end, ELEMENTS);
    br_lab_array_config *array = &self.lab_config.arrays[end];
    array->element_phase = array->element_gain_db = array->state_phase = array->state_gain_db = 0;
    return self;
}

/* Every frame that counts must lie near the rate that the survey gives its beam. */
static outcome run_frames(station *self, size_t frames)
{
    outcome result = {0};
    double measured = 0, bound = 0;
    for (size_t i = 0; i < frames; i++) {
        const br_frame *frame = station_frame(self);
        const br_turn *turn = frame->turns;
        result.faults |= frame->faults;
        result.marked += frame->faults != 0;
        if (frame->faults)
            continue;
        assert_near(turn->rates.measured, turn->budget[BR_AFTER_QUANTISATION], 0.3);
        measured += turn->rates.measured;
        bound += frame->bound;
        result.bits += turn->delivery.bits_passed;
    }
    result.share = bound > 0 ? measured / bound : 0;
    return result;
}

static outcome run(station self, const char *method)
{
    station_start(&self, STATION_METHODS(method));
    const outcome result = run_frames(&self, FRAMES);
    station_close(&self);
    return result;
}

static void assert_costs_little(station hard, station plain, const char *method)
{
    const outcome with = run(hard, method), without = run(plain, method);
    assert_int_equal(with.faults, 0);
    assert_between(with.share, fmin(without.share, 1) - 0.01, 1.01); /* over 1 is chance */
    assert_true((double)with.bits > 0.9 * (double)without.bits);
}

static void a_slow_turn_on_ends_in_the_lead_in(void **state)
{
    (void)state;
    station hard = plan(BR_TX);
    hard.lab_config.turn_on = 5e-6;
    assert_costs_little(hard, plan(BR_TX), "ls");
}

typedef enum { TIMED, UNTIMED, INDEX_ONLY, KINDS } stepping;

static station plan_kind(stepping kind, br_lab_model model)
{
    station self = plan(BR_RX);
    self.lab_config.radio = br_lab_radio_defaults(model);
    br_lab_array_config *array = &self.lab_config.arrays[BR_RX];
    if (kind == UNTIMED)
        array->max_steps = 0;
    if (kind == INDEX_ONLY)
        array->index_only = true, array->rows = ELEMENTS;
    return self;
}

/* Jumps there and back at eight places in a frame. Each may cost the frame that it falls in. */
static void assert_follows_jumps(station self, const char *method, double hz)
{
    station_start(&self, STATION_METHODS(method));
    size_t before = br_lab_bursts(self.lab), bursts = SIZE_MAX;
    run_frames(&self, 1);
    for (size_t place = 0; place < 8; place++) {
        bursts = br_min_size(bursts, br_lab_bursts(self.lab) - before); /* frames differ */
        const br_lab_fault jump = {BR_PLANT_CARRIER_JUMP, .hz = place % 2 ? -hz : hz,
                                   .first = br_lab_bursts(self.lab) + place * bursts / 8};
        assert_ok(br_lab_plant(self.lab, jump, err));
        assert_int_equal(run_frames(&self, 1).faults & ~(unsigned)BR_FAULT_CARRIER_JUMP, 0);
        before = br_lab_bursts(self.lab);
        assert_int_equal(run_frames(&self, 1).faults, 0);
        assert_near(br_link_measured(self.link)->carrier_offset, 28e3 + (place % 2 ? 0 : hz), 12e3);
    }
    station_close(&self);
}

/* 78 kHz aliases between references, 195 kHz in a payload and 391 kHz in a B210's slot. */
static void a_carrier_jump_is_followed_on_every_array(void **state)
{
    static const double jumps[] = {22e3, 45e3, -78e3, 195.3e3, -390.6e3, 500e3};
    (void)state;
    for (stepping kind = 0; kind < KINDS; kind++)
        for (size_t i = 0; i < BR_COUNT(jumps); i++) {
            const char *method = kind == TIMED ? "ls" : "sweep";
            assert_follows_jumps(plan_kind(kind, BR_MODEL_GENERIC), method, jumps[i]);
            assert_follows_jumps(plan_kind(kind, BR_MODEL_B210), method, jumps[i]);
        }
}

static void a_jump_during_the_start_spoils_nothing(void **state)
{
    (void)state;
    station self = plan(BR_TX);
    self.lab_config.delay = 200;
    self.lab_config.antenna_delay = 100;
    station_open(&self);
    assert_ok(br_link_start(self.link, &(br_usage){0}, err));
    const size_t bursts = br_lab_bursts(self.lab);
    const br_link_state clean = *br_link_measured(self.link);
    station_close(&self);
    for (size_t first = bursts / 2; first < bursts - 4; first += 2) {
        station_open(&self);
        const br_lab_fault jump = {BR_PLANT_CARRIER_JUMP, .hz = 300e3, .first = first};
        assert_ok(br_lab_plant(self.lab, jump, err) ||
                  br_link_start(self.link, &(br_usage){0}, err));
        const br_link_state *found = br_link_measured(self.link);
        assert_near(found->carrier_offset, clean.carrier_offset + jump.hz, 5e3);
        assert_near(found->step_delay[BR_TX], 2e-6, 70e-9);
        assert_near(cabsf(found->image[BR_TX] - clean.image[BR_TX]), 0, 0.01);
        station_close(&self);
    }
}

static void drift_is_tracked_without_references(void **state)
{
    (void)state;
    station plain = plan_kind(UNTIMED, BR_MODEL_X310), hard = plain, timer = plain;
    station_start(&timer, STATION_METHODS("sweep"));
    run_frames(&timer, FRAMES);
    hard.lab_config.offset_drift = 1 / br_lab_seconds(timer.lab);
    station_close(&timer);
    assert_costs_little(hard, plain, "sweep");
}

static void the_step_delay_is_measured_at_both_ends(void **state)
{
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        station plain = plan(end);
        plain.lab_config.delay = 200;
        station hard = plain, wrongly_set = plain;
        hard.lab_config.antenna_delay = 100;
        assert_costs_little(hard, plain, "ls");
        wrongly_set.link_config.step_delay = 1e-6;
        assert_costs_little(wrongly_set, plain, "ls");
    }
}

static void echoes_do_not_move_the_step_delay(void **state)
{
    (void)state;
    station self = plan(BR_TX);
    self.lab_config.arrays[BR_RX].geometry.columns = 4;
    self.lab_config.delay = 200;
    self.lab_config.antenna_delay = 70;
    station_open(&self);
    for (int user = 0; user < 10; user++) {
        station_move(&self, 0);
        assert_ok(br_link_start(self.link, &(br_usage){0}, err));
        for (br_end end = 0; end < BR_ENDS; end++)
            assert_near(br_link_measured(self.link)->step_delay[end] * 50e6, 70, 4);
    }
    station_close(&self);
}

static void sampling_clocks_may_be_20_ppm_apart(void **state)
{
    (void)state;
    for (stepping kind = 0; kind < KINDS; kind++) {
        station plain = plan_kind(kind, BR_MODEL_X310);
        plain.sounder_config.snr_db = 10;
        station hard = plain;
        hard.lab_config.clock_ppm = kind == UNTIMED ? -20 : 20;
        assert_costs_little(hard, plain, kind == TIMED ? "ls" : "sweep");
    }
}

static void a_late_burst_is_sent_again(void **state)
{
    (void)state;
    station plain = plan_kind(UNTIMED, BR_MODEL_X310), hard = plain;
    hard.lab_config.late_share = 0.01;
    assert_costs_little(hard, plain, "sweep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_turn_on_ends_in_the_lead_in),
        cmocka_unit_test(a_carrier_jump_is_followed_on_every_array),
        cmocka_unit_test(a_jump_during_the_start_spoils_nothing),
        cmocka_unit_test(drift_is_tracked_without_references),
        cmocka_unit_test(the_step_delay_is_measured_at_both_ends),
        cmocka_unit_test(echoes_do_not_move_the_step_delay),
        cmocka_unit_test(sampling_clocks_may_be_20_ppm_apart),
        cmocka_unit_test(a_late_burst_is_sent_again),
    };
    return run_tests_in(tests);
}
