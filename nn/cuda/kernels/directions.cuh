/* Between an array's elements and its grid of directions, by plain sums. */
#ifndef BR_NN_CUDA_KERNELS_DIRECTIONS_CUH
#define BR_NN_CUDA_KERNELS_DIRECTIONS_CUH

#include "nn/cuda/kernels/complex.cuh"

/* For each row, from [2, count, elements] to [2, count, directions]: the sum of x a(d). */
void to_directions(br_queue *q, const br_call *call, unsigned count, tensor from, tensor to);

/* Its adjoint. */
void to_elements(br_queue *q, const br_call *call, unsigned count, tensor from, tensor to);

#endif
