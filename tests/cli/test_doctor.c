/* `beamrig doctor` and `beamrig beam`, as a user runs them. */
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "tests/cli/program.h"
#include "tests/support/network.h"

#define SMALL "--array=8", "--set=calibrate.slots=600"
#define doctor(...) beamrig("doctor", SMALL, __VA_ARGS__)
#define beam(...) beamrig("beam", SMALL, "--duration=1ms", "--json", __VA_ARGS__)

static void a_failed_check_gives_advice_and_exit_1(void **state)
{
    (void)state;
    const program_run healthy = doctor("--json", "--profile=lab");
    assert_exit(healthy, 0);
    assert_near(program_number(healthy, "counts.fail") + program_number(healthy, "counts.warn"), 0,
                0);
    assert_near(program_number(healthy, "checks.noise_floor.dbfs"), -58, 1);

    assert_exit(doctor("--json"), 0);

    const program_run sick = doctor("--set=twin.faults=[{kind: dead, end: tx, element: 6}]");
    assert_exit(sick, 1);
    assert_contains(sick.out, "FAIL     tx_elements     dead: 6");
    assert_contains(sick.out, "-> Check those elements");
    assert_refused(doctor("--azimuth=0", "--azimuth=9", "--elevation=3"), "one for each azimuth");
}

static void a_planar_array_is_checked_along_both_sides(void **state)
{
    (void)state;
    const char *swap = "--set=twin.faults=[{kind: permuted, end: tx, element: 1, other: 9}]";
    assert_contains(doctor("--array=4x4", swap).out, "element 1 is at the place of 9");
    assert_contains(doctor("--array=4x4", "--azimuth=0", "--azimuth=20").out,
                    "along the rows, so their order is not checked");
}

static void a_calibration_stands_for_a_second_place(void **state)
{
    (void)state;
    const char *file = test_scratch("array.json");
    const char *mirrored = "--set=twin.faults=[{kind: mirrored, end: tx}]";
    assert_exit(beamrig("calibrate", SMALL, mirrored, "--azimuth=-5", "-o", file), 0);
    assert_exit(doctor(mirrored, "--azimuth=20"), 0);
    const program_run run = doctor(mirrored, "--azimuth=20", "--calibration", file);
    assert_exit(run, 1);
    assert_contains(run.out, "the columns are mirrored");
}

static void chip_faults_are_named_and_the_radio_is_still_checked(void **state)
{
    static const char *const cases[][2] = {
        {"--set=twin.faults=[{kind: chip-id, end: tx}]", "tx chip 0 id"},
        {"--set=twin.faults=[{kind: chip-unlocked, end: tx}]", "tx chip 0 synthesiser"},
    };
    (void)state;
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        const program_run run =
            beamrig("doctor", test_source("examples/x310-sivers.yaml"), "--rehearse", cases[i][0]);
        assert_exit(run, 1);
        assert_contains(strstr(run.out, "FAIL     chips"), cases[i][1]);
        assert_contains(run.out, "pass     noise_floor");
        assert_contains(run.out, "skipped  signal");
    }
}

static void a_missing_radio_is_a_finding(void **state)
{
    (void)state;
    const program_run run =
        beamrig("doctor", test_write_text("rig.yaml", "radio: {driver: usrp, args: type=none, "
                                                      "carrier: 28 GHz}\nlink: {max_tx_gain: 0}\n"
                                                      "tx_array: {driver: gpio}\n"));
    assert_exit(run, 1);
    assert_contains(run.out, "FAIL     device");
    assert_contains(run.out, "0 passed");
}

static void a_turned_lidar_is_named(void **state)
{
    (void)state;
    const program_run run =
        doctor("--azimuth=0", "--set=lidar.sensor=velodyne", "--set=twin.lidar.yaw=10", "--json");
    assert_exit(run, 1);
    assert_near(program_number(run, "checks.lidar_heading.correction_deg"), 10, 1);
}

static void the_beam_is_strongest_towards_the_source(void **state)
{
    (void)state;
    const char *source = "--set=beam.source=30"; /* a quarter turn an element */
    const double towards = program_number(beam(source, "--azimuth=30"), "mean_db");
    assert_between(program_number(beam(source, "--azimuth=-20"), "mean_db"), -200, towards - 10);
    assert_near(program_number(beam(source, "--index=2"), "mean_db"), towards, 0.5);
    const char *phases = test_write_text("w.csv", "Phase (deg)\r\n0\r\n-90\r\n180\r\n90\r\n"
                                                  "0\r\n-90\r\n180\r\n90\r\n");
    assert_near(program_number(beam(source, "--weights", phases), "mean_db"), towards, 0.5);
    const char *half =
        test_write_text("half.csv", "re,im\n1,0\n0,-1\n-1,0\n0,1\n0,0\n0,0\n0,0\n0,0\n");
    assert_near(program_number(beam(source, "--weights", half), "mean_db"), towards - 6, 1.5);
}

static void the_beam_keeps_to_the_gain_limit_and_refuses_mistakes(void **state)
{
    (void)state;
    const program_run weak = beam("--profile=ideal", "--set=link.max_tx_gain=7");
    assert_near(program_number(weak, "tx_gain_db"), 7, 0);
    assert_refused(beam("--azimuth=3", "--index=1"), "in one way");
    assert_refused(beam("--index=8"), "from 0 to 7");
    assert_refused(beam("--end=rx"), "no array at that end");
    assert_refused(beam("--set=twin.array.index_only=true", "--azimuth=3"), "only stored beams");
    assert_refused(beam("--weights", test_write_text("short.csv", "phase\n1\n2\n")),
                   "holds 2 weights");
}

static void stopping_the_beam_is_its_usual_end(void **state)
{
    (void)state;
    program_run run = beamrig_start("beam", "--array=8", "--profile=ideal", "--duration=600");
    for (int wait = 0; wait < 3000 && !strstr(test_read(run.err_path, NULL), "best"); wait++)
        br_sleep(0.02);
    kill(run.pid, SIGINT);
    run = program_wait(run);
    assert_exit(run, 0);
    assert_contains(run.err, "####");
    assert_contains(run.out, "readings");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_check_gives_advice_and_exit_1),
        cmocka_unit_test(a_planar_array_is_checked_along_both_sides),
        cmocka_unit_test(a_calibration_stands_for_a_second_place),
        cmocka_unit_test(chip_faults_are_named_and_the_radio_is_still_checked),
        cmocka_unit_test(a_missing_radio_is_a_finding),
        cmocka_unit_test(a_turned_lidar_is_named),
        cmocka_unit_test(the_beam_is_strongest_towards_the_source),
        cmocka_unit_test(the_beam_keeps_to_the_gain_limit_and_refuses_mistakes),
        cmocka_unit_test(stopping_the_beam_is_its_usual_end),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
