#include "channel/labelled/stored.h"

#include <ctype.h>
#include <string.h>

#include "formats/file.h"
#include "formats/npy.h"
#include "formats/npz.h"

#define VERSION 1
enum { VERSION_ARRAY, COVERAGE_ARRAY, ORIGIN_ARRAY, DESCRIPTION_ARRAYS };
static const char *const description_names[] = {"labelled_version", "coverage", "origin"};

typedef struct {
    int32_t version;
    double coverage[BR_COVERAGE_NUMBERS];
    char origin[32];
} description;

static void describe(const br_labelled_set *set, description *d, br_named_tensor *arrays)
{
    d->version = VERSION;
    br_coverage_pack(&set->coverage, d->coverage);
    snprintf(d->origin, sizeof d->origin, "%s", set->origin);
    arrays[VERSION_ARRAY].tensor = (br_tensor){BR_I32, 1, {1}, &d->version};
    arrays[COVERAGE_ARRAY].tensor = (br_tensor){BR_F64, 1, {BR_COVERAGE_NUMBERS}, d->coverage};
    arrays[ORIGIN_ARRAY].tensor = (br_tensor){BR_U8, 1, {strlen(d->origin)}, d->origin};
    for (size_t i = 0; i < DESCRIPTION_ARRAYS; i++)
        arrays[i].name = description_names[i];
}

br_status br_labelled_write(const br_labelled_set *set, const char *path, br_error *err)
{
    description d;
    br_named_tensor arrays[DESCRIPTION_ARRAYS + BR_LABELLED_ARRAYS];
    describe(set, &d, arrays);
    const size_t count = br_labelled_arrays(set, arrays + DESCRIPTION_ARRAYS);
    return br_npz_write(path, arrays, DESCRIPTION_ARRAYS + count, err);
}

static const char *member(char file[PATH_MAX], const char *folder, const char *name)
{
    snprintf(file, PATH_MAX, "%s/%s.npy", folder, name);
    return file;
}

br_status br_labelled_describe_folder(const br_labelled_set *set, const char *folder, br_error *err)
{
    description d;
    br_named_tensor arrays[DESCRIPTION_ARRAYS];
    char file[PATH_MAX];
    describe(set, &d, arrays);
    for (size_t i = 0; i < DESCRIPTION_ARRAYS; i++)
        if (br_npy_write(member(file, folder, arrays[i].name), &arrays[i].tensor, err))
            return err->status;
    return BR_OK;
}

static bool has(const char *path, const char *name)
{
    char file[PATH_MAX];
    return br_is_folder(path) ? br_is_file(member(file, path, name)) : br_npz_has(path, name);
}

static br_status read_array(const char *path, const char *name, br_tensor *out, br_error *err)
{
    char file[PATH_MAX];
    return br_is_folder(path) ? br_npy_read(member(file, path, name), out, err)
                              : br_npz_read(path, name, out, err);
}

bool br_is_stored_labelled(const char *path)
{
    return has(path, description_names[VERSION_ARRAY]);
}

static br_status create_described(const char *path, br_tensor *parts, size_t rows,
                                  br_labelled_set **out, br_error *err)
{
    const br_tensor *version = &parts[VERSION_ARRAY], *letters = &parts[ORIGIN_ARRAY];
    if (br_tensor_count(version) != 1 || br_tensor_at(version, 0) != VERSION)
        return br_fail(err, BR_INPUT, "this release reads labelled sets of format version %d only",
                       VERSION);
    if (br_tensor_convert(&parts[COVERAGE_ARRAY], BR_F64, err) ||
        br_tensor_count(&parts[COVERAGE_ARRAY]) != BR_COVERAGE_NUMBERS || letters->dtype != BR_U8)
        return br_fail(err, BR_INPUT, "'coverage' must hold %d numbers, and 'origin' bytes",
                       BR_COVERAGE_NUMBERS);
    char origin[32] = "";
    for (size_t i = 0; i < br_min_size(br_tensor_count(letters), sizeof origin - 1); i++) {
        const uint8_t letter = ((const uint8_t *)letters->data)[i];
        origin[i] = (char)(letter < 128 && isprint(letter) ? letter : '?');
    }
    br_coverage coverage;
    if (br_coverage_unpack(parts[COVERAGE_ARRAY].data, &coverage, err))
        return err->status;
    return br_labelled_create(&coverage, rows, has(path, "gains"), origin, out, err);
}

