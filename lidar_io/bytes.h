/* Integers in packets and files. The host is little-endian (formats/layout.h). */
#ifndef BR_LIDAR_IO_BYTES_H
#define BR_LIDAR_IO_BYTES_H

#include <stdint.h>
#include <string.h>

static inline uint16_t br_le16(const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t br_le32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t br_le64(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint16_t br_be16(const uint8_t *bytes)
{
    return __builtin_bswap16(br_le16(bytes));
}

static inline uint32_t br_be32(const uint8_t *bytes)
{
    return __builtin_bswap32(br_le32(bytes));
}

/* x, less the whole periods that bring it nearest to 0. */
static inline int64_t br_wrap_signed(int64_t x, int64_t period)
{
    x %= period;
    return x > period / 2 ? x - period : x < -period / 2 ? x + period : x;
}

#endif
