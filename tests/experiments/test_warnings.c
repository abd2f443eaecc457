/* The crowd, to packets, to scans, to warnings. */
#include "tests/experiments/crossings.h"
#include "tests/support/support.h"

typedef struct {
    double crossings, warned, alarms, false_alarms;
} counts;

static counts count(const char *const *keys)
{
    br_result *result;
    assert_ok(test_score_warnings(keys, &result, err));
    const counts all = {
        br_result_number(result, "all.crossings"), br_result_number(result, "all.warned"),
        br_result_number(result, "all.alarms"), br_result_number(result, "all.false_alarms")};
    br_result_destroy(result);
    return all;
}
#define COUNT(...) count((const char *const[]){__VA_ARGS__, NULL})

static void nine_crossings_in_ten_are_foreseen(void **state)
{
    (void)state;
    const counts all = COUNT("twin.lidar.model", "ld06", "track.episodes", "40");
    assert_between(all.crossings, 200, 500);
    assert_between(all.warned / all.crossings, 0.9, 1);
    assert_between(all.false_alarms / all.alarms, 0, 0.1);
}

static void azimuths_are_those_of_the_stations_array(void **state)
{
    (void)state;
    const counts all = COUNT("data", "scene:crowd,rotate=30", "track.episodes", "3");
    assert_between(all.warned / all.crossings, 0.7, 1);
}

static void walls_alone_raise_no_alarm(void **state)
{
    (void)state;
    assert_near(COUNT("data", "scene:crowd,people=0", "track.episodes", "2").alarms, 0, 0);
}

static void a_silent_sensor_warns_of_nothing(void **state)
{
    (void)state;
    const counts all = COUNT("twin.lidar.outage", "[0, 100]", "track.episodes", "2");
    assert_true(all.crossings > 0);
    assert_near(all.alarms, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nine_crossings_in_ten_are_foreseen),
        cmocka_unit_test(azimuths_are_those_of_the_stations_array),
        cmocka_unit_test(walls_alone_raise_no_alarm),
        cmocka_unit_test(a_silent_sensor_warns_of_nothing),
    };
    return run_tests_in(tests);
}
