/* From one row of weights to shifter codes, in one block. base/code_table.h gives the search. */
#include "nn/cuda/kernels/complex.cuh"

constexpr unsigned CODE_PARTS = 8,
                   CODE_BLOCK = CODE_PARTS * BR_CODE_TURNS; /* parts share the elements */

/* The weights may be in the host's memory, so each is read once. */
static __global__ void __launch_bounds__(CODE_BLOCK)
    find_codes(br_code_table table, const float *weights, br_code *codes)
{
    __shared__ float sizes[BR_CUDA_MOST_ELEMENTS], gains[CODE_PARTS][BR_CODE_TURNS];
    __shared__ br_code sectors[BR_CUDA_MOST_ELEMENTS];
    const unsigned turn = threadIdx.x % BR_CODE_TURNS, part = threadIdx.x / BR_CODE_TURNS;
    for (unsigned e = threadIdx.x; e < table.elements; e += CODE_BLOCK) {
        const cf weight = load(weights, table.elements, e);
        sizes[e] = sqrtf(power_of(weight));
        sectors[e] = br_sector(weight.re, weight.im, BR_SECTORS);
    }
    __syncthreads();
    float gain = 0;
#pragma unroll 8
    for (unsigned e = part; e < table.elements; e += CODE_PARTS)
        gain += sizes[e] * br_code_reach(table, e, sectors[e])[turn];
    gains[part][turn] = gain;
    __syncthreads();
    for (unsigned other = 1; other < CODE_PARTS && part == 0; other++)
        gains[0][turn] += gains[other][turn];
    __syncthreads();
    unsigned best = 0;
    float most = -INFINITY;
    for (unsigned t = 0; t < BR_CODE_TURNS; t++)
        if (gains[0][t] > most)
            most = gains[0][best = t];
    for (unsigned e = threadIdx.x; e < table.elements; e += CODE_BLOCK)
        codes[e] = br_code_at(table, e, sectors[e], best);
}

void br_cuda_encode(br_queue *q, br_code_table table, const float *weights, br_code *codes)
{
    launch(q, find_codes, 1, CODE_BLOCK, table, weights, codes);
}
