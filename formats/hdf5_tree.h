/* The arrays of a plain HDF5 file, or of a MATLAB v7.3 file, which is one too. */
#ifndef BR_FORMATS_HDF5_TREE_H
#define BR_FORMATS_HDF5_TREE_H

#include "formats/array_tree.h"

/* `name`, unless it is NULL, is the only one that will be asked for. Links and data that lie in
 * other files are not followed. Messages do not name the file. */
br_status br_hdf5_tree_open(const char *path, const char *name, bool from_matlab,
                            br_array_tree **out, br_error *err);

#endif
