/* CSV files of measurements that replace the modelled errors of the twin's arrays. Each call fills
 * its part of `measured`, from the job's arena. */
#ifndef BR_EXPERIMENTS_RIG_MEASURED_H
#define BR_EXPERIMENTS_RIG_MEASURED_H

#include "experiments/job.h"
#include "twin/config.h"

/* A row an element: `phase_deg` and, if there is one, `gain_db`; or one column of radians. */
br_status br_measured_read_offsets(const char *path, size_t elements, br_job *job,
                                   br_lab_measured *measured, br_error *err);

/* A row a state: `gain_db` and `phase_deg`, or `s21_db` and `s21_deg`. */
br_status br_measured_read_curve(const char *path, br_job *job, br_lab_measured *measured,
                                 br_error *err);

/* A row an angle: `azimuth_deg` or `pan`, and `re0`, `im0`, `re1`... for the elements. Rows with
 * gaps are left out. It also takes the folder of `pattern`, or the .npz file in it. */
br_status br_measured_read_patterns(const char *path, size_t elements, br_job *job,
                                    br_lab_measured *measured, br_error *err);

#endif
