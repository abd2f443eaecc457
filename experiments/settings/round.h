/* The keys of one federated round across machines, under `federated`. */
#ifndef BR_EXPERIMENTS_SETTINGS_ROUND_H
#define BR_EXPERIMENTS_SETTINGS_ROUND_H

#include "experiments/settings/schema.h"

typedef struct {
    size_t vehicle;
    const char *updates; /* NULL if unset */
    br_sizes samples;
} br_round_settings;

extern const br_section br_round_section;

#endif
