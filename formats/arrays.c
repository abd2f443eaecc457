#include "formats/arrays.h"

#include "formats/container.h"
#include "formats/file.h"
#include "formats/hdf5_tree.h"
#include "formats/mat.h"
#include "formats/npy.h"
#include "formats/npz.h"

bool br_is_array_file(const char *path)
{
    return br_has_suffix(path, ".npy") || br_has_suffix(path, ".npz") ||
           br_has_suffix(path, ".mat");
}

/* MATLAB's v4 has no signature, and a damaged file may have lost its own. */
static br_container_kind kind_by_name(const char *path)
{
    return br_has_suffix(path, ".mat")                                  ? BR_HOLDS_MAT
           : br_has_suffix(path, ".npz")                                ? BR_HOLDS_ZIP
           : br_has_suffix(path, ".npy")                                ? BR_HOLDS_NPY
           : br_has_suffix(path, ".h5") || br_has_suffix(path, ".hdf5") ? BR_HOLDS_HDF5
                                                                        : BR_HOLDS_UNKNOWN;
}

static br_status read_npy(const char *path, const char *name, const char *option,
                          br_stored_array *out, br_error *err)
{
    if (name && option)
        return br_fail(err, BR_INPUT, "%s: an .npy file has one array with no name; leave out %s",
                       path, option);
    if (br_npy_read(path, &out->tensor, err))
        return err->status;
    out->part = br_part_dtype(out->tensor.dtype);
    return BR_OK;
}

br_status br_stored_array_read(const char *path, const char *name, const char *option,
                               br_stored_array *out, br_error *err)
{
    br_container container;
    br_array_tree *tree = NULL;
    *out = (br_stored_array){0};
    if (br_container_identify(path, &container, err))
        return err->status;
    const br_container_kind kind = container.kind ? container.kind : kind_by_name(path);
    if (kind == BR_HOLDS_NPY)
        return read_npy(path, name, option, out, err);
    if (kind != BR_HOLDS_MAT && kind != BR_HOLDS_ZIP && kind != BR_HOLDS_HDF5)
        return br_fail(err, BR_INPUT, "%s: not a .npy, .npz, .mat or HDF5 file: it is %s", path,
                       container.name);
    if (kind == BR_HOLDS_HDF5 && br_hdf5_tree_open(path, name, false, &tree, err))
        return br_error_prefix(err, "%s", path);
    if (!tree &&
        (kind == BR_HOLDS_MAT ? br_mat_tree_open : br_npz_tree_open)(path, name, &tree, err))
        return err->status;
    return br_array_tree_take(tree, name, option, out, err) ? br_error_prefix(err, "%s", path)
                                                            : BR_OK;
}

br_status br_array_read(const char *path, const char *name, br_tensor *out, br_error *err)
{
    br_stored_array array;
    const br_status status = br_stored_array_read(path, name, NULL, &array, err);
    *out = array.tensor;
    return status;
}

br_status br_array_read_as(const char *path, const char *name, br_dtype dtype, br_tensor *out,
                           br_error *err)
{
    if (br_array_read(path, name, out, err))
        return err->status;
    if (!br_tensor_convert(out, dtype, err))
        return BR_OK;
    br_tensor_free(out);
    return br_error_prefix(err, "%s", path);
}
