/* Inference, on a folded copy of a model. */
#ifndef BR_NN_PREDICTOR_H
#define BR_NN_PREDICTOR_H

#include "nn/data.h"
#include "nn/model.h"

typedef struct br_predictor br_predictor;

/* `rows` is the batch size to prepare for, 1 for the loop; any size can be run. */
br_status br_predictor_create(br_compute compute, const br_model *model, size_t rows,
                              br_predictor **out, br_error *err);
void br_predictor_destroy(br_predictor *predictor);

/* One row of a large model on the CPU is bound by reading its weights. This lets single rows use a
 * copy of the dense layers' weights in 16 bits, which changes outputs by a few parts in 10^5. Very
 * large layers get 8 bits, and about 1%. It does nothing to a model that fits a core's cache. */
br_status br_predictor_quantise(br_predictor *predictor, br_error *err);

/* Brings the weights and the code of a model on the CPU into the caches. */
void br_predictor_warm(br_predictor *predictor);

/* Sets a recurrent model's state to zeros. Between resets, each row goes on from the one before. */
void br_predictor_reset(br_predictor *predictor);

/* Fills outputs[i], [data->rows][size of output i], unless it is NULL. It does not allocate. */
br_status br_predict(br_predictor *predictor, const br_dataset *data, float *const *outputs,
                     br_error *err);

#endif
