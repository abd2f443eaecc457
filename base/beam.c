#include "base/beam.h"

#include "base/numeric.h"

const char *const br_end_names[] = {"tx", "rx", NULL};

BR_VECTORIZED uint32_t br_hash_codes(const br_code *codes, size_t count)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < (uint32_t)count; i++) {
        const uint32_t mixed = (codes[i] + (i << 16)) * 0x9E3779B1u;
        hash += (mixed ^ (mixed >> 15)) * 0x85EBCA6Bu;
    }
    return hash;
}
