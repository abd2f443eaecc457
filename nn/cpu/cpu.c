#include "nn/cpu/cpu.h"

#include <string.h>

#include "nn/arithmetic.h"

#define PIECE_COST 65536 /* values; waking a thread for fewer does not pay */

typedef struct {
    const br_cpu *cpu;
    size_t count, pieces;
    br_piece_task *task;
    const void *context;
} split;

static void run_piece(void *context, size_t index, size_t worker)
{
    const split *s = context;
    const br_piece piece = {
        .cpu = s->cpu,
        .first = s->count * index / s->pieces,
        .last = s->count * (index + 1) / s->pieces,
        .scratch = s->cpu->scratch + worker * s->cpu->scratch_size,
        .partial = s->cpu->partials + index * s->cpu->partial_size,
    };
    s->task(s->context, &piece);
}

size_t br_cpu_split(br_cpu *cpu, size_t count, size_t cost, br_piece_task *task,
                    const void *context)
{
    const size_t most = br_min_size(count, BR_MAX_PIECES);
    split s = {cpu, count, br_max_size(1, br_min_size(count * cost / PIECE_COST, most)), task,
               context};
    br_pool_for(cpu->pool, s.pieces, run_piece, &s);
    return s.pieces;
}

void br_cpu_sum_partials(const br_cpu *cpu, size_t pieces, size_t count, float *sum)
{
    memcpy(sum, cpu->partials, count * sizeof *sum);
    for (size_t piece = 1; piece < pieces; piece++)
        br_cpu_add(sum, cpu->partials + piece * cpu->partial_size, count);
}

BR_VECTORIZED void br_cpu_add(float *y, const float *x, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        y[i] += x[i];
}

/* In blocks, so that no addition waits for the one before it. */
BR_VECTORIZED float br_cpu_sum(const float *x, size_t count)
{
    float lanes[BR_SUM_LANES] = {0}, sum = 0;
    size_t at = 0;
    for (; at + BR_SUM_LANES <= count; at += BR_SUM_LANES)
        for (size_t i = 0; i < BR_SUM_LANES; i++)
            lanes[i] += x[at + i];
#pragma omp simd reduction(+ : sum)
    for (size_t i = at; i < count; i++)
        sum += x[i];
    return sum + br_sum_lanes(lanes);
}

BR_VECTORIZED float br_cpu_dot(const float *a, const float *b, size_t count)
{
    float lanes[BR_SUM_LANES] = {0}, sum = 0;
    size_t at = 0;
    for (; at + BR_SUM_LANES <= count; at += BR_SUM_LANES)
        for (size_t i = 0; i < BR_SUM_LANES; i++)
            lanes[i] += a[at + i] * b[at + i];
#pragma omp simd reduction(+ : sum)
    for (size_t i = at; i < count; i++)
        sum += a[i] * b[i];
    return sum + br_sum_lanes(lanes);
}

BR_VECTORIZED float br_cpu_softmax(const float *x, size_t count, float *y)
{
    float largest = x[0], sum = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < count; i++)
        largest = x[i] > largest ? x[i] : largest;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        y[i] = br_fast_exp(x[i] - largest);
        sum += y[i];
    }
    for (size_t i = 0; i < count; i++)
        y[i] *= 1 / sum;
    return largest + logf(sum);
}

const br_tiles *br_tiles_available(size_t index)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && index-- == 0)
        return &br_tiles_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && index-- == 0)
        return &br_tiles_avx2;
#endif
    return index == 0 ? &br_tiles_plain : NULL;
}
