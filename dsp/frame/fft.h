/* One FFTW transform with its buffers. Neither direction is scaled. */
#ifndef BR_DSP_FRAME_FFT_H
#define BR_DSP_FRAME_FFT_H

#include "base/arena.h"
#include "base/numeric.h"

typedef struct {
    size_t size;
    br_cf *time, *frequency; /* [size]; a transform leaves its input as it was */
    struct fftwf_plan_s *forward, *inverse;
} br_fft;

/* The buffers come from the arena. Call br_fft_release() even after a failure. */
br_status br_fft_init(br_fft *fft, size_t size, br_arena *arena, br_error *err);
void br_fft_release(br_fft *fft);

void br_fft_forward(br_fft *fft);
void br_fft_inverse(br_fft *fft);

#endif
