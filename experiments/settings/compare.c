#include "experiments/settings/compare.h"

static const br_field fields[] = {
    {"runs", BR_PATHS(br_compare_settings, runs), NULL, "run folders to compare"},
    {"labels", BR_TEXTS(br_compare_settings, labels), NULL,
     "a name for each run, in their order; unset, the folders' names"},
};

const br_section br_compare_section = BR_SECTION(br_compare_settings, fields);
