#include "base/tensor.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/numeric.h"

size_t br_dtype_size(br_dtype dtype)
{
    static const size_t sizes[] = {
        [BR_I8] = 1,  [BR_U8] = 1,  [BR_I16] = 2, [BR_U16] = 2, [BR_I32] = 4, [BR_U32] = 4,
        [BR_I64] = 8, [BR_U64] = 8, [BR_F32] = 4, [BR_F64] = 8, [BR_C64] = 8, [BR_C128] = 16,
    };
    return sizes[dtype];
}

bool br_dtype_is_complex(br_dtype dtype)
{
    return dtype == BR_C64 || dtype == BR_C128;
}

br_status br_tensor_create(br_dtype dtype, size_t rank, const size_t *shape, br_tensor *out,
                           br_error *err)
{
    if (rank > BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "%zu dimensions are past the limit of %d", rank, BR_MAX_RANK);
    br_tensor tensor = {.dtype = dtype, .rank = rank};
    size_t bytes = br_dtype_size(dtype);
    for (size_t axis = 0; axis < rank; axis++) {
        tensor.shape[axis] = shape[axis];
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes))
            return br_fail(err, BR_INPUT, "the array's size overflows");
    }
    tensor.data = calloc(1, br_max_size(bytes, 1));
    if (!tensor.data)
        return br_fail(err, BR_MEMORY, "out of memory for an array of %zu bytes", bytes);
    br_prefer_huge_pages(tensor.data, bytes);
    *out = tensor;
    return BR_OK;
}

void br_tensor_free(br_tensor *tensor)
{
    free(tensor->data);
    *tensor = (br_tensor){0};
}

size_t br_tensor_count(const br_tensor *tensor)
{
    size_t count = tensor->data ? 1 : 0;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        count *= tensor->shape[axis];
    return count;
}

size_t br_tensor_bytes(const br_tensor *tensor)
{
    return br_tensor_count(tensor) * br_dtype_size(tensor->dtype);
}

br_cd br_tensor_at(const br_tensor *tensor, size_t i)
{
    const void *data = tensor->data;
    switch (tensor->dtype) {
    case BR_I8:
        return ((const int8_t *)data)[i];
    case BR_U8:
        return ((const uint8_t *)data)[i];
    case BR_I16:
        return ((const int16_t *)data)[i];
    case BR_U16:
        return ((const uint16_t *)data)[i];
    case BR_I32:
        return ((const int32_t *)data)[i];
    case BR_U32:
        return ((const uint32_t *)data)[i];
    case BR_I64:
        return (double)((const int64_t *)data)[i];
    case BR_U64:
        return (double)((const uint64_t *)data)[i];
    case BR_F32:
        return ((const float *)data)[i];
    case BR_F64:
        return ((const double *)data)[i];
    case BR_C64:
        return ((const br_cf *)data)[i];
    default:
        return ((const br_cd *)data)[i];
    }
}

static void store(br_dtype dtype, void *data, size_t i, br_cd value)
{
    if (dtype == BR_F32)
        ((float *)data)[i] = (float)creal(value);
    else if (dtype == BR_F64)
        ((double *)data)[i] = creal(value);
    else if (dtype == BR_C64)
        ((br_cf *)data)[i] = (br_cf)value;
    else
        ((br_cd *)data)[i] = value;
}

BR_VECTORIZED static void narrow(const double *from, size_t count, float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i];
}

br_status br_tensor_convert(br_tensor *tensor, br_dtype dtype, br_error *err)
{
    if (tensor->dtype == dtype)
        return BR_OK;
    if (dtype < BR_F32)
        return br_fail(err, BR_INPUT, "an array cannot be converted to integers");
    if (br_dtype_is_complex(tensor->dtype) && !br_dtype_is_complex(dtype))
        return br_fail(err, BR_INPUT, "the array is complex where real numbers are needed");
    br_tensor converted;
    const br_status status = br_tensor_create(dtype, tensor->rank, tensor->shape, &converted, err);
    if (status)
        return status;
    const bool halves = (tensor->dtype == BR_F64 && dtype == BR_F32) ||
                        (tensor->dtype == BR_C128 && dtype == BR_C64);
    if (halves) /* as most files need */
        narrow(tensor->data, br_tensor_bytes(tensor) / sizeof(double), converted.data);
    for (size_t i = 0, count = halves ? 0 : br_tensor_count(tensor); i < count; i++)
        store(dtype, converted.data, i, br_tensor_at(tensor, i));
    br_tensor_free(tensor);
    *tensor = converted;
    return BR_OK;
}
