/* How a file stores an array, and the way from there to a br_tensor. */
#ifndef BR_FORMATS_LAYOUT_H
#define BR_FORMATS_LAYOUT_H

#include "base/tensor.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written in the host's order");

/* The largest array that is read from a compressed file, whose own size bounds nothing. */
#define BR_MAX_INFLATED_BYTES ((size_t)8 << 30)

#define BR_MAX_DEFLATE_RATIO 1040 /* deflate itself cannot pass 1032 */

typedef struct {
    br_dtype dtype;
    size_t rank;
    size_t shape[BR_MAX_RANK];
    bool big_endian, column_major;
    bool half; /* 16-bit floats, stored as BR_U16 and read as BR_F32 */
} br_layout;

/* Sets the type from one of NumPy's codes, such as "<c8" or "f4". Booleans become BR_U8. */
br_status br_layout_set_type(br_layout *layout, const char *code, br_error *err);

/* NumPy's code for a type in the host's byte order. */
const char *br_numpy_code(br_dtype dtype);

/* SIZE_MAX if the size overflows. */
size_t br_layout_bytes(const br_layout *layout);

/* Reverses each `width` bytes of the data. */
void br_swap_bytes(void *data, size_t size, size_t width);

/* Takes a tensor that holds the stored bytes to row-major order and the host's byte order. Frees it
 * on failure. */
br_status br_layout_normalize(const br_layout *layout, br_tensor *tensor, br_error *err);

/* The same from stored bytes elsewhere, which must be exactly as many as the layout takes. */
br_status br_layout_decode(const br_layout *layout, const void *data, size_t size, br_tensor *out,
                           br_error *err);

#endif
