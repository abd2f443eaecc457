/* The calibration that a run steers with: from a file or, on the twin, made first. */
#ifndef BR_EXPERIMENTS_CALIBRATE_APPLY_H
#define BR_EXPERIMENTS_CALIBRATE_APPLY_H

#include "calibration/shifter.h"
#include "experiments/calibrate/rig.h"

#define BR_UNCALIBRATED_BEAM                                                                       \
    "The array is not calibrated, so the beam may not point where it should: see `beamrig "        \
    "calibrate --help`."

/* All zeros is empty. */
typedef struct {
    br_shifter *shifters[BR_ENDS]; /* NULL for an end that is not calibrated */
    bool lacking;                  /* an array that should be calibrated is not */
    br_calibration_setup settings;
    br_calibrations *all;
    const br_calibration *entries[BR_ENDS]; /* those in use */
    json_t *used;                           /* what the summary says of each end */
} br_applied;

/* Reads the keys and any calibration file, and refuses one that does not fit. Sends nothing. */
br_status br_applied_load(br_job *job, const br_rig *rig, br_applied *applied, br_error *err);

/* Refuses a file's table that failed its own check, or is too uncertain for that to decide. */
br_status br_applied_check_verdicts(const br_applied *applied, br_error *err);

/* True if br_applied_calibrate() has an array to calibrate. */
bool br_applied_is_pending(const br_rig *rig, const br_applied *applied);

/* After br_link_start(). With no file, a twin with array errors is calibrated now. Hardware never
 * is, because only its user can set up the reference antenna. */
br_status br_applied_calibrate(br_job *job, const br_rig *rig, br_applied *applied, br_error *err);

/* Saves the calibration in the output folder, and describes it in the run's summary. */
br_status br_applied_record(br_job *job, const br_applied *applied, json_t *summary, br_error *err);

void br_applied_free(br_applied *applied);

#endif
