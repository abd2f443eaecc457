/* The `twin.` settings, as a user types them. */
#include <stdio.h>
#include <string.h>

#include "tests/cli/program.h"

/* A short run of `ls` on a small array, with this YAML. */
static program_run run_with(const char *yaml)
{
    return beamrig("run", test_write_text("rig.yaml", yaml), "-o", test_scratch("run"),
                   "--overwrite", "--json", "--array", "4x1", "--method", "ls", "--frames", "20",
                   "--snr", "30", "--set", "calibrate.first=false");
}

static double rate_with(const char *yaml)
{
    const program_run run = run_with(yaml);
    assert_exit(run, 0);
    return program_number(run, "methods.ls.measured_rate");
}

static void a_figure_overrides_its_profile(void **state)
{
    (void)state;
    const double ideal = rate_with("twin: {profile: ideal}");
    assert_between(rate_with("twin: {profile: ideal, phase_walk: 2}"), 1, ideal - 1);
    assert_between(rate_with("twin: {profile: lab, phase_walk: 0}"),
                   rate_with("twin: {profile: lab}") + 1, INFINITY);
    assert_between(rate_with("twin: {profile: ideal, array: {bits: 1}}"), 1, ideal - 0.3);
    assert_near(rate_with("twin: {profile: ideal, array: {bits: 1}, tx_array: {bits: 10}}"), ideal,
                0);
}

static void the_default_profile_is_field(void **state)
{
    (void)state;
    const double field = rate_with("twin: {profile: field}");
    assert_near(rate_with("seed: 1"), field, 0);
    assert_between(field, 1, rate_with("twin: {profile: lab}") - 1);
}

static void only_users_with_angles_move(void **state)
{
    (void)state;
    assert_true(rate_with("twin: {profile: ideal, speed: 1.4}") !=
                rate_with("twin: {profile: ideal}"));
    assert_exit(
        beamrig("channels", "scene:street,users=30", "--array=4", "-o", test_scratch("h.npy")), 0);
    assert_refused(run_with("data: h.npy\ntwin: {speed: 1}"), "which a moving user needs");
}

static void faults_come_from_the_file(void **state)
{
    (void)state;
    assert_exit(run_with("twin: {faults: [{kind: overflow, first: 60, bursts: 1}]}"), 0);
    assert_contains(test_read(test_scratch("run/frames.csv"), NULL), "overflow");
    assert_refused(run_with("twin:\n  faults: [{kind: dead, end: tx, element: 4}]"), "rig.yaml:2");
    assert_refused(run_with("twin: {faults: [{kind: dead, end: rx}]}"), "receive end has no array");
    assert_refused(run_with("twin: {faults: [{end: tx}]}"), "kind");
}

static void measurements_come_from_csv_files(void **state)
{
    (void)state;
    const char *const wear = "twin: {profile: ideal, array: {offsets: offsets.csv}}";
    test_write_text("offsets.csv", "phase_deg,gain_db\n0,0\n90,-20.5\n180,-20\n10,0\n");
    const double plain = rate_with(wear);
    assert_between(plain, 1, rate_with("twin: {profile: ideal}") - 0.5);
    test_write_text("offsets.csv",
                    "\xEF\xBB\xBFGain (dB);Phase (deg)\r\n0;0\r\n-20,5;90\r\n\r\n-20;180\r\n0;10");
    assert_near(rate_with(wear), plain, 0);
    test_write_text("offsets.csv",
                    "element,phase,gain,note\n,deg,dB\n3,180,-20,a\n1,0,0\n4,10,0\n2,90,-20.5\n");
    assert_near(rate_with(wear), plain, 0);
    assert_contains(run_with(wear).err, "unused column: 'note'");
    test_write_text("offsets.csv", "0\n90\n180\n10\n");
    assert_refused(run_with(wear), "holds radians");
    test_write_text("offsets.csv", "0\n1\n2\n");
    assert_refused(run_with(wear), "3 offsets, but the array has 4");
    test_write_text("offsets.csv", "phase_deg\n0\n1\nx\n3\n");
    assert_refused(run_with(wear), "offsets.csv:4");
    test_write_text("patterns.csv", "im0,re0,pan\n0,1,0\n");
    assert_refused(run_with("twin: {array: {patterns: patterns.csv}}"), "re1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_figure_overrides_its_profile),
        cmocka_unit_test(the_default_profile_is_field),
        cmocka_unit_test(only_users_with_angles_move),
        cmocka_unit_test(faults_come_from_the_file),
        cmocka_unit_test(measurements_come_from_csv_files),
    };
    return run_tests_in(tests);
}
