/* A run's report and its table for the terminal, both made from summary.json alone. */
#ifndef BR_EXPERIMENTS_REPORT_RUN_H
#define BR_EXPERIMENTS_REPORT_RUN_H

#include "experiments/job.h"

/* Writes report.html into the folder, prints the table, and adds the summary to the job's result,
 * without its example frame and configuration. A NULL folder skips the page. Members of the summary
 * that the record did not write, such as "models" or "calibration", are listed under Set-up. */
br_status br_run_report(br_job *job, const json_t *summary, const char *folder, br_error *err);

#endif
