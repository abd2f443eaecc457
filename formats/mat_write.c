#include "formats/mat_write.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <matio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/file.h"

#define LONGEST_NAME 63
#define LARGEST_VARIABLE (2 * BR_GIB - BR_MIB)

/* A name that MATLAB takes and that `taken` lacks. It is added there, and lives as long. */
static const char *plain_name(const char *text, json_t *taken)
{
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%s%s", isalpha((unsigned char)*text) ? "" : "x", text);
    for (char *at = name; *at; at++)
        *at = isascii(*at) && isalnum((unsigned char)*at) ? *at : '_';
    const size_t stem = br_min_size(strlen(name), LONGEST_NAME - 11);
    for (unsigned number = 2; json_object_get(taken, name); number++)
        snprintf(name + stem, sizeof name - stem, "_%u", number);
    json_object_set_new(taken, name, json_string(name));
    return json_string_value(json_object_get(taken, name));
}

/* MATLAB's characters are UTF-16. */
static matvar_t *text_variable(const char *name, const char *text)
{
    size_t left = strlen(text), room = 2 * left;
    char *units = malloc(room + 1), *from = (char *)text, *to = units;
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    matvar_t *variable = NULL;
    if ((intptr_t)converter != -1) {
        if (units && iconv(converter, &from, &left, &to, &room) != (size_t)-1)
            variable = Mat_VarCreate(name, MAT_C_CHAR, MAT_T_UTF16, 2,
                                     (size_t[]){to > units, (size_t)(to - units) / 2}, units, 0);
        iconv_close(converter);
    }
    free(units);
    return variable;
}

static bool is_scalar(const json_t *value)
{
    return json_is_number(value) || json_is_boolean(value) || json_is_null(value);
}

static double number_of(const json_t *value)
{
    return json_is_null(value) ? NAN : json_number_value(value) + json_is_true(value);
}

static matvar_t *json_variable(const char *name, const json_t *value);

static matvar_t *list_variable(const char *name, const json_t *list)
{
    size_t dims[] = {json_array_size(list), 1}, scalars = 0;
    double *numbers = malloc(dims[0] * sizeof *numbers + 1);
    for (; numbers && scalars < dims[0] && is_scalar(json_array_get(list, scalars)); scalars++)
        numbers[scalars] = number_of(json_array_get(list, scalars));
    const bool numeric = scalars == dims[0];
    matvar_t *variable = numeric
                             ? Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, dims, numbers, 0)
                             : Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, dims, NULL, 0);
    free(numbers);
    for (size_t i = 0; variable && !numeric && i < dims[0]; i++) {
        matvar_t *cell = json_variable(NULL, json_array_get(list, i));
        if (!cell) {
            Mat_VarFree(variable);
            return NULL;
        }
        Mat_VarSetCell(variable, (int)i, cell);
    }
    return variable;
}

static matvar_t *struct_variable(const char *name, const json_t *object)
{
    matvar_t *variable = Mat_VarCreateStruct(name, 2, (size_t[]){1, 1}, NULL, 0);
    json_t *taken = json_object(), *value;
    const char *key;
    json_object_foreach ((json_t *)object, key, value) {
        const char *field = variable ? plain_name(key, taken) : NULL;
        matvar_t *member = field ? json_variable(NULL, value) : NULL;
        if (!member || Mat_VarAddStructField(variable, field)) {
            Mat_VarFree(member);
            Mat_VarFree(variable);
            variable = NULL;
            break;
        }
        Mat_VarSetStructFieldByName(variable, field, 0, member);
    }
    json_decref(taken);
    return variable;
}

static matvar_t *json_variable(const char *name, const json_t *value)
{
    if (json_is_object(value))
        return struct_variable(name, value);
    if (json_is_array(value))
        return list_variable(name, value);
    if (json_is_string(value))
        return text_variable(name, json_string_value(value));
    return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){1, 1},
                         &(double){number_of(value)}, 0);
}

