/* Those of PTX's operations that C lacks, for the translated kernels. */
#ifndef BR_TESTS_CUDA_EMULATOR_OPERATIONS_H
#define BR_TESTS_CUDA_EMULATOR_OPERATIONS_H

#include "tests/cuda/emulator/kernel.h"

typedef union {
    u32 bits;
    float value;
} f32_bits;

typedef union {
    u64 bits;
    double value;
} f64_bits;

#define f32_from_bits(x) ((f32_bits){.bits = (x)}.value)
#define f64_from_bits(x) ((f64_bits){.bits = (x)}.value)
#define bits_of_f32(x) ((f32_bits){.value = (x)}.bits)
#define bits_of_f64(x) ((f64_bits){.value = (x)}.bits)

static inline s32 saturate_s32(float x)
{
    return x != x ? 0 : x >= 2147483648.f ? INT32_MAX : x < -2147483648.f ? INT32_MIN : (s32)x;
}

/* The sum's exact rounding error tells whether it was rounded away from zero. */
static inline float add_towards_zero(float a, float b)
{
    const float sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    const int away = sum > 0 ? error < 0 : error > 0;
    return away ? f32_from_bits(bits_of_f32(sum) - 1) : sum;
}

static inline u64 insert_bits(u64 field, u64 into, u32 position, u32 length)
{
    const u64 mask = (length >= 64 ? ~0ull : (1ull << length) - 1) << position;
    return (into & ~mask) | (field << position & mask);
}

/* The module's own constants, such as the table of cosf, are in no allocation. */
static inline const void *constant_or_global_at(const u8 *constants, u64 bytes, u64 address,
                                                u32 size)
{
    const u64 offset = address - (u64)constants;
    return offset < bytes && offset + size <= bytes ? constants + offset
                                                    : global_at(address, size, 0);
}

#endif
