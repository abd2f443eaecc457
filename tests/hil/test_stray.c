/* What arrives beside the beam's signal: the image of an I/Q skew, a leak and a direct path. */
#include "tests/hil/station.h"

#include <string.h>

#include "base/vector.h"

enum { ELEMENTS = 64, FRAMES = 24 };
enum { TIMED, UNTIMED, INDEX_ONLY, KINDS };

typedef struct {
    double bound, measured, simulated, pnr, error, leakage;
} means;

static means run(station self)
{
    means sum = {0};
    const br_lab_array_config *array = &self.lab_config.arrays[BR_TX];
    station_start(&self, STATION_METHODS(array->max_steps && !array->index_only ? "ls" : "sweep"));
    for (int i = 0; i < FRAMES; i++) {
        const br_frame *frame = station_frame(&self);
        assert_int_equal(frame->faults, 0);
        sum.bound += frame->bound / FRAMES;
        sum.measured += frame->turns[0].rates.measured / FRAMES;
        sum.simulated += frame->turns[0].rates.simulated / FRAMES;
        sum.error += frame->turns[0].estimate_error / FRAMES;
        const double *budget = frame->turns[0].budget;
        sum.leakage += (budget[BR_AFTER_ARRAY] - budget[BR_AFTER_LEAKAGE]) / FRAMES;
        sum.pnr += frame->pnr / FRAMES;
    }
    station_close(&self);
    return sum;
}

static station lab(void)
{
    return station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
}

static station lab_of(int kind)
{
    station self = lab();
    self.lab_config.arrays[BR_TX].index_only = kind == INDEX_ONLY;
    if (kind == INDEX_ONLY)
        self.lab_config.arrays[BR_TX].rows = ELEMENTS;
    if (kind == UNTIMED)
        self.lab_config.arrays[BR_TX].max_steps = 0;
    return self;
}

static void skew_costs_under_a_point(void **state)
{
    (void)state;
    station self = lab();
    self.lab_config.gain_error_db = 0; /* the two runs may use different gain steps */
    self.lab_config.chains[BR_TX].iq_phase = br_radians(15);
    self.lab_config.chains[BR_RX].iq_phase = br_radians(8);
    const means plain = run(self);
    self.lab_config.iq_skew = 3e-9;
    const means skewed = run(self);
    assert_near(skewed.measured / skewed.bound, plain.measured / plain.bound, 0.01);
}

/* The level is right if the bound, which is for unit power, matches the rate that was measured. */
static void assert_as_good(means with, means without)
{
    assert_true(with.measured / with.bound > without.measured / without.bound - 0.01);
    assert_near(with.bound, without.bound, 0.2);
    assert_near(br_db(with.pnr / without.pnr), 0, 1);
}

static void a_leak_is_cancelled_on_every_kind_of_array(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        station self = lab_of(kind);
        const means plain = run(self);
        self.lab_config.leak_db = 10;
        self.lab_config.iq_skew = 3e-9;
        const means leaky = run(self);
        assert_as_good(leaky, plain);
        assert_true(plain.leakage == 0 && leaky.leakage > 0 && leaky.leakage < 0.03);
    }
}

static void jump_by(station *self, double hz)
{
    const br_lab_fault jump = {BR_PLANT_CARRIER_JUMP, .hz = hz, .first = br_lab_bursts(self->lab)};
    assert_ok(br_lab_plant(self->lab, jump, err));
}

/* Only a carrier offset tells a leak from the air's signal. */
static void a_leak_is_cancelled_once_the_carriers_part_and_after_they_meet_again(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        station self = lab_of(kind);
        self.lab_config.carrier_ppm = 0;
        self.lab_config.leak_db = 10;
        station_start(&self, STATION_METHODS("sweep"));
        for (int i = 0; i < 2; i++) {
            jump_by(&self, i ? -200e3 : 200e3);
            for (int frame = 0; frame < 5; frame++)
                station_frame(&self);
            assert_int_equal(station_frame(&self)->faults, 0);
            assert_near(br_link_measured(self.link)->carrier_offset, i ? 0 : 200e3, 5e3);
            assert_near(br_link_leak_db(self.link), 10, 2);
        }
        station_close(&self);
    }
}

/* Each probe's phase noise leaves a part of the path, which must not count as the array's. */
static void phase_noise_on_a_direct_path_does_not_lower_the_level(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
    self.lab_config.carrier = 60e9;
    self.lab_config.phase_noise = true;
    self.lab_config.direct_db = 13;
    station_start(&self, STATION_METHODS("ls"));
    br_lab_set_source(self.lab, BR_TX, 0.3, 0, INFINITY);
    double direct = 0; /* on the survey's scale, where an element's path should have 1 */
    for (int i = 0; i < FRAMES; i++) {
        assert_int_equal(station_repeat(&self)->faults, 0);
        const br_survey *survey = self.sounder->model->survey;
        direct += br_energy(survey->direct, survey->subcarriers) / (double)survey->subcarriers;
    }
    assert_near(br_db(direct / FRAMES), 13, 0.7);
    station_close(&self);
}

