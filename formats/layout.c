#include "formats/layout.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/numeric.h"
#include "formats/file.h"

#define MAX_INFLATED_BYTES (8 * BR_GIB)
#define MAX_RATIO 1040      /* deflate itself cannot pass 1032 */
#define MAX_LARGE_RATIO 900 /* which only an array of nearly all one value passes */
#define LARGE_BYTES (256 * BR_MIB)

static const char *const numpy_codes[] = {
    [BR_I8] = "|i1",  [BR_U8] = "|u1",  [BR_I16] = "<i2", [BR_U16] = "<u2",
    [BR_I32] = "<i4", [BR_U32] = "<u4", [BR_I64] = "<i8", [BR_U64] = "<u8",
    [BR_F32] = "<f4", [BR_F64] = "<f8", [BR_C64] = "<c8", [BR_C128] = "<c16",
};

const char *br_numpy_code(br_dtype dtype)
{
    return numpy_codes[dtype];
}

br_status br_layout_set_type(br_layout *layout, const char *code, br_error *err)
{
    const char *kind = *code && strchr("<>|=", *code) ? code + 1 : code;
    layout->big_endian = *code == '>';
    layout->half = !strcmp(kind, "f2");
    if (layout->half || !strcmp(kind, "b1"))
        kind = layout->half ? "u2" : "u1";
    for (size_t dtype = 0; dtype < BR_COUNT(numpy_codes); dtype++) {
        if (!strcmp(kind, numpy_codes[dtype] + 1)) {
            layout->dtype = (br_dtype)dtype;
            return BR_OK;
        }
    }
    layout->not_numbers = *kind && strchr("OSUVMm", *kind);
    return br_fail(
        err, BR_INPUT,
        "the array holds %s ('%.20s'), not plain numbers; save the numbers alone, as floats",
        *kind == 'O' ? "Python objects" : "an unsupported type", code);
}

br_dtype br_complex_dtype(br_dtype part)
{
    return part == BR_F32 || br_dtype_size(part) <= 2 ? BR_C64 : BR_C128;
}

br_dtype br_part_dtype(br_dtype dtype)
{
    return dtype == BR_C64 ? BR_F32 : dtype == BR_C128 ? BR_F64 : dtype;
}

bool br_names_parts(const char *first, const char *second)
{
    static const char *const pairs[][2] = {
        {"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}, {"i", "q"}};
    for (size_t i = 0; i < BR_COUNT(pairs); i++)
        if (!strcasecmp(first, pairs[i][0]) && !strcasecmp(second, pairs[i][1]))
            return true;
    return false;
}

size_t br_layout_bytes(const br_layout *layout)
{
    size_t bytes = br_dtype_size(layout->dtype);
    for (size_t axis = 0; axis < layout->rank; axis++)
        if (__builtin_mul_overflow(bytes, layout->shape[axis], &bytes))
            return SIZE_MAX;
    return bytes;
}

br_status br_check_inflated(size_t bytes, size_t narrowing, size_t file_size, br_error *err)
{
    if (bytes <= MAX_INFLATED_BYTES && bytes / narrowing / MAX_RATIO <= file_size &&
        (bytes <= LARGE_BYTES || bytes / MAX_LARGE_RATIO <= file_size))
        return BR_OK;
    return br_fail(
        err, BR_INPUT,
        "it claims %zu MiB in a file of %zu bytes, past the limit of %zu GiB or %d times "
        "the file's size",
        bytes / BR_MIB, file_size, MAX_INFLATED_BYTES / BR_GIB, MAX_LARGE_RATIO);
}

void br_swap_bytes(void *data, size_t size, size_t width)
{
    for (uint8_t *word = data; size >= width; word += width, size -= width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            const uint8_t byte = word[low];
            word[low] = word[high];
            word[high] = byte;
        }
    }
}

/* The first axis is contiguous in `from`, so a few of its entries are moved together. */
static inline __attribute__((always_inline)) void transpose_values(const br_tensor *from,
                                                                   size_t width, br_tensor *to)
{
    enum { TOGETHER = 16 };
    const size_t rows = from->shape[0], columns = rows ? br_tensor_count(from) / rows : 0;
    size_t index[BR_MAX_RANK] = {0}, stride[BR_MAX_RANK];
    for (size_t axis = 0, step = width; axis < from->rank; step *= from->shape[axis++])
        stride[axis] = step;
    for (size_t first = 0; first < rows; first += TOGETHER) {
        const char *in = (const char *)from->data + first * width;
        char *out = (char *)to->data + first * columns * width;
        const size_t count = br_min_size(TOGETHER, rows - first);
        for (size_t column = 0, offset = 0; column < columns; column++, out += width) {
            for (size_t i = 0; i < count; i++)
                memcpy(out + i * columns * width, in + offset + i * width, width);
            for (size_t axis = from->rank; axis-- > 1;) {
                offset += stride[axis];
                if (++index[axis] < from->shape[axis])
                    break;
                offset -= stride[axis] * index[axis];
                index[axis] = 0;
            }
        }
    }
}

/* With a constant width, a copy is no call. */
static void transpose(const br_tensor *from, br_tensor *to)
{
    const size_t width = br_dtype_size(from->dtype);
    if (width == 4)
        transpose_values(from, 4, to);
    else if (width == 8)
        transpose_values(from, 8, to);
    else if (width == 16)
        transpose_values(from, 16, to);
    else
        transpose_values(from, width, to);
}

static void widen_halves(const br_tensor *from, br_tensor *to)
{
    for (size_t i = 0, count = br_tensor_count(from); i < count; i++) {
        const uint16_t bits = ((const uint16_t *)from->data)[i];
        const int exponent = bits >> 10 & 31, mantissa = bits & 1023;
        const float magnitude = exponent == 0   ? ldexpf((float)mantissa, -24)
                                : exponent < 31 ? ldexpf((float)(mantissa + 1024), exponent - 25)
                                : mantissa      ? NAN
                                                : INFINITY;
        ((float *)to->data)[i] = bits >> 15 ? -magnitude : magnitude;
    }
}

static br_status rewrite(br_tensor *tensor, br_dtype dtype,
                         void (*fill)(const br_tensor *, br_tensor *), br_error *err)
{
    br_tensor result = {0};
    const br_status status = br_tensor_create(dtype, tensor->rank, tensor->shape, &result, err);
    if (!status)
        fill(tensor, &result);
    br_tensor_free(tensor);
    *tensor = result;
    return status;
}

br_status br_layout_normalize(const br_layout *layout, br_tensor *tensor, br_error *err)
{
    const size_t width = br_dtype_size(layout->dtype) >> br_dtype_is_complex(layout->dtype);
    if (layout->big_endian)
        br_swap_bytes(tensor->data, br_tensor_bytes(tensor), width);
    size_t long_axes = 0;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        long_axes += tensor->shape[axis] > 1;
    if (layout->column_major && long_axes > 1 && rewrite(tensor, tensor->dtype, transpose, err))
        return err->status;
    return layout->half ? rewrite(tensor, BR_F32, widen_halves, err) : BR_OK;
}

br_status br_layout_decode(const br_layout *layout, const void *data, size_t size, br_tensor *out,
                           br_error *err)
{
    if (br_layout_bytes(layout) != size)
        return br_fail(err, BR_INPUT, "an array's shape does not fit its %zu bytes", size);
    if (br_tensor_create(layout->dtype, layout->rank, layout->shape, out, err))
        return err->status;
    memcpy(out->data, data, size);
    return br_layout_normalize(layout, out, err);
}
