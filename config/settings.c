#include "config/settings.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "config/value.h"

static const char *join(br_arena *arena, const char *prefix, const char *key)
{
    const char *whole = br_arena_printf(arena, "%s%s%s", prefix, *prefix ? "." : "", key);
    return whole ? whole : "";
}

/* Moves the keys to a new list in the settings' own arena. */
static bool reserve(br_settings *self, size_t capacity)
{
    br_setting *all = BR_NEW(&self->arena, br_setting, capacity);
    if (!all)
        return false;
    for (size_t i = 0; i < self->count; i++)
        all[i] = self->all[i];
    self->all = all;
    self->capacity = capacity;
    return true;
}

static void add_key(br_settings *self, br_setting setting)
{
    const char *after = setting.field->after;
    if ((setting.mount->section->part && br_settings_find(self, setting.key)) ||
        (self->count == self->capacity && !reserve(self, 2 * self->count + 1)))
        return;
    br_setting *before =
        after ? br_settings_find(self, join(&self->arena, setting.mount->prefix, after)) : NULL;
    br_setting *end = self->all + self->count++, *place = before ? before + 1 : end;
    memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
    *place = setting;
}

static void list_keys(br_settings *self, const br_mount *mount, const br_section *section,
                      const char *prefix, size_t offset)
{
    for (size_t i = 0; section->part && section->part(i); i++)
        list_keys(self, mount, section->part(i), prefix, offset);
    for (size_t i = 0; i < section->count; i++) {
        const br_field *field = &section->fields[i];
        const char *key = join(&self->arena, prefix, field->key);
        const size_t at = offset + field->member.offset;
        if (field->section && !field->member.list)
            list_keys(self, mount, field->section, key, at);
        else
            add_key(self, (br_setting){key, field, mount, at,
                                       br_value_describe(field, &self->arena), NULL});
    }
}

