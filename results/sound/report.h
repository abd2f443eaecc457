/* The tables, plots and page of `sound`. */
#ifndef BR_RESULTS_SOUND_REPORT_H
#define BR_RESULTS_SOUND_REPORT_H

#include "results/sound/results.h"

/* Needs a frame. Adds the figures to `summary`, and writes that too. */
br_status br_sound_report(br_sound_results *results, json_t *summary, const char *configuration,
                          FILE *text, br_error *err);

#endif
