/* The graphs of the published networks. Each function appends layers after x and returns the last.
 */
#ifndef BR_NN_NETWORKS_H
#define BR_NN_NETWORKS_H

#include "nn/graph.h"

/* Zhu et al.'s beamformer: three blocks of dense, ReLU, batch norm and dropout, then weights
 * [2, elements] of unit power. With 64 complex values in and out it has 186,624 parameters. */
size_t br_nn_hybrid(br_graph *graph, size_t x, size_t elements, float dropout);

#endif
