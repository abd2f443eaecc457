#include "methods/onnx/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "formats/json.h"
#include "methods/lidar/kind.h"
#include "methods/onnx/executed.h"
#include "methods/onnx/network.h"

#define KEY "beamrig" /* in the file's metadata */
#define VERSION 1

bool br_names_onnx(const char *text)
{
    br_arena arena = {0};
    br_spec spec = {0};
    br_spec_parse(text, &arena, &spec, &(br_error){0}); /* loading reports a bad option */
    const bool named = spec.path && br_has_suffix(spec.path, ".onnx");
    br_arena_free(&arena);
    return named;
}

void br_onnx_model_adopt(br_beam_model *model)
{
    if (strcmp(model->kind, "hybrid") != 0 || model->group > 1)
        return;
    model->kind = BR_ONNX_KIND;
    br_statement_write(&(br_statement){{BR_LAYOUT_BLOCKS, BR_UNSCALED}, .gain = 1}, model);
}

static br_status read_users(br_beam_model *model, const json_t *users, br_error *err)
{
    model->user_count = json_array_size(users) / 4;
    model->users = BR_NEW(&model->arena, br_user_id, model->user_count);
    for (size_t i = 0; model->users && i < model->user_count; i++) {
        int64_t id[4];
        for (size_t k = 0; k < 4; k++)
            id[k] = json_integer_value(json_array_get(users, 4 * i + k));
        model->users[i] = (br_user_id){id[0], id[1], id[2], id[3]};
    }
    return br_arena_check(&model->arena, err);
}

static br_status read_notes(br_beam_model *model, const char *text, br_error *err)
{
    json_t *notes;
    br_json_parse(text, strlen(text), 0, KEY, &notes, &(br_error){0});
    if (br_json_number(notes, "version", 0) != VERSION) {
        json_decref(notes);
        return br_fail(err, BR_INPUT, "its '" KEY "' metadata is damaged, or of a later release");
    }
    model->training = json_incref(json_object_get(notes, "training"));
    const bool failed = br_beam_model_read_metadata(model, json_object_get(notes, "card"), err) ||
                        read_users(model, json_object_get(notes, "users"), err);
    json_decref(notes);
    return failed ? err->status : BR_OK;
}

/* A network from a top-view grid to scores of beam pairs is a `lidar-cnn` of no known site. */
static br_status state_selector(br_spec *options, br_beam_model *model, br_error *err)
{
    const br_graph *graph = &model->network->graph;
    const br_shape input = graph->nodes[graph->inputs[0]].shape;
    const char *output = br_spec_text(options, "output"), *order = br_spec_text(options, "classes");
    br_selector_metadata metadata = {&br_lidar_cnn_class, .coverage.cell = {1, 1, 1}};
    size_t sides = 0;
    if (!output || !br_same_name(output, "scores") || !order)
        return br_fail(err, BR_INPUT,
                       "layout=grid needs output=scores and their order, such as classes=tx*8+rx");
    for (size_t axis = 0; axis < input.rank; axis++)
        if (input.dim[axis] > 1 && sides++ < 2)
            metadata.coverage.cells[sides - 1] = input.dim[axis];
    if (br_is_recurrent(model->network))
        return br_fail(err, BR_INPUT, "layout=grid takes one scan at a time, with no state");
    if (sides != 2)
        return br_fail(err, BR_INPUT, "layout=grid is a top view [x, y], and its input is not one");
    model->kind = metadata.kind->name;
    model->geometry.columns = 1;
    if (br_spec_finish(options, err) ||
        br_pair_order_parse(order, br_graph_size(graph, graph->outputs[0]), &metadata.order,
                            metadata.coverage.beams, err))
        return err->status;
    return br_selector_metadata_write(&metadata, model, err);
}

/* Only an executor carries state from outputs to inputs. */
static br_status import(const char *path, br_onnx *file, br_model **network, br_error *err)
{
    if (br_onnx_read(path, file, err))
        return err->status;
    if (br_onnx_import(file, network, err))
        return br_error_prefix(err, "%s", path);
    const br_graph *graph = &(*network)->graph;
    if (graph->input_count == 1 || graph->input_count != graph->output_count)
        return BR_OK;
    br_model_destroy(*network);
    *network = NULL;
    return br_fail(err, BR_INPUT, "%s: its later inputs and outputs are taken as recurrent state",
                   path);
}

