/* A self-contained HTML page, written top to bottom. All text is escaped. Neighbouring tiles, rows
 * and plots gather into a strip, a table and a grid. A failure waits for br_page_save(). */
#ifndef BR_RESULTS_REPORT_PAGE_H
#define BR_RESULTS_REPORT_PAGE_H

#include "results/plot/plot.h"

#define BR_PAGE_WIDTH 740.0 /* points of plots in one row */

typedef struct br_page br_page;

br_status br_page_create(const char *title, br_page **out, br_error *err);
void br_page_destroy(br_page *page);

/* Writes atomically. Nothing can be added afterwards. */
br_status br_page_save(br_page *page, const char *path, br_error *err);

/* Its tables alone, with its headings and notices as comments. */
br_status br_page_save_latex(br_page *page, const char *path, br_error *err);

/* The page as text, which the page owns. */
br_status br_page_finish(br_page *page, const char **html, br_error *err);

void br_page_heading(br_page *page, const char *text);
void br_page_text(br_page *page, const char *format, ...) BR_PRINTF(2, 3);

/* Stands out: where the figures came from, or a warning. */
void br_page_notice(br_page *page, bool warning, const char *format, ...) BR_PRINTF(3, 4);

/* A headline figure. */
void br_page_tile(br_page *page, const char *label, const char *format, ...) BR_PRINTF(3, 4);

/* Tabs part the cells. A header starts a new table. */
void br_page_header(br_page *page, const char *format, ...) BR_PRINTF(2, 3);
void br_page_row(br_page *page, const char *format, ...) BR_PRINTF(2, 3);

/* A plot with no size of its own takes half the page's width. `caption` may be NULL. */
void br_page_plot(br_page *page, const br_plot *plot, const char *caption);

/* Fixed-width text, folded away under a title. */
void br_page_listing(br_page *page, const char *title, const char *text);

#endif
