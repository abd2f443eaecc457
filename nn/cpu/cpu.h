/* What the layers' CPU kernels work with. */
#ifndef BR_NN_CPU_CPU_H
#define BR_NN_CPU_CPU_H

#include "base/arena.h"
#include "base/fast_math.h"
#include "base/numeric.h"
#include "nn/backend.h"
#include "nn/cpu/tiles.h"

#define BR_MAX_PIECES 16

typedef struct {
    br_device device;
    br_arena arena;
    br_pool *pool;
    const br_tiles *tiles;
    float *scratch, *partials; /* [threads][scratch_size], [BR_MAX_PIECES][partial_size] */
    float *work;               /* [work_size] for one call at a time, which all threads share */
    size_t scratch_size, partial_size, work_size;
} br_cpu;

/* One thread's share of a kernel: items first..last-1. */
typedef struct {
    const br_cpu *cpu;
    size_t first, last;
    float *scratch; /* the thread's own */
    float *partial; /* the piece's own, for its part of a sum */
} br_piece;

typedef void br_piece_task(const void *context, const br_piece *piece);

/* Runs a task over `count` items that each touch about `cost` values, and returns the number of
 * pieces. Where they are cut depends on these two alone, never on the threads. */
size_t br_cpu_split(br_cpu *cpu, size_t count, size_t cost, br_piece_task *task,
                    const void *context);

/* The sum of the first `count` partial values of all pieces, in order. */
void br_cpu_sum_partials(const br_cpu *cpu, size_t pieces, size_t count, float *sum);

/* y += x */
void br_cpu_add(float *y, const float *x, size_t count);

/* Long sums keep so many parts side by side. */
#define BR_SUM_LANES 32

BR_PORTABLE float br_sum_lanes(const float *lanes)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < BR_SUM_LANES; i++)
        sum += lanes[i];
    return sum;
}

float br_cpu_sum(const float *x, size_t count);
float br_cpu_dot(const float *a, const float *b, size_t count);

/* Writes softmax(x) to y and returns log(sum of e^x). */
float br_cpu_softmax(const float *x, size_t count, float *y);

/* A row-major matrix, or its transpose. */
typedef struct {
    const float *values;
    size_t stride;
    bool transposed;
} br_operand;

/* c = scale a b, or with `add` c += scale a b, for a [m, k] and b [k, n]. */
typedef struct {
    size_t m, n, k;
    br_operand a, b;
    float *c;
    size_t c_stride;
    float scale;
    bool add;
} br_product;

void br_cpu_multiply(br_cpu *cpu, const br_product *product);

/* Keeps the BLAS on its caller's thread. */
void br_cpu_blas_setup(void);

/* Names the BLAS and its kernels, for benchmarks. */
const char *br_cpu_blas_name(void);

#endif
