/* The beamforming paper's studies, `--mix auto`, a run's baselines and `tune`. */
#include "tests/cli/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "formats/file.h"
#include "formats/npy.h"

#define STREET "scene:street,users=400"
#define BLOCK "scene:block,users=400"
#define SMALL "--array", "8x1", "--steps", "120", "--set", "train.batch=32", "--json"

/* Users of 8 elements with one ray each, whose phase step lies within 0.4 rad of `step`. */
static const char *sector(const char *name, double step)
{
    static br_cf channels[200][8];
    br_rng rng = br_rng_stream(1, name);
    for (size_t user = 0; user < 200; user++) {
        const double own = step + 0.8 * (br_rng_uniform(&rng) - 0.5),
                     phase = 6 * br_rng_uniform(&rng);
        for (size_t i = 0; i < 8; i++)
            channels[user][i] = br_phasor(phase + own * (double)i);
    }
    const char *path = test_scratch(name);
    assert_ok(br_npy_write(path, &(br_tensor){BR_C64, 2, {200, 8}, channels}, err));
    return path;
}

#define LEFT sector("left.npy", 1.5)
#define RIGHT sector("right.npy", -1.5)

static const char *left_model(void)
{
    const char *path = test_scratch("left.safetensors");
    if (!br_is_file(path))
        assert_exit(beamrig("train", "hybrid", "--data", LEFT, SMALL, "--users", "100", "-o", path),
                    0);
    return path;
}

static const char *left_method(void)
{
    static char text[4096];
    snprintf(text, sizeof text, "hybrid=%s", left_model());
    return text;
}

/* The number after `key` that first follows `text` in the output. */
static double number_after(program_run run, const char *text, const char *key)
{
    assert_contains(run.out, text);
    const char *rest = strstr(run.out, text);
    assert_contains(rest, key);
    return strtod(strpbrk(strstr(rest, key) + strlen(key), "0123456789"), NULL);
}

static void only_the_mixed_model_serves_both_sectors(void **state)
{
    (void)state;
    const program_run run = beamrig("study", "hybrid-transfer", "--data", LEFT, "--data", RIGHT,
                                    SMALL, "--seeds", "1", "-o", test_scratch("transfer"));
    assert_exit(run, 0);
    assert_between(number_after(run, "\"left.npy\": {", "share_test1"), 0.97, 1);
    assert_between(number_after(run, "\"left.npy\": {", "share_test2"), 0, 0.8);
    assert_between(program_number(run, "tables.transfer.an even mix.share_test1.mean"), 0.95, 1);
    assert_between(program_number(run, "tables.transfer.an even mix.share_test2.mean"), 0.95, 1);
    assert_contains(test_read(test_scratch("transfer/figure-mixed.csv"), NULL),
                    "\"bound, right.npy\",10,6.3398");
}

static void the_best_mix_of_two_sectors_has_both(void **state)
{
    (void)state;
    const program_run run =
        beamrig("study", "hybrid-mix", "--data", LEFT, "--data", RIGHT, SMALL, "--seeds", "1",
                "--set", "study.mixes=3", "-o", test_scratch("mix"));
    assert_exit(run, 0);
    assert_near(program_number(run, "best_mix"), 0.5, 0);
    assert_between(program_number(run, "auto_mix"), 0.2, 0.8);
    assert_near(program_number(run, "tables.mix.50.log_cost.mean"), log(16), 1e-6);
}

static void mix_auto_leans_to_the_source_like_the_target(void **state)
{
    (void)state;
    const program_run run =
        beamrig("train", "hybrid", "--data", LEFT, "--data", RIGHT, SMALL, "--mix", "auto",
                "--test", sector("aim.npy", 1.5), "-o", test_scratch("auto.safetensors"));
    assert_exit(run, 0);
    assert_between(number_after(run, "mix", "\"proportions\""), 0.6, 1);
    assert_true(program_number(run, "mix.cost") < program_number(run, "mix.even_cost"));
    assert_refused(beamrig("train", "probenet", "--data", LEFT, "--data", RIGHT, "--mix", "auto",
                           "-o", test_scratch("x")),
                   "is for hybrid");
    assert_refused(
        beamrig("train", "hybrid", "--data", LEFT, "--mix", "auto", "-o", test_scratch("x")),
        "only one source");
}

