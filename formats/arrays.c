#include "formats/arrays.h"

#include "formats/file.h"
#include "formats/mat.h"
#include "formats/npy.h"
#include "formats/npz.h"

bool br_is_array_file(const char *path)
{
    return br_has_suffix(path, ".npy") || br_has_suffix(path, ".npz") ||
           br_has_suffix(path, ".mat");
}

br_status br_array_read(const char *path, const char *name, br_tensor *out, br_error *err)
{
    if (br_has_suffix(path, ".mat"))
        return br_mat_read(path, name, out, err);
    if (br_has_suffix(path, ".npz"))
        return br_npz_read(path, name, out, err);
    return br_npy_read(path, out, err);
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
