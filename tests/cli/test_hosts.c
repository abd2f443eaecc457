/* Two hosts as two processes on loopback. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/json.h"
#include "tests/cli/program.h"

#define SMALL "--array=8", "--set=calibrate.slots=600", "--overwrite", "--json"
#define PATIENT "--set=hosts.timeout=120", "--set=hosts.wait=120"
#define QUICK_WIFI "--set=twin.control.delay=0.2ms", "--set=twin.control.jitter=1ms"
#define TX_KEY test_scratch("keys/tx.key")
#define RX_KEY test_scratch("keys/rx.key")

static char address[64];

static program_run listening(program_run run)
{
    const long port = strtol(program_await(run, "receiver on 127.0.0.1:"), NULL, 10);
    snprintf(address, sizeof address, "--address=127.0.0.1:%ld", port);
    return run;
}

#define transmitter(...)                                                                           \
    listening(beamrig_start("run", "--role=tx", "--address=127.0.0.1:0", "--key", TX_KEY, PATIENT, \
                            "--json", __VA_ARGS__))
#define receiver_start(...)                                                                        \
    beamrig_start("run", "--role=rx", address, "--key", RX_KEY, PATIENT, SMALL, QUICK_WIFI, "-o",  \
                  test_scratch("two"), __VA_ARGS__)
#define receiver(...) program_wait(receiver_start(__VA_ARGS__))

static void keys_are_private_new_and_never_replaced_unasked(void **state)
{
    (void)state;
    struct stat file;
    assert_exit(beamrig("keys", "-o", test_scratch("keys")), 0);
    assert_exit(beamrig("keys", "-o", test_scratch("others")), 0);
    assert_int_equal(stat(TX_KEY, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    assert_string_not_equal(test_read(TX_KEY, NULL),
                            test_read(test_scratch("others/tx.key"), NULL));
    assert_refused(beamrig("keys", "-o", test_scratch("keys")), "--overwrite");

    const char *loose = test_write_text("loose.key", test_read(TX_KEY, NULL));
    chmod(loose, 0644);
    assert_refused(beamrig("run", "--role=tx"), "beamrig keys");
    assert_refused(beamrig("run", "--role=tx", "--key", loose), "chmod 600");
    assert_refused(beamrig("run", "--role=tx", "--key", RX_KEY), "the other host's key");
    assert_refused(beamrig("run", "--role=tx", "--key", test_write_text("bad.key", "{")),
                   "not a key");
    assert_refused(beamrig("run", "--role=tx", "--key", TX_KEY, "--address=cart"), "HOST:PORT");
}

static void a_track_follows_its_user_through_two_hosts(void **state)
{
    (void)state;
    program_run tx = transmitter("--seed=5");
    const program_run rx =
        beamrig("track", "--role=rx", address, "--key", RX_KEY, PATIENT, SMALL, QUICK_WIFI,
                "--data=scene:crowd,people=0", "--method=kalman", "--snr=5", "--pnr=15",
                "--duration=3", "--set=track.unscored=1", "--record", "-o", test_scratch("track"));
    tx = program_wait(tx);
    assert_exit(rx, 0);
    assert_exit(tx, 0);
    assert_between(program_number(rx, "methods.kalman.share"), 0.7, 1);
    assert_between(program_number(rx, "control_link.sweeps"), 100, 1e4);
    assert_exit(beamrig("replay", test_scratch("track"), "-o", test_scratch("played")), 0);
    assert_string_equal(test_read(test_scratch("played/updates.csv"), NULL),
                        test_read(test_scratch("track/updates.csv"), NULL));
}

static void the_loop_closes_between_unrelated_clocks(void **state)
{
    static const char *const ends[] = {"--set=tx_array.shape=8x1", "--set=rx_array.shape=8x1"};
    static const char *const clocks[][2] = {
        {"--set=twin.clock_offset=4321.0987", "--set=twin.clock_drift=23"},
        {"--set=twin.clock_offset=-77.123", "--set=twin.clock_drift=-9"}};
    static const char *const rates[] = {"methods.ls.measured_rate", "methods.sweep.measured_rate",
                                        "methods.hierarchical.measured_rate"};
    (void)state;
    for (size_t i = 0; i < BR_COUNT(ends); i++) {
#define RUN ends[i], "--frames=12", "--method=ls", "--method=sweep", "--method=hierarchical"
        program_run tx = transmitter("--seed=5");
        const program_run rx = receiver(RUN, clocks[i][0], clocks[i][1]);
        const program_run one = beamrig("run", SMALL, RUN, "-o", test_scratch("one"));
        tx = program_wait(tx);
        assert_exit(rx, 0);
        assert_exit(tx, 0);
        assert_near(program_number(rx, "faulty_frames"), 0, 0);
        assert_near(program_number(rx, "measured_pnr_db"), 20, 0.7);
        for (size_t r = 0; r < BR_COUNT(rates); r++)
            assert_near(program_number(rx, rates[r]), program_number(one, rates[r]), 0.15);
        assert_near(program_number(rx, "control_link.clock_offset_s"), i ? -77.123 : 4321.0987,
                    2e-3);
        assert_near(program_number(tx, "sweeps") + program_number(tx, "late_sweeps"),
                    program_number(rx, "control_link.sweeps"), 0);
        assert_between(program_number(rx, "control_link.late_sweeps"), 1, 60);
        if (i == 0) /* two trips of 0.2 ms and an exponential 1 ms */
            assert_between(program_number(rx, "control_link.beam_delay_s.p50"), 1.5e-3, 2.7e-3);
    }
}