static void rates_rise_with_the_pnr_and_the_probes(void **state)
{
    (void)state;
    program_run run = beamrig("study", "rate-pnr", "--data", STREET, "--array", "8x1", "--method",
                              "ls", "--seeds", "2", "--json", "-o", test_scratch("pnr"));
    assert_exit(run, 0);
    assert_between(program_number(run, "tables.methods.-20.ls_share.mean"), 0.2, 0.6);
    assert_between(program_number(run, "tables.methods.-20.ls_share.interval"), 1e-6, 1);
    assert_between(program_number(run, "tables.methods.20.ls_share.mean"), 0.99, 1);
    assert_contains(test_read(test_scratch("pnr/table-methods.csv"), NULL), "\n-20,2,");
    run = beamrig("study", "rate-probes", "--data", STREET, SMALL, "--method", "probenet",
                  "--seeds", "1", "--set", "study.probes=[1, 2, 4]", "-o", test_scratch("probes"));
    assert_exit(run, 0);
    assert_contains(run.out, "probenet is left out at 1");
    assert_between(program_number(run, "tables.methods.4.probenet_share.mean"),
                   program_number(run, "tables.methods.2.probenet_share.mean"), 1);
}

static void a_study_never_scores_on_training_users(void **state)
{
    (void)state;
    const char *out = test_scratch("refused");
    assert_refused(beamrig("study", "rate-pnr", "--data", STREET, "--test", STREET, "-o", out),
                   "no users apart");
    assert_refused(
        beamrig("study", "rate-pnr", "--data", LEFT, "--method", left_method(), "-o", out),
        "was trained on");
    assert_refused(beamrig("study", "hybrid-mix", "--data", STREET, "-o", out), "two sources");
    assert_refused(beamrig("study", "hybrid-mix", "--data", STREET, "--data", BLOCK, "--users",
                           "301", "-o", out),
                   "has 300 users");
    assert_false(br_is_folder(out));

    char method[PATH_MAX];
    snprintf(method, sizeof method,
             "onnx=%s,layout=blocks,scaling=power,conjugate=none,output=weights",
             test_source("tests/onnx/fixtures/hybrid-script.onnx"));
    assert_contains(beamrig("study", "rate-pnr", "--data", STREET, "--array", "8x1", "--method",
                            method, "--seeds", "1", "-o", out)
                        .out,
                    "does not name its training data");
}

static void write_table(const char *name, size_t rows, size_t columns, float *values)
{
    assert_ok(
        br_npy_write(test_scratch(name), &(br_tensor){BR_F32, 2, {rows, columns}, values}, err));
}

/* The real params.json of O1_60, with one made-up ray for each user of BS3's first grid. Only
 * rows 1000 to 1027 have a path, which is a few more users than the paper takes. */
static void make_o1(float *values, size_t users)
{
    static const char *const keys[] = {"phase", "delay",  "aoa_az", "aoa_el",
                                       "inter", "aod_el", "aod_az", "power"};
    assert_ok(br_folder_create(test_scratch("O1_60"), err));
    test_write_text("O1_60/params.json",
                    test_read(test_data("deepmimo/o1_60_meta/params.json"), NULL));
    for (size_t k = 0; k < BR_COUNT(keys); k++) {
        char name[64];
        for (size_t u = 0; u < users; u++)
            values[u] = u / 181 < 999 || u / 181 > 1026 ? NAN
                        : k < 5                         ? 0
                        : k < 7                         ? (float)(u % 90)
                                                        : -80;
        snprintf(name, sizeof name, "O1_60/%s_t004_tx000_r000.npy", keys[k]);
        write_table(name, users, 1, values);
    }
    for (size_t u = 0, row = 0; u < users; row += ++u % 181 == 0)
        memcpy(values + 3 * u, (float[]){(float)(u % 181), (float)row, 2}, 3 * sizeof(float));
    write_table("O1_60/rx_pos_t004_tx000_r000.npy", users, 3, values);
}

static void the_table_2_example_reads_the_papers_layout(void **state)
{
    (void)state;
    enum { USERS = 497931 };
    static float values[3 * USERS];
    make_o1(values, USERS);
    for (size_t map = 0; map < 5; map++) {
        char name[64];
        snprintf(name, sizeof name, "scenario_2/%05zu", 32 + 100 * map);
        assert_ok(br_folder_create(test_scratch(name), err));
        for (size_t u = 0; u < 1100; u++)
            memcpy(values + 7 * u, (float[]){(float)u, (float)map, 1, (float)u, 0, 100, -90},
                   7 * sizeof(float));
        snprintf(name, sizeof name, "scenario_2/%05zu/first_path.npy", 32 + 100 * map);
        write_table(name, 1100, 7, values);
    }
    const char *file =
        test_write_text("table2.yaml", test_read(test_source("examples/hybrid-table2.yaml"), NULL));
    const program_run run = beamrig("study", "hybrid-transfer", file, "--steps", "2", "--seeds",
                                    "1", "--json", "-o", test_scratch("table2"));
    assert_exit(run, 0);
    assert_contains(run.out, "trained on 1000 users");
    assert_near(number_after(run, "\"label\": \"O1_60 #5\"", "users"), 1000, 0);
    assert_near(number_after(run, "\"label\": \"scenario_2 #5 (WAIR-D, single-path)\"", "users"),
                1000, 0);
}

