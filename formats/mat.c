#include "formats/mat.h"

#include <matio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numeric.h"
#include "formats/hdf5_tree.h"
#include "formats/layout.h"
#include "formats/mat_stream.h"

typedef struct {
    br_array_tree tree;
    mat_t *file;
    matvar_t **variables; /* those that are described */
    size_t count;
    const br_array_node *checked; /* the variable whose checksum was last tested */
} mat_tree;

/* Keeps matio from printing. */
static void ignore_log(int level, char *message)
{
    (void)level, (void)message;
}

static br_status describe(br_array_tree *tree, matvar_t *variable, br_array_node *node,
                          br_error *err);

static br_status describe_fields(br_array_tree *tree, matvar_t *variable, size_t index,
                                 br_array_node *node, br_error *err)
{
    char *const *names = Mat_VarGetStructFieldnames(variable);
    node->kind = BR_NODE_FIELDS;
    if (br_array_tree_grow(tree, node, names ? Mat_VarGetNumberOfFields(variable) : 0, err))
        return err->status;
    for (size_t i = 0; names && i < node->count; i++) {
        node->members[i].name = names[i] ? names[i] : "";
        if (describe(tree, Mat_VarGetStructFieldByIndex(variable, i, index), &node->members[i],
                     err))
            return err->status;
    }
    return BR_OK;
}

/* An array of structs counts as cells of one struct each. */
static br_status describe_cells(br_array_tree *tree, matvar_t *variable, br_array_node *node,
                                br_error *err)
{
    br_layout cells = {BR_U8, .rank = node->rank};
    memcpy(cells.shape, node->shape, sizeof cells.shape);
    node->kind = BR_NODE_CELLS;
    if (br_array_tree_grow(tree, node, variable->data ? br_layout_bytes(&cells) : 0, err))
        return err->status;
    for (size_t i = 0; i < node->count; i++)
        if (variable->class_type == MAT_C_CELL
                ? describe(tree, Mat_VarGetCell(variable, (int)i), &node->members[i], err)
                : describe_fields(tree, variable, i, &node->members[i], err))
            return err->status;
    return BR_OK;
}

static br_status describe(br_array_tree *tree, matvar_t *variable, br_array_node *node,
                          br_error *err)
{
    static const br_dtype types[] = {
        [MAT_C_DOUBLE] = BR_F64, [MAT_C_SINGLE] = BR_F32, [MAT_C_INT8] = BR_I8,
        [MAT_C_UINT8] = BR_U8,   [MAT_C_INT16] = BR_I16,  [MAT_C_UINT16] = BR_U16,
        [MAT_C_INT32] = BR_I32,  [MAT_C_UINT32] = BR_U32, [MAT_C_INT64] = BR_I64,
        [MAT_C_UINT64] = BR_U64,
    };
    const enum matio_classes class = variable ? variable->class_type : MAT_C_EMPTY;
    node->what = class == MAT_C_EMPTY           ? "empty"
                 : class == MAT_C_CHAR          ? "text"
                 : class == MAT_C_SPARSE        ? "a sparse matrix; save full() of it"
                 : class <= MAT_C_STRUCT        ? "empty"
                 : variable->rank > BR_MAX_RANK ? "one of too many axes"
                                                : "an object, such as a table";
    if (!variable || !variable->dims || variable->rank < 1 || variable->rank > BR_MAX_RANK)
        return BR_OK;
    node->rank = (size_t)variable->rank;
    memcpy(node->shape, variable->dims, node->rank * sizeof *node->shape);
    if (class == MAT_C_CELL || class == MAT_C_STRUCT)
        return describe_cells(tree, variable, node, err);
    if (class >= MAT_C_DOUBLE && class <= MAT_C_UINT64) {
        node->kind = BR_NODE_NUMBERS;
        node->part = types[class];
        node->is_complex = variable->isComplex;
        node->pointer = variable;
    }
    return BR_OK;
}

/* Leaves them in column-major order. */
static br_status copy_values(const matvar_t *variable, const br_layout *layout, br_tensor *out,
                             br_error *err)
{
    br_tensor real = {layout->dtype, .rank = layout->rank};
    memcpy(real.shape, layout->shape, sizeof real.shape);
    const size_t bytes = br_layout_bytes(layout);
    if (variable->isComplex) {
        const mat_complex_split_t parts =
            bytes ? *(mat_complex_split_t *)variable->data : (mat_complex_split_t){0};
        br_tensor imaginary = real;
        real.data = parts.Re;
        imaginary.data = parts.Im;
        return br_complex_from_parts(&real, &imaginary, out, err);
    }
    if (br_tensor_create(real.dtype, real.rank, real.shape, out, err))
        return err->status;
    if (bytes)
        memcpy(out->data, variable->data, bytes);
    return BR_OK;
}

