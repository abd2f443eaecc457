/* Sivers kits whose USB writes run during the radio's lead, on the twin's device time. */
#include <stdio.h>

#include "experiments/rig/rig.h"
#include "tests/support/network.h"
#include "tests/support/support.h"

enum { ELEMENTS = 16, PROBES = 8, ROUNDS = 60 };

static struct {
    double burst_s;  /* the mean */
    float threshold; /* between the powers of the two kinds of beam */
    size_t repeats, wrong;
    br_ticks lead;
} seen;

/* A beam of one element, or a muted one, whose values are far apart on any channel. Each round
 * has other codes, so that rows and the index table must be written. */
static void fill(br_code *beam, bool on, size_t round, size_t probe)
{
    for (size_t i = 0; i < ELEMENTS; i++)
        beam[i] = BR_CODE_OFF;
    beam[0] = on ? (br_code)(63 + 64 * (round % 64)) : BR_CODE_OFF;
    beam[1 + probe] = (br_code)(31 + round % 2 + 64 * 31); /* next to no signal */
}

static void sound(br_link *link, br_end end, size_t round, size_t count, br_usage *usage)
{
    br_code codes[PROBES][ELEMENTS];
    br_cf values[PROBES];
    br_beam_codes beams = {count, {0}};
    beams.codes[end] = *codes;
    for (size_t i = 0; i < count; i++)
        fill(codes[i], (round + i) % 2, round % 6, i);
    br_sounding sounding = {.pnr_db = 45, .power_only = true, .values = values};
    assert_ok(br_link_sound(link, &beams, &sounding, usage, err));
    if (round == 0 && count > 1)
        seen.threshold = (br_power(values[0]) + br_power(values[1])) / 2;
    for (size_t i = 0; i < count; i++)
        seen.wrong += (br_power(values[i]) > seen.threshold) != (round + i) % 2;
}

static br_status measure(br_job *job, br_error *err)
{
    br_rig rig;
    br_usage usage = {0};
    if (br_rig_open(job, &rig, err) || br_link_start(rig.link, &usage, err))
        return err->status;
    const br_end end = rig.devices.arrays[BR_TX] ? BR_TX : BR_RX;
    const double start = br_lab_seconds(rig.lab);
    usage = (br_usage){0};
    seen.wrong = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        sound(rig.link, end, round, PROBES, &usage);
        sound(rig.link, end, round, 1, &usage);
    }
    assert_int_equal(usage.faults, 0);
    seen.repeats = usage.bursts - 2 * ROUNDS;
    seen.burst_s = (br_lab_seconds(rig.lab) - start) / (2 * ROUNDS);
    seen.lead = rig.devices.radio->info.lead - rig.devices.radio->info.least_lead;
    br_rig_close(&rig);
    return BR_OK;
}

/* The twin takes its bus times from the bus's name, so the radio's lead varies in their place. */
static void run(const char *end, double lead)
{
    char yaml[512];
    br_settings *settings;
    br_result *result;
    snprintf(
        yaml, sizeof yaml,
        "radio: {driver: usrp, rehearse: true, carrier: 60.48e9, intermediate: 1e9, lead: %g}\n"
        "link: {max_tx_gain: 90}\ntwin: {model: x310, profile: ideal, late_share: 0}\n"
        "%s_array: {driver: eder60, bus: ftdi, pins: [0, 1]}\n",
        lead, end);
    assert_ok(br_settings_create(&settings, err));
    assert_ok(br_settings_load(settings, test_write_text("rig.yaml", yaml), err));
    assert_ok(br_job_execute("run", measure, settings, NULL, &result, err));
    br_result_destroy(result);
    br_settings_destroy(settings);
    printf("%s, lead %g: %.0f us a burst, %zu repeats\n", end, lead, 1e6 * seen.burst_s,
           seen.repeats);
    assert_int_equal(seen.wrong, 0);
    assert_int_equal(seen.lead, 0);
}

static void a_write_within_the_lead_costs_no_time(void **state)
{
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        run(br_end_names[end], 600e-6);
        assert_int_equal(seen.repeats, 0);
        assert_between(seen.burst_s, 600e-6, 780e-6); /* USB alone takes 375 us */
    }
}

static void a_burst_whose_beam_came_late_is_sent_again(void **state)
{
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        run(br_end_names[end], 450e-6);
        assert_between((double)seen.repeats, 5, ROUNDS);
    }
}

static void a_bus_that_is_mostly_late_goes_first(void **state)
{
    (void)state;
    run("tx", 280e-6);
    assert_between((double)seen.repeats, 1, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_within_the_lead_costs_no_time),
        cmocka_unit_test(a_burst_whose_beam_came_late_is_sent_again),
        cmocka_unit_test(a_bus_that_is_mostly_late_goes_first),
    };
    test_isolate_network();
    return run_tests_in(tests);
}
