#include "formats/hdf5_tree.h"

#include <hdf5.h>
#include <lzf.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/layout.h"

#define LZF_FILTER 32000 /* h5py's own */

typedef struct {
    br_array_tree tree;
    hid_t file;
    H5E_auto2_t printer; /* HDF5's error printer, off while the file is open */
    void *printer_data;
} hdf5_tree;

static br_status damaged(br_error *err)
{
    return br_fail(err, BR_INPUT, "the HDF5 file is damaged or cut short");
}

static herr_t find_version(unsigned depth, const H5E_error2_t *error, void *found)
{
    (void)depth;
    *(bool *)found |= error->desc && strstr(error->desc, "version");
    return 0;
}

/* Comes straight after the call that could not open an object. */
static br_status unopened(br_error *err)
{
    bool newer = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_version, &newer);
    if (!newer)
        return damaged(err);
    return br_fail(err, BR_INPUT,
                   "it uses a newer form of HDF5 than version %d.%d reads; save it in the "
                   "default form, in h5py without libver=",
                   H5_VERS_MAJOR, H5_VERS_MINOR);
}

/* The filter's third value is the size of a chunk. */
static size_t expand_lzf(unsigned flags, size_t count, const unsigned values[], size_t bytes,
                         size_t *room, void **buffer)
{
    void *plain =
        flags & H5Z_FLAG_REVERSE && count >= 3 ? H5allocate_memory(values[2], false) : NULL;
    const size_t size = plain ? lzf_decompress(*buffer, (unsigned)bytes, plain, values[2]) : 0;
    H5free_memory(size ? *buffer : plain);
    if (size) {
        *buffer = plain;
        *room = values[2];
    }
    return size;
}

static bool part_type(hid_t type, br_dtype *part)
{
    const size_t size = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_FLOAT) {
        *part = size <= 4 ? BR_F32 : BR_F64;
        return true;
    }
    const br_dtype with_sign = size == 1 ? BR_I8 : size == 2 ? BR_I16 : size <= 4 ? BR_I32 : BR_I64;
    *part = with_sign + (H5Tget_sign(type) == H5T_SGN_NONE);
    return H5Tget_class(type) == H5T_INTEGER;
}

/* Which member of a compound is the real part, or -1 if it is not a complex number. */
static int real_member(hid_t type)
{
    if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2)
        return -1;
    char *a = H5Tget_member_name(type, 0), *b = H5Tget_member_name(type, 1);
    const int real = !a || !b ? -1 : br_names_parts(a, b) ? 0 : br_names_parts(b, a) ? 1 : -1;
    H5free_memory(a);
    H5free_memory(b);
    return real;
}

static void describe_type(hid_t type, br_array_node *node)
{
    node->is_complex = real_member(type) >= 0;
    const hid_t part = node->is_complex ? H5Tget_member_type(type, 0) : H5Tcopy(type);
    node->kind = part_type(part, &node->part) ? BR_NODE_NUMBERS : BR_NODE_OTHER;
    node->what = H5Tget_class(type) == H5T_STRING ? "text" : "records or other values";
    H5Tclose(part);
}

/* Writers pad this string in either of HDF5's ways, or give it a variable length. */
static void read_class(hid_t object, char class[32])
{
    const hid_t attribute = H5Aopen(object, "MATLAB_class", H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    char *text = NULL;
    memset(class, 0, 32);
    if (H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1) {
        if (H5Tis_variable_str(type) > 0 && H5Aread(attribute, type, (void *)&text) >= 0 && text)
            strncpy(class, text, 31);
        else if (H5Tis_variable_str(type) <= 0 && H5Tget_size(type) < 32)
            H5Aread(attribute, type, class);
    }
    H5free_memory(text);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
}

/* What a MATLAB variable is if it holds no numbers of its own; else NULL. */
static const char *matlab_oddity(hid_t object)
{
    char class[32];
    read_class(object, class);
    return !strcmp(class, "char")                          ? "text"
           : H5Aexists(object, "MATLAB_empty") > 0         ? "empty"
           : H5Aexists(object, "MATLAB_sparse") > 0        ? "a sparse matrix; save full() of it"
           : H5Aexists(object, "MATLAB_object_decode") > 0 ? "an object, such as a table"
                                                           : NULL;
}

static br_status describe(hdf5_tree *self, hid_t object, br_array_node *node, size_t depth,
                          const char *name, br_error *err);

static br_status describe_cells(hdf5_tree *self, hid_t dataset, size_t count, br_array_node *node,
                                size_t depth, br_error *err)
{
    node->kind = BR_NODE_CELLS;
    if (br_array_tree_grow(&self->tree, node, count, err))
        return err->status;
    hobj_ref_t *cells = BR_NEW(&self->tree.arena, hobj_ref_t, count + 1);
    if (!cells || H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells) < 0)
        return damaged(err);
    for (size_t i = 0; i < count; i++)
        if (describe(self, H5Rdereference2(self->file, H5P_DEFAULT, H5R_OBJECT, &cells[i]),
                     &node->members[i], depth + 1, NULL, err))
            return err->status;
    return BR_OK;
}

