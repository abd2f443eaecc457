/* Where a job's networks run. */
#ifndef BR_EXPERIMENTS_COMPUTE_H
#define BR_EXPERIMENTS_COMPUTE_H

#include "experiments/job.h"
#include "nn/data.h"

/* The back end that the `compute` key asks for, with the job's threads. */
br_status br_job_compute(const br_job *job, br_compute *compute, br_error *err);

#endif
