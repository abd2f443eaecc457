/* The keys of `train` and `eval`. */
#ifndef BR_EXPERIMENTS_LEARNING_SETTINGS_H
#define BR_EXPERIMENTS_LEARNING_SETTINGS_H

#include "experiments/job.h"
#include "methods/federated/fleet.h"
#include "methods/lidar/score.h"
#include "methods/train/train.h"

typedef struct {
    br_recipe recipe;
    size_t users; /* 0: all */
    br_texts mix;
    const char *start; /* a model file, or NULL */

    /* These and the recipe's labels are in br_selection_section, which a run does not read. */
    br_texts test;
    const char *weights, *order; /* to import, or NULL */

    br_fleet fleet; /* br_fleet_section, at `federated` */
} br_train_settings;

typedef struct {
    const char *weights_out;
    bool unseen;
    size_t group;

    /* On sweeps. */
    const char *choices_out;
    bool in_order;
    size_t ahead;
} br_eval_settings;

extern const br_section br_train_section, br_selection_section, br_fleet_section;
extern const br_section br_eval_section;
extern const br_section br_k_rule_section; /* a br_k_rule, at `eval` */

/* Reads the keys that all kinds share. The recipe also gets the job's probes, PNR, SNR, seed and
 * checkpoints, but no starting model. */
br_status br_train_settings_read(br_job *job, br_train_settings *settings, br_error *err);

/* Adds the keys of selectors and fleets. */
br_status br_train_settings_read_selector(br_job *job, br_train_settings *settings, br_error *err);

#endif
