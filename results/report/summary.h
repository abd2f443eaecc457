/* The parts of a run's report, made from its summary. Whatever is missing reads as NaN or "–". */
#ifndef BR_RESULTS_REPORT_SUMMARY_H
#define BR_RESULTS_REPORT_SUMMARY_H

#include "results/table.h"

/* Paths are dotted. What is returned lives in the arena, which the caller checks at the end. */

/* The first `count` numbers of a list, times `scale`. */
const double *br_summary_list(br_arena *arena, const json_t *json, const char *path, size_t count,
                              double scale);

/* "5.91 ± 0.03" from NAME and NAME_ci. */
const char *br_summary_figure(br_arena *arena, const json_t *json, const char *path, int decimals);

/* A sentence that says where the figures came from. */
const char *br_summary_origin(const json_t *summary);

/* The same in a word or a few, for a table. */
const char *br_summary_label(const json_t *summary);

/* Enough to show a rate in bit/s/Hz, also at a low SNR. */
int br_rate_decimals(double rate);

/* Adds a method's measured rate against SNR, and its simulated rate as a dashed line. */
void br_summary_add_curves(br_arena *arena, const json_t *summary, const json_t *method,
                           const char *label, int color, br_plot *plot);

/* Of one plot for each method, so that two or three fill a row of the page. */
double br_summary_panel_width(const json_t *methods);

/* tables.c: tables with a row for each of the summary's methods. Headings, units and digits come
 * from results/columns.c. A table with nothing to show has no cells. */
typedef enum {
    BR_TERMINAL_TABLE,
    BR_RATES_TABLE,
    BR_LOSS_TABLE,
    BR_TIMING_TABLE,
    BR_OTHERS_TABLE, /* each quantity that has a heading and is in none of those */
} br_method_table_kind;

br_report_table br_method_table(br_arena *arena, json_t *methods, br_method_table_kind kind);

/* A row for each metric that a method reports. */
br_report_table br_metrics_table(br_arena *arena, json_t *methods);

/* A row for each method that sounds a shortlist of beam pairs. */
br_report_table br_shortlist_table(br_arena *arena, json_t *methods);

/* Adds a headline figure for each quantity that all methods share and that has a heading. */
void br_add_quantity_tiles(br_arena *arena, const json_t *summary, br_page *page);

/* baselines.c: the table has no cells for a run with no baselines. */
br_report_table br_baselines_table(br_arena *arena, const json_t *summary);
void br_summary_add_baselines(br_arena *arena, const json_t *summary, br_page *page);

/* setup.c */
void br_summary_add_setup(const json_t *summary, br_page *page);

/* example.c: the beam patterns and constellations of the example frame. */
void br_summary_add_example(br_arena *arena, const json_t *summary, br_page *page);

#endif
