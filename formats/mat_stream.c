#include "formats/mat_stream.h"

#include <isa-l/igzip_lib.h>
#include <matio.h>
#include <stdint.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/file.h"
#include "formats/layout.h"

#define FILE_HEADER_BYTES 128
#define TAG_BYTES 8
#define BUFFER_BYTES 65536
#define MAX_DEPTH 32
#define MAX_LABEL_BYTES 4096 /* of a shape or a name, for which matio allocates unchecked */
#define MAX_INFLATION 1032   /* that deflate can reach */

/* The head of an element. */
typedef struct {
    uint32_t type, bytes;
    size_t end; /* position after its data and padding */
} tag;

struct br_mat_stream {
    br_arena arena;
    const char *path;
    FILE *file;
    size_t file_size;
    bool big_endian, compressed;
    struct inflate_state inflater; /* ISA-L's, which is several times as fast as zlib's */
    enum { INFLATING, WHOLE, CUT_SHORT, CORRUPT } inflated;
    size_t packed_left;   /* of the variable's bytes in the file */
    size_t position;      /* bytes taken since the variable began */
    size_t most;          /* that the variable can hold */
    size_t array_end;     /* where the next array starts */
    size_t variable_end;  /* where the outermost array ends */
    tag numbers;          /* `bytes` counts those of the current array that are unread */
    uint32_t class;       /* of the last array that did not hold numbers */
    char name[64];        /* of the current array */
    size_t taken, filled; /* of `buffer` */
    uint8_t buffer[BUFFER_BYTES], packed[BUFFER_BYTES];
};

static br_status damaged(const br_mat_stream *self, br_error *err)
{
    return br_fail(err, BR_INPUT, "%s: the MATLAB file is damaged or cut short", self->path);
}

static bool refill(br_mat_stream *self)
{
    self->taken = 0;
    if (!self->compressed) {
        self->filled = fread(self->buffer, 1, BUFFER_BYTES, self->file);
        return self->filled > 0;
    }
    struct inflate_state *z = &self->inflater;
    z->next_out = self->buffer;
    z->avail_out = BUFFER_BYTES;
    while (self->inflated == INFLATING && z->avail_out) {
        if (!z->avail_in) {
            z->next_in = self->packed;
            z->avail_in = (uint32_t)fread(self->packed, 1,
                                          br_min_size(BUFFER_BYTES, self->packed_left), self->file);
            self->packed_left -= z->avail_in;
        }
        const uint32_t in = z->avail_in, out = z->avail_out;
        if (isal_inflate(z) != ISAL_DECOMP_OK)
            self->inflated = CORRUPT;
        else if (z->block_state == ISAL_BLOCK_FINISH)
            self->inflated = WHOLE;
        else if (z->avail_in == in && z->avail_out == out)
            self->inflated = CUT_SHORT;
    }
    self->filled = self->inflated == CORRUPT ? 0 : BUFFER_BYTES - z->avail_out;
    return self->filled > 0;
}

/* A NULL `out` skips the bytes. */
static bool take(br_mat_stream *self, void *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (self->taken == self->filled && !refill(self))
            return false;
        const size_t part = br_min_size(size - done, self->filled - self->taken);
        if (out)
            memcpy((char *)out + done, self->buffer + self->taken, part);
        self->taken += part;
        done += part;
    }
    self->position += size;
    return true;
}

static bool skip_to(br_mat_stream *self, size_t position)
{
    return position >= self->position && take(self, NULL, position - self->position);
}

static bool take_word(br_mat_stream *self, uint32_t *word)
{
    if (!take(self, word, sizeof *word))
        return false;
    if (self->big_endian)
        *word = __builtin_bswap32(*word);
    return true;
}

/* An element of four bytes or fewer packs its size beside its type. */
static bool take_tag(br_mat_stream *self, tag *out)
{
    if (!take_word(self, &out->type))
        return false;
    out->bytes = out->type >> 16;
    out->type &= 0xFFFF;
    out->end = self->position + 4;
    if (out->bytes)
        return out->bytes <= 4;
    if (!take_word(self, &out->bytes))
        return false;
    out->end = self->position + ((size_t)out->bytes + 7) / 8 * 8;
    return self->position + out->bytes <= self->most;
}

