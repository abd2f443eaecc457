/* Imports an ONNX graph node by node, as layers of nn. */
#include "methods/onnx/importer.h"

#include <string.h>

#include "methods/onnx/network.h"

#define OLDEST_OPSET 9
#define MOST_ACTIVATIONS BR_ONNX_MAX_VALUES /* of all the layers, for one sample */
#define MOST_MULTIPLY_ADDS ((size_t)1 << 34)

typedef struct {
    br_importer m;
    const br_onnx *file;
    json_t *readers; /* by name: how many nodes and outputs need the value */
    json_t *places;  /* by name: where the value is in `values` */
    br_value *values;
    size_t count;
} graph_import;

static const br_operator *find_operator(const br_onnx_node *node)
{
    static const br_operator *const tables[] = {br_layer_operators,      br_pointwise_operators,
                                                br_activation_operators, br_reduce_operators,
                                                br_layout_operators,     br_index_operators};
    for (size_t t = 0; t < BR_COUNT(tables) && !*node->domain; t++)
        for (const br_operator *op = tables[t]; op->name; op++)
            if (!strcmp(op->name, node->op))
                return op;
    return NULL;
}

static json_int_t readers_of(const graph_import *self, const char *name)
{
    return *name ? json_integer_value(json_object_get(self->readers, name)) : 0;
}

static void add_reader(graph_import *self, const char *name)
{
    json_object_set_new_nocheck(self->readers, name, json_integer(readers_of(self, name) + 1));
}

static bool is_needed(const graph_import *self, const br_onnx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (readers_of(self, node->outputs[i]))
            return true;
    return false;
}

/* Finds what the outputs depend on, and names all that is unsupported there in one message. */
static br_status survey(graph_import *self, br_error *err)
{
    const br_onnx *file = self->file;
    char unknown[256] = "", name[96];
    for (size_t i = 0; i < file->outputs.count; i++)
        add_reader(self, file->outputs.items[i].name);
    for (size_t n = file->node_count; n-- > 0;) {
        const br_onnx_node *node = &file->nodes[n];
        if (!is_needed(self, node))
            continue;
        for (size_t i = 0; i < node->input_count; i++)
            add_reader(self, node->inputs[i]);
        snprintf(name, sizeof name, " %.40s%s%.40s,", node->domain, *node->domain ? "." : "",
                 node->op);
        if (!find_operator(node) && !strstr(unknown, name))
            strncat(unknown, name, sizeof unknown - strlen(unknown) - 1);
    }
    if (*unknown)
        return br_fail(err, BR_INPUT, "unsupported operator:%.*s", (int)strlen(unknown) - 1,
                       unknown);
    return BR_OK;
}

static const br_value *find_value(const graph_import *self, const char *name)
{
    const json_t *place = json_object_get(self->places, name);
    return place ? &self->values[json_integer_value(place)] : NULL;
}

static void define(graph_import *self, const char *name, br_value value)
{
    br_onnx_shape *shape = &value.shape;
    memset(shape->dim + shape->rank, 0, (BR_MAX_RANK - shape->rank) * sizeof(size_t));
    if (br_onnx_size(*shape) > BR_ONNX_MAX_VALUES)
        br_refuse(&self->m, "its result is past the limit of 2^26 values");
    if (json_object_get(self->places, name))
        br_refuse(&self->m, "'%.100s' is defined twice", name);
    value.sole &= readers_of(self, name) == 1;
    self->values[self->count] = value;
    json_object_set_new_nocheck(self->places, name, json_integer((json_int_t)self->count++));
}

/* The first of two or more axes is the batch. */
static br_status add_input(graph_import *self, const br_onnx_tensor *port, br_error *err)
{
    br_value x = {port->shape, .integer = port->integer};
    const size_t first = x.shape.rank > 1, rank = x.shape.rank - first;
    if (first) {
        self->m.batch = br_max_size(self->m.batch, x.shape.dim[0]);
        self->m.open_batch |= !x.shape.dim[0];
        x.shape.dim[0] = 1;
    }
    if (!br_onnx_size(x.shape))
        return br_fail(err, BR_INPUT,
                       "input '%.100s': only the batch, the first of two or more axes, may have no "
                       "fixed length",
                       port->name);
    br_shape shape = {1, {br_onnx_size(x.shape)}};
    if (rank > 1 && rank <= BR_NN_MAX_RANK) {
        shape.rank = rank;
        memcpy(shape.dim, x.shape.dim + first, rank * sizeof(size_t));
    }
    x.node = br_nn_input(self->m.graph, NULL, shape);
    define(self, port->name, x);
    return BR_OK;
}

static br_value evaluate(br_importer *m)
{
    br_value operands[3];
    bool constant = m->op->fold && m->node->input_count == m->op->inputs;
    for (size_t i = 0; i < m->op->inputs; i++) {
        if (!br_optional_input(m, i))
            return br_refuse(m, "it lacks input %zu", i);
        constant = constant && (operands[i] = br_input(m, i)).constant;
    }
    if (m->output > 0 && strcmp(m->op->name, "Split") != 0)
        return br_refuse(m, "only its first output is supported");
    if (constant)
        return br_fold(m, m->op->fold, operands, m->op->inputs);
    if (!m->op->build)
        return br_refuse(m, "it is supported only on constants");
    br_value y = m->op->build(m);
    if (!y.constant && strncmp(m->op->name, "Cast", 4) != 0) /* the type follows the data's */
        y.integer |= m->op->inputs && br_input(m, !strcmp(m->op->name, "Where")).integer;
    return y;
}

