/* What can spoil a frame. A marked frame is counted and kept out of the averages. */
#ifndef BR_HIL_FAULT_H
#define BR_HIL_FAULT_H

#include "radio/radio.h"

/* These continue the radio's BR_FAULT_ bits. */
enum {
    BR_FAULT_CLIPPED = 1 << 4,  /* the receiver's converter reached full scale */
    BR_FAULT_NO_SYNC = 1 << 5,  /* the sync slots were not found */
    BR_FAULT_BAD_BEAM = 1 << 6, /* a method chose weights that are not numbers */
    BR_FAULT_UNSTEADY = 1 << 7, /* under channel emulation, the air was not as surveyed */
};
#define BR_FAULT_KINDS 8

#define BR_CLIPPING 0.999f /* an I or Q of this size has reached full scale */

/* The name in files of the fault `1 << kind`. */
static inline const char *br_fault_name(unsigned kind)
{
    static const char *const names[BR_FAULT_KINDS] = {
        "late",    "overflow", "underflow",    "unlocked",
        "clipped", "no_sync",  "not_a_number", "unsteady",
    };
    return names[kind];
}

/* What to do about it. */
static inline const char *br_fault_advice(unsigned kind)
{
    static const char *const advice[BR_FAULT_KINDS] = {
        "the host missed its deadline; raise radio.lead",
        "the host lost received samples; lower the sample rate or check the link to the radio",
        "the host sent samples too slowly; lower the sample rate or check the link to the radio",
        "an oscillator lost its lock; check the reference",
        "the receiver reached full scale; lower link.rx_gain, the SNR or the PNR",
        "the sync slots were not found; they need a PNR of about -10 dB or more",
        "a method chose weights that are not finite",
        "the array or the path was not as surveyed; keep the path still, and run `beamrig doctor`",
    };
    return advice[kind];
}

#endif
