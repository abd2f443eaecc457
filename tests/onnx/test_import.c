/* Files from PyTorch's two exporters and tf2onnx, beside ONNX Runtime's outputs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/rng.h"
#include "formats/npz.h"
#include "methods/onnx/model.h"
#include "methods/onnx/network.h"
#include "nn/predictor.h"
#include "tests/support/support.h"

#define ROWS 3

static const char *fixture(const char *stem, const char *suffix)
{
    char name[128];
    snprintf(name, sizeof name, "tests/onnx/fixtures/%s.%s", stem, suffix);
    return test_source(name);
}

static void predict(const br_model *network, size_t rows, const float *x, float *y)
{
    br_predictor *predictor;
    assert_ok(br_predictor_create((br_compute){0}, network, rows, &predictor, err));
    assert_ok(br_predict(predictor, &(br_dataset){rows, {{BR_F32, x}}},
                         (float *[BR_NN_MAX_PORTS]){y}, err));
    br_predictor_destroy(predictor);
}

static br_beam_model *check_outputs(const char *path, const char *stem)
{
    br_beam_model *model;
    br_tensor x, y;
    assert_ok(br_beam_model_load(path, &model, err));
    assert_ok(br_npz_read(fixture(stem, "npz"), "x", &x, err));
    assert_ok(br_npz_read(fixture(stem, "npz"), "y", &y, err));
    const br_graph *graph = &model->network->graph;
    assert_int_equal(ROWS * br_graph_size(graph, graph->inputs[0]), br_tensor_count(&x));
    assert_int_equal(ROWS * br_graph_size(graph, graph->outputs[0]), br_tensor_count(&y));
    float *got = malloc(br_tensor_bytes(&y));
    predict(model->network, ROWS, x.data, got);
    for (size_t i = 0; i < br_tensor_count(&y); i++)
        if (!(fabsf(got[i] - ((float *)y.data)[i]) < 2e-5f))
            test_fail(path, (int)i, "%g should be %g", got[i], ((float *)y.data)[i]);
    free(got);
    br_tensor_free(&x);
    br_tensor_free(&y);
    return model;
}

static void exported_networks_give_onnx_runtimes_outputs_and_export_again(void **state)
{
    (void)state;
    static const char *const stems[] = {
        "hybrid-script",      "hybrid-dynamo",      "lidar-script",        "lidar-dynamo",
        "lidar-fixed",        "lidar-keras",        "phases-script",       "phases-dynamo",
        "phases-keras",       "residual-script",    "residual-dynamo",     "residual-keras",
        "layouts-script",     "layouts-dynamo",     "layouts-fixed",       "layouts-opset11",
        "activations-script", "activations-dynamo", "activations-opset11", "rare-text"};
    const char *again = test_scratch("again.onnx");
    for (size_t i = 0; i < BR_COUNT(stems); i++) {
        br_beam_model *model = check_outputs(fixture(stems[i], "onnx"), stems[i]);
        assert_ok(br_onnx_model_save(model, again, err));
        br_beam_model_destroy(check_outputs(again, stems[i]));
        br_beam_model_destroy(model);
    }
}

/* The fixture with its first Relu made into another operator. */
static br_status import_changed(const char *op, const char *domain, br_error *err)
{
    br_onnx file;
    br_model *network = NULL;
    if (br_onnx_read(fixture("hybrid-script", "onnx"), &file, err))
        fail();
    br_onnx_node *node = file.nodes;
    while (strcmp(node->op, "Relu") != 0)
        node++;
    node->op = op;
    node->domain = domain;
    const br_status status = br_onnx_import(&file, &network, err);
    br_model_destroy(network);
    br_onnx_free(&file);
    return status;
}

static void an_unsupported_operator_is_refused_by_name(void **state)
{
    (void)state;
    assert_ok(import_changed("Tanh", "", err));
    assert_fails(import_changed("LSTM", "", err), BR_INPUT, "unsupported operator: LSTM");
    assert_fails(import_changed("Relu", "com.lab", err), BR_INPUT, "operator: com.lab.Relu");
    assert_fails(import_changed("Floor", "", err), BR_INPUT, "operator Floor, in node");
}

static br_status load(const char *path, br_error *err)
{
    br_beam_model *model = NULL;
    const br_status status = br_beam_model_load(path, &model, err);
    br_beam_model_destroy(model);
    return status;
}

