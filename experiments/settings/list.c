/* The job that lists every key. */
#include "experiments/job.h"
#include "experiments/settings/settings.h"
#include "experiments/settings/value.h"

static void list_field(br_job *job, const char *key, const br_field *field)
{
    const char *values = br_value_describe(field, &job->arena);
    if (!key || !values)
        return;
    if (!field->section || field->member.list) {
        json_object_set_new(job->json, key,
                            json_pack("{s:s?, s:s, s:s}", "default", field->fallback, "values",
                                      values, "help", field->help));
        br_job_print(job, "%s:%s%s  (%s)\n    %s\n", key, field->fallback ? " " : "",
                     field->fallback ? field->fallback : "", values, field->help);
    }
    for (size_t i = 0; field->section && i < field->section->count; i++) {
        const br_field *inner = &field->section->fields[i];
        const char *mark = field->member.list ? "[]" : "";
        list_field(job, br_arena_printf(&job->arena, "%s%s.%s", key, mark, inner->key), inner);
    }
}

static br_status list_settings(br_job *job, br_error *err)
{
    for (size_t i = 0; i < job->settings->count; i++) {
        const br_setting *setting = &job->settings->all[i];
        if (i && setting->mount != setting[-1].mount)
            br_job_print(job, "\n");
        list_field(job, setting->key, setting->field);
    }
    return br_arena_check(&job->arena, err);
}

BR_DEFINE_JOB(br_job_settings, "settings", list_settings)
