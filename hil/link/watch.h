/* Looks through the link's captures for interference, and for echoes that outlast the guard. A
 * capture is read while the next burst is on the air, so that it adds nothing to the latency. */
#ifndef BR_HIL_LINK_WATCH_H
#define BR_HIL_LINK_WATCH_H

#include "dsp/frame/correction.h"
#include "dsp/frame/fft.h"
#include "dsp/numerology.h"

#define BR_WATCH_BINS 64

typedef struct {
    br_cf *samples; /* whole symbols; NULL if there is nothing to read */
    size_t count;
    br_numerology shape;
    size_t group;           /* probes after each reference slot; 0 if there are none */
    br_front_end front_end; /* what is still to be corrected in them */
    double noise;           /* variance of a subcarrier */
    double signal;          /* of a probe's subcarrier, before array gain; 0 for a payload */
    bool unaligned;         /* its symbols may begin anywhere */
} br_watched;

/* Of samples in the slots' guards, with their repeats. */
typedef struct {
    br_cd product;
    double sizes; /* the sum of each slot's product, without its phase */
    double energy, noise, count;
} br_prefix_sums;

typedef struct {
    br_fft fft;
    float window[BR_WATCH_BINS];
    br_watched capture;

    bool ever_interfered; /* since the link last cleared this */

    /* Since the last br_watch_faults(). */
    bool interfered;
    bool far_echo; /* sync has seen one; a whole slot away it repeats as any prefix does */
    br_prefix_sums prefixes;
} br_watch;

/* Call br_watch_release() even after a failure. */
br_status br_watch_init(br_watch *watch, br_arena *arena, br_error *err);
void br_watch_release(br_watch *watch);

/* True if the waiting capture has interference over this noise. */
bool br_watch_is_spoiled(br_watch *watch, double noise);

/* Reads the capture that is waiting, if any. */
void br_watch_read(br_watch *watch);

/* The BR_FAULT_ bits that the captures have shown since the last call. */
unsigned br_watch_faults(br_watch *watch);

#endif
