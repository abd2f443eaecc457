/* Wideband sounding. A frame gives the impulse response of each beam of a sweep, and the channel of
 * each pair of elements. Both are on the scale where the mean |h|^2 is 1. */
#ifndef BR_HIL_WIDEBAND_H
#define BR_HIL_WIDEBAND_H

#include "dsp/frame/impulse.h"
#include "hil/beam_sweep.h"
#include "hil/survey.h"

typedef struct {
    double pnr_db;
    size_t repeats; /* the most soundings that a frame averages */
    const br_shifter *shifters[BR_ENDS];
    const br_codebook *codebooks[BR_ENDS];
} br_wideband_config;

typedef struct {
    br_arena arena;
    br_wideband_config config;
    br_link *link;
    br_steering steering;
    br_survey survey;
    br_beam_sweep sweep;
    br_impulse *impulse;
    size_t taps, early; /* a sample apart; so many of them lie before the first path */
    size_t lost;        /* frames in a row without a signal */

    /* Of the last frame. With a fault, nothing after it is to be used. */
    br_ticks time;
    unsigned faults;
    size_t repeats;                  /* averaged */
    double pnr_db;                   /* reached */
    double path_gain_db;             /* as br_link_path_db() */
    br_delay_figures figures;        /* with delays after the first path */
    br_cf *spectra;                  /* [beams][subcarriers], likewise */
    br_cf *cir;                      /* [beams][taps] */
    br_cf *channel;                  /* [entries][taps] as br_impulse_fit() gives it */
    br_cf *values, *repeat, *change; /* scratch */
} br_wideband;

/* On a started link, which it borrows. */
br_status br_wideband_create(const br_wideband_config *config, br_link *link, br_wideband **out,
                             br_error *err);
void br_wideband_destroy(br_wideband *self);

/* A frame with a fault is tried again, and then marked. */
br_status br_wideband_take(br_wideband *self, br_error *err);

#endif
