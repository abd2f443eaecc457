#include "tests/cli/program.h"

#include <stdio.h>

#include "base/geometry.h"
#include "base/vector.h"
#include "formats/npy.h"

#define STREET "scene:street,users=400"
#define BLOCK "scene:block,users=400"

static const char *as_method(const char *kind, const char *path)
{
    static char text[4096];
    snprintf(text, sizeof text, "%s=%s", kind, path);
    return text;
}

/* A small model, trained once. */
static const char *hybrid(void)
{
    static const char *path;
    if (!path) {
        path = test_scratch("hybrid.safetensors");
        const program_run run =
            beamrig("train", "hybrid", "--data", STREET, "--array", "8x1", "--users", "150",
                    "--steps", "700", "--set", "train.batch=32", "-o", path, "--json");
        assert_exit(run, 0);
        assert_between(program_number(run, "held_out_share"), 0.95, 1);
    }
    return path;
}

static void classical_methods_near_the_bound_on_real_rays(void **state)
{
    (void)state;
    const program_run run = beamrig("eval", "--data", test_data("deepmimo/v3/oklahoma_28ghz"),
                                    "--method", "ls", "--method", "omp", "--json");
    assert_exit(run, 0);
    assert_between(program_number(run, "methods.ls.share"), 0.99, 1);
    assert_between(program_number(run, "methods.omp.share"), 0.99, 1);
    assert_near(program_number(run, "methods.ls.probes"), 64, 0);
    assert_near(program_number(run, "methods.omp.probes"), 16, 0);
}

static void models_do_not_depend_on_the_threads(void **state)
{
    (void)state;
    const char *kinds[] = {"hybrid", "probenet"}, *threads[] = {"1", "3"};
    for (size_t kind = 0; kind < BR_COUNT(kinds); kind++) {
        const char *bytes[2];
        size_t sizes[2];
        for (size_t i = 0; i < 2; i++) {
            const char *model = test_scratch("threads.safetensors");
            assert_exit(beamrig("train", kinds[kind], "--data", STREET, "--steps", "5", "--threads",
                                threads[i], "-o", model, "--overwrite"),
                        0);
            bytes[i] = test_read(model, &sizes[i]);
        }
        assert_int_equal(sizes[0], sizes[1]);
        assert_memory_equal(bytes[0], bytes[1], sizes[0]);
    }
}

static void scores_do_not_depend_on_the_threads(void **state)
{
    (void)state;
    const program_run one =
        beamrig("eval", "--data", STREET, "--pnr", "0", "--threads", "1", "--json");
    const program_run three =
        beamrig("eval", "--data", STREET, "--pnr", "0", "--threads", "3", "--json");
    assert_exit(one, 0);
    assert_string_equal(one.out, three.out);
}

static void eval_knows_which_users_were_trained_on(void **state)
{
    (void)state;
    const char *method = as_method("hybrid", hybrid());
    const program_run all =
        beamrig("eval", "--data", STREET, "--data", BLOCK, "--method", method, "--json");
    assert_near(program_number(all, "methods.hybrid.trained_users"), 150, 0);
    const program_run rest = beamrig("eval", "--data", STREET, "--data", BLOCK, "--method", method,
                                     "--unseen", "--json");
    assert_near(program_number(rest, "methods.hybrid.trained_users"), 0, 0);
    assert_near(program_number(rest, "users"), program_number(all, "users") - 150, 0);
    assert_contains(beamrig("eval", "--data", STREET, "--method", method).out, "trained on 150 of");
}

static br_tensor read_npy(const char *path)
{
    br_tensor tensor;
    assert_ok(br_npy_read(path, &tensor, err));
    return tensor;
}