/* Files that users make may hold any type of number. */
static bool store(br_tensor *to, size_t i, double value)
{
    const double whole = br_clamp(value, INT32_MIN, INT32_MAX);
    switch (to->dtype) {
    case BR_F64:
        ((double *)to->data)[i] = value;
        return true;
    case BR_F32:
        ((float *)to->data)[i] = (float)value;
        return true;
    case BR_I32:
        return (((int32_t *)to->data)[i] = (int32_t)whole) == value;
    case BR_U16:
        return (((uint16_t *)to->data)[i] = (uint16_t)(int32_t)whole) == value;
    default:
        return (((int8_t *)to->data)[i] = (int8_t)(int32_t)whole) == value;
    }
}

static br_status copy_array(const br_tensor *from, br_named_tensor *array, bool may_be_cut,
                            br_error *err)
{
    br_tensor *to = &array->tensor;
    if (from->rank != to->rank || br_dtype_is_complex(from->dtype) ||
        memcmp(from->shape + 1, to->shape + 1, (to->rank - 1) * sizeof(size_t)) != 0 ||
        (!may_be_cut && from->shape[0] != to->shape[0]))
        return br_fail(err, BR_INPUT,
                       "'%s' is not a real array of the shape that 'coverage' and 'best' call for",
                       array->name);
    to->shape[0] = br_min_size(to->shape[0], from->shape[0]);
    if (from->dtype == to->dtype && to->shape[0])
        memcpy(to->data, from->data, br_tensor_bytes(to));
    for (size_t i = 0, count = br_tensor_count(to); from->dtype != to->dtype && i < count; i++)
        if (!store(to, i, creal(br_tensor_at(from, i))))
            return br_fail(err, BR_INPUT, "'%s' holds the impossible value %g", array->name,
                           creal(br_tensor_at(from, i)));
    return BR_OK;
}

static br_status read_rows(const char *path, br_labelled_set *set, br_error *err)
{
    br_named_tensor arrays[BR_LABELLED_ARRAYS];
    const size_t count = br_labelled_arrays(set, arrays);
    for (br_named_tensor *array = arrays; array < arrays + count; array++) {
        /* The arrays of one value a sample are all optional but the labels, which were found. */
        if (array->tensor.rank == 1 && !has(path, array->name))
            continue;
        br_tensor stored = {0};
        const bool failed = read_array(path, array->name, &stored, err) ||
                            copy_array(&stored, array, br_is_folder(path), err);
        br_tensor_free(&stored);
        if (failed)
            return err->status;
        set->count = br_min_size(set->count, array->tensor.shape[0]);
    }
    return BR_OK;
}

br_status br_labelled_read(const char *path, br_labelled_set **out, br_error *err)
{
    br_tensor parts[DESCRIPTION_ARRAYS] = {0}, labels = {0};
    br_labelled_set *set = NULL;
    bool failed = false;
    for (size_t i = 0; !failed && i < DESCRIPTION_ARRAYS; i++)
        failed = read_array(path, description_names[i], &parts[i], err);
    failed = failed || read_array(path, "best", &labels, err) ||
             create_described(path, parts, br_tensor_count(&labels), &set, err) || !set ||
             read_rows(path, set, err) || br_labelled_check(set, err);
    for (size_t i = 0; i < DESCRIPTION_ARRAYS; i++)
        br_tensor_free(&parts[i]);
    br_tensor_free(&labels);
    if (!failed) {
        *out = set;
        return BR_OK;
    }
    br_labelled_destroy(set);
    return strncmp(err->message, path, strlen(path)) ? br_error_prefix(err, "%s", path)
                                                     : err->status;
}
