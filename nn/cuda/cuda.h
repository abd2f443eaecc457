/* The CUDA back end. The program loads it as a module; nn/'s own build links it. */
#ifndef BR_NN_CUDA_CUDA_H
#define BR_NN_CUDA_CUDA_H

#include "nn/backend.h"

__attribute__((visibility("default"))) extern const br_backend br_cuda_backend;

#endif
