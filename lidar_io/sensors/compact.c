#include "lidar_io/sensors/compact.h"

/* No branch, since returns come and go at random. */
static size_t compact_singly(const br_batch *batch, size_t first, size_t end,
                             br_point *restrict out)
{
    br_point *next = out;
#pragma GCC unroll 4
    for (size_t i = first; i < end; i++) {
        *next = (br_point){batch->x[i], batch->y[i], batch->z[i]};
        next += batch->keep[i];
    }
    return (size_t)(next - out);
}

#ifdef __x86_64__
#include <immintrin.h>

/* Sixteen points fill three vectors. For each of their floats: its point, plus 16 if it is a y. */
static const int32_t source_lanes[3][16] = {
    {0, 16, 0, 1, 17, 1, 2, 18, 2, 3, 19, 3, 4, 20, 4, 5},
    {21, 5, 6, 22, 6, 7, 23, 7, 8, 24, 8, 9, 25, 9, 10, 26},
    {10, 11, 27, 11, 12, 28, 12, 13, 29, 13, 14, 30, 14, 15, 31, 15}};
static const __mmask16 z_lanes[3] = {0x4924, 0x2492, 0x9249};

__attribute__((target("avx512f,popcnt"))) static size_t
compact_by_16(const br_batch *batch, size_t first, size_t end, br_point *restrict out)
{
    br_point *next = out;
    for (size_t i = first; i < end; i += 16) {
        const __m512i flags = _mm512_loadu_si512(batch->keep + i);
        const __mmask16 keep = _mm512_test_epi32_mask(flags, flags);
        __m512 x = _mm512_loadu_ps(batch->x + i), y = _mm512_loadu_ps(batch->y + i),
               z = _mm512_loadu_ps(batch->z + i);
        x = _mm512_mask_compress_ps(x, keep, x);
        y = _mm512_mask_compress_ps(y, keep, y);
        z = _mm512_mask_compress_ps(z, keep, z);
#pragma GCC unroll 3
        for (int part = 0; part < 3; part++) {
            const __m512i lanes = _mm512_loadu_si512(source_lanes[part]);
            const __m512 xy = _mm512_permutex2var_ps(x, lanes, y);
            _mm512_storeu_ps((float *)next + 16 * part,
                             _mm512_mask_permutexvar_ps(xy, z_lanes[part], lanes, z));
        }
        next += __builtin_popcount(keep);
    }
    return (size_t)(next - out);
}
#endif

size_t br_compact(const br_batch *batch, size_t first, size_t end, br_point *out)
{
    size_t rest = first, kept = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        rest = end - (end - first) % 16;
        kept = compact_by_16(batch, first, rest, out);
    }
#endif
    return kept + compact_singly(batch, rest, end, out + kept);
}
