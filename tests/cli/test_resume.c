/* An interrupted training goes on to the bits of an unbroken one. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "beamrig.h"
#include "formats/file.h"
#include "tests/cli/program.h"
#include "tests/cli/yard.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REPLACING(...) KEYS("overwrite", "true", __VA_ARGS__)
#define SMALL "array", "8", "data", "scene:block,users=60", "train.batch", "8"

typedef struct {
    const char *task; /* to stop in, or NULL */
    size_t skip;      /* tasks of that name to let finish first */
    bool stop, resumed;
} watcher;

static void on_progress(void *user, const char *task, size_t done, size_t total)
{
    watcher *w = user;
    if (!w->task || strcmp(task, w->task) != 0)
        return;
    w->stop |= !w->skip && done >= 2 && done < total;
    w->skip -= w->skip && done == total;
}

static void on_note(void *user, const char *text)
{
    ((watcher *)user)->resumed |= !strncmp(text, "resuming", 8);
}

static bool should_stop(void *user)
{
    return ((watcher *)user)->stop;
}

/* `keys` and their values alternate. `figure`, unless NULL, gets one from before a fleet's stop. */
static br_status attempt(br_job_function *job, const char *const *keys, const char *output,
                         watcher *w, double *figure, br_error *err)
{
    br_settings *settings;
    br_result *result;
    if (br_settings_create(&settings, err))
        return err->status;
    for (; *keys; keys += 2)
        assert_int_equal(br_settings_set(settings, keys[0], keys[1], NULL, err), BR_OK);
    br_settings_set(settings, "output", output, NULL, err);
    br_settings_set(settings, "threads", "1", NULL, err);
    const br_status status =
        job(settings, &(br_monitor){on_note, on_progress, should_stop, w, NULL}, &result, err);
    if (result && figure)
        *figure = br_result_number(result, "federated.top10.1");
    br_result_destroy(result);
    br_settings_destroy(settings);
    return status;
}

static void assert_same_file(const char *a, const char *b)
{
    size_t sizes[2];
    const char *first = test_read(a, &sizes[0]), *second = test_read(b, &sizes[1]);
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(first, second, sizes[0]);
}

static size_t matches(const char *pattern)
{
    glob_t found;
    const size_t count = glob(test_scratch(pattern), 0, NULL, &found) ? 0 : found.gl_pathc;
    globfree(&found);
    return count;
}

static void check_resumes(br_job_function *job, const char *const *keys, watcher stopper)
{
    const char *whole = test_scratch("whole"), *broken = test_write_text("broken", "the old model");
    watcher second = {0};
    double figures[2] = {0};
    assert_ok(attempt(job, keys, whole, &(watcher){0}, &figures[0], err));
    assert_fails(attempt(job, keys, broken, &stopper, NULL, err), BR_STOPPED, "goes on");
    assert_string_equal(test_read(broken, NULL), "the old model");
    assert_ok(attempt(job, keys, broken, &second, &figures[1], err));
    assert_true(second.resumed);
    assert_same_file(whole, broken);
    assert_true(isnan(figures[0]) || figures[0] == figures[1]);
    assert_int_equal(matches("broken?*"), 0);
}

static void models_of_channels_resume(void **state)
{
    (void)state;
    const watcher first = {.task = "training"};
    check_resumes(br_job_train,
                  REPLACING("train.kind", "probenet", "probes", "4", SMALL, "train.steps", "40"),
                  first);
    check_resumes(
        br_job_train,
        REPLACING("train.kind", "hybrid", SMALL, "train.recipe", "paper", "train.epochs", "5"),
        first);
    const char *start = test_scratch("start");
    assert_int_equal(rename(test_scratch("whole"), start), 0);
    check_resumes(br_job_tune,
                  REPLACING("train.from", start, "tune.recorded", "scene:street,users=200", SMALL,
                            "train.steps", "40"),
                  first);
}

static void selectors_resume_in_each_stage(void **state)
{
    (void)state;
    const char *data = yard_file("few.npz", 16, 1);
    check_resumes(br_job_train,
                  REPLACING("train.kind", "lidar-cnn", "data", data, "train.steps", "6"),
                  (watcher){.task = "training"});
    check_resumes(br_job_train, REPLACING("train.kind", "fusion", "data", data, "train.steps", "6"),
                  (watcher){.task = "training", .skip = 1}); /* in its position baseline */
    check_resumes(br_job_train,
                  REPLACING("train.kind", "position-paper", "data", data, "train.test", data,
                            "federated.vehicles", "2", "train.rounds", "5"),
                  (watcher){.task = "federated rounds"});
}

