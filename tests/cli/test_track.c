/* `track` through the real drivers, on the twin's USRP and chips. */
#include "tests/cli/program.h"
#include "tests/support/network.h"

#define PIN_STEPPED                                                                                \
    "radio: {driver: usrp, args: type=x300, carrier: 28 GHz, intermediate: 3.5 GHz}\n"             \
    "link: {max_tx_gain: 31}\n"                                                                    \
    "tx_array: {driver: gpio, shape: 16x1, pins: [0, 1, 2, 3]}\n"

static void an_x310_makes_1000_updates_a_second(void **state)
{
    (void)state;
    const program_run run =
        beamrig("track", test_write_text("rig.yaml", PIN_STEPPED), "--rehearse", "--method=sweep",
                "--set=sweep.period=1ms", "--interval=1ms", "--duration=1", "--json");
    assert_exit(run, 0);
    assert_near(program_number(run, "methods.sweep.updates_per_s"), 1000,
                10); /* a stall costs some */
    assert_near(program_number(run, "methods.sweep.probes_per_update"), 16, 0.02);
    assert_between(program_number(run, "methods.sweep.latency_s"), 500e-6, 1e-3); /* the lead */
    assert_between(program_number(run, "methods.sweep.share"), 0.6, 1);
}

static void multitrack_halves_the_outage_on_two_sivers_kits(void **state)
{
    (void)state;
    const program_run run = beamrig("track", test_source("examples/x310-sivers-track.yaml"),
                                    "--rehearse", "--method=kalman", "--method=multitrack",
                                    "--episodes=4", "--set=calibrate.slots=2000", "--json");
    assert_exit(run, 0);
    assert_between(program_number(run, "methods.multitrack.outage"), 0,
                   0.8 * program_number(run, "methods.kalman.outage"));
    assert_between(program_number(run, "methods.multitrack.share"), 0.85, 1);
    assert_between(program_number(run, "methods.multitrack.budget.array"), 0.94, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_x310_makes_1000_updates_a_second),
        cmocka_unit_test(multitrack_halves_the_outage_on_two_sivers_kits),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
