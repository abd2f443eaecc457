/* A job's tables, figures and notes, each sent to all the places where users get it: the terminal,
 * the page, the JSON result and files of its own. */
#ifndef BR_RESULTS_REPORT_REPORT_H
#define BR_RESULTS_REPORT_REPORT_H

#include "formats/named.h"
#include "results/output_dir.h"
#include "results/table.h"

/* All members are borrowed. */
typedef struct {
    br_arena *arena;
    const br_output_dir *dir;
    br_page *page;
    FILE *text;   /* for the terminal */
    json_t *json; /* with a list "notes" */
} br_report;

/* On the terminal and the page. */
void br_report_show(const br_report *report, const br_report_table *table);

/* The same for a table of one row, whose cells also become members of the JSON. */
void br_report_show_row(const br_report *report, const br_report_table *table);

/* As table-NAME.csv. */
br_status br_report_save(const br_report *report, const char *name, const br_report_table *table,
                         br_error *err);

/* On the page, and as STEM.svg and STEM.pdf. `caption` may be NULL. */
br_status br_report_plot(const br_report *report, const char *stem, const br_plot *plot,
                         const char *caption, br_error *err);

/* The same with the stem figure-NAME, and with the plot's numbers in figure-NAME.csv. */
br_status br_report_figure(const br_report *report, const char *name, const br_plot *plot,
                           const char *caption, br_error *err);

/* A sentence for the terminal, the page and the JSON notes. */
void br_report_note(const br_report *report, const char *format, ...) BR_PRINTF(2, 3);

/* As STEM.npz and STEM.mat. */
br_status br_report_arrays(const br_report *report, const char *stem, const br_named_tensor *arrays,
                           size_t count, br_error *err);

/* Says where the JSON's figures came from, and then what was measured. Its notes follow. */
void br_report_introduce(const br_report *report, const char *format, ...) BR_PRINTF(2, 3);

/* Writes summary.json, and report.html with the settings at its end. */
br_status br_report_conclude(const br_report *report, const char *configuration, br_error *err);

#endif
