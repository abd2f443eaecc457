#include "config/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "formats/number.h"

typedef struct {
    const char *folder;
    br_arena *arena;
    br_error *err;
} context;

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [BR_FIELD_BOOL] = {"true or false", sizeof(bool)},
    [BR_FIELD_SIZE] = {"whole number", sizeof(size_t)},
    [BR_FIELD_SEED] = {"whole number", sizeof(uint64_t)},
    [BR_FIELD_NUMBER] = {"number", sizeof(double)},
    [BR_FIELD_DEGREES] = {"degrees", sizeof(double)},
    [BR_FIELD_CHOICE] = {"choice", sizeof(unsigned)},
    [BR_FIELD_GEOMETRY] = {"shape such as 8x8", sizeof(br_geometry)},
    [BR_FIELD_TEXT] = {"text", sizeof(char *)},
    [BR_FIELD_PATH] = {"path", sizeof(char *)},
    [BR_FIELD_SOURCE] = {"source", sizeof(char *)},
    [BR_FIELD_METHOD] = {"method", sizeof(char *)},
    [BR_FIELD_SIZE_OR_PATH] = {"path or whole number", sizeof(char *)},
    [BR_FIELD_RECORD] = {"map", 0},
};

size_t br_value_size(const br_field *field)
{
    return field->section ? field->section->size : types[field->member.type].size;
}

bool br_value_is_text(const br_field *field)
{
    const br_field_type type = field->member.type;
    return type == BR_FIELD_TEXT || type == BR_FIELD_PATH || type == BR_FIELD_SOURCE ||
           type == BR_FIELD_METHOD;
}

static const char *describe_item(const br_field *field, br_arena *arena)
{
    const char *text = field->unit ? field->unit : types[field->member.type].name;
    for (size_t i = 0; field->choices && field->choices[i] && text; i++)
        text = i ? br_arena_printf(arena, "%s|%s", text, field->choices[i]) : field->choices[0];
    if (text && field->low < field->high)
        text = br_arena_printf(arena, "%s, %g to %g", text, field->low, field->high);
    return text ? text : "";
}

const char *br_value_describe(const br_field *field, br_arena *arena)
{
    const char *item = describe_item(field, arena);
    return field->member.list ? br_arena_printf(arena, "list: %s", item) : item;
}

static br_status read_bool(const char *text, bool *value, br_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < BR_COUNT(words); i++) {
        if (!strcasecmp(text, words[i])) {
            *value = i % 2;
            return BR_OK;
        }
    }
    return br_fail(err, BR_INPUT, "'%s' is neither true nor false", text);
}

static br_status read_number(const br_field *field, const char *text, double *value, br_error *err)
{
    const char *unit = field->member.type == BR_FIELD_DEGREES ? "deg" : field->unit;
    if (br_quantity_parse(text, unit, value, err))
        return err->status;
    if (field->low < field->high && (*value < field->low || *value > field->high))
        return br_fail(err, BR_INPUT, "%s is outside %g to %g%s%s", text, field->low, field->high,
                       unit ? " " : "", unit ? unit : "");
    if (field->member.type == BR_FIELD_DEGREES)
        *value = br_radians(*value);
    return BR_OK;
}

static br_status read_size(const br_field *field, const char *text, size_t *value, br_error *err)
{
    double number;
    if (read_number(field, text, &number, err))
        return err->status;
    if (number < 0 || number > 0x1p53 || number != floor(number))
        return br_fail(err, BR_INPUT, "'%s' is not a whole number of 0 or more", text);
    *value = (size_t)number;
    return BR_OK;
}

