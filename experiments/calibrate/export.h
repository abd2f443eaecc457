/* The part of `export` that takes a calibration. */
#ifndef BR_EXPERIMENTS_CALIBRATE_EXPORT_H
#define BR_EXPERIMENTS_CALIBRATE_EXPORT_H

#include "calibration/file.h"
#include "experiments/job.h"

/* From the job's input to its output. */
br_status br_export_calibration(br_job *job, br_error *err);

/* Writes `rows` beams, [rows][elements], as the beam RAM of the array's chips: 2,048 bytes a chip.
 * The chip is the one that the settings or else the calibration name. */
br_status br_export_beam_ram(br_job *job, const br_conditions *array, const br_code *codes,
                             size_t rows, br_error *err);

#endif
