/* A folder of results, which is never overwritten unasked. */
#ifndef BR_HIL_RECORD_FOLDER_H
#define BR_HIL_RECORD_FOLDER_H

#include <stdbool.h>

#include "base/error.h"

/* The names of what a job writes into its folder, ending with NULL. The first is written first, and
 * marks a folder as that job's. A name may be a pattern, such as "rate.*". */
typedef const char *const *br_folder_files;

extern const char *const br_run_files[];

bool br_folder_owns(br_folder_files files, const char *name);

/* Call before any slow work; it changes nothing. Passes if the folder can be made, or is empty, or
 * `overwrite` is set and would remove nothing but this job's earlier results. */
br_status br_folder_check(const char *path, br_folder_files files, bool overwrite, br_error *err);

/* Call just before the first write. Checks again, makes the folder and removes those files. */
br_status br_folder_prepare(const char *path, br_folder_files files, bool overwrite, br_error *err);

#endif
