/* What the stand-in's own files share. */
#ifndef BR_TESTS_CUDA_STANDIN_STANDIN_H
#define BR_TESTS_CUDA_STANDIN_STANDIN_H

#include <functional>
#include <mutex>

#include "cuda_runtime.h"

using standin_work = std::function<cudaError_t()>;

extern std::mutex standin_lock; /* over all of it */

/* These take the lock themselves. */
cudaError_t standin_enqueue(cudaStream_t stream, standin_work work);
void standin_count_live(int change);

/* True while this thread records a graph. */
extern thread_local bool standin_recording;

/* The host may touch the device's memory only while it does the device's work. */
void standin_open_memory(bool open);

/* Whether the bytes lie in one allocation. */
bool standin_holds(const void *memory, size_t bytes);

/* False if something wrote just outside an allocation. */
bool standin_fences_stand();

#endif
