/* What can spoil a frame. A marked frame is counted and kept out of the averages. */
#ifndef BR_HIL_FAULT_H
#define BR_HIL_FAULT_H

#include <math.h>

#include "radio/radio.h"

/* These continue the radio's BR_FAULT_ bits. */
enum {
    BR_FAULT_CLIPPED = 1 << 4,       /* the receiver's converter reached full scale */
    BR_FAULT_NO_SYNC = 1 << 5,       /* the sync slots were not found */
    BR_FAULT_BAD_BEAM = 1 << 6,      /* a method chose weights that are not numbers */
    BR_FAULT_UNSTEADY = 1 << 7,      /* the same beams did not give the same signal throughout */
    BR_FAULT_NO_SCAN = 1 << 8,       /* the LIDAR's scan was missing, stale or incomplete */
    BR_FAULT_CARRIER_JUMP = 1 << 9,  /* the carrier offset jumped within the frame */
    BR_FAULT_INTERFERENCE = 1 << 10, /* a burst met more noise than the level was set against */
    BR_FAULT_ECHO = 1 << 11,         /* much of the power arrives outside the guard */
    BR_FAULT_MOVING = 1 << 12,       /* the surveys could not follow the channel */
};

/* Row `kind` is the fault `1 << kind`: its name in files, and what to do about it. */
static const struct {
    const char *name, *advice;
} br_fault_kinds[] = {
    {"late", "the host missed its deadline; raise radio.lead"},
    {"overflow",
     "the host lost received samples; lower the sample rate or check the link to the radio"},
    {"underflow",
     "the host sent samples too slowly; lower the sample rate or check the link to the radio"},
    {"unlocked", "an oscillator lost its lock; check the reference, and the arrays' power"},
    {"clipped",
     "the receiver reached full scale; lower link.rx_gain, the SNR or the PNR, or if the "
     "weakest drive is too strong, tx_array.gain"},
    {"no_sync",
     "the sync slots were not found; the array is silent, the path blocked, or the PNR under "
     "-10 dB"},
    {"not_a_number", "a method chose weights that are not finite"},
    {"unsteady",
     "the signal faded or came back within the frame; check the path, and run `beamrig doctor`"},
    {"no_scan",
     "the LIDAR's scan was missing, stale or incomplete; check its cable and lidar.max_age"},
    {"carrier_jump", "the carrier offset jumped, and the link has followed it; if that is "
                     "frequent, check the oscillators' references"},
    {"interference",
     "other signals came or went in the band; find their source, or change the carrier"},
    {"echo", "strong echoes outlast the cyclic prefix; raise link.slot_guard, link.slot_fft and "
             "link.payload_guard, to 256 say, or lower the sample rate"},
    {"moving", "the channel began to move, or moves faster than this rig can survey it; slow the "
               "user down, or use "
               "fewer elements or a radio that steps more beams in a burst"},
};
#define BR_FAULT_KINDS (sizeof br_fault_kinds / sizeof *br_fault_kinds)

/* Those that a device reports. No setting of the experiment brings them about. */
#define BR_DEVICE_FAULTS                                                                           \
    ((unsigned)(BR_FAULT_LATE | BR_FAULT_OVERFLOW | BR_FAULT_UNDERFLOW | BR_FAULT_UNLOCKED))

#define BR_CLIPPING 0.999f /* an I or Q of this size has reached full scale */

#define BR_FADE 0.1       /* of a beam's power: less is no fading that a steady rig shows */
#define BR_CLEAR_POWER 30 /* times the noise, which then looks like a fade once in a million */

/* True if a beam that gave the power `expected` a moment ago has all but gone. */
static inline bool br_has_faded(double heard, double expected, double noise)
{
    return heard < BR_FADE * expected && expected > BR_CLEAR_POWER * noise;
}

/* The same for a weak signal, from `count` values whose mean power is `heard`, noise included.
 * Chance gives this less than once in 10,000. */
static inline bool br_has_vanished(double heard, double expected, double noise, size_t count)
{
    return heard - noise < 2 * BR_FADE * expected &&
           sqrt(expected + noise) - sqrt(fmax(heard, 0)) > 2.7 * sqrt(noise / (double)count);
}

/* True of a rate that is too far under a sizeable one for chance or a usual rig's errors. */
static inline bool br_falls_short(double rate, double expected)
{
    return expected > 0.5 && rate < expected / 2;
}

static inline void br_count_faults(unsigned faults, size_t counts[BR_FAULT_KINDS])
{
    for (unsigned kind = 0; kind < BR_FAULT_KINDS; kind++)
        counts[kind] += faults >> kind & 1;
}

static inline const char *br_fault_name(unsigned kind)
{
    return br_fault_kinds[kind].name;
}

/* The name of the lowest of these faults, or NULL for none. */
static inline const char *br_first_fault(unsigned faults)
{
    return faults ? br_fault_name((unsigned)__builtin_ctz(faults)) : NULL;
}

static inline const char *br_fault_advice(unsigned kind)
{
    return br_fault_kinds[kind].advice;
}

#endif