static br_status describe_dataset(hdf5_tree *self, hid_t dataset, br_array_node *node, size_t depth,
                                  br_error *err)
{
    hsize_t extent[H5S_MAX_RANK];
    const hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    const bool cells = self->tree.from_matlab && H5Tequal(type, H5T_STD_REF_OBJ) > 0;
    hobj_ref_t reference;
    describe_type(type, node);
    H5Tclose(type);
    H5Sclose(space);
    if (rank < 0 || H5Rcreate(&reference, dataset, ".", H5R_OBJECT, -1) < 0)
        return damaged(err);
    if (rank > BR_MAX_RANK) {
        *node = (br_array_node){.name = node->name, .what = "one of too many axes"};
        return BR_OK;
    }
    br_layout layout = {BR_U8, .rank = (size_t)rank};
    for (size_t axis = 0; axis < layout.rank; axis++)
        node->shape[axis] = layout.shape[axis] =
            extent[self->tree.from_matlab ? layout.rank - 1 - axis : axis];
    node->rank = layout.rank;
    node->number = reference;
    return cells ? describe_cells(self, dataset, br_layout_bytes(&layout), node, depth, err)
                 : BR_OK;
}

typedef struct {
    br_arena *arena;
    br_array_node *node;
    size_t room;
} field_list;

/* MATLAB keeps the contents of its cells under names that start with '#'. */
static herr_t add_field(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group;
    field_list *list = context;
    if (link->type == H5L_TYPE_HARD && *name != '#' && list->node->count < list->room)
        list->node->members[list->node->count++].name = br_arena_printf(list->arena, "%s", name);
    return list->arena->failed ? -1 : 0;
}

static br_status describe_group(hdf5_tree *self, hid_t group, br_array_node *node, size_t depth,
                                const char *name, br_error *err)
{
    H5G_info_t info;
    node->kind = BR_NODE_FIELDS;
    if (H5Gget_info(group, &info) < 0)
        return damaged(err);
    if (br_array_tree_grow(&self->tree, node, info.nlinks, err))
        return err->status;
    field_list list = {&self->tree.arena, node, node->count};
    node->count = 0;
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_field, &list) < 0)
        return damaged(err);
    for (br_array_node *field = node->members; field < node->members + node->count; field++)
        if (br_array_tree_needs(name, field->name) &&
            describe(self, H5Oopen(group, field->name, H5P_DEFAULT), field, depth + 1, NULL, err))
            return err->status;
    return BR_OK;
}

/* Closes the object. */
static br_status describe(hdf5_tree *self, hid_t object, br_array_node *node, size_t depth,
                          const char *name, br_error *err)
{
    br_status status = BR_OK;
    if (object < 0)
        return unopened(err);
    node->what = self->tree.from_matlab ? matlab_oddity(object) : NULL;
    if (depth > BR_MAX_TREE_DEPTH)
        status = br_fail(err, BR_INPUT, "its groups are nested over %d deep", BR_MAX_TREE_DEPTH);
    else if (!node->what && H5Iget_type(object) == H5I_GROUP)
        status = describe_group(self, object, node, depth, name, err);
    else if (!node->what && H5Iget_type(object) == H5I_DATASET)
        status = describe_dataset(self, object, node, depth, err);
    H5Oclose(object);
    return status;
}

/* HDF5 would give zeros for what a writer that was stopped never stored. */
static bool is_written(hid_t dataset, hid_t creation, hid_t space)
{
    hsize_t extent[H5S_MAX_RANK], chunk[H5S_MAX_RANK], stored, needed = 1;
    const int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    if (H5Sget_simple_extent_npoints(space) <= 0)
        return true;
    if (H5Pget_layout(creation) != H5D_CHUNKED)
        return H5Dget_storage_size(dataset) > 0;
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != rank ||
        H5Dget_num_chunks(dataset, space, &stored) < 0)
        return false;
    for (int axis = 0; axis < rank; axis++)
        needed *= chunk[axis] ? (extent[axis] + chunk[axis] - 1) / chunk[axis] : 1;
    return stored >= needed;
}

