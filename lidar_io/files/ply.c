/* The vertices of a PLY file: ascii, or binary in either byte order. */
#include <stdint.h>
#include <strings.h>

#include "base/spelling.h"
#include "lidar_io/files/cloud.h"

enum { MOST_ELEMENTS = 16, MOST_PROPERTIES = 128 };

typedef struct {
    size_t axis; /* 3 if it is not a coordinate */
    br_scalar type;
    br_scalar length_type; /* of a list; otherwise its size is 0 */
} property;

typedef struct {
    bool is_vertex;
    size_t records, property_count;
    property properties[MOST_PROPERTIES];
} element;

typedef struct {
    br_cursor cursor;
    br_cloud *cloud;
    bool text, big_endian;
    size_t element_count;
    element elements[MOST_ELEMENTS];
} ply;

static br_status type_named(const ply *self, const char *name, br_scalar *type, br_error *err)
{
    static const struct {
        const char *name, *alias;
        br_scalar type;
    } types[] = {{"char", "int8", {'I', 1}},     {"uchar", "uint8", {'U', 1}},
                 {"short", "int16", {'I', 2}},   {"ushort", "uint16", {'U', 2}},
                 {"int", "int32", {'I', 4}},     {"uint", "uint32", {'U', 4}},
                 {"float", "float32", {'F', 4}}, {"double", "float64", {'F', 8}}};
    for (size_t i = 0; i < BR_COUNT(types); i++)
        if (!strcasecmp(name, types[i].name) || !strcasecmp(name, types[i].alias)) {
            *type = types[i].type;
            return BR_OK;
        }
    return br_fail(err, BR_INPUT, "line %zu: unknown type '%s'", self->cursor.line, name);
}

static br_status read_property(ply *self, br_error *err)
{
    element *owner = self->element_count ? &self->elements[self->element_count - 1] : NULL;
    if (!owner || owner->property_count == MOST_PROPERTIES)
        return br_fail(err, BR_INPUT, "line %zu: a property before any element, or more than %d",
                       self->cursor.line, MOST_PROPERTIES);
    property *out = &owner->properties[owner->property_count++];
    char word[BR_WORD_BYTES];
    br_cursor_word(&self->cursor, word);
    if (!strcasecmp(word, "list")) {
        br_cursor_word(&self->cursor, word);
        if (type_named(self, word, &out->length_type, err))
            return err->status;
        br_cursor_word(&self->cursor, word);
    }
    if (type_named(self, word, &out->type, err))
        return err->status;
    br_cursor_word(&self->cursor, word);
    out->axis = out->length_type.size ? 3 : br_axis_of(word);
    if (owner->is_vertex && out->axis == 3)
        br_list_name(self->cloud->unused, sizeof self->cloud->unused, word);
    return BR_OK;
}

static br_status read_entry(ply *self, const char *key, br_error *err)
{
    char word[BR_WORD_BYTES];
    if (!strcasecmp(key, "property"))
        return read_property(self, err);
    br_cursor_word(&self->cursor, word);
    if (!strcasecmp(key, "format")) {
        self->text = !strcasecmp(word, "ascii");
        self->big_endian = !strcasecmp(word, "binary_big_endian");
        if (!self->text && !self->big_endian && strcasecmp(word, "binary_little_endian") != 0)
            return br_fail(err, BR_INPUT, "line %zu: unknown format '%s'", self->cursor.line, word);
    } else if (!strcasecmp(key, "element")) {
        if (self->element_count == MOST_ELEMENTS)
            return br_fail(err, BR_INPUT, "more than %d elements", MOST_ELEMENTS);
        element *out = &self->elements[self->element_count++];
        out->is_vertex = !strcasecmp(word, "vertex");
        return br_cursor_count(&self->cursor, &out->records, err);
    }
    return BR_OK;
}

static br_status read_header(ply *self, br_error *err)
{
    for (char key[BR_WORD_BYTES] = ""; strcasecmp(key, "end_header") != 0;
         br_cursor_next_line(&self->cursor)) {
        if (!br_cursor_find_record(&self->cursor))
            return br_fail(err, BR_INPUT, "no end_header line: this is not a PLY file");
        br_cursor_word(&self->cursor, key);
        if (read_entry(self, key, err))
            return err->status;
    }
    return BR_OK;
}

static br_status read_value(ply *self, br_scalar type, double *value, br_error *err)
{
    br_cursor *cursor = &self->cursor;
    if (self->text)
        return br_cursor_number(cursor, value, err);
    if (type.size > (size_t)(cursor->end - cursor->at))
        return br_fail(err, BR_INPUT, "the file ends before its last vertex");
    *value = br_scalar_read(type, cursor->at, self->big_endian);
    cursor->at += type.size;
    return BR_OK;
}

static br_status read_record(ply *self, const element *kind, double values[4], br_error *err)
{
    if (self->text && !br_cursor_find_record(&self->cursor))
        return br_fail(err, BR_INPUT, "the file ends before its last vertex");
    for (const property *each = kind->properties; each < kind->properties + kind->property_count;
         each++) {
        double length = 1;
        if (each->length_type.size && read_value(self, each->length_type, &length, err))
            return err->status;
        for (size_t left = (size_t)br_clamp(length, 0, UINT32_MAX); left > 0; left--)
            if (read_value(self, each->type, &values[each->axis], err))
                return err->status;
    }
    return self->text ? br_cursor_end_record(&self->cursor, err) : BR_OK;
}

static br_status reserve_vertices(const ply *self, const element *vertex, br_cloud *cloud,
                                  br_error *err)
{
    size_t named[4] = {0};
    for (size_t i = 0; i < vertex->property_count; i++)
        named[vertex->properties[i].axis]++;
    if (named[0] != 1 || named[1] != 1 || named[2] != 1)
        return br_fail(err, BR_INPUT, "a vertex must have x, y and z, once each");
    return br_points_reserve(vertex->records, (size_t)(self->cursor.end - self->cursor.at), cloud,
                             err);
}

static br_status read_body(ply *self, br_cloud *cloud, br_error *err)
{
    for (const element *each = self->elements; each < self->elements + self->element_count;
         each++) {
        if (each->is_vertex && reserve_vertices(self, each, cloud, err))
            return err->status;
        for (size_t i = 0; each->property_count && i < each->records; i++) {
            double values[4] = {0};
            if (read_record(self, each, values, err))
                return err->status;
            if (each->is_vertex)
                br_points_add(cloud, values);
        }
        if (!each->is_vertex)
            continue;
        cloud->open_end = self->text && each->records && br_cursor_ends_in_word(&self->cursor);
        size_t later = 0; /* records of faces and the like, which are not read */
        for (const element *next = each + 1; next < self->elements + self->element_count; next++)
            later += next->records;
        if (!later && br_has_more_data(self->cursor.at, self->cursor.end))
            return br_fail(err, BR_INPUT, "there is more data than the header's %zu vertices",
                           each->records);
        return BR_OK;
    }
    return br_fail(err, BR_INPUT, "there is no vertex element");
}

br_status br_ply_parse(const char *data, size_t size, br_cloud *cloud, br_error *err)
{
    ply self = {br_cursor_start(data, size), cloud, .text = true};
    return read_header(&self, err) ? err->status : read_body(&self, cloud, err);
}
