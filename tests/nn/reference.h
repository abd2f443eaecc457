/* Every layer from its definition, in double precision and one value at a time. */
#ifndef BR_TESTS_NN_REFERENCE_H
#define BR_TESTS_NN_REFERENCE_H

#include <stdint.h>

#include "base/arena.h"
#include "nn/model.h"

typedef struct {
    const br_graph *graph;
    size_t rows;
    bool training;
    uint64_t seed;
    double *weights;
    double *values[BR_NN_MAX_NODES]; /* [rows][size], also for shared nodes; set the inputs' */
} reference;

/* Takes the buffers from the arena, which the caller checks. */
void reference_create(reference *r, const br_model *model, size_t rows, br_arena *arena);

/* Computes every node and returns the loss. */
double reference_run(reference *r);

/* One row of a node. False if the node is not one of nn/directions. */
bool reference_directions(const reference *r, const br_node *node, size_t row, double *y);

#endif
