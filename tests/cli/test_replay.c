#include "tests/cli/program.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "formats/json.h"
#include "formats/npy.h"

#define SMALL "--array", "16", "--data", "scene:block,users=400", "--json"

static const char *in(const char *folder, const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return test_scratch(path);
}

/* frames.csv without its last column, which is the host's timing. */
static const char *decisions(const char *folder)
{
    char *text = test_read(in(folder, "frames.csv"), NULL), *out = text;
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        const size_t length = (size_t)((char *)memrchr(line, ',', (size_t)(end - line)) - line);
        memmove(out, line, length);
        out += length;
    }
    *out = '\0';
    return text;
}

static program_run recorded(void)
{
    static program_run run;
    if (!run.out)
        run = beamrig("run", SMALL, "--record", "--frames", "30", "--seed", "7", "--set",
                      "train.steps=40", "-o", test_scratch("air"));
    assert_exit(run, 0);
    return run;
}

static void replay_gives_the_recorded_decisions_and_rates(void **state)
{
    (void)state;
    assert_contains(recorded().err, "MB of disk");
    const program_run again =
        beamrig("replay", test_scratch("air"), "--json", "-o", test_scratch("same"));
    assert_exit(again, 0);
    assert_contains(again.out, "\"origin\": \"replay\"");
    assert_contains(decisions("air"), "hybrid");
    assert_string_equal(decisions("same"), decisions("air"));
}

static void a_beam_that_comes_again_keeps_its_row(void **state)
{
    (void)state;
    enum { ELEMENTS = 256 };
    assert_exit(beamrig("run", "--array", "16x16", "--profile", "ideal", "--method", "ls", "--data",
                        "scene:block,users=20", "--frames", "3", "--record", "-o",
                        test_scratch("wide")),
                0);
    br_tensor codes;
    assert_ok(br_npy_read(in("wide", "iq-codes.npy"), &codes, err));
    assert_between((double)codes.shape[0], ELEMENTS, 1.5 * ELEMENTS);
    br_tensor_free(&codes);
}

static void every_kind_of_rig_replays_exactly(void **state)
{
    (void)state;
    const char *const rigs[] = {
        "link: {level: noise}\n",
        "twin: {array: {index_only: true, rows: 32}}\n",
        "twin: {array: {max_steps: 0}}\ncalibrate: {first: false}\n",
        "tx_array: {shape: 4}\nrx_array: {shape: 2x2}\ntwin: {array: {max_steps: 4}}\n",
        "twin: {clock_offset: 0.1 ms, clock_drift: 3, profile: ideal}\n",
        "twin: {profile: ideal, faults: [{kind: overflow, first: 60, bursts: 1}]}\n",
    };
    for (size_t i = 0; i < BR_COUNT(rigs); i++) {
        const program_run run =
            beamrig("run", test_write_text("rig.yaml", rigs[i]), SMALL, "--record", "--method",
                    "sweep", "--frames", "8", "--overwrite", "-o", test_scratch("rig"));
        assert_exit(run, 0);
        assert_near(program_number(run, "faults.overflow"), i == 5, 0);
        assert_exit(
            beamrig("replay", test_scratch("rig"), "--overwrite", "-o", test_scratch("played")), 0);
        assert_string_equal(decisions("played"), decisions("rig"));
    }
}

static void other_methods_and_weaker_pilots_are_scored_on_the_same_air(void **state)
{
    (void)state;
    const double bound = program_number(recorded(), "bound_rate");
    const program_run run =
        beamrig("replay", test_scratch("air"), "--method", "ls", "--method", "omp", "--probes",
                "16", "--pnr", "5", "--seed", "8", "--json", "-o", test_scratch("weak"));
    assert_exit(run, 0);
    assert_true(program_number(run, "bound_rate") == bound);
    assert_near(program_number(run, "measured_pnr_db"), 5, 0.5);
    /* The references are weaker too, which adds half a dB. */
    assert_near(program_number(run, "methods.ls.estimate_error_db"), -4.5, 0.7);
    assert_near(program_number(run, "methods.ls.made_probes"), 0, 0);
    assert_near(program_number(run, "methods.omp.made_probes"), 30 * 16, 0); /* another seed's */
    assert_near(program_number(run, "methods.omp.rate_gap"), 0, 0.1);
    assert_near(program_number(run, "methods.ls.predicted_frames"), 30, 0);
    assert_contains(run.out, "\"rate_kind\": \"predicted\"");
    assert_contains(test_read(in("weak", "report.html"), NULL), "(predicted)");
}

static void what_the_recording_cannot_tell_is_refused(void **state)
{
    (void)state;
    recorded();
    const char *air = test_scratch("air"), *out = test_scratch("no");
    assert_refused(beamrig("replay", air, "--pnr", "32", "-o", test_scratch("strong")),
                   "never sent");
    assert_int_equal(access(test_scratch("strong"), F_OK), -1);
    assert_refused(beamrig("replay", air, "--set", "link.slot_guard=32", "-o", out),
                   "link.slot_guard");
    assert_refused(beamrig("replay", air, "--overwrite", "-o", air), "its own recording");
    assert_refused(beamrig("replay", test_source("tests/cli/fixtures/run-v1"), "-o", out),
                   "--record");
    assert_refused(
        beamrig("run", SMALL, "--record", "--method", "ls", "--frames", "1e9", "-o", out),
        "MB free");
}

