/* How long a sweep of 64 beams takes, from its first sample to its last, in the twin's device time.
 * The figures in docs/reference/hardware.md are this program's output. */
#include <stdio.h>

#include "experiments/rig/rig.h"
#include "tests/support/network.h"
#include "tests/support/support.h"

#define BEAMS 64

/* In ms. Where the beams can be set, the reference is first one of them, then a 65th. */
static struct {
    double own_reference, with_loading, other_reference;
    size_t bursts;
} took;

static double sweep(const br_rig *rig, const br_beam_codes *beams, br_usage *usage)
{
    br_cf values[BEAMS];
    br_sounding sounding = {.pnr_db = 20, .measure_noise = true, .values = values};
    *usage = (br_usage){0};
    assert_ok(br_link_sound(rig->link, beams, &sounding, usage, err));
    assert_int_equal(usage->faults, 0);
    return 1e3 * (double)(usage->last - usage->first) / rig->devices.radio->info.sample_rate;
}

static br_status measure(br_job *job, br_error *err)
{
    br_rig rig;
    br_usage usage = {0};
    br_code codes[BEAMS + 1][16], rows[BEAMS];
    if (br_rig_open(job, &rig, err) || br_link_start(rig.link, &usage, err))
        return err->status;
    const bool stored = rig.devices.arrays[BR_TX]->info.index_only;
    for (br_code beam = 0; beam <= BEAMS; beam++) {
        rows[beam % BEAMS] = beam % BEAMS;
        for (br_code element = 0; element < 16; element++)
            codes[beam][element] = (br_code)(element ? beam * element % 64 : beam / BEAMS);
    }
    const br_beam_codes beams = {BEAMS, {stored ? rows : *codes}};
    br_link_set_reference(rig.link, &beams);
    const double start = br_lab_seconds(rig.lab);
    sweep(&rig, &beams, &usage);
    took.with_loading = 1e3 * (br_lab_seconds(rig.lab) - start);
    took.own_reference = took.other_reference = sweep(&rig, &beams, &usage);
    took.bursts = usage.bursts;
    if (!stored) {
        br_link_set_reference(rig.link, &(br_beam_codes){1, {codes[BEAMS]}});
        took.other_reference = sweep(&rig, &beams, &usage);
    }
    br_rig_close(&rig);
    return BR_OK;
}

static void time_rig(const char *model, const char *array)
{
    char yaml[512];
    br_settings *settings;
    br_result *result;
    snprintf(yaml, sizeof yaml,
             "radio: {driver: usrp, rehearse: true, carrier: 60.48e9, intermediate: 1e9}\n"
             "link: {max_tx_gain: 90}\ntwin: {model: %s, late_share: 0}\ntx_array: {%s}\n",
             model, array);
    assert_ok(br_settings_create(&settings, err));
    assert_ok(br_settings_load(settings, test_write_text("rig.yaml", yaml), err));
    assert_ok(br_job_execute("run", measure, settings, NULL, &result, err));
    br_result_destroy(result);
    br_settings_destroy(settings);
    printf("%s, %s\n    %zu bursts: %.2f ms; with a 65th beam as reference %.2f ms; with loading "
           "and lead %.2f ms\n",
           model, array, took.bursts, took.own_reference, took.other_reference, took.with_loading);
}

static const char *const stepping[] = {
    "driver: gpio",
    "driver: eder60, bus: 'spidev:/dev/spidev0.0', pins: [0, 1]",
    "driver: eder60, bus: ftdi, pins: [0, 1, 2]",
};

static void an_x310_sweeps_64_beams_in_under_a_millisecond(void **state)
{
    (void)state;
    for (size_t i = 0; i < BR_COUNT(stepping); i++) {
        time_rig("x310", stepping[i]);
        assert_between(took.own_reference, 81 * 2.56e-3, 1);
    }
}

static void slower_rigs_split_the_sweep(void **state)
{
    (void)state;
    time_rig("b210", stepping[0]);
    assert_int_equal(took.bursts, 64);
    time_rig("b210", stepping[2]);
    assert_int_equal(took.bursts, 64);
    time_rig("x310", "driver: eder60, bus: ftdi");
    assert_int_equal(took.bursts, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_x310_sweeps_64_beams_in_under_a_millisecond),
        cmocka_unit_test(slower_rigs_split_the_sweep),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
