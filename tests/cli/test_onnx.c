/* Networks from elsewhere through eval, run, replay and validate, and beamrig's own through export.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/npy.h"
#include "methods/onnx/network.h"
#include "nn/layers.h"
#include "tests/cli/program.h"

#define N 16
#define BEAMS 32
#define PLAIN ",layout=blocks,scaling=power,conjugate=output,output=weights"
#define RAYS "scene:street,users=100,paths=1"

typedef enum { COPY, PHASES, TURNS, POWERS, OVERFLOWS, BLIND } kind;

/* PHASES and TURNS take magnitudes and phases, and are right only for magnitudes of 1. POWERS gives
 * the power through each beam of a DFT, and OVERFLOWS has infinity among those. */
static const char *write_network(kind which)
{
    static br_graph g;
    g = (br_graph){0};
    size_t x = br_nn_input(&g, "x", BR_SHAPE(2 * N));
    if (which == PHASES || which == TURNS)
        x = br_nn_multiply(&g, br_nn_slice(&g, x, 0, 0, N), br_nn_slice(&g, x, 0, N, N));
    if (which == POWERS || which == OVERFLOWS) {
        x = br_nn_reshape(&g, br_nn_dense(&g, "dft", x, 2 * BEAMS), BR_SHAPE(2, BEAMS));
        x = br_nn_sum(&g, br_nn_multiply(&g, x, x), 0);
    }
    const float scale = which == TURNS ? (float)(0.5 / BR_PI) : which == BLIND ? 0.f : 1.f;
    br_nn_output(&g, br_nn_affine(&g, x, scale, which == BLIND));
    br_model *model;
    assert_ok(br_model_create(&g, 1, &model, err));
    memset(model->weights, 0, br_graph_weights(&g) * sizeof(float));
    float(*dft)[2 * BEAMS] = (void *)br_model_tensor(model, "dft.weight", NULL);
    for (size_t n = 0; dft && n < N; n++)
        for (size_t k = 0; k < BEAMS; k++) {
            const br_cf w = br_phasor(-2 * BR_PI * (double)(n * k) / BEAMS);
            dft[n][k] = dft[N + n][BEAMS + k] = crealf(w);
            dft[N + n][k] = -(dft[n][BEAMS + k] = cimagf(w));
        }
    if (dft && which == OVERFLOWS)
        dft[0][5] = 1e30f;
    br_onnx file = {0};
    const char *path = test_scratch("net.onnx");
    assert_ok(br_onnx_export(model, &file, err) || br_onnx_write(path, &file, err));
    br_onnx_free(&file);
    br_model_destroy(model);
    return path;
}

static const char *method(kind which, const char *statement)
{
    static char text[1024];
    snprintf(text, sizeof text, "onnx=%s%s", write_network(which), statement);
    return text;
}

static program_run eval(const char *text)
{
    return beamrig("eval", "--data", RAYS, "--method", text, "--pnr", "40", "--json");
}

static double share(kind which, const char *statement)
{
    const program_run run = eval(method(which, statement));
    assert_exit(run, 0);
    return program_number(run, "methods.onnx.share");
}

