/* After an allocation has failed, these functions leave NULLs, and the arena reports it. */
#include "formats/onnx/codes.h"
#include "formats/onnx/onnx.h"
#include "schema.pb-c.h"

#define IR_VERSION 8

/* A message with its defaults, or NULL. */
static void *message(br_arena *arena, const ProtobufCMessageDescriptor *kind)
{
    void *made = br_arena_alloc(arena, 1, kind->sizeof_message);
    if (made)
        protobuf_c_message_init(kind, made);
    return made;
}

/* A list of such messages. Sets its length, which is 0 after a failure. */
static void *messages(br_arena *arena, const ProtobufCMessageDescriptor *kind, size_t count,
                      size_t *length)
{
    void **list = BR_NEW(arena, void *, count);
    for (size_t i = 0; list && i < count; i++)
        list[i] = message(arena, kind);
    *length = arena->failed ? 0 : count;
    return list;
}

static int64_t *as_wholes(br_arena *arena, const br_onnx_tensor *from, size_t *count)
{
    *count = br_onnx_size(from->shape);
    int64_t *wholes = BR_NEW(arena, int64_t, *count);
    for (size_t i = 0; wholes && i < *count; i++)
        wholes[i] = (int64_t)from->values[i];
    return wholes;
}

static void fill_tensor(br_arena *arena, const br_onnx_tensor *from, Pb__Tensor *to)
{
    size_t count = br_onnx_size(from->shape);
    to->name = (char *)from->name;
    to->n_dims = from->shape.rank;
    to->dims = BR_NEW(arena, int64_t, to->n_dims);
    for (size_t axis = 0; to->dims && axis < to->n_dims; axis++)
        to->dims[axis] = (int64_t)from->shape.dim[axis];
    to->has_type = to->has_raw = true;
    to->type = from->integer ? BR_PB_INT64 : BR_PB_FLOAT;
    if (from->integer) {
        to->raw.data = (uint8_t *)as_wholes(arena, from, &count);
        to->raw.len = count * sizeof(int64_t);
        return;
    }
    float *floats = BR_NEW(arena, float, count);
    for (size_t i = 0; floats && i < count; i++)
        floats[i] = (float)from->values[i];
    to->raw = (ProtobufCBinaryData){count * sizeof *floats, (uint8_t *)floats};
}

static void fill_attribute(br_arena *arena, const br_onnx_tensor *from, Pb__Attribute *to)
{
    to->name = (char *)from->name;
    to->has_type = true;
    if (from->shape.rank) {
        to->type = BR_PB_WHOLES;
        to->wholes = as_wholes(arena, from, &to->n_wholes);
    } else if (from->integer) {
        to->type = BR_PB_WHOLE;
        to->has_whole = true;
        to->whole = (int64_t)from->values[0];
    } else {
        to->type = BR_PB_REAL;
        to->has_real = true;
        to->real = (float)from->values[0];
    }
}

static void fill_node(br_arena *arena, const br_onnx_node *from, Pb__Node *to)
{
    to->op = (char *)from->op;
    to->name = (char *)from->name;
    to->n_inputs = from->input_count;
    to->inputs = from->inputs;
    to->n_outputs = from->output_count;
    to->outputs = from->outputs;
    to->attributes =
        messages(arena, &pb__attribute__descriptor, from->attributes.count, &to->n_attributes);
    for (size_t i = 0; i < to->n_attributes; i++)
        fill_attribute(arena, &from->attributes.items[i], to->attributes[i]);
}

static void fill_port(br_arena *arena, const br_onnx_tensor *from, Pb__Port *to)
{
    Pb__TensorType *tensor = message(arena, &pb__tensor_type__descriptor);
    Pb__Shape *shape = message(arena, &pb__shape__descriptor);
    to->name = (char *)from->name;
    to->type = message(arena, &pb__type__descriptor);
    if (arena->failed)
        return;
    to->type->tensor = tensor;
    tensor->has_type = true;
    tensor->type = BR_PB_FLOAT;
    tensor->shape = shape;
    shape->axes = messages(arena, &pb__axis__descriptor, from->shape.rank, &shape->n_axes);
    for (size_t i = 0; i < shape->n_axes; i++) {
        shape->axes[i]->length = (int64_t)from->shape.dim[i];
        shape->axes[i]->has_length = from->shape.dim[i] > 0;
        shape->axes[i]->symbol = from->shape.dim[i] ? NULL : "batch";
    }
}

