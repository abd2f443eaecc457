/* The vectors of one instruction set. tiles.c is compiled once for each BR_TILES_BITS. */
#ifndef BR_NN_CPU_VECTOR_H
#define BR_NN_CPU_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A tile's sums must fit in the registers: 32 with AVX-512, else 16. */
#if BR_TILES_BITS == 512
#include <immintrin.h>
#define TILES br_tiles_avx512
#define NAME "AVX-512"
enum { LANES = 16, VECTORS = 4, DOT_ROWS = 5, WIDE = 20 };
#elif BR_TILES_BITS == 256
#include <immintrin.h>
#define TILES br_tiles_avx2
#define NAME "AVX2"
enum { LANES = 8, VECTORS = 2, DOT_ROWS = 2, WIDE = 12 };
#else
#define TILES br_tiles_plain
#define NAME "128-bit"
enum { LANES = 4, VECTORS = 2, DOT_ROWS = 2, WIDE = 12 };
#endif

typedef float vec __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef float quad __attribute__((vector_size(4 * sizeof(float))));
typedef int32_t lanes __attribute__((vector_size(sizeof(vec))));

/* A tile's size is a constant at each call, so its loops unroll and its sums stay in registers. */
#define TILE static inline __attribute__((always_inline)) void
#define UNROLLED _Pragma("GCC unroll 20")

/* Keeps the compiler from loading a vector again for each use, which x86 code invites. */
static inline vec in_register(vec x)
{
#if BR_TILES_BITS >= 256
    __asm__("" : "+v"(x));
#endif
    return x;
}

/* Lane i of the result is lane from[i] of a, followed by b. */
static inline vec shuffle(vec a, vec b, lanes from)
{
#ifdef __clang__
    vec out = {0};
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        out[i] = from[i] < LANES ? a[from[i] % LANES] : b[from[i] % LANES];
    return out;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

static inline lanes lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    lanes out;
    memcpy(&out, numbers, sizeof out);
    return out;
}

static inline float integer_at(const void *values, size_t i, size_t bytes)
{
    return bytes == 1 ? (float)((const int8_t *)values)[i] : (float)((const int16_t *)values)[i];
}

/* A vector of such integers. The compiler's own code takes twice as many shuffles. */
static inline vec widen(const void *values, size_t bytes)
{
#if BR_TILES_BITS == 512
    return _mm512_cvtepi32_ps(bytes == 1 ? _mm512_cvtepi8_epi32(_mm_loadu_si128(values))
                                         : _mm512_cvtepi16_epi32(_mm256_loadu_si256(values)));
#elif BR_TILES_BITS == 256
    return _mm256_cvtepi32_ps(bytes == 1 ? _mm256_cvtepi8_epi32(_mm_loadl_epi64(values))
                                         : _mm256_cvtepi16_epi32(_mm_loadu_si128(values)));
#else
    vec out;
    for (size_t i = 0; i < LANES; i++)
        out[i] = integer_at(values, i, bytes);
    return out;
#endif
}

/* The compiler's own code for these two takes several times as many instructions. */
#if BR_TILES_BITS == 512
static inline vec rectify(vec x, float slope)
{
    return _mm512_mask_mul_ps(x, _mm512_cmplt_ps_mask(x, (vec){0}), x, _mm512_set1_ps(slope));
}

static inline void store_halves(vec x, float *low, float *high)
{
    _mm256_storeu_ps(low, _mm512_castps512_ps256(x));
    _mm256_storeu_ps(high, (__m256)_mm512_extractf64x4_pd((__m512d)x, 1));
}
#else
static inline vec rectify(vec x, float slope)
{
    const lanes below = x < 0;
    return (vec)((below & (lanes)(slope * x)) | (~below & (lanes)x));
}

static inline void store_halves(vec x, float *low, float *high)
{
    memcpy(low, &x, sizeof x / 2);
    memcpy(high, (const float *)&x + LANES / 2, sizeof x / 2);
}
#endif

#endif
