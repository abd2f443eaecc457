#include "experiments/compute.h"

#include <string.h>

br_status br_job_compute(const br_job *job, br_compute *compute, br_error *err)
{
    *compute = (br_compute){.pool = job->pool};
    if (strcmp(job->common.compute, "cuda") != 0)
        return BR_OK;
    br_error_set(err, BR_INPUT, "this build has no CUDA back end; use auto or cpu");
    return br_job_blame(job, "compute", err);
}
