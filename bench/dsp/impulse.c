/* Times the analysis that `sound` gives a frame, for sounding.py:
 *
 *     bench_impulse SPECTRA.npy ORIGIN OUT.npy
 *
 * It prints the seconds and the delay spread, and saves [2][beams][taps]: the impulse responses,
 * and the fitted frequency responses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/clock.h"
#include "dsp/frame/impulse.h"
#include "formats/npy.h"

enum { FFT = 256, TAPS = 128 };
#define SECONDS 0.3

static br_status analyse(br_impulse *impulse, const br_tensor *spectra, double origin, br_cf *out,
                         double *spread, br_error *err)
{
    const size_t beams = spectra->shape[0], subcarriers = spectra->shape[1];
    const br_cf *values = spectra->data;
    *spread = br_impulse_figures(impulse, values, beams, origin).spread;
    for (size_t beam = 0; beam < beams; beam++)
        memcpy(out + beam * TAPS, br_impulse_response(impulse, values + beam * subcarriers, origin),
               TAPS * sizeof *out);
    return br_impulse_fit(impulse, values, beams, origin, out + beams * TAPS, err);
}

static br_status measure(char **argv, br_arena *arena, br_impulse *impulse,
                         const br_tensor *spectra, br_error *err)
{
    const size_t beams = spectra->shape[0];
    const br_tensor out = {.dtype = BR_C64,
                           .rank = 3,
                           .shape = {2, beams, TAPS},
                           .data = BR_NEW(arena, br_cf, 2 * beams * TAPS)};
    if (br_arena_check(arena, err))
        return err->status;
    double best = INFINITY, spread = NAN;
    for (const int64_t begun = br_clock_ns(); br_seconds_since(begun) < SECONDS;) {
        const int64_t start = br_clock_ns();
        if (analyse(impulse, spectra, strtod(argv[2], NULL), out.data, &spread, err))
            return err->status;
        best = fmin(best, br_seconds_since(start));
    }
    printf("%g %.9g\n", best, spread);
    return br_npy_write(argv[3], &out, err);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: bench_impulse SPECTRA.npy ORIGIN OUT.npy\n", stderr);
        return 2;
    }
    br_error err;
    br_arena arena = {0};
    br_impulse *impulse = NULL;
    br_tensor spectra = {0};
    const bool failed = br_impulse_create((br_numerology){FFT, TAPS}, &impulse, &err) ||
                        br_npy_read(argv[1], &spectra, &err) ||
                        measure(argv, &arena, impulse, &spectra, &err);
    if (failed)
        fprintf(stderr, "bench_impulse: %s\n", err.message);
    br_impulse_destroy(impulse);
    br_tensor_free(&spectra);
    br_arena_free(&arena);
    return failed;
}