static void other_settings_or_data_are_refused(void **state)
{
    (void)state;
    const char *model = test_scratch("model");
#define HYBRID "train.kind", "hybrid", SMALL, "train.steps", "20"
    assert_fails(
        attempt(br_job_train, KEYS(HYBRID), model, &(watcher){.task = "training"}, NULL, err),
        BR_STOPPED, "goes on");
    static const char *const changes[][2] = {
        {"seed", "2"},         {"pnr", "5"},          {"snr", "5"},
        {"train.steps", "21"}, {"train.rate", "0.1"}, {"data", "scene:street,users=60"},
    };
    for (size_t i = 0; i < BR_COUNT(changes); i++)
        assert_fails(attempt(br_job_train, KEYS(HYBRID, changes[i][0], changes[i][1]), model,
                             &(watcher){0}, NULL, err),
                     BR_INPUT, "other settings or data");
    test_write_text("model.checkpoint-1", "damaged");
    assert_fails(attempt(br_job_train, KEYS(HYBRID), model, &(watcher){0}, NULL, err), BR_INPUT,
                 "--overwrite");
    assert_ok(
        attempt(br_job_train, KEYS(HYBRID, "overwrite", "true"), model, &(watcher){0}, NULL, err));
    assert_int_equal(matches("model*"), 1);
}

static bool has_trained_a_little(void *user)
{
    return ++*(size_t *)user > 2;
}

static void a_study_keeps_the_trial_in_progress(void **state)
{
    (void)state;
    const char *config = test_write_text(
        "study.yaml", "array: 8\ndata: scene:block,users=60\nmethods: hybrid\n"
                      "train: {steps: 20, batch: 8}\nstudy: {name: rate-pnr, seeds: 1, pnr: 10}\n");
    br_settings *settings;
    br_result *result;
    assert_ok(br_settings_create(&settings, err) || br_settings_load(settings, config, err) ||
              br_settings_set(settings, "threads", "1", NULL, err) ||
              br_settings_set(settings, "output", test_scratch("parts"), NULL, err));
    const br_monitor monitor = {.should_stop = has_trained_a_little, .user = &(size_t){0}};
    assert_fails(br_job_study(settings, &monitor, &result, err), BR_STOPPED, "0 of 1 trials");
    assert_int_equal(matches("parts/checkpoint-*"), 1);
    assert_ok(br_job_study(settings, NULL, &result, err));
    br_result_destroy(result);
    br_settings_destroy(settings);
    assert_int_equal(matches("parts/checkpoint-*"), 0);
    assert_exit(beamrig("study", "rate-pnr", config, "-o", test_scratch("once")), 0);
    assert_same_file(test_scratch("parts/trials.npy"), test_scratch("once/trials.npy"));
}

static void a_killed_training_has_a_checkpoint(void **state)
{
    (void)state;
    const char *model = test_scratch("endless"), *checkpoint = test_scratch("endless.checkpoint-1");
#define ENDLESS                                                                                    \
    "train", "hybrid", "--data", "scene:block,users=60", "--array", "8", "--steps", "1e9",         \
        "--threads", "1", "-o", model
    program_kill_at(beamrig_start(ENDLESS), checkpoint, 1);
    const program_run again = beamrig_start(ENDLESS);
    assert_contains(program_kill_at(again, again.err_path, 20).err, "resuming with");
    assert_int_equal(matches("endless*"), 1);
}

static void a_campaign_refuses_a_model_that_has_changed(void **state)
{
    (void)state;
    const char *plan =
        test_write_text("plan.yaml", "{array: 8, run: {frames: 1}, data: 'scene:block,users=2', "
                                     "twin: {profile: ideal}, campaign: {models: hybrid=net}}");
    for (int again = 0; again < 2; again++) {
        assert_ok(attempt(br_job_train, REPLACING(HYBRID, "seed", again ? "2" : "1"),
                          test_scratch("net"), &(watcher){0}, NULL, err));
        assert_exit(beamrig("campaign", plan, "-o", test_scratch("grid")), again ? 2 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_of_channels_resume),
        cmocka_unit_test(selectors_resume_in_each_stage),
        cmocka_unit_test(other_settings_or_data_are_refused),
        cmocka_unit_test(a_study_keeps_the_trial_in_progress),
        cmocka_unit_test(a_killed_training_has_a_checkpoint),
        cmocka_unit_test(a_campaign_refuses_a_model_that_has_changed),
    };
    return run_tests_in(tests);
}
