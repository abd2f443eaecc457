/* What arrives beside the beam's signal: the image of an I/Q skew, a leak and a direct path. */
#include "tests/hil/station.h"

enum { ELEMENTS = 64, FRAMES = 12 };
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
    const means plain = run(self);
    self.lab_config.iq_skew = 3e-9;
    self.lab_config.chains[BR_TX].iq_phase = br_radians(15);
    self.lab_config.chains[BR_RX].iq_phase = br_radians(8);
    const means skewed = run(self);
    assert_near(skewed.measured / skewed.bound, plain.measured / plain.bound, 0.01);
}

/* The level is right if the bound, which is for unit power, matches the rate that was measured. */
static void assert_as_good(means with, means without)
{
    assert_near(with.measured / with.bound, without.measured / without.bound, 0.01);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skew_costs_under_a_point),
        cmocka_unit_test(a_leak_is_cancelled_on_every_kind_of_array),
    };
    return run_tests_in(tests);
}
