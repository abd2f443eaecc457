/* The `infer` job: a model's raw outputs for the rows of a file. */
#include <string.h>

#include "channel/labelled/raymobtime.h"
#include "experiments/compute.h"
#include "experiments/output.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "methods/lidar/data.h"
#include "methods/lidar/kind.h"
#include "methods/onnx/statement.h"
#include "nn/external_model.h"
#include "nn/predictor.h"

#define BATCH 256

typedef struct {
    const char *model;
} infer_settings;

static const br_field fields[] = {{"model", BR_PATH(infer_settings, model), NULL, "model file"}};
const br_section br_infer_section = BR_SECTION(infer_settings, fields);

typedef struct {
    size_t count;
    char text[192];
} long_axes;

static long_axes long_axes_of(const size_t *lengths, size_t rank)
{
    long_axes axes = {0};
    for (size_t i = 0, used = 0; i < rank; i++)
        if (lengths[i] > 1)
            used += (size_t)snprintf(axes.text + used, sizeof axes.text - used, "%s%zu",
                                     axes.count++ ? " x " : "", lengths[i]);
    return axes;
}

/* A transposed row has the right size. Flat rows, and flat inputs, show no order to check. */
static br_status check_axes(const br_tensor *input, size_t rows, const br_beam_model *model,
                            br_error *err)
{
    const br_graph *graph = &model->network->graph;
    const br_shape shape = graph->nodes[graph->inputs[0]].shape;
    const size_t first = rows > 1;
    const long_axes given = long_axes_of(input->shape + first, input->rank - first);
    const long_axes wanted = long_axes_of(shape.dim, shape.rank);
    if (given.count < 2 || given.count != wanted.count || !strcmp(given.text, wanted.text))
        return BR_OK;
    return br_fail(err, BR_INPUT, "a row is %s, and %s takes %s", given.text, model->name,
                   wanted.text);
}

/* The first axis counts samples, unless the file is a single sample. Types that the network reads
 * directly stay as they are, which matters for large grids of bytes. */
static br_status as_dataset(br_tensor *input, const br_beam_model *model, br_dataset *data,
                            br_error *err)
{
    const br_graph *graph = &model->network->graph;
    if (graph->input_count != 1)
        return br_fail(err, BR_INPUT, "%s has %zu inputs, and `infer` feeds one", model->name,
                       graph->input_count);
    const bool is_complex = br_dtype_is_complex(input->dtype);
    if (is_complex && !strcmp(model->kind, BR_ONNX_KIND))
        return br_fail(err, BR_INPUT,
                       "%s takes real values in its own layout, and these are complex",
                       model->name);
    const size_t wanted = br_graph_size(graph, graph->inputs[0]);
    const size_t floats = br_tensor_count(input) * (is_complex ? 2 : 1);
    const size_t rows = floats == wanted || !input->rank ? 1 : input->shape[0];
    if (!rows || floats != rows * wanted)
        return br_fail(err, BR_INPUT, "a row holds %zu real values, and %s takes %zu%s%s",
                       floats / br_max_size(rows, 1), model->name, wanted,
                       *model->conventions.input_layout ? ": " : "",
                       model->conventions.input_layout);
    if (!is_complex && check_axes(input, rows, model, err))
        return err->status;
    if (br_dtype_size(input->dtype) > 1 &&
        br_tensor_convert(input, is_complex ? BR_C64 : BR_F32, err))
        return err->status;
    *data = (br_dataset){rows, {{input->dtype, input->data}}};
    return br_dataset_check(data, graph, err);
}

static br_status run(br_job *job, const br_beam_model *model, br_tensor *input, br_tensor *output,
                     br_error *err)
{
    const br_graph *graph = &model->network->graph;
    br_dataset data = {0};
    br_compute compute;
    br_predictor *predictor;
    if (as_dataset(input, model, &data, err))
        return br_error_prefix(err, "%s", job->common.input);
    const size_t size = br_graph_size(graph, graph->outputs[0]);
    const br_work work = {graph, false, data.rows, 1, 1};
    if (br_job_inference(job, &compute, err) ||
        br_tensor_create(BR_F32, 2, (size_t[]){data.rows, size}, output, err) ||
        br_predictor_create(br_compute_for(compute, work), model->network,
                            br_min_size(data.rows, BATCH), &predictor, err))
        return err->status;
    const br_status status =
        br_predict(predictor, &data, (float *[BR_NN_MAX_PORTS]){output->data}, err);
    br_predictor_destroy(predictor);
    if (status || br_job_give_array(job, output, err))
        return err->status;
    json_object_update_new(job->json, json_pack("{ss s[II] ss so}", "kind", model->kind, "shape",
                                                (json_int_t)data.rows, (json_int_t)size,
                                                "output_kind", model->conventions.output_kind,
                                                "output", br_json_text(job->common.output)));
    br_job_print(job, "%s: float32 [%zu, %zu]%s%s\n",
                 job->common.output ? job->common.output : "outputs", data.rows, size,
                 *model->conventions.output_kind ? ", " : "", model->conventions.output_kind);
    if (model->network->external) {
        const bool recurrent = br_is_recurrent(model->network);
        json_object_update_new(
            job->json, json_pack("{ss sb}", "executor", "onnxruntime", "recurrent", recurrent));
        br_job_print(job, "It ran on ONNX Runtime%s.\n",
                     recurrent ? ", with its state carried from row to row" : "");
    }
    return BR_OK;
}

