/* `train`, `eval`, `infer` and `study` on beam selectors. */
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "tests/cli/program.h"
#include "tests/cli/yard.h"

#define FIXTURE(name) test_source("tests/channel/fixtures/raymobtime/" name)

static const char *joined(char text[PATH_MAX], const char *a, const char *b)
{
    snprintf(text, PATH_MAX, "%s%s", a, b);
    return text;
}

static void fusion_beats_position_alone_at_another_site(void **state)
{
    (void)state;
    char method[PATH_MAX];
    const char *data = yard_file("train.npz", 400, 1), *test = yard_file("test.npz", 200, 2),
               *model = test_scratch("fusion");
    assert_exit(beamrig("train", "fusion", "--data", data, "--steps", "150", "--set",
                        "train.batch=32", "-o", model),
                0);
    joined(method, "fusion=", model);
    program_run run = beamrig("eval", "--data", test, "--method", method, "--json");
    assert_exit(run, 0);
    assert_between(program_number(run, "methods.fusion.top1"), 0.9, 1);
    assert_between(program_number(run, "methods.fusion.position_only.top1"), 0.35, 0.6);
    assert_between(program_number(run, "methods.fusion.position_only.top5"), 0.95, 1);
    assert_between(program_number(run, "methods.fusion.los.throughput5"), 0.99, 1);
    assert_between(program_number(run, "methods.fusion.chosen.mean_k"), 1, 3);
    assert_near(program_number(run, "methods.fusion.trained_samples"), 0, 0);

    assert_contains(beamrig("eval", "--data", data, "--method", method).out,
                    "trained on 400 of these 400");
    assert_near(program_number(beamrig("eval", "--data", data, "--data", test, "--method", method,
                                       "--unseen", "--json"),
                               "samples"),
                200, 0);
    assert_refused(beamrig("eval", "--data", FIXTURE("packed.npz"), "--method", method),
                   "48 transmit");
    assert_refused(beamrig("eval", "--data", test, "--method", method, "--method", "ls"), "apart");
    assert_refused(beamrig("eval", "--data", test, "--method", "fusion"), "needs a model");
    assert_refused(
        beamrig("train", "lidar-cnn", "--data", data, "--from", model, "-o", test_scratch("x")),
        "is a fusion model");

    br_tensor logits;
    assert_exit(beamrig("infer", model, test, "-o", test_scratch("logits.npy")), 0);
    assert_ok(br_npy_read(test_scratch("logits.npy"), &logits, err));
    assert_memory_equal(logits.shape, ((size_t[]){200, 192}), 2 * sizeof(size_t));
    br_tensor_free(&logits);
}

static void a_stored_model_keeps_its_meaning(void **state)
{
    (void)state;
    char method[PATH_MAX];
    joined(method, "fusion=", test_source("tests/cli/fixtures/fusion-v1.safetensors"));
    const program_run run =
        beamrig("eval", "--data", yard_file("test.npz", 200, 2), "--method", method, "--json");
    assert_between(program_number(run, "methods.fusion.top1"), 0.9, 1);
}

static void an_imported_model_knows_what_position_alone_has_seen(void **state)
{
    (void)state;
    char method[PATH_MAX];
    const char *model = test_scratch("imported"), *data = FIXTURE("packed.npz");
    assert_exit(beamrig("train", "lidar-cnn", "--weights", test_data("raymobtime/paper_net.h5"),
                        "--order", "rx*32+tx", "--data", data, "-o", model),
                0);
    const program_run run =
        beamrig("eval", "--data", data, "--method", joined(method, "lidar-cnn=", model));
    assert_contains(run.out, "lidar-cnn was imported");
    assert_contains(run.out, "position alone was trained on 5 of these 5");

    static int8_t grids[2][20][200] = {[0][3][50] = -2, [0][2][105] = -1, [1][9][9] = -2};
    const char *in = test_scratch("grids.npy"), *out = test_scratch("logits.npy");
    br_tensor logits[2];
    for (size_t i = 0; i < 2; i++) {
        assert_ok(br_npy_write(in, &(br_tensor){i ? BR_U8 : BR_I8, 3, {2, 20, 200}, grids}, err));
        assert_exit(beamrig("infer", model, in, "-o", out), 0);
        assert_ok(br_npy_read(out, &logits[i], err));
    }
    assert_memory_equal(logits[0].data, logits[1].data, br_tensor_bytes(&logits[0]));
    br_tensor_free(&logits[0]);
    br_tensor_free(&logits[1]);
    assert_ok(br_npy_write(in, &(br_tensor){BR_I8, 3, {2, 200, 20}, grids}, err));
    assert_refused(beamrig("infer", model, in, "-o", out), "takes 20 x 200");
}

