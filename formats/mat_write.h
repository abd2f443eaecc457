/* Writes MATLAB's v5 files, on matio. MATLAB, Octave and SciPy read them. */
#ifndef BR_FORMATS_MAT_WRITE_H
#define BR_FORMATS_MAT_WRITE_H

#include <jansson.h>

#include "formats/named.h"

/* Each tensor, and each member of the object `values`, which may be NULL, becomes a variable. A
 * tensor keeps its axes, and a vector is a column. An object becomes a struct, a list of numbers a
 * column, any other list a cell array, and null NaN. What MATLAB does not allow in a name becomes
 * '_'. Writes atomically. */
br_status br_mat_write(const char *path, const json_t *values, const br_named_tensor *tensors,
                       size_t count, br_error *err);

#endif
