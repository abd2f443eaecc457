/* The figures of a run say what they seem to. */
#include "tests/cli/program.h"

#define run_ideal(...)                                                                             \
    beamrig("run", "--profile", "ideal", "--array", "16", "--threads", "1", "--json", __VA_ARGS__)

static void times_hold_turnarounds_and_computing(void **state)
{
    (void)state;
    const char *folder = test_scratch("timed");
    const program_run run = run_ideal("--method", "ls", "--frames", "4", "--set", "twin.lead=1ms",
                                      "--set", "twin.command_time=0.1ms", "--record", "-o", folder);
    assert_exit(run, 0);
    const double to_beam = program_number(run, "methods.ls.time_to_beam_s");
    const double airtime = program_number(run, "methods.ls.airtime_s");
    assert_true(to_beam > 1.1e-3);
    /* Before the probes, the known symbols and the data, each with a command at least. */
    assert_true(airtime > to_beam + 2 * 1.1e-3 + program_number(run, "methods.ls.sweep_s"));

    const program_run replay = beamrig("replay", folder, "--json", "-o", test_scratch("replayed"));
    assert_exit(replay, 0);
    assert_near(program_number(replay, "methods.ls.time_to_beam_s"), to_beam, 1e-9);
    assert_near(program_number(replay, "methods.ls.airtime_s"), airtime, 1e-9);
}

static void the_budget_shows_what_coarse_shifters_cost(void **state)
{
    (void)state;
    const program_run run = run_ideal("--method", "ls", "--frames", "20", "--set",
                                      "twin.array.bits=1", "-o", test_scratch("coarse"));
    assert_exit(run, 0);
    const double cost = program_number(run, "ideal_rate") - program_number(run, "bound_rate");
    assert_between(cost, 0.5, 1.3);
    assert_near(program_number(run, "methods.ls.loss.quantisation"), cost, 0.05);
    assert_near(program_number(run, "methods.ls.loss.estimation"), 0, 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_hold_turnarounds_and_computing),
        cmocka_unit_test(the_budget_shows_what_coarse_shifters_cost),
    };
    return run_tests_in(tests);
}