static void written_weights_give_the_reported_rate_and_agree_with_infer(void **state)
{
    (void)state;
    const char *h = test_scratch("h.npy"), *w = test_scratch("w.npy"),
               *raw = test_scratch("raw.npy");
    br_tensor channels;
    assert_ok(br_tensor_create(BR_C64, 2, (size_t[]){20, 8}, &channels, err));
    br_cf *channel = channels.data;
    for (size_t user = 0; user < 20; user++)
        br_array_response((br_geometry){8, 1, 0.5}, 0.1 * (double)user - 1, 0, channel + 8 * user);
    assert_ok(br_npy_write(h, &channels, err));
    const program_run run = beamrig("eval", "--data", h, "--method", as_method("hybrid", hybrid()),
                                    "--pnr", "200", "--weights-out", w, "--json");
    assert_exit(run, 0);
    assert_exit(beamrig("infer", hybrid(), h, "-o", raw), 0);

    br_tensor weights = read_npy(w), outputs = read_npy(raw);
    assert_true(weights.dtype == BR_C64 && weights.shape[0] == 20 && weights.shape[1] == 8);
    assert_true(outputs.dtype == BR_F32 && outputs.shape[0] == 20 && outputs.shape[1] == 16);
    const br_cf *weight = weights.data;
    double rate = 0;
    for (size_t user = 0; user < 20; user++)
        rate +=
            log2(1 + 10 * (double)br_power(br_dot(channel + 8 * user, weight + 8 * user, 8))) / 20;
    assert_near(program_number(run, "methods.hybrid.rate"), rate, 1e-4);
    for (size_t i = 0; i < 20 * 8; i++) {
        const float *parts = (const float *)outputs.data + i / 8 * 16 + i % 8;
        const br_cf output = br_complex(parts[0], parts[8]);
        assert_near(cabsf(output / cabsf(output) / sqrtf(8) - weight[i]), 0, 1e-3);
    }
    assert_ok(br_npy_write(h, &(br_tensor){BR_F32, 3, {20, 8, 2}, channel}, err));
    assert_refused(beamrig("infer", hybrid(), h, "-o", raw), "takes 2 x 8");
    br_tensor_free(&channels);
    br_tensor_free(&weights);
    br_tensor_free(&outputs);
}

static void a_mix_sets_the_users_of_each_source(void **state)
{
    (void)state;
    const char *path = test_scratch("mixed.safetensors");
    const program_run run = beamrig("train", "hybrid", "--data", STREET, "--data", BLOCK, "--mix",
                                    "0.3,0.7", "--users", "100", "--array", "4x2", "--probes", "6",
                                    "--recipe", "paper", "--epochs", "3", "-o", path, "--json");
    assert_exit(run, 0);
    assert_near(program_number(run, "training.sources.0.users"), 30, 0);
    assert_near(program_number(run, "training.sources.1.users"), 70, 0);
    assert_refused(beamrig("train", "hybrid", "--data", STREET, "--data", BLOCK, "--mix", "1", "-o",
                           path, "--overwrite"),
                   "1 proportions are given for 2 sources");
    assert_refused(beamrig("train", "hybrid", "--data", STREET, "--data", BLOCK, "--mix", "1:9",
                           "--users", "500", "-o", path, "--overwrite"),
                   "needs 450 users");
}

static void training_goes_on_from_a_model_and_keeps_its_users(void **state)
{
    (void)state;
    const char *path = test_scratch("tuned.safetensors");
    assert_exit(beamrig("train", "hybrid", "--data", BLOCK, "--from", hybrid(), "--steps", "2",
                        "--set", "train.rate=1e-6", "-o", path),
                0);
    const program_run run =
        beamrig("eval", "--data", STREET, "--method", as_method("hybrid", path), "--json");
    assert_near(program_number(run, "methods.hybrid.trained_users"), 150, 0);
    assert_between(program_number(run, "methods.hybrid.share"), 0.95, 1);
}

static void a_group_model_avoids_interference(void **state)
{
    (void)state;
    const char *path = test_scratch("group.safetensors");
    assert_exit(beamrig("train", "hybrid", "--data", STREET, "--array", "4x1", "--group", "2",
                        "--snr", "20", "--steps", "500", "--set", "train.batch=32", "-o", path),
                0);
    const char *method = as_method("hybrid", path);
    const program_run run = beamrig("eval", "--data", STREET, "--method", "ls", "--method", method,
                                    "--snr", "20", "--json");
    assert_between(program_number(run, "methods.hybrid.rate"),
                   program_number(run, "methods.ls.rate") + 0.5, program_number(run, "bound_rate"));
    assert_refused(beamrig("eval", "--data", STREET, "--method", method, "--group", "1"),
                   "serves 2 users at once");
}

