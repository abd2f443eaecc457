#include "formats/array_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "formats/layout.h"

#define MAX_NODES 4000000
#define NAME_BYTES 256

br_status br_array_tree_grow(br_array_tree *tree, br_array_node *node, size_t count, br_error *err)
{
    if (count > MAX_NODES - tree->nodes)
        return br_fail(err, BR_INPUT, "it has more than %d cells and fields", MAX_NODES);
    tree->nodes += count;
    node->members = BR_NEW(&tree->arena, br_array_node, count + 1);
    node->count = node->members ? count : 0;
    return br_arena_check(&tree->arena, err);
}

bool br_array_tree_needs(const char *name, const char *variable)
{
    return !name || strstr(name, variable);
}

static inline double real_at(const br_tensor *tensor, size_t i)
{
    return tensor->dtype == BR_F64 ? ((const double *)tensor->data)[i]
                                   : creal(br_tensor_at(tensor, i));
}

br_status br_complex_from_parts(const br_tensor *real, const br_tensor *imaginary, br_tensor *out,
                                br_error *err)
{
    const bool single = br_complex_dtype(real->dtype) == BR_C64;
    if (br_tensor_create(single ? BR_C64 : BR_C128, real->rank, real->shape, out, err))
        return err->status;
    for (size_t i = 0, count = br_tensor_count(out); i < count; i++) {
        const double parts[] = {real_at(real, i), real_at(imaginary, i)};
        if (single)
            ((br_cf *)out->data)[i] = br_complex((float)parts[0], (float)parts[1]);
        else
            memcpy((br_cd *)out->data + i, parts, sizeof parts);
    }
    return BR_OK;
}

static bool same_shape(const br_array_node *a, const br_array_node *b)
{
    return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof *a->shape);
}

/* What a file offers. Ranks rise with how likely an array is the one that is meant. */
typedef struct {
    char separator;
    char names[500];
    enum { NOTHING, SINGLE_NUMBER, REAL_ARRAY, COMPLEX_ARRAY } best;
    size_t equals; /* of that rank */
    char chosen[NAME_BYTES];
    double complex_size, parts_size; /* the most samples in one array, and in real I and Q */
    double last_real_size;
} offer;

static bool can_stack(const br_array_node *cells)
{
    for (size_t i = 1; i < cells->count; i++)
        if (cells->members[i].kind != cells->members->kind ||
            (cells->members->kind == BR_NODE_NUMBERS &&
             !same_shape(cells->members, &cells->members[i])))
            return false;
    return cells->count > 0;
}

static void offer_numbers(offer *self, const br_array_node *node, const char *name, bool stacked)
{
    double size = 1;
    for (size_t axis = 0; axis < node->rank; axis++)
        size *= (double)node->shape[axis];
    if (node->is_complex) {
        self->complex_size = fmax(self->complex_size, stacked ? INFINITY : size);
    } else if (size > 1) {
        if (size == self->last_real_size)
            self->parts_size = fmax(self->parts_size, size);
        self->last_real_size = size;
    }
    const unsigned rank = size == 0 || (size == 1 && !stacked) ? SINGLE_NUMBER
                          : node->is_complex                   ? COMPLEX_ARRAY
                                                               : REAL_ARRAY;
    if (rank > self->best) {
        snprintf(self->chosen, sizeof self->chosen, "%s", name);
        self->best = rank;
        self->equals = 0;
    }
    self->equals += rank == self->best;
}

static void survey(offer *self, const br_array_node *node, const char *name, bool stacked)
{
    char inner[NAME_BYTES];
    if (node->kind == BR_NODE_CELLS && can_stack(node)) {
        survey(self, node->members, name, stacked || node->count > 1);
        return;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == BR_NODE_CELLS)
            snprintf(inner, sizeof inner, "%.200s{%zu}", name, i + 1);
        else
            snprintf(inner, sizeof inner, "%s%.*s%s", name, *name != 0, &self->separator,
                     node->members[i].name);
        survey(self, &node->members[i], inner, stacked);
    }
    if (!node->count && *name)
        br_list_name(self->names, sizeof self->names, name);
    if (node->kind == BR_NODE_NUMBERS)
        offer_numbers(self, node, name, stacked);
}

static offer offer_of(const br_array_tree *tree, const br_array_node *node, const char *name)
{
    offer result = {.separator = tree->from_matlab ? '.' : '/'};
    survey(&result, node, name, false);
    return result;
}

/* One walk along a name. The first finds the shape, and the second copies the numbers. */
typedef struct {
    br_array_tree *tree;
    const char *name;
    const br_array_node *variable, *first; /* the first numbers that were met */
    br_array_node stack;                   /* its shape is that of the cells around them */
    bool any_complex, mixed;
    size_t leaves;
    br_tensor *out; /* NULL in the first walk */
} name_walk;

