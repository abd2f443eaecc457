/* A br_sweep in the types that kernels work with. */
#ifndef BR_NN_CUDA_KERNELS_WINDOW_CUH
#define BR_NN_CUDA_KERNELS_WINDOW_CUH

#include "nn/cuda/kernels/tensor.cuh"

struct window_axis {
    int in, out, kernel, stride, dilation, before;

    /* The input under the first tap of output i. It may lie in the padding. */
    __device__ int start(int i) const
    {
        return i * stride - before;
    }
};

struct sweep {
    window_axis down, across;
    unsigned channels;
};

static inline sweep sweep_of(const br_call *call)
{
    const br_sweep s = br_node_sweep(call->node, call->x_shape[0]);
    const br_window &w = s.window;
    window_axis axes[2];
    for (size_t i = 0; i < 2; i++)
        axes[i] = {(int)s.in[i],     (int)s.out[i],      (int)w.kernel[i],
                   (int)w.stride[i], (int)w.dilation[i], (int)w.before[i]};
    return {axes[0], axes[1], (unsigned)s.channels};
}

#endif
