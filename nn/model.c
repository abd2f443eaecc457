#include "nn/model.h"

#include <string.h>

#include "base/rng.h"
#include "nn/external.h"

static br_status allocate(const br_graph *graph, br_model **out, br_error *err)
{
    if (graph->error.status)
        return br_fail(err, BR_INPUT, "%s", graph->error.message);
    br_model *model = br_arena_object(sizeof *model, err);
    if (!model)
        return err->status;
    model->graph = *graph;
    model->weights = BR_NEW(&model->arena, float, br_graph_weights(graph));
    if (br_arena_check(&model->arena, err)) {
        br_model_destroy(model);
        return err->status;
    }
    *out = model;
    return BR_OK;
}

br_status br_model_create(const br_graph *graph, uint64_t seed, br_model **out, br_error *err)
{
    if (allocate(graph, out, err))
        return err->status;
    for (size_t node = 0; node < graph->count; node++) {
        br_weight_tensor tensors[BR_NODE_TENSORS];
        const size_t count = br_graph_tensors(graph, node, tensors);
        for (const br_weight_tensor *t = tensors; t < tensors + count; t++) {
            br_rng rng = br_rng_stream(seed, t->name);
            float *values = (*out)->weights + t->offset;
            for (size_t i = br_shape_size(t->shape); i-- > 0;)
                values[i] = t->centre + t->spread * (float)(2 * br_rng_uniform(&rng) - 1);
        }
    }
    return BR_OK;
}

br_status br_model_copy(const br_model *model, br_model **out, br_error *err)
{
    if (model->external)
        return br_fail(err, BR_INPUT, "a model that runs on ONNX Runtime has no layers to copy");
    if (allocate(&model->graph, out, err))
        return err->status;
    memcpy((*out)->weights, model->weights, br_graph_weights(&model->graph) * sizeof(float));
    return BR_OK;
}

void br_model_destroy(br_model *model)
{
    if (!model)
        return;
    br_external_release(model->external);
    br_arena_free(&model->arena);
}

float *br_model_tensor(const br_model *model, const char *name, br_weight_tensor *found)
{
    for (size_t node = 0; node < model->graph.count; node++) {
        const char *owner = model->graph.nodes[node].name;
        if (strncmp(name, owner, strlen(owner)) != 0)
            continue;
        br_weight_tensor tensors[BR_NODE_TENSORS];
        for (size_t i = br_graph_tensors(&model->graph, node, tensors); i-- > 0;) {
            if (strcmp(tensors[i].name, name) != 0)
                continue;
            if (found)
                *found = tensors[i];
            return model->weights + tensors[i].offset;
        }
    }
    return NULL;
}

size_t br_model_adopt(br_model *to, const br_model *from)
{
    size_t copied = 0;
    for (size_t node = 0; node < to->graph.count; node++) {
        br_weight_tensor tensors[BR_NODE_TENSORS], source;
        for (size_t i = br_graph_tensors(&to->graph, node, tensors); i-- > 0;) {
            const float *values = br_model_tensor(from, tensors[i].name, &source);
            if (!values || !br_shape_equal(source.shape, tensors[i].shape))
                continue;
            const size_t size = br_shape_size(source.shape);
            memcpy(to->weights + tensors[i].offset, values, size * sizeof(float));
            copied += size;
        }
    }
    return copied;
}