br_status br_settings_create_from(const br_mount *mounts, const br_job_default *job_defaults,
                                  br_settings **out, br_error *err)
{
    br_settings *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->amplified_rigs = BR_NEW(&self->arena, atomic_int, 1);
    self->job_defaults = job_defaults;
    for (const br_mount *mount = mounts; mount->section; mount++)
        list_keys(self, mount, mount->section, mount->prefix, 0);
    if (br_arena_check(&self->arena, err)) {
        br_settings_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

br_status br_settings_copy(const br_settings *settings, br_settings **out, br_error *err)
{
    br_settings *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const br_arena arena = self->arena;
    *self = *settings;
    self->arena = arena;
    reserve(self, self->count);
    if (br_arena_check(&self->arena, err)) {
        br_settings_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_settings_destroy(br_settings *settings)
{
    if (settings)
        br_arena_free(&settings->arena);
}

void br_settings_set_executor(br_settings *settings, const br_executor *executor)
{
    settings->executor = *executor;
}

void br_settings_set_arguments(br_settings *settings, const char *arguments)
{
    settings->arguments = arguments;
}

bool br_amplifiers_on(const br_settings *settings)
{
    return *settings->amplified_rigs > 0;
}

br_setting *br_settings_find(const br_settings *settings, const char *key)
{
    for (size_t i = 0; i < settings->count; i++)
        if (br_same_name(settings->all[i].key, key))
            return &settings->all[i];
    return NULL;
}

/* The first key under `prefix`, or NULL if that names no section. */
static const char *first_in_section(const br_settings *self, const char *prefix)
{
    const int length = (int)strlen(prefix);
    for (size_t i = 0; i < self->count; i++) {
        char head[128];
        const char *key = self->all[i].key;
        if (snprintf(head, sizeof head, "%.*s", length, key) == length && key[length] == '.' &&
            br_same_name(head, prefix))
            return key;
    }
    return NULL;
}

static br_nearest nearest_key(const br_settings *self, const char *key)
{
    br_nearest nearest = {.word = key};
    for (size_t i = 0; i < self->count; i++)
        br_nearest_offer(&nearest, self->all[i].key);
    return nearest;
}

static br_status unknown_key(const br_settings *self, const char *key, br_error *err)
{
    const char *inner = first_in_section(self, key);
    if (inner)
        return br_fail(err, BR_INPUT, "'%s' is a section; set a key in it, such as '%s'", key,
                       inner);
    const br_nearest nearest = nearest_key(self, key);
    if (nearest.best)
        return br_fail(err, BR_INPUT, "unknown key '%s'; did you mean '%s'?", key, nearest.best);
    return br_fail(err, BR_INPUT, "unknown key '%.200s'; `beamrig settings` lists the keys", key);
}

static br_status store(br_settings *self, br_setting *setting, br_yaml *node, const char *folder,
                       br_error *err)
{
    if (node->kind == BR_YAML_NULL)
        node = NULL;
    else if (br_value_read(setting->field, setting->key, node, folder, &self->arena, NULL, err))
        return err->status;
    setting->node = node;
    return BR_OK;
}

static bool names_plugins(const br_settings *self)
{
    const br_setting *plugins = br_settings_find(self, "plugins");
    return plugins && plugins->node;
}

/* True for NAME.option where no key starts with NAME. */
static bool has_unknown_section(const br_settings *self, const char *key)
{
    char name[64];
    const char *option = strchr(key, '.');
    if (!option || strchr(option + 1, '.'))
        return false;
    snprintf(name, sizeof name, "%.*s", (int)(option - key), key);
    return !first_in_section(self, name) && !br_settings_find(self, name);
}

/* True if the key can belong to a method that is still to be added. */
static bool may_be_option(const br_settings *self, const char *key)
{
    return (self->expects_methods || names_plugins(self)) && has_unknown_section(self, key);
}

static br_status keep_early(br_settings *self, const char *key, const br_yaml *node,
                            const char *folder, br_error *err)
{
    br_early_value *early = BR_NEW(&self->arena, br_early_value, 1);
    const char *kept_key = br_arena_printf(&self->arena, "%s", key);
    const char *kept_folder = br_arena_printf(&self->arena, "%s", folder);
    if (br_arena_check(&self->arena, err))
        return err->status;
    *early = (br_early_value){kept_key, kept_folder, node, self->early};
    self->early = early;
    return BR_OK;
}

static br_status store_early(br_settings *self, br_setting *setting, br_error *err)
{
    const br_early_value *early = self->early;
    while (early && !br_same_name(early->key, setting->key))
        early = early->older;
    if (!early)
        return BR_OK;
    br_yaml *node = BR_NEW(&self->arena, br_yaml, 1); /* storing may change it */
    if (br_arena_check(&self->arena, err))
        return err->status;
    *node = *early->node;
    return store(self, setting, node, early->folder, err);
}

br_status br_settings_mount(br_settings *settings, const br_mount *mount, br_error *err)
{
    if (first_in_section(settings, mount->prefix) || br_settings_find(settings, mount->prefix))
        return br_fail(err, BR_INPUT, "the settings already have keys named '%s'", mount->prefix);
    const size_t first = settings->count;
    list_keys(settings, mount, mount->section, mount->prefix, 0);
    br_status status = br_arena_check(&settings->arena, err);
    for (size_t i = first; i < settings->count && !status; i++)
        status = store_early(settings, &settings->all[i], err);
    if (status)
        settings->count = first;
    return status;
}

br_status br_settings_check(const br_settings *settings, br_error *err)
{
    const br_early_value *oldest = NULL;
    for (const br_early_value *early = settings->early; early; early = early->older)
        if (!br_settings_find(settings, early->key))
            oldest = early;
    if (!oldest)
        return BR_OK;
    unknown_key(settings, oldest->key, err);
    const br_nearest nearest = nearest_key(settings, oldest->key);
    const bool misspelt = nearest.best && nearest.distance <= 1;
    if (!misspelt && has_unknown_section(settings, oldest->key)) {
        const br_error cause = *err;
        br_error_set(
            err, BR_INPUT,
            "%.600s\nIf it belongs to a method of your own, add that method, as with --set "
            "plugins=FILE.so or --method FILE.py:NAME.",
            cause.message);
    }
    return br_yaml_blame(oldest->node, err);
}

br_status br_settings_expect_methods(br_settings *settings, bool expect, br_error *err)
{
    settings->expects_methods = expect;
    return expect || names_plugins(settings) ? BR_OK : br_settings_check(settings, err);
}

static br_status load_map(br_settings *self, const br_yaml *map, const char *prefix,
                          const char *folder, br_error *err)
{
    for (br_yaml *node = map->first; node; node = node->next) {
        const char *key = join(&self->arena, prefix, node->key);
        br_setting *setting = br_settings_find(self, key);
        const bool section = first_in_section(self, key);
        if (node->kind == BR_YAML_MAP && (section || (!setting && node->count))) {
            if (load_map(self, node, key, folder, err))
                return err->status;
        } else if (!setting && may_be_option(self, key)) {
            if (keep_early(self, key, node, folder, err))
                return err->status;
        } else if (!setting) {
            if (section && node->kind == BR_YAML_NULL)
                continue;
            unknown_key(self, key, err);
            return br_yaml_blame(node, err);
        } else if (setting->node && setting->node->origin == node->origin) {
            br_error_set(err, BR_INPUT, "'%s' is already set on line %zu", setting->key,
                         setting->node->line);
            return br_yaml_blame(node, err);
        } else if (store(self, setting, node, folder, err)) {
            return err->status;
        }
    }
    return br_arena_check(&self->arena, err);
}

static br_status absolute_folder(const char *folder, char absolute[PATH_MAX], br_error *err)
{
    if (!realpath(folder, absolute))
        return br_fail(err, BR_IO, "cannot find the folder %s: %s", folder, strerror(errno));
    return BR_OK;
}

br_status br_settings_load(br_settings *settings, const char *path, br_error *err)
{
    br_yaml *root;
    char name[PATH_MAX], folder[PATH_MAX];
    snprintf(name, sizeof name, "%s", path);
    if (br_yaml_read(path, &settings->arena, &root, err) ||
        absolute_folder(dirname(name), folder, err))
        return err->status;
    if (root->kind != BR_YAML_MAP && root->kind != BR_YAML_NULL) {
        br_error_set(err, BR_INPUT, "expected lines of 'key: value', with a space after the colon");
        return br_yaml_blame(root, err);
    }
    /* A file may name its plug-ins below their keys. */
    const bool expected = settings->expects_methods;
    settings->expects_methods = expected || br_yaml_find(root, "plugins");
    const br_status status = load_map(settings, root, "", folder, err);
    settings->expects_methods = expected;
    return status;
}

/* Adds a list's items, or a lone item, as copies: a copy of the settings may share the nodes. */
static void add_items(br_arena *arena, br_yaml *list, const br_yaml *from)
{
    const bool several = from->kind == BR_YAML_LIST;
    for (const br_yaml *item = several ? from->first : from; item;
         item = several ? item->next : NULL) {
        br_yaml *copy = BR_NEW(arena, br_yaml, 1);
        if (!copy)
            return;
        *copy = *item;
        br_yaml_append(list, copy);
    }
}

static br_status assign_early(br_settings *self, const char *key, const char *value,
                              const char *origin, br_error *err)
{
    const br_field text = {.member.type = BR_FIELD_TEXT};
    br_yaml *node;
    char folder[PATH_MAX];
    if (absolute_folder(".", folder, err) ||
        br_value_node(&text, value ? value : "", origin, &self->arena, &node, err))
        return err->status;
    if (!value)
        node->kind = BR_YAML_NULL;
    return keep_early(self, key, node, folder, err);
}

static br_status assign(br_settings *self, const char *key, const char *value, const char *origin,
                        bool append, br_error *err)
{
    br_setting *setting = br_settings_find(self, key);
    const br_yaml place = {.origin = origin ? origin : ""};
    if (!setting && !append && may_be_option(self, key))
        return assign_early(self, key, value, place.origin, err);
    if (!setting || (append && (!setting->field->member.list || !value))) {
        if (setting)
            br_error_set(err, BR_INPUT, "cannot add to '%s'", key);
        else
            unknown_key(self, key, err);
        return br_yaml_blame(&place, err);
    }
    const br_yaml *before = setting->node;
    br_yaml *node = &(br_yaml){0};
    char folder[PATH_MAX];
    if (absolute_folder(".", folder, err) ||
        (value && br_value_node(setting->field, value, place.origin, &self->arena, &node, err)) ||
        store(self, setting, node, folder, err))
        return err->status;
    br_yaml *list = append && before ? br_yaml_new(&self->arena, BR_YAML_LIST, before) : NULL;
    if (list) {
        add_items(&self->arena, list, before);
        add_items(&self->arena, list, node);
        setting->node = list;
    }
    return br_arena_check(&self->arena, err);
}

br_status br_settings_set(br_settings *settings, const char *key, const char *value,
                          const char *origin, br_error *err)
{
    return assign(settings, key, value, origin, false, err);
}

br_status br_settings_append(br_settings *settings, const char *key, const char *value,
                             const char *origin, br_error *err)
{
    return assign(settings, key, value, origin, true, err);
}

static const char *fallback(const br_settings *self, const br_setting *setting, const char *job)
{
    for (const br_job_default *row = self->job_defaults; job && row && row->job; row++)
        if (!strcmp(row->job, job) && !strcmp(row->key, setting->key))
            return row->fallback;
    return setting->field->fallback;
}

br_status br_setting_node(const br_settings *settings, const br_setting *setting, const char *job,
                          br_arena *arena, br_yaml **node, br_error *err)
{
    const char *text = fallback(settings, setting, job);
    *node = setting->node;
    return *node || !text ? BR_OK : br_value_node(setting->field, text, "", arena, node, err);
}

br_status br_settings_describe(const br_settings *settings, const char *key, const char *job,
                               br_key_info *info, br_error *err)
{
    const br_setting *setting = br_settings_find(settings, key);
    if (!setting)
        return unknown_key(settings, key, err);
    *info = (br_key_info){
        .help = setting->field->help,
        .values = setting->values,
        .fallback = fallback(settings, setting, job),
        .is_list = setting->field->member.list,
        .is_switch = setting->field->member.type == BR_FIELD_BOOL,
        .is_set = setting->node,
    };
    return BR_OK;
}
