#include "channel/datasets/axes.h"

#include <string.h>
#include <strings.h>

enum { USER, TIME, RX, TX, ELEMENT, SUBCARRIER, AXES };

static const char *const names[AXES] = {"user", "time", "rx", "tx", "element", "subcarrier"};

/* By the axes above. One that the file lacks has size 1 and stride 0. */
typedef struct {
    size_t sizes[AXES], strides[AXES];
} layout;

static size_t axis_named(const char *name, size_t length)
{
    size_t axis = 0;
    while (axis < AXES && (strlen(names[axis]) != length || strncasecmp(name, names[axis], length)))
        axis++;
    return axis;
}

static br_status parse(const char *text, const br_tensor *matrix, layout *out, br_error *err)
{
    size_t rank = 0, stride = br_tensor_count(matrix);
    if (!stride)
        return br_fail(err, BR_INPUT, "holds an empty array");
    *out = (layout){.sizes = {1, 1, 1, 1, 1, 1}};
    for (const char *name = text; name; name = strchr(name, ':'), name += name != NULL, rank++) {
        const size_t axis = axis_named(name, strcspn(name, ":"));
        if (axis == AXES || out->strides[axis])
            return br_fail(err, BR_INPUT,
                           "axes=%s is not a list such as time:rx:tx, with each of user, time, rx, "
                           "tx, element and subcarrier at most once",
                           text);
        out->sizes[axis] = rank < matrix->rank ? matrix->shape[rank] : 1;
        out->strides[axis] = stride /= out->sizes[axis];
    }
    if (rank != matrix->rank)
        return br_fail(err, BR_INPUT, "axes=%s names %zu axes, but the array has %zu", text, rank,
                       matrix->rank);
    if (out->strides[ELEMENT] && (out->strides[RX] || out->strides[TX]))
        return br_fail(err, BR_INPUT, "axes=%s: name either element, or rx and tx", text);
    return BR_OK;
}

static br_cf *gather(const layout *axes, size_t axis, const br_cf *from, br_cf *to)
{
    for (size_t i = 0; i < axes->sizes[axis]; i++, from += axes->strides[axis]) {
        if (axis + 1 < AXES)
            to = gather(axes, axis + 1, from, to);
        else
            *to++ = *from;
    }
    return to;
}

br_status br_matrix_arrange(br_source *source, const char *axes, size_t *steps, br_error *err)
{
    layout found;
    br_tensor arranged;
    if (!br_dtype_is_complex(source->matrix.dtype))
        return br_fail(err, BR_INPUT, "holds a real array, but channels are complex");
    if (parse(axes, &source->matrix, &found, err) ||
        br_tensor_convert(&source->matrix, BR_C64, err))
        return err->status;
    const size_t *sizes = found.sizes;
    const size_t shape[] = {sizes[USER] * sizes[TIME], sizes[RX] * sizes[TX] * sizes[ELEMENT],
                            sizes[SUBCARRIER]};
    if (br_tensor_create(BR_C64, 3, shape, &arranged, err))
        return err->status;
    gather(&found, 0, source->matrix.data, arranged.data);
    br_tensor_free(&source->matrix);
    source->matrix = arranged;
    source->info.ends[BR_TX] = found.strides[TX] ? sizes[TX] : 0;
    source->info.ends[BR_RX] = found.strides[RX] ? sizes[RX] : 0;
    *steps = found.strides[TIME] ? sizes[TIME] : 0;
    return BR_OK;
}
