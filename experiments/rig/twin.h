/* The emulated lab that a job's settings describe. */
#ifndef BR_EXPERIMENTS_RIG_TWIN_H
#define BR_EXPERIMENTS_RIG_TWIN_H

#include "experiments/job.h"
#include "experiments/settings/twin.h"

/* Reads `twin.` and the files that it names, for arrays of these shapes; 1x1 is a plain antenna.
 * The result lives as long as the job, and the caller may change it. */
br_status br_twin_read(br_job *job, const br_geometry arrays[BR_ENDS], br_twin_settings *twin,
                       br_error *err);

/* Creates the lab and plants its faults. */
br_status br_twin_create(const br_job *job, const br_twin_settings *twin, br_lab **out,
                         br_error *err);

#endif
