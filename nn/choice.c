#include "nn/choice.h"

#include "nn/backend.h"

/* The first is one core's, as measured. The GPU's figures are assumed, and on the safe side;
 * scripts/check-gpu shows whether they hold. */
#define CPU_MULTIPLY_ADDS 8e10 /* a second */
#define GPU_MULTIPLY_ADDS 2e12
#define GPU_LAYER_SECONDS 2e-6 /* for each pass, however small */
#define GPU_START_SECONDS 1.5  /* with cuBLAS and the self check */

bool br_gpu_is_faster(br_work work)
{
    const double passes = work.training ? 3 : 1;
    const double products =
        (double)work.graph->multiply_adds * (double)work.rows * (double)work.members;
    const double cpu = products / CPU_MULTIPLY_ADDS;
    const double gpu = products / GPU_MULTIPLY_ADDS + (double)work.graph->count * GPU_LAYER_SECONDS;
    return (double)work.calls * passes * (cpu - gpu) > GPU_START_SECONDS;
}

br_compute br_compute_for(br_compute compute, br_work work)
{
    const br_backend *open = br_compute_backend(compute);
    if (open->choose)
        compute.backend = open->choose(open, work.training, br_gpu_is_faster(work));
    return compute;
}
