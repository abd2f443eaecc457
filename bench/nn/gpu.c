/* Times one case on the GPU by the wall clock, for gpu.py.
 *
 *     bench_nn_gpu CASE SECONDS [cpu]
 *
 * With `cpu` it does the same work there, but one call at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/nn/workload.h"
#include "nn/cuda/cuda.h"
#include "nn/networks.h"

/* A run of training steps ends by fetching the weights, so it takes many. */
static const bench_case cases[] = {
    {"hybrid/infer-1", NULL, 64, INFERENCE, 1, 1, .members = 1},
    {"hybrid/pass-16384", NULL, 64, FORWARD_PASS, 16384, 20, .members = 1},
    {"hybrid/infer-16384", NULL, 64, INFERENCE, 16384, 1, .members = 1},
    {"hybrid/train-256", NULL, 64, TRAINING_STEP, 256, 1000, .members = 1},
    {"hybrid/sweep-256", NULL, 64, TRAINING_STEP, 256, 1000, .members = 110},
    {"lidar-cnn/infer-1", br_nn_lidar_cnn, 1, INFERENCE, 1, 1, .members = 1},
    {"lidar-cnn/pass-1024", br_nn_lidar_cnn, 1, FORWARD_PASS, 1024, 20, .members = 1},
    {"lidar-cnn/infer-1024", br_nn_lidar_cnn, 1, INFERENCE, 1024, 1, .members = 1},
    {"lidar-cnn/train-16", br_nn_lidar_cnn, 1, TRAINING_STEP, 16, 200, .members = 1},
    {"lidar-cnn/sweep-16", br_nn_lidar_cnn, 1, TRAINING_STEP, 16, 100, .members = 20},
    {"baseline/train-16", br_nn_lidar_baseline, 10, TRAINING_STEP, 16, 20, .members = 1},
    {"probenet/train-64", NULL, 64, TRAINING_STEP, 64, 200, .members = 1, .probes = 8},
};

static br_status run(bench_case c, double seconds, bool on_cpu, br_error *err)
{
    char device[BR_DEVICE_NAME] = "the CPU";
    timing t;
    c.calls = on_cpu ? 1 : c.calls;
    if ((!on_cpu && br_cuda_backend.find(device, err)) ||
        time_case(&c, (br_compute){on_cpu ? NULL : &br_cuda_backend, NULL}, CLOCK_MONOTONIC,
                  seconds, &t, err))
        return err->status;
    printf("{\"median\": %.2f, \"p99\": %.2f, \"parameters\": %zu, \"device\": \"%s\"}\n", t.median,
           t.p99, t.parameters, device);
    return BR_OK;
}

int main(int argc, char **argv)
{
    br_error err = {BR_INPUT, "usage: bench_nn_gpu CASE SECONDS [cpu], with a case of gpu.py"};
    for (size_t i = 0; argc > 2 && i < BR_COUNT(cases); i++)
        if (strcmp(cases[i].name, argv[1]) == 0 &&
            !run(cases[i], strtod(argv[2], NULL), argc > 3 && strcmp(argv[3], "cpu") == 0, &err))
            return 0;
    fprintf(stderr, "bench_nn_gpu: %s\n", err.message);
    return 1;
}
