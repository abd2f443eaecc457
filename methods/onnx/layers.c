/* Products, convolutions, pooling and batch norm. */
#include "methods/onnx/importer.h"

#include <string.h>

static br_shape as_rows(br_onnx_shape shape)
{
    const size_t rows = br_onnx_span(shape, 0, shape.rank - 1), length = shape.dim[shape.rank - 1];
    return rows == 1 ? BR_SHAPE(length) : BR_SHAPE(rows, length);
}

static br_value dense(br_importer *m, br_value x, const double *weights, size_t units)
{
    if (m->graph->error.status)
        return x;
    const size_t node = br_nn_dense(m->graph, NULL, br_view(m, x, as_rows(x.shape)), units);
    m->tensors[node][0] = weights;
    x.shape.dim[x.shape.rank - 1] = units;
    return (br_value){x.shape, .node = node, .sole = true};
}

static br_value product(br_importer *m, br_value a, br_value b)
{
    const size_t rank = b.shape.rank, last = a.shape.rank - 1;
    if (!a.shape.rank || !rank || a.shape.dim[last] != b.shape.dim[rank > 1 ? rank - 2 : 0])
        return br_refuse(m, "the shapes of its inputs do not fit together");
    if (rank > 2 && (last == 0 || br_onnx_span(b.shape, 0, rank - 2) > 1))
        return br_refuse(m, "its second input is a stack of matrices, and one is supported");
    if (m->open_batch && !a.constant && !b.constant && b.shape.rank == 2)
        return br_refuse(m, "it mixes the entries of the first axis, which is then no batch");
    const size_t units = rank > 1 ? b.shape.dim[rank - 1] : 1;
    br_value y = br_result_of(0, a.shape);
    y.shape.dim[last] = units;
    if (b.constant) {
        y = dense(m, a, b.constant, units);
    } else {
        const size_t left = br_view(m, a, as_rows(a.shape));
        y.node = br_nn_matmul(m->graph, left, br_view(m, b, BR_SHAPE(a.shape.dim[last], units)));
    }
    y.shape.rank -= rank == 1;
    const br_onnx_shape ones = {rank > 2 ? rank : 0, {1, 1, 1, 1, 1, 1, 1, 1}};
    y.shape = br_broadcast(m, y.shape, ones);
    return y;
}

static br_value matmul(br_importer *m)
{
    return product(m, br_input(m, 0), br_input(m, 1));
}

static br_value gemm(br_importer *m)
{
    br_value a = br_input(m, 0), b = br_input(m, 1);
    if (a.shape.rank != 2 || b.shape.rank != 2)
        return br_refuse(m, "its inputs must be matrices");
    a = br_swapped(m, a, 0, br_number(m, "transA", 0) != 0);
    b = br_swapped(m, b, 0, br_number(m, "transB", 0) != 0);
    const br_value y = br_affine(m, product(m, a, b), br_number(m, "alpha", 1), 0);
    if (!br_optional_input(m, 2))
        return y;
    const br_value bias = br_affine(m, br_input(m, 2), br_number(m, "beta", 1), 0);
    return br_takes_as_bias(m, y, bias) ? y : br_combine(m, BR_OP_ADD, y, bias);
}

static br_shape image_shape(br_importer *m, br_onnx_shape shape)
{
    if ((shape.rank != 3 && shape.rank != 4) || shape.dim[0] != 1)
        br_refuse(m, "its input must be [batch, channels, length] or [batch, channels, height, "
                     "width]");
    return shape.rank == 4 ? BR_SHAPE(shape.dim[1], shape.dim[2], shape.dim[3])
                           : BR_SHAPE(shape.dim[1], shape.dim[2]);
}

static br_value image_result(const br_importer *m, size_t node)
{
    const br_shape s = m->graph->nodes[node].shape;
    return br_result_of(node, (br_onnx_shape){s.rank + 1, {1, s.dim[0], s.dim[1], s.dim[2]}});
}

/* A window of one axis is the width of a window of two. */
static void read_pair(br_importer *m, const char *name, size_t axes, size_t first, size_t pair[2])
{
    const br_list list = br_read_list(m, name, BR_NO_INPUT);
    for (size_t i = 0; i < axes && first + i < list.count; i++) {
        if (list.at[first + i] < 0)
            br_refuse(m, "its %s are negative", name);
        else
            pair[2 - axes + i] = (size_t)list.at[first + i];
    }
}

static br_window read_window(br_importer *m, br_shape image, br_window w)
{
    const size_t axes = image.rank - 1;
    read_pair(m, "strides", axes, 0, w.stride);
    read_pair(m, "dilations", axes, 0, w.dilation);
    read_pair(m, "pads", axes, 0, w.before);
    read_pair(m, "pads", axes, axes, w.after);
    if (br_text_is(m, "auto_pad", "", "SAME_UPPER"))
        return br_window_same(w, image);
    if (br_text_is(m, "auto_pad", "", "SAME_LOWER")) {
        const br_window upper = w = br_window_same(w, image);
        memcpy(w.before, upper.after, sizeof w.before);
        memcpy(w.after, upper.before, sizeof w.after);
    }
    return w;
}

typedef struct {
    size_t image, channels, filters, taps; /* a node; and the sizes of one group, and of a filter */
    br_window window;
    const double *weights, *bias;
} imported_conv;

