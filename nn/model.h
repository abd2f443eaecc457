/* A graph with its weights. */
#ifndef BR_NN_MODEL_H
#define BR_NN_MODEL_H

#include <stdint.h>

#include "base/arena.h"
#include "nn/graph.h"

typedef struct br_external br_external;

typedef struct {
    br_arena arena;
    br_graph graph;
    float *weights; /* [graph.parameters] trained, then [graph.fixed]; see br_graph_tensors() */
    br_external *external; /* or NULL; see nn/external.h */
} br_model;

/* Copies the graph, or reports its error, and draws the starting weights. */
br_status br_model_create(const br_graph *graph, uint64_t seed, br_model **out, br_error *err);
br_status br_model_copy(const br_model *model, br_model **out, br_error *err);
void br_model_destroy(br_model *model);

/* The values of a tensor such as "fc0.weight", or NULL. `found` may be NULL. */
float *br_model_tensor(const br_model *model, const char *name, br_weight_tensor *found);

/* Copies each tensor of `from` that `to` has under the same name and shape, as when a training
 * graph starts from a stored network. Returns how many values it copied. */
size_t br_model_adopt(br_model *to, const br_model *from);

/* The part of a model that computes `outputs` from `inputs`, which may be any nodes: the way to
 * take a trained network out of its training graph. Inputs keep the order of their nodes. */
br_status br_model_extract(const br_model *model, const size_t *inputs, size_t input_count,
                           const size_t *outputs, size_t output_count, br_model **out,
                           br_error *err);

/* The same inputs and outputs, for inference only: without losses and training-time nodes, and with
 * batch norms folded into the dense layers and convolutions beside them. */
br_status br_model_fold(const br_model *model, br_model **out, br_error *err);

#endif
