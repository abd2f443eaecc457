/* Settings in a folder of results, which may have come from someone else. */
#ifndef BR_CONFIG_SAVED_H
#define BR_CONFIG_SAVED_H

#include "config/settings.h"

/* Whether a value was read from such a file. `node` may be NULL. */
bool br_is_from_results(const br_yaml *node);

/* Refuses what no job saves, and what would let such a file choose the files that are replaced. */
br_status br_saved_refuse_outputs(const br_settings *settings, br_error *err);

/* Refuses a key that names a program, if its value is from such a file. */
br_status br_saved_refuse_program(const br_settings *settings, const char *key, br_error *err);

#endif