/* MATLAB has the first axis fastest, and keeps real and imaginary parts apart. */
static void split(const br_tensor *tensor, bool single, void *real, void *imaginary)
{
    size_t strides[BR_MAX_RANK];
    for (size_t axis = 0; axis < tensor->rank; axis++)
        strides[axis] = axis ? strides[axis - 1] * tensor->shape[axis - 1] : 1;
    for (size_t i = 0, count = br_tensor_count(tensor); i < count; i++) {
        size_t to = 0;
        for (size_t axis = tensor->rank, left = i; axis-- > 0; left /= tensor->shape[axis])
            to += left % tensor->shape[axis] * strides[axis];
        const br_cd value = br_tensor_at(tensor, i);
        if (single) {
            ((float *)real)[to] = (float)creal(value);
            ((float *)imaginary)[to] = (float)cimag(value);
        } else {
            ((double *)real)[to] = creal(value);
            ((double *)imaginary)[to] = cimag(value);
        }
    }
}

static matvar_t *tensor_variable(const char *name, const br_tensor *tensor)
{
    const bool single = tensor->dtype == BR_F32 || tensor->dtype == BR_C64;
    const bool paired = br_dtype_is_complex(tensor->dtype);
    const size_t bytes = br_tensor_count(tensor) * (single ? sizeof(float) : sizeof(double));
    size_t dims[BR_MAX_RANK] = {1, 1};
    memcpy(dims, tensor->shape, tensor->rank * sizeof *dims);
    mat_complex_split_t parts = {malloc(bytes + 1), malloc(bytes + 1)};
    matvar_t *variable = NULL;
    if (parts.Re && parts.Im) {
        split(tensor, single, parts.Re, parts.Im);
        variable =
            Mat_VarCreate(name, single ? MAT_C_SINGLE : MAT_C_DOUBLE,
                          single ? MAT_T_SINGLE : MAT_T_DOUBLE, (int)br_max_size(tensor->rank, 2),
                          dims, paired ? &parts : parts.Re, paired ? MAT_F_COMPLEX : 0);
    }
    free(parts.Re);
    free(parts.Im);
    return variable;
}

static bool put(mat_t *file, matvar_t *variable)
{
    const bool written = variable && !Mat_VarWrite(file, variable, MAT_COMPRESSION_NONE);
    Mat_VarFree(variable);
    return written;
}

static bool put_all(const char *path, const json_t *values, const br_named_tensor *tensors,
                    size_t count)
{
    mat_t *file = Mat_CreateVer(path, "MATLAB 5.0 MAT-file, written by beamrig", MAT_FT_MAT5);
    json_t *taken = json_object(), *value;
    const char *key;
    bool written = file;
    json_object_foreach ((json_t *)values, key, value)
        written = written && put(file, json_variable(plain_name(key, taken), value));
    for (size_t i = 0; written && i < count; i++)
        written =
            put(file, tensor_variable(plain_name(tensors[i].name, taken), &tensors[i].tensor));
    json_decref(taken);
    return file && !Mat_Close(file) && written;
}

/* matio opens a file by its name and does not report a full disk, so it writes into memory. */
br_status br_mat_write(const char *path, const json_t *values, const br_named_tensor *tensors,
                       size_t count, br_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (br_tensor_bytes(&tensors[i].tensor) > LARGEST_VARIABLE)
            return br_fail(err, BR_INPUT, "%s: %s is past the format's limit of 2 GiB", path,
                           tensors[i].name);
    const int memory = memfd_create("mat", MFD_CLOEXEC);
    if (memory < 0)
        return br_fail(err, BR_IO, "cannot write %s: %s", path, strerror(errno));
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
    const size_t size =
        put_all(name, values, tensors, count) ? (size_t)lseek(memory, 0, SEEK_END) : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, memory, 0);
    close(memory);
    if (bytes == MAP_FAILED)
        return br_fail(err, BR_MEMORY, "cannot write %s: out of memory", path);
    const br_status status = br_file_write(path, bytes, size, err);
    munmap(bytes, size);
    return status;
}
