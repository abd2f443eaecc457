/* A program's passes, as the kernels of its layers in order. */
#ifndef BR_NN_CUDA_PASSES_H
#define BR_NN_CUDA_PASSES_H

#include "nn/cuda/queue.h"

/* Marks the calls that run as one, and refuses a layer that has no kernels. */
br_status br_cuda_fuse(br_program *program, br_error *err);

void br_cuda_forward(br_queue *q);
void br_cuda_backward(br_queue *q);

#endif
