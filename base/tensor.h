/* An owned array of numbers in row-major order and the host's byte order. */
#ifndef BR_BASE_TENSOR_H
#define BR_BASE_TENSOR_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/numeric.h"

#define BR_MAX_RANK 8

typedef enum {
    BR_I8,
    BR_U8,
    BR_I16,
    BR_U16,
    BR_I32,
    BR_U32,
    BR_I64,
    BR_U64,
    BR_F32,
    BR_F64,
    BR_C64,
    BR_C128,
} br_dtype;

/* All zeros is an empty tensor, which is safe to free. */
typedef struct {
    br_dtype dtype;
    size_t rank;
    size_t shape[BR_MAX_RANK];
    void *data;
} br_tensor;

size_t br_dtype_size(br_dtype dtype);
bool br_dtype_is_complex(br_dtype dtype);

/* Allocates zeros. */
br_status br_tensor_create(br_dtype dtype, size_t rank, const size_t *shape, br_tensor *out,
                           br_error *err);
void br_tensor_free(br_tensor *tensor);

size_t br_tensor_count(const br_tensor *tensor);
size_t br_tensor_bytes(const br_tensor *tensor);

/* Entry `i` in row-major order, of any type. */
br_cd br_tensor_at(const br_tensor *tensor, size_t i);

/* Changes the type to BR_F32, BR_F64, BR_C64 or BR_C128. Complex to real is refused. */
br_status br_tensor_convert(br_tensor *tensor, br_dtype dtype, br_error *err);

#endif
