/* Plants the faults that the emulator is there to find, and fails unless it names each. */
#include <cstdio>
#include <cstring>

#include "tests/cuda/emulator/emulator.h"

constexpr unsigned THREADS = 64;

/* It leaves out[i] = i. */
__global__ void sound(float *out)
{
    __shared__ float passed[THREADS];
    passed[THREADS - 1 - threadIdx.x] = THREADS - 1 - threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = passed[threadIdx.x];
}

__global__ void lacks_a_barrier(float *out)
{
    __shared__ float passed[THREADS];
    passed[threadIdx.x] = 0;
    __syncthreads();
    passed[THREADS - 1 - threadIdx.x] = THREADS - 1 - threadIdx.x;
    out[threadIdx.x] = passed[threadIdx.x];
}

__global__ void fills_half(float *out)
{
    __shared__ float passed[2 * THREADS];
    passed[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = passed[2 * threadIdx.x];
}

__global__ void overruns_shared(float *out)
{
    __shared__ float passed[THREADS];
    passed[threadIdx.x + 1] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = passed[threadIdx.x];
}

__global__ void leaves_before_a_barrier(float *out)
{
    if (threadIdx.x == 0)
        return;
    __syncthreads();
    out[threadIdx.x] = threadIdx.x;
}

__global__ void leaves_before_a_shuffle(float *out)
{
    if (threadIdx.x > 0)
        out[threadIdx.x] = __shfl_xor_sync(~0u, 1.f, 1);
}

__global__ void writes_past_the_end(float *out)
{
    out[threadIdx.x + 1] = 0;
}

__global__ void adds_to_nothing(float *out)
{
    out[threadIdx.x] += 1;
}

__global__ void writes_askew(float *out)
{
    *(float *)((char *)out + 2) = 0;
}

__global__ void reads_the_clock(float *out)
{
    out[threadIdx.x] = clock();
}

__global__ void adds_downwards(float *out)
{
    out[threadIdx.x] = __fadd_rd(threadIdx.x, -1e-9f);
}

__global__ void converts_upwards(float *out)
{
    out[threadIdx.x] = __uint2float_ru(threadIdx.x + (1 << 25)) - (1 << 25);
}

__global__ void divides_roughly(float *out)
{
    out[threadIdx.x] = __fdividef(0x1p127f, 0x1p127f + threadIdx.x) * threadIdx.x;
}

__global__ void rounds_a_double(float *out)
{
    out[threadIdx.x] = rint(threadIdx.x + 1e9) - 1e9;
}

static const struct {
    void (*kernel)(float *);
    const char *outcome;
    unsigned members = 1;
    bool on_the_host = false;
} cases[] = {
    {sound, "right"},
    {lacks_a_barrier, "shared race in lacks_a_barrier"},
    {fills_half, "uninitialised shared read"},
    {overruns_shared, "shared access out of bounds"},
    {leaves_before_a_barrier, "barrier that not all threads reach"},
    {leaves_before_a_shuffle, "not all lanes reach"},
    {writes_past_the_end, "global access out of bounds"},
    {adds_to_nothing, "uninitialised global read"},
    {writes_askew, "misaligned global access"},
    {reads_the_clock, "unknown instruction"},
    {adds_downwards, "unknown instruction add.rm"},
    {converts_upwards, "unknown instruction cvt.rp"},
    {divides_roughly, "unknown instruction div.approx"},
    {rounds_a_double, "right"},
    {sound, "global race", 2},
    {sound, "invalid launch shape", 65536},
    {sound, "global access out of bounds", 1, true},
};

static const char *outcome_of(void (*kernel)(float *), unsigned members, bool on_the_host)
{
    float host[THREADS] = {}, *memory = nullptr;
    cudaLaunchConfig_t config = {{1, members}, THREADS};
    cudaStreamCreateWithFlags(&config.stream, 0);
    cudaMalloc(&memory, sizeof host);
    cudaError_t error = cudaLaunchKernelEx(&config, kernel, on_the_host ? host : memory);
    if (!error) {
        cudaMemcpyAsync(host, memory, sizeof host, cudaMemcpyDeviceToHost, config.stream);
        error = cudaStreamSynchronize(config.stream);
    }
    cudaFree(memory);
    cudaStreamDestroy(config.stream);
    bool right = true;
    for (unsigned i = 0; i < THREADS; i++)
        right &= host[i] == i;
    return error ? cudaGetErrorString(error) : right ? "right" : "wrong";
}

int main()
{
    int failures = 0;
    for (const bool backwards : {false, true}) {
        emulator.backwards = backwards;
        for (const auto &c : cases) {
            const char *outcome = outcome_of(c.kernel, c.members, c.on_the_host);
            const bool as_planned = strstr(outcome, c.outcome);
            printf("%s: expected '%s', got '%s'\n", as_planned ? "ok" : "FAILED", c.outcome,
                   outcome);
            failures += !as_planned;
        }
    }
    return failures;
}
