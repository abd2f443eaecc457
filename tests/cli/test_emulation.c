/* Channel emulation, with the twin and its one line of sight standing in for hardware. */
#include <stdlib.h>

#include "formats/npy.h"
#include "tests/cli/program.h"
#include "tests/support/network.h"

#define USERS 4
#define ELEMENTS 20

#define run(...) beamrig("run", "--overwrite", "-o", test_scratch("run"), "--json", __VA_ARGS__)
#define METHODS "--method=ls", "--method=omp", "--method=sweep", "--frames=20"

static void rates_are_near_those_of_a_full_size_twin(void **state)
{
    (void)state;
    static const char *const keys[] = {"bound_rate", "methods.ls.measured_rate",
                                       "methods.omp.measured_rate", "methods.sweep.measured_rate"};
    const program_run full =
        beamrig("run", "--array=32", METHODS, "--json", "-o", test_scratch("full"));
    const program_run emulated = run("--array=8", "--emulate=32", METHODS);
    assert_exit(emulated, 0);
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        assert_near(program_number(emulated, keys[i]), program_number(full, keys[i]), 0.15);
    assert_contains(emulated.out, "emulated channel, real RF");
    assert_contains(test_read(test_scratch("run/report.html"), NULL), "and not on hardware");
    const program_run table = beamrig("compare", test_scratch("full"), test_scratch("run"));
    assert_contains(table.out, "emulated channel");
}

/* Uneven amplitudes, which phase shifters cannot make in one slot, and a last sub-array that is
 * not full. */
static const char *write_channels(double *rate)
{
    br_cf h[USERS][ELEMENTS];
    double power = 0, sum = 0;
    for (size_t n = 0; n < ELEMENTS; n++) {
        const float size = (float)(n % 5);
        for (size_t user = 0; user < USERS; user++)
            h[user][n] = size * br_phasor((double)(n * n * (user + 1)));
        power += size * size / ELEMENTS;
        sum += size;
    }
    *rate = log2(1 + sum * sum / power / ELEMENTS);
    assert_ok(
        br_npy_write(test_scratch("h.npy"), &(br_tensor){BR_C64, 2, {USERS, ELEMENTS}, h}, err));
    return test_scratch("h.npy");
}

static void amplitudes_and_the_pnr_are_kept(void **state)
{
    (void)state;
    double best;
    const char *data = write_channels(&best);
    const program_run two_ends =
        run("--set=tx_array.shape=2", "--set=rx_array.shape=8", "--emulate=20", "--data", data,
            "--method=ls", "--pnr=25", "--profile=ideal", "--frames=20");
    assert_exit(two_ends, 0);
    assert_near(program_number(two_ends, "bound_rate"), best, 0.01);
    assert_near(program_number(two_ends, "methods.ls.measured_rate"), best, 0.1);
    assert_between(program_number(two_ends, "methods.ls.estimate_error_db"), -26, -22);

    const program_run noisy = run("--array=8", "--emulate=20", "--data", data, "--method=ls",
                                  "--pnr=5", "--profile=ideal", "--frames=40");
    assert_near(program_number(noisy, "measured_pnr_db"), 5, 0.5);
    assert_near(program_number(noisy, "methods.ls.estimate_error_db"), -5, 0.7);
}

static void the_real_arrays_errors_reach_the_result(void **state)
{
    (void)state;
    const char *error = "methods.ls.estimate_error_db";
#define STRONG "--array=8", "--emulate=16", "--method=ls", "--pnr=40", "--frames=10"
    const double calibrated = program_number(run(STRONG), error);
    assert_between(program_number(run(STRONG, "--set=calibrate.first=false"), error),
                   calibrated + 2, 0);
}

static void an_array_that_does_not_follow_its_codes_gives_no_rate(void **state)
{
    (void)state;
    const char *yaml =
        test_write_text("wrong.yaml", "twin: {profile: ideal, faults: [{kind: conjugated}]}\n");
    const program_run wrong = run(yaml, "--array=16", "--emulate=32", "--method=ls", "--frames=3");
    assert_exit(wrong, 1);
    assert_near(program_number(wrong, "faults.unsteady"), 3, 0);
}

static void a_carrier_jump_costs_one_frame(void **state)
{
    (void)state;
#define RUN "--array=8", "--emulate=32", "--method=ls", "--frames=40"
    const double rate = program_number(run(RUN), "methods.ls.measured_rate");
    const program_run jumped =
        run(RUN, "--set=twin.faults=[{kind: carrier-jump, hz: -300000, first: 301}]");
    assert_near(program_number(jumped, "faults.carrier_jump"), 1, 0);
    assert_near(program_number(jumped, "faulty_frames"), 1, 0);
    assert_near(program_number(jumped, "methods.ls.measured_rate"), rate, 0.1);
}

static void rigs_that_cannot_emulate_are_refused(void **state)
{
    (void)state;
    assert_refused(run("--emulate=16", "--set=twin.array.bits=1"), "3 bits or more");
    assert_refused(run("--emulate=16", "--record"), "cannot be recorded");
    assert_refused(run("--emulate=4096", "--array=2"), "at most 256");

    /* Not a rehearsal: on a device that libuhd finds, --data alone asks for emulation. */
    const char *yaml = test_write_text(
        "rig.yaml", "radio: {driver: usrp, carrier: 28 GHz, intermediate: 3 GHz, args: "
                    "'type=beamrig,clock=virtual'}\nlink: {max_tx_gain: 31.5}\n"
                    "tx_array: {driver: gpio, shape: 16}\n");
    setenv("UHD_MODULE_PATH", TWIN_MODULE, 1);
    assert_refused(run(yaml, "--data=scene:street"), "channel emulation needs an array");
}

int main(void)
{
    test_isolate_network();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_are_near_those_of_a_full_size_twin),
        cmocka_unit_test(amplitudes_and_the_pnr_are_kept),
        cmocka_unit_test(the_real_arrays_errors_reach_the_result),
        cmocka_unit_test(an_array_that_does_not_follow_its_codes_gives_no_rate),
        cmocka_unit_test(a_carrier_jump_costs_one_frame),
        cmocka_unit_test(rigs_that_cannot_emulate_are_refused),
    };
    return run_tests_in(tests);
}
