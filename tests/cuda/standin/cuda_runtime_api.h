/* Stands in for the part of CUDA's runtime that nn/cuda uses, so that its source runs on the CPU.
 * It is strict where a GPU is, and returns an error for what one would get wrong. */
#ifndef BR_TESTS_CUDA_STANDIN_CUDA_RUNTIME_API_H
#define BR_TESTS_CUDA_STANDIN_CUDA_RUNTIME_API_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorIllegalAddress,
    cudaErrorLaunchFailure,
    cudaErrorStreamCaptureUnsupported,
} cudaError_t;

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum {
    cudaDevAttrMultiProcessorCount,
    cudaStreamNonBlocking,
    cudaHostAllocMapped,
    cudaStreamCaptureModeThreadLocal
};

struct cudaDeviceProp {
    char name[256];
};

typedef struct standin_stream *cudaStream_t;
typedef struct standin_graph *cudaGraph_t, *cudaGraphExec_t;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(void);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int device);

cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned flags);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream);

/* A stream runs nothing until it is waited for. */
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph,
                                          unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph);

/* What tests set and read. */
typedef struct {
    int backwards;       /* blocks and threads take their turns from the last */
    size_t memory_limit; /* of one allocation; 0 for none */
    size_t launches;     /* by the host: kernels, products and graphs, but no recorded ones */
    size_t copies, allocations;
    size_t live; /* allocations, streams, graphs and handles */
} standin_state;

extern standin_state standin;

#ifdef __cplusplus
}
#endif

#endif
