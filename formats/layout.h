/* How a file stores an array, and its conversion to a br_tensor. */
#ifndef BR_FORMATS_LAYOUT_H
#define BR_FORMATS_LAYOUT_H

#include "base/tensor.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written in the host's order");

/* Refuses an array of `bytes` that a compressed file cannot hold, or that is past the limits. The
 * file may store its values in a type that is up to `narrowing` times smaller. */
br_status br_check_inflated(size_t bytes, size_t narrowing, size_t file_size, br_error *err);

typedef struct {
    br_dtype dtype;
    size_t rank;
    size_t shape[BR_MAX_RANK];
    bool big_endian, column_major;
    bool half;        /* 16-bit floats, stored as BR_U16 and read as BR_F32 */
    bool not_numbers; /* set when a type is refused for that */
} br_layout;

/* Sets the type from one of NumPy's codes, such as "<c8" or "f4". Booleans become BR_U8. */
br_status br_layout_set_type(br_layout *layout, const char *code, br_error *err);

/* NumPy's code for a type in the host's byte order. */
const char *br_numpy_code(br_dtype dtype);

/* The smaller complex type that holds two real numbers of this type. */
br_dtype br_complex_dtype(br_dtype part);

/* The type of a complex number's parts; a real type stays as it is. */
br_dtype br_part_dtype(br_dtype dtype);

/* Whether two fields of a record are named as a real and an imaginary part. */
bool br_names_parts(const char *first, const char *second);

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
