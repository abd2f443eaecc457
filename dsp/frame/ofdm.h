/* OFDM symbols to samples and back. Unit-power subcarriers make unit-power samples. */
#ifndef BR_DSP_FRAME_OFDM_H
#define BR_DSP_FRAME_OFDM_H

#include "dsp/frame/fft.h"
#include "dsp/numerology.h"

typedef struct {
    br_numerology shape;
    size_t subcarriers, length; /* of one symbol; the length in samples */
    br_fft fft;
} br_ofdm;

/* The buffers come from the arena. Call br_ofdm_release() even after a failure. */
br_status br_ofdm_init(br_ofdm *ofdm, br_numerology shape, br_arena *arena, br_error *err);
void br_ofdm_release(br_ofdm *ofdm);

/* Writes one symbol with its guard. */
void br_ofdm_modulate(br_ofdm *ofdm, const br_cf *subcarriers, br_cf *samples);

/* Reads the symbol whose strongest path starts at `samples`. The window opens br_ofdm_early()
 * samples before the guard's end, which shows as that much delay. */
void br_ofdm_demodulate(br_ofdm *ofdm, const br_cf *samples, br_cf *subcarriers);

/* The part of the guard that is kept for paths and filter tails ahead of the strongest path. */
static inline size_t br_ofdm_early(br_numerology shape)
{
    return shape.guard / 4;
}

/* [subcarriers] the response of a delay in samples, times a gain. */
void br_ofdm_delay(br_numerology shape, double delay, float gain, br_cf *response);

#endif
