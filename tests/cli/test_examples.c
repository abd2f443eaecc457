/* Every rig in examples/, and rigs that users make from them, through `doctor` and `run`. */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "tests/cli/program.h"
#include "tests/support/network.h"

#define USUAL "--rehearse", "--set=calibrate.slots=1000", "--json"
#define QUICK USUAL, "--profile=lab"
#define FRAMES "--frames=6", "--overwrite", "-o", test_scratch("run")

/* Baseband boards have no analog gain, so only the digital amplitude holds the level. */
#define TWO_KITS                                                                                   \
    "radio: {driver: usrp, args: type=x300, carrier: 60.48 GHz, intermediate: 0}\n"                \
    "link: {max_tx_gain: 0}\n"                                                                     \
    "tx_array: {driver: eder60, bus: 'ftdi:A', pins: [0, 1]}\n"                                    \
    "rx_array: {driver: eder60, bus: 'ftdi:B', pins: [2, 3]}\n"                                    \
    "twin: {analog_gain: false}\n"                                                                 \
    "methods: [sweep]\n"

/* Gives the run. `share` is the least of its simulated rate that the sweep must measure. */
static program_run assert_healthy(const char *rig, double share)
{
    const program_run doctor = beamrig("doctor", rig, QUICK);
    if (doctor.status || program_number(doctor, "counts.warn") > 0 ||
        strstr(doctor.out, "Set link.step_delay"))
        fail_msg("%s\n%s%s", test_read(rig, NULL), doctor.out, doctor.err);

    const program_run run = beamrig("run", rig, QUICK, FRAMES);
    assert_exit(run, 0);
    assert_near(program_number(run, "faulty_frames"), 0, 0);
    const double simulated = program_number(run, "methods.sweep.simulated_rate");
    assert_between(simulated, 1.5, 11); /* one antenna would give 1 */
    assert_between(program_number(run, "methods.sweep.measured_rate") / simulated, share, 1.1);
    return run;
}

/* The default profile's oscillators and mixers may draw warnings, but nothing fails. */
static void an_array_that_is_weaker_than_the_leak_passes(void **state)
{
    const char *rig = test_source("examples/x310-sivers.yaml");
    (void)state;
    const program_run doctor = beamrig("doctor", rig, USUAL);
    if (doctor.status)
        fail_msg("%s\n%s", test_read(rig, NULL), doctor.out);
    const program_run run = beamrig("run", rig, USUAL, FRAMES);
    assert_exit(run, 0);
    assert_near(program_number(run, "faulty_frames"), 0, 0);
}

