/* New models from parts of an old one: extraction, and folding for inference. */
#include <stdlib.h>

#include "nn/layer.h"
#include "nn/layers.h"
#include "nn/model.h"

typedef struct {
    size_t same[BR_NN_MAX_NODES]; /* the node that replaces this one: itself or an earlier one */
    bool input[BR_NN_MAX_NODES];
    bool kept[BR_NN_MAX_NODES];
    const size_t *outputs;
    size_t output_count;
} selection;

static size_t resolve(const selection *s, size_t node)
{
    while (s->same[node] != node)
        node = s->same[node];
    return node;
}

/* Starts a selection with these inputs, and everything between them and the outputs. */
static void select_nodes(selection *s, const br_graph *graph, const size_t *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        s->input[inputs[i]] = s->kept[inputs[i]] = true;
    for (size_t i = 0; i < s->output_count; i++)
        s->kept[s->outputs[i]] = true;
    for (size_t n = graph->count; n-- > 0;) {
        s->same[n] = n;
        for (size_t k = 0; s->kept[n] && !s->input[n] && k < br_op_inputs(graph->nodes[n].op); k++)
            s->kept[graph->nodes[n].from[k]] = true;
    }
}

static void drop(selection *s, const br_graph *graph, size_t node)
{
    s->same[node] = graph->nodes[node].from[0];
    s->kept[node] = false;
}

static br_status rebuild(const br_model *model, const selection *s, br_model **out, br_error *err)
{
    br_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return br_fail(err, BR_MEMORY, "out of memory");
    size_t number[BR_NN_MAX_NODES] = {0};
    for (size_t n = 0; n < model->graph.count; n++) {
        br_node node = model->graph.nodes[n];
        if (!s->kept[n])
            continue;
        node.loss_weight = 0;
        for (size_t k = 0; k < br_op_inputs(node.op); k++)
            node.from[k] = number[resolve(s, node.from[k])];
        number[n] = s->input[n] ? br_nn_input(graph, node.name, node.shape)
                                : br_graph_add(graph, NULL, node);
    }
    for (size_t i = 0; i < s->output_count; i++)
        br_nn_output(graph, number[resolve(s, s->outputs[i])]);
    const br_status status = br_model_create(graph, 0, out, err);
    if (!status)
        br_model_adopt(*out, model);
    free(graph);
    return status;
}

br_status br_model_extract(const br_model *model, const size_t *inputs, size_t input_count,
                           const size_t *outputs, size_t output_count, br_model **out,
                           br_error *err)
{
    const br_graph *graph = &model->graph;
    if (model->external)
        return br_fail(err, BR_INPUT, "a model that runs on ONNX Runtime has no layers to take");
    for (size_t i = 0; i < input_count + output_count; i++)
        if ((i < input_count ? inputs[i] : outputs[i - input_count]) >= graph->count)
            return br_fail(err, BR_INPUT, "the network has only %zu nodes", graph->count);
    selection s = {.outputs = outputs, .output_count = output_count};
    select_nodes(&s, graph, inputs, input_count);
    for (size_t i = 0; i < graph->input_count; i++)
        if (s.kept[graph->inputs[i]] && !s.input[graph->inputs[i]])
            return br_fail(err, BR_INPUT, "the outputs also depend on the input '%s'",
                           graph->nodes[graph->inputs[i]].name);
    return rebuild(model, &s, out, err);
}

/* The one node that reads this one, or graph->count if there is none or it is an output. */
static size_t sole_reader(const selection *s, const br_graph *graph, size_t node)
{
    size_t reader = graph->count, readers = 0;
    for (size_t i = 0; i < s->output_count; i++)
        readers += resolve(s, s->outputs[i]) == node;
    for (size_t n = node + 1; n < graph->count; n++)
        for (size_t k = 0; s->kept[n] && k < br_op_inputs(graph->nodes[n].op); k++)
            if (resolve(s, graph->nodes[n].from[k]) == node)
                reader = n, readers++;
    return readers == 1 ? reader : graph->count;
}

/* Outside training, a batch norm is y = gain x + offset on each channel. */
static void norm_line(const br_model *model, const br_node *norm, size_t channel, float *gain,
                      float *offset)
{
    const size_t channels = norm->shape.dim[0];
    const float *scale = model->weights + norm->parameters, *shift = scale + channels;
    const float *mean = model->weights + model->graph.parameters + norm->fixed;
    *gain = scale[channel] / sqrtf(mean[channels + channel] + norm->reals[0]);
    *offset = shift[channel] - *gain * mean[channel];
}

static void fold_into_source(br_model *model, const br_node *norm, size_t source)
{
    br_weight_tensor tensors[BR_NODE_TENSORS];
    br_graph_tensors(&model->graph, source, tensors);
    float *weight = model->weights + tensors[0].offset, *bias = model->weights + tensors[1].offset;
    const size_t channels = norm->shape.dim[0], taps = br_shape_size(tensors[0].shape) / channels;
    const bool dense = model->graph.nodes[source].op == BR_OP_DENSE;
    for (size_t c = 0; c < channels; c++) {
        float gain, offset;
        norm_line(model, norm, c, &gain, &offset);
        for (size_t k = 0; k < taps; k++)
            weight[dense ? k * channels + c : c * taps + k] *= gain;
        bias[c] = gain * bias[c] + offset;
    }
}

/* The dense layer then reads the ReLU before the norm, whose zeros it can skip. */
static void fold_into_reader(br_model *model, const br_node *norm, const br_node *dense)
{
    const size_t channels = norm->shape.dim[0], units = dense->shape.dim[0];
    float *weight = model->weights + dense->parameters, *bias = weight + channels * units;
    for (size_t c = 0; c < channels; c++, weight += units) {
        float gain, offset;
        norm_line(model, norm, c, &gain, &offset);
        for (size_t j = 0; j < units; j++) {
            bias[j] += offset * weight[j];
            weight[j] *= gain;
        }
    }
}

static bool fold_norm(br_model *model, const selection *s, size_t n)
{
    const br_graph *graph = &model->graph;
    const br_node *norm = &graph->nodes[n];
    const size_t source = resolve(s, norm->from[0]), reader = sole_reader(s, graph, n);
    const bool flat = norm->shape.rank == 1;
    const br_op before = graph->nodes[source].op;
    if (before == (flat ? BR_OP_DENSE : BR_OP_CONV) && sole_reader(s, graph, source) == n)
        fold_into_source(model, norm, source);
    else if (flat && reader < graph->count && graph->nodes[reader].op == BR_OP_DENSE)
        fold_into_reader(model, norm, &graph->nodes[reader]);
    else
        return false;
    return true;
}

br_status br_model_fold(const br_model *model, br_model **out, br_error *err)
{
    const br_graph *graph = &model->graph;
    br_model *copy;
    if (br_model_copy(model, &copy, err))
        return err->status;
    selection s = {.outputs = graph->outputs, .output_count = graph->output_count};
    select_nodes(&s, graph, graph->inputs, graph->input_count);
    for (size_t n = 0; n < graph->count; n++)
        if (s.kept[n] && br_layers[graph->nodes[n].op]->training_only)
            drop(&s, graph, n);
    for (size_t n = 0; n < graph->count; n++)
        if (s.kept[n] && graph->nodes[n].op == BR_OP_BATCH_NORM && fold_norm(copy, &s, n))
            drop(&s, graph, n);
    const br_status status = rebuild(copy, &s, out, err);
    br_model_destroy(copy);
    return status;
}
