/* LIDAR models in the loop, and in replays of it. */
#include "tests/cli/program.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "formats/npy.h"

#define RIG "--set", "tx_array.shape=16", "--set", "rx_array.shape=2", "--json"
#define SEEN "scene:street,steps=10,drives=0:12"
#define UNSEEN "scene:street,steps=10,drives=12:20"
#define CHANGED "scene:street,steps=10,drives=12:20,layout=1"

/* As --method takes it. Each kind is trained once. */
static const char *method(const char *kind)
{
    static char texts[2][600];
    static bool collected;
    char *text = texts[!strcmp(kind, "fusion")];
    if (!collected)
        assert_exit(beamrig("collect", RIG, "--data", SEEN, "-o", test_scratch("set")), 0);
    collected = true;
    if (!*text)
        assert_exit(beamrig("train", kind, "--data", test_scratch("set"), "--set",
                            !strcmp(kind, "fusion") ? "train.steps=100" : "train.steps=5", "-o",
                            test_scratch(kind)),
                    0);
    snprintf(text, sizeof *texts, "%s=%s", kind, test_scratch(kind));
    return text;
}

static program_run recorded(void)
{
    static program_run run;
    if (!run.out)
        run = beamrig("run", RIG, "--data", UNSEEN, "--method", method("fusion"), "--method",
                      "sweep", "--probes", "6", "--frames", "30", "--set",
                      "twin.lidar.outage=[4,7]", "--record", "-o", test_scratch("air"));
    assert_exit(run, 0);
    return run;
}

static void fusion_nears_the_full_sweep_and_rides_out_an_outage(void **state)
{
    (void)state;
    const program_run run = recorded();
    assert_near(program_number(run, "methods.sweep.probes"), 32, 0);
    assert_between(program_number(run, "methods.fusion.shortlist.share_of_sweep"), 0.95, 1.02);
    const double k = program_number(run, "methods.fusion.shortlist.mean_k");
    const double poor = program_number(run, "methods.fusion.shortlist.fallbacks.poor_link");
    assert_between(k, 1, 5.9);
    assert_near(program_number(run, "methods.fusion.shortlist.fallbacks.stale"), 3, 0);
    assert_near(program_number(run, "methods.fusion.probes"), k + poor * 32 / 27, 1e-4);
    assert_near(program_number(run, "faults.no_scan"), 3, 0);
    assert_near(program_number(run, "faulty_frames"), 3, 0);
    assert_near(program_number(run, "methods.position.shortlist.fallbacks.stale"), 0, 0);
    assert_near(program_number(run, "lidar.views.stale"), 3, 0);
    assert_between(program_number(run, "lidar.packets.decoded"), 27 * 70, 27 * 80);
    assert_contains(test_read(test_scratch("air/frames.csv"), NULL), ",stale,");
    assert_contains(test_read(test_scratch("air/report.html"), NULL), "Shortlists");
}

static void a_poor_link_brings_a_full_sweep(void **state)
{
    (void)state;
    for (int strict = 0; strict < 2; strict++) {
        const program_run run =
            beamrig("run", RIG, "--data", UNSEEN, "--method", method("lidar-cnn"), "--method",
                    "sweep", "--probes", "3", "--frames", "8", "--set",
                    strict ? "shortlist.min_gain=30" : "shortlist.min_gain=-200", "--overwrite",
                    "-o", test_scratch("poor"));
        assert_near(program_number(run, "methods.lidar-cnn.shortlist.mean_k"), 3, 0);
        assert_near(program_number(run, "methods.lidar-cnn.probes"), strict ? 35 : 3, 0);
        assert_near(program_number(run, "methods.lidar-cnn.shortlist.fallbacks.poor_link"),
                    8 * strict, 0);
        assert_between(program_number(run, "methods.lidar-cnn.shortlist.share_of_sweep"),
                       strict ? 0.98 : 0, strict ? 1.02 : 0.95);
    }
}

