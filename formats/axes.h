/* Naming the axes of a user's array, and putting its numbers in the order that a reader needs. */
#ifndef BR_FORMATS_AXES_H
#define BR_FORMATS_AXES_H

#include "base/tensor.h"

typedef enum {
    BR_AXIS_KEPT,
    BR_AXIS_PICKED,
    BR_AXIS_SUMMED,
    BR_AXIS_PARTS, /* real, then imaginary */
} br_axis_use;

typedef struct {
    const char *name;
    br_axis_use use;
    size_t index; /* of the result's axis that a kept one joins, or of the entry that is picked */
} br_named_axis;

/* Fills `axes` from text such as "rx:tx:users". `known` ends with a NULL name. Names past the last
 * axis stand for those of length 1 that MATLAB drops, and the tensor gains them. Messages leave the
 * option's name to the caller. */
br_status br_axes_parse(const char *text, const br_named_axis *known, br_tensor *tensor,
                        br_named_axis axes[BR_MAX_RANK], br_error *err);

/* Makes the tensor BR_C64, of `rank` axes. Of several that join one, the last is fastest. */
br_status br_axes_arrange(br_tensor *tensor, const br_named_axis *axes, size_t rank, br_error *err);

/* Such as "[1 rx, 16 tx, 40 users]", or "[1, 16, 40]" if `axes` is NULL. */
typedef struct {
    char text[BR_MAX_RANK * 40];
} br_shape_text;
br_shape_text br_axes_format(const br_tensor *tensor, const br_named_axis *axes);

#endif
