#include "dsp/frame/ofdm.h"

#include <string.h>

#include "base/vector.h"

br_status br_ofdm_init(br_ofdm *ofdm, br_numerology shape, br_arena *arena, br_error *err)
{
    *ofdm = (br_ofdm){shape, br_subcarriers(shape), br_symbol_length(shape), {0}};
    if (shape.fft == 0 || shape.fft % 32 || shape.guard > shape.fft)
        return br_fail(err, BR_INPUT,
                       "an FFT of %zu with a guard of %zu: the FFT must be a multiple of 32 and at "
                       "least as long as the guard",
                       shape.fft, shape.guard);
    return br_fft_init(&ofdm->fft, shape.fft, arena, err);
}

void br_ofdm_release(br_ofdm *ofdm)
{
    br_fft_release(&ofdm->fft);
}

void br_ofdm_modulate(br_ofdm *ofdm, const br_cf *subcarriers, br_cf *samples)
{
    const size_t size = ofdm->shape.fft, guard = ofdm->shape.guard, half = ofdm->subcarriers / 2;
    const float scale = 1 / sqrtf((float)ofdm->subcarriers);
    br_fft *fft = &ofdm->fft;
    memset(fft->frequency, 0, size * sizeof(br_cf));
    br_scale(fft->frequency + size - half, subcarriers, scale, half);
    br_scale(fft->frequency + 1, subcarriers + half, scale, half);
    br_fft_inverse(fft);
    memcpy(samples, fft->time + size - guard, guard * sizeof(br_cf));
    memcpy(samples + guard, fft->time, size * sizeof(br_cf));
}

void br_ofdm_demodulate(br_ofdm *ofdm, const br_cf *samples, br_cf *subcarriers)
{
    const size_t size = ofdm->shape.fft, half = ofdm->subcarriers / 2;
    br_fft *fft = &ofdm->fft;
    br_scale(fft->time, samples + ofdm->shape.guard - br_ofdm_early(ofdm->shape),
             sqrtf((float)ofdm->subcarriers) / (float)size, size);
    br_fft_forward(fft);
    memcpy(subcarriers, fft->frequency + size - half, half * sizeof(br_cf));
    memcpy(subcarriers + half, fft->frequency + 1, half * sizeof(br_cf));
}

void br_ofdm_delay(br_numerology shape, double delay, float gain, br_cf *response)
{
    const size_t half = br_subcarriers(shape) / 2;
    const br_cd step = cexp(-2 * BR_PI * I * delay / (double)shape.fft);
    br_cd value = gain;
    for (size_t bin = 1; bin <= half; bin++) {
        value *= step;
        response[half + bin - 1] = (br_cf)value;
        response[half - bin] = (br_cf)conj(value);
    }
}
