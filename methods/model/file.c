/* Model files: safetensors, whose metadata holds the format version, the graph and a description.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/safetensors.h"
#include "methods/model/graph_json.h"
#include "methods/model/ops.h"
#include "methods/onnx/executed.h"
#include "methods/onnx/model.h"

#define FORMAT "beamrig model"
#define VERSION "1"
#define USERS "training.users"
#define ONNX_FILE "onnx" /* the tensor that holds a model for an executor */
#define USER_COLUMNS (sizeof(br_user_id) / sizeof(int64_t))
#define POSITION_BASELINE "yardstick"
#define MOST_TENSORS (BR_NN_MAX_NODES * BR_NODE_TENSORS)

/* The names get a prefix, which may be empty. */
static size_t list_tensors(const br_graph *graph, const char *prefix, br_weight_tensor *tensors)
{
    size_t count = 0;
    for (size_t node = 0; node < graph->count; node++)
        count += br_graph_tensors(graph, node, tensors + count);
    for (br_weight_tensor *part = tensors; part < tensors + count; part++) {
        const br_weight_tensor plain = *part;
        snprintf(part->name, sizeof part->name, "%s%.*s", prefix,
                 (int)(sizeof part->name - 1 - strlen(prefix)), plain.name);
    }
    return count;
}

json_t *br_beam_model_metadata(const br_beam_model *model)
{
    const br_conventions *c = &model->conventions;
    return json_pack("{ss s{sI sI sf} sI sI sf s{ss ss ss} s{ss} sO*}", "kind", model->kind,
                     "array", "columns", (json_int_t)model->geometry.columns, "rows",
                     (json_int_t)model->geometry.rows, "spacing", model->geometry.spacing, "probes",
                     (json_int_t)model->probes, "group", (json_int_t)model->group, "pnr_db",
                     model->pnr_db, "input", "layout", c->input_layout, "scaling", c->input_scaling,
                     "conjugation", c->input_conjugation, "output", "kind", c->output_kind,
                     "details", model->details);
}

/* Safetensors metadata holds only strings. Takes over `value`. */
static json_t *as_text(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_t *string = json_string(text);
    free(text);
    json_decref(value);
    return string;
}

static size_t name_tensors(const br_model *network, const char *prefix, br_weight_tensor *parts,
                           br_named_tensor *named)
{
    const size_t count = network ? list_tensors(&network->graph, prefix, parts) : 0;
    for (size_t i = 0; i < count; i++) {
        named[i] = (br_named_tensor){
            parts[i].name,
            {BR_F32, parts[i].shape.rank, .data = network->weights + parts[i].offset}};
        memcpy(named[i].tensor.shape, parts[i].shape.dim, sizeof parts[i].shape.dim);
    }
    return count;
}

static br_status write_tensors(const br_beam_model *model, const char *path, json_t *metadata,
                               br_arena *scratch, br_error *err)
{
    if (!model->network)
        return br_safetensors_write(path, model->tensors, model->tensor_count, metadata, err);
    br_weight_tensor *parts = BR_NEW(scratch, br_weight_tensor, 2 * MOST_TENSORS);
    br_named_tensor *named = BR_NEW(scratch, br_named_tensor, 2 * MOST_TENSORS + 2);
    if (br_arena_check(scratch, err))
        return err->status;
    size_t count = name_tensors(model->network, "", parts, named);
    count +=
        name_tensors(model->position_baseline, POSITION_BASELINE ".", parts + count, named + count);
    const br_external *external = model->network ? model->network->external : NULL;
    if (external)
        named[count++] =
            (br_named_tensor){ONNX_FILE, {BR_U8, 1, {external->file_size}, external->file}};
    if (model->user_count)
        named[count++] =
            (br_named_tensor){USERS, {BR_I64, 2, {model->user_count, USER_COLUMNS}, model->users}};
    return br_safetensors_write(path, named, count, metadata, err);
}

br_status br_beam_model_save(const br_beam_model *model, const char *path, br_error *err)
{
    json_t *metadata = json_pack(
        "{ss ss so so* so}", "format", FORMAT, "version", VERSION, "card",
        as_text(br_beam_model_metadata(model)), "graph",
        model->network ? as_text(br_graph_to_json(&model->network->graph)) : NULL, "training",
        as_text(model->training ? json_incref(model->training) : json_object()));
    if (!metadata)
        return br_fail(err, BR_MEMORY, "%s: out of memory", path);
    if (model->position_baseline)
        json_object_set_new(metadata, POSITION_BASELINE,
                            as_text(br_graph_to_json(&model->position_baseline->graph)));
    br_arena scratch = {0};
    const br_status status = write_tensors(model, path, metadata, &scratch, err);
    br_arena_free(&scratch);
    json_decref(metadata);
    return status;
}

