/* The files and folders that a setting names. */
#ifndef BR_EXPERIMENTS_INPUTS_H
#define BR_EXPERIMENTS_INPUTS_H

#include "config/settings.h"

typedef bool br_path_test(const char *path, void *context);

/* Calls the test on each until one passes. They are the paths in the value, less any options after
 * them, and the files that those options name. Paths that do not exist are left out. */
bool br_any_path(const br_setting *setting, br_path_test *test, void *context);

#endif
