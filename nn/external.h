/* A model that an executor computes. Its graph gives only the sizes of its input and output, so it
 * can be predicted with, but not trained or rewritten. */
#ifndef BR_NN_EXTERNAL_H
#define BR_NN_EXTERNAL_H

#include <stdatomic.h>

#include "beamrig/executor.h"
#include "nn/data.h"
#include "nn/model.h"

/* The model and its predictors share it. */
struct br_external {
    br_arena arena;
    atomic_size_t holders;
    br_executor executor;
    void *session;
    br_executor_sizes sizes;
    void *file;
    size_t file_size;
};

/* Copies the file. `inputs` is as for the executor's open(). */
br_status br_external_open(const br_executor *executor, const void *file, size_t size,
                           size_t inputs, br_model **out, br_error *err);

br_external *br_external_hold(br_external *external);
void br_external_release(br_external *external);

/* Runs the rows in order. `row` has room for one input. */
br_status br_external_run(const br_external *external, const br_dataset *data, float *row,
                          float *state, float *output, br_error *err);

static inline bool br_is_recurrent(const br_model *model)
{
    return model->external && model->external->sizes.state;
}

#endif