/* Each group is a layer, since zero weights between groups would spread an infinity to them all. */
static size_t convolve(br_importer *m, const imported_conv *c, size_t first, size_t groups)
{
    br_graph *graph = m->graph;
    if (groups > 1 && !graph->error.status) {
        const size_t half = groups / 2, left = convolve(m, c, first, half);
        return br_nn_concat(graph, left, convolve(m, c, first + half, groups - half), 0);
    }
    const size_t x = graph->nodes[c->image].shape.dim[0] == c->channels
                         ? c->image
                         : br_nn_slice(graph, c->image, 0, first * c->channels, c->channels);
    const size_t node = br_nn_conv(graph, NULL, x, c->filters, c->window);
    m->tensors[node][0] = c->weights + first * c->filters * c->taps;
    m->tensors[node][1] = c->bias ? c->bias + first * c->filters : NULL;
    return node;
}

static br_value conv(br_importer *m)
{
    const br_value x = br_input(m, 0), weights = br_input(m, 1), *bias = br_optional_input(m, 2);
    const br_shape image = image_shape(m, x.shape);
    const size_t groups = (size_t)br_whole(fmax(br_number(m, "group", 1), 1));
    const size_t *dim = weights.shape.dim, filters = dim[0];
    if (!weights.constant || (bias && !bias->constant))
        return br_refuse(m, "its weights must be stored in the file, not computed");
    if (m->graph->error.status || weights.shape.rank != x.shape.rank ||
        !br_onnx_size(weights.shape) || dim[1] * groups != image.dim[0] || filters % groups ||
        (bias && br_onnx_size(bias->shape) != filters))
        return br_refuse(m, "its weights do not fit its input");
    const br_window kernel = {.kernel = {image.rank == 3 ? dim[2] : 1, dim[image.rank]}};
    const imported_conv c = {br_view(m, x, image),
                             dim[1],
                             filters / groups,
                             br_onnx_span(weights.shape, 1, weights.shape.rank),
                             read_window(m, image, kernel),
                             weights.constant,
                             bias ? bias->constant : NULL};
    return image_result(m, convolve(m, &c, 0, groups));
}

/* Pads so that a last, partial window counts, if it starts inside the input. */
static bool round_up(br_window *w, br_shape image)
{
    bool grew = false;
    for (size_t axis = 3 - image.rank; axis < 2; axis++) {
        const size_t stride = br_max_size(w->stride[axis], 1);
        const size_t inside = w->before[axis] + image.dim[axis + image.rank - 2];
        const size_t reach = inside + w->after[axis] - w->kernel[axis], left = reach % stride;
        if (left && reach - left + stride < inside) {
            w->after[axis] += stride - left;
            grew = true;
        }
    }
    return grew;
}

static br_value pool(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const br_shape image = image_shape(m, x.shape);
    const bool averages = m->op->variant,
               counts_padding = br_number(m, "count_include_pad", 0) != 0;
    br_window w = {0};
    read_pair(m, "kernel_shape", image.rank - 1, 0, w.kernel);
    w = read_window(m, image, w);
    const bool padded = w.before[0] || w.before[1] || w.after[0] || w.after[1];
    if (br_number(m, "ceil_mode", 0) != 0 && round_up(&w, image) && padded && counts_padding)
        return br_refuse(m, "ceil_mode cannot go with padding that is counted");
    const size_t from = br_view(m, x, image);
    if (averages)
        return image_result(m, br_nn_average_pool(m->graph, from, padded && counts_padding, w));
    return br_pooled_maximum(m, image_result(m, br_nn_max_pool(m->graph, from, w)));
}

static br_value batch_norm(br_importer *m)
{
    const br_value x = br_input(m, 0);
    const size_t channels = x.shape.dim[1], rest = br_onnx_span(x.shape, 2, x.shape.rank);
    if (br_number(m, "training_mode", 0) != 0 || m->node->output_count > 1)
        return br_refuse(m, "it is in training mode; call eval() before the export");
    if (x.shape.rank < 2 || x.shape.dim[0] != 1)
        return br_refuse(m, "its input must be [batch, channels, ...]");
    const br_shape held = m->graph->nodes[x.node].shape;
    const br_shape shape = !x.constant && held.dim[0] == channels ? held : BR_SHAPE(channels, rest);
    const size_t node = br_nn_batch_norm(m->graph, NULL, br_view(m, x, shape),
                                         (float)br_number(m, "epsilon", 1e-5), 0.1f);
    for (size_t i = 0; i < BR_NODE_TENSORS; i++) {
        const br_value part = br_input(m, i + 1);
        if (!part.constant || br_onnx_size(part.shape) != channels)
            return br_refuse(m, "it needs four constants with a value for each channel");
        m->tensors[node][i] = part.constant;
    }
    return br_result_of(node, x.shape);
}

const br_operator br_layer_operators[] = {
    {"MatMul", 2, .build = matmul},
    {"Gemm", 2, .build = gemm},
    {"Conv", 2, .build = conv},
    {"MaxPool", 1, .build = pool, false},
    {"AveragePool", 1, .build = pool, true},
    {"BatchNormalization", 5, .build = batch_norm},
    {0},
};
