#include "formats/npz.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>

#include "formats/file.h"
#include "formats/layout.h"
#include "formats/npy.h"

static zip_int64_t locate(zip_t *archive, const char *name)
{
    char member[256];
    snprintf(member, sizeof member, "%s.npy", name);
    return zip_name_locate(archive, member, 0);
}

bool br_npz_has(const char *path, const char *name)
{
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    if (!archive)
        return false;
    const bool found = locate(archive, name) >= 0;
    zip_discard(archive);
    return found;
}

static ssize_t read_member(void *member, char *buffer, size_t size)
{
    return zip_fread(member, buffer, size);
}

static br_status read_array(zip_t *archive, size_t archive_size, zip_uint64_t index, br_tensor *out,
                            br_error *err)
{
    zip_stat_t info;
    if (zip_stat_index(archive, index, 0, &info))
        return br_fail(err, BR_INPUT, "%s", zip_strerror(archive));
    if (br_check_inflated(info.size, 1, archive_size, err))
        return br_error_prefix(err, "%s", info.name);
    zip_file_t *member = zip_fopen_index(archive, index, 0);
    if (!member)
        return br_fail(err, BR_INPUT, "%s: %s", info.name, zip_strerror(archive));
    FILE *stream = fopencookie(member, "r", (cookie_io_functions_t){.read = read_member});
    if (!stream) {
        zip_fclose(member);
        return br_fail(err, BR_MEMORY, "out of memory");
    }
    br_status status = br_npy_read_stream(stream, info.size, out, err);
    /* libzip checks the CRC on the read that finds the end. */
    if (!status && (fgetc(stream) != EOF || ferror(stream))) {
        br_tensor_free(out);
        status = br_fail(err, BR_INPUT, "the array's data is damaged");
    }
    fclose(stream);
    zip_fclose(member);
    return status ? br_error_prefix(err, "%s", info.name) : BR_OK;
}

static br_status open_archive(const char *path, zip_t **archive, size_t *size, br_error *err)
{
    FILE *stream;
    if (br_file_open(path, &stream, size, err))
        return err->status;
    fclose(stream);
    *archive = zip_open(path, ZIP_RDONLY, NULL);
    return *archive
               ? BR_OK
               : br_fail(err, BR_INPUT, "%s: not an .npz archive, or one that is cut short", path);
}

typedef struct {
    br_array_tree tree;
    zip_t *archive;
} npz_tree;

static br_status describe(npz_tree *self, zip_stat_t *info, br_array_node *node, br_error *err)
{
    br_layout layout = {0};
    zip_file_t *member = zip_fopen_index(self->archive, info->index, 0);
    FILE *stream =
        member ? fopencookie(member, "r", (cookie_io_functions_t){.read = read_member}) : NULL;
    br_error *why = &(br_error){.message = "it cannot be unpacked"};
    if (stream && !br_npy_read_header(stream, info->size, &layout, why)) {
        *node = (br_array_node){BR_NODE_NUMBERS,
                                node->name,
                                .rank = layout.rank,
                                .part = br_part_dtype(layout.half ? BR_F32 : layout.dtype),
                                .is_complex = br_dtype_is_complex(layout.dtype),
                                .number = info->index};
        memcpy(node->shape, layout.shape, sizeof node->shape);
    }
    if (stream)
        fclose(stream);
    if (member)
        zip_fclose(member);
    /* Text and objects are common beside the numbers. Damage must not make another array the only
     * one. */
    node->what = "text, records or Python objects";
    if (node->kind == BR_NODE_NUMBERS || layout.not_numbers)
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s: %s", info->name, why->message);
}

static br_status load(br_array_tree *tree, const br_array_node *variable,
                      const br_array_node *numbers, br_tensor *out, br_error *err)
{
    (void)variable;
    return read_array(((npz_tree *)tree)->archive, tree->file_size, numbers->number, out, err);
}

static void close_tree(br_array_tree *tree)
{
    zip_discard(((npz_tree *)tree)->archive);
    br_arena_free(&tree->arena);
}

static br_status describe_members(npz_tree *self, const char *name, br_error *err)
{
    br_array_node *root = &self->tree.root;
    const size_t count = (size_t)zip_get_num_entries(self->archive, 0);
    if (br_array_tree_grow(&self->tree, root, count, err))
        return err->status;
    root->kind = BR_NODE_FIELDS;
    root->count = 0;
    for (size_t i = 0; i < count; i++) {
        zip_stat_t info;
        if (zip_stat_index(self->archive, i, 0, &info) || !br_has_suffix(info.name, ".npy"))
            continue;
        br_array_node *node = &root->members[root->count++];
        node->name =
            br_arena_printf(&self->tree.arena, "%.*s", (int)strlen(info.name) - 4, info.name);
        if (br_arena_check(&self->tree.arena, err) ||
            (br_array_tree_needs(name, node->name) && describe(self, &info, node, err)))
            return err->status;
    }
    return root->count ? BR_OK
                       : br_fail(err, BR_INPUT, "this zip archive holds no .npy arrays; unpack it");
}