/* Copies the top-level section `key` of a YAML text if `wanted`, and otherwise all the rest. */
static void copy_sections(const char *text, const char *key, bool wanted, FILE *out)
{
    bool inside = false;
    while (*text) {
        const size_t length = strcspn(text, "\n");
        if (*text != ' ')
            inside = !strncmp(text, key, strlen(key));
        if (inside == wanted)
            fprintf(out, "%.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

/* Two hosts' twins share no air, so each file is rehearsed as one host. The receiver's borrows the
 * array of NAME-tx.yaml. */
static const char *on_one_host(const char *path)
{
    const char *text = test_read(path, NULL), *joined = test_scratch("one-host.yaml");
    FILE *out = fopen(joined, "w");
    assert_non_null(out);
    copy_sections(text, "hosts:", false, out);
    if (strstr(text, "role: rx")) {
        char other[1024];
        snprintf(other, sizeof other, "%.*stx.yaml", (int)(strlen(path) - strlen("rx.yaml")), path);
        copy_sections(test_read(other, NULL), "tx_array:", true, out);
        fputs("link: {max_tx_gain: 70}\n", out);
    } else {
        fputs("methods: [sweep]\n", out);
    }
    assert_int_equal(fclose(out), 0);
    return joined;
}

static void every_example_rig_passes(void **state)
{
    glob_t found;
    size_t rigs = 0;
    (void)state;
    assert_int_equal(glob(test_source("examples/*.yaml"), 0, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        const char *text = test_read(*path, NULL);
        if (!strstr(text, "\nradio:"))
            continue; /* settings of an experiment on the plain twin */
        assert_healthy(strstr(text, "\nhosts:") ? on_one_host(*path) : *path, 0.9);
        rigs++;
    }
    assert_true(rigs >= 9);
    globfree(&found);
}

static void the_recipe_passes_with_both_kits_steering(void **state)
{
    char rig[4096];
    (void)state;
    snprintf(rig, sizeof rig, "%srx_array: {driver: eder60, bus: 'ftdi:B', pins: [3, 4]}\n",
             test_read(test_source("examples/x310-sivers.yaml"), NULL));
    assert_null(strstr(assert_healthy(test_write_text("recipe.yaml", rig), 0.85).out, "so strong"));
}

/* The converter's steps then take a part of the rate, and the run says so. */
static void two_kits_pass_at_their_highest_gain(void **state)
{
    (void)state;
    const program_run run = assert_healthy(test_write_text("kits.yaml", TWO_KITS), 0.7);
    assert_contains(run.out, "Lower tx_array.gain");
}

static void a_rig_that_clips_at_its_weakest_fails_and_the_advice_cures_it(void **state)
{
    const char *rig = test_write_text("kits.yaml", TWO_KITS), *near = "--set=twin.top_snr=60";
    (void)state;
    const program_run doctor = beamrig("doctor", rig, QUICK, near);
    assert_exit(doctor, 1);
    assert_contains(doctor.out, "even the weakest drive would clip");
    assert_contains(doctor.out, "lower tx_array.gain");
    assert_null(strstr(doctor.out, "link.rx_gain"));
    assert_contains(beamrig("run", rig, QUICK, FRAMES, near).out, "tx_array.gain");

    const program_run cured = beamrig("run", rig, QUICK, FRAMES, near, "--set=tx_array.gain=51");
    assert_near(program_number(cured, "faulty_frames"), 0, 0);
}

/* The best beams amplify the modulator's leakage too, which a smaller amplitude does not help. */
static void no_frame_clips_at_a_level_that_the_doctor_passes(void **state)
{
    const char *rig = test_write_text("kits.yaml", TWO_KITS);
    size_t passed = 0;
    (void)state;
    for (int snr_db = 48; snr_db <= 56; snr_db += 4) {
        char level[40];
        snprintf(level, sizeof level, "--set=twin.top_snr=%d", snr_db);
        if (beamrig("doctor", rig, QUICK, level, "--azimuth=0").status)
            continue;
        const program_run run = beamrig("run", rig, QUICK, FRAMES, level, "--set=methods=[ls]");
        assert_near(program_number(run, "faulty_frames"), 0, 0);
        passed++;
    }
    assert_between(passed, 1, 2);
}

static void a_phaser_needs_its_oscillator_invert_and_both_chains(void **state)
{
    const char *rig = test_source("examples/b210-phaser.yaml");
    (void)state;
    assert_contains(
        beamrig("doctor", rig, "--rehearse", "--profile=lab", "--set=rx_array.oscillator=12GHz")
            .out,
        "FAIL     signal");
    assert_contains(beamrig("doctor", rig, "--rehearse", "--set=radio.rx.invert=false").out,
                    "FAIL     iq_order");
    assert_exit(beamrig("doctor", rig, QUICK, "--set=radio.rx.channels=[0]"), 1);
    assert_refused(beamrig("doctor", test_source("examples/x310-sivers.yaml"), QUICK,
                           "--set=tx_array.oscillator=12GHz"),
                   "only for a Phaser");
}

/* 200 ns is ten samples. The setting is only a guess, and the twin's delay is its own here. */
static void a_step_delay_may_be_somewhat_off_either_way(void **state)
{
    static const char *const delays[] = {"--set=link.step_delay=200ns",
                                         "--set=link.step_delay=600ns"};
    const char *rig = test_write_text("kits.yaml", TWO_KITS);
    (void)state;
    for (size_t i = 0; i < BR_COUNT(delays); i++) {
        const program_run run = beamrig("doctor", rig, QUICK, delays[i], "--azimuth=0",
                                        "--set=twin.delay=64", "--set=twin.antenna_delay=20");
        assert_exit(run, 0);
        assert_near(program_number(run, "checks.tx_step_delay.step_delay_s"), 400e-9, 41e-9);
        assert_near(program_number(run, "checks.rx_step_delay.step_delay_s"), 400e-9, 41e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_rig_passes),
        cmocka_unit_test(an_array_that_is_weaker_than_the_leak_passes),
        cmocka_unit_test(the_recipe_passes_with_both_kits_steering),
        cmocka_unit_test(two_kits_pass_at_their_highest_gain),
        cmocka_unit_test(a_rig_that_clips_at_its_weakest_fails_and_the_advice_cures_it),
        cmocka_unit_test(no_frame_clips_at_a_level_that_the_doctor_passes),
        cmocka_unit_test(a_phaser_needs_its_oscillator_invert_and_both_chains),
        cmocka_unit_test(a_step_delay_may_be_somewhat_off_either_way),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
