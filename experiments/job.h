/* What every job is given, and how it answers:
 *
 *     static br_status train(br_job *job, br_error *err)
 *     {
 *         br_train_settings settings = {0};
 *         if (br_job_read(job, "train", &br_train_section, &settings, err))
 *             return err->status;
 *         ...
 *         json_object_set_new(job->json, "share", json_real(share));
 *         br_job_print(job, "share\t%.3f\n", share);
 *         return BR_OK;
 *     }
 *     BR_DEFINE_JOB(br_job_train, "train", train)
 */
#ifndef BR_EXPERIMENTS_JOB_H
#define BR_EXPERIMENTS_JOB_H

#include <jansson.h>
#include <locale.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/log.h"
#include "base/pool.h"
#include "base/tensor.h"
#include "beamrig.h"
#include "experiments/common.h"
#include "methods/plugins.h"

typedef struct br_job {
    br_arena arena; /* freed when the job ends */
    const char *name;
    const br_settings *settings;
    br_settings *changed; /* what `settings` points to after br_job_set_array() */
    br_plugins plugins;
    const br_monitor *monitor;
    br_common_settings common;
    br_pool *pool;            /* of common.threads threads */
    json_t *json;             /* the result: an object to add to */
    struct br_resume *resume; /* where its trainings keep checkpoints, or NULL */
    br_tensor array;          /* for br_result_array(): BR_F32 or BR_C64, of up to three axes */
    bool keep_result;         /* set it to hand over the result although the job fails */
    FILE *table;              /* what br_job_print() writes to */
    bool *used;               /* for each setting: the job has read it */
    char *text;               /* of the table */
    size_t text_size;
    locale_t callers_locale;
} br_job;

typedef br_status br_job_body(br_job *job, br_error *err);

/* Runs a body under a job's name, which picks the defaults. Numbers print in the C locale. */
br_status br_job_execute(const char *name, br_job_body *body, const br_settings *settings,
                         const br_monitor *monitor, br_result **result, br_error *err);

/* Its parts, for a job that outlasts one call. The job must not move in memory. Opening switches
 * the thread to the C locale, and leaving switches it back; leave and close even after a failure.
 */
br_status br_job_open(const char *name, const br_settings *settings, const br_monitor *monitor,
                      br_job *job, br_error *err);
void br_job_leave(const br_job *job);
void br_job_close(br_job *job);

#define BR_DEFINE_JOB(function, name, body)                                                        \
    br_status function(const br_settings *settings, const br_monitor *monitor, br_result **result, \
                       br_error *err)                                                              \
    {                                                                                              \
        return br_job_execute(name, body, settings, monitor, result, err);                         \
    }

/* replace.c: fails if a file to write is an input, a model or a calibration, and `overwrite` is not
 * set. */
br_status br_job_check_files(const br_job *job, br_error *err);

/* result.c: takes the job's JSON, text and array. The JSON of a result is borrowed. */
br_status br_result_create(br_job *job, br_result **out, br_error *err);
json_t *br_result_object(const br_result *result);

/* Fills the struct of the section that is mounted at `prefix`. A key with neither a value nor a
 * default leaves its member as it was. Texts and lists live as long as the job. */
br_status br_job_read(br_job *job, const char *prefix, const br_section *section, void *out,
                      br_error *err);

/* True if the user gave the key a value. A saved configuration states every default, so let results
 * depend on this only for keys that have none. */
bool br_job_is_set(const br_job *job, const char *key);

/* Sets a key as if the user had, so that the saved configuration states it. */
br_status br_job_set(br_job *job, const char *key, const char *value, br_error *err);

/* Sets `array` and `spacing` as if the user had, so that the saved configuration states them. */
br_status br_job_set_array(br_job *job, br_geometry array, br_error *err);

/* Fails with BR_INPUT unless the user gave the key a value. */
br_status br_job_require(const br_job *job, const char *key, br_error *err);

/* Puts the key, and the line or flag that set it, before the message. Returns the status. */
br_status br_job_blame(const br_job *job, const char *key, br_error *err);

/* YAML that repeats the job: every key of the sections read so far. It lives as long as the job. */
br_status br_job_configuration(br_job *job, const char **yaml, br_error *err);

/* Adds to the text for people. Neighbouring lines that hold tabs are lined up as a table. */
void br_job_print(br_job *job, const char *format, ...) BR_PRINTF(2, 3);

#endif
