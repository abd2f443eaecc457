/* Times inference and training on seeded inputs, on one thread.
 *
 *     bench_nn [CASE [SECONDS]]
 *
 * It prints one JSON object a case, with times in microseconds. compare.py sets them beside ONNX
 * Runtime's and PyTorch's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/nn/workload.h"
#include "nn/cpu/cpu.h"
#include "nn/networks.h"

enum { STEPS = 16 };

static const bench_case cases[] = {
    {"hybrid/infer-1", NULL, 64, INFERENCE, 1, 64, 1},
    {"hybrid/infer-1024", NULL, 64, INFERENCE, 1024, 1, 1},
    {"hybrid/train-256", NULL, 64, TRAINING_STEP, 256, STEPS, 1},
    {"hybrid/train-1000", NULL, 64, TRAINING_STEP, 1000, STEPS / 4, 1},
    {"hybrid-16/infer-1", NULL, 16, INFERENCE, 1, 64, 1},
    {"hybrid-1024/infer-1", NULL, 1024, INFERENCE, 1, 16, 1},
    {"lidar-cnn/infer-1", br_nn_lidar_cnn, 1, INFERENCE, 1, 16, 1},
    {"lidar-cnn/infer-1024", br_nn_lidar_cnn, 1, INFERENCE, 1024, 1, 1},
    {"lidar-cnn/train-16", br_nn_lidar_cnn, 1, TRAINING_STEP, 16, STEPS / 4, 1},
    {"lidar-cnn/round-16", br_nn_lidar_cnn, 1, FEDERATED_ROUND, 16, 1, 1},
    {"baseline/infer-1", br_nn_lidar_baseline, 10, INFERENCE, 1, 1, 1},
    {"baseline/train-16", br_nn_lidar_baseline, 10, TRAINING_STEP, 16, 1, 1},
};

int main(int argc, char **argv)
{
    br_error err = {BR_INPUT, "no case starts with this name"};
    br_status status = BR_INPUT;
    for (const bench_case *c = cases; c < cases + BR_COUNT(cases); c++) {
        if (argc > 1 && strncmp(c->name, argv[1], strlen(argv[1])) != 0)
            continue;
        timing t; /* of the thread alone, which other programs disturb least */
        status = time_case(c, (br_compute){0}, CLOCK_THREAD_CPUTIME_ID,
                           argc > 2 ? strtod(argv[2], NULL) : 0.3, &t, &err);
        if (!status)
            printf("{\"case\": \"%s\", \"median\": %.2f, \"least\": %.2f, \"vectors\": \"%s\", "
                   "\"blas\": \"%s\"}\n",
                   c->name, t.median, t.least, br_tiles_available(0)->name, br_cpu_blas_name());
        if (status || (argc > 1 && strcmp(c->name, argv[1]) == 0))
            break;
    }
    if (status)
        fprintf(stderr, "bench_nn: %s\n", err.message);
    return status != BR_OK;
}
