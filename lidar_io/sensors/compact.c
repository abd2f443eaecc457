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

/* For each mask of eight bits, the numbers of the bits that are set, four bits each. */
#define PLACE(m, bit)                                                                              \
    (((m) >> (bit)&1u) * (bit) << 4 * __builtin_popcount((m) & ((1u << (bit)) - 1)))
#define KEPT(m)                                                                                    \
    (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) |           \
     PLACE(m, 7))
#define KEPT_4(m) KEPT(m), KEPT((m) + 1), KEPT((m) + 2), KEPT((m) + 3)
#define KEPT_16(m) KEPT_4(m), KEPT_4((m) + 4), KEPT_4((m) + 8), KEPT_4((m) + 12)
#define KEPT_64(m) KEPT_16(m), KEPT_16((m) + 16), KEPT_16((m) + 32), KEPT_16((m) + 48)
static const uint32_t kept_lanes[256] = {KEPT_64(0u), KEPT_64(64u), KEPT_64(128u), KEPT_64(192u)};

/* Eight points fill three vectors. Each axis of the n-th kept point goes to the lane that it has in
 * its vector, which is (3 n + axis) mod 8, so that blends make the three. */
__attribute__((target("avx2,popcnt"))) static size_t
compact_by_8(const br_batch *batch, size_t first, size_t end, br_point *restrict out)
{
    enum { LANES_036 = 0x49, LANES_147 = 0x92, LANES_25 = 0x24 };
    const __m256i x_bits = _mm256_setr_epi32(0, 12, 24, 4, 16, 28, 8, 20),
                  y_bits = _mm256_setr_epi32(20, 0, 12, 24, 4, 16, 28, 8),
                  z_bits = _mm256_setr_epi32(8, 20, 0, 12, 24, 4, 16, 28);
    float *next = (float *)out;
    for (size_t i = first; i < end; i += 8) {
        const __m256i flags = _mm256_loadu_si256((const __m256i *)(batch->keep + i));
        const unsigned keep = (unsigned)_mm256_movemask_ps((__m256)_mm256_slli_epi32(flags, 31));
        const __m256i kept = _mm256_set1_epi32((int)kept_lanes[keep]);
        const __m256 x = _mm256_permutevar8x32_ps(_mm256_loadu_ps(batch->x + i),
                                                  _mm256_srlv_epi32(kept, x_bits));
        const __m256 y = _mm256_permutevar8x32_ps(_mm256_loadu_ps(batch->y + i),
                                                  _mm256_srlv_epi32(kept, y_bits));
        const __m256 z = _mm256_permutevar8x32_ps(_mm256_loadu_ps(batch->z + i),
                                                  _mm256_srlv_epi32(kept, z_bits));
        _mm256_storeu_ps(next, _mm256_blend_ps(_mm256_blend_ps(x, y, LANES_147), z, LANES_25));
        _mm256_storeu_ps(next + 8, _mm256_blend_ps(_mm256_blend_ps(x, y, LANES_25), z, LANES_036));
        _mm256_storeu_ps(next + 16,
                         _mm256_blend_ps(_mm256_blend_ps(x, y, LANES_036), z, LANES_147));
        next += 3 * (size_t)__builtin_popcount(keep);
    }
    return (size_t)((br_point *)next - out);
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
    if (__builtin_cpu_supports("avx2")) { /* after the wider loop it takes one step at the most */
        const size_t from = rest;
        rest = end - (end - from) % 8;
        kept += compact_by_8(batch, from, rest, out + kept);
    }
#endif
    return kept + compact_singly(batch, rest, end, out + kept);
}
