#include "dsp/frame/retime.h"

#include <string.h>

#include "base/vector.h"

/* Leaves in fft->time what the window there must gain to come `delay` samples earlier. */
static void find_change(br_fft *fft, double delay)
{
    const br_cd step = cexp(2 * BR_PI * I * delay / (double)fft->size);
    br_cd turn = 1;
    br_fft_forward(fft);
    fft->frequency[0] = fft->frequency[fft->size / 2] = 0;
    for (size_t bin = 1; bin < fft->size / 2; bin++) {
        turn *= step;
        const br_cf change = (br_cf)(turn - 1) / (float)fft->size;
        fft->frequency[bin] *= change;
        fft->frequency[fft->size - bin] *= conjf(change);
    }
    br_fft_inverse(fft);
}

void br_retime(br_ofdm *ofdm, double skew, br_cf *samples, size_t count)
{
    const size_t size = ofdm->shape.fft, early = br_ofdm_early(ofdm->shape);
    const size_t start = ofdm->shape.guard - early;
    const br_cf *change = ofdm->fft.time;
    for (size_t at = 0; at + ofdm->length <= count; at += ofdm->length) {
        br_cf *window = samples + at + start;
        memcpy(ofdm->fft.time, window, size * sizeof *window);
        find_change(&ofdm->fft, skew * ((double)(at + start) + (double)size / 2));
        /* The guard on both sides changes too, and so stays a copy of the window. */
        br_add_scaled(window - start, change + size - start, 1, start);
        br_add_scaled(window, change, 1, size);
        br_add_scaled(window + size, change, 1, early);
    }
}
