/* The keys under `compare`. */
#ifndef BR_EXPERIMENTS_SETTINGS_COMPARE_H
#define BR_EXPERIMENTS_SETTINGS_COMPARE_H

#include "experiments/settings/schema.h"

typedef struct {
    br_texts runs, labels;
} br_compare_settings;

extern const br_section br_compare_section;

#endif
