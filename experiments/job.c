#include "experiments/job.h"

#include <cblas.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "config/settings.h"
#include "config/value.h"
#include "methods/options.h"

const char *br_version(void)
{
    return BEAMRIG_VERSION;
}

br_status br_job_read(br_job *job, const char *prefix, const br_section *section, void *out,
                      br_error *err)
{
    bool mounted = false;
    for (size_t i = 0; i < job->settings->count; i++) {
        const br_setting *setting = &job->settings->all[i];
        br_yaml *node;
        if (setting->mount->section != section || strcmp(setting->mount->prefix, prefix) != 0)
            continue;
        mounted = job->used[i] = true;
        if (br_setting_node(job->settings, setting, job->name, &job->arena, &node, err) ||
            (node && br_value_read(setting->field, setting->key, node, NULL, &job->arena,
                                   (char *)out + setting->offset, err)))
            return err->status;
    }
    return mounted ? BR_OK : br_fail(err, BR_INPUT, "no such section is mounted at '%s'", prefix);
}

bool br_job_is_set(const br_job *job, const char *key)
{
    const br_setting *setting = br_settings_find(job->settings, key);
    return setting && setting->node && (setting->node->text || setting->node->count);
}

br_status br_job_set(br_job *job, const char *key, const char *value, br_error *err)
{
    if (!job->changed && br_settings_copy(job->settings, &job->changed, err))
        return err->status;
    job->settings = job->changed;
    return br_settings_set(job->changed, key, value, NULL, err);
}

br_status br_job_set_array(br_job *job, br_geometry array, br_error *err)
{
    char shape[64], spacing[32];
    snprintf(shape, sizeof shape, "%zux%zu", array.columns, array.rows);
    snprintf(spacing, sizeof spacing, "%.17g", array.spacing);
    job->common.array = array;
    return br_job_set(job, "array", shape, err) ? err->status
                                                : br_job_set(job, "spacing", spacing, err);
}

br_status br_job_require(const br_job *job, const char *key, br_error *err)
{
    const br_setting *setting = br_settings_find(job->settings, key);
    if (br_job_is_set(job, key))
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s needs '%s' (%s)", job->name, key,
                   setting ? setting->field->help : "an unknown key");
}

br_status br_job_blame(const br_job *job, const char *key, br_error *err)
{
    const br_setting *setting = br_settings_find(job->settings, key);
    const br_yaml *node = setting ? setting->node : NULL;
    if (!node || node->line || *node->origin != '-' || !strcmp(node->origin, "--set"))
        br_error_prefix(err, "%s", key);
    return node ? br_yaml_blame(node, err) : err->status;
}

/* Adds a copy of the node under its dotted key, and makes any missing maps above it. */
static void nest(br_job *job, br_yaml *map, const char *whole_key, const br_yaml *node)
{
    char *whole = br_arena_printf(&job->arena, "%s", whole_key), *key = whole;
    br_yaml *copy = BR_NEW(&job->arena, br_yaml, 1);
    if (!whole || !copy)
        return;
    for (char *dot; (dot = strchr(key, '.')); key = dot + 1) {
        const char *prefix = br_arena_printf(&job->arena, "%.*s", (int)(dot - whole), whole_key);
        if (!prefix || br_settings_find(job->settings, prefix))
            break; /* the name holds a value of its own, so the rest stays dotted */
        *dot = '\0';
        br_yaml *inner = br_yaml_find(map, key);
        if (!inner) {
            inner = br_yaml_new(&job->arena, BR_YAML_MAP, NULL);
            if (!inner)
                return;
            inner->key = key;
            br_yaml_append(map, inner);
        }
        map = inner;
    }
    *copy = *node;
    copy->key = key;
    br_yaml_append(map, copy);
}

br_status br_job_configuration(br_job *job, const char **yaml, br_error *err)
{
    br_yaml root = {.kind = BR_YAML_MAP};
    for (size_t i = 0; i < job->settings->count; i++) {
        const br_setting *setting = &job->settings->all[i];
        br_yaml *node;
        const bool used =
            job->used[i] || br_option_in_use(job->settings, setting, job->common.methods);
        if (!used || setting->field->transient)
            continue;
        if (br_setting_node(job->settings, setting, job->name, &job->arena, &node, err))
            return err->status;
        if (node)
            nest(job, &root, setting->key, node);
    }
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return br_fail(err, BR_MEMORY, "out of memory");
    const br_status status = br_yaml_write(&root, file, err);
    fclose(file);
    *yaml = br_arena_printf(&job->arena, BR_SAVED_SETTINGS_HEAD " %s`, version %s.\n%s", job->name,
                            br_version(), text);
    free(text);
    return status ? status : br_arena_check(&job->arena, err);
}

void br_job_print(br_job *job, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(job->table, format, args);
    va_end(args);
}

br_status br_job_open(const char *name, const br_settings *settings, const br_monitor *monitor,
                      br_job *job, br_error *err)
{
    *job = (br_job){.name = name, .settings = settings, .monitor = monitor, .json = json_object()};
    job->callers_locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    job->table = open_memstream(&job->text, &job->text_size);
    if (br_plugins_load(settings, &job->plugins, err))
        return err->status;
    job->settings = job->plugins.settings ? job->plugins.settings : settings;
    job->used = BR_NEW(&job->arena, bool, job->settings->count);
    /* OpenBLAS's own threads allocate, and its sums depend on their number. */
    openblas_set_num_threads(1);
    if (!job->json || !job->used || !job->table)
        return br_fail(err, BR_MEMORY, "out of memory");
    if (br_settings_check(job->settings, err) ||
        br_job_read(job, "", &br_common_section, &job->common, err) || br_job_check_files(job, err))
        return err->status;
    return br_pool_create(job->common.threads, &job->pool, err);
}

void br_job_leave(const br_job *job)
{
    const locale_t own = uselocale(job->callers_locale);
    if (own != job->callers_locale)
        freelocale(own);
}

void br_job_close(br_job *job)
{
    if (job->table)
        fclose(job->table);
    free(job->text);
    json_decref(job->json);
    br_tensor_free(&job->array);
    br_settings_destroy(job->changed);
    br_pool_destroy(job->pool);
    br_plugins_unload(&job->plugins);
    br_arena_free(&job->arena);
}

br_status br_job_execute(const char *name, br_job_body *body, const br_settings *settings,
                         const br_monitor *monitor, br_result **result, br_error *err)
{
    br_job job;
    *result = NULL;
    br_status status = br_job_open(name, settings, monitor, &job, err);
    if (!status)
        status = body(&job, err);
    if ((!status || job.keep_result) && br_result_create(&job, result, err))
        status = err->status;
    br_job_leave(&job);
    br_job_close(&job);
    return status;
}
