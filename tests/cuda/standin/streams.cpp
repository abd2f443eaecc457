/* Streams and graphs, as lists of work. */
#include <cstdio>
#include <memory>
#include <vector>

#include "standin.h"

standin_state standin;
std::mutex standin_lock;
thread_local bool standin_recording;

struct standin_graph {
    std::shared_ptr<std::vector<standin_work>> work = std::make_shared<std::vector<standin_work>>();
};

struct standin_stream {
    std::vector<standin_work> work;
    standin_graph *recording = nullptr;
};

static cudaError_t run_all(const std::vector<standin_work> &list)
{
    for (const standin_work &work : list)
        if (const cudaError_t error = work())
            return error;
    return cudaSuccess;
}

void standin_count_live(int change)
{
    const std::lock_guard hold(standin_lock);
    standin.live += (size_t)change;
}

cudaError_t standin_enqueue(cudaStream_t stream, standin_work work)
{
    const std::lock_guard hold(standin_lock);
    (stream->recording ? *stream->recording->work : stream->work).push_back(std::move(work));
    standin.launches += !stream->recording;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    static const char *const texts[] = {
        "no error",
        "invalid argument",
        "out of memory",
        "invalid launch shape",
        "an illegal memory access",
        "a barrier that not all threads reach",
        "not permitted while a graph is recorded",
    };
    return texts[error];
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int)
{
    snprintf(properties->name, sizeof properties->name, "a stand-in on the CPU, not a GPU");
    return cudaSuccess;
}

/* With one multiprocessor, small tests reach the kernels that are meant for large batches. */
cudaError_t cudaDeviceGetAttribute(int *value, int, int)
{
    *value = 1;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    *stream = new standin_stream;
    standin_count_live(1);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    const std::lock_guard hold(standin_lock);
    if (stream->recording)
        return cudaErrorStreamCaptureUnsupported;
    standin_open_memory(true);
    const cudaError_t error = run_all(stream->work);
    const bool inside = standin_fences_stand();
    standin_open_memory(false);
    stream->work.clear();
    return inside ? error : cudaErrorIllegalAddress;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    delete stream;
    standin_count_live(-1);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int)
{
    stream->recording = new standin_graph;
    standin_recording = true;
    standin_count_live(1);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    *graph = stream->recording;
    stream->recording = nullptr;
    standin_recording = false;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *out, cudaGraph_t graph,
                                          unsigned long long)
{
    *out = new standin_graph(*graph);
    standin_count_live(1);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream)
{
    return standin_enqueue(stream, [work = graph->work] { return run_all(*work); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    standin_count_live(-1);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph)
{
    return cudaGraphDestroy(graph);
}