/* Grids with levels, or of unsigned bytes, are read as a dataset's are. Others go in as they are.
 */
static bool needs_flattening(const br_selector_metadata *metadata, const br_tensor *grids)
{
    return br_selector_ops_of(metadata)->grid == BR_GRID_TOP_VIEW &&
           (grids->rank == 3 || grids->rank == 4) &&
           (grids->dtype == BR_U8 || (grids->rank == 4 && grids->shape[3] > 1)) &&
           !memcmp(grids->shape + 1, metadata->coverage.cells, sizeof metadata->coverage.cells);
}

static br_status flatten(const br_selector_metadata *metadata, const br_tensor *grids,
                         br_labelled_set **set, br_error *err)
{
    br_coverage coverage = metadata->coverage;
    coverage.levels = grids->rank == 4 ? grids->shape[3] : 0;
    if (br_labelled_create(&coverage, grids->shape[0], false, "", set, err))
        return err->status;
    for (size_t row = 0; row < grids->shape[0]; row++)
        br_flatten_grid(grids, row, *set, row);
    return BR_OK;
}

static br_status rows_of(br_job *job, const br_selector_metadata *metadata,
                         const br_labelled_set *set, br_tensor *rows, br_error *err)
{
    br_column column;
    br_tensor_free(rows);
    if (br_selector_feed(metadata, set, job->pool, &job->arena, &column, err) ||
        br_tensor_create(column.dtype, 2, (size_t[]){set->count, br_selector_input_size(metadata)},
                         rows, err))
        return err->status;
    memcpy(rows->data, column.values, br_tensor_bytes(rows));
    return BR_OK;
}

/* The rows that a selector's network reads: from a SOURCE, or from an .npy file of grids or of such
 * rows. */
static br_status read_selector_input(br_job *job, const br_beam_model *model, br_tensor *rows,
                                     br_error *err)
{
    const char *path = job->common.input;
    const bool plain = br_has_suffix(path, ".npy");
    br_selector_metadata metadata;
    br_labelled_set *set = NULL;
    if (br_selector_metadata_read(model, &metadata, err) || (plain && br_npy_read(path, rows, err)))
        return err->status;
    if (plain && !needs_flattening(&metadata, rows))
        return BR_OK;
    const bool failed = (plain ? flatten(&metadata, rows, &set, err)
                               : br_labelled_load((br_texts){1, &path}, job->monitor, &set, err)) ||
                        rows_of(job, &metadata, set, rows, err);
    br_labelled_destroy(set);
    return failed ? err->status : BR_OK;
}

/* An executor's model may leave an axis open, such as the length of a sequence. */
static br_status fit_open_axis(br_beam_model *model, const br_tensor *input, br_error *err)
{
    const br_graph *graph = &model->network->graph;
    const br_external *external = model->network->external;
    const size_t row =
        input->rank > 1 ? br_tensor_count(input) / br_max_size(input->shape[0], 1) : 0;
    br_model *fitted;
    if (!external || row < br_graph_size(graph, graph->inputs[0]))
        return BR_OK;
    if (br_external_open(&external->executor, external->file, external->file_size, row, &fitted,
                         err))
        return br_error_prefix(err, "%s", model->name);
    br_model_destroy(model->network);
    model->network = fitted;
    return BR_OK;
}

static br_status infer(br_job *job, br_error *err)
{
    infer_settings settings = {0};
    br_beam_model *model = NULL;
    br_tensor input = {0}, output = {0};
    const bool failed =
        br_job_read(job, "infer", &br_infer_section, &settings, err) ||
        br_job_require(job, "infer.model", err) || br_job_require(job, "input", err) ||
        br_beam_model_open(job->settings, settings.model, &model, err) ||
        br_beam_model_need_network(model, err) ||
        (br_selector_named(model->kind) ? read_selector_input(job, model, &input, err)
                                        : br_npy_read(job->common.input, &input, err)) ||
        fit_open_axis(model, &input, err) || run(job, model, &input, &output, err);
    br_tensor_free(&input);
    br_tensor_free(&output);
    br_beam_model_destroy(model);
    return failed ? err->status : BR_OK;
}
BR_DEFINE_JOB(br_job_infer, "infer", infer)
