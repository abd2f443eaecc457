#include "dsp/frame/correlator.h"

#include <string.h>

#include "base/vector.h"

br_status br_correlator_init(br_correlator *correlator, size_t size, br_arena *arena, br_error *err)
{
    correlator->block = BR_NEW(arena, br_cf, size);
    return br_fft_init(&correlator->fft, size, arena, err);
}

void br_correlator_release(br_correlator *correlator)
{
    br_fft_release(&correlator->fft);
}

void br_correlator_load(br_correlator *correlator, const br_cf *samples, size_t count)
{
    br_fft *fft = &correlator->fft;
    memcpy(fft->time, samples, count * sizeof(br_cf));
    memset(fft->time + count, 0, (fft->size - count) * sizeof(br_cf));
    br_fft_forward(fft);
    memcpy(correlator->block, fft->frequency, fft->size * sizeof(br_cf));
}

void br_correlator_filter(br_correlator *correlator, const br_cf *waveform, size_t length,
                          br_cf *filter)
{
    const size_t size = correlator->fft.size;
    const float scale = 1 / (sqrtf(br_energy(waveform, length)) * (float)size);
    br_correlator_load(correlator, waveform, length);
    for (size_t bin = 0; bin < size; bin++)
        filter[bin] = scale * conjf(correlator->block[bin]);
}

const br_cf *br_correlator_run(br_correlator *correlator, const br_cf *filter, long shift)
{
    br_fft *fft = &correlator->fft;
    const size_t wrap = (size_t)(shift + (long)fft->size) % fft->size;
    br_multiply(fft->frequency, correlator->block, filter + fft->size - wrap, wrap);
    br_multiply(fft->frequency + wrap, correlator->block + wrap, filter, fft->size - wrap);
    br_fft_inverse(fft);
    return fft->time;
}