static void sigmf_describes_every_sample_and_beam(void **state)
{
    (void)state;
    const double bytes = program_number(recorded(), "recording.bytes");
    json_t *meta = NULL, *item;
    br_tensor weights;
    assert_ok(br_json_read(in("air", "iq.sigmf-meta"), &meta, err));
    assert_ok(br_npy_read(in("air", "iq-weights.npy"), &weights, err));
    double covered = 0, time = 0;
    size_t i;
    json_array_foreach (json_object_get(meta, "annotations"), i, item) {
        assert_near(br_json_number(item, "core:sample_start", -1), covered, 0);
        covered += br_json_number(item, "core:sample_count", 0);
        const json_int_t row =
            json_integer_value(json_array_get(json_object_get(item, "beamrig:beams"), 0));
        assert_in_range(row, 0, weights.shape[0] - 1);
    }
    json_array_foreach (json_object_get(meta, "captures"), i, item) {
        assert_true(br_json_number(item, "core:global_index", 0) > time);
        time = br_json_number(item, "core:global_index", 0);
    }
    assert_near(8 * covered, bytes, 0);
    assert_near(program_number(beamrig("iq", in("air", "iq.sigmf-meta"), "--json"), "samples"),
                covered, 0);
    assert_near(cabsf(*(br_cf *)weights.data), 0.25, 0.15);
    br_tensor_free(&weights);
    json_decref(meta);
}

static void a_killed_recording_plays_its_finished_frames(void **state)
{
    (void)state;
    const program_run started = beamrig_start("run", SMALL, "--method", "ls", "--record",
                                              "--frames", "2000", "-o", test_scratch("killed"));
    const char *journal = in("killed", "iq-journal.jsonl");
    for (int i = 0;
         i < 30000 && (access(journal, R_OK) || !strstr(test_read(journal, NULL), "{\"frame\":3,"));
         i++)
        br_sleep(0.004);
    kill(started.pid, SIGKILL);
    program_wait(started);
    size_t size;
    test_read(journal, &size);
    assert_int_equal(truncate(journal, (off_t)size - 20), 0); /* as if it died within a line */
    const program_run run =
        beamrig("replay", test_scratch("killed"), "--json", "-o", test_scratch("rest"));
    assert_exit(run, 0);
    assert_between(program_number(run, "frames"), 2, 2000);

    assert_int_equal(truncate(in("killed", "iq.sigmf-data"), 1000), 0);
    assert_refused(beamrig("replay", test_scratch("killed"), "-o", test_scratch("cut")),
                   "ends before frame 0");
}

/* Recorded with format version 1. Another processor rounds otherwise, hence the tolerance. */
static void a_stored_recording_still_plays(void **state)
{
    (void)state;
    const program_run run = beamrig("replay", test_source("tests/cli/fixtures/recording-v1"),
                                    "--json", "-o", test_scratch("stored"));
    json_t *then = NULL;
    assert_exit(run, 0);
    assert_ok(
        br_json_read(test_source("tests/cli/fixtures/recording-v1/summary.json"), &then, err));
    const json_t *sweep = json_object_get(json_object_get(then, "methods"), "sweep");
    assert_near(program_number(run, "frames"), 2, 0);
    assert_near(program_number(run, "methods.sweep.predicted_frames"), 0, 0);
    assert_near(program_number(run, "methods.sweep.measured_rate"),
                br_json_number(sweep, "measured_rate", NAN), 1e-3);
    assert_near(program_number(run, "bound_rate"), br_json_number(then, "bound_rate", NAN), 1e-3);
    json_decref(then);
}

/* Recorded by a version that chose other codes for the same beams. */
static void other_codes_for_the_same_beams_replay_as_measured(void **state)
{
    (void)state;
    const char *const folders[] = {"recording-v1-codes", "recording-v1-untimed"};
    for (size_t i = 0; i < BR_COUNT(folders); i++) {
        char folder[64];
        snprintf(folder, sizeof folder, "tests/cli/fixtures/%s", folders[i]);
        const program_run run =
            beamrig("replay", test_source(folder), "--json", "-o", test_scratch(folders[i]));
        assert_exit(run, 0);
        assert_near(program_number(run, "frames"), 1, 0);
        assert_near(program_number(run, "methods.sweep.predicted_frames"), 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replay_gives_the_recorded_decisions_and_rates),
        cmocka_unit_test(a_beam_that_comes_again_keeps_its_row),
        cmocka_unit_test(every_kind_of_rig_replays_exactly),
        cmocka_unit_test(other_methods_and_weaker_pilots_are_scored_on_the_same_air),
        cmocka_unit_test(what_the_recording_cannot_tell_is_refused),
        cmocka_unit_test(sigmf_describes_every_sample_and_beam),
        cmocka_unit_test(a_killed_recording_plays_its_finished_frames),
        cmocka_unit_test(a_stored_recording_still_plays),
        cmocka_unit_test(other_codes_for_the_same_beams_replay_as_measured),
    };
    return run_tests_in(tests);
}
