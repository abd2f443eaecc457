/* Complex numbers in kernels. In memory the imaginary parts lie `half` after the real ones. */
#ifndef BR_NN_CUDA_KERNELS_COMPLEX_CUH
#define BR_NN_CUDA_KERNELS_COMPLEX_CUH

#include "nn/cuda/kernels/tensor.cuh"

struct cf {
    float re, im;
};

static inline __device__ cf load(const float *values, size_t half, size_t i)
{
    return {values[i], values[half + i]};
}

static inline __device__ void save(float *values, size_t half, size_t i, cf z)
{
    values[i] = z.re;
    values[half + i] = z.im;
}

static inline __device__ cf operator+(cf a, cf b)
{
    return {a.re + b.re, a.im + b.im};
}

static inline __device__ cf operator-(cf a, cf b)
{
    return {a.re - b.re, a.im - b.im};
}

static inline __device__ void operator+=(cf &a, cf b)
{
    a = a + b;
}

static inline __device__ cf operator*(cf a, cf b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline __device__ cf operator*(float a, cf b)
{
    return {a * b.re, a * b.im};
}

static inline __device__ cf conjugate(cf z)
{
    return {z.re, -z.im};
}

static inline __device__ float power_of(cf z)
{
    return z.re * z.re + z.im * z.im;
}

static inline __device__ cf warp_sum(cf z)
{
    return {warp_sum(z.re), warp_sum(z.im)};
}

/* For turns in -0.5..0.5. */
static inline __device__ cf unit_phasor(float turns)
{
    cf z;
    br_fast_sincos(turns, &z.re, &z.im);
    return z;
}

#endif
