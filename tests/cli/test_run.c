#include "tests/cli/program.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/vector.h"
#include "formats/npy.h"

#define SMALL "--array", "16", "--data", "scene:block,users=400", "--json"
#define BRIEF "--method", "ls", "--profile", "ideal", "--frames", "2", "--json"

static void default_lab_calibrates_and_nears_its_bound(void **state)
{
    (void)state;
    const program_run run = beamrig("run", SMALL, "--method", "ls", "--method", "omp", "--frames",
                                    "60", "-o", test_scratch("lab"));
    assert_exit(run, 0);
    assert_contains(run.out, "\"origin\": \"twin\"");
    assert_near(program_number(run, "measured_pnr_db"), 20, 0.5);
    const double bound = program_number(run, "bound_rate");
    assert_between(program_number(run, "methods.ls.measured_rate") / bound, 0.97, 1.01);
    /* omp steers by angle, which only a calibrated array can. */
    assert_between(program_number(run, "methods.omp.measured_rate") / bound, 0.95, 1.01);
    assert_contains(test_read(test_scratch("lab/report.html"), NULL), "Loss budget");
}

static void real_rays_measure_what_they_simulate(void **state)
{
    (void)state;
    const program_run run = beamrig("run", "--data", test_data("deepmimo/v3/oklahoma_28ghz"),
                                    "--profile", "ideal", "--method", "ls", "--snr", "20",
                                    "--frames", "60", "--json", "-o", test_scratch("rays"));
    assert_exit(run, 0);
    assert_near(program_number(run, "methods.ls.measured_rate"),
                program_number(run, "methods.ls.simulated_rate"), 0.1);
    assert_near(program_number(run, "methods.ls.estimate_error_db"), -20, 0.5);
}

static void a_saved_configuration_repeats_the_run_on_other_threads(void **state)
{
    (void)state;
    const program_run first = beamrig("run", SMALL, "--method", "ls", "--frames", "8", "--seed",
                                      "5", "--threads", "1", "-o", test_scratch("first"));
    const program_run again = beamrig("run", test_scratch("first/config.yaml"), "--json",
                                      "--threads", "3", "-o", test_scratch("again"));
    const program_run other = beamrig("run", test_scratch("first/config.yaml"), "--json", "--seed",
                                      "6", "-o", test_scratch("other"));
    assert_exit(again, 0);
    const double rate = program_number(first, "methods.ls.measured_rate");
    assert_true(program_number(again, "methods.ls.measured_rate") == rate);
    assert_true(program_number(other, "methods.ls.measured_rate") != rate);
}

static void a_model_without_a_file_is_trained_and_kept(void **state)
{
    (void)state;
    const program_run run =
        beamrig("run", SMALL, "--method", "hybrid", "--set", "train.steps=60", "--profile", "ideal",
                "--frames", "20", "-o", test_scratch("net"));
    assert_exit(run, 0);
    assert_near(program_number(run, "models.hybrid.training_users"), 200, 0);
    assert_between(program_number(run, "methods.hybrid.share"), 0.5, 1);
    assert_int_equal(access(test_scratch("net/trained-hybrid.safetensors"), R_OK), 0);
    assert_null(strstr(run.out, "was trained on"));

    char method[4096];
    snprintf(method, sizeof method, "hybrid=%s", test_scratch("net/trained-hybrid.safetensors"));
    const program_run all = beamrig("run", SMALL, "--method", method, "--profile", "ideal",
                                    "--frames", "210", "-o", test_scratch("seen"));
    assert_contains(all.out, "hybrid was trained on 10 of the run's 210 users");
}

static void stored_beams_get_only_the_methods_that_suit_them(void **state)
{
    (void)state;
    const char *rig =
        test_write_text("index.yaml", "twin:\n  array: {index_only: true, rows: 32}\n");
    const program_run run =
        beamrig("run", rig, SMALL, "--frames", "10", "-o", test_scratch("index"));
    assert_exit(run, 0);
    assert_contains(run.out, "codebook PNR");
    assert_between(program_number(run, "methods.sweep.share"), 0.95, 1.02);
    assert_refused(beamrig("run", rig, SMALL, "--method", "ls", "-o", test_scratch("no")),
                   "beam index");
    assert_refused(beamrig("run", rig, SMALL, "--method", "hybrid", "-o", test_scratch("no")),
                   "hybrid");
    assert_int_not_equal(access(test_scratch("no"), F_OK), 0);
    assert_refused(beamrig("eval", "--data", test_scratch("index")), "stored beams");
}