static br_status parse_part(const br_safetensors *file, const char *key, json_t **out,
                            br_error *err)
{
    const char *text = br_json_string(file->metadata, key, "");
    if (br_json_parse(text, strlen(text), 0, key, out, err))
        return br_error_prefix(err, "its %s is not JSON", key);
    return BR_OK;
}

br_status br_beam_model_read_metadata(br_beam_model *model, json_t *metadata, br_error *err)
{
    br_conventions *c = &model->conventions;
    json_int_t columns, rows, probes, group;
    json_error_t fault;
    if (json_unpack_ex(metadata, &fault, 0, "{ss s{sI sI sF} sI sI sF s{ss ss ss} s{ss}}", "kind",
                       &model->kind, "array", "columns", &columns, "rows", &rows, "spacing",
                       &model->geometry.spacing, "probes", &probes, "group", &group, "pnr_db",
                       &model->pnr_db, "input", "layout", &c->input_layout, "scaling",
                       &c->input_scaling, "conjugation", &c->input_conjugation, "output", "kind",
                       &c->output_kind))
        return br_fail(err, BR_INPUT, "its card is incomplete: %s", fault.text);
    if (columns < 1 || rows < 1 || columns > BR_MAX_ELEMENTS / rows || probes < 0 ||
        probes > BR_MAX_PROBES || group < 1 || group > BR_MAX_ELEMENTS)
        return br_fail(err, BR_INPUT, "its card gives an impossible array, probe count or group");
    model->geometry.columns = (size_t)columns;
    model->geometry.rows = (size_t)rows;
    model->probes = (size_t)probes;
    model->group = (size_t)group;
    model->details = json_incref(json_object_get(metadata, "details"));
    const char **const texts[] = {&model->kind, &c->input_layout, &c->input_scaling,
                                  &c->input_conjugation, &c->output_kind};
    for (size_t i = 0; i < BR_COUNT(texts); i++)
        *texts[i] = br_arena_printf(&model->arena, "%s", *texts[i]);
    return br_arena_check(&model->arena, err);
}

static br_status check_tensor(const br_tensor *stored, const br_weight_tensor *part, bool constant,
                              br_error *err)
{
    if (!stored || stored->dtype != BR_F32 || stored->rank != part->shape.rank ||
        memcmp(stored->shape, part->shape.dim, stored->rank * sizeof(size_t)) != 0)
        return br_fail(err, BR_INPUT,
                       "tensor %s is missing, or is not float32 of the graph's shape", part->name);
    for (size_t i = 0, count = br_tensor_count(stored); i < count && !constant; i++)
        if (!isfinite(((const float *)stored->data)[i]))
            return br_fail(err, BR_INPUT, "tensor %s holds a NaN or an infinity", part->name);
    return BR_OK;
}

/* The import leaves its constants unnamed. They may be infinite, as a mask's are. */
static bool is_imported_constant(const br_weight_tensor *part)
{
    return !part->trained && !strncmp(part->name, "constant_", strlen("constant_"));
}

/* The tensors are checked first, so a graph cannot claim more memory than its file holds. */
static br_status read_network(const br_safetensors *file, const json_t *json, const char *prefix,
                              br_arena *scratch, br_model **network, br_error *err)
{
    br_graph *graph = BR_NEW(scratch, br_graph, 1);
    br_weight_tensor *parts = BR_NEW(scratch, br_weight_tensor, MOST_TENSORS);
    if (br_arena_check(scratch, err) || br_graph_from_json(json, graph, err))
        return err->status;
    const size_t count = list_tensors(graph, prefix, parts);
    for (size_t i = 0; i < count; i++)
        if (check_tensor(br_safetensors_find(file, parts[i].name), &parts[i],
                         is_imported_constant(&parts[i]), err))
            return err->status;
    if (br_model_create(graph, 0, network, err))
        return err->status;
    for (size_t i = 0; i < count; i++) {
        const br_tensor *stored = br_safetensors_find(file, parts[i].name);
        memcpy((*network)->weights + parts[i].offset, stored->data, br_tensor_bytes(stored));
    }
    return BR_OK;
}

