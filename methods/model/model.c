#include "methods/model/model.h"

#include <string.h>

#include "methods/onnx/model.h"

br_status br_beam_model_create(const char *kind, br_beam_model **out, br_error *err)
{
    br_beam_model *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->name = self->kind = br_arena_printf(&self->arena, "%s", kind);
    self->conventions = (br_conventions){"", "", "", ""};
    self->geometry = (br_geometry){1, 1, 0.5};
    self->group = 1;
    if (br_arena_check(&self->arena, err)) {
        br_beam_model_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_beam_model_destroy(br_beam_model *model)
{
    if (!model)
        return;
    br_model_destroy(model->network);
    br_model_destroy(model->position_baseline);
    json_decref(model->details);
    json_decref(model->training);
    br_arena_free(&model->arena);
}

br_status br_beam_model_need_network(const br_beam_model *model, br_error *err)
{
    return model->network ? BR_OK
                          : br_fail(err, BR_INPUT, "%s is a %s model, which has no network",
                                    model->name, model->kind);
}

br_status br_beam_model_add_tensor(br_beam_model *model, const char *name, const br_tensor *tensor,
                                   br_error *err)
{
    if (model->tensor_count == BR_MODEL_TENSORS)
        return br_fail(err, BR_INPUT, "a model has at most %d tensors", BR_MODEL_TENSORS);
    br_named_tensor copy = {br_arena_printf(&model->arena, "%s", name), *tensor};
    copy.tensor.data = br_arena_alloc(&model->arena, 1, br_tensor_bytes(tensor));
    if (br_arena_check(&model->arena, err))
        return err->status;
    if (tensor->data)
        memcpy(copy.tensor.data, tensor->data, br_tensor_bytes(tensor));
    model->tensors[model->tensor_count++] = copy;
    return BR_OK;
}

const br_tensor *br_beam_model_tensor(const br_beam_model *model, const char *name, br_dtype dtype,
                                      size_t rank)
{
    for (const br_named_tensor *t = model->tensors; t < model->tensors + model->tensor_count; t++)
        if (!strcmp(t->name, name) && t->tensor.dtype == dtype && t->tensor.rank == rank)
            return &t->tensor;
    return NULL;
}

br_status br_method_parse(const br_settings *settings, const char *text, br_arena *arena,
                          const char **name, br_beam_model **model, br_error *err)
{
    const size_t length = strcspn(text, "=");
    const char *typed = br_arena_printf(arena, "%.*s", (int)length, text);
    *model = NULL;
    if (br_arena_check(arena, err))
        return err->status;
    const br_method_class *found;
    if (br_method_lookup(settings, typed, &found, err))
        return err->status;
    *name = typed = found->name;
    const bool onnx = !strcmp(typed, BR_ONNX_KIND);
    if (!text[length])
        return onnx ? br_fail(err, BR_INPUT, "onnx needs its file, as onnx=net.onnx") : BR_OK;
    if (!(found->flags & BR_NEEDS_MODEL))
        return br_fail(err, BR_INPUT, "method %s takes no model file", typed);
    if (br_beam_model_open(settings, text + length + 1, model, err))
        return err->status;
    if (onnx) { /* an export that no statement can describe runs as the kind that it was */
        br_onnx_model_adopt(*model);
        *name = br_arena_printf(arena, "%s", (*model)->kind);
    }
    return br_arena_check(arena, err);
}

br_status br_beam_model_check(const br_beam_model *model, const char *kind,
                              const br_conventions *conventions, br_geometry geometry,
                              br_error *err)
{
    if (strcmp(model->kind, kind) != 0)
        return br_fail(err, BR_INPUT, "%s is a %s model, not a %s model", model->name, model->kind,
                       kind);
    const br_conventions *own = &model->conventions;
    const char *const pairs[][2] = {{own->input_layout, conventions->input_layout},
                                    {own->input_scaling, conventions->input_scaling},
                                    {own->input_conjugation, conventions->input_conjugation},
                                    {own->output_kind, conventions->output_kind}};
    for (size_t i = 0; i < BR_COUNT(pairs); i++)
        if (strcmp(pairs[i][0], pairs[i][1]) != 0)
            return br_fail(err, BR_INPUT, "%s has the convention '%s' where a %s model has '%s'",
                           model->name, pairs[i][0], kind, pairs[i][1]);
    const br_geometry trained = model->geometry;
    if (br_elements(trained) > br_elements(geometry))
        return br_fail(err, BR_INPUT,
                       "%s is for a %zux%zu array, larger than this %zux%zu one. Retrain it for "
                       "this array (--array %zux%zu), or run it by channel emulation, with "
                       "`run --emulate %zux%zu --data SOURCE` (docs/guides/emulation.md)",
                       model->name, trained.columns, trained.rows, geometry.columns, geometry.rows,
                       geometry.columns, geometry.rows, trained.columns, trained.rows);
    const bool differs = trained.columns != geometry.columns || trained.rows != geometry.rows ||
                         fabs(trained.spacing - geometry.spacing) > 1e-3;
    if (differs && !strcmp(kind, BR_ONNX_KIND))
        return br_fail(
            err, BR_INPUT,
            "%s is taken to be for a %zux%zu array with a spacing of %g wavelengths. If "
            "it was trained for this one, add ,array=%zux%zu,spacing=%g; else retrain it",
            model->name, trained.columns, trained.rows, trained.spacing, geometry.columns,
            geometry.rows, geometry.spacing);
    if (differs)
        return br_fail(err, BR_INPUT,
                       "%s is for a %zux%zu array with a spacing of %g wavelengths, but this one "
                       "is %zux%zu with %g; "
                       "train a model with --array %zux%zu --set spacing=%g",
                       model->name, trained.columns, trained.rows, trained.spacing,
                       geometry.columns, geometry.rows, geometry.spacing, geometry.columns,
                       geometry.rows, geometry.spacing);
    return BR_OK;
}
