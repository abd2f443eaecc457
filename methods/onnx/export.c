/* nn's layers as ONNX operators. Every value gets a first axis: the batch, or 1 if it is shared. */
#include "methods/onnx/network.h"

#include <string.h>

#include "formats/onnx/codes.h"
#include "nn/window.h"

#define OPSET 17
#define MOST_PER_LAYER 8 /* operators, and constants */
#define MOST_ATTRIBUTES 5

typedef struct {
    br_onnx *file;
    const br_model *model;
    const char *names[BR_NN_MAX_NODES]; /* of each node's value */
    const br_node *node;                /* that is being exported */
    const char *x[BR_NODE_INPUTS];
} exporter;

/* Expands a list of doubles into two arguments: its count and its items. */
#define LIST(...) BR_COUNT(((double[]){__VA_ARGS__})), ((double[]){__VA_ARGS__})

static const char *new_name(exporter *e, const char *what)
{
    const size_t number = e->file->node_count + e->file->constants.count;
    const char *name = br_arena_printf(&e->file->arena, "%s/%s_%zu", e->node->name, what, number);
    return name ? name : "";
}

static const double *kept(exporter *e, size_t count, const double *values)
{
    double *copy = BR_NEW(&e->file->arena, double, count);
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

static const char *add_constant(exporter *e, br_onnx_tensor tensor)
{
    tensor.name = new_name(e, "constant");
    e->file->constants.items[e->file->constants.count++] = tensor;
    return tensor.name;
}

static const char *wholes(exporter *e, size_t count, const double *values)
{
    return add_constant(
        e, (br_onnx_tensor){.shape = {1, {count}}, .integer = true, kept(e, count, values)});
}

static const char *real(exporter *e, double value)
{
    return add_constant(e, (br_onnx_tensor){.values = kept(e, 1, &value)});
}

/* The shape with so many axes in all, the first of them `first` long. */
static br_onnx_shape led_by(size_t first, br_shape shape, size_t rank)
{
    br_onnx_shape whole = {rank, {first, 1, 1, 1, 1}};
    memcpy(whole.dim + rank - shape.rank, shape.dim, shape.rank * sizeof(size_t));
    return whole;
}

/* One of the node's weight tensors, in its own shape unless another is given. */
static const char *weights(exporter *e, size_t index, const br_onnx_shape *shape)
{
    const br_graph *graph = &e->model->graph;
    br_weight_tensor parts[BR_NODE_TENSORS];
    br_graph_tensors(graph, (size_t)(e->node - graph->nodes), parts);
    const br_shape own = parts[index].shape;
    double *values = BR_NEW(&e->file->arena, double, br_shape_size(own));
    for (size_t i = br_shape_size(own); values && i-- > 0;)
        values[i] = e->model->weights[parts[index].offset + i];
    return add_constant(
        e, (br_onnx_tensor){.shape = shape ? *shape : led_by(0, own, own.rank), .values = values});
}

/* Appends an operator and gives the name of its result. */
#define OP(e, op, ...)                                                                             \
    add_operator(e, op, BR_COUNT(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__})

static const char *add_operator(exporter *e, const char *op, size_t count, const char **inputs)
{
    br_arena *arena = &e->file->arena;
    const char *name = new_name(e, op);
    char **names = BR_NEW(arena, char *, count + 1);
    for (size_t i = 0; names && i <= count; i++)
        names[i] = (char *)(i ? inputs[i - 1] : name);
    e->file->nodes[e->file->node_count++] =
        (br_onnx_node){op,    name,
                       "",    count,
                       1,     names ? names + 1 : NULL,
                       names, {0, BR_NEW(arena, br_onnx_tensor, MOST_ATTRIBUTES)}};
    return name;
}

typedef enum { REAL, WHOLE, WHOLES } attribute_kind;

/* Of the last operator. */
static void set(exporter *e, const char *name, attribute_kind kind, size_t count,
                const double *values)
{
    br_onnx_tensors *all = &e->file->nodes[e->file->node_count - 1].attributes;
    if (all->items)
        all->items[all->count++] = (br_onnx_tensor){
            name, {kind == WHOLES, {count}}, kind != REAL, .values = kept(e, count, values)};
}

/* The integers first + sizes[i]. */
static double *as_numbers(double *out, size_t first, const size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (double)(first + sizes[i]);
    return out;
}

static const char *reshaped(exporter *e, const char *x, br_shape shape, size_t rank)
{
    double lengths[BR_MAX_RANK];
    const br_onnx_shape whole = led_by(0, shape, rank + 1); /* a 0 keeps the batch's length */
    return OP(e, "Reshape", x,
              wholes(e, whole.rank, as_numbers(lengths, 0, whole.dim, whole.rank)));
}

static br_shape shape_of_input(const exporter *e, size_t k)
{
    return e->model->graph.nodes[e->node->from[k]].shape;
}

/* Input k with as many axes as the result. */
static const char *aligned(exporter *e, size_t k)
{
    const br_shape shape = shape_of_input(e, k);
    const size_t rank = e->node->shape.rank;
    return shape.rank < rank ? reshaped(e, e->x[k], shape, rank) : e->x[k];
}

static const char *windowed(exporter *e)
{
    const br_node *node = e->node;
    const br_sweep sweep = br_node_sweep(node, shape_of_input(e, 0));
    const br_window *w = &sweep.window;
    const size_t axes = node->shape.rank - 1, skip = 2 - axes;
    const br_onnx_shape filters = {2 + axes,
                                   {node->ints[0], sweep.channels, w->kernel[skip], w->kernel[1]}};
    const char *y = node->op == BR_OP_CONV
                        ? OP(e, "Conv", e->x[0], weights(e, 0, &filters), weights(e, 1, NULL))
                        : OP(e, node->op == BR_OP_MAX_POOL ? "MaxPool" : "AveragePool", e->x[0]);
    double list[4];
    set(e, "kernel_shape", WHOLES, axes, as_numbers(list, 0, w->kernel + skip, axes));
    set(e, "strides", WHOLES, axes, as_numbers(list, 0, w->stride + skip, axes));
    as_numbers(list + axes, 0, w->after + skip, axes);
    set(e, "pads", WHOLES, 2 * axes, as_numbers(list, 0, w->before + skip, axes));
    if (node->op == BR_OP_CONV)
        set(e, "dilations", WHOLES, axes, as_numbers(list, 0, w->dilation + skip, axes));
    if (node->op == BR_OP_AVERAGE_POOL)
        set(e, "count_include_pad", WHOLE, LIST((double)node->ints[0]));
    return y;
}

/* Indices that wrap round need a gather. */
static const char *sliced(exporter *e)
{
    const size_t axis = e->node->ints[0], start = e->node->ints[1], count = e->node->ints[2];
    const size_t length = shape_of_input(e, 0).dim[axis];
    if (start + count <= length)
        return OP(e, "Slice", e->x[0], wholes(e, LIST((double)start)),
                  wholes(e, LIST((double)(start + count))), wholes(e, LIST((double)axis + 1)));
    double *indices = BR_NEW(&e->file->arena, double, count);
    for (size_t i = 0; indices && i < count; i++)
        indices[i] = (double)((start + i) % length);
    const char *y =
        OP(e, "Gather", e->x[0],
           add_constant(e, (br_onnx_tensor){"", {1, {count}}, true, .values = indices}));
    set(e, "axis", WHOLE, LIST((double)axis + 1));
    return y;
}

static const char *normalised(exporter *e)
{
    static const size_t counting[] = {0, 1, 2, 3};
    const size_t first = e->node->ints[0], count = e->node->shape.rank - first;
    double axes[BR_NN_MAX_RANK];
    const char *norm = OP(e, "ReduceL2", e->x[0]);
    set(e, "axes", WHOLES, count, as_numbers(axes, first + 1, counting, count));
    const char *scale = OP(e, "Mul", OP(e, "Max", norm, real(e, 1e-18)),
                           real(e, 1 / sqrt((double)e->node->reals[0])));
    return OP(e, "Div", e->x[0], scale);
}

/* A shared input gets the other's batch by adding zeros. */
static const char *joined(exporter *e)
{
    const br_node *all = e->model->graph.nodes;
    const double axis = (double)e->node->ints[0] + 1;
    for (size_t k = 0; k < 2 && !e->node->shared; k++)
        if (all[e->node->from[k]].shared) {
            const char *edge = OP(e, "Slice", e->x[!k], wholes(e, LIST(0)), wholes(e, LIST(1)),
                                  wholes(e, LIST(axis)));
            e->x[k] = OP(e, "Add", e->x[k], OP(e, "Mul", edge, real(e, 0)));
        }
    const char *y = OP(e, "Concat", e->x[0], e->x[1]);
    set(e, "axis", WHOLE, LIST(axis));
    return y;
}

/* The layers that are one operator with at most one attribute. NULL for any other. */
static const char *plain(exporter *e)
{
    static const char *const names[BR_OPS] = {[BR_OP_RELU] = "Relu",
                                              [BR_OP_SIGMOID] = "Sigmoid",
                                              [BR_OP_TANH] = "Tanh",
                                              [BR_OP_SIN] = "Sin",
                                              [BR_OP_COS] = "Cos",
                                              [BR_OP_EXP] = "Exp",
                                              [BR_OP_LOG] = "Log",
                                              [BR_OP_SQRT] = "Sqrt",
                                              [BR_OP_SOFTMAX] = "Softmax",
                                              [BR_OP_ADD] = "Add",
                                              [BR_OP_SUBTRACT] = "Sub",
                                              [BR_OP_MULTIPLY] = "Mul",
                                              [BR_OP_DIVIDE] = "Div",
                                              [BR_OP_POWER] = "Pow",
                                              [BR_OP_MAXIMUM] = "Max",
                                              [BR_OP_ATAN] = "Atan",
                                              [BR_OP_ERF] = "Erf",
                                              [BR_OP_SOFTPLUS] = "Softplus",
                                              [BR_OP_LEAKY_RELU] = "LeakyRelu",
                                              [BR_OP_TRANSPOSE] = "Transpose"};
    const br_node *node = e->node;
    const br_op op = node->op;
    if (!names[op])
        return NULL;
    const char *first = aligned(e, 0);
    const char *y =
        br_op_inputs(op) == 1 ? OP(e, names[op], first) : OP(e, names[op], first, aligned(e, 1));
    double order[BR_MAX_RANK] = {0};
    as_numbers(order + 1, 1, node->ints, node->shape.rank);
    if (op == BR_OP_TRANSPOSE)
        set(e, "perm", WHOLES, node->shape.rank + 1, order);
    if (op == BR_OP_LEAKY_RELU)
        set(e, "alpha", REAL, LIST(node->reals[0]));
    return y;
}

static const char *conditional(exporter *e)
{
    const char *a = aligned(e, 0), *b = aligned(e, 1);
    if (e->node->op == BR_OP_MASK) {
        const char *off = OP(e, "Equal", a, real(e, 0));
        return OP(e, "Where", off, real(e, -(double)INFINITY), b);
    }
    const char *y = OP(e, "Cast", OP(e, e->node->op == BR_OP_EQUAL ? "Equal" : "Greater", a, b));
    set(e, "to", WHOLE, LIST(BR_PB_FLOAT));
    return y;
}

static const char *layer(exporter *e)
{
    const br_node *node = e->node;
    const br_shape shape = node->shape;
    const br_onnx_shape single = led_by(1, shape, shape.rank + 1);
    const br_onnx_shape channels = {shape.rank, {shape.dim[0], 1, 1, 1}};
    const char *x = e->x[0];
    switch (node->op) {
    case BR_OP_PARAMETER:
    case BR_OP_CONSTANT:
        return weights(e, 0, &single);
    case BR_OP_DENSE:
        x = OP(e, "MatMul", x, weights(e, 0, NULL));
        return OP(e, "Add", x, weights(e, 1, NULL));
    case BR_OP_MATMUL: /* a vector is a matrix of one row */
        x = reshaped(e, x, shape_of_input(e, 0), br_max_size(shape.rank, 2));
        x = OP(e, "MatMul", x,
               reshaped(e, e->x[1], shape_of_input(e, 1), br_max_size(shape.rank, 2)));
        return reshaped(e, x, shape, shape.rank);
    case BR_OP_CONV:
    case BR_OP_MAX_POOL:
    case BR_OP_AVERAGE_POOL:
        return windowed(e);
    case BR_OP_BATCH_NORM:
        x = OP(e, "BatchNormalization", x, weights(e, 0, NULL), weights(e, 1, NULL),
               weights(e, 2, NULL), weights(e, 3, NULL));
        set(e, "epsilon", REAL, LIST(node->reals[0]));
        return x;
    case BR_OP_PRELU:
        return OP(e, "PRelu", x, weights(e, 0, &channels));
    case BR_OP_AFFINE:
        x = OP(e, "Mul", x, real(e, node->reals[0]));
        return OP(e, "Add", x, real(e, node->reals[1]));
    case BR_OP_GREATER:
    case BR_OP_EQUAL:
    case BR_OP_MASK:
        return conditional(e);
    case BR_OP_SUM:
        return OP(e, "ReduceSum", x, wholes(e, LIST((double)node->ints[0] + 1)));
    case BR_OP_RESHAPE:
        return reshaped(e, x, shape, shape.rank);
    case BR_OP_SLICE:
        return sliced(e);
    case BR_OP_CONCAT:
        return joined(e);
    case BR_OP_NORMALISE:
        return normalised(e);
    default:
        return plain(e);
    }
}

static void add_port(br_onnx_tensors *ports, const char *name, br_shape shape)
{
    ports->items[ports->count++] =
        (br_onnx_tensor){name, .shape = led_by(0, shape, shape.rank + 1)};
}

static br_status add_layers(exporter *e, br_error *err)
{
    const br_graph *graph = &e->model->graph;
    br_onnx *file = e->file;
    for (size_t n = 0; n < graph->count; n++) {
        e->node = &graph->nodes[n];
        for (size_t k = 0; k < br_op_inputs(e->node->op); k++)
            e->x[k] = e->names[e->node->from[k]];
        if (e->node->op == BR_OP_INPUT) {
            e->names[n] = br_arena_printf(&file->arena, "%s", e->node->name);
            add_port(&file->inputs, e->names[n], e->node->shape);
        } else if (!(e->names[n] = layer(e))) {
            return br_fail(err, BR_INPUT, "its layer '%s' (%s) has no ONNX operator", e->node->name,
                           br_op_name(e->node->op));
        }
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        const size_t n = graph->outputs[i];
        char *name = br_arena_printf(&file->arena, i ? "output_%zu" : "output", i);
        OP(e, "Identity", e->names[n]);
        char **result = file->nodes[file->node_count - 1].outputs;
        if (result)
            *result = name;
        add_port(&file->outputs, name, graph->nodes[n].shape);
    }
    return br_arena_check(&file->arena, err);
}

br_status br_onnx_export(const br_model *model, br_onnx *file, br_error *err)
{
    const size_t most = MOST_PER_LAYER * model->graph.count + BR_NN_MAX_PORTS;
    br_model *folded;
    file->opset = OPSET;
    file->nodes = BR_NEW(&file->arena, br_onnx_node, most);
    file->constants.items = BR_NEW(&file->arena, br_onnx_tensor, most);
    file->inputs.items = BR_NEW(&file->arena, br_onnx_tensor, BR_NN_MAX_PORTS);
    file->outputs.items = BR_NEW(&file->arena, br_onnx_tensor, BR_NN_MAX_PORTS);
    if (br_arena_check(&file->arena, err) || br_model_fold(model, &folded, err))
        return err->status;
    const br_status status = add_layers(&(exporter){.file = file, .model = folded}, err);
    br_model_destroy(folded);
    return status;
}