static void a_fleet_counts_its_rounds_and_traffic(void **state)
{
    (void)state;
    const char *data = yard_file("train.npz", 400, 1), *test = yard_file("test.npz", 200, 2),
               *model = test_scratch("fleet");
    program_run run =
        beamrig("train", "position-paper", "--data", data, "--test", test, "--vehicles", "4",
                "--rounds", "20", "--local-epochs", "2", "--target", "0.9", "-o", model, "--json");
    assert_exit(run, 0);
    const double floats =
        program_number(run, "parameters") + 2 * 64; /* with the batch norms' statistics */
    const double rounds = program_number(run, "federated.at_target.rounds");
    assert_between(rounds, 1, 20);
    assert_near(program_number(run, "federated.at_target.downlink"), rounds * floats, 0);
    assert_near(program_number(run, "federated.uplink"), 20 * 4 * floats, 0);

    run = beamrig("train", "position-paper", "--data", data, "--test", test, "--vehicles", "4",
                  "--rounds", "1", "--target", "0.9", "--from", model, "-o", model, "--json",
                  "--overwrite");
    assert_near(program_number(run, "federated.at_target.rounds"), 0, 0);
    model = test_scratch("unmade");
    assert_refused(beamrig("train", "lidar-cnn", "--data", data, "--rounds", "3", "-o", model),
                   "--vehicles");
    assert_refused(beamrig("train", "lidar-cnn", "--data", data, "--vehicles", "300", "-o", model),
                   "two each");
    assert_refused(beamrig("train", "lidar-cnn", "--weights", data, "-o", model), "--order");
}

static void the_papers_experiment_runs_on_its_layout(void **state)
{
    (void)state;
    char source[PATH_MAX];
    const program_run run = beamrig(
        "study", "lidar-table1", "--data", joined(source, FIXTURE("baseline"), ",part=train"),
        "--test", FIXTURE("packed.npz"), "--kind", "lidar-cnn", "--recipe", "paper", "--seeds", "1",
        "-o", test_scratch("table1"), "--json");
    assert_exit(run, 0);
    assert_near(program_number(run, "tables.selectors.lidar-cnn.parameters.mean"), 7462, 0);
    assert_near(program_number(run, "tables.selectors.lidar-cnn.flops.mean"), 2 * 1597971, 0);
    assert_between(program_number(run, "tables.selectors.position.throughput10.mean"), 0.5, 1);
    assert_contains(test_read(test_scratch("table1/figure-throughput.csv"), NULL), "lidar-cnn,50,");
    assert_contains(run.out, joined(source, "Test data: ", FIXTURE("packed.npz")));
}

#define WARM_STUDY(data, test, folder)                                                             \
    "study", "lidar-table3", "--data", data, "--test", test, "--other", test, "--kind",            \
        "position-paper", "--vehicles", "2", "--local-epochs", "1", "--rounds", "3", "--epochs",   \
        "20", "--set", "study.offline_samples=8", "--seeds", "2", "-o", test_scratch(folder)

static void a_study_resumes_and_ignores_the_thread_count(void **state)
{
    (void)state;
    const char *data = yard_file("train.npz", 16, 1), *test = yard_file("test.npz", 50, 2);
    assert_exit(beamrig(WARM_STUDY(data, test, "whole"), "--threads", "3"), 0);
    const program_run killed = beamrig_start(WARM_STUDY(data, test, "killed"), "--threads", "1");
    for (int i = 0; i < 60000 && !br_is_file(test_scratch("killed/trials.npy")); i++)
        br_sleep(0.005);
    kill(killed.pid, SIGKILL);
    program_wait(killed);
    const program_run resumed = beamrig(WARM_STUDY(data, test, "killed"), "--threads", "1");
    assert_exit(resumed, 0);
    assert_contains(resumed.err, "resuming");
    assert_contains(resumed.out, "other site V=2 E=1");
    assert_string_equal(test_read(test_scratch("killed/table-federated-seeds.csv"), NULL),
                        test_read(test_scratch("whole/table-federated-seeds.csv"), NULL));

    yard_file("train.npz", 16, 3);
    assert_refused(beamrig(WARM_STUDY(data, test, "whole")), "other settings or data");
    assert_refused(beamrig("study", "table9", "-o", test_scratch("none")), "lidar-table1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fusion_beats_position_alone_at_another_site),
        cmocka_unit_test(a_stored_model_keeps_its_meaning),
        cmocka_unit_test(an_imported_model_knows_what_position_alone_has_seen),
        cmocka_unit_test(a_fleet_counts_its_rounds_and_traffic),
        cmocka_unit_test(the_papers_experiment_runs_on_its_layout),
        cmocka_unit_test(a_study_resumes_and_ignores_the_thread_count),
    };
    return run_tests_in(tests);
}
