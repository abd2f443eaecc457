/* The figures of a run say what they seem to. */
#include <string.h>

#include "tests/cli/program.h"

#include "base/rng.h"
#include "formats/json.h"
#include "formats/npy.h"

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

/* Users of one ray each, at 16 elements. */
static const char *single_rays(void)
{
    static br_cf channels[40][16];
    br_rng rng = br_rng_stream(1, "rays");
    for (size_t user = 0; user < BR_COUNT(channels); user++) {
        const double step = 2 * BR_PI * br_rng_uniform(&rng);
        for (size_t i = 0; i < 16; i++)
            channels[user][i] = br_phasor(step * (double)i);
    }
    const char *path = test_scratch("rays.npy");
    assert_ok(br_npy_write(path, &(br_tensor){BR_C64, 2, {BR_COUNT(channels), 16}, channels}, err));
    return path;
}

static void a_baseline_is_on_the_scale_of_the_rigs_shifters(void **state)
{
    (void)state;
    const char *rays = single_rays();
    const char *const shifters[][2] = {{"twin.array.vector_modulator=true", "twin.array.bits=6"},
                                       {"twin.array.vector_modulator=false", "twin.array.bits=1"}};
    for (size_t i = 0; i < BR_COUNT(shifters); i++) {
        const program_run run = run_ideal("--method", "ls", "--frames", "40", "--data", rays,
                                          "--baseline", rays, "--set", shifters[i][0], "--set",
                                          shifters[i][1], "-o", test_scratch(shifters[i][1]));
        assert_exit(run, 0);
        json_t *summary = json_loads(run.out, 0, NULL);
        const json_t *baseline = json_array_get(json_object_get(summary, "baselines"), 0);
        assert_near(br_json_number_at(baseline, "bound_rate"), program_number(run, "bound_rate"),
                    0.05);
        assert_near(br_json_number_at(baseline, "methods.ls.rate"),
                    program_number(run, "methods.ls.measured_rate"), 0.08);
        json_decref(summary);
    }
}

static void a_faint_payloads_interval_holds_the_true_rate(void **state)
{
    (void)state;
    const char *const levels[] = {"-30", "-40"};
    for (size_t i = 0; i < BR_COUNT(levels); i++) {
        const program_run run = run_ideal("--method", "ls", "--frames", "100", "--snr", levels[i],
                                          "-o", test_scratch(levels[i]));
        assert_exit(run, 0);
        const double interval = program_number(run, "methods.ls.measured_rate_ci");
        assert_between(interval, 5e-4, 5e-3);
        assert_near(program_number(run, "methods.ls.measured_rate"),
                    program_number(run, "bound_rate"), 1.5 * interval);
    }
}

static void tables_of_rates_say_their_levels(void **state)
{
    (void)state;
    const char *rays = single_rays();
    const program_run run =
        beamrig("run", "--profile", "ideal", "--array", "16", "--method", "ls", "--frames", "2",
                "--pnr", "17", "--snr", "3", "--baseline", rays, "-o", test_scratch("levels"));
    assert_exit(run, 0);
    assert_contains(run.out, " dB, SNR 3.0 dB. Rates");
    assert_contains(run.out, "simulated, at PNR 17 dB, SNR 3 dB");
    const char *page = test_read(test_scratch("levels/report.html"), NULL);
    assert_contains(page, "At PNR 1");
    assert_contains(page, "Where the rate goes at PNR 1");
    assert_contains(page, "at PNR 17 dB, SNR 3 dB");
    assert_contains(beamrig("eval", "--data", rays, "--pnr", "17", "--snr", "3").out,
                    "PNR 17 dB, SNR 3 dB");
    assert_contains(beamrig("train", "hybrid", "--data", rays, "--array", "16", "--steps", "2",
                            "--pnr", "17", "--snr", "3", "-o", test_scratch("model.safetensors"))
                        .out,
                    "PNR 17 dB, SNR 3 dB");
}

static void looking_for_near_users_costs_far_ones_little(void **state)
{
    (void)state;
#define EVAL                                                                                       \
    "eval", "--data", "scene:street", "--method", "omp", "--method", "bayes", "--pnr", "0", "--json"
    const program_run both = beamrig(EVAL);
    const program_run far =
        beamrig(EVAL, "--set", "omp.near_field=false", "--set", "bayes.near_field=false");
    assert_near(program_number(both, "methods.omp.share"), program_number(far, "methods.omp.share"),
                0.005);
    assert_near(program_number(both, "methods.bayes.share"),
                program_number(far, "methods.bayes.share"), 0.005);
}

static void a_recording_from_before_the_near_field_repeats_its_beams(void **state)
{
    (void)state;
    br_cf wave[64];
    for (size_t i = 0; i < BR_COUNT(wave); i++)
        wave[i] = br_phasor(2 * BR_PI * hypot(140, ((double)i - 31.5) / 2));
    const char *near = test_scratch("near.npy"), *folder = test_scratch("planar");
    assert_ok(br_npy_write(near, &(br_tensor){BR_C64, 2, {1, BR_COUNT(wave)}, wave}, err));
    assert_exit(beamrig("run", "--profile", "ideal", "--data", near, "--method", "omp", "--frames",
                        "2", "--set", "omp.near_field=false", "--record", "-o", folder),
                0);
    const char *path = test_scratch("planar/config.yaml"), *text = test_read(path, NULL);
    const char *key = strstr(text, "omp:\n  near_field: false\n");
    assert_non_null(key);
    FILE *older = fopen(path, "w");
    assert_non_null(older);
    fprintf(older, "%.*s%s", (int)(key - text), text, strstr(key, "false") + strlen("false\n"));
    fclose(older);
    const program_run same = beamrig("replay", folder, "--json", "-o", test_scratch("same"));
    assert_near(program_number(same, "methods.omp.predicted_frames"), 0, 0);
    const program_run focused = beamrig("replay", folder, "--set", "omp.near_field=true", "--json",
                                        "-o", test_scratch("focused"));
    assert_true(program_number(focused, "methods.omp.share") >
                program_number(same, "methods.omp.share") + 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_hold_turnarounds_and_computing),
        cmocka_unit_test(the_budget_shows_what_coarse_shifters_cost),
        cmocka_unit_test(a_baseline_is_on_the_scale_of_the_rigs_shifters),
        cmocka_unit_test(a_faint_payloads_interval_holds_the_true_rate),
        cmocka_unit_test(tables_of_rates_say_their_levels),
        cmocka_unit_test(looking_for_near_users_costs_far_ones_little),
        cmocka_unit_test(a_recording_from_before_the_near_field_repeats_its_beams),
    };
    return run_tests_in(tests);
}
