/* Calibrations as CSV, in the form that br_import() reads. */
#ifndef BR_CALIBRATION_EXPORT_H
#define BR_CALIBRATION_EXPORT_H

#include "calibration/file.h"

/* One row for each element and state of each entry or, if no entry has a table, for each stored
 * beam. */
br_status br_export_csv(const char *path, const br_calibration *entries, size_t count,
                        br_error *err);

#endif