/* The first word of the next element, which must be of this size. */
static bool take_scalar(br_mat_stream *self, size_t bytes, uint32_t *word)
{
    tag element;
    return take_tag(self, &element) && element.bytes == bytes && take_word(self, word) &&
           skip_to(self, element.end);
}

/* An object of a class has its name in place of a shape. */
static bool take_shape(br_mat_stream *self, bool is_object, br_mat_node *node)
{
    tag shape;
    if (!take_tag(self, &shape) || shape.bytes > MAX_LABEL_BYTES ||
        (!is_object && shape.bytes < 2 * sizeof(uint32_t)))
        return false;
    node->count = 1;
    for (uint32_t axis = 0, length; !is_object && axis < shape.bytes / 4; axis++) {
        if (!take_word(self, &length) || __builtin_mul_overflow(node->count, length, &node->count))
            return false;
        if (axis == 0)
            node->rows = length;
    }
    return skip_to(self, shape.end);
}

static bool take_name(br_mat_stream *self)
{
    tag name;
    if (!take_tag(self, &name) || name.bytes > MAX_LABEL_BYTES)
        return false;
    const size_t length = br_min_size(name.bytes, sizeof self->name - 1);
    self->name[length] = '\0';
    return take(self, self->name, length) && skip_to(self, name.end);
}

static bool take_field_names(br_mat_stream *self, br_mat_node *node)
{
    uint32_t name_bytes;
    tag names;
    if (!take_scalar(self, 4, &name_bytes) || !take_tag(self, &names))
        return false;
    node->fields = name_bytes ? names.bytes / name_bytes : 0;
    self->array_end = names.end;
    return true;
}

static bool take_array(br_mat_stream *self, br_mat_node *node)
{
    tag array;
    uint32_t flags;
    *node = (br_mat_node){.kind = BR_MAT_NUMBERS};
    self->numbers.bytes = 0;
    self->name[0] = '\0';
    if (!skip_to(self, self->array_end) || !take_tag(self, &array) || array.type != MAT_T_MATRIX)
        return false;
    self->variable_end = self->array_end ? self->variable_end : array.end;
    self->array_end = array.end;
    if (!array.bytes) /* a cell that was never set */
        return true;
    if (!take_scalar(self, 8, &flags))
        return false;
    const uint32_t class = flags & 0xFF;
    if (!take_shape(self, class == MAT_C_OPAQUE, node) || !take_name(self))
        return false;
    if (class >= MAT_C_DOUBLE && class <= MAT_C_UINT64)
        return !node->count || take_tag(self, &self->numbers);
    node->kind = class == MAT_C_CELL     ? BR_MAT_CELL
                 : class == MAT_C_STRUCT ? BR_MAT_STRUCT
                                         : BR_MAT_OTHER;
    self->class = class;
    if (class == MAT_C_CELL)
        self->array_end = self->position;
    return class != MAT_C_STRUCT || take_field_names(self, node);
}

br_status br_mat_stream_next(br_mat_stream *self, br_mat_node *node, br_error *err)
{
    return take_array(self, node) ? BR_OK : damaged(self, err);
}

