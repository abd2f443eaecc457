/* ONNX files as plain data, on protobuf-c. methods/onnx/ interprets the operators. */
#ifndef BR_FORMATS_ONNX_ONNX_H
#define BR_FORMATS_ONNX_ONNX_H

#include <jansson.h>

#include "base/tensor.h"
#include "formats/file.h"

#define BR_ONNX_MAX_BYTES (256 * BR_MIB)
#define BR_ONNX_MAX_VALUES ((size_t)1 << 26) /* in all of a file's tensors */
#define BR_ONNX_MAX_NODES 20000

typedef struct {
    size_t rank;
    size_t dim[BR_MAX_RANK];
} br_onnx_shape;

/* A constant; or an attribute, which may hold a text instead; or, with no values, an input or
 * output, where an axis of length 0 is left open. */
typedef struct {
    const char *name;
    br_onnx_shape shape;
    bool integer;
    const double *values;
    const char *text;
} br_onnx_tensor;

typedef struct {
    size_t count;
    br_onnx_tensor *items;
} br_onnx_tensors;

typedef struct {
    const char *op, *name;
    const char *domain; /* empty for a standard operator */
    size_t input_count, output_count;
    char **inputs, **outputs; /* an empty name is one that is left out */
    br_onnx_tensors attributes;
} br_onnx_node;

/* All zeros is an empty model. */
typedef struct {
    br_arena arena;
    long opset;
    size_t node_count;
    br_onnx_node *nodes;
    br_onnx_tensors constants, inputs, outputs; /* outputs are read as names only */
    json_t *metadata;                           /* an object of strings */
} br_onnx;

/* The product of axes first..last-1, or more than BR_ONNX_MAX_VALUES where it would overflow. */
size_t br_onnx_span(br_onnx_shape shape, size_t first, size_t last);

static inline size_t br_onnx_size(br_onnx_shape shape)
{
    return br_onnx_span(shape, 0, shape.rank);
}

/* External data must lie in the model's folder or below it. Call br_onnx_free() even after a
 * failure. */
br_status br_onnx_read(const char *path, br_onnx *model, br_error *err);
void br_onnx_free(br_onnx *model);

/* A file as it is, with any operators and types, but with its external data inside. It sets only
 * the metadata of `model`, whose arena keeps the bytes. */
br_status br_onnx_read_whole(const char *path, br_onnx *model, void **bytes, size_t *size,
                             br_error *err);

/* Writes such bytes atomically, with these entries in their metadata. */
br_status br_onnx_write_whole(const char *path, const void *bytes, size_t size, json_t *metadata,
                              br_error *err);

/* Atomically, with float32 and int64 tensors inside the file. An attribute holds one number or a
 * list of integers. */
br_status br_onnx_write(const char *path, const br_onnx *model, br_error *err);

#endif