static br_status read_network(const br_settings *settings, const char *path, br_onnx *file,
                              br_model **network, br_error *err)
{
    br_error cause = {0};
    void *bytes;
    size_t size;
    if (!import(path, file, network, &cause))
        return BR_OK;
    br_onnx_free(file);
    if (br_onnx_read_whole(path, file, &bytes, &size, err))
        return err->status;
    const size_t named = strncmp(cause.message, path, strlen(path)) ? 0 : strlen(path) + 2;
    return br_onnx_execute(settings, bytes, size, cause.message + named, network, err)
               ? br_error_prefix(err, "%s", path)
               : BR_OK;
}

static br_status read_model(const br_onnx *file, br_spec *spec, br_beam_model *model, br_error *err)
{
    const char *notes = br_json_string(file->metadata, KEY, NULL);
    const br_graph *graph = &model->network->graph;
    // NOLINTNEXTLINE(*NullDereference): it is called only after the network was read
    const size_t elements = br_graph_size(graph, graph->inputs[0]) / 2;
    model->geometry.columns = br_max_size(br_min_size(elements, BR_MAX_ELEMENTS), 1);
    if (notes && read_notes(model, notes, err))
        return err->status;
    if (!spec->count)
        return BR_OK;
    br_onnx_model_adopt(model);
    if (strcmp(model->kind, BR_ONNX_KIND) != 0)
        return br_fail(err, BR_INPUT, "it is a %s model, and takes no options", model->kind);
    const char *layout = br_spec_text(spec, "layout");
    return layout && br_same_name(layout, "grid") ? state_selector(spec, model, err)
                                                  : br_statement_parse(spec, model, err);
}

br_status br_onnx_model_load(const br_settings *settings, const char *text, br_beam_model **out,
                             br_error *err)
{
    br_beam_model *model;
    br_onnx file = {0};
    br_spec spec;
    if (br_beam_model_create(BR_ONNX_KIND, &model, err))
        return err->status;
    bool failed = br_spec_parse(text, &model->arena, &spec, err) ||
                  read_network(settings, spec.path, &file, &model->network, err);
    if (!failed) {
        model->name = spec.path;
        failed = read_model(&file, &spec, model, err) && br_error_prefix(err, "%s", spec.path);
    }
    br_onnx_free(&file);
    if (failed)
        br_beam_model_destroy(model);
    else
        *out = model;
    return failed ? err->status : BR_OK;
}

static json_t *make_notes(const br_beam_model *model)
{
    json_t *users = json_array();
    for (const br_user_id *u = model->users; u && u < model->users + model->user_count; u++) {
        const int64_t id[] = {u->source, u->station, u->index, u->fingerprint};
        for (size_t k = 0; k < BR_COUNT(id); k++)
            json_array_append_new(users, json_integer(id[k]));
    }
    json_t *notes =
        json_pack("{si so sO* so}", "version", VERSION, "card", br_beam_model_metadata(model),
                  "training", model->training, "users", users);
    char *text = json_dumps(notes, JSON_COMPACT);
    json_t *metadata = json_pack("{ss}", KEY, text);
    free(text);
    json_decref(notes);
    return metadata;
}

br_status br_onnx_model_save(const br_beam_model *model, const char *path, br_error *err)
{
    if (br_beam_model_need_network(model, err))
        return err->status;
    br_onnx file = {.metadata = make_notes(model)};
    if (!file.metadata)
        return br_fail(err, BR_MEMORY, "out of memory");
    const br_external *external = model->network->external;
    const bool failed = external ? br_onnx_write_whole(path, external->file, external->file_size,
                                                       file.metadata, err)
                                 : (br_onnx_export(model->network, &file, err) &&
                                    br_error_prefix(err, "%s cannot be exported", model->name)) ||
                                       br_onnx_write(path, &file, err);
    br_onnx_free(&file);
    return failed ? err->status : BR_OK;
}
