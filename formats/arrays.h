/* One array from a .npy, .npz or .mat file, whichever the user has. */
#ifndef BR_FORMATS_ARRAYS_H
#define BR_FORMATS_ARRAYS_H

#include "base/tensor.h"

/* By its suffix. */
bool br_is_array_file(const char *path);

/* `name` picks among the arrays of an .npz or .mat file; NULL takes the only one. */
br_status br_array_read(const char *path, const char *name, br_tensor *out, br_error *err);

/* The same, converted as br_tensor_convert() does. */
br_status br_array_read_as(const char *path, const char *name, br_dtype dtype, br_tensor *out,
                           br_error *err);

#endif
