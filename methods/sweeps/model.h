/* What the models that learn from sweeps share: their codebook in the model file, and its beams on
 * a method's arrays. Such a model has plain tensors and no network. */
#ifndef BR_METHODS_SWEEPS_MODEL_H
#define BR_METHODS_SWEEPS_MODEL_H

#include "base/pool.h"
#include "methods/model/ops.h"
#include "methods/pairs.h"
#include "methods/sweeps/set.h"

#define BR_USUAL_SWEEP_PROBES 6

typedef struct {
    const br_sweeps *measured;     /* or NULL */
    const br_sweep_book *codebook; /* with the weights to simulate from; or NULL */
    const br_beam_model *start;    /* to tune, or NULL */
    size_t components;             /* 0 leaves it to the kind */
    size_t history, ahead;         /* samples */
    bool position;
    size_t probes; /* the model's default; 0 for the usual number */
    double pnr_db;
    uint64_t seed;
    br_pool *pool;
    const br_monitor *monitor;
} br_sweep_recipe;

typedef struct br_sweep_ops {
    /* Adds its tensors and details to a model that has its codebook. */
    br_status (*train)(const br_sweep_recipe *recipe, br_beam_model *model, br_error *err);
    bool simulates; /* it can do without measurements, and can be tuned */
} br_sweep_ops;

/* NULL unless the name is that of a kind that learns from sweeps. */
const br_sweep_ops *br_sweep_kind(const char *name);

br_status br_sweep_model_train(const char *kind, const br_sweep_recipe *recipe, br_beam_model **out,
                               br_error *err);

/* Adapts `start` to the recipe's measured sweeps. It keeps its codebook, history and position. */
br_status br_sweep_model_tune(const br_beam_model *start, br_sweep_recipe recipe,
                              br_beam_model **out, br_error *err);

/* Whether it learned from sweeps that were simulated from its weights. */
bool br_sweep_model_is_simulated(const br_beam_model *model);

/* The book points into the model. */
br_status br_sweep_model_book(const br_beam_model *model, br_sweep_book *book, br_error *err);

/* A whole number among the model's details, such as "ahead"; 0 if it has none. */
size_t br_sweep_model_count(const br_beam_model *model, const char *detail);

/* Whether it uses earlier samples, so that sweeps must be played to it in order. */
bool br_sweep_model_remembers(const br_beam_model *model);

/* Whether the model learned from any sample of this sample's group. */
bool br_sweep_model_saw(const br_beam_model *model, const br_sweeps *set, size_t row);

/* An array's DFT beams. With `extras`, beams between them are candidates too, and there are wide
 * and random beams to probe with. */
br_status br_sweep_book_make(br_geometry geometry, bool extras, uint64_t seed, br_arena *arena,
                             br_sweep_book *book, br_error *err);

/* A model from simulation alone, for the beams that the one array of a rig can form. */
br_status br_sweep_model_for_array(const char *kind, const br_array_setup *arrays,
                                   br_sweep_recipe recipe, br_beam_model **out, br_error *err);

/* Fills `beams` with `count` candidates that are evenly spaced, or with all. Returns how many. */
size_t br_spread_candidates(const br_sweep_book *book, size_t count, br_code *beams);

typedef struct {
    br_sweep_book book;
    br_pairs pairs; /* every beam of the book */
    br_beam_buffer round;
    float pnr_db;
} br_power_prober;

/* For create(). Refuses a model of another kind, or arrays that cannot form its beams. */
br_status br_power_prober_init(br_method *method, br_power_prober *prober, br_error *err);

/* Sounds beams of the book in one round. A reading is in dB above the noise, or -INFINITY. */
br_status br_power_prober_read(br_power_prober *prober, br_port *port, const br_code *beams,
                               size_t count, float *readings, br_error *err);

/* Makes the candidate of the highest score the method's beam, and ranks the next. */
size_t br_power_prober_choose(const br_power_prober *prober, br_port *port, const float *scores);

#endif
