/* What is left after kill -9, a full disk, or an overwrite that fails. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/file.h"
#include "formats/json.h"
#include "tests/cli/program.h"

#define RIG "--array", "8", "--profile", "ideal", "--data", "scene:block,users=20"
#define RUN "run", RIG, "--method", "ls", "--method", "sweep"
#define full_at(bytes, ...) beamrig_limited(RLIMIT_FSIZE, bytes, __VA_ARGS__, "-q")

static char *text_of(const char *name)
{
    return test_read(test_scratch(name), NULL);
}

static bool exists(const char *name)
{
    return !access(test_scratch(name), F_OK);
}

/* Every figure of `whole` is in `rebuilt`, but for those that frames.csv cannot give. */
static void assert_same_figures(const char *key, json_t *whole, json_t *rebuilt)
{
    const char *name;
    json_t *inner;
    size_t i;
    if (strstr(" complete notes example configuration latency made_probes survey_pnr_db recording "
               "airtime_s goodput_bps goodput_bps_ci time_to_beam_s time_to_beam_s_ci ",
               key))
        return;
    if (!rebuilt)
        test_fail(__FILE__, __LINE__, "%s is missing", key);
    json_object_foreach (whole, name, inner) {
        char word[64];
        snprintf(word, sizeof word, " %s ", name);
        assert_same_figures(word, inner, json_object_get(rebuilt, name));
    }
    json_array_foreach (whole, i, inner)
        assert_same_figures(key, inner, json_array_get(rebuilt, i));
    const double value = json_number_value(whole), slack = 1e-6 * (1e-1 + fabs(value));
    if (json_is_number(whole))
        test_check_range(json_is_number(rebuilt) ? json_number_value(rebuilt) : NAN, value - slack,
                         value + slack, key, __FILE__, __LINE__);
    else if (json_is_string(whole))
        assert_true(json_equal(whole, rebuilt));
}

static void a_killed_run_gives_the_figures_of_its_finished_frames(void **state)
{
    (void)state;
    const char *killed = test_scratch("killed"), *table = test_scratch("killed/frames.csv");
    program_kill_at(beamrig_start(RUN, "--frames", "1e5", "-o", killed), table, 12000);
    size_t size;
    test_read(table, &size);
    assert_int_equal(truncate(table, (off_t)size - 20), 0); /* as if in the middle of a write */
    const char *model = test_scratch("model");
    assert_exit(beamrig("train", "hybrid", "--array", "8", "--data", "scene:block,users=20",
                        "--set", "train.steps=1", "-o", model),
                0);
    assert_exit(beamrig("tune", model, "--recorded", killed, "--data", "scene:block,users=20",
                        "--steps", "1", "-o", test_scratch("tuned")),
                0);
    char frames[32];
    snprintf(frames, sizeof frames, "%.0f",
             program_number(beamrig("compare", killed, "--json"), "runs.killed.frames"));
    assert_exit(beamrig(RUN, "--frames", frames, "-o", test_scratch("whole")), 0);
    for (int twice = 0; twice < 2; twice++)
        assert_contains(beamrig("report", killed).out, "rebuilt from frames.csv");
    assert_contains(text_of("killed/report.html"), "ended early");
    json_t *whole = NULL, *rebuilt = NULL;
    assert_ok(br_json_read(test_scratch("whole/summary.json"), &whole, err) ||
              br_json_read(test_scratch("killed/summary.json"), &rebuilt, err));
    assert_same_figures("the summary", whole, rebuilt);
    assert_int_equal(json_array_size(json_object_get(rebuilt, "notes")),
                     json_array_size(json_object_get(whole, "notes")) + 1);
    json_decref(whole);
    json_decref(rebuilt);
}

static void a_killed_recording_replays(void **state)
{
    (void)state;
    const char *recording = test_scratch("tape");
    program_kill_at(beamrig_start(RUN, "--frames", "500", "--record", "-o", recording),
                    test_scratch("tape/iq-journal.jsonl"), 60000);
    const program_run run = beamrig("replay", recording, "--json", "-o", test_scratch("played"));
    assert_exit(run, 0);
    assert_between(program_number(run, "frames"), 1, 499);
}

static void a_recording_that_fills_the_disk_replays(void **state)
{
    (void)state;
    const char *recording = test_scratch("brim");
    program_check(full_at(3000000, RUN, "--frames", "100", "--record", "-o", recording), 1,
                  "iq.sigmf-data", __FILE__, __LINE__);
    const program_run run =
        beamrig("replay", recording, "--json", "-o", test_scratch("brim-played"));
    assert_exit(run, 0);
    assert_between(program_number(run, "frames"), 1, 99);
}

