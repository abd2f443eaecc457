/* The window that a convolution or a pooling slides over an image. */
#ifndef BR_NN_WINDOW_H
#define BR_NN_WINDOW_H

#include "nn/graph.h"

/* Each pair is height, then width. A zero in the first three counts as 1. */
typedef struct {
    size_t kernel[2], stride[2], dilation[2];
    size_t before[2], after[2]; /* padding */
} br_window;

/* The window with TensorFlow's "same" padding for this input: an odd one goes after. */
br_window br_window_same(br_window window, br_shape input);

/* A window on an input. [channels, length] is an image one row high. */
typedef struct {
    br_window window;
    size_t channels, in[2], out[2]; /* `out` has a 0 if the window does not fit */
} br_sweep;

/* The window is a node's ints from the second on. */
br_node br_node_with_window(br_node node, br_window window);
br_sweep br_node_sweep(const br_node *node, br_shape input);

/* Gives the result the sweep's height and width. Returns NULL, or what is wrong. */
const char *br_sweep_shape(const br_node *node, br_shape input, br_shape *result);

#endif