/* A copy of a model whose values are in lidar-dynamo.onnx.data, with that name's start replaced. */
static const char *copy_pointing_at(const char *start)
{
    static const char name[] = "lidar-dynamo.onnx.data";
    size_t size;
    char *bytes = test_read(fixture("lidar-dynamo", "onnx"), &size);
    for (char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), name, strlen(name))); at++)
        for (size_t i = 0; start[i]; i++)
            at[i] = start[i];
    return test_write("folder/model.onnx", bytes, size);
}

static void external_data_stays_in_the_models_folder(void **state)
{
    (void)state;
    size_t size;
    const char *data = test_read(fixture("lidar-dynamo", "onnx.data"), &size);
    assert_ok(br_folder_create(test_scratch("folder"), err));
    assert_fails(load(copy_pointing_at(""), err), BR_INPUT, "which is missing");
    test_write("folder/lidar-dynamo.onnx.data", data, size / 2);
    assert_fails(load(copy_pointing_at(""), err), BR_INPUT, "cut short");
    test_write("folder/lidar-dynamo.onnx.data", data, size);
    assert_ok(load(copy_pointing_at(""), err));

    const char *outside = test_write("ar-dynamo.onnx.data", data, size);
    assert_fails(load(copy_pointing_at("../"), err), BR_INPUT, "outside the model's folder");
    assert_fails(load(copy_pointing_at("/"), err), BR_INPUT, "outside the model's folder");
    assert_int_equal(symlink(outside, test_scratch("folder/links-dynamo.onnx.data")), 0);
    assert_fails(load(copy_pointing_at("links"), err), BR_INPUT, "outside the model's folder");
}

static void oversized_files_are_refused(void **state)
{
    (void)state;
    const char *path = test_write_text("large.onnx", "");
    assert_fails(load(path, err), BR_INPUT, "not an ONNX model");
    assert_int_equal(truncate(path, BR_ONNX_MAX_BYTES + 1), 0);
    assert_fails(load(path, err), BR_INPUT, "limit");

    const size_t size = 4 * BR_MIB; /* of empty metadata entries */
    char *bytes = calloc(size, 1);
    for (size_t i = 0; i < size; i += 2)
        bytes[i] = 14 << 3 | 2;
    assert_fails(load(test_write("parts.onnx", bytes, size), err), BR_INPUT, "more parts");
    free(bytes);
}

static void damaged_files_are_refused_or_run(void **state)
{
    (void)state;
    static const char *const stems[] = {"layouts-script", "layouts-opset11", "residual-keras"};
    const char *rounds = getenv("BEAMRIG_DAMAGE_ROUNDS");
    const size_t total = rounds ? strtoul(rounds, NULL, 10) : 300;
    static float x[1 << 16], y[1 << 16];
    br_rng rng = br_rng_stream(1, "damage");
    size_t refused = 0, size;
    for (size_t round = 0; round < total; round++) {
        char *bytes;
        assert_ok(br_file_read(fixture(stems[round % BR_COUNT(stems)], "onnx"), BR_MIB, &bytes,
                               &size, err));
        br_onnx file;
        br_model *network = NULL;
        br_error error;
        const size_t at = br_rng_below(&rng, size);
        bytes[at] = (char)(bytes[at] ^ 1 << br_rng_below(&rng, 8));
        const char *path = test_write("damaged.onnx", bytes, round % 10 ? size : at);
        if (br_onnx_read(path, &file, &error) || br_onnx_import(&file, &network, &error)) {
            assert_int_equal(error.status, BR_INPUT);
            refused++;
        } else if (br_graph_size(&network->graph, network->graph.outputs[0]) <= BR_COUNT(y)) {
            predict(network, 1, x, y);
        }
        br_model_destroy(network);
        br_onnx_free(&file);
        free(bytes);
    }
    assert_between(refused, (double)total / 4, (double)total - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exported_networks_give_onnx_runtimes_outputs_and_export_again),
        cmocka_unit_test(an_unsupported_operator_is_refused_by_name),
        cmocka_unit_test(external_data_stays_in_the_models_folder),
        cmocka_unit_test(oversized_files_are_refused),
        cmocka_unit_test(damaged_files_are_refused_or_run),
    };
    return run_tests_in(tests);
}
