/* The keys under lidar., position., site. and twin.lidar. */
#ifndef BR_EXPERIMENTS_LIDAR_SETTINGS_H
#define BR_EXPERIMENTS_LIDAR_SETTINGS_H

#include "experiments/job.h"
#include "lidar_io/observer.h"
#include "twin/lidar/scanner.h"

/* Reads lidar., position. and site. Where a key with no default is unset, `config` keeps what the
 * caller put there. */
br_status br_lidar_settings_read(br_job *job, br_observer_config *config, br_error *err);

/* Refuses a position source that does not say where the vehicle is. */
br_status br_lidar_check_position(const br_job *job, const br_position_config *position,
                                  br_error *err);

/* What to start from: the paper's cells at the origin, and no station, heading or datum. */
br_observer_config br_lidar_blank_config(void);

typedef struct {
    br_scanner_config scanner;
    br_sizes outage; /* observations from and before which the sensor sends nothing */
} br_twin_lidar_settings;

typedef struct {
    size_t scan;
    const char *grid_output;
} br_lidar_file_settings;

extern const br_section br_lidar_section, br_position_section, br_site_section,
    br_twin_lidar_section, br_lidar_file_section;

#endif
