#include "formats/axes.h"

#include <float.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "formats/layout.h"

br_shape_text br_axes_format(const br_tensor *tensor, const br_named_axis *axes)
{
    br_shape_text out = {"["};
    char *next = out.text + 1;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        next += sprintf(next, "%s%zu%s%.15s", axis ? ", " : "", tensor->shape[axis],
                        axes ? " " : "", axes ? axes[axis].name : "");
    *next = ']';
    return out;
}

static br_status check_parts(const br_tensor *tensor, const br_named_axis *axes, br_error *err)
{
    size_t parts = 0;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        if (axes[axis].use == BR_AXIS_PARTS)
            parts += tensor->shape[axis] == 2 ? 1 : 2;
    if (br_dtype_is_complex(tensor->dtype) && parts)
        return br_fail(err, BR_INPUT, "the array is complex already, so it has no axis 'iq'");
    if (!br_dtype_is_complex(tensor->dtype) && parts != 1)
        return br_fail(err, BR_INPUT, "the array %s is real, so one axis of length 2 must be 'iq'",
                       br_axes_format(tensor, NULL).text);
    return BR_OK;
}

/* In the singular too. */
static bool is_named(const br_named_axis *axis, const char *text, size_t length)
{
    return !strncasecmp(text, axis->name, length) &&
           (!axis->name[length] || (length > 1 && !strcmp(axis->name + length, "s")));
}

br_status br_axes_parse(const char *text, const br_named_axis *known, br_tensor *tensor,
                        br_named_axis axes[BR_MAX_RANK], br_error *err)
{
    size_t count = 0;
    for (size_t length; *text && count < BR_MAX_RANK; text += length + (text[length] != 0)) {
        char names[200] = "";
        const br_named_axis *axis = known;
        length = strcspn(text, ":,");
        for (; axis->name && !is_named(axis, text, length); axis++)
            br_list_name(names, sizeof names, axis->name);
        if (!axis->name)
            return br_fail(err, BR_INPUT, "'%.*s' is none of %s", (int)length, text, names);
        axes[count++] = *axis;
    }
    if (count < tensor->rank || *text)
        return br_fail(err, BR_INPUT, "it names %s%zu axes, but the array has %zu: %s",
                       *text ? "over " : "", count, tensor->rank,
                       br_axes_format(tensor, NULL).text);
    while (tensor->rank < count)
        tensor->shape[tensor->rank++] = 1;
    return check_parts(tensor, axes, err);
}

/* The loops over an array, with their steps through it and, in floats, through the result. */
typedef struct {
    size_t rank, first;
    size_t length[BR_MAX_RANK], from[BR_MAX_RANK], to[BR_MAX_RANK];
} loop_nest;

static void add_values(const br_tensor *in, const loop_nest *nest, size_t axis, size_t from,
                       float *to)
{
    const bool is_complex = br_dtype_is_complex(in->dtype);
    for (size_t i = 0; i < nest->length[axis]; i++, from += nest->from[axis]) {
        float *out = to + i * nest->to[axis];
        if (axis + 1 < nest->rank) {
            add_values(in, nest, axis + 1, from, out);
            continue;
        }
        const br_cd value = br_tensor_at(in, from);
        out[0] += (float)creal(value);
        if (is_complex)
            out[1] += (float)cimag(value);
    }
}

/* Gives the result's shape too, and leaves out the loops of one pass. */
static loop_nest plan_loops(const br_tensor *in, const br_named_axis *axes, size_t rank,
                            size_t *shape)
{
    size_t to[BR_MAX_RANK] = {0}, from[BR_MAX_RANK];
    for (size_t target = rank, step = 2; target-- > 0;) {
        shape[target] = 1;
        for (size_t axis = in->rank; axis-- > 0;) {
            if (axes[axis].use != BR_AXIS_KEPT || axes[axis].index != target)
                continue;
            to[axis] = step;
            step *= in->shape[axis];
            shape[target] *= in->shape[axis];
        }
    }
    for (size_t axis = in->rank, step = 1; axis-- > 0; step *= in->shape[axis])
        from[axis] = step;
    loop_nest nest = {.length = {1}, .from = {1}, .to = {2}};
    for (size_t axis = 0; axis < in->rank; axis++) {
        if (axes[axis].use == BR_AXIS_PICKED) {
            nest.first += axes[axis].index * from[axis];
        } else if (in->shape[axis] != 1) {
            nest.length[nest.rank] = in->shape[axis];
            nest.from[nest.rank] = from[axis];
            nest.to[nest.rank++] = axes[axis].use == BR_AXIS_PARTS ? 1 : to[axis];
        }
    }
    return nest;
}

BR_VECTORIZED static double largest_size(const double *values, size_t count)
{
    double most = 0;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < count; i++)
        most = fabs(values[i]) > most ? fabs(values[i]) : most;
    return most;
}

/* Doubles that would all become 0, or some of them infinite. */
static br_status check_range(const br_tensor *tensor, br_error *err)
{
    if (br_part_dtype(tensor->dtype) != BR_F64)
        return BR_OK;
    const double most = largest_size(tensor->data, br_tensor_bytes(tensor) / sizeof(double));
    if (most == 0 || isinf(most) || (most >= FLT_MIN && most <= FLT_MAX))
        return BR_OK;
    return br_fail(err, BR_INPUT, "its largest number is %.3g, which float32 cannot hold; scale it",
                   most);
}

br_status br_axes_arrange(br_tensor *tensor, const br_named_axis *axes, size_t rank, br_error *err)
{
    br_tensor out = {tensor->dtype, rank, .data = tensor->data};
    if (!br_tensor_count(tensor))
        return br_fail(err, BR_INPUT, "the array %s is empty", br_axes_format(tensor, NULL).text);
    if (check_range(tensor, err))
        return err->status;
    const loop_nest nest = plan_loops(tensor, axes, rank, out.shape);
    bool in_order =
        br_dtype_is_complex(tensor->dtype) && br_tensor_count(&out) == br_tensor_count(tensor);
    for (size_t axis = 0; axis < nest.rank; axis++)
        in_order &= nest.to[axis] == 2 * nest.from[axis];
    if (in_order) {
        *tensor = out;
        return br_tensor_convert(tensor, BR_C64, err);
    }
    if (br_tensor_create(BR_C64, rank, out.shape, &out, err))
        return err->status;
    add_values(tensor, &nest, 0, nest.first, out.data);
    br_tensor_free(tensor);
    *tensor = out;
    return BR_OK;
}
