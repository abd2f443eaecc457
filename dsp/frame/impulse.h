/* From the spectra of probes to impulse responses, their paths, and the taps of a channel. Delays
 * are in samples, and repeat with the FFT's length. */
#ifndef BR_DSP_FRAME_IMPULSE_H
#define BR_DSP_FRAME_IMPULSE_H

#include "base/error.h"
#include "base/numeric.h"
#include "dsp/numerology.h"

#define BR_MAX_ARRIVALS 32
#define BR_PROFILE_RANGE_DB 40.0 /* under the strongest tap; weaker ones count as no path */

typedef struct {
    double delay, power;
} br_arrival;

typedef struct {
    double floor;     /* the mean power of a tap that holds no path */
    double threshold; /* over which a tap counts */
    double first;     /* the delay of the first path within 20 dB of the strongest */
    double mean;      /* delay, weighted by power */
    double spread;    /* rms about that mean, without the window's own */
    size_t count;
    br_arrival arrivals[BR_MAX_ARRIVALS]; /* the strongest peaks, in order of delay */
} br_delay_figures;

typedef struct br_impulse br_impulse;

br_status br_impulse_create(br_numerology shape, br_impulse **out, br_error *err);
void br_impulse_destroy(br_impulse *self);

/* [fft] taps of one spectrum under a Blackman window, the first at the delay `origin`. A path that
 * lies on a tap shows its own gain there. They hold until the next call. */
const br_cf *br_impulse_response(br_impulse *self, const br_cf *spectrum, double origin);

/* The figures of the mean profile of [count][subcarriers], with delays from `origin` on. */
br_delay_figures br_impulse_figures(br_impulse *self, const br_cf *spectra, size_t count,
                                    double origin);

/* Fits [guard] taps from `origin` on to each spectrum, and gives their response over the whole
 * sample rate, [count][guard] with the carrier in the middle. That bridges the subcarriers that
 * carry no pilot, and leaves out the noise of the delays that have no path. */
br_status br_impulse_fit(br_impulse *self, const br_cf *spectra, size_t count, double origin,
                         br_cf *responses, br_error *err);

#endif
