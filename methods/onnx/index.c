/* Operators that pick indices of an axis. */
#include "methods/onnx/importer.h"

/* Room for `count` indices, or NULL after a mistake. */
static size_t *index_list(br_importer *m, size_t count)
{
    size_t *indices = br_charge(m, count) ? BR_NEW(&m->arena, size_t, count) : NULL;
    if (!indices)
        br_refuse(m, "out of memory");
    return indices;
}

static br_value pick_constant(br_importer *m, br_value x, br_value y, size_t axis,
                              const size_t *indices)
{
    const size_t inner = br_onnx_span(x.shape, axis + 1, x.shape.rank), count = y.shape.dim[axis];
    double *values = br_fill(m, &y);
    for (size_t i = 0, size = values ? br_onnx_size(y.shape) : 0; i < size; i++) {
        const size_t from = i / inner / count * x.shape.dim[axis] + indices[i / inner % count];
        values[i] = x.constant[from * inner + i % inner];
    }
    return y;
}

/* Any order at all: each result is the largest of the values, once all but its own are masked. A
 * product with zeros and ones would spread an infinity to them all. */
static br_value pick_by_mask(br_importer *m, br_value x, br_value y, size_t axis,
                             const size_t *indices)
{
    const size_t length = x.shape.dim[axis], count = y.shape.dim[axis];
    const size_t outer = br_onnx_span(x.shape, 0, axis);
    const size_t inner = br_onnx_span(x.shape, axis + 1, x.shape.rank);
    br_value mask = {.shape = {3, {count, length, 1}}};
    double *ones = br_fill(m, &mask);
    for (size_t i = 0; ones && i < count; i++)
        ones[i * length + indices[i]] = 1;
    x.shape = (br_onnx_shape){4, {outer, 1, length, inner}};
    const size_t masked = br_view_along(m, br_combine(m, BR_OP_MASK, mask, x), 2);
    y.node = br_nn_max_pool(m->graph, masked, (br_window){.kernel = {length, 1}});
    return y;
}

/* `indices` may be NULL after a mistake. */
static br_value pick(br_importer *m, br_value x, size_t axis, const size_t *indices, size_t count)
{
    const size_t length = x.shape.dim[axis];
    br_value y = {x.shape, .integer = x.integer};
    y.shape.dim[axis] = count;
    if (!indices || (count && !length))
        return br_refuse(m, "it picks from an empty axis");
    if (!count) {
        br_fill(m, &y);
        return y;
    }
    if (x.constant)
        return pick_constant(m, x, y, axis, indices);
    const size_t step = count > 1 ? (indices[1] + length - indices[0]) % length : 1;
    bool regular = step == 1 || (step > 1 && (count - 1) * step < length);
    for (size_t i = 0; i < count; i++)
        regular &= indices[i] == (indices[0] + i * step) % length;
    if (!regular)
        return pick_by_mask(m, x, y, axis, indices);
    if (count == length && indices[0] == 0)
        return x;
    y.node = br_nn_slice(m->graph, br_view_along(m, x, axis), 1, indices[0], count * step);
    if (step > 1) {
        const br_shape run = m->graph->nodes[y.node].shape;
        const br_shape groups = BR_SHAPE(run.dim[0], count, step, run.dim[2]);
        y.node = br_nn_slice(m->graph, br_nn_reshape(m->graph, y.node, groups), 2, 0, 1);
    }
    return y;
}

/* Indices first, first + step and so on, which wrap round. */
static br_value pick_run(br_importer *m, br_value x, size_t axis, long first, long step, long count)
{
    const long length = (long)br_max_size(x.shape.dim[axis], 1);
    size_t *indices = index_list(m, (size_t)count);
    for (long i = 0; indices && i < count; i++)
        indices[i] = (size_t)(((first + i * step) % length + length) % length);
    return pick(m, x, axis, indices, (size_t)count);
}

static long held(long index, long length, long low, long high)
{
    index += index < 0 ? length : 0;
    return index < low ? low : index > high ? high : index;
}

static br_value slice(br_importer *m)
{
    br_value x = br_input(m, 0);
    const br_list starts = br_read_list(m, "starts", 1), ends = br_read_list(m, "ends", 2);
    const br_list axes = br_read_list(m, "axes", 3), steps = br_read_list(m, "steps", 4);
    for (size_t i = 0; i < starts.count && !m->graph->error.status; i++) {
        const size_t axis = br_axis(m, axes.given ? axes.at[i] : (long)i, x.shape.rank);
        const long length = (long)x.shape.dim[axis], step = steps.given ? steps.at[i] : 1;
        if (step == 0)
            return br_refuse(m, "a step is 0");
        const long back = step < 0, first = held(starts.at[i], length, 0, length - back);
        const long span = held(ends.at[i], length, -back, length - back) - first;
        x = pick_run(m, x, axis, first, step,
                     span * step > 0 ? (span + 2 * back - 1) / step + 1 : 0);
    }
    return x;
}

