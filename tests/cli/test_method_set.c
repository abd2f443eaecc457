/* Every method in one run, with all that a run can have on. */
#include "tests/cli/program.h"

#include <stdio.h>
#include <string.h>

#include "beamrig.h"
#include "methods/model/model.h"
#include "tests/support/allocations.h"

#define SEEN "--data=scene:street,steps=5,drives=0:6"
#define UNSEEN "scene:street,steps=8,drives=6:9"
#define ELEMENTS 8

static const char *const networks[] = {"hybrid", "probenet", "onnx", "lidar-cnn", "fusion"};
static char entries[BR_COUNT(networks)][600]; /* as --method takes them */

/* How well the models do is of no account here. */
static int make_models(void **state)
{
    (void)state;
    const char *set = test_scratch("set");
    assert_exit(beamrig("collect", "--array=8", "--profile=ideal", SEEN, "-o", set), 0);
    for (size_t i = 0; i < BR_COUNT(networks); i++) {
        const bool exported = !strcmp(networks[i], "onnx");
        const char *path = test_scratch(exported ? "hybrid.onnx" : networks[i]);
        assert_exit(exported ? beamrig("export", test_scratch("hybrid"), "-o", path)
                    : i < 2  ? beamrig("train", networks[i], "--array=8", "--probes=8", SEEN,
                                       "--set=train.steps=2", "--threads=1", "-o", path)
                             : beamrig("train", networks[i], "--data", set, "--set=train.steps=2",
                                       "--threads=1", "-o", path),
                    0);
        snprintf(entries[i], sizeof *entries, "%s=%s", networks[i], path);
    }
    return 0;
}

static br_status own_method(void *user, br_port *port, br_port_beams *beam, br_error *err)
{
    static const br_cf ones[ELEMENTS] = {1, 1, 1, 1, 1, 1, 1, 1};
    (void)user;
    beam->weights[0] = (const float *)ones;
    if (br_port_scan(port, &(br_scan_info){0}, err))
        return err->status;
    return br_port_sound(port, beam, (float[2]){0}, err);
}

typedef struct {
    size_t (*read)(void);
    size_t counts[2];
} meter;

/* From the end of the first frame, in which libraries may set themselves up, to that of the last.
 */
static void count_allocations(void *user, const char *task, size_t done, size_t total)
{
    meter *self = user;
    if ((!strcmp(task, "running frames") || !strcmp(task, "collecting")) &&
        (done == 1 || done == total))
        self->counts[done == total] = self->read();
}

static br_result *run_counted(br_job_function *job, size_t (*read)(void), br_settings *settings,
                              const char *const (*keys)[2], size_t count)
{
    br_result *result = NULL;
    meter seen = {read, {0}};
    for (size_t i = 0; i < count; i++)
        assert_ok(br_settings_set(settings, keys[i][0], keys[i][1], NULL, err));
    assert_ok(
        job(settings, &(br_monitor){.progress = count_allocations, .user = &seen}, &result, err));
    assert_true(seen.counts[0] > 0);
    assert_int_equal(seen.counts[1], seen.counts[0]);
    br_settings_destroy(settings);
    return result;
}

static void run_everything(bool record, size_t (*read)(void))
{
    const char *const classics[] = {"sweep", "hierarchical", "ls", "omp", "bayes"};
    const char *const keys[][2] = {
        {"array", "8"},
        {"run.frames", "16"},
        {"run.record", record ? "true" : "false"},
        {"overwrite", "true"},
        {"run.live", "true"},
        {"twin.profile", "ideal"},
        {"twin.lidar.outage", "[2, 3]"},
        {"twin.faults",
         "[{kind: overflow, first: 140, bursts: 2}, "
         "{kind: late, first: 208, bursts: 6}, {kind: silent, first: 308, bursts: 50}]"},
        {"output", test_scratch("counted")}};
    br_settings *settings = NULL;
    assert_ok(br_settings_create(&settings, err) ||
              br_settings_append(settings, "data", UNSEEN, NULL, err) ||
              br_settings_add_method(settings, "own", own_method, NULL, err) ||
              br_settings_append(settings, "methods", "own", NULL, err));
    for (size_t i = 0; i < BR_COUNT(classics); i++)
        assert_ok(br_settings_append(settings, "methods", classics[i], NULL, err) ||
                  br_settings_append(settings, "methods", entries[i], NULL, err));
    br_result *result = run_counted(br_job_run, read, settings, keys, BR_COUNT(keys));
    assert_true(br_result_number(result, "methods.position.probes") > 0);
    assert_true(br_result_number(result, "methods.own.probes") == 1);
    assert_between(br_result_number(result, "faulty_frames"), 3, 8);
    assert_true(br_result_number(result, "faults.unsteady") > 0); /* so the link started afresh */
    br_result_destroy(result);
}

static void frames_allocate_nothing(void **state)
{
    (void)state;
    run_everything(false, test_allocations);
    run_everything(true, test_thread_allocations); /* the recording's own thread builds JSON */
}

static void collected_frames_allocate_nothing(void **state)
{
    (void)state;
    const char *const keys[][2] = {{"array", "8"},
                                   {"twin.profile", "ideal"},
                                   {"collect.frames", "6"},
                                   {"collect.points", "true"},
                                   {"output", test_scratch("counted set")}};
    br_settings *settings = NULL;
    assert_ok(br_settings_create(&settings, err) ||
              br_settings_append(settings, "data", UNSEEN, NULL, err));
    br_result_destroy(
        run_counted(br_job_collect, test_allocations, settings, keys, BR_COUNT(keys)));
}

static void a_network_that_gives_no_number_marks_its_frames(void **state)
{
    (void)state;
    for (size_t i = 0; i < BR_COUNT(networks); i++) {
        br_beam_model *model = NULL;
        char entry[600];
        if (!strcmp(networks[i], "onnx")) {
            assert_exit(
                beamrig("export", test_scratch("huge hybrid"), "-o", test_scratch("huge.onnx")), 0);
            snprintf(entry, sizeof entry, "onnx=%s", test_scratch("huge.onnx"));
        } else {
            snprintf(entry, sizeof entry, "%s=%s %s", networks[i], test_scratch("huge"),
                     networks[i]);
            assert_ok(br_beam_model_load(test_scratch(networks[i]), &model, err));
            /* The exported weights must stay finite when their normalisation is folded in. */
            const float huge = strcmp(networks[i], "hybrid") ? 3e38f : 1e8f;
            for (size_t w = 0; w < model->network->graph.parameters; w++)
                model->network->weights[w] = huge;
            assert_ok(br_beam_model_save(model, strchr(entry, '=') + 1, err));
            br_beam_model_destroy(model);
        }
        const program_run run =
            beamrig("run", "--array=8", "--profile=ideal", "--data", UNSEEN, "--method", entry,
                    "--frames=2", "--json", "--overwrite", "-o", test_scratch("nan"));
        assert_exit(run, 1);
        assert_near(program_number(run, "faults.not_a_number"), 2, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_allocate_nothing),
        cmocka_unit_test(collected_frames_allocate_nothing),
        cmocka_unit_test(a_network_that_gives_no_number_marks_its_frames),
    };
    return test_finish(cmocka_run_group_tests(tests, make_models, NULL));
}
