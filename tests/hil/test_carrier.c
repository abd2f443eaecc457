/* What the link must look after by itself: each effect is added to `lab`, and may cost a point. */
#include "tests/hil/station.h"

enum { ELEMENTS = 16, FRAMES = 20 };

typedef struct {
    double share;
    size_t marked, bits;
    unsigned faults;
} outcome;

static station plan(br_end end)
{
    return station_plan(BR_PROFILE_LAB, end, ELEMENTS);
}

/* Every frame that counts must lie near its simulated rate. */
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
        assert_near(turn->rates.measured, turn->rates.simulated, 0.3);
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
    assert_near(with.share, without.share, 0.01);
    assert_between((double)with.bits / (double)without.bits, 0.9, 1.1);
}

static void a_slow_turn_on_ends_in_the_lead_in(void **state)
{
    (void)state;
    station hard = plan(BR_TX);
    hard.lab_config.turn_on = 5e-6;
    assert_costs_little(hard, plan(BR_TX), "ls");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_turn_on_ends_in_the_lead_in),
    };
    return run_tests_in(tests);
}
