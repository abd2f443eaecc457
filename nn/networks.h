/* The graphs of the published networks. Each function appends layers after x and returns the last.
 */
#ifndef BR_NN_NETWORKS_H
#define BR_NN_NETWORKS_H

#include "nn/graph.h"

/* Zhu et al.'s beamformer: three blocks of dense, ReLU, batch norm and dropout, then weights
 * [2, elements] of unit power. With 64 complex values in and out it has 186,624 parameters. */
size_t br_nn_hybrid(br_graph *graph, size_t x, size_t elements, float dropout);

/* Mashhadi et al.'s selector on a top-view grid [1, height, width]: six convolutions with batch
 * norm and PReLU, padded as in TensorFlow, and two dense layers. It returns logits. On 20 x 200
 * cells with 256 classes it has 7,462 parameters. Its layers are conv0..5, bn0..5, prelu0..5 and
 * fc0..1. */
size_t br_nn_lidar_cnn(br_graph *graph, size_t x, size_t classes);

/* The larger network that their paper compares with, on a grid [levels, height, width]: seven
 * convolutions with ReLU, two poolings and a dense layer. It returns logits. On 10 x 20 x 200 cells
 * with 256 classes it has 403,677 parameters. */
size_t br_nn_lidar_baseline(br_graph *graph, size_t x, size_t classes);

#endif
