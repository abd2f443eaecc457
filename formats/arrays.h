/* One array from a .npy, .npz, .mat or HDF5 file, whichever the user has. */
#ifndef BR_FORMATS_ARRAYS_H
#define BR_FORMATS_ARRAYS_H

#include "formats/array_tree.h"

/* By its suffix, which is .npy, .npz or .mat. */
bool br_is_array_file(const char *path);

/* The file's contents tell its format. `name` and `option` are as for br_array_tree_take(). */
br_status br_stored_array_read(const char *path, const char *name, const char *option,
                               br_stored_array *out, br_error *err);

/* The same for the numbers alone, where the user has no option. An .npy file ignores the name. */
br_status br_array_read(const char *path, const char *name, br_tensor *out, br_error *err);

/* The same, converted as br_tensor_convert() does. */
br_status br_array_read_as(const char *path, const char *name, br_dtype dtype, br_tensor *out,
                           br_error *err);

#endif