static const char *right_run(void)
{
    const char *path = test_scratch("field");
    if (!br_is_folder(path))
        assert_exit(beamrig("run", "--data", sector("field.npy", -1.5), "--array", "8x1",
                            "--profile", "ideal", "--method", left_method(), "--frames", "40",
                            "--baseline", LEFT, "--record", "-o", path),
                    0);
    return path;
}

static void a_baseline_is_evals_figure_on_the_unseen_users(void **state)
{
    (void)state;
    const program_run eval = beamrig("eval", "--data", LEFT, "--method", left_method(), "--snr",
                                     "0", "--unseen", "--json");
    const program_run run = beamrig("replay", right_run(), "--frames", "3", "--baseline", LEFT,
                                    "--baseline", RIGHT, "--json", "-o", test_scratch("replayed"));
    assert_exit(run, 0);
    assert_near(number_after(run, "\"label\": \"left.npy\"", "users"), 100, 0);
    assert_near(number_after(run, "\"label\": \"left.npy\"", "\"rate\""),
                program_number(eval, "methods.hybrid.rate"), 1e-3); /* the shifters have steps */
    assert_between(number_after(run, "\"label\": \"right.npy\"", "\"share\""), 0, 0.8);
    assert_contains(test_read(test_scratch("field/report.html"), NULL),
                    "Beside simulated datasets");
    assert_refused(beamrig("run", "--baseline", LEFT, "-o", test_scratch("unsent")), "--baseline");
    assert_false(br_is_folder(test_scratch("unsent")));
}

static void tuning_learns_the_recorded_sector_and_keeps_the_simulated(void **state)
{
    (void)state;
    const char *tuned = test_scratch("tuned.safetensors");
    const program_run run =
        beamrig("tune", left_model(), "--recorded", right_run(), "--data", LEFT, "--steps", "150",
                "--set", "train.batch=32", "--json", "-o", tuned);
    assert_exit(run, 0);
    assert_near(program_number(run, "recorded.places"), 10, 0);
    assert_between(program_number(run, "recorded.before.share"), 0, 0.8);
    assert_between(program_number(run, "recorded.after.share"), 0.95, 1);
    assert_between(program_number(run, "simulated.after.share"), 0.95, 1);
    assert_refused(beamrig("tune", tuned, "--recorded", right_run(), "--test", right_run(),
                           "--data", LEFT, "-o", test_scratch("x")),
                   "no recorded position is left");
    assert_refused(beamrig("tune", tuned, "--recorded", right_run(), "--data", LEFT, "-o", tuned),
                   "would replace the input");
}

static const char *still_run(const char *name, const char *user)
{
    const char *path = test_scratch(name);
    assert_exit(beamrig("run", "--data", user, "--array", "8x1", "--profile", "ideal", "--method",
                        "ls", "--frames", "6", "-o", path),
                0);
    return path;
}

static void frames_of_one_position_stay_on_one_side(void **state)
{
    (void)state;
    const char *here = still_run("here", "scene:block,range=0:1"),
               *there = still_run("there", "scene:block,range=99:100");
    assert_refused(
        beamrig("tune", left_model(), "--recorded", here, "--data", LEFT, "-o", test_scratch("x")),
        "several positions");
    const program_run run =
        beamrig("tune", left_model(), "--recorded", here, "--recorded", there, "--data", LEFT,
                "--steps", "2", "--json", "-o", test_scratch("x"));
    assert_exit(run, 0);
    assert_near(program_number(run, "recorded.places"), 1, 0);
    assert_near(program_number(run, "recorded.channels"), 6, 0);
}

static void a_damaged_position_is_refused(void **state)
{
    (void)state;
    const char *folder = still_run("damaged", "scene:block,range=0:2");
    size_t size;
    char *table = test_read(test_scratch("damaged/frames.csv"), &size);
    strstr(table, "\n1,")[3] = 'x';
    test_write("damaged/frames.csv", table, size);
    assert_refused(beamrig("tune", left_model(), "--recorded", folder, "--data", LEFT, "-o",
                           test_scratch("unmade")),
                   "position 'x' is not a whole number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_mixed_model_serves_both_sectors),
        cmocka_unit_test(the_best_mix_of_two_sectors_has_both),
        cmocka_unit_test(mix_auto_leans_to_the_source_like_the_target),
        cmocka_unit_test(rates_rise_with_the_pnr_and_the_probes),
        cmocka_unit_test(a_study_never_scores_on_training_users),
        cmocka_unit_test(the_table_2_example_reads_the_papers_layout),
        cmocka_unit_test(a_baseline_is_evals_figure_on_the_unseen_users),
        cmocka_unit_test(tuning_learns_the_recorded_sector_and_keeps_the_simulated),
        cmocka_unit_test(frames_of_one_position_stay_on_one_side),
        cmocka_unit_test(a_damaged_position_is_refused),
    };
    return run_tests_in(tests);
}
