/* Safetensors files: named tensors, and metadata whose values are strings. */
#ifndef BR_FORMATS_SAFETENSORS_H
#define BR_FORMATS_SAFETENSORS_H

#include "formats/json.h"
#include "formats/named.h"

/* All zeros is an empty file, which is safe to free. */
typedef struct {
    br_named_tensor *tensors;
    size_t count;
    const json_t *metadata; /* NULL if there is none; read it with br_json_string() */
    json_t *header;         /* owns the names and the metadata */
} br_safetensors;

br_status br_safetensors_read(const char *path, br_safetensors *out, br_error *err);
void br_safetensors_free(br_safetensors *file);

/* NULL if the file has no such tensor. */
br_tensor *br_safetensors_find(const br_safetensors *file, const char *name);

/* Writes atomically. `metadata` is NULL or an object of strings. The format lacks BR_C128. */
br_status br_safetensors_write(const char *path, const br_named_tensor *tensors, size_t count,
                               json_t *metadata, br_error *err);

#endif
