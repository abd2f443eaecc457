/* A campaign's tables and figures, made from its runs' summaries. */
#ifndef BR_EXPERIMENTS_CAMPAIGN_RESULTS_H
#define BR_EXPERIMENTS_CAMPAIGN_RESULTS_H

#include "experiments/campaign/plan.h"
#include "experiments/study/study.h"

br_status br_campaign_report(const br_campaign *plan, br_study *study, br_error *err);

/* The method of a row, with its point's model if there is one. */
const char *br_campaign_label(br_arena *arena, const json_t *row);

/* figures.c: the rate against each setting that varies. `rows` is the JSON list of the table. */
br_status br_campaign_figures(const br_campaign *plan, const json_t *rows, br_study *study,
                              br_error *err);

#endif
