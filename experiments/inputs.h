/* Keeps a job from writing over the files that it reads. */
#ifndef BR_EXPERIMENTS_INPUTS_H
#define BR_EXPERIMENTS_INPUTS_H

#include "experiments/job.h"

/* Fails if a file to write is also the job's data, its input or the model that it only runs. */
br_status br_job_protect_inputs(br_job *job, br_error *err);

#endif
