#include "tests/hil/station.h"

/* With two arrays, sync's few beams now and then miss the strongest path. */
static void the_bound_finds_the_strongest_path(void **state)
{
    (void)state;
    station self = station_plan(BR_PROFILE_IDEAL, BR_TX, 8);
    self.lab_config.arrays[BR_RX].geometry.columns = 8;
    station_start(&self, STATION_METHODS("ls"));
    for (int i = 0; i < 150; i++) {
        const br_frame *frame = station_frame(&self);
        double truth;
        assert_ok(br_lab_true_bound(self.lab, -br_db(br_lab_true_power(self.lab)), &truth, err));
        assert_int_equal(frame->faults, 0);
        assert_near(frame->bound, truth, 0.15);
    }
    station_close(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_bound_finds_the_strongest_path)};
    return run_tests_in(tests);
}
