/* Filters that delay a signal by a fraction of a sample. Over 13/16 of the band their error stays
 * under -55 dB, which 18 taps cannot reach. */
#ifndef BR_TWIN_RF_INTERPOLATOR_H
#define BR_TWIN_RF_INTERPOLATOR_H

#include <stddef.h>
#include <stdint.h>

#define BR_DELAY_TAPS 20
#define BR_DELAY_PHASES 128

typedef struct {
    float taps[BR_DELAY_PHASES + 1][BR_DELAY_TAPS];
} br_interpolator;

/* y[n] = sum over k of taps[k] x[n - first - k] */
typedef struct {
    int64_t first;
    size_t count; /* 1 for a whole number of samples */
    float taps[BR_DELAY_TAPS];
} br_delay_filter;

void br_interpolator_init(br_interpolator *interpolator);
void br_interpolator_design(const br_interpolator *interpolator, double delay,
                            br_delay_filter *filter);

static inline int64_t br_delay_filter_last(const br_delay_filter *filter)
{
    return filter->first + (int64_t)filter->count - 1;
}

/* Fills `count` samples of `width` floats each. `in` starts with what the last tap needs. */
void br_delay_filter_apply(const br_delay_filter *filter, const float *in, size_t width, float *out,
                           size_t count);

#endif
