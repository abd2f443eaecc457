/* Numeric arrays in MATLAB files, v4 to v7 on matio, and v7.3 on HDF5. */
#ifndef BR_FORMATS_MAT_H
#define BR_FORMATS_MAT_H

#include "formats/array_tree.h"

/* `name`, unless it is NULL, is the only one that will be asked for. */
br_status br_mat_tree_open(const char *path, const char *name, br_array_tree **out, br_error *err);

/* False too if the file is not a MATLAB file. */
bool br_mat_has(const char *path, const char *name);

/* The tensor has MATLAB's shape, so a rank of 2 at least. Names are those of array_tree.h. */
br_status br_mat_read(const char *path, const char *name, br_tensor *out, br_error *err);

/* A variable of one real number. Leaves `value` alone if the file has no such variable. */
br_status br_mat_scalar(const char *path, const char *name, double *value, br_error *err);

#endif