static br_status check_storage(hid_t dataset, br_error *err)
{
    const hid_t creation = H5Dget_create_plist(dataset), space = H5Dget_space(dataset);
    br_status status = BR_OK;
    if (H5Pget_external_count(creation) || H5Pget_layout(creation) == H5D_VIRTUAL)
        status = br_fail(err, BR_INPUT, "its numbers lie in other files; name one of those");
    else if (!is_written(dataset, creation, space))
        status = br_fail(err, BR_INPUT, "not all of it was written; did its writer finish?");
    for (int i = 0; !status && i < H5Pget_nfilters(creation); i++) {
        char name[40] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            status = br_fail(err, BR_INPUT,
                             "it is compressed with HDF5 filter %d (%s), which is not installed; "
                             "save it with gzip, or set HDF5_PLUGIN_PATH",
                             filter, name);
    }
    H5Sclose(space);
    H5Pclose(creation);
    return status;
}

/* The type that has the library convert the stored numbers to `dtype`. */
static hid_t memory_type(hid_t dataset, br_dtype dtype)
{
    const hid_t natives[] = {H5T_NATIVE_INT8,   H5T_NATIVE_UINT8,  H5T_NATIVE_INT16,
                             H5T_NATIVE_UINT16, H5T_NATIVE_INT32,  H5T_NATIVE_UINT32,
                             H5T_NATIVE_INT64,  H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT,
                             H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
    if (!br_dtype_is_complex(dtype))
        return H5Tcopy(natives[dtype]);
    const hid_t stored = H5Dget_type(dataset), pair = H5Tcreate(H5T_COMPOUND, br_dtype_size(dtype));
    for (int i = 0, real = real_member(stored); i < 2; i++) {
        char *name = H5Tget_member_name(stored, (unsigned)i);
        H5Tinsert(pair, name, i == real ? 0 : br_dtype_size(dtype) / 2, natives[dtype]);
        H5free_memory(name);
    }
    H5Tclose(stored);
    return pair;
}

static br_status read_values(hid_t dataset, br_tensor *out, br_error *err)
{
    const hid_t type = memory_type(dataset, out->dtype);
    const herr_t read = H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out->data);
    H5Tclose(type);
    return read < 0 ? damaged(err) : BR_OK;
}

static br_status load(br_array_tree *tree, const br_array_node *variable,
                      const br_array_node *numbers, br_tensor *out, br_error *err)
{
    const hdf5_tree *self = (const hdf5_tree *)tree;
    br_layout layout = {numbers->is_complex ? br_complex_dtype(numbers->part) : numbers->part,
                        numbers->rank, .column_major = tree->from_matlab};
    memcpy(layout.shape, numbers->shape, sizeof layout.shape);
    const hobj_ref_t reference = numbers->number;
    const hid_t dataset = H5Rdereference2(self->file, H5P_DEFAULT, H5R_OBJECT, &reference);
    const bool failed = check_storage(dataset, err) ||
                        br_check_inflated(br_layout_bytes(&layout), 4, tree->file_size, err) ||
                        br_tensor_create(layout.dtype, layout.rank, layout.shape, out, err) ||
                        read_values(dataset, out, err) || br_layout_normalize(&layout, out, err);
    H5Oclose(dataset);
    return failed ? br_error_prefix(err, "'%s'", numbers->name ? numbers->name : variable->name)
                  : BR_OK;
}

static void close_tree(br_array_tree *tree)
{
    const hdf5_tree *self = (const hdf5_tree *)tree;
    H5Fclose(self->file);
    H5Eset_auto2(H5E_DEFAULT, self->printer, self->printer_data);
    br_arena_free(&tree->arena);
}

br_status br_hdf5_tree_open(const char *path, const char *name, bool from_matlab,
                            br_array_tree **out, br_error *err)
{
    static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, LZF_FILTER, .decoder_present = 1,
                                     .name = "lzf", .filter = expand_lzf};
    struct stat info = {0};
    hdf5_tree *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    stat(path, &info);
    br_array_tree *tree = &self->tree;
    *tree = (br_array_tree){tree->arena, .from_matlab = from_matlab,
                            .file_size = (size_t)info.st_size, .load = load, .close = close_tree};
    H5Eget_auto2(H5E_DEFAULT, &self->printer, &self->printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (H5Zfilter_avail(LZF_FILTER) <= 0)
        H5Zregister(&lzf);
    self->file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (self->file < 0)
        br_error_set(err, BR_INPUT, "the HDF5 file is damaged, cut short or still being written");
    const br_status status = self->file < 0 ? err->status
                                            : describe(self, H5Oopen(self->file, "/", H5P_DEFAULT),
                                                       &tree->root, 0, name, err);
    if (status)
        close_tree(tree);
    else
        *out = tree;
    return status;
}
