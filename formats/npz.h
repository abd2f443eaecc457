/* NumPy's .npz archives, on libzip. Arrays go by their NumPy names, with no ".npy". */
#ifndef BR_FORMATS_NPZ_H
#define BR_FORMATS_NPZ_H

#include <stdio.h>

#include "formats/array_tree.h"
#include "formats/named.h"

/* `name`, unless it is NULL, is the only one that will be asked for. */
br_status br_npz_tree_open(const char *path, const char *name, br_array_tree **out, br_error *err);

/* False too if the file is not an archive. */
bool br_npz_has(const char *path, const char *name);

/* Names are those of array_tree.h. */
br_status br_npz_read(const char *path, const char *name, br_tensor *out, br_error *err);

/* Writes atomically, with compression. */
br_status br_npz_write(const char *path, const br_named_tensor *tensors, size_t count,
                       br_error *err);

/* The same from whole .npy files in open streams, of any size. It closes them, even if it fails. */
br_status br_npz_pack(const char *path, const char *const *names, FILE *const *streams,
                      size_t count, br_error *err);

/* Any member of any zip archive, in whichever of its folders, with a NUL after its end. The caller
 * frees it. */
br_status br_zip_read(const char *path, const char *name, size_t limit, char **data, size_t *size,
                      br_error *err);

#endif