static void a_carrier_jump_costs_one_frame(void **state)
{
    (void)state;
    const program_run tx = transmitter("--seed=5");
    const program_run rx =
        receiver("--frames=30", "--method=ls",
                 "--set=twin.faults=[{kind: carrier-jump, hz: 300000, first: 254}]");
    assert_exit(program_wait(tx), 0);
    assert_near(program_number(rx, "faults.carrier_jump"), 1, 0);
    assert_near(program_number(rx, "faulty_frames"), 1, 0);
    assert_near(program_number(rx, "methods.ls.measured_rate"),
                program_number(rx, "methods.ls.simulated_rate"), 0.15);
}

static void a_recording_of_two_hosts_replays_exactly(void **state)
{
    (void)state;
    const program_run tx = transmitter("--seed=5");
    const program_run rx = receiver("--frames=12", "--method=ls", "--record");
    assert_exit(program_wait(tx), 0);
    const program_run again =
        beamrig("replay", test_scratch("two"), "-o", test_scratch("again"), "--json");
    assert_exit(again, 0);
    assert_near(program_number(again, "frames"), 12, 0);
    assert_near(program_number(again, "methods.ls.measured_rate"),
                program_number(rx, "methods.ls.measured_rate"), 0);
}

/* This peer knows the transmitter's public key, so only the list of known peers keeps it out. */
static const char *forged_key(void)
{
    json_t *stranger, *known;
    const char *path = test_scratch("forged.key");
    assert_ok(br_json_read(test_scratch("others/rx.key"), &stranger, err));
    assert_ok(br_json_read(RX_KEY, &known, err));
    json_object_set(stranger, "peer", json_object_get(known, "peer"));
    assert_ok(br_json_write(path, stranger, err));
    json_decref(stranger);
    json_decref(known);
    chmod(path, 0600);
    return path;
}

static void strangers_are_refused_and_the_gain_limit_is_the_transmitters(void **state)
{
    (void)state;
    program_run tx = transmitter("--set=link.max_tx_gain=9.2");
    const char *const strangers[] = {test_scratch("others/rx.key"), forged_key()};
    for (size_t i = 0; i < BR_COUNT(strangers); i++) {
        const program_run rx = beamrig("run", "--role=rx", address, "--key", strangers[i], PATIENT,
                                       "-o", test_scratch("refused"));
        assert_exit(rx, 1);
        assert_contains(rx.err, "refused this host");
    }
    const program_run rx =
        receiver("--frames=2", "--method=ls", "--profile=ideal", "--set=link.max_tx_gain=60");
    tx = program_wait(tx);
    assert_exit(rx, 0);
    assert_exit(tx, 0);
    assert_contains(tx.err, "Refused a peer");
    assert_near(program_number(tx, "highest_gain_db"), 9, 0);
    assert_between(program_number(rx, "max_shortfall_db"), 1, 30);
}

static void each_host_stops_when_the_other_goes_silent(void **state)
{
    (void)state;
    program_run tx = transmitter("--set=hosts.timeout=2");
    program_run rx = receiver_start("--frames=1000000", "--method=ls", "--profile=ideal");
    program_await(rx, "running frames");
    kill(rx.pid, SIGKILL);
    program_wait(rx);
    tx = program_wait(tx);
    assert_exit(tx, 1);
    assert_contains(tx.err, "been silent for 2 s");

    tx = transmitter("--seed=5");
    rx = receiver_start("--frames=1000000", "--method=ls", "--profile=ideal",
                        "--set=hosts.timeout=2");
    program_await(rx, "running frames");
    program_kill_at(tx, test_scratch("two/frames.csv"), 2000); /* so that there is a result */
    rx = program_wait(rx);
    assert_exit(rx, 1);
    assert_contains(test_read(test_scratch("two/summary.json"), NULL), "been silent for 2 s");

    rx = receiver("--set=hosts.wait=0.1");
    assert_exit(rx, 1);
    assert_contains(rx.err, "has not appeared");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_private_new_and_never_replaced_unasked),
        cmocka_unit_test(the_loop_closes_between_unrelated_clocks),
        cmocka_unit_test(a_carrier_jump_costs_one_frame),
        cmocka_unit_test(a_track_follows_its_user_through_two_hosts),
        cmocka_unit_test(a_recording_of_two_hosts_replays_exactly),
        cmocka_unit_test(strangers_are_refused_and_the_gain_limit_is_the_transmitters),
        cmocka_unit_test(each_host_stops_when_the_other_goes_silent),
    };
    return run_tests_in(tests);
}