br_status br_npz_tree_open(const char *path, const char *name, br_array_tree **out, br_error *err)
{
    zip_t *archive = NULL;
    size_t size = 0;
    if (open_archive(path, &archive, &size, err))
        return err->status;
    npz_tree *self = br_arena_object(sizeof *self, err);
    if (!self) {
        zip_discard(archive);
        return err->status;
    }
    *self = (npz_tree){{self->tree.arena, .file_size = size, .load = load, .close = close_tree},
                       archive};
    if (describe_members(self, name, err)) {
        close_tree(&self->tree);
        return br_error_prefix(err, "%s", path);
    }
    *out = &self->tree;
    return BR_OK;
}

br_status br_npz_read(const char *path, const char *name, br_tensor *out, br_error *err)
{
    br_array_tree *tree = NULL;
    *out = (br_tensor){0};
    if (br_npz_tree_open(path, name, &tree, err))
        return err->status;
    return br_array_tree_take_tensor(tree, name, out, err) ? br_error_prefix(err, "%s", path)
                                                           : BR_OK;
}

br_status br_zip_read(const char *path, const char *name, size_t limit, char **data, size_t *size,
                      br_error *err)
{
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    if (!archive)
        return br_fail(err, BR_INPUT, "%s is missing, or not a whole zip archive", path);
    zip_stat_t info = {0};
    zip_file_t *member = zip_stat(archive, name, ZIP_FL_NODIR, &info) || info.size > limit
                             ? NULL
                             : zip_fopen_index(archive, info.index, 0);
    *size = info.size;
    *data = member ? calloc(*size + 1, 1) : NULL;
    /* The last read finds the end, where libzip checks the CRC. */
    const bool whole = *data && zip_fread(member, *data, *size) == (zip_int64_t)*size &&
                       !zip_fread(member, *data + *size, 1);
    if (member)
        zip_fclose(member);
    zip_discard(archive);
    if (whole)
        return BR_OK;
    free(*data);
    return br_fail(err, BR_INPUT, "%s: %s is missing, damaged or larger than %zu MiB", path, name,
                   limit / BR_MIB);
}

/* The archive reads the header and the data only when it is closed. */
static bool add_array(zip_t *archive, const br_named_tensor *array, br_arena *arena)
{
    char *header = BR_NEW(arena, char, BR_NPY_HEADER_BYTES);
    const char *name = br_arena_printf(arena, "%s.npy", array->name);
    if (!header || !name)
        return false;
    br_npy_format_header(&array->tensor, header);
    const zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)header, BR_NPY_HEADER_BYTES},
                                           {array->tensor.data, br_tensor_bytes(&array->tensor)}};
    zip_source_t *source = zip_source_buffer_fragment(archive, parts, 2, 0);
    const zip_int64_t index = source ? zip_file_add(archive, name, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && !zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_DEFLATE, 3);
}

/* Fills `memory` with a whole archive. */
static bool pack(zip_source_t *memory, const br_named_tensor *tensors, size_t count)
{
    zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    if (!archive)
        return false;
    zip_source_keep(memory);
    br_arena arena = {0};
    bool packed = true;
    for (size_t i = 0; packed && i < count; i++)
        packed = add_array(archive, &tensors[i], &arena);
    packed = packed && !zip_close(archive);
    if (!packed)
        zip_discard(archive);
    br_arena_free(&arena);
    return packed;
}

br_status br_npz_write(const char *path, const br_named_tensor *tensors, size_t count,
                       br_error *err)
{
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_int64_t size = -1;
    if (memory && pack(memory, tensors, count) && !zip_source_open(memory)) {
        char buffer[16384];
        while ((size = zip_source_read(memory, buffer, sizeof buffer)) > 0)
            fwrite(buffer, 1, (size_t)size, output.stream);
    }
    zip_source_free(memory);
    if (size == 0)
        return br_output_commit(&output, err);
    br_output_discard(&output);
    return br_fail(err, BR_MEMORY, "cannot pack the arrays of %s", path);
}

static bool add_stream(zip_t *archive, const char *name, FILE *stream)
{
    char member[256];
    snprintf(member, sizeof member, "%s.npy", name);
    const bool whole = archive && !fflush(stream) && !ferror(stream) && !fseek(stream, 0, SEEK_SET);
    zip_source_t *source = whole ? zip_source_filep(archive, stream, 0, -1) : NULL;
    if (!source)
        fclose(stream);
    const zip_int64_t index = source ? zip_file_add(archive, member, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && !zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0);
}

br_status br_npz_pack(const char *path, const char *const *names, FILE *const *streams,
                      size_t count, br_error *err)
{
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    bool packed = archive;
    for (size_t i = 0; i < count; i++)
        packed &= add_stream(archive, names[i], streams[i]);
    if (packed && !zip_close(archive))
        return BR_OK;
    br_error_set(err, BR_IO, "cannot write %s: %s", path,
                 archive ? zip_strerror(archive) : "it cannot be opened");
    if (archive)
        zip_discard(archive);
    return err->status;
}