static br_status copy_leaf(name_walk *self, const br_array_node *node, br_error *err)
{
    br_tensor leaf = {0};
    br_status status = self->tree->load(self->tree, self->variable, node, &leaf, err);
    if (!status && !self->stack.rank) {
        *self->out = leaf;
        return BR_OK;
    }
    if (!status)
        status = br_tensor_convert(&leaf, self->out->dtype, err);
    const size_t bytes = br_tensor_bytes(&leaf);
    if (!status && (self->leaves + 1) * bytes > br_tensor_bytes(self->out))
        status = br_fail(err, BR_INPUT, "'%s' is damaged", self->name);
    if (!status)
        memcpy((char *)self->out->data + self->leaves++ * bytes, leaf.data, bytes);
    br_tensor_free(&leaf);
    return status;
}

static br_status uneven(const name_walk *self, br_error *err)
{
    return br_fail(err, BR_INPUT,
                   "the cells of '%s' differ in shape or kind; name one of them, as in NAME{1}",
                   self->name);
}

static br_status reach_end(name_walk *self, const br_array_node *node, size_t axes, br_error *err)
{
    if (node->kind == BR_NODE_FIELDS)
        return br_fail(err, BR_INPUT, "'%s' is a %s; name one of: %s", self->name,
                       self->tree->from_matlab ? "struct" : "group",
                       offer_of(self->tree, node, self->name).names);
    if (node->kind != BR_NODE_NUMBERS)
        return br_fail(err, BR_INPUT, "'%s' is not a plain numeric array, but %s", self->name,
                       node->what ? node->what : "empty");
    if (self->out)
        return copy_leaf(self, node, err);
    self->first = self->first ? self->first : node;
    self->any_complex |= node->is_complex; /* MATLAB drops imaginary parts that are all zero */
    self->mixed |= node->part != self->first->part;
    return same_shape(node, self->first) && axes == self->stack.rank ? BR_OK : uneven(self, err);
}

static br_status follow(name_walk *self, const br_array_node *node, const char *rest, size_t index,
                        size_t axes, br_error *err);

static br_status follow_cells(name_walk *self, const br_array_node *cells, const char *rest,
                              size_t axes, br_error *err)
{
    for (size_t axis = 0; axis < cells->rank; axis++) {
        if (cells->shape[axis] == 1)
            continue;
        if (!self->first && axes < BR_MAX_RANK) {
            self->stack.shape[axes] = cells->shape[axis];
            self->stack.rank = axes + 1;
        }
        if (axes >= self->stack.rank || self->stack.shape[axes++] != cells->shape[axis])
            return uneven(self, err);
    }
    for (size_t i = 0; i < cells->count; i++) { /* in row-major order */
        size_t at = 0;
        for (size_t axis = cells->rank, left = i; axis-- > 0; left /= cells->shape[axis])
            at = at * cells->shape[axis] + left % cells->shape[axis];
        if (follow(self, &cells->members[at], rest, 0, axes, err))
            return err->status;
    }
    return BR_OK;
}

/* A field's name may itself hold dots, so the longest that fits counts. */
static const br_array_node *field_at(const br_array_node *node, const char *text)
{
    const br_array_node *found = NULL;
    for (size_t i = 0; node->kind == BR_NODE_FIELDS && i < node->count; i++) {
        const size_t length = strlen(node->members[i].name);
        if (length && !strncmp(text, node->members[i].name, length) &&
            strchr("./{(", text[length]) && (!found || length > strlen(found->name)))
            found = &node->members[i];
    }
    return found;
}

/* `index` counts from 1, and waits for the next cells: v7.3 stores `s(3).H` as `s.H{3}`. */
static br_status follow(name_walk *self, const br_array_node *node, const char *rest, size_t index,
                        size_t axes, br_error *err)
{
    if (!index && (*rest == '{' || *rest == '(')) {
        char *end;
        index = strtoul(rest + 1, &end, 10);
        if (!index || (*end != '}' && *end != ')'))
            return br_fail(err, BR_INPUT, "in '%s', an index is one number from 1", self->name);
        rest = end + 1;
    }
    const size_t cells = node->kind == BR_NODE_CELLS ? node->count : 1;
    if (index > cells && (node->kind != BR_NODE_FIELDS || !*rest))
        return br_fail(err, BR_INPUT, "in '%s', the index %zu is past the last cell, %zu",
                       self->name, index, cells);
    if (node->kind == BR_NODE_CELLS && cells)
        return index ? follow(self, &node->members[index - 1], rest, 0, axes, err)
                     : follow_cells(self, node, rest, axes, err);
    if (!*rest)
        return reach_end(self, node, axes, err);
    rest += *rest == '.' || *rest == '/';
    const br_array_node *field = field_at(node, rest);
    if (!field)
        return br_fail(err, BR_INPUT, "no array '%s' among: %s", self->name,
                       offer_of(self->tree, &self->tree->root, "").names);
    if (node == &self->tree->root)
        self->variable = field;
    return follow(self, field, rest + strlen(field->name), index, axes, err);
}

