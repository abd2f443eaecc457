#ifndef BR_RESULTS_TRACK_PLOTS_H
#define BR_RESULTS_TRACK_PLOTS_H

#include "channel/episodes.h"
#include "results/report/report.h"
#include "results/track/results.h"

/* Adds a track's plots to the page, and writes each as figure-NAME.svg, .pdf and .csv. `first` may
 * be NULL. */
br_status br_track_plots(const br_report *report, const br_track_results *results,
                         const br_episode *first, br_error *err);

#endif
