#include "tests/hil/station.h"

#include "results/run/folder.h"
#include "tests/support/allocations.h"

static void a_recorded_frame_allocates_nothing(void **state)
{
    (void)state;
    const char *const *names =
        STATION_METHODS("sweep", "sweep-interpolated", "hierarchical", "ls", "omp", "bayes");
    static const double curve[] = {-10, 20};
    const size_t at_start = test_allocations();
    station self = station_plan(BR_PROFILE_LAB, BR_TX, 64);
    self.sounder_config.curve_db = curve;
    self.sounder_config.curve_points = BR_COUNT(curve);
    station_start(&self, names);
    const br_array_setup *array_setup = br_sounder_arrays(self.sounder);
    const br_run_folder_config config = {
        .folder = test_scratch("run"),
        .version = "0",
        .origin = "twin",
        .configuration = "",
        .methods = self.method_count,
        .names = names,
        .curve_points = BR_COUNT(curve),
        .curve_snr_db = curve,
        .geometry = {array_setup->geometry[BR_TX], array_setup->geometry[BR_RX]},
        .tick_rate = 50e6};
    br_run_folder *record = NULL;
    assert_ok(br_run_folder_create(&config, &record, err));

    const size_t before = test_allocations();
    assert_true(before > at_start);
    for (size_t i = 0; i < 10; i++)
        assert_ok(br_run_folder_on_frame(record, station_frame(&self), err));
    assert_int_equal(test_allocations(), before);
    br_run_folder_destroy(record);
    station_close(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_recorded_frame_allocates_nothing)};
    return run_tests_in(tests);
}
