#include "formats/onnx/onnx.h"

#include <stdlib.h>
#include <string.h>

#include "formats/json.h"
#include "formats/onnx/codes.h"
#include "formats/onnx/external.h"

/* What parsing may take beyond twice the file's size. Two bytes of a file can ask for a message. */
#define PARSING_ALLOWANCE (128 * BR_MIB)
#define BLOCK_OVERHEAD 128

typedef struct {
    br_arena *arena;
    const char *path;
    size_t bytes_left, values_left;
    bool over_budget;
} onnx_reader;

size_t br_onnx_span(br_onnx_shape shape, size_t first, size_t last)
{
    size_t span = 1;
    for (size_t axis = first; axis < last; axis++)
        if (__builtin_mul_overflow(span, shape.dim[axis], &span) || span > BR_ONNX_MAX_VALUES)
            return BR_ONNX_MAX_VALUES + 1;
    return span;
}

static void *take(void *context, size_t size)
{
    onnx_reader *self = context;
    self->over_budget |= size + BLOCK_OVERHEAD > self->bytes_left;
    if (self->over_budget)
        return NULL;
    self->bytes_left -= size + BLOCK_OVERHEAD;
    return br_arena_alloc(self->arena, 1, size);
}

static void leave(void *context, void *block)
{
    (void)context, (void)block;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static br_status set_shape(br_onnx_shape *shape, size_t rank, const int64_t *dims, br_error *err)
{
    if (rank > BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "it has more than %d axes", BR_MAX_RANK);
    for (shape->rank = 0; shape->rank < rank; shape->rank++) {
        shape->dim[shape->rank] = (size_t)dims[shape->rank];
        if (shape->dim[shape->rank] > BR_ONNX_MAX_VALUES)
            return br_fail(err, BR_INPUT, "an axis is negative or longer than 2^26");
    }
    return BR_OK;
}

static br_status reserve(onnx_reader *self, size_t count, br_error *err)
{
    if (count > self->values_left)
        return br_fail(err, BR_INPUT, "the model is past the limit of 2^26 values");
    self->values_left -= count;
    return BR_OK;
}

static br_status widen(onnx_reader *self, br_dtype dtype, void *data, br_onnx_tensor *out,
                       br_error *err)
{
    const size_t count = br_onnx_size(out->shape);
    const br_tensor stored = {dtype, 1, {count}, data};
    double *values = BR_NEW(self->arena, double, count);
    for (size_t i = 0; values && i < count; i++)
        if (isnan(values[i] = creal(br_tensor_at(&stored, i))))
            return br_fail(err, BR_INPUT, "it holds a NaN");
    out->values = values;
    out->integer = dtype < BR_F32;
    return br_arena_check(self->arena, err);
}

static br_status dtype_of(int32_t code, br_dtype *dtype, br_error *err)
{
    static const struct {
        int32_t code;
        br_dtype dtype;
    } types[] = {{BR_PB_FLOAT, BR_F32}, {BR_PB_DOUBLE, BR_F64}, {BR_PB_INT64, BR_I64},
                 {BR_PB_INT32, BR_I32}, {BR_PB_INT8, BR_I8},    {BR_PB_UINT8, BR_U8},
                 {BR_PB_BOOL, BR_U8}};
    for (size_t i = 0; i < BR_COUNT(types); i++) {
        *dtype = types[i].dtype;
        if (types[i].code == code)
            return BR_OK;
    }
    return br_fail(err, BR_INPUT,
                   "its type, number %d, is not supported; export the model in float32, with "
                   "complex numbers as real and imaginary parts",
                   code);
}

static br_status read_tensor(onnx_reader *self, const Pb__Tensor *t, br_onnx_tensor *out,
                             br_error *err)
{
    br_dtype dtype;
    if (dtype_of(t->type, &dtype, err) || set_shape(&out->shape, t->n_dims, t->dims, err) ||
        reserve(self, br_onnx_size(out->shape), err))
        return err->status;
    const size_t count = br_onnx_size(out->shape), bytes = count * br_dtype_size(dtype);
    if (t->location) {
        br_tensor data = {0};
        const bool failed = br_tensor_create(dtype, 1, &count, &data, err) ||
                            br_onnx_read_external(self->path, t, data.data, bytes, err) ||
                            widen(self, dtype, data.data, out, err);
        br_tensor_free(&data);
        return failed ? err->status : BR_OK;
    }
    if (t->has_raw && t->raw.len == bytes)
        return widen(self, dtype, t->raw.data, out, err);
    if (dtype == BR_F32 && t->n_floats == count)
        return widen(self, dtype, t->floats, out, err);
    if (dtype == BR_F64 && t->n_doubles == count)
        return widen(self, dtype, t->doubles, out, err);
    if (dtype == BR_I64 && t->n_int64s == count)
        return widen(self, dtype, t->int64s, out, err);
    if (dtype < BR_I64 && t->n_int32s == count)
        return widen(self, BR_I32, t->int32s, out, err);
    return br_fail(err, BR_INPUT, "its values do not fill its shape");
}

/* One of another type, such as a subgraph, is left with neither values nor text. */
static br_status read_attribute(onnx_reader *self, Pb__Attribute *a, br_onnx_tensor *out,
                                br_error *err)
{
    *out = (br_onnx_tensor){or_empty(a->name), .text = a->text};
    switch (a->type) {
    case BR_PB_REAL:
        return widen(self, BR_F32, &a->real, out, err);
    case BR_PB_WHOLE:
        return widen(self, BR_I64, &a->whole, out, err);
    case BR_PB_REALS:
        out->shape = (br_onnx_shape){1, {a->n_reals}};
        return reserve(self, a->n_reals, err) ? err->status
                                              : widen(self, BR_F32, a->reals, out, err);
    case BR_PB_WHOLES:
        out->shape = (br_onnx_shape){1, {a->n_wholes}};
        return reserve(self, a->n_wholes, err) ? err->status
                                               : widen(self, BR_I64, a->wholes, out, err);
    default:
        return a->tensor ? read_tensor(self, a->tensor, out, err) : BR_OK;
    }
}

static br_onnx_tensors make_list(onnx_reader *self, size_t count)
{
    return (br_onnx_tensors){count, BR_NEW(self->arena, br_onnx_tensor, count)};
}

static const char *domain_of(const char *domain)
{
    return domain && strcmp(domain, "ai.onnx") != 0 ? domain : "";
}

static br_status read_node(onnx_reader *self, const Pb__Node *n, br_onnx_node *out, br_error *err)
{
    *out = (br_onnx_node){
        or_empty(n->op), or_empty(n->name), domain_of(n->domain), n->n_inputs,
        n->n_outputs,    n->inputs,         n->outputs,           make_list(self, n->n_attributes)};
    if (br_arena_check(self->arena, err))
        return err->status;
    for (size_t i = 0; i < n->n_attributes; i++)
        if (read_attribute(self, n->attributes[i], &out->attributes.items[i], err))
            return br_error_prefix(err, "node '%.100s'", out->name);
    return BR_OK;
}

static br_status read_input(const Pb__Port *port, br_onnx_tensor *out, br_error *err)
{
    const Pb__Shape *shape = port->type && port->type->tensor ? port->type->tensor->shape : NULL;
    int64_t dims[BR_MAX_RANK] = {0};
    br_dtype dtype;
    if (!shape)
        return br_fail(err, BR_INPUT, "it is not a tensor with a stated shape");
    for (size_t axis = 0; axis < shape->n_axes && axis < BR_MAX_RANK; axis++)
        dims[axis] = shape->axes[axis]->length < 0 ? 0 : shape->axes[axis]->length;
    if (dtype_of(port->type->tensor->type, &dtype, err))
        return err->status;
    out->integer = dtype < BR_F32;
    return set_shape(&out->shape, shape->n_axes, dims, err);
}

static br_status read_graph(onnx_reader *self, const Pb__Graph *graph, br_onnx *model,
                            br_error *err)
{
    if (graph->n_nodes > BR_ONNX_MAX_NODES)
        return br_fail(err, BR_INPUT, "its %zu nodes are past the limit of %d", graph->n_nodes,
                       BR_ONNX_MAX_NODES);
    model->node_count = graph->n_nodes;
    model->nodes = BR_NEW(self->arena, br_onnx_node, graph->n_nodes);
    model->constants = make_list(self, graph->n_constants);
    model->inputs = make_list(self, graph->n_inputs);
    model->outputs = make_list(self, graph->n_outputs);
    if (br_arena_check(self->arena, err))
        return err->status;
    for (size_t i = 0; i < graph->n_inputs; i++) {
        br_onnx_tensor *input = &model->inputs.items[i];
        input->name = or_empty(graph->inputs[i]->name);
        if (read_input(graph->inputs[i], input, err))
            return br_error_prefix(err, "input '%.100s'", input->name);
    }
    for (size_t i = 0; i < graph->n_outputs; i++)
        model->outputs.items[i].name = or_empty(graph->outputs[i]->name);
    for (size_t i = 0; i < graph->n_constants; i++) {
        br_onnx_tensor *constant = &model->constants.items[i];
        constant->name = or_empty(graph->constants[i]->name);
        if (read_tensor(self, graph->constants[i], constant, err))
            return br_error_prefix(err, "tensor '%.100s'", constant->name);
    }
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (read_node(self, graph->nodes[i], &model->nodes[i], err))
            return err->status;
    return BR_OK;
}

static br_status unpack(onnx_reader *self, const char *bytes, size_t size, br_onnx *model,
                        Pb__Model **out, br_error *err)
{
    self->bytes_left = 2 * size + PARSING_ALLOWANCE;
    const Pb__Model *file = *out =
        pb__model__unpack(&(ProtobufCAllocator){take, leave, self}, size, (const uint8_t *)bytes);
    if (self->over_budget)
        return br_fail(err, BR_INPUT, "it has more parts than a model within the limits");
    for (size_t i = 0; file && i < file->n_sets; i++)
        if (!*domain_of(file->sets[i]->domain))
            model->opset = file->sets[i]->version;
    if (!file || !file->graph || !model->opset)
        return br_fail(err, BR_INPUT, "it is not an ONNX model, or it is damaged or cut short");
    model->metadata = json_object();
    for (size_t i = 0; i < file->n_metadata; i++)
        json_object_set_new(model->metadata, or_empty(file->metadata[i]->key),
                            br_json_text(file->metadata[i]->value));
    return BR_OK;
}

static br_status parse(onnx_reader *self, const char *path, br_onnx *model, Pb__Model **file,
                       br_error *err)
{
    char *bytes;
    size_t size;
    *model = (br_onnx){0};
    *self = (onnx_reader){&model->arena, path, .values_left = BR_ONNX_MAX_VALUES};
    if (br_file_read(path, BR_ONNX_MAX_BYTES, &bytes, &size, err))
        return err->status;
    const br_status status = unpack(self, bytes, size, model, file, err);
    free(bytes);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}

br_status br_onnx_read(const char *path, br_onnx *model, br_error *err)
{
    onnx_reader self;
    Pb__Model *file = NULL;
    if (parse(&self, path, model, &file, err) || !file)
        return err->status;
    return read_graph(&self, file->graph, model, err) ? br_error_prefix(err, "%s", path) : BR_OK;
}

static br_status bring_inside(onnx_reader *self, Pb__Tensor *t, br_error *err)
{
    br_dtype dtype = BR_U8;
    br_onnx_shape shape = {0};
    if (!t || !t->location)
        return BR_OK;
    size_t size = br_onnx_external_size(t);
    if (!size && (dtype_of(t->type, &dtype, err) || set_shape(&shape, t->n_dims, t->dims, err)))
        return err->status;
    size = size ? size : br_onnx_size(shape) * br_dtype_size(dtype);
    if (size > self->bytes_left)
        return br_fail(err, BR_INPUT, "its external data is past the limit of 256 MiB");
    self->bytes_left -= size;
    t->raw = (ProtobufCBinaryData){size, BR_NEW(self->arena, uint8_t, size)};
    if (br_arena_check(self->arena, err) ||
        br_onnx_read_external(self->path, t, t->raw.data, size, err))
        return br_error_prefix(err, "tensor '%.100s'", or_empty(t->name));
    t->has_raw = true;
    t->has_location = false;
    t->n_external = 0;
    return BR_OK;
}

/* protobuf-c keeps the fields that the schema leaves out. */
br_status br_onnx_read_whole(const char *path, br_onnx *model, void **bytes, size_t *size,
                             br_error *err)
{
    onnx_reader self;
    Pb__Model *file = NULL;
    if (parse(&self, path, model, &file, err) || !file)
        return err->status;
    const Pb__Graph *graph = file->graph;
    self.bytes_left = BR_ONNX_MAX_BYTES;
    for (size_t i = 0; i < graph->n_constants; i++)
        if (bring_inside(&self, graph->constants[i], err))
            return br_error_prefix(err, "%s", path);
    for (size_t i = 0; i < graph->n_nodes; i++)
        for (size_t k = 0; k < graph->nodes[i]->n_attributes; k++)
            if (bring_inside(&self, graph->nodes[i]->attributes[k]->tensor, err))
                return br_error_prefix(err, "%s", path);
    *bytes = BR_NEW(self.arena, uint8_t, pb__model__get_packed_size(file));
    if (br_arena_check(self.arena, err))
        return err->status;
    *size = pb__model__pack(file, *bytes);
    return BR_OK;
}

void br_onnx_free(br_onnx *model)
{
    json_decref(model->metadata);
    br_arena_free(&model->arena);
    *model = (br_onnx){0};
}