br_status br_mat_stream_numbers(br_mat_stream *self, double *out, size_t count, br_error *err)
{
    /* MATLAB stores whole numbers in the narrowest type that holds them, whatever their class. */
    static const br_dtype types[] = {
        [MAT_T_INT8] = BR_I8,    [MAT_T_UINT8] = BR_U8,   [MAT_T_INT16] = BR_I16,
        [MAT_T_UINT16] = BR_U16, [MAT_T_INT32] = BR_I32,  [MAT_T_UINT32] = BR_U32,
        [MAT_T_SINGLE] = BR_F32, [MAT_T_DOUBLE] = BR_F64, [MAT_T_INT64] = BR_I64,
        [MAT_T_UINT64] = BR_U64,
    };
    if (!count)
        return BR_OK;
    if (self->numbers.type >= BR_COUNT(types))
        return damaged(self, err);
    const br_dtype dtype = types[self->numbers.type];
    const size_t width = br_dtype_size(dtype);
    if (count > self->numbers.bytes / width)
        return damaged(self, err);
    self->numbers.bytes -= (uint32_t)(count * width);
    if (!out)
        return take(self, NULL, count * width) ? BR_OK : damaged(self, err);
    uint64_t stored[256];
    for (size_t done = 0; done < count; done += BR_COUNT(stored)) {
        const size_t part = br_min_size(count - done, BR_COUNT(stored));
        if (!take(self, stored, part * width))
            return damaged(self, err);
        if (self->big_endian)
            br_swap_bytes(stored, part * width, width);
        const br_tensor values = {dtype, 1, {part}, stored};
        for (size_t i = 0; i < part; i++)
            out[done + i] = creal(br_tensor_at(&values, i));
    }
    return BR_OK;
}

/* Opens the file, and tells whether it is of v5 to v7. */
static br_status create(const char *path, br_mat_stream **out, bool *known, br_error *err)
{
    br_mat_stream *self = *out = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->path = br_arena_printf(&self->arena, "%s", path);
    if (!self->path)
        return br_fail(err, BR_MEMORY, "out of memory");
    if (br_file_open(path, &self->file, &self->file_size, err))
        return err->status;
    char header[FILE_HEADER_BYTES];
    const char *version = header + FILE_HEADER_BYTES - 4;
    const bool long_enough = fread(header, sizeof header, 1, self->file) == 1;
    self->big_endian = long_enough && !memcmp(version, "\1\0MI", 4);
    *known = self->big_endian || (long_enough && !memcmp(version, "\0\1IM", 4));
    return BR_OK;
}

/* Moves to the start of the variable at `*offset`, and that to the one after. */
static bool enter_variable(br_mat_stream *self, size_t *offset)
{
    uint32_t head[2];
    if (fseeko(self->file, (off_t)*offset, SEEK_SET) || !fread(head, sizeof head, 1, self->file))
        return false;
    if (self->big_endian)
        br_swap_bytes(head, sizeof head, sizeof *head);
    self->compressed = head[0] == MAT_T_COMPRESSED;
    self->position = self->array_end = self->taken = self->filled = 0;
    isal_inflate_init(&self->inflater);
    self->inflater.crc_flag = ISAL_ZLIB;
    self->inflated = INFLATING;
    self->packed_left = head[1];
    self->most = TAG_BYTES + (size_t)head[1] * (self->compressed ? MAX_INFLATION : 1);
    *offset += TAG_BYTES + (size_t)head[1];
    return *offset <= self->file_size &&
           (self->compressed || !fseeko(self->file, -TAG_BYTES, SEEK_CUR));
}

static br_status find_variable(br_mat_stream *self, const char *name, br_mat_node *node,
                               br_error *err)
{
    for (size_t offset = FILE_HEADER_BYTES; offset + TAG_BYTES <= self->file_size;) {
        if (!enter_variable(self, &offset))
            return damaged(self, err);
        if (take_array(self, node) && !strncmp(self->name, name, sizeof self->name - 1))
            return BR_OK;
    }
    return br_fail(err, BR_INPUT, "%s: no variable '%s'", self->path, name);
}