static void each_statement_is_honoured(void **state)
{
    (void)state;
    static const struct {
        kind which;
        bool works;
        const char *statement;
    } cases[] = {
        {COPY, true, PLAIN},
        {COPY, true, ",layout=pairs,scaling=none,conjugate=input,output=weight-pairs"},
        {COPY, false, ",layout=pairs,scaling=none,conjugate=input,output=weights"},
        {COPY, false, ",layout=blocks,scaling=power,conjugate=both,output=weights"},
        {PHASES, true, ",layout=polar,scaling=peak,conjugate=output,output=phases,phase=first"},
        {PHASES, false, ",layout=polar,scaling=norm,conjugate=output,output=phases"},
        {TURNS, true, ",layout=polar,scaling=norm,gain=4,conjugate=input,output=turns"},
        {POWERS, true, ",layout=blocks,scaling=none,conjugate=none,output=scores,codebook=dft"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        if ((share(cases[i].which, cases[i].statement) > 0.97) != cases[i].works)
            test_fail(__FILE__, __LINE__, "%s", cases[i].statement);

    br_cf book[BEAMS][N];
    for (size_t i = 0; i < (size_t)BEAMS * N; i++) {
        const size_t k = i / N, n = i % N;
        book[k][n] = br_phasor(2 * BR_PI * (double)(k * n) / BEAMS);
    }
    assert_ok(
        br_npy_write(test_scratch("book.npy"), &(br_tensor){BR_C64, 2, {BEAMS, N}, book}, err));
    assert_between(
        share(POWERS,
              ",layout=blocks,scaling=none,conjugate=output,output=scores,codebook=book.npy"),
        0.97, 1);
}

static void one_score_that_is_no_number_marks_the_frame(void **state)
{
    (void)state;
    const char *text =
        method(OVERFLOWS, ",layout=blocks,scaling=none,conjugate=none,output=scores,codebook=dft");
    const program_run run =
        beamrig("run", "--array=16", "--profile=ideal", "--data", RAYS, "--method", text,
                "--frames=2", "--json", "-o", test_scratch("overflows"));
    assert_near(program_number(run, "faults.not_a_number"), 2, 0);
}

static void nothing_is_guessed(void **state)
{
    (void)state;
    assert_refused(eval("onnx"), "onnx=net.onnx");
    assert_refused(eval(method(COPY, "")),
                   ",layout=blocks|pairs|polar|powers|amplitudes|db,scaling=");
    assert_refused(eval(method(COPY, ",layout=pairs,scaling=none,output=weights")),
                   "path: ,conjugate=none|");
    assert_refused(eval(method(COPY, ",layout=rows")), "'rows' is not one of");
    assert_refused(eval(method(PHASES, PLAIN)), "it gives 16 values");
    assert_refused(eval(method(POWERS, ",layout=blocks,scaling=none,conjugate=none,output=scores")),
                   "codebook=dft");
    assert_refused(
        beamrig("run", "--array", "4x4", "--method", method(COPY, PLAIN), "-o", test_scratch("no")),
        "array=4x4");
}

static void a_larger_model_is_refused_with_two_ways_on(void **state)
{
    (void)state;
    const char *text = method(COPY, PLAIN), *folder = test_scratch("small");
    program_run run = beamrig("run", "--array", "8", "--method", text, "-o", folder);
    assert_refused(run, "Retrain it for this array");
    assert_refused(run, "--emulate 16x1");
    run = beamrig("run", "--array", "8", "--emulate", "16x1", "--method", text, "--frames", "10",
                  "-o", folder, "--json");
    assert_exit(run, 0);
    assert_between(program_number(run, "methods.onnx.share"), 0.97, 1.02);
}

static void validate_names_the_statement_that_works(void **state)
{
    (void)state;
    const char *wrong = method(COPY, ",layout=pairs,scaling=peak,conjugate=none,output=weights");
    assert_refused(beamrig("validate", "--method", wrong),
                   "With layout=blocks,scaling=peak,conjugate=");
    wrong = method(PHASES, ",layout=polar,scaling=power,conjugate=input,output=phases,gain=100");
    assert_refused(beamrig("validate", "--method", wrong),
                   "conjugate=input,output=phases its beams have 100%");
    const program_run blind =
        beamrig("validate", "--method", method(BLIND, PLAIN), "--frames", "4");
    assert_refused(blind, "no statement makes");
    assert_contains(blind.out, "lost to RF error");
}

static void a_run_checks_the_statement_first(void **state)
{
    (void)state;
    const char *recorded = test_scratch("checked"), *never = test_scratch("never");
    const char *wrong = method(COPY, ",layout=blocks,scaling=power,conjugate=none,output=weights");
    const char *advice = "With layout=blocks,scaling=power,conjugate=";
    assert_refused(beamrig("run", "--array=16", "--method", wrong, "--frames=2", "-o", never),
                   advice);
    char text[1200];
    snprintf(text, sizeof text, "array: 16\nrun.frames: 2\ncampaign.models: [ls, '%s']\n", wrong);
    const char *plan = test_write_text("plan.yaml", text);
    assert_refused(beamrig("campaign", plan, "-o", never), advice);
    assert_int_equal(access(never, F_OK), -1);
    assert_exit(
        beamrig("run", "--array=16", "--method=ls", "--frames=2", "--record", "-o", recorded), 0);
    assert_refused(beamrig("replay", recorded, "--method", wrong, "-o", never), advice);

    const program_run weak = beamrig("run", "--array=16", "--method", method(BLIND, PLAIN),
                                     "--frames=2", "-o", test_scratch("weak"));
    assert_exit(weak, 0);
    assert_contains(weak.out, "No statement makes");
}

static void validate_goes_from_simulation_to_a_recording(void **state)
{
    (void)state;
    const char *text = method(COPY, PLAIN), *folder = test_scratch("recorded");
    const program_run live = beamrig("run", "--array", "16", "--method", text, "--frames", "12",
                                     "--pnr", "5", "--record", "-o", folder, "--json");
    assert_exit(live, 0);
    const double rate = program_number(live, "methods.onnx.measured_rate");
    const program_run run = beamrig("validate", "--method", text, "--recording", folder, "--data",
                                    RAYS, "--frames", "12", "--json");
    assert_exit(run, 0);
    assert_between(program_number(run, "conventions.gain"), 0.999, 1.001);
    assert_near(program_number(run, "pnr_db"), 5, 0);
    assert_near(program_number(run, "stages.simulation.bound_rate"), log2(1 + N), 1e-3);
    assert_near(program_number(run, "stages.simulation.loss.model"), 0, 1e-3);
    assert_between(program_number(run, "stages.simulation.loss.estimation"), 0.15, 0.35);
    assert_near(program_number(run, "stages.twin.rate"),
                program_number(run, "stages.simulation.rate"), 0.2);
    assert_near(program_number(run, "stages.recording.rate"), rate, 1e-9);

    remove(test_scratch("net.onnx")); /* the recording has its own copy */
    const program_run again = beamrig("replay", folder, "-o", test_scratch("replayed"), "--json");
    assert_near(program_number(again, "methods.onnx.measured_rate"), rate, 1e-9);
}

static void an_export_loads_back_with_nothing_stated(void **state)
{
    (void)state;
    const char *model = test_scratch("h.safetensors"), *exported = test_scratch("h.onnx");
    char text[1024];
    assert_exit(
        beamrig("train", "hybrid", "--data", RAYS, "--array", "8", "--steps", "60", "-o", model),
        0);
    assert_exit(beamrig("export", model, "-o", exported), 0);
    snprintf(text, sizeof text, "hybrid=%s", model);
    const double own = program_number(eval(text), "methods.hybrid.share");
    assert_between(own, 0.8, 1);
    snprintf(text, sizeof text, "hybrid=%s", exported);
    assert_near(program_number(eval(text), "methods.hybrid.share"), own, 1e-5);
    snprintf(text, sizeof text, "onnx=%s", exported);
    const program_run run = eval(text);
    assert_near(program_number(run, "methods.onnx.share"), own, 1e-5);
    assert_near(program_number(run, "methods.onnx.trained_users"), program_number(run, "users"), 0);
    snprintf(text, sizeof text, "onnx=%s,conjugate=output", exported);
    assert_refused(beamrig("run", "--array=8", "--method", text, "-o", test_scratch("mirrored")),
                   "conjugate=none");

    const char *probenet = test_source("tests/hil/fixtures/probenet-v1.safetensors");
    assert_refused(beamrig("export", probenet, "-o", test_scratch("probenet.onnx")),
                   "has no ONNX operator");
}

static void selectors_go_out_and_come_in(void **state)
{
    (void)state;
    const char *set = test_scratch("set"), *model = test_scratch("s.safetensors");
    const char *exported = test_scratch("s.onnx"), *bare = test_scratch("bare.onnx");
    char text[1024];
    assert_exit(
        beamrig("collect", "--data", "scene:street", "--array", "8", "--frames", "30", "-o", set),
        0);
    assert_exit(beamrig("train", "lidar-cnn", "--data", set, "--steps", "40", "-o", model), 0);
    assert_exit(beamrig("export", model, "-o", exported), 0);
    br_onnx file;
    assert_ok(br_onnx_read(exported, &file, err));
    json_object_clear(file.metadata);
    assert_ok(br_onnx_write(bare, &file, err));
    br_onnx_free(&file);

    snprintf(text, sizeof text, "lidar-cnn=%s", model);
    const program_run own = beamrig("eval", "--data", set, "--method", text, "--json");
    for (int stated = 0; stated < 2; stated++) {
        snprintf(text, sizeof text, "onnx=%s%s", stated ? bare : exported,
                 stated ? ",layout=grid,output=scores,classes=tx*1+rx" : "");
        const program_run run = beamrig("eval", "--data", set, "--method", text, "--json");
        assert_exit(run, 0);
        assert_near(program_number(run, "methods.onnx.throughput1"),
                    program_number(own, "methods.lidar-cnn.throughput1"), 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_statement_is_honoured),
        cmocka_unit_test(one_score_that_is_no_number_marks_the_frame),
        cmocka_unit_test(nothing_is_guessed),
        cmocka_unit_test(a_larger_model_is_refused_with_two_ways_on),
        cmocka_unit_test(validate_names_the_statement_that_works),
        cmocka_unit_test(a_run_checks_the_statement_first),
        cmocka_unit_test(validate_goes_from_simulation_to_a_recording),
        cmocka_unit_test(an_export_loads_back_with_nothing_stated),
        cmocka_unit_test(selectors_go_out_and_come_in),
    };
    return run_tests_in(tests);
}
