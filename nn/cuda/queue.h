/* One CUDA stream with its memory and its cuBLAS handle. After a failure, which it keeps, every
 * call does nothing. */
#ifndef BR_NN_CUDA_QUEUE_H
#define BR_NN_CUDA_QUEUE_H

#include <cuda_runtime_api.h>

#include "base/arena.h"
#include "nn/call.h"

typedef struct {
    br_arena arena;
    cudaStream_t stream;
    struct cublasContext *blas; /* made for the first product */
    struct br_allocation *allocations;
    size_t processors; /* of the GPU */

    const br_program *program; /* of the work being queued */
    const char *doing;         /* for messages: a layer's name, or a stage */
    bool busy;                 /* work has been queued since the last wait */
    br_error error;

    float *scratch;
    size_t scratch_size, scratch_used; /* floats */
} br_queue;

/* Keeps a failure. Returns true while there has been none. */
bool br_queue_check(br_queue *q, cudaError_t result);

/* The queue starts as zeros, and must be closed even if this fails. */
br_status br_queue_open(br_queue *q, br_error *err);
void br_queue_close(br_queue *q);
br_status br_queue_wait(br_queue *q, br_error *err);

/* Zeroed. NULL for 0 bytes. Mapped memory is pinned, and has one address for the host and the GPU.
 */
void *br_queue_alloc(br_queue *q, size_t bytes, bool mapped);
void br_queue_copy(br_queue *q, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind);

/* Memory until scratch_used is next set to 0. Work that has run once needs no more of it. */
float *br_queue_scratch(br_queue *q, size_t floats);

/* A stack of row-major matrices. */
typedef struct {
    float *values;
    size_t pitch, step; /* from row to row as stored, and from matrix to matrix */
    bool transposed;
} br_matrices;

/* c = a b for `count` matrices, where c is m by n and the sums have k terms. */
void br_queue_multiply(br_queue *q, size_t count, size_t m, size_t n, size_t k, br_matrices a,
                       br_matrices b, br_matrices c);

#endif
