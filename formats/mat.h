/* Numeric arrays in MATLAB files, v4 to v7.3, on matio. */
#ifndef BR_FORMATS_MAT_H
#define BR_FORMATS_MAT_H

#include "base/tensor.h"

/* False too if the file is not a MATLAB file. */
bool br_mat_has(const char *path, const char *name);

/* The tensor has MATLAB's shape, so a rank of 2 at least. A NULL name reads the only variable, or
 * the only complex one. A wrong name gets a message that lists those there are. */
br_status br_mat_read(const char *path, const char *name, br_tensor *out, br_error *err);

/* A variable of one real number. Leaves `value` alone if the file has no such variable. */
br_status br_mat_scalar(const char *path, const char *name, double *value, br_error *err);

#endif
