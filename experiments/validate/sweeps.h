/* What `validate` does where the data is measured sweeps. */
#ifndef BR_EXPERIMENTS_VALIDATE_SWEEPS_H
#define BR_EXPERIMENTS_VALIDATE_SWEEPS_H

#include "experiments/job.h"
#include "methods/model/model.h"

/* Scores on the job's data, and tunes on `tuning`. With none, it splits the data. */
br_status br_validate_on_sweeps(br_job *job, const br_beam_model *model, br_texts tuning,
                                br_error *err);

#endif