static br_status create_stack(const name_walk *walk, br_tensor *out, br_error *err)
{
    const br_array_node *first = walk->first;
    const bool single = !walk->mixed && br_complex_dtype(first->part) == BR_C64;
    br_layout layout = {walk->any_complex ? (single ? BR_C64 : BR_C128)
                                          : (single ? BR_F32 : BR_F64),
                        .rank = walk->stack.rank + first->rank};
    if (layout.rank > BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "'%s' has more than %d axes", walk->name, BR_MAX_RANK);
    memcpy(layout.shape, walk->stack.shape, sizeof layout.shape);
    memcpy(layout.shape + walk->stack.rank, first->shape, first->rank * sizeof *first->shape);
    if (br_check_inflated(br_layout_bytes(&layout), br_dtype_size(layout.dtype),
                          walk->tree->file_size, err))
        return br_error_prefix(err, "'%s'", walk->name);
    return br_tensor_create(layout.dtype, layout.rank, layout.shape, out, err);
}

static br_status read_named(br_array_tree *tree, const char *name, br_stored_array *out,
                            br_error *err)
{
    name_walk walk = {tree, .name = name};
    if (follow(&walk, &tree->root, name, 0, 0, err) ||
        (walk.stack.rank && create_stack(&walk, &out->tensor, err)))
        return err->status;
    out->part = walk.mixed ? BR_F64 : walk.first->part;
    out->stacked = walk.stack.rank > 0;
    walk.out = &out->tensor;
    return follow(&walk, &tree->root, name, 0, 0, err);
}

static br_status read_parts(br_array_tree *tree, const char *name, br_stored_array *out,
                            br_error *err)
{
    char real_name[NAME_BYTES];
    const char *plus = strchr(name, '+');
    snprintf(real_name, sizeof real_name, "%.*s", (int)(plus - name), name);
    br_stored_array real = {0}, imaginary = {0};
    const br_tensor *a = &real.tensor, *b = &imaginary.tensor;
    br_status status = read_named(tree, real_name, &real, err);
    if (!status)
        status = read_named(tree, plus + 1, &imaginary, err);
    if (!status && (br_dtype_is_complex(a->dtype) || a->dtype != b->dtype || a->rank != b->rank ||
                    memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) != 0))
        status = br_fail(err, BR_INPUT, "'%s' must be two real arrays of one shape and type", name);
    if (!status)
        status = br_complex_from_parts(a, b, &out->tensor, err);
    out->part = real.part;
    out->stacked = real.stacked;
    br_tensor_free(&real.tensor);
    br_tensor_free(&imaginary.tensor);
    return status;
}

static bool is_pair(const br_array_tree *tree, const char *name)
{
    const br_array_node *field = field_at(&tree->root, name);
    return strchr(name, '+') && !(field && strchr(field->name, '+'));
}

static br_status choose(const br_array_tree *tree, const char *option, br_stored_array *out,
                        br_error *err)
{
    const offer found = offer_of(tree, &tree->root, "");
    memcpy(out->name, found.chosen, NAME_BYTES);
    out->beside_parts = found.best == COMPLEX_ARRAY && found.parts_size > found.complex_size;
    if (found.equals == 1)
        return BR_OK;
    if (!found.equals)
        return br_fail(err, BR_INPUT, "it holds no plain numeric array%s%s",
                       *found.names ? " among: " : "", found.names);
    if (!option)
        return br_fail(err, BR_INPUT, "save the one array that is meant alone, from among: %s",
                       found.names);
    return br_fail(err, BR_INPUT, "%s must name one array%s among: %s", option,
                   found.best == REAL_ARRAY ? ", or two as REAL+IMAGINARY," : "", found.names);
}

br_status br_array_tree_take(br_array_tree *tree, const char *name, const char *option,
                             br_stored_array *out, br_error *err)
{
    *out = (br_stored_array){.from_matlab = tree->from_matlab};
    snprintf(out->name, sizeof out->name, "%s", name ? name : "");
    br_status status = name ? BR_OK : choose(tree, option, out, err);
    if (!status)
        status = name && is_pair(tree, name) ? read_parts(tree, name, out, err)
                                             : read_named(tree, name ? name : out->name, out, err);
    if (status)
        br_tensor_free(&out->tensor);
    tree->close(tree);
    return status;
}

br_status br_array_tree_take_tensor(br_array_tree *tree, const char *name, br_tensor *out,
                                    br_error *err)
{
    br_stored_array array;
    const br_status status = br_array_tree_take(tree, name, NULL, &array, err);
    *out = array.tensor;
    return status;
}
