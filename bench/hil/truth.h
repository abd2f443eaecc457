/* What a run's figures should be, from the twin's own channel and the samples that it was sent. */
#ifndef BR_BENCH_HIL_TRUTH_H
#define BR_BENCH_HIL_TRUTH_H

#include "hil/steering.h"
#include "twin/lab.h"

/* The SNR of a sample, on a channel of |h| = 1, in a burst's last symbol of `fft` points. With two
 * symbols `stride` apart it is that of the weaker, since a phase reference may follow a probe. */
double true_burst_snr(const br_lab *lab, const br_cf *samples, size_t count, size_t fft,
                      size_t stride);

typedef struct {
    double power; /* mean |h|^2 over the band and the entries of the channel matrix */
    double bound; /* bit/s/Hz */
} true_channel;

/* At the last captured sample. `snr` is a subcarrier's, or 0 for no bound. The steering only tells
 * which beams are stored, at every end with an array or at none. */
br_status true_channel_of(br_lab *lab, const br_steering *steering, double snr, true_channel *out,
                          br_error *err);

/* True if the radio leaks, and the air's signal has next to no carrier offset to set it apart. */
bool true_leak_hides(const br_lab *lab);

#endif
