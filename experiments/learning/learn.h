/* Training a beam method's model on channels in memory. */
#ifndef BR_EXPERIMENTS_LEARNING_LEARN_H
#define BR_EXPERIMENTS_LEARNING_LEARN_H

#include "experiments/learning/channel_set.h"
#include "nn/trainer.h"

typedef enum { BR_RECIPE_QUICK, BR_RECIPE_PAPER } br_recipe_style;

/* Apart from the PNR, the SNR and the seed, a zero takes the kind's own value. */
typedef struct {
    const char *kind;
    size_t probes;
    double pnr_db, snr_db;
    uint64_t seed;
    br_recipe_style style;
    size_t steps, epochs; /* at most one of the two */
    size_t batch;
    double rate;                /* of learning */
    size_t group;               /* hybrid: users served at once */
    size_t rounds;              /* probenet: of probes, 1 or 2. A fleet: of averaging */
    size_t shifter_bits;        /* probenet: its probes are rounded to these */
    const br_beam_model *start; /* a model to go on training, or NULL */
} br_recipe;

/* Trains on every user of the set. The model records them. */
br_status br_learn(const br_recipe *recipe, const br_channel_set *set, br_compute compute,
                   const br_monitor *monitor, br_beam_model **out, br_error *err);

#endif
