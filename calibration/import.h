/* Calibrations from a lab's own measurements. */
#ifndef BR_CALIBRATION_IMPORT_H
#define BR_CALIBRATION_IMPORT_H

#include "base/log.h"
#include "calibration/file.h"

/* Settings that the files do not hold. */
typedef struct {
    br_calibration entry; /* the conditions and reference that each new entry starts from */
    bool geometry_stated; /* else a file that numbers its elements makes them one row */
    bool states_stated;   /* else a file that lists the states gives their number */
    bool vector_modulator;
    bool conjugate;            /* the phase falls with the code, or with Q */
    size_t frequency_count;    /* for Touchstone files; a CSV without a frequency takes the first */
    const double *frequencies; /* Hz; one 0 if none was given */
    br_health_rules health;
    const br_monitor *monitor; /* is told of unused columns */
} br_import_config;

/* Adds entries from a CSV table, from a CSV of weights and readings, or from a folder of Touchstone
 * files, one a state. */
br_status br_import(const char *path, const br_import_config *config, br_calibrations *all,
                    br_error *err);

#endif