/* Seeds stay below 2^63, which is what JSON readers take as an integer. */
static br_status read_seed(const char *text, uint64_t *value, br_error *err)
{
    char *end;
    errno = 0;
    const long long seed = strtoll(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    if (errno || end == text || *end || seed < 0)
        return br_fail(err, BR_INPUT, "'%s' is not a whole number from 0 to 2^63 - 1", text);
    *value = (uint64_t)seed;
    return BR_OK;
}

static br_status read_choice(const br_field *field, const char *text, void *member, context *c)
{
    for (unsigned i = 0; field->choices[i]; i++) {
        if (!br_same_name(text, field->choices[i]))
            continue;
        if (field->member.type == BR_FIELD_CHOICE)
            *(unsigned *)member = i;
        else
            *(const char **)member = field->choices[i];
        return BR_OK;
    }
    return br_fail(c->err, BR_INPUT, "'%s' is not one of %s", text, describe_item(field, c->arena));
}

static br_status read_geometry(const char *text, br_geometry *geometry, br_error *err)
{
    const double spacing = geometry->spacing;
    if (br_geometry_parse(text, geometry, err))
        return err->status;
    if (spacing > 0)
        geometry->spacing = spacing;
    return BR_OK;
}

static bool is_number(const char *text)
{
    return !br_quantity_parse(text, NULL, &(double){0}, &(br_error){0});
}

const char *br_value_path(const br_field *field, const char *text)
{
    const br_field_type type = field->member.type;
    if (type == BR_FIELD_METHOD) {
        const char *mark = strpbrk(text, "=,");
        return mark && *mark == '=' ? mark + 1 : NULL;
    }
    if (type == BR_FIELD_SIZE_OR_PATH)
        return is_number(text) ? NULL : text;
    const bool source = type == BR_FIELD_SOURCE && strncasecmp(text, "scene:", 6) != 0;
    return source || type == BR_FIELD_PATH ? text : NULL;
}

static br_status read_text(const br_field *field, br_yaml *node, const char **member, context *c)
{
    const char *path = br_value_path(field, node->text), *folder = c->folder;
    if (path && !*path)
        return br_fail(c->err, BR_INPUT, "the path is empty");
    if (path && folder && *path != '/') {
        const int head = (int)(path - node->text);
        if (!strncmp(path, "~/", 2) && getenv("HOME"))
            folder = getenv("HOME"), path += 2;
        else if (!strncmp(path, "./", 2))
            path += 2;
        const char *whole = br_arena_printf(c->arena, "%.*s%s/%s", head, node->text, folder, path);
        node->text = whole ? whole : node->text;
    }
    *member = node->text;
    return br_arena_check(c->arena, c->err);
}

static br_status read_scalar(const br_field *field, br_yaml *node, void *member, context *c)
{
    if (node->kind != BR_YAML_TEXT)
        return br_fail(c->err, BR_INPUT, "needs a single value (%s)",
                       describe_item(field, c->arena));
    if (field->choices)
        return read_choice(field, node->text, member, c);
    switch (field->member.type) {
    case BR_FIELD_BOOL:
        return read_bool(node->text, member, c->err);
    case BR_FIELD_SIZE:
        return read_size(field, node->text, member, c->err);
    case BR_FIELD_SEED:
        return read_seed(node->text, member, c->err);
    case BR_FIELD_NUMBER:
    case BR_FIELD_DEGREES:
        return read_number(field, node->text, member, c->err);
    case BR_FIELD_GEOMETRY:
        return read_geometry(node->text, member, c->err);
    case BR_FIELD_SIZE_OR_PATH:
        if (is_number(node->text) && read_size(field, node->text, &(size_t){0}, c->err))
            return c->err->status;
        return read_text(field, node, member, c);
    default:
        return read_text(field, node, member, c);
    }
}

static br_status check_keys(const br_section *section, const char *key, const br_yaml *map,
                            br_error *err)
{
    for (const br_yaml *child = map->first; child; child = child->next) {
        br_nearest nearest = {.word = child->key};
        for (size_t i = 0; i < section->count; i++)
            br_nearest_offer(&nearest, section->fields[i].key);
        const br_yaml *first = map->first;
        while (!br_same_name(first->key, child->key))
            first = first->next;
        if (first != child)
            br_error_set(err, BR_INPUT, "%s: '%s' is given twice", key, child->key);
        else if (!nearest.best)
            br_error_set(err, BR_INPUT, "%s: unknown key '%s'", key, child->key);
        else if (!br_same_name(nearest.best, child->key))
            br_error_set(err, BR_INPUT, "%s: unknown key '%s'; did you mean '%s'?", key, child->key,
                         nearest.best);
        else
            continue;
        return br_yaml_blame(child, err);
    }
    return BR_OK;
}

static br_status read_record(const br_section *section, const char *key, const br_yaml *map,
                             char *record, context *c)
{
    if (check_keys(section, key, map, c->err))
        return c->err->status;
    for (const br_field *field = section->fields; field < section->fields + section->count;
         field++) {
        br_yaml *node = map->first;
        while (node && (node->kind == BR_YAML_NULL || !br_same_name(node->key, field->key)))
            node = node->next;
        const char *fallback = field->section && !field->member.list ? "{}" : field->fallback;
        if (!node && fallback && br_value_node(field, fallback, "", c->arena, &node, c->err))
            return c->err->status;
        char inner[128];
        snprintf(inner, sizeof inner, "%s.%s", key, field->key);
        if (node && br_value_read(field, inner, node, c->folder, c->arena,
                                  record + field->member.offset, c->err))
            return c->err->status;
    }
    return BR_OK;
}

static br_status read_item(const br_field *field, const char *key, br_yaml *node, void *member,
                           context *c)
{
    if (field->section && node->kind == BR_YAML_MAP)
        return read_record(field->section, key, node, member, c);
    if (field->section)
        br_error_set(c->err, BR_INPUT, "needs keys and values, as in {%s: ...}",
                     field->section->fields[0].key);
    else if (!read_scalar(field, node, member, c))
        return BR_OK;
    /* A flag that is named after its key need not be followed by it. */
    if (strncmp(node->origin, "--", 2) != 0 || !br_same_name(node->origin + 2, key))
        br_error_prefix(c->err, "%s", key);
    return br_yaml_blame(node, c->err);
}

static bool splits_at_commas(const br_field *field, const char *text)
{
    const br_field_type type = field->member.type;
    return field->choices || type == BR_FIELD_SIZE || type == BR_FIELD_NUMBER ||
           type == BR_FIELD_DEGREES || (type == BR_FIELD_METHOD && !strchr(text, '='));
}

br_status br_value_read(const br_field *field, const char *key, br_yaml *node, const char *folder,
                        br_arena *arena, void *member, br_error *err)
{
    context c = {folder, arena, err};
    const bool several = field->member.list && node->kind == BR_YAML_LIST;
    if (field->member.list && node->kind == BR_YAML_TEXT && strchr(node->text, ',') &&
        splits_at_commas(field, node->text)) {
        br_error_set(err, BR_INPUT,
                     "%s: write a list in brackets, as [%s], and decimals with a point", key,
                     node->text);
        return br_yaml_blame(node, err);
    }
    const size_t count = several ? node->count : 1, size = br_value_size(field);
    char *items = member && !field->member.list ? member : br_arena_alloc(arena, count + 1, size);
    if (br_arena_check(arena, err))
        return err->status;
    br_yaml *item = several ? node->first : node;
    for (size_t i = 0; i < count; i++, item = item->next)
        if (read_item(field, key, item, items + i * size, &c))
            return err->status;
    if (member && field->member.list)
        memcpy(member, &(br_records){count, items}, sizeof(br_records));
    return BR_OK;
}

br_status br_value_node(const br_field *field, const char *text, const char *origin,
                        br_arena *arena, br_yaml **node, br_error *err)
{
    const bool list = field->member.list;
    if (list && *text != '[' && splits_at_commas(field, text))
        text = br_arena_printf(arena, "[%s]", text);
    if (text && (field->section || (list && *text == '[')))
        return br_yaml_parse(text, origin, arena, node, err);
    *node = br_yaml_new(arena, BR_YAML_TEXT, NULL);
    if (*node && text) {
        (*node)->text = br_arena_printf(arena, "%s", text);
        (*node)->origin = br_arena_printf(arena, "%s", origin);
    }
    return br_arena_check(arena, err);
}
