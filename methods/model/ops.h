/* What a kind of model says about itself. A kind is a method class whose `model` points to these
 * operations, so `train`, `eval`, `study` and `run` all find it in the registry of methods.
 *
 * Most kinds learn from channels. A selector learns from labelled sweeps, and ranks beam pairs. */
#ifndef BR_METHODS_MODEL_OPS_H
#define BR_METHODS_MODEL_OPS_H

#include "methods/model/model.h"

struct br_training_plan; /* methods/train/plan.h */

typedef struct br_model_ops {
    /* Fills in the graph, data and training of a plan that holds the recipe and the set. */
    br_status (*plan)(struct br_training_plan *plan, br_error *err);

    /* Sets constants and starting weights in a new network of the plan's graph. May be NULL. */
    br_status (*initialise)(struct br_training_plan *plan, br_model *network, br_error *err);

    /* Describes the trained model for its file: how it is read, and what it was trained on. */
    br_status (*export)(const struct br_training_plan *plan, br_beam_model *model, br_error *err);

    /* A kind has one of these three. */
    const br_conventions *conventions;      /* of a network that learns from channels */
    const struct br_selector_ops *selector; /* with rank(); see methods/lidar/kind.h */
    const struct br_sweep_ops *sweeps;      /* and no plan; see methods/sweeps/model.h */
} br_model_ops;

extern const br_model_ops br_hybrid_model, br_probenet_model;

/* Refuses a name that is no kind of model, and lists those that are. */
br_status br_model_kind_lookup(const char *name, const br_method_class **kind, br_error *err);

/* The class of a selector by its exact name; NULL for any other name. */
const br_method_class *br_selector_named(const char *name);

#endif
