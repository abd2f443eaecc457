#include "nn/window.h"

#include <string.h>

#include "base/numeric.h"

_Static_assert(sizeof(br_window) < BR_NODE_INTS * sizeof(size_t), "a window fits in a node");

static br_sweep sweep_of(br_window w, br_shape input)
{
    br_sweep s = {.channels = input.dim[0], .in = {input.dim[1], input.dim[2]}};
    if (input.rank == 2)
        s.in[0] = 1, s.in[1] = input.dim[1];
    for (size_t axis = 0; axis < 2; axis++) {
        w.kernel[axis] = br_max_size(w.kernel[axis], 1);
        w.stride[axis] = br_max_size(w.stride[axis], 1);
        w.dilation[axis] = br_max_size(w.dilation[axis], 1);
        const size_t padded = w.before[axis] + s.in[axis] + w.after[axis];
        const size_t reach = (w.kernel[axis] - 1) * w.dilation[axis] + 1;
        s.out[axis] = padded < reach ? 0 : (padded - reach) / w.stride[axis] + 1;
    }
    s.window = w;
    return s;
}

br_window br_window_same(br_window window, br_shape input)
{
    const br_sweep s = sweep_of(window, input);
    br_window w = s.window;
    for (size_t axis = 0; axis < 2; axis++) {
        const size_t last = (s.in[axis] - 1) / w.stride[axis] * w.stride[axis];
        const size_t needed = last + (w.kernel[axis] - 1) * w.dilation[axis] + 1;
        const size_t padding = needed > s.in[axis] ? needed - s.in[axis] : 0;
        w.before[axis] = padding / 2;
        w.after[axis] = padding - padding / 2;
    }
    return w;
}

br_node br_node_with_window(br_node node, br_window window)
{
    memcpy(node.ints + 1, &window, sizeof window);
    return node;
}

br_sweep br_node_sweep(const br_node *node, br_shape input)
{
    br_window window;
    memcpy(&window, node->ints + 1, sizeof window);
    return sweep_of(window, input);
}

const char *br_sweep_shape(const br_node *node, br_shape input, br_shape *result)
{
    if (input.rank != 2 && input.rank != 3)
        return "its input must be [channels, height, width] or [channels, length]";
    const br_sweep s = br_node_sweep(node, input);
    if (s.out[0] == 0 || s.out[1] == 0 || (input.rank == 2 && s.out[0] != 1))
        return "its window does not fit its input";
    *result =
        input.rank == 2 ? BR_SHAPE(s.channels, s.out[1]) : BR_SHAPE(s.channels, s.out[0], s.out[1]);
    return NULL;
}