static void a_replay_decides_alike_and_scores_another_model(void **state)
{
    (void)state;
    const program_run run = recorded();
    const program_run again = beamrig("replay", test_scratch("air"), "--json", "--method", "auto",
                                      "--method", method("lidar-cnn"), "-o", test_scratch("again"));
    assert_exit(again, 0);
    const char *const figures[] = {"methods.fusion.measured_rate", "methods.fusion.simulated_rate",
                                   "methods.fusion.probes", "methods.position.measured_rate",
                                   "lidar.views.stale"};
    for (size_t i = 0; i < BR_COUNT(figures); i++)
        assert_near(program_number(again, figures[i]), program_number(run, figures[i]), 0);
    const program_run alone = beamrig("replay", test_scratch("air"), "--json", "--method", "sweep",
                                      "-o", test_scratch("alone"));
    assert_near(program_number(alone, "methods.sweep.predicted_frames"), 0, 0);
    assert_near(program_number(alone, "faulty_frames"), 0, 0); /* it needs no scans */
    assert_near(program_number(again, "methods.fusion.predicted_frames"), 0, 0);
    assert_near(program_number(again, "methods.lidar-cnn.shortlist.mean_k"), 6, 0);
    assert_near(program_number(again, "methods.lidar-cnn.shortlist.fallbacks.stale"), 3, 0);
}

static void a_replay_leaves_out_frames_whose_scans_are_lost(void **state)
{
    (void)state;
    recorded();
    const char *path = test_scratch("air/scans-frames.npy");
    br_tensor rows;
    assert_ok(br_npy_read(path, &rows, err));
    rows.shape[0] -= 2;
    assert_ok(br_npy_write(path, &rows, err));
    const program_run run =
        beamrig("replay", test_scratch("air"), "--json", "-o", test_scratch("cut"));
    assert_near(program_number(run, "frames"), 28, 0);
    assert_near(program_number(run, "lidar.unrecorded_frames"), 2, 0);
    ((double *)rows.data)[4] = -1;
    assert_ok(br_npy_write(path, &rows, err));
    assert_refused(beamrig("replay", test_scratch("air"), "-o", test_scratch("bad")), "row 0");
    br_tensor_free(&rows);
    assert_refused(beamrig("replay", test_source("tests/cli/fixtures/recording-v1"), "--method",
                           method("fusion"), "-o", test_scratch("bad")),
                   "no LIDAR scans");
}

#define FUSION(...)                                                                                \
    beamrig("run", "--method", method("fusion"), "--frames", "2", "--overwrite", "-o",             \
            test_scratch("run"), __VA_ARGS__)

static void a_model_keeps_to_its_rig_and_off_its_training_drives(void **state)
{
    (void)state;
    assert_refused(FUSION("--data", UNSEEN, "--array", "16"), "a plain antenna");
    assert_refused(FUSION(RIG, "--data", UNSEEN, "--set", "tx_array.shape=8x2"), "8x2 array");
    assert_refused(FUSION(RIG, "--data", UNSEEN, "--set", "codebook.tx=32"), "32 beams");
    assert_refused(FUSION(RIG, "--data", CHANGED), "another site");
    assert_contains(FUSION(RIG, "--data", CHANGED, "--other-site").out,
                    "fusion was trained for another station");
    assert_refused(FUSION(RIG, "--data", SEEN), "drives=12:24");
    assert_contains(FUSION(RIG, "--data", "scene:street,steps=10,drives=9:14").out,
                    "30 of the scene's 50 users are left out");
    assert_refused(beamrig("run", "--method", "fusion", "-o", test_scratch("none")),
                   "beamrig collect");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fusion_nears_the_full_sweep_and_rides_out_an_outage),
        cmocka_unit_test(a_poor_link_brings_a_full_sweep),
        cmocka_unit_test(a_replay_decides_alike_and_scores_another_model),
        cmocka_unit_test(a_replay_leaves_out_frames_whose_scans_are_lost),
        cmocka_unit_test(a_model_keeps_to_its_rig_and_off_its_training_drives),
    };
    return run_tests_in(tests);
}
