/* What plots need of a track, in memory that does not grow with its length. */
#ifndef BR_RESULTS_TRACK_HISTORY_H
#define BR_RESULTS_TRACK_HISTORY_H

#include "results/run/histogram.h"
#include "results/track/updates.h"

#define BR_TRACK_POINTS 1000
#define BR_SNR_BINS 400
#define BR_LOWEST_SNR_DB (-30.0)
#define BR_SNR_BIN_DB 0.25

typedef enum {
    BR_SERIES_TIME,
    BR_SERIES_RSRP,
    BR_SERIES_SNR,
    BR_SERIES_BOUND_SNR,
    BR_SERIES_RATE,
    BR_SERIES_BOUND_RATE,
    BR_SERIES_PROBES,
    BR_SERIES_OUTAGE, /* s so far, over all updates */
    BR_SERIES_BEAM,   /* one for each end: its angle, or the stored beam */
    BR_SERIES_COUNT = BR_SERIES_BEAM + BR_ENDS,
} br_track_series;

/* One method against time. Where updates share a point, it shows the one with the lowest SNR, so
 * that no fade is lost. */
typedef struct {
    double duration_s, outage_s;
    bool numbered[BR_ENDS]; /* the end has stored beams */
    size_t count;
    double series[BR_SERIES_COUNT][BR_TRACK_POINTS];
} br_track_history;

void br_track_history_add(br_track_history *self, const br_update_row *row);

/* All zeros is empty. */
typedef struct {
    double snr[BR_SNR_BINS], bound_snr[BR_SNR_BINS]; /* s spent in each bin */
    br_histogram recoveries;
} br_track_spread;

void br_track_spread_add(br_track_spread *self, const br_track_state *state, double seconds);
void br_track_spread_merge(br_track_spread *total, const br_track_spread *part);

#endif
