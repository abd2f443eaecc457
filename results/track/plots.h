#ifndef BR_RESULTS_TRACK_PLOTS_H
#define BR_RESULTS_TRACK_PLOTS_H

#include "channel/episodes.h"
#include "results/report/report.h"
#include "results/track/results.h"

/* Adds a track's plots to the page. With a folder it writes each as figure-NAME.svg, .pdf and .csv.
 * The histories come under `heading`, and are of `episode`, which may be NULL. */
br_status br_track_plots(const br_report *report, const br_track_results *results,
                         const char *heading, const br_episode *episode, br_error *err);

#endif
