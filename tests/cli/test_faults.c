/* Faults as each job meets them, in process and through libuhd. */
#include <stdio.h>
#include <string.h>

#include "tests/cli/program.h"
#include "tests/support/network.h"

#define UNCALIBRATED "--set=calibrate.first=false"
#define LAB "--set=twin.profile=lab" /* faults are planted by its count of bursts */
#define UNTIMED "--set=twin.array.max_steps=0"
#define OUT(name) "--json", "--overwrite", "-o", test_scratch(name)

static const char *planted(const char *kind, int first, int bursts)
{
    static char text[128];
    snprintf(text, sizeof text, "--set=twin.faults=[{kind: %s, first: %d, bursts: %d}]", kind,
             first, bursts);
    return text;
}

static double count_of(program_run run, const char *fault)
{
    char key[64];
    snprintf(key, sizeof key, "faults.%s", fault);
    return program_number(run, key);
}

static void a_rig_of_real_drivers_names_each_fault_and_recovers(void **state)
{
    (void)state;
    const char *rig = test_write_text(
        "rig.yaml", "radio: {driver: usrp, carrier: 60.48 GHz, intermediate: 3 GHz,\n"
                    "        lock_interval: 0, rehearse: true}\n"
                    "link: {max_tx_gain: 31.5}\n"
                    "tx_array: {driver: eder60, bus: ftdi, pins: [0, 1, 2]}\n"
                    "twin: {profile: ideal}\nmethods: ls\n");
    const char *const cases[][2] = {{"overflow", "overflow"},     {"late", "late"},
                                    {"unlocked", "unlocked"},     {"chip-unlocked", "unlocked"},
                                    {"noise, db: 60", "clipped"}, {"silent", "no_sync"}};
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        const program_run run =
            beamrig("run", rig, "--frames=18", planted(cases[i][0], 53, 12), OUT("run"));
        assert_exit(run, 0);
        assert_between(count_of(run, cases[i][1]), 1, 12);
        assert_between(program_number(run, "faulty_frames"), 1, 13);
        assert_between(program_number(run, "methods.ls.share"), 0.97, 1.03);
    }
}

static void a_run_that_gives_up_keeps_its_results(void **state)
{
    (void)state;
    const program_run run = beamrig("run", "--array=4", "--method=ls", UNCALIBRATED,
                                    "--frames=2000", planted("overflow", 60, 0), OUT("run"));
    assert_exit(run, 1);
    assert_near(count_of(run, "overflow"), 1000, 0);
    assert_contains(test_read(test_scratch("run/summary.json"), NULL), "1000 frames in a row");
    assert_between(program_number(run, "methods.ls.share"), 0.9, 1.05);
}

static void a_replay_repeats_a_run_whose_frames_were_rechecked(void **state)
{
    (void)state;
    const program_run run =
        beamrig("run", "--array=8", "--method=hierarchical", "--method=ls", "--frames=12",
                "--profile=ideal", "--set=link.level=noise", "--record",
                "--set=twin.faults=[{kind: conjugated}]", OUT("air"));
    assert_contains(test_read(test_scratch("air/iq.sigmf-meta"), NULL), "recheck");
    assert_contains(run.out, "ls measures under half of its simulated rate");
    const program_run again = beamrig("replay", test_scratch("air"), OUT("again"));
    assert_near(program_number(again, "faulty_frames"), 0, 0);
    assert_near(program_number(again, "methods.ls.measured_rate"),
                program_number(run, "methods.ls.measured_rate"), 0);
}

#define collect(...)                                                                               \
    beamrig("collect", "--array=8", "--profile=ideal", "--data=scene:street,steps=6,drives=3:4",   \
            OUT("set"), __VA_ARGS__)