static br_status read_users(br_beam_model *model, const br_tensor *users, br_error *err)
{
    if (!users)
        return BR_OK;
    if (users->dtype != BR_I64 || users->rank != 2 || users->shape[1] != USER_COLUMNS)
        return br_fail(err, BR_INPUT, "tensor " USERS " is not int64 [users, %zu]", USER_COLUMNS);
    model->user_count = users->shape[0];
    model->users = BR_NEW(&model->arena, br_user_id, model->user_count);
    if (br_arena_check(&model->arena, err))
        return err->status;
    memcpy(model->users, users->data, br_tensor_bytes(users));
    return BR_OK;
}

static br_status read_plain_tensors(br_beam_model *model, const br_safetensors *file, br_error *err)
{
    for (const br_named_tensor *t = file->tensors; t < file->tensors + file->count; t++) {
        const size_t floats = t->tensor.dtype == BR_F32 ? br_tensor_count(&t->tensor) : 0;
        for (size_t i = 0; i < floats; i++)
            if (!isfinite(((const float *)t->tensor.data)[i]))
                return br_fail(err, BR_INPUT, "tensor %s holds a NaN or an infinity", t->name);
        if (br_beam_model_add_tensor(model, t->name, &t->tensor, err))
            return err->status;
    }
    return BR_OK;
}

static br_status read_contents(const br_settings *settings, br_beam_model *model,
                               const br_safetensors *file, json_t **graph, br_arena *scratch,
                               br_error *err)
{
    const br_method_class *kind = br_method_find(NULL, model->kind);
    if (kind && kind->model && kind->model->sweeps && !strcmp(kind->name, model->kind))
        return read_plain_tensors(model, file, err);
    if (parse_part(file, "graph", graph, err))
        return err->status;
    const br_tensor *onnx = br_safetensors_find(file, ONNX_FILE);
    if (onnx)
        return br_onnx_execute(settings, onnx->data, br_tensor_bytes(onnx),
                               "it holds an ONNX model that beamrig cannot import", &model->network,
                               err);
    return read_network(file, *graph, "", scratch, &model->network, err);
}

static br_status read_model(const br_settings *settings, br_beam_model *model,
                            const br_safetensors *file, br_error *err)
{
    if (strcmp(br_json_string(file->metadata, "format", ""), FORMAT) != 0)
        return br_fail(err, BR_INPUT,
                       "this safetensors file is not a model that `beamrig train` wrote");
    const char *version = br_json_string(file->metadata, "version", "");
    if (strcmp(version, VERSION) != 0)
        return br_fail(err, BR_INPUT,
                       "its format version is '%s', and this release reads up to " VERSION,
                       version);
    json_t *metadata = NULL, *graph = NULL, *position_baseline = NULL;
    br_arena scratch = {0};
    const bool failed = parse_part(file, "card", &metadata, err) ||
                        br_beam_model_read_metadata(model, metadata, err) ||
                        parse_part(file, "training", &model->training, err) ||
                        read_contents(settings, model, file, &graph, &scratch, err) ||
                        (json_object_get(file->metadata, POSITION_BASELINE) &&
                         (parse_part(file, POSITION_BASELINE, &position_baseline, err) ||
                          read_network(file, position_baseline, POSITION_BASELINE ".", &scratch,
                                       &model->position_baseline, err))) ||
                        read_users(model, br_safetensors_find(file, USERS), err);
    br_arena_free(&scratch);
    json_decref(metadata);
    json_decref(graph);
    json_decref(position_baseline);
    return failed ? err->status : BR_OK;
}

br_status br_beam_model_open(const br_settings *settings, const char *path, br_beam_model **out,
                             br_error *err)
{
    if (br_names_onnx(path))
        return br_onnx_model_load(settings, path, out, err);
    br_safetensors file = {0};
    br_beam_model *model = NULL;
    br_status status = br_safetensors_read(path, &file, err);
    if (!status)
        status = br_beam_model_create("", &model, err);
    if (!status) {
        model->name = br_arena_printf(&model->arena, "%s", path);
        if (read_model(settings, model, &file, err))
            status = br_error_prefix(err, "%s", path);
    }
    br_safetensors_free(&file);
    if (status)
        br_beam_model_destroy(model);
    else
        *out = model;
    return status;
}

br_status br_beam_model_load(const char *path, br_beam_model **out, br_error *err)
{
    br_beam_model *model = NULL;
    if (br_beam_model_open(NULL, path, &model, err) || !model)
        return err->status;
    if (br_beam_model_need_network(model, err)) {
        br_beam_model_destroy(model);
        return err->status;
    }
    *out = model;
    return BR_OK;
}
