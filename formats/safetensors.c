#include "formats/safetensors.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/file.h"
#include "formats/layout.h"

#define METADATA_KEY "__metadata__"

static const char *const type_names[] = {
    [BR_I8] = "I8",   [BR_U8] = "U8",   [BR_I16] = "I16", [BR_U16] = "U16",
    [BR_I32] = "I32", [BR_U32] = "U32", [BR_I64] = "I64", [BR_U64] = "U64",
    [BR_F32] = "F32", [BR_F64] = "F64", [BR_C64] = "C64",
};

static br_status set_type(br_layout *layout, const char *name, br_error *err)
{
    if (!strcmp(name, "F16") || !strcmp(name, "BOOL"))
        return br_layout_set_type(layout, *name == 'F' ? "f2" : "b1", err);
    for (size_t dtype = 0; dtype < BR_COUNT(type_names); dtype++)
        if (!strcmp(name, type_names[dtype]))
            return br_layout_set_type(layout, br_numpy_code((br_dtype)dtype), err);
    return br_fail(err, BR_INPUT, "type '%s' is not supported", name);
}

/* `unread` keeps tensors that overlap from taking more memory than the file holds. */
static br_status decode_tensor(json_t *entry, const char *data, size_t size, size_t *unread,
                               br_tensor *out, br_error *err)
{
    const char *type;
    json_t *shape;
    json_int_t begin, end;
    if (json_unpack(entry, "{s:s, s:o, s:[II]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &begin, &end) ||
        !json_is_array(shape) || json_array_size(shape) > BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "its header entry is malformed");
    if (begin < 0 || end < begin || (size_t)end > size || (size_t)(end - begin) > *unread)
        return br_fail(err, BR_INPUT, "its data lies outside the file, which may be cut short");
    *unread -= (size_t)(end - begin);
    br_layout layout = {.rank = json_array_size(shape)};
    for (size_t axis = 0; axis < layout.rank; axis++)
        layout.shape[axis] = (size_t)json_integer_value(json_array_get(shape, axis));
    if (set_type(&layout, type, err))
        return err->status;
    return br_layout_decode(&layout, data + begin, (size_t)(end - begin), out, err);
}

static br_status decode(const char *data, size_t size, br_safetensors *file, br_error *err)
{
    uint64_t length = UINT64_MAX;
    if (size >= sizeof length)
        memcpy(&length, data, sizeof length);
    if (length <= 16 * BR_MIB && length + sizeof length <= size &&
        br_json_parse(data + sizeof length, length, JSON_REJECT_DUPLICATES, "its header",
                      &file->header, err))
        return br_error_prefix(err, "not a safetensors file");
    if (!json_is_object(file->header))
        return br_fail(err, BR_INPUT, "not a safetensors file");
    file->metadata = json_object_get(file->header, METADATA_KEY);
    file->tensors = calloc(json_object_size(file->header) + 1, sizeof *file->tensors);
    if (!file->tensors)
        return br_fail(err, BR_MEMORY, "out of memory");
    const size_t start = sizeof length + length;
    size_t unread = size - start;
    const char *name;
    json_t *entry;
    json_object_foreach (file->header, name, entry) {
        if (entry == file->metadata)
            continue;
        br_named_tensor *next = &file->tensors[file->count++];
        next->name = name;
        if (decode_tensor(entry, data + start, size - start, &unread, &next->tensor, err))
            return br_error_prefix(err, "tensor '%s'", name);
    }
    return BR_OK;
}

br_status br_safetensors_read(const char *path, br_safetensors *out, br_error *err)
{
    char *data;
    size_t size;
    *out = (br_safetensors){0};
    if (br_file_read(path, 2 * BR_GIB, &data, &size, err))
        return err->status;
    const br_status status = decode(data, size, out, err);
    free(data);
    if (status) {
        br_safetensors_free(out);
        br_error_prefix(err, "%s", path);
    }
    return status;
}

void br_safetensors_free(br_safetensors *file)
{
    for (size_t i = 0; i < file->count; i++)
        br_tensor_free(&file->tensors[i].tensor);
    free(file->tensors);
    json_decref(file->header);
    *file = (br_safetensors){0};
}

br_tensor *br_safetensors_find(const br_safetensors *file, const char *name)
{
    for (size_t i = 0; i < file->count; i++)
        if (!strcmp(file->tensors[i].name, name))
            return &file->tensors[i].tensor;
    return NULL;
}

/* NULL if out of memory. */
static char *format_header(const br_named_tensor *tensors, size_t count, json_t *metadata)
{
    json_t *header = json_pack("{s:O*}", METADATA_KEY, metadata);
    int failed = 0;
    for (size_t i = 0, begin = 0; i < count; i++) {
        const br_tensor *tensor = &tensors[i].tensor;
        const size_t end = begin + br_tensor_bytes(tensor);
        json_t *shape = json_array();
        for (size_t axis = 0; axis < tensor->rank; axis++)
            failed |= json_array_append_new(shape, json_integer((json_int_t)tensor->shape[axis]));
        json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", type_names[tensor->dtype], "shape",
                                  shape, "data_offsets", (json_int_t)begin, (json_int_t)end);
        failed |= json_object_set_new(header, tensors[i].name, entry);
        begin = end;
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

br_status br_safetensors_write(const char *path, const br_named_tensor *tensors, size_t count,
                               json_t *metadata, br_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (tensors[i].tensor.dtype == BR_C128)
            return br_fail(err, BR_INPUT, "%s: safetensors cannot hold complex doubles", path);
    char *header = format_header(tensors, count, metadata);
    if (!header)
        return br_fail(err, BR_MEMORY, "out of memory while writing %s", path);
    br_output output;
    br_status status = br_output_open(path, &output, err);
    if (!status) {
        const uint64_t length = (strlen(header) + 7) / 8 * 8; /* aligns the data */
        fwrite(&length, sizeof length, 1, output.stream);
        fprintf(output.stream, "%-*s", (int)length, header);
        for (size_t i = 0; i < count; i++)
            if (tensors[i].tensor.data)
                fwrite(tensors[i].tensor.data, 1, br_tensor_bytes(&tensors[i].tensor),
                       output.stream);
        status = br_output_commit(&output, err);
    }
    free(header);
    return status;
}