static br_status load(br_array_tree *tree, const br_array_node *variable,
                      const br_array_node *numbers, br_tensor *out, br_error *err)
{
    mat_tree *self = (mat_tree *)tree;
    matvar_t *stored = numbers->pointer;
    br_layout layout = {numbers->part, .rank = numbers->rank};
    memcpy(layout.shape, numbers->shape, sizeof layout.shape);
    const size_t bytes = br_layout_bytes(&layout);
    const size_t both = numbers->is_complex ? 2 * br_min_size(bytes, SIZE_MAX / 2) : bytes;
    if (br_check_inflated(both, br_dtype_size(layout.dtype), tree->file_size, err))
        return br_error_prefix(err, "'%s'", variable->name);
    if (self->checked != variable &&
        br_mat_check_variable(Mat_GetFilename(self->file), variable->name, err))
        return err->status;
    self->checked = variable;
    if (bytes && ((!stored->data && Mat_VarReadDataAll(self->file, stored)) || !stored->data ||
                  stored->nbytes != bytes))
        return br_fail(err, BR_INPUT, "'%s' is damaged", variable->name);
    if (copy_values(stored, &layout, out, err))
        return err->status;
    return br_layout_normalize(&(br_layout){out->dtype, out->rank, .column_major = true}, out, err);
}

static void close_tree(br_array_tree *tree)
{
    mat_tree *self = (mat_tree *)tree;
    for (size_t i = 0; i < self->count; i++)
        Mat_VarFree(self->variables[i]);
    free(self->variables);
    if (self->file)
        Mat_Close(self->file);
    br_arena_free(&tree->arena);
}

/* In one pass, since matio inflates a whole struct each time that it passes one. */
static br_status list_variables(mat_tree *self, br_error *err)
{
    for (size_t room = 0;; self->count++) {
        if (self->count == room) {
            matvar_t **larger =
                reallocarray(self->variables, room = 2 * room + 16, sizeof(matvar_t *));
            if (!larger)
                return br_fail(err, BR_MEMORY, "out of memory");
            self->variables = larger;
        }
        self->variables[self->count] = Mat_VarReadNextInfo(self->file);
        if (!self->variables[self->count])
            return BR_OK;
    }
}

static br_status describe_variables(mat_tree *self, const char *name, br_error *err)
{
    br_array_tree *tree = &self->tree;
    tree->root.kind = BR_NODE_FIELDS;
    if (list_variables(self, err) || br_array_tree_grow(tree, &tree->root, self->count, err))
        return err->status;
    tree->root.count = 0;
    for (size_t i = 0; i < self->count; i++) {
        matvar_t *next = self->variables[i];
        if (!next->name || !*next->name) /* the data of objects */
            continue;
        br_array_node *node = &tree->root.members[tree->root.count++];
        node->name = next->name;
        if (br_array_tree_needs(name, next->name) && describe(tree, next, node, err))
            return err->status;
    }
    return tree->root.count ? BR_OK
                            : br_fail(err, BR_INPUT, "no MATLAB variable can be read from it");
}

static br_status open_tree(const char *path, const char *name, br_array_tree **out, br_error *err)
{
    struct stat info = {0};
    mat_tree *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    stat(path, &info);
    br_array_tree *tree = &self->tree;
    *tree = (br_array_tree){tree->arena, .from_matlab = true, .file_size = (size_t)info.st_size,
                            .load = load, .close = close_tree};
    Mat_LogInitFunc("beamrig", (void *)ignore_log); /* its message is const in newer matio */
    self->file = Mat_Open(path, MAT_ACC_RDONLY);
    if (!self->file)
        br_error_set(err, BR_INPUT, "not a MATLAB file");
    const br_status status = self->file ? describe_variables(self, name, err) : err->status;
    if (status)
        close_tree(tree);
    else
        *out = tree;
    return status;
}

br_status br_mat_tree_open(const char *path, const char *name, br_array_tree **out, br_error *err)
{
    bool v73 = false;
    if (br_mat_check_whole(path, &v73, err)) /* matio would fill what is missing with zeros */
        return err->status;
    /* matio reads v7.3 only as MATLAB itself writes it. */
    if (v73 ? br_hdf5_tree_open(path, name, true, out, err) : open_tree(path, name, out, err))
        return br_error_prefix(err, "%s", path);
    return BR_OK;
}

static br_status look_for(const char *path, const char *name, bool *found, br_error *err)
{
    br_array_tree *tree = NULL;
    if (br_mat_tree_open(path, "", &tree, err) || !tree)
        return err->status;
    for (size_t i = 0; i < tree->root.count; i++)
        *found |= !strcmp(tree->root.members[i].name, name);
    tree->close(tree);
    return BR_OK;
}

bool br_mat_has(const char *path, const char *name)
{
    bool found = false;
    return !look_for(path, name, &found, &(br_error){0}) && found;
}

br_status br_mat_read(const char *path, const char *name, br_tensor *out, br_error *err)
{
    br_array_tree *tree = NULL;
    *out = (br_tensor){0};
    if (br_mat_tree_open(path, name, &tree, err))
        return err->status;
    return br_array_tree_take_tensor(tree, name, out, err) ? br_error_prefix(err, "%s", path)
                                                           : BR_OK;
}

br_status br_mat_scalar(const char *path, const char *name, double *value, br_error *err)
{
    br_tensor tensor;
    bool found = false;
    if (look_for(path, name, &found, err))
        return err->status;
    if (!found)
        return BR_OK;
    if (br_mat_read(path, name, &tensor, err))
        return err->status;
    const bool scalar = br_tensor_count(&tensor) == 1 && !br_tensor_convert(&tensor, BR_F64, err);
    if (scalar)
        *value = *(const double *)tensor.data;
    br_tensor_free(&tensor);
    return scalar ? BR_OK : br_fail(err, BR_INPUT, "%s: '%s' is not one real number", path, name);
}
