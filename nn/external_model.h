/* A model that an executor computes. Its graph gives only the sizes of its input and output, so it
 * can be predicted with, but not trained or rewritten. */
#ifndef BR_NN_EXTERNAL_MODEL_H
#define BR_NN_EXTERNAL_MODEL_H

#include "nn/data.h"
#include "nn/external.h"
#include "nn/model.h"

/* Copies the file. `inputs` is as for the executor's open(). */
br_status br_external_open(const br_executor *executor, const void *file, size_t size,
                           size_t inputs, br_model **out, br_error *err);

/* Runs the rows in order. `row` has room for one input. */
br_status br_external_run(const br_external *external, const br_dataset *data, float *row,
                          float *state, float *output, br_error *err);

static inline bool br_is_recurrent(const br_model *model)
{
    return model->external && model->external->sizes.state;
}

#endif
