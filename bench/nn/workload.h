/* A network with seeded inputs and one kind of work on it, to be timed. */
#ifndef BR_BENCH_NN_WORKLOAD_H
#define BR_BENCH_NN_WORKLOAD_H

#include <time.h>

#include "nn/data.h"

typedef enum {
    INFERENCE,
    FORWARD_PASS, /* inference whose inputs and outputs stay in the back end's memory */
    TRAINING_STEP,
    FEDERATED_ROUND,
} work;

typedef struct {
    const char *name;
    size_t (*selector)(br_graph *graph, size_t grid, size_t classes); /* NULL for hybrid */
    size_t width; /* elements of the array, or levels of the grid */
    work work;
    size_t batch;
    size_t calls;   /* timed together, since reading the clock takes time too */
    size_t members; /* trained at once */
    size_t grid[2]; /* cells; unset, the paper's */
    size_t probes;  /* of probenet, in place of hybrid */
} bench_case;

/* Microseconds a call. */
typedef struct {
    double least, median, p99;
    size_t parameters; /* of the network that was timed */
} timing;

br_status time_case(const bench_case *c, br_compute compute, clockid_t clock, double seconds,
                    timing *out, br_error *err);

#endif
