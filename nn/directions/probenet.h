/* `probenet`, with its sounding. docs/guides/models.md explains the network. */
#ifndef BR_NN_DIRECTIONS_PROBENET_H
#define BR_NN_DIRECTIONS_PROBENET_H

#include "base/geometry.h"
#include "nn/model.h"

/* The nodes at which a probenet graph is cut, so that real probes can stand in for its own
 * sounding. A model of one round lacks the last three. */
#define BR_FIRST_PROBES "first_probes"
#define BR_FIRST_VALUES "first_values"
#define BR_AIM "aim"
#define BR_SECOND_PROBES "second_probes"
#define BR_SECOND_VALUES "second_values"

typedef struct {
    br_geometry geometry;
    size_t first, second; /* probes in each round; `second` may be 0 */
    size_t levels;        /* of the shifters */
    float pnr_db;
} br_probenet;

/* From the channel [2, elements] to the weights. */
size_t br_nn_probenet(br_graph *graph, size_t channel, br_probenet design);

/* Gives a new model starting weights that already do the job roughly. */
void br_probenet_start(br_model *model, br_geometry geometry);

#endif
