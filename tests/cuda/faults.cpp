/* Plants the faults that the stand-in is there to find, and fails unless it finds each. */
#include <cstdio>
#include <cuda_runtime.h>

namespace
{

constexpr unsigned THREADS = 64;

/* A sound kernel leaves out[i] = i. */
void sound(float *out)
{
    __shared__ float passed[THREADS];
    passed[THREADS - 1 - threadIdx.x] = THREADS - 1 - threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = passed[threadIdx.x];
}

void lacks_a_barrier(float *out)
{
    __shared__ float passed[THREADS];
    passed[THREADS - 1 - threadIdx.x] = THREADS - 1 - threadIdx.x;
    out[threadIdx.x] = passed[threadIdx.x];
}

void leaves_before_a_shuffle(float *out)
{
    if (threadIdx.x > 0)
        __shfl_xor_sync(~0u, 1.f, 1);
    out[threadIdx.x] = threadIdx.x;
}

__attribute__((no_sanitize("address"))) void writes_past_the_end(float *out)
{
    out[threadIdx.x] = out[THREADS] = threadIdx.x;
}

bool passes(void (*kernel)(float *), bool on_the_host = false, unsigned members = 1)
{
    float host[THREADS] = {}, *memory = nullptr;
    cudaLaunchConfig_t config = {{1, members}, THREADS, nullptr};
    cudaStreamCreateWithFlags(&config.stream, 0);
    cudaMalloc((void **)&memory, sizeof host);
    bool right = !cudaLaunchKernelEx(&config, kernel, on_the_host ? host : memory) &&
                 (on_the_host || !cudaMemcpyAsync(host, memory, sizeof host, cudaMemcpyDeviceToHost,
                                                  config.stream)) &&
                 !cudaStreamSynchronize(config.stream);
    for (unsigned i = 0; i < THREADS; i++)
        right &= host[i] == i;
    cudaFree(memory);
    cudaStreamDestroy(config.stream);
    return right;
}

} // namespace

int main()
{
    const struct {
        const char *name;
        bool holds;
    } checks[] = {
        {"a sound kernel passes", passes(sound)},
        {"a missing barrier shows", !passes(lacks_a_barrier)},
        {"an uneven shuffle shows", !passes(leaves_before_a_shuffle)},
        {"a write past the end shows", !passes(writes_past_the_end)},
        {"too tall a grid shows", !passes(sound, false, 65536)},
#if __has_builtin(__builtin_clear_padding)
        {"a host address shows", !passes(sound, true)},
#endif
    };
    int failures = 0;
    for (const auto &check : checks) {
        printf("%s: %s\n", check.name, check.holds ? "yes" : "NO");
        failures += !check.holds;
    }
    return failures;
}
