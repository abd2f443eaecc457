#include "nn/networks.h"

#include <stdio.h>

#include "nn/layers.h"

typedef struct {
    char text[16];
} label;

static label numbered(const char *stem, size_t number)
{
    label name;
    snprintf(name.text, sizeof name.text, "%s%zu", stem, number);
    return name;
}

size_t br_nn_hybrid(br_graph *graph, size_t x, size_t elements, float dropout)
{
    const size_t widths[] = {320, 320, 2 * elements};
    x = br_nn_flatten(graph, x);
    for (size_t i = 0; i < 3; i++) {
        x = br_nn_relu(graph, br_nn_dense(graph, numbered("fc", i).text, x, widths[i]));
        x = br_nn_batch_norm(graph, numbered("bn", i).text, x, 1e-5f, 0.1f);
        x = dropout > 0 ? br_nn_dropout(graph, x, dropout) : x;
    }
    return br_nn_normalise(graph, br_nn_reshape(graph, x, BR_SHAPE(2, elements)), 0, 1);
}
