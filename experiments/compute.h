/* Where a job's networks run. Each call notes its answer under `compute` in the job's result. */
#ifndef BR_EXPERIMENTS_COMPUTE_H
#define BR_EXPERIMENTS_COMPUTE_H

#include "experiments/job.h"
#include "nn/data.h"

/* The back end that the `compute` key asks for, with the job's threads. For `auto` it is a GPU, if
 * there is one that agrees with the CPU. */
br_status br_job_compute(const br_job *job, br_compute *compute, br_error *err);

/* The same for work that trains nothing. For `auto` it is the CPU, which has finished such work
 * before a GPU has started. */
br_status br_job_inference(const br_job *job, br_compute *compute, br_error *err);

#endif