static void an_overwrite_that_fails_keeps_the_old_run(void **state)
{
    (void)state;
    const char *folder = test_scratch("run");
    assert_exit(beamrig(RUN, "--frames", "3", "--record", "-o", folder), 0);
    const char *first = text_of("run/summary.json");
    assert_exit(full_at(1000, RUN, "--overwrite", "-o", folder), 1);
    assert_string_equal(text_of("run/summary.json"), first);
    assert_false(exists("run/before-overwrite"));

    program_check(full_at(20000, RUN, "--overwrite", "-o", folder), 1, "before-overwrite", __FILE__,
                  __LINE__);
    assert_between(program_number(beamrig("compare", folder, "--json"), "runs.run.frames"), 20, 60);
    const char *second = text_of("run/frames.csv");
    assert_exit(full_at(1000, RUN, "--overwrite", "-o", folder), 1);
    assert_string_equal(text_of("run/frames.csv"), second);
    assert_exit(full_at(20000, RUN, "--overwrite", "-o", folder), 1);
    assert_string_equal(text_of("run/before-overwrite/summary.json"), first);
    assert_string_equal(text_of("run/before-overwrite-2/frames.csv"), second);
    assert_refused(
        beamrig("replay", test_scratch("run/before-overwrite"), "--overwrite", "-o", folder),
        "would remove this input");
    assert_refused(beamrig(RUN, "--baseline", test_scratch("run/before-overwrite-2/channels.npy"),
                           "--overwrite", "-o", folder),
                   "would remove this input");

    assert_exit(beamrig(RUN, "--frames", "1", "--overwrite", "-o", folder), 0);
    assert_false(exists("run/before-overwrite") || exists("run/before-overwrite-2"));
    assert_exit(full_at(1000, RUN, "-o", test_scratch("never")), 1);
    assert_false(exists("never"));
}

static void other_folders_are_put_back_too(void **state)
{
    (void)state;
    const char *stored = test_source("tests/cli/fixtures/run-v1");
#define COMPARE "compare", stored, "--overwrite", "-o", test_scratch("both")
#define COLLECT                                                                                    \
    "collect", "--array", "8", "--data", "scene:street,users=2", "--overwrite", "-o",              \
        test_scratch("set")
#define CAMPAIGN "campaign", plan, "-o", test_scratch("grid")
    assert_exit(beamrig(COMPARE), 0);
    assert_exit(full_at(3000, COMPARE), 1);
    assert_true(exists("both/compare.html"));

    assert_exit(beamrig(COLLECT), 0);
    assert_exit(full_at(1000, COLLECT), 1);
    assert_true(exists("set/config-0.yaml"));

    const char *plan = test_write_text("plan.yaml", "{array: 8, methods: ls, run: {frames: 2}, "
                                                    "data: 'scene:block,users=2', "
                                                    "twin: {profile: ideal}, campaign: {pnr: 10}}");
    assert_exit(beamrig(CAMPAIGN), 0);
    const char *table = text_of("grid/table-points.csv");
    assert_exit(full_at(3000, CAMPAIGN, "--overwrite"), 1);
    assert_string_equal(text_of("grid/before-overwrite/table-points.csv"), table);
    assert_exit(beamrig(CAMPAIGN), 0);
    assert_true(exists("grid/table-points.csv") && !exists("grid/before-overwrite"));
}

static void adding_to_a_set_keeps_the_earlier_results(void **state)
{
    (void)state;
#define COLLECT_INTO(name)                                                                         \
    "collect", "--array", "8", "--data", "scene:street,users=2", "-o", test_scratch(name)
    assert_exit(beamrig(COLLECT_INTO("grown")), 0);
    assert_exit(beamrig(COLLECT_INTO("grown/before-overwrite")), 0);
    assert_exit(beamrig(COLLECT_INTO("grown"), "--append"), 0);
    assert_true(exists("grown/before-overwrite/gains.npy"));
    assert_exit(beamrig(COLLECT_INTO("grown"), "--overwrite"), 0);
    assert_false(exists("grown/before-overwrite"));
}

static void a_full_disk_replaces_no_file(void **state)
{
    (void)state;
    assert_ok(br_folder_create(test_scratch("files"), err));
    const char *old = test_write_text("files/old.npy", "good");
    const char *table = test_write_text("files/old.csv", "good");
    assert_exit(full_at(300, "channels", "scene:block,users=9", "-o", old), 1);
    assert_exit(full_at(300, "train", "hybrid", "--data", "scene:block,users=9", "--array", "8",
                        "--steps", "1", "-o", old, "--overwrite"),
                1);
    assert_exit(full_at(300, "export",
                        test_source("tests/cli/fixtures/recording-v1/calibration.json"), "-o",
                        table),
                1);
    assert_string_equal(test_read(old, NULL), "good");
    assert_string_equal(test_read(table, NULL), "good");

    /* Nor does a file that is being written have a name that a kill would leave behind. */
    br_output output;
    br_arena arena = {0};
    char **names;
    size_t count = 0;
    assert_ok(br_output_open(old, &output, err) ||
              br_folder_list(test_scratch("files"), &arena, &names, &count, err));
    assert_int_equal(count, output.unnamed ? 2 : 3);
    br_output_discard(&output);
    br_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_run_gives_the_figures_of_its_finished_frames),
        cmocka_unit_test(a_killed_recording_replays),
        cmocka_unit_test(a_recording_that_fills_the_disk_replays),
        cmocka_unit_test(an_overwrite_that_fails_keeps_the_old_run),
        cmocka_unit_test(other_folders_are_put_back_too),
        cmocka_unit_test(adding_to_a_set_keeps_the_earlier_results),
        cmocka_unit_test(a_full_disk_replaces_no_file),
    };
    return run_tests_in(tests);
}
