#include "dsp/frame/fft.h"

#include <fftw3.h>

br_status br_fft_init(br_fft *fft, size_t size, br_arena *arena, br_error *err)
{
    *fft = (br_fft){size, BR_NEW(arena, br_cf, size), BR_NEW(arena, br_cf, size), NULL, NULL};
    if (br_arena_check(arena, err))
        return err->status;
    fftwf_make_planner_thread_safe();
    /* A measured plan could differ from run to run, and with it the last bits of every result. */
    const unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    fft->forward = fftwf_plan_dft_1d((int)size, fft->time, fft->frequency, FFTW_FORWARD, flags);
    fft->inverse = fftwf_plan_dft_1d((int)size, fft->frequency, fft->time, FFTW_BACKWARD, flags);
    if (!fft->forward || !fft->inverse)
        return br_fail(err, BR_MEMORY, "cannot plan an FFT of %zu points", size);
    return BR_OK;
}

void br_fft_release(br_fft *fft)
{
    fftwf_destroy_plan(fft->forward);
    fftwf_destroy_plan(fft->inverse);
}

void br_fft_forward(br_fft *fft)
{
    fftwf_execute(fft->forward);
}

void br_fft_inverse(br_fft *fft)
{
    fftwf_execute(fft->inverse);
}
