/* What arrives beside the beam's signal: the image of an I/Q skew, a leak and a direct path. */
#include "tests/hil/station.h"

enum { ELEMENTS = 64, FRAMES = 12 };

typedef struct {
    double bound, measured, simulated, pnr, error;
} means;

static means run(station self)
{
    means sum = {0};
    station_start(&self, STATION_METHODS("ls"));
    for (int i = 0; i < FRAMES; i++) {
        const br_frame *frame = station_frame(&self);
        assert_int_equal(frame->faults, 0);
        sum.bound += frame->bound / FRAMES;
        sum.measured += frame->turns[0].rates.measured / FRAMES;
        sum.simulated += frame->turns[0].rates.simulated / FRAMES;
        sum.error += frame->turns[0].estimate_error / FRAMES;
        sum.pnr += frame->pnr / FRAMES;
    }
    station_close(&self);
    return sum;
}

static station lab(void)
{
    return station_plan(BR_PROFILE_LAB, BR_TX, ELEMENTS);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skew_costs_under_a_point),
    };
    return run_tests_in(tests);
}