static Pb__Port **ports(br_arena *arena, br_onnx_tensors from, size_t *length)
{
    Pb__Port **list = messages(arena, &pb__port__descriptor, from.count, length);
    for (size_t i = 0; i < *length; i++)
        fill_port(arena, &from.items[i], list[i]);
    return list;
}

static void fill_graph(br_arena *arena, const br_onnx *from, Pb__Graph *to)
{
    to->name = "network";
    to->nodes = messages(arena, &pb__node__descriptor, from->node_count, &to->n_nodes);
    for (size_t i = 0; i < to->n_nodes; i++)
        fill_node(arena, &from->nodes[i], to->nodes[i]);
    to->constants =
        messages(arena, &pb__tensor__descriptor, from->constants.count, &to->n_constants);
    for (size_t i = 0; i < to->n_constants; i++)
        fill_tensor(arena, &from->constants.items[i], to->constants[i]);
    to->inputs = ports(arena, from->inputs, &to->n_inputs);
    to->outputs = ports(arena, from->outputs, &to->n_outputs);
}

static void fill_metadata(br_arena *arena, json_t *from, Pb__Model *to)
{
    to->metadata = messages(arena, &pb__entry__descriptor, json_object_size(from), &to->n_metadata);
    void *at = json_object_iter(from);
    for (size_t i = 0; i < to->n_metadata; i++, at = json_object_iter_next(from, at)) {
        to->metadata[i]->key = (char *)json_object_iter_key(at);
        to->metadata[i]->value = (char *)json_string_value(json_object_iter_value(at));
    }
}

/* Frees the arena. */
static br_status pack(const char *path, const Pb__Model *file, br_arena *arena, br_error *err)
{
    uint8_t *bytes = BR_NEW(arena, uint8_t, arena->failed ? 0 : pb__model__get_packed_size(file));
    const bool failed =
        br_arena_check(arena, err) || br_file_write(path, bytes, pb__model__pack(file, bytes), err);
    br_arena_free(arena);
    return failed ? err->status : BR_OK;
}

br_status br_onnx_write(const char *path, const br_onnx *model, br_error *err)
{
    br_arena arena = {0};
    Pb__Model file = PB__MODEL__INIT;
    Pb__Graph graph = PB__GRAPH__INIT;
    Pb__OperatorSet set = PB__OPERATOR_SET__INIT, *sets = &set;
    set.domain = "";
    set.has_version = file.has_ir_version = true;
    set.version = model->opset;
    file.ir_version = IR_VERSION;
    file.producer = "beamrig";
    file.graph = &graph;
    file.n_sets = 1;
    file.sets = &sets;
    fill_graph(&arena, model, &graph);
    fill_metadata(&arena, model->metadata, &file);
    return pack(path, &file, &arena, err);
}

br_status br_onnx_write_whole(const char *path, const void *bytes, size_t size, json_t *metadata,
                              br_error *err)
{
    Pb__Model *read = pb__model__unpack(NULL, size, bytes);
    if (!read)
        return br_fail(err, BR_INPUT, "the ONNX model inside it is damaged");
    br_arena arena = {0};
    Pb__Model file = *read;
    json_t *all = json_object();
    for (size_t i = 0; i < file.n_metadata; i++)
        json_object_set_new(all, file.metadata[i]->key, json_string(file.metadata[i]->value));
    json_object_update(all, metadata);
    fill_metadata(&arena, all, &file);
    const br_status status = pack(path, &file, &arena, err);
    json_decref(all);
    pb__model__free_unpacked(read, NULL);
    return status;
}
