/* A transmitter's leak into its own receiver. It has no carrier offset, so it follows from the sent
 * samples. I and Q each have a gain and a delay, which take up both ends' imbalance and skew. */
#ifndef BR_DSP_FRAME_LEAK_H
#define BR_DSP_FRAME_LEAK_H

#include <stdbool.h>

#include "base/numeric.h"

typedef struct {
    br_cf gain[2];   /* of I and of Q; zeros for no leak */
    double delay[2]; /* samples */
    br_cf dc;        /* the transmitter's own, which leaks while it sends */
} br_leak;

/* A burst and its capture. Sent sample n leaks to sample n + delay + shift + drift n of that. */
typedef struct {
    const br_cf *sent;
    size_t count, captured;
    double shift, drift;
    float gain; /* the transmitter's, as an amplitude */
} br_leak_burst;

static inline double br_leak_power(const br_leak *leak)
{
    return (br_power(leak->gain[0]) + br_power(leak->gain[1])) / 2;
}

/* Writes [captured] what the leak adds to the capture. */
void br_leak_predict(const br_leak *leak, const br_leak_burst *burst, br_cf *out);

/* The calls below need a long burst without repeats, in which the carrier offset turns all other
 * signals several times. `work` holds [captured] samples. */

/* Looks for a leak at each whole delay from `first` to `last`. False if none stands out. */
bool br_leak_search(const br_leak_burst *burst, const br_cf *capture, long first, long last,
                    br_cf *work, br_leak *leak);

/* Improves the gains and delays. Gives the mean power of what the leak does not explain. */
double br_leak_fit(const br_leak_burst *burst, const br_cf *capture, br_cf *work, br_leak *leak);

/* Measures the leak's DC, given the receiver's. */
void br_leak_fit_dc(const br_leak_burst *burst, const br_cf *capture, br_cf receiver_dc,
                    br_cf *work, br_leak *leak);

/* The power by which two leaks differ, for a signal of unit power that fills the band. */
double br_leak_difference(const br_leak *a, const br_leak *b);

#endif
