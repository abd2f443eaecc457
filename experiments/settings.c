/* The job that lists every key. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "config/settings.h"
#include "config/value.h"
#include "experiments/job.h"
#include "experiments/rig/hardware_settings.h"
#include "formats/json.h"
#include "radio/drivers.h"

/* A value on one line, in YAML's flow style. */
static const char *one_line(br_arena *arena, const br_yaml *node)
{
    if (!node || node->kind == BR_YAML_TEXT)
        return node ? node->text : NULL;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    fputc(node->kind == BR_YAML_LIST ? '[' : '{', out);
    for (const br_yaml *child = node->first; child; child = child->next) {
        const char *value = child->kind == BR_YAML_NULL ? NULL : one_line(arena, child);
        fprintf(out, "%s%s%s%s", child->key ? child->key : "", child->key ? ": " : "",
                value ? value : "null", child->next ? ", " : "");
    }
    fputc(node->kind == BR_YAML_LIST ? ']' : '}', out);
    fclose(out);
    const char *kept = br_arena_printf(arena, "%s", text);
    free(text);
    return kept;
}

/* NULL for a list or a shape, and for a number that no user could type, which stands for unset. */
static const char *member_text(br_arena *arena, const br_field *field, const void *member)
{
    const br_field_type type = field->member.type;
    if (field->member.list)
        return NULL;
    if (br_value_is_text(field))
        return *(const char *const *)member;
    if (type == BR_FIELD_BOOL)
        return *(const bool *)member ? "true" : "false";
    if (type == BR_FIELD_CHOICE)
        return field->choices[*(const unsigned *)member];
    double value = NAN;
    if (type == BR_FIELD_SIZE && *(const size_t *)member != BR_UNSET)
        value = (double)*(const size_t *)member;
    if (type == BR_FIELD_NUMBER)
        value = *(const double *)member;
    if (type == BR_FIELD_DEGREES)
        value = br_degrees(*(const double *)member);
    const bool in_range =
        field->low == field->high || (value >= field->low && value <= field->high);
    return isfinite(value) && in_range ? br_arena_printf(arena, "%.12g", value) : NULL;
}

static const char *find_default(br_arena *arena, const br_section *keys, const char *defaults,
                                const char *key)
{
    for (size_t i = 0; defaults && i < keys->count; i++) {
        const br_field *field = &keys->fields[i];
        const char *member = defaults + field->member.offset;
        const size_t length = strlen(field->key);
        if (!strcmp(key, field->key))
            return field->fallback ? field->fallback : member_text(arena, field, member);
        if (field->section && !strncmp(key, field->key, length) && key[length] == '.')
            return find_default(arena, field->section, member, key + length + 1);
    }
    return NULL;
}

/* Drivers may share a key and differ in its default, so only the chosen driver's is given. */
static const char *driver_default(br_job *job, const br_setting *setting)
{
    const br_mount *mount = setting->mount;
    const char *key = setting->key + strlen(mount->prefix) + 1;
    br_error unchecked;
    if (mount->section == &br_radio_driver_keys) {
        br_radio_config radio;
        br_radio_settings_read(job, &radio, &unchecked);
        if (radio.driver)
            return find_default(&job->arena, &radio.driver->keys, radio.driver->defaults, key);
    } else if (mount->section == &br_array_driver_keys) {
        br_array_config array;
        const br_end end = strcmp(mount->prefix, br_array_keys[BR_TX]) != 0 ? BR_RX : BR_TX;
        br_array_settings_read(job, end, &array, &unchecked);
        if (array.driver)
            return find_default(&job->arena, &array.driver->keys, array.driver->defaults, key);
    }
    return NULL;
}

static void list_field(br_job *job, const char *key, const br_field *field, const br_yaml *node)
{
    const char *values = br_value_describe(field, &job->arena);
    const char *value = node ? one_line(&job->arena, node) : field->fallback;
    if (!key || !values)
        return;
    if (!field->section || field->member.list) {
        json_object_set_new(job->json, key,
                            json_pack("{s:o, s:s?, s:s, s:s}", "value", br_json_text(value),
                                      "default", field->fallback, "values", values, "help",
                                      field->help));
        br_job_print(job, "%s:%s%s  (%s%s)\n    %s\n", key, value ? " " : "", value ? value : "",
                     node ? "as set; " : "", values, field->help);
    }
    for (size_t i = 0; field->section && i < field->section->count; i++) {
        const br_field *inner = &field->section->fields[i];
        const char *mark = field->member.list ? "[]" : "";
        list_field(job, br_arena_printf(&job->arena, "%s%s.%s", key, mark, inner->key), inner,
                   NULL);
    }
}

static br_status list_settings(br_job *job, br_error *err)
{
    for (size_t i = 0; i < job->settings->count; i++) {
        const br_setting *setting = &job->settings->all[i];
        if (i && setting->mount != setting[-1].mount)
            br_job_print(job, "\n");
        br_field field = *setting->field;
        const char *fallback = driver_default(job, setting);
        field.fallback = fallback ? fallback : field.fallback;
        list_field(job, setting->key, &field, setting->node);
    }
    return br_arena_check(&job->arena, err);
}

BR_DEFINE_JOB(br_job_settings, "settings", list_settings)
