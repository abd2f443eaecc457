/* The loss of one batch and its gradients, for analysis and for checks. */
#ifndef BR_NN_GRADIENT_H
#define BR_NN_GRADIENT_H

#include "nn/data.h"
#include "nn/model.h"

/* Any pointer may be NULL. The loss is a mean over the rows, so a row's input gradient is that of
 * its own loss divided by their number. */
typedef struct {
    bool training; /* with dropout, noise and the batch's own statistics, as in a training step */
    uint64_t seed; /* of those */

    double loss;
    float *outputs[BR_NN_MAX_PORTS];         /* [rows][size] */
    float *input_gradients[BR_NN_MAX_PORTS]; /* [rows][size] */
    float *weight_gradients;                 /* [graph.parameters] */
} br_gradients;

/* Leaves the model as it is. */
br_status br_model_gradients(br_compute compute, const br_model *model, const br_dataset *data,
                             br_gradients *job, br_error *err);

#endif