br_status br_mat_stream_open(const char *path, const char *name, br_mat_stream **out,
                             br_mat_node *node, br_error *err)
{
    bool known = false;
    br_status status = create(path, out, &known, err);
    if (!status && !known)
        status = br_fail(err, BR_INPUT, "%s: not a MATLAB file of v5 to v7", path);
    if (!status)
        status = find_variable(*out, name, node, err);
    if (status) {
        br_mat_stream_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* matio recurses through cells, structs and functions with no bound, and trusts the sizes that they
 * state. */
static bool walk(br_mat_stream *self, size_t depth, bool *too_deep)
{
    br_mat_node node;
    *too_deep = depth > MAX_DEPTH;
    if (*too_deep || !take_array(self, &node))
        return false;
    const bool function = node.kind == BR_MAT_OTHER && self->class == MAT_C_FUNCTION;
    if (function)
        self->array_end = self->position;
    const size_t width = node.kind == BR_MAT_CELL || function ? 1 : node.fields;
    for (size_t i = 0; width && i < node.count; i++)
        for (size_t field = 0; field < width; field++)
            if (!walk(self, depth + 1, too_deep))
                return false;
    return true;
}

static br_status check_variables(br_mat_stream *self, br_error *err)
{
    bool too_deep = false;
    for (size_t offset = FILE_HEADER_BYTES; offset + TAG_BYTES <= self->file_size;) {
        const bool sound = enter_variable(self, &offset) && walk(self, 0, &too_deep);
        if (too_deep)
            return br_fail(err, BR_INPUT, "%s: cells or structs are nested more than %d deep",
                           self->path, MAX_DEPTH);
        if (!sound)
            return damaged(self, err);
    }
    return BR_OK;
}

static bool is_v73(br_mat_stream *self)
{
    char version[4];
    return !fseeko(self->file, FILE_HEADER_BYTES - 4, SEEK_SET) &&
           fread(version, sizeof version, 1, self->file) &&
           (!memcmp(version, "\0\2IM", 4) || !memcmp(version, "\2\0MI", 4));
}

/* v4 has no magic number, so matio takes any other file for it. Each of its arrays is five words, a
 * name and the values. */
static bool is_whole_v4(br_mat_stream *self)
{
    enum { TYPE, ROWS, COLUMNS, COMPLEX, NAME_BYTES, WORDS };
    static const double widths[10] = {8, 4, 4, 2, 2, 1}; /* by the type's tens */
    uint32_t head[WORDS];
    for (double at = 0; at + sizeof head <= (double)self->file_size;) {
        if (fseeko(self->file, (off_t)at, SEEK_SET) || !fread(head, sizeof head, 1, self->file))
            return false;
        if (head[TYPE] > 9999)
            br_swap_bytes(head, sizeof head, sizeof *head);
        at += (double)(sizeof head + head[NAME_BYTES]) +
              widths[head[TYPE] / 10 % 10] * head[ROWS] * head[COLUMNS] * (1 + !!head[COMPLEX]);
        if (head[TYPE] > 9999 || at > (double)self->file_size)
            return false;
    }
    return true;
}

br_status br_mat_check_whole(const char *path, bool *v73, br_error *err)
{
    br_mat_stream *self;
    bool known = false;
    br_status status = create(path, &self, &known, err);
    *v73 = !status && !known && is_v73(self);
    if (!status && known)
        status = check_variables(self, err);
    else if (!status && !*v73 && !is_whole_v4(self))
        status = br_fail(err, BR_INPUT, "%s: not a MATLAB file, or a damaged one", path);
    br_mat_stream_destroy(self);
    return status;
}

/* Some files from MATLAB stop before the checksum. Their array must then be exactly whole. */
static bool inflates_soundly(br_mat_stream *self)
{
    const size_t most = self->variable_end / BUFFER_BYTES + 1;
    if (!self->compressed)
        return true;
    for (size_t buffers = 0; buffers <= most && self->inflated == INFLATING; buffers++)
        refill(self);
    return self->inflated == WHOLE ||
           (self->inflated == CUT_SHORT && self->inflater.total_out == self->variable_end);
}

br_status br_mat_check_variable(const char *path, const char *name, br_error *err)
{
    br_mat_stream *self;
    br_mat_node node = {0};
    bool known = false;
    br_status status = create(path, &self, &known, err);
    if (!status && known && (find_variable(self, name, &node, err) || !inflates_soundly(self)))
        status = br_fail(err, BR_INPUT, "'%s' is damaged", name);
    br_mat_stream_destroy(self);
    return status;
}

void br_mat_stream_destroy(br_mat_stream *self)
{
    if (!self)
        return;
    if (self->file)
        fclose(self->file);
    br_arena_free(&self->arena);
}
