/* Layers that know an array's structure. They work on a grid of G directions, column fastest, in
 * which direction d has phase steps of d % grid columns / grid columns and d / grid columns / grid
 * rows turns from element to element. A ray's response a(d) has phase 0 at element 0. */
#ifndef BR_NN_DIRECTIONS_DIRECTIONS_H
#define BR_NN_DIRECTIONS_DIRECTIONS_H

#include "nn/graph.h"

#define BR_EVIDENCE_FEATURES 6
#define BR_EVIDENCE_MAX_PROBES 256

/* A node's first four ints. The grid's sides are powers of two, and not shorter than the array's.
 */
typedef struct {
    size_t columns, rows, grid_columns, grid_rows;
} br_direction_grid;

/* What probe `values` [2, M] say about a ray from each direction, given the `probes` [2, M, N] and
 * a `belief` [G] that sums to 1. The disturbance is taken as Gaussian: noise of this variance,
 * faint rays from everywhere, and `trust` times the belief in rays, which are so explained away.
 *
 * The result is [BR_EVIDENCE_FEATURES + 2, G]: features that no common phase changes, then the
 * real and imaginary parts of the conjugate of the ray's whitened matched-filter output. */
size_t br_nn_evidence(br_graph *graph, br_direction_grid grid, size_t probes, size_t values,
                      size_t belief, float noise, float trust);

/* K beams [2, K, N]. Each is the sum over directions of `belief` [G] times its row of
 * `coefficients` [2, K, G] times conj(a). */
size_t br_nn_steer(br_graph *graph, br_direction_grid grid, size_t belief, size_t coefficients);

/* The phases of complex x [2, ...], in radians. */
size_t br_nn_argument(br_graph *graph, size_t x);

#endif
