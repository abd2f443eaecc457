/* The shape of an OFDM symbol. */
#ifndef BR_DSP_NUMEROLOGY_H
#define BR_DSP_NUMEROLOGY_H

#include <stddef.h>

typedef struct {
    size_t fft;   /* samples; a multiple of 32 */
    size_t guard; /* samples of cyclic prefix: it covers beam settling, filters and late paths */
} br_numerology;

static inline size_t br_symbol_length(br_numerology shape)
{
    return shape.fft + shape.guard;
}

/* 13/16 of the band is used, as in 802.11: the rest is for the converters' filters. */
static inline size_t br_subcarriers(br_numerology shape)
{
    return shape.fft / 16 * 13;
}

/* The frequency of a used subcarrier in bins, rising from the lower edge. DC stays empty. */
static inline long br_subcarrier_bin(br_numerology shape, size_t subcarrier)
{
    const long bin = (long)subcarrier - (long)(br_subcarriers(shape) / 2);
    return bin < 0 ? bin : bin + 1;
}

/* [subcarriers] in Hz from the carrier. */
static inline void br_subcarrier_frequencies(br_numerology shape, double sample_rate, double *hz)
{
    for (size_t k = 0; k < br_subcarriers(shape); k++)
        hz[k] = (double)br_subcarrier_bin(shape, k) * sample_rate / (double)shape.fft;
}

#endif
