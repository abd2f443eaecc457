/* The keys under `pattern.`. */
#ifndef BR_EXPERIMENTS_PATTERN_SETTINGS_H
#define BR_EXPERIMENTS_PATTERN_SETTINGS_H

#include "experiments/job.h"
#include "results/pattern/readings.h"

typedef struct {
    const char *angles, *elevations;
    br_end end; /* BR_ENDS leaves it to the rig */
    size_t repeats;
    double reference_azimuth, reference_elevation; /* deg */
    double recheck;                                /* s */
    bool reverse;
    br_angle_grid grid;
} br_pattern_settings;

br_status br_pattern_settings_read(br_job *job, br_pattern_settings *settings, br_error *err);

#endif
