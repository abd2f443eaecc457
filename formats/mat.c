#include "formats/mat.h"

#include <matio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numeric.h"
#include "base/spelling.h"
#include "formats/file.h"
#include "formats/layout.h"
#include "formats/mat_stream.h"

/* Keeps matio and HDF5 from printing. */
static void ignore_log(int level, char *message)
{
    (void)level, (void)message;
}

static br_status open_file(const char *path, mat_t **file, br_error *err)
{
    if (br_mat_check_whole(path, err)) /* matio would fill what is missing with zeros */
        return err->status;
    Mat_LogInitFunc("beamrig", ignore_log);
    *file = Mat_Open(path, MAT_ACC_RDONLY);
    return *file ? BR_OK : br_fail(err, BR_INPUT, "%s: not a MATLAB file", path);
}

bool br_mat_has(const char *path, const char *name)
{
    mat_t *file = NULL;
    if (open_file(path, &file, &(br_error){0}))
        return false;
    matvar_t *variable = Mat_VarReadInfo(file, name);
    const bool found = variable != NULL;
    Mat_VarFree(variable);
    Mat_Close(file);
    return found;
}

/* The description of the variable asked for, with no data yet. */
static br_status find(mat_t *file, const char *name, matvar_t **out, br_error *err)
{
    *out = name ? Mat_VarReadInfo(file, name) : NULL;
    if (*out)
        return BR_OK;
    char names[400] = "", chosen[256] = "";
    size_t variables = 0, complex_ones = 0;
    Mat_Rewind(file);
    for (matvar_t *next; (next = Mat_VarReadNextInfo(file)); Mat_VarFree(next)) {
        if (!next->name || !*next->name || *next->name == '#')
            continue;
        if (!variables++ || next->isComplex)
            snprintf(chosen, sizeof chosen, "%s", next->name);
        complex_ones += next->isComplex != 0;
        br_list_name(names, sizeof names, next->name);
    }
    if (!variables)
        return br_fail(err, BR_INPUT, "no MATLAB variable can be read from it");
    if (name)
        return br_fail(err, BR_INPUT, "no variable '%s' among: %s", name, names);
    if (variables == 1 || complex_ones == 1)
        *out = Mat_VarReadInfo(file, chosen);
    return *out ? BR_OK : br_fail(err, BR_INPUT, "one variable must be named among: %s", names);
}

static br_status describe(const matvar_t *variable, br_layout *layout, br_error *err)
{
    static const br_dtype types[] = {
        [MAT_C_DOUBLE] = BR_F64, [MAT_C_SINGLE] = BR_F32, [MAT_C_INT8] = BR_I8,
        [MAT_C_UINT8] = BR_U8,   [MAT_C_INT16] = BR_I16,  [MAT_C_UINT16] = BR_U16,
        [MAT_C_INT32] = BR_I32,  [MAT_C_UINT32] = BR_U32, [MAT_C_INT64] = BR_I64,
        [MAT_C_UINT64] = BR_U64,
    };
    const enum matio_classes last = variable->isComplex ? MAT_C_SINGLE : MAT_C_UINT64;
    if (variable->class_type < MAT_C_DOUBLE || variable->class_type > last || !variable->dims ||
        variable->rank < 1 || variable->rank > BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "'%s' is not a plain numeric array", variable->name);
    *layout =
        (br_layout){types[variable->class_type], (size_t)variable->rank, .column_major = true};
    if (variable->isComplex)
        layout->dtype = layout->dtype == BR_F32 ? BR_C64 : BR_C128;
    memcpy(layout->shape, variable->dims, layout->rank * sizeof *layout->shape);
    return BR_OK;
}

static void copy_values(const matvar_t *variable, br_tensor *out)
{
    if (!variable->isComplex) {
        memcpy(out->data, variable->data, br_tensor_bytes(out));
        return;
    }
    const mat_complex_split_t *parts = variable->data;
    const size_t width = br_dtype_size(out->dtype) / 2;
    for (size_t at = 0, end = br_tensor_bytes(out) / 2; at < end; at += width) {
        memcpy((char *)out->data + 2 * at, (const char *)parts->Re + at, width);
        memcpy((char *)out->data + 2 * at + width, (const char *)parts->Im + at, width);
    }
}

static br_status load(mat_t *file, matvar_t *variable, br_tensor *out, br_error *err)
{
    br_layout layout;
    if (describe(variable, &layout, err))
        return err->status;
    const size_t bytes = br_layout_bytes(&layout);
    struct stat info = {0};
    stat(Mat_GetFilename(file), &info);
    if (br_check_inflated(bytes, br_dtype_size(layout.dtype), (size_t)info.st_size, err))
        return br_error_prefix(err, "'%s'", variable->name);
    if (br_mat_check_variable(Mat_GetFilename(file), variable->name, err))
        return err->status;
    if (bytes && (Mat_VarReadDataAll(file, variable) || !variable->data ||
                  variable->nbytes << (variable->isComplex != 0) != bytes))
        return br_fail(err, BR_INPUT, "'%s' is damaged", variable->name);
    if (br_tensor_create(layout.dtype, layout.rank, layout.shape, out, err))
        return err->status;
    if (bytes)
        copy_values(variable, out);
    return BR_OK;
}

br_status br_mat_read(const char *path, const char *name, br_tensor *out, br_error *err)
{
    mat_t *file = NULL;
    matvar_t *variable;
    *out = (br_tensor){0};
    if (open_file(path, &file, err))
        return err->status;
    br_status status = find(file, name, &variable, err);
    if (!status)
        status = load(file, variable, out, err);
    Mat_VarFree(variable);
    Mat_Close(file);
    if (!status)
        status = br_layout_normalize(&(br_layout){out->dtype, out->rank, .column_major = true}, out,
                                     err);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}

br_status br_mat_scalar(const char *path, const char *name, double *value, br_error *err)
{
    br_tensor tensor;
    if (br_mat_check_whole(path, err))
        return err->status;
    if (!br_mat_has(path, name))
        return BR_OK;
    if (br_mat_read(path, name, &tensor, err))
        return err->status;
    const bool scalar = br_tensor_count(&tensor) == 1 && !br_tensor_convert(&tensor, BR_F64, err);
    if (scalar)
        *value = *(const double *)tensor.data;
    br_tensor_free(&tensor);
    return scalar ? BR_OK : br_fail(err, BR_INPUT, "%s: '%s' is not one real number", path, name);
}