static void collect_stores_no_spoiled_sweep(void **state)
{
    (void)state;
    program_run run = collect(planted("late", 48, 3), "--set=twin.lidar.outage=[4, 5]");
    assert_near(count_of(run, "late"), 1, 0);
    assert_near(count_of(run, "no_scan"), 1, 0);
    assert_near(program_number(run, "added"), 4, 0);
    /* In turn these strike each burst of a frame, the sweep among them. */
    size_t spoiled = 0;
    for (int first = 48; first < 53; first++)
        spoiled += (size_t)count_of(collect(planted("silent", first, 1)), "unsteady");
    assert_int_equal(spoiled, 3); /* the survey, the level check and the sweep */
}

#define calibrate(...)                                                                             \
    beamrig("calibrate", LAB, "--array=8", "--slots=1500", OUT("array.json"), __VA_ARGS__)

static void calibrate_sends_spoiled_soundings_again(void **state)
{
    (void)state;
    const program_run runs[] = {
        calibrate(planted("noise, db: 60", 49, 1)),
        calibrate(planted("silent", 64, 2), "--set=twin.array.max_steps=20"),
        calibrate(planted("silent", 400, 40), UNTIMED),
    };
    for (size_t i = 0; i < BR_COUNT(runs); i++) {
        assert_between(program_number(runs[i], "spoiled_soundings"), 1, 2);
        assert_between(program_number(runs[i], "phase_rms_deg"), 0, 1);
    }
    const program_run run = calibrate(planted("unlocked", 49, 0));
    assert_exit(run, 1);
    assert_contains(run.err, "an oscillator lost its lock");
}

static void a_campaign_counts_faults_and_stops_with_a_dead_rig(void **state)
{
    (void)state;
#define CAMPAIGN                                                                                   \
    "campaign", LAB, "--set=array=4", "--set=methods=ls", "--set=campaign.pnr=[10, 20]",           \
        UNCALIBRATED
    program_run run =
        beamrig(CAMPAIGN, "--set=run.frames=8", planted("overflow", 60, 2), OUT("some"));
    assert_exit(run, 0);
    assert_contains(run.out, "2 runs had frames with a fault");
    run = beamrig(CAMPAIGN, "--set=run.frames=40", planted("silent", 60, 0), OUT("dead"));
    assert_exit(run, 1);
    assert_contains(run.err, "the link is lost");
}

static void a_low_receive_gain_is_noted(void **state)
{
    (void)state;
#define RUN "run", LAB, "--array=4", "--method=ls", "--frames=2", UNCALIBRATED, OUT("run")
    const char *advice = "Raise link.rx_gain by 14 dB";
    const program_run low = beamrig(RUN, "--set=link.rx_gain=10");
    assert_contains(low.err, advice);
    assert_contains(low.out, advice);
    assert_contains(calibrate("--set=link.rx_gain=10").err, advice);
    assert_null(strstr(beamrig(RUN, "--snr=40").out, "Raise link.rx_gain"));
}

static void heavy_phase_noise_is_not_taken_for_a_jump_a_leak_or_an_echo(void **state)
{
    (void)state;
    static const char *const seeds[] = {"--seed=1", "--seed=2"};
    for (size_t i = 0; i < BR_COUNT(seeds); i++) {
        const program_run run = beamrig("run", "--array=16", "--method=sweep", "--frames=30", LAB,
                                        seeds[i], "--set=twin.phase_walk=35", OUT("walk"));
        assert_exit(run, 0);
        assert_near(program_number(run, "faulty_frames"), count_of(run, "unsteady"), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rig_of_real_drivers_names_each_fault_and_recovers),
        cmocka_unit_test(a_run_that_gives_up_keeps_its_results),
        cmocka_unit_test(a_replay_repeats_a_run_whose_frames_were_rechecked),
        cmocka_unit_test(collect_stores_no_spoiled_sweep),
        cmocka_unit_test(calibrate_sends_spoiled_soundings_again),
        cmocka_unit_test(a_campaign_counts_faults_and_stops_with_a_dead_rig),
        cmocka_unit_test(a_low_receive_gain_is_noted),
        cmocka_unit_test(heavy_phase_noise_is_not_taken_for_a_jump_a_leak_or_an_echo),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