static void probenet_beats_omp_with_few_probes(void **state)
{
    (void)state;
    const char *path = test_scratch("probenet.safetensors"), *method = as_method("probenet", path);
    const char *const cases[][2] = {{"16x1", "train.rounds=2"}, {"4x4", "train.rounds=1"}};
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        assert_exit(beamrig("train", "probenet", "--data", STREET, "--data", BLOCK, "--array",
                            cases[i][0], "--set", cases[i][1], "--probes", "5", "--pnr", "5",
                            "--steps", "150", "--set", "train.batch=32", "-o", path, "--overwrite"),
                    0);
        const program_run run =
            beamrig("eval", "--data", "scene:block,users=800,seed=7", "--method", "omp", "--method",
                    method, "--probes", "5", "--pnr", "5", "--json");
        assert_between(program_number(run, "methods.probenet.share"),
                       program_number(run, "methods.omp.share") + 0.04, 1);
        assert_near(program_number(run, "methods.probenet.probes"), 5, 0);
    }
    assert_refused(beamrig("eval", "--data", STREET, "--method", method, "--probes", "4"),
                   "sends 5 probes");
    assert_refused(beamrig("eval", "--data", STREET, "--method", as_method("hybrid", path)),
                   "is a probenet model");
}

static void mismatches_are_refused(void **state)
{
    (void)state;
    const char *method = as_method("hybrid", hybrid());
    assert_refused(beamrig("eval", "--data", STREET, "--method", method, "--array", "4x2"),
                   "is for a 8x1 array");
    assert_refused(beamrig("eval", "--data", STREET, "--method", "hybrid"), "needs a model");
    assert_refused(beamrig("eval", "--data", STREET, "--method", as_method("ls", hybrid())),
                   "takes no model");
    assert_refused(beamrig("eval", "--data", STREET, "--weights-out", test_scratch("w.npy")),
                   "give one --method");
    assert_refused(beamrig("train", "hybird", "--data", STREET, "-o", test_scratch("x")),
                   "the kinds are hybrid");
}

static void no_output_replaces_an_input(void **state)
{
    (void)state;
    const char *data = test_scratch("own.npy"), *why = "would replace the input";
    char part[4096];
    snprintf(part, sizeof part, "%s,range=0:9", data);
    assert_exit(beamrig("channels", STREET, "--array", "8", "-o", data), 0);
    assert_refused(beamrig("eval", "--data", part, "--method", "ls", "--weights-out", data), why);
    assert_refused(beamrig("eval", "--data", data, "--method", as_method("hybrid", hybrid()),
                           "--weights-out", hybrid()),
                   why);
    assert_refused(beamrig("train", "hybrid", "--data", data, "-o", data), why);
    assert_refused(beamrig("infer", hybrid(), data, "-o", data), why);
    assert_refused(beamrig("infer", hybrid(), data, "-o", hybrid()), why);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_do_not_depend_on_the_threads),
        cmocka_unit_test(scores_do_not_depend_on_the_threads),
        cmocka_unit_test(eval_knows_which_users_were_trained_on),
        cmocka_unit_test(written_weights_give_the_reported_rate_and_agree_with_infer),
        cmocka_unit_test(a_mix_sets_the_users_of_each_source),
        cmocka_unit_test(training_goes_on_from_a_model_and_keeps_its_users),
        cmocka_unit_test(a_group_model_avoids_interference),
        cmocka_unit_test(probenet_beats_omp_with_few_probes),
        cmocka_unit_test(mismatches_are_refused),
        cmocka_unit_test(no_output_replaces_an_input),
        cmocka_unit_test(classical_methods_near_the_bound_on_real_rays),
    };
    return run_tests_in(tests);
}
