/* Sums over a run of values that the lanes of a warp share. All lanes must call them. */
#ifndef BR_NN_CUDA_KERNELS_RUNS_CUH
#define BR_NN_CUDA_KERNELS_RUNS_CUH

#include "nn/cuda/kernels/tensor.cuh"

static inline __device__ float run_dot(const float *a, const float *b, unsigned count,
                                       unsigned lane)
{
    float sum = 0;
    for (unsigned i = lane; i < count; i += WARP)
        sum += a[i] * b[i];
    return warp_sum(sum);
}

struct softmax_terms {
    float largest, sum;

    __device__ float share(float x) const
    {
        return br_fast_exp(x - largest) / sum;
    }

    __device__ float log_sum() const
    {
        return largest + logf(sum);
    }
};

static inline __device__ softmax_terms run_softmax(const float *x, unsigned count, unsigned lane)
{
    float largest = x[0], sum = 0;
    for (unsigned i = lane; i < count; i += WARP)
        largest = fmaxf(largest, x[i]);
    largest = warp_max(largest);
    for (unsigned i = lane; i < count; i += WARP)
        sum += br_fast_exp(x[i] - largest);
    return {largest, warp_sum(sum)};
}

#endif