/* The weaker of two rays arrives with the direct path, and with it gives the higher rate. */
static void the_bound_finds_a_ray_that_adds_to_the_direct_path(void **state)
{
    (void)state;
    br_cf gains[2 * ELEMENTS];
    for (size_t ray = 0; ray < 2; ray++) {
        br_cf *row = gains + ray * ELEMENTS;
        br_array_response((br_geometry){ELEMENTS, 1, 0.5}, ray ? -0.2 : 0.6, 0, row);
        br_scale(row, row, ray ? 0.8f : 0.6f, ELEMENTS);
    }
    station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
    self.lab_config.direct_db = 13;
    station_start(&self, STATION_METHODS("ls"));
    assert_ok(br_lab_set_paths(self.lab, 2, (double[]){0, 8 / 50e6}, gains, err));
    const double best = log2(1 + pow(0.6 * sqrt(ELEMENTS) + br_db_to_amplitude(13), 2));
    double truth;
    assert_ok(br_lab_true_bound(self.lab, 0, &truth, err));
    assert_near(truth, best, 0.1);
    assert_near(station_repeat(&self)->bound, best, 0.1);
    station_close(&self);
}

/* One path to a user at some angle, which arrives together with the direct one. */
static const br_frame *frame_at(station *self, int user)
{
    br_lab_set_source(self->lab, BR_TX, 0.06 * user - 0.7, 0, INFINITY);
    return station_repeat(self);
}

static void beams_add_to_a_direct_path(void **state)
{
    (void)state;
    for (size_t receivers = 1; receivers <= 4; receivers *= 4) {
        station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS / receivers);
        self.lab_config.arrays[BR_RX].geometry.columns = receivers;
        self.lab_config.direct_db = 10;
        station_start(&self, STATION_METHODS("ls", "omp"));
        assert_near(br_db(br_link_measured(self.link)->direct), 10, 5);
        const double best = log2(1 + pow(sqrt(ELEMENTS) + sqrt(10), 2));
        for (int user = 0; user < FRAMES; user++) {
            const br_frame *frame = frame_at(&self, user);
            assert_int_equal(frame->faults, 0);
            assert_near(frame->bound, best, 0.05);
            assert_near(br_db(frame->pnr), 20, 1);
            assert_near(frame->turns[0].rates.measured, best, 0.2);
            assert_near(frame->turns[1].rates.measured, best, 0.2);
        }
        station_close(&self);
    }
}

static void a_silent_array_is_named_whatever_else_is_heard(void **state)
{
    (void)state;
    for (int i = 0; i < 3 * KINDS; i++) {
        station self = lab_of(i % KINDS);
        const double strays_db[][2] = {{-20, -INFINITY}, {10, -INFINITY}, {-INFINITY, 0}};
        self.lab_config.leak_db = strays_db[i / KINDS][0];
        self.lab_config.direct_db = strays_db[i / KINDS][1];
        station_open(&self);
        assert_ok(br_lab_plant(self.lab, (br_lab_fault){.kind = BR_PLANT_SILENT}, err));
        br_error cause;
        assert_int_equal(br_link_start(self.link, &(br_usage){0}, &cause), BR_DEVICE);
        assert_non_null(strstr(cause.message, "does not depend on the beam"));
        station_close(&self);
    }
}

static void an_array_that_falls_silent_marks_its_frames(void **state)
{
    (void)state;
    for (int i = 0; i < 2 * KINDS; i++) {
        station self = lab_of(i % KINDS);
        *(i < KINDS ? &self.lab_config.leak_db : &self.lab_config.direct_db) = 10;
        station_start(&self, STATION_METHODS("sweep"));
        assert_int_equal(frame_at(&self, 0)->faults, 0);
        assert_ok(br_lab_plant(self.lab, (br_lab_fault){.kind = BR_PLANT_SILENT}, err));
        for (int frame = 0; frame < 4; frame++)
            assert_int_equal(station_repeat(&self)->faults, BR_FAULT_NO_SYNC);
        station_close(&self);
    }
}

static void a_weak_link_is_not_stopped(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        station self = lab_of(kind);
        self.lab_config.top_snr_db = 0;
        self.lab_config.direct_db = 10;
        self.sounder_config.pnr_db = 0;
        station_start(&self, STATION_METHODS("sweep"));
        assert_int_equal(frame_at(&self, 0)->faults, 0);
        station_close(&self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skew_costs_under_a_point),
        cmocka_unit_test(a_leak_is_cancelled_on_every_kind_of_array),
        cmocka_unit_test(a_leak_is_cancelled_once_the_carriers_part_and_after_they_meet_again),
        cmocka_unit_test(phase_noise_on_a_direct_path_does_not_lower_the_level),
        cmocka_unit_test(the_bound_finds_a_ray_that_adds_to_the_direct_path),
        cmocka_unit_test(beams_add_to_a_direct_path),
        cmocka_unit_test(a_silent_array_is_named_whatever_else_is_heard),
        cmocka_unit_test(an_array_that_falls_silent_marks_its_frames),
        cmocka_unit_test(a_weak_link_is_not_stopped),
    };
    return run_tests_in(tests);
}
