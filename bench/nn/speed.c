/* Times inference or a training step on seeded inputs, on one thread, for compare.py:
 *
 *     bench_nn hybrid infer|train BATCH SECONDS ELEMENTS
 *     bench_nn lidar-cnn|lidar-baseline infer|train BATCH SECONDS LEVELS CELLS_X CELLS_Y */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/nn/workload.h"
#include "nn/cpu/cpu.h"
#include "nn/networks.h"

static bench_case read_case(char **argv)
{
    bench_case c = {.name = argv[1],
                    .width = strtoul(argv[5], NULL, 10),
                    .work = strcmp(argv[2], "train") == 0 ? TRAINING_STEP : INFERENCE,
                    .batch = strtoul(argv[3], NULL, 10),
                    .members = 1};
    /* A run of steps ends by copying the weights out, which the peer's steps do not do. */
    c.calls = c.work == TRAINING_STEP ? 4 : c.batch == 1 ? 16 : 1;
    if (argv[6]) {
        c.selector = strcmp(c.name, "lidar-cnn") == 0 ? br_nn_lidar_cnn : br_nn_lidar_baseline;
        c.grid[0] = strtoul(argv[6], NULL, 10);
        c.grid[1] = strtoul(argv[7], NULL, 10);
    }
    return c;
}

int main(int argc, char **argv)
{
    if (argc != 6 && argc != 8) {
        fputs("usage: bench_nn NETWORK infer|train BATCH SECONDS SIZE [CELLS_X CELLS_Y]\n", stderr);
        return 2;
    }
    const bench_case c = read_case(argv);
    br_error err;
    timing t; /* of the thread alone, which other programs disturb least */
    if (time_case(&c, (br_compute){0}, CLOCK_THREAD_CPUTIME_ID, strtod(argv[4], NULL), &t, &err)) {
        fprintf(stderr, "bench_nn: %s\n", err.message);
        return 1;
    }
    printf("{\"seconds\": %g, \"parameters\": %zu, \"vectors\": \"%s\", \"blas\": \"%s\"}\n",
           t.median / 1e6, t.parameters, br_tiles_available(0)->name, br_cpu_blas_name());
    return 0;
}
