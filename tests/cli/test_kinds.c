/* Every kind of network in the registry is trained, scored and run in the loop. */
#include "tests/cli/program.h"

#include <stdio.h>

#include "methods/model/ops.h"

#define PAIRS "--set", "tx_array.shape=4", "--set", "rx_array.shape=2"

static void train_score_and_run(const br_method_class *kind)
{
    const bool selector = kind->model->selector;
    const char *model = test_scratch(kind->name);
    const char *data = selector ? test_scratch("set") : "scene:street,users=40";
    char method[600], probes[100];
    snprintf(method, sizeof method, "%s=%s", kind->name, model);
    snprintf(probes, sizeof probes, "methods.%s.probes", kind->name);
    assert_exit(beamrig("train", kind->name, "--data", data, "--array", "4", "--probes", "4",
                        "--steps", "1", "--set", "train.batch=2", "-o", model),
                0);
    assert_exit(beamrig("eval", "--data", data, "--method", method), 0);
    const program_run run = beamrig(
        "run", "--set", "tx_array.shape=4", "--set",
        selector ? "rx_array.shape=2" : "rx_array.shape=1", "--data",
        "scene:street,steps=2,drives=20:22", "--method", method, "--probes", "4", "--frames", "2",
        "--set", "shortlist.min_gain=-200", "--json", "--overwrite", "-o", test_scratch("run"));
    assert_exit(run, 0);
    assert_near(program_number(run, "faulty_frames"), 0, 0);
    assert_between(program_number(run, probes), 1, 4); /* so a selector fell back to no sweep */
}

static void every_kind_that_train_makes_runs_in_the_loop(void **state)
{
    (void)state;
    size_t kinds = 0;
    assert_exit(beamrig("collect", PAIRS, "--data", "scene:street,steps=2,drives=0:2", "-o",
                        test_scratch("set")),
                0);
    for (size_t i = 0; br_builtin_methods[i]; i++)
        if (br_builtin_methods[i]->model && br_builtin_methods[i]->model->plan) {
            train_score_and_run(br_builtin_methods[i]);
            kinds++;
        }
    assert_true(kinds >= 7);
}

static void a_model_for_a_group_is_refused_before_any_training(void **state)
{
    (void)state;
    const char *model = test_scratch("group");
    char method[600];
    snprintf(method, sizeof method, "hybrid=%s", model);
    assert_exit(beamrig("train", "hybrid", "--data", "scene:street,users=40", "--array", "4",
                        "--set", "train.group=2", "--steps", "1", "-o", model),
                0);
    assert_refused(beamrig("run", "--array", "4", "--method", method, "-o", test_scratch("none")),
                   "RF chains");
    assert_refused(beamrig("run", "--array", "4", "--method", "hybrid", "--set", "train.group=2",
                           "-o", test_scratch("none")),
                   "train.group");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_that_train_makes_runs_in_the_loop),
        cmocka_unit_test(a_model_for_a_group_is_refused_before_any_training),
    };
    return run_tests_in(tests);
}