static void the_twin_takes_the_array_that_its_channels_are_for(void **state)
{
    (void)state;
    const char *matrix = test_scratch("h12.npy"), *panel = test_scratch("panel");
    assert_exit(beamrig("channels", "scene:block,users=20", "--array", "4x3", "-o", matrix), 0);
    assert_exit(beamrig("channels", matrix, "-o", test_scratch("copy.npy")), 0);
    const program_run line =
        beamrig("run", "--data", matrix, BRIEF, "--record", "-o", test_scratch("line"));
    assert_near(program_number(line, "arrays.tx.columns"), 12, 0);
    assert_contains(test_read(test_scratch("line/config.yaml"), NULL), "12x1");
    assert_exit(beamrig("replay", test_scratch("line"), "-o", test_scratch("played")), 0);
    assert_refused(beamrig("run", "--data", matrix, "--array", "16", "-o", panel), "12 elements");

    assert_exit(beamrig("run", "--data", matrix, "--array", "4x3", BRIEF, "-o", panel), 0);
    const program_run again = beamrig("run", "--data", panel, BRIEF, "-o", test_scratch("panel2"));
    assert_near(program_number(again, "arrays.tx.rows"), 3, 0);
    assert_contains(beamrig("eval", "--data", panel).out, "4x3 array");
}

static void bad_input_names_its_place(void **state)
{
    (void)state;
    const char *out = test_scratch("bad");
    assert_refused(
        beamrig("run", test_write_text("a.yaml", "pnr: 3\nrun:\n  frame: 9\n"), "-o", out),
        "a.yaml:3");
    assert_refused(beamrig("run", test_write_text("b.yaml", "\ndata: [none.npy]\n"), "-o", out),
                   "b.yaml:2");
    assert_refused(beamrig("run", "--method", "opm", "-o", out), "omp");
    assert_refused(beamrig("run", "--frames", "0", "-o", out), "--frames");
    assert_refused(beamrig("run", "--array", "1", "-o", out), "no array");
    assert_refused(beamrig("run", "-o", test_scratch("")), "--overwrite");
}

static void a_stopped_run_keeps_its_frames(void **state)
{
    (void)state;
    const program_run started = beamrig_start("run", SMALL, "--method", "ls", "--frames", "1000000",
                                              "-o", test_scratch("stopped"));
    const char *table = test_scratch("stopped/frames.csv");
    for (int i = 0; i < 6000 && (access(table, R_OK) || !strstr(test_read(table, NULL), "\n2,"));
         i++)
        br_sleep(0.02);
    kill(started.pid, SIGINT);
    const program_run run = program_wait(started);
    assert_exit(run, 1);
    assert_between(program_number(run, "frames"), 3, 999999);
    assert_contains(test_read(test_scratch("stopped/summary.json"), NULL), "\"complete\": false");
}

static void frames_name_their_users_and_can_keep_their_order(void **state)
{
    (void)state;
    enum { USERS = 6, ELEMENTS = 16 };
    const char *matrix = test_scratch("six.npy");
    br_tensor given, measured;
    assert_exit(beamrig("channels", "scene:block,steps=1,pick=6", "--array", "16", "--scaled", "-o",
                        matrix),
                0);
    assert_ok(br_npy_read(matrix, &given, err));
    for (int in_order = 0; in_order < 2; in_order++) {
        assert_exit(beamrig("run", "--data", matrix, "--method", "ls", "--profile", "ideal",
                            "--frames", "6", "--set",
                            in_order ? "run.in_order=true" : "run.in_order=false", "--overwrite",
                            "-o", test_scratch("six")),
                    0);
        assert_ok(br_npy_read(test_scratch("six/channels.npy"), &measured, err));
        const char *line = test_read(test_scratch("six/frames.csv"), NULL);
        for (size_t frame = 0; frame < USERS; frame++) {
            line = strchr(line, '\n') + 1;
            const size_t position = strtoul(strchr(line, ',') + 1, NULL, 10);
            assert_true(in_order ? position == frame : position < USERS);
            const br_cf match = br_dot_conj((br_cf *)given.data + position * ELEMENTS,
                                            (br_cf *)measured.data + frame * ELEMENTS, ELEMENTS);
            assert_near(cabsf(match) / ELEMENTS, 1, 0.01);
        }
        br_tensor_free(&measured);
    }
    br_tensor_free(&given);
}

static void a_strong_payload_gets_headroom_and_past_that_advice(void **state)
{
    (void)state;
    const program_run strong = beamrig("run", SMALL, "--method", "ls", "--frames", "6", "--snr",
                                       "38", "-o", test_scratch("strong"));
    assert_near(program_number(strong, "faulty_frames"), 0, 0);
    const program_run run = beamrig("run", SMALL, "--method", "ls", "--frames", "2", "--snr", "50",
                                    "-o", test_scratch("loud"));
    assert_exit(run, 1);
    assert_contains(run.out, "lower link.rx_gain");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_lab_calibrates_and_nears_its_bound),
        cmocka_unit_test(real_rays_measure_what_they_simulate),
        cmocka_unit_test(a_saved_configuration_repeats_the_run_on_other_threads),
        cmocka_unit_test(a_model_without_a_file_is_trained_and_kept),
        cmocka_unit_test(stored_beams_get_only_the_methods_that_suit_them),
        cmocka_unit_test(the_twin_takes_the_array_that_its_channels_are_for),
        cmocka_unit_test(bad_input_names_its_place),
        cmocka_unit_test(a_stopped_run_keeps_its_frames),
        cmocka_unit_test(frames_name_their_users_and_can_keep_their_order),
        cmocka_unit_test(a_strong_payload_gets_headroom_and_past_that_advice),
    };
    return run_tests_in(tests);
}
