/* A finished report, in the forms that people take further: a page, LaTeX tables and a MATLAB file.
 */
#ifndef BR_RESULTS_REPORT_PUBLISH_H
#define BR_RESULTS_REPORT_PUBLISH_H

#include <jansson.h>

#include "results/report/page.h"

/* `path` ends in .html, and the other two go beside it. The MATLAB file has `summary`. Unless
 * `rows` is NULL it also has the columns of the small CSV file of that stem, in the same folder. */
br_status br_publish(br_page *page, const char *path, const json_t *summary, const char *rows,
                     br_error *err);

#endif
