/* What one frame of the loop yields. Rates are in bit/s/Hz; NaN marks what a rig cannot measure. */
#ifndef BR_HIL_FRAME_H
#define BR_HIL_FRAME_H

#include "beamrig/method.h"
#include "hil/link.h"
#include "methods/fallback.h"

#define BR_MAX_METHODS 16

/* The loss budget: the rate that is left after each step down from ideal phase-only weights. */
typedef enum {
    BR_AFTER_ESTIMATION,   /* the method's weights, before they become codes */
    BR_AFTER_QUANTISATION, /* its codes, on the channel of the survey */
    BR_AFTER_AGEING,       /* the same codes, on the channel at the time of the payload */
    BR_AFTER_ARRAY,        /* the gain that the payload met, over the noise of silence */
    BR_AFTER_LEAKAGE,      /* the same, with what is left of the transmitter's leak as noise */
    BR_AFTER_RF,           /* the measured rate */
    BR_BUDGET_STEPS,
} br_budget_step;

typedef struct {
    double bound, measured, simulated;
} br_rates;

typedef struct {
    br_rates rates; /* at the run's SNR */
    br_rates curve; /* at this frame's point of the SNR curve; NaN if that failed */
    double budget[BR_BUDGET_STEPS];
    double fading_db;      /* the channel's power at the payload, over that at the frame's start */
    double estimate_error; /* mean |error|^2 of a channel entry against the survey, or NaN */
    size_t probes;
    const br_cf *values; /* of its last round, until the same instance steps again; or NULL */
    size_t shortlist;    /* K: the probes that were ranked pairs, for a method that ranks */
    br_fallback fallback;
    size_t slots;        /* probes and their overhead: sync, references and silence */
    double sweep;        /* s of device time from the first probe sample to the last */
    double airtime;      /* s from sync to the end of the data, with turnarounds and computing */
    double time_to_beam; /* s from the last pilot sample to the payload's first, likewise */
    double latency;      /* s of host time from the last pilot sample to the shifter codes */
    double metrics[BR_MAX_METRICS]; /* the method's own, in its class's order; NaN if not set */
    br_delivery delivery;
    bool predicted; /* in a replay: the beam was never sent, and its "measured" rates are predicted
                     */
    bool left_codebook;            /* it sent weights through an array with no timed steps */
    size_t made_probes;            /* in a replay: probes that were never sent */
    const br_cf *weights[BR_ENDS]; /* [elements] as set; NULL with no array or an index-only one */
    long index[BR_ENDS];           /* the stored or codebook beam that was set, or -1 */
    const br_cf *symbols;          /* [BR_PAYLOAD_SHOWN] equalised, or NULL */
} br_turn;

/* Its pointers hold until the next frame. */
typedef struct {
    size_t number;
    size_t position; /* frames with one position saw one channel, such as one user of a dataset */
    double time_s; /* of the scenario; given as NaN, it becomes the radio's since the first frame */
    size_t episode;  /* of the scenario */
    size_t restarts; /* of the link so far */
    br_ticks time;
    unsigned faults;      /* BR_FAULT_ bits; if any is set, the figures below are not to be used */
    double pnr;           /* measured, as a power ratio: at a low PNR one frame's may be below 0 */
    double survey_pnr_db; /* bounds and simulated rates are only as good as this */
    double snr_db;        /* reached */
    double shortfall_db;  /* how far the gain limit kept probes or payloads under their level */
    bool noise_added;
    size_t curve_point; /* which SNR of the curve this frame measured */
    double bound;       /* the mean of the turns' */
    double ideal;       /* the rate of the best weights, if the shifters had no steps */
    /* The survey, narrowband: [rx elements][tx elements], or with stored beams their responses. */
    const br_cf *channel;
    size_t entries;
    size_t methods;
    br_turn turns[BR_MAX_METHODS];
} br_frame;

/* Without a scan the methods still fall back and keep the link up. */
static inline bool br_turns_were_taken(const br_frame *frame)
{
    return !frame->faults || frame->faults == BR_FAULT_NO_SCAN;
}

#endif
