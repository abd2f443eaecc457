/* Stands in for CUDA's language, so that a C++ compiler takes the kernels. */
#ifndef BR_TESTS_CUDA_STANDIN_CUDA_RUNTIME_H
#define BR_TESTS_CUDA_STANDIN_CUDA_RUNTIME_H

#include <string.h>

#include "cuda_runtime_api.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */
#define __host__
#define __device__
#define __global__
#define __launch_bounds__(threads)
#define __shared__ static /* one block runs at a time */

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1)
        : x(across), y(down), z(deep)
    {
    }
};

extern dim3 blockIdx, threadIdx;

void __syncthreads();
void __syncwarp();
double standin_exchange(double value, unsigned distance);

template <class Number> Number __shfl_xor_sync(unsigned, Number value, unsigned distance)
{
    return (Number)standin_exchange(value, distance);
}

/* NOLINTEND(bugprone-reserved-identifier) */

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

/* Each thread runs kernel(a copy of the bytes that `arguments` now has). */
cudaError_t standin_launch(const cudaLaunchConfig_t &config, void (*kernel)(const void *),
                           const void *arguments, size_t bytes);

/* Refuses an argument that holds an address in the host's ordinary memory. */
bool standin_may_pass(const void *argument, size_t bytes);

template <class Argument> bool standin_may_pass(Argument argument)
{
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&argument);
    return standin_may_pass(&argument, sizeof argument);
#else
    return (void)argument, true; /* padding may hold old addresses */
#endif
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments)
{
    const auto bound = [=] { kernel(arguments...); };
    static_assert(sizeof bound <= 4096 && __is_trivially_copyable(decltype(bound)));
    if (!(standin_may_pass(arguments) && ...))
        return cudaErrorIllegalAddress;
    return standin_launch(
        *config, [](const void *copy) { (*(const decltype(bound) *)copy)(); }, &bound,
        sizeof bound);
}

#endif
