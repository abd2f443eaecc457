/* Numeric datasets and lists of names in HDF5 files. The library is not used from two threads. */
#ifndef BR_FORMATS_HDF5_H
#define BR_FORMATS_HDF5_H

#include "base/arena.h"
#include "base/tensor.h"

typedef struct br_hdf5 br_hdf5;

br_status br_hdf5_open(const char *path, br_hdf5 **out, br_error *err);
void br_hdf5_close(br_hdf5 *file);

/* `name` is a path in the file, here and below. */
bool br_hdf5_has(const br_hdf5 *file, const char *name);

/* As BR_F32. A dataset that is kept in other files is refused. */
br_status br_hdf5_read(const br_hdf5 *file, const char *name, br_tensor *out, br_error *err);

/* An object's attribute that lists strings. They live as long as the file is open. */
br_status br_hdf5_names(br_hdf5 *file, const char *name, const char *attribute, const char ***names,
                        size_t *count, br_error *err);

#endif