static br_value split(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const size_t axis = br_axis(m, br_whole(br_number(m, "axis", 0)), x.shape.rank);
    const br_list sizes = br_read_list(m, "split", 1);
    const long length = (long)x.shape.dim[axis], parts = (long)m->node->output_count;
    long count = (length + parts - 1) / parts, first = count * (long)m->output;
    count = first + count > length ? length - first : count;
    if (sizes.given && sizes.count != m->node->output_count)
        return br_refuse(m, "it needs a size for each output");
    for (size_t i = 0; sizes.given && i <= m->output; i++) {
        first = i ? first + count : 0;
        count = sizes.at[i];
    }
    if (first < 0 || count < 0 || first + count > length)
        return br_refuse(m, "its parts do not fit the axis");
    return pick_run(m, x, axis, first, 1, count);
}

/* With a variant of 1 it is GatherND, whose indices have one more axis. */
static br_value gather(br_importer *m)
{
    const br_value x = br_input(m, 0);
    br_value which = br_input(m, 1);
    const size_t axis = br_axis(m, br_whole(br_number(m, "axis", 0)), x.shape.rank);
    const size_t count = br_onnx_size(which.shape);
    if (m->op->variant && (!which.shape.rank || which.shape.dim[--which.shape.rank] != 1 ||
                           br_number(m, "batch_dims", 0) != 0))
        return br_refuse(m, "it is supported only where it indexes one axis");
    if (!which.constant || x.shape.rank + which.shape.rank > BR_MAX_RANK + 1)
        return br_refuse(m, "its indices must be constant, and give at most %d axes", BR_MAX_RANK);
    size_t *indices = index_list(m, count);
    for (size_t i = 0; indices && i < count; i++) {
        const long index = br_whole(which.constant[i]);
        indices[i] = (size_t)(index < 0 ? index + (long)x.shape.dim[axis] : index);
        if (indices[i] >= x.shape.dim[axis])
            return br_refuse(m, "it takes index %ld of %zu", index, x.shape.dim[axis]);
    }
    br_value y = pick(m, x, axis, indices, count);
    y.shape.rank = axis;
    for (size_t i = 0; i < which.shape.rank; i++)
        y.shape.dim[y.shape.rank++] = which.shape.dim[i];
    for (size_t i = axis + 1; i < x.shape.rank; i++)
        y.shape.dim[y.shape.rank++] = x.shape.dim[i];
    return y;
}

static br_value tile(br_importer *m)
{
    br_value x = br_input(m, 0);
    const br_list repeats = br_read_list(m, "repeats", 1);
    for (size_t axis = 0; axis < x.shape.rank; axis++)
        x = pick_run(m, x, axis, 0, 1, repeats.at[axis] * (long)x.shape.dim[axis]);
    return x;
}

/* What goes before index 0 of an axis, or after its last. */
static br_value margin(br_importer *m, br_value x, size_t axis, long count, bool after)
{
    const long length = (long)x.shape.dim[axis];
    if (br_text_is(m, "mode", "constant", "wrap"))
        return pick_run(m, x, axis, after ? 0 : -count, 1, count);
    if (br_text_is(m, "mode", "constant", "edge"))
        return pick_run(m, x, axis, after ? -1 : 0, 0, count);
    if (br_text_is(m, "mode", "constant", "reflect"))
        return count < length ? pick_run(m, x, axis, after ? -2 : count, -1, count)
                              : br_refuse(m, "it reflects more than the axis holds");
    const br_value *stated = br_optional_input(m, 2);
    if (stated && (!stated->constant || br_onnx_size(stated->shape) != 1))
        return br_refuse(m, "its value must be a constant number");
    const double value = stated ? *stated->constant : br_number(m, "value", 0);
    br_value block = {x.shape, .integer = x.integer};
    block.shape.dim[axis] = (size_t)count;
    double *values = br_fill(m, &block);
    for (size_t i = 0, size = values ? br_onnx_size(block.shape) : 0; i < size; i++)
        values[i] = value;
    return block;
}

static br_value pad(br_importer *m)
{
    br_value x = br_input(m, 0);
    const br_list pads = br_read_list(m, "pads", 1), axes = br_read_list(m, "axes", 3);
    for (size_t i = 0, count = pads.count / 2; i < count && !m->graph->error.status; i++) {
        const size_t axis = br_axis(m, axes.given ? axes.at[i] : (long)i, x.shape.rank);
        const long before = pads.at[i], after = pads.at[count + i];
        const br_value core = x;
        if (before < 0 || after < 0)
            return br_refuse(m, "its padding is negative; slice instead");
        x = before ? br_joined(m, margin(m, core, axis, before, false), x, axis) : x;
        x = after ? br_joined(m, x, margin(m, core, axis, after, true), axis) : x;
    }
    return x;
}

const br_operator br_index_operators[] = {
    {"Slice", 1, .build = slice},
    {"Split", 1, .build = split},
    {"Gather", 2, .build = gather, 0},
    {"GatherND", 2, .build = gather, 1},
    {"Tile", 2, .build = tile},
    {"Pad", 1, .build = pad},
    {0},
};