static br_status add_node(graph_import *self, const br_onnx_node *node, br_error *err)
{
    br_importer *m = &self->m;
    const br_error *mistake = &m->graph->error;
    m->node = node;
    m->op = find_operator(node);
    m->inputs = BR_NEW(&m->arena, const br_value *, node->input_count);
    if (br_arena_check(&m->arena, err))
        return err->status;
    for (size_t i = 0; i < node->input_count; i++)
        if (json_object_get(self->places, node->inputs[i]))
            m->inputs[i] = find_value(self, node->inputs[i]);
        else if (*node->inputs[i])
            br_refuse(m, "nothing before it defines '%.100s'", node->inputs[i]);
    for (m->output = 0; m->output < node->output_count && !mistake->status; m->output++)
        if (readers_of(self, node->outputs[m->output]))
            define(self, node->outputs[m->output], evaluate(m));
    if (mistake->status)
        return br_fail(err, BR_INPUT, "operator %s, in node '%.100s': %s", node->op, node->name,
                       mistake->message);
    return BR_OK;
}

static br_status build(graph_import *self, br_error *err)
{
    const br_onnx *file = self->file;
    for (size_t i = 0; i < file->constants.count; i++) {
        const br_onnx_tensor *t = &file->constants.items[i];
        if (readers_of(self, t->name))
            define(self, t->name, (br_value){t->shape, t->values, .integer = t->integer});
    }
    /* Old exporters list the constants among the inputs too. */
    for (const br_onnx_tensor *t = file->inputs.items; t < file->inputs.items + file->inputs.count;
         t++)
        if (readers_of(self, t->name) && !json_object_get(self->places, t->name) &&
            add_input(self, t, err))
            return err->status;
    if (self->m.graph->error.status)
        return br_fail(err, BR_INPUT, "%s", self->m.graph->error.message);
    for (size_t n = 0; n < file->node_count; n++)
        if (is_needed(self, &file->nodes[n]) && add_node(self, &file->nodes[n], err))
            return err->status;
    for (size_t i = 0; i < file->outputs.count; i++) {
        const br_value *y = find_value(self, file->outputs.items[i].name);
        if (!y || y->constant || self->m.graph->nodes[y->node].shared)
            return br_fail(err, BR_INPUT, "output '%.100s' is not computed from an input",
                           file->outputs.items[i].name);
        br_nn_output(self->m.graph, y->node);
    }
    return file->outputs.count ? BR_OK : br_fail(err, BR_INPUT, "it has no output");
}

/* The kernels skip zeros and fold norms, which is right only beside finite weights. */
static bool has_finite_weights(const br_model *model)
{
    for (size_t n = 0; n < model->graph.count; n++) {
        br_weight_tensor parts[BR_NODE_TENSORS];
        if (model->graph.nodes[n].op == BR_OP_CONSTANT)
            continue;
        for (size_t k = br_graph_tensors(&model->graph, n, parts); k-- > 0;)
            for (size_t i = br_shape_size(parts[k].shape); i-- > 0;)
                if (!isfinite(model->weights[parts[k].offset + i]))
                    return false;
    }
    return true;
}

static br_status make_model(const br_importer *m, br_model **out, br_error *err)
{
    const br_graph *graph = m->graph;
    size_t activations = 0;
    for (size_t n = 0; n < graph->count; n++)
        activations += br_graph_size(graph, n);
    if (activations > MOST_ACTIVATIONS || graph->multiply_adds > MOST_MULTIPLY_ADDS ||
        br_graph_weights(graph) > BR_ONNX_MAX_VALUES)
        return br_fail(err, BR_INPUT,
                       "it is past the limits of 2^26 weights, 2^26 values in all its layers and "
                       "2^34 multiply-adds a sample");
    if (br_model_create(graph, 0, out, err))
        return err->status;
    for (size_t n = 0; n < graph->count; n++) {
        br_weight_tensor parts[BR_NODE_TENSORS];
        for (size_t k = br_graph_tensors(graph, n, parts); k-- > 0;)
            for (size_t i = br_shape_size(parts[k].shape); i-- > 0;)
                (*out)->weights[parts[k].offset + i] =
                    m->tensors[n][k] ? (float)m->tensors[n][k][i] : 0;
    }
    if (has_finite_weights(*out))
        return BR_OK;
    br_model_destroy(*out);
    *out = NULL;
    return br_fail(err, BR_INPUT, "a layer's weights are not all finite");
}

br_status br_onnx_import(const br_onnx *file, br_model **out, br_error *err)
{
    if (file->opset < OLDEST_OPSET)
        return br_fail(err, BR_INPUT, "its operator set is %ld; export it with %d or later",
                       file->opset, OLDEST_OPSET);
    graph_import self = {{.opset = file->opset, .batch = 1, .work_left = 2 * BR_ONNX_MAX_VALUES},
                         .file = file,
                         .readers = json_object(),
                         .places = json_object()};
    size_t values = file->constants.count + file->inputs.count;
    for (size_t n = 0; n < file->node_count; n++)
        values += file->nodes[n].output_count;
    self.m.graph = BR_NEW(&self.m.arena, br_graph, 1);
    self.values = BR_NEW(&self.m.arena, br_value, values);
    const bool failed = self.m.graph && self.values ? survey(&self, err) || build(&self, err) ||
                                                          make_model(&self.m, out, err)
                                                    : br_fail(err, BR_MEMORY, "out of memory");
    json_decref(self.readers);
    json_decref(self.places);
    br_arena_free(&self.m.arena);
    return failed ? err->status : BR_OK;
}
