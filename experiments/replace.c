/* Which existing files a job may replace. Results that are quick to make again need no asking. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "calibration/file.h"
#include "config/saved.h"
#include "experiments/inputs.h"
#include "experiments/job.h"
#include "formats/file.h"

/* Mistakes that --overwrite does not excuse. */
static const struct {
    const char *written, *read;
    const char *except; /* a job that updates the file in place */
} clashes[] = {
    {"output", "data", ""},
    {"output", "input", "fleet average"},
    {"output", "infer.model", ""},
    {"output", "tune.recorded", ""},
    {"output", "tune.test", ""},
    {"output", "train.from", "train"},
    {"output", "train.codebook", ""},
    {"output", "channels.source", ""},
    {"channels.users_out", "channels.source", ""},
    {"lidar.grid_output", "input", ""},
    {"output", "validate.tune", ""},
    {"eval.choices_out", "data", ""},
    {"eval.choices_out", "methods", ""},
    {"eval.weights_out", "data", ""},
    {"eval.weights_out", "methods", ""},
};

typedef enum { NOT_WRITTEN, QUICK_RESULT, KEPT_RESULT } written_kind;

/* The jobs whose `output` is a file. `calibrate` decides entry by entry. */
static const struct {
    const char *job;
    written_kind kind;
} file_jobs[] = {
    {"train", KEPT_RESULT},          {"tune", KEPT_RESULT},        {"fleet start", KEPT_RESULT},
    {"fleet average", KEPT_RESULT},  {"export", QUICK_RESULT},     {"fleet update", QUICK_RESULT},
    {"infer", QUICK_RESULT},         {"channels", QUICK_RESULT},   {"iq", QUICK_RESULT},
    {"lidar convert", QUICK_RESULT}, {"lidar view", QUICK_RESULT},
};

/* A job's other outputs are the paths under its name that a saved configuration leaves out. */
static written_kind kind_of(const br_job *job, const br_setting *setting)
{
    for (size_t i = 0; i < BR_COUNT(file_jobs); i++)
        if (!strcmp(setting->key, "output") && !strcmp(job->name, file_jobs[i].job))
            return file_jobs[i].kind;
    const size_t word = strcspn(job->name, " ");
    const bool own = !strncmp(setting->key, job->name, word) && setting->key[word] == '.';
    return own && setting->field->transient && setting->field->member.type == BR_FIELD_PATH
               ? QUICK_RESULT
               : NOT_WRITTEN;
}

static bool is_the_file(const char *path, void *file)
{
    return br_same_file(path, file);
}

static bool holds_the_file(const char *path, void *file)
{
    char folder[PATH_MAX], real[PATH_MAX];
    return br_same_file(path, file) ||
           (realpath(path, folder) && realpath(file, real) &&
            !strncmp(real, folder, strlen(folder)) && real[strlen(folder)] == '/');
}

static bool is_input(const br_settings *settings, const char *file)
{
    for (const br_setting *s = settings->all; s < settings->all + settings->count; s++)
        if ((s->node && s->node->line && br_same_file(s->node->origin, file)) ||
            (!s->field->transient && br_any_path(s, holds_the_file, (void *)file)))
            return true;
    return false;
}

/* NULL for a file that is none of these. */
static const char *describe_work(const char *path)
{
    char head[256] = "";
    FILE *file = fopen(path, "re");
    const size_t size = file ? fread(head, 1, sizeof head, file) : 0;
    if (file)
        fclose(file);
    if (br_has_suffix(path, ".onnx") || (size > 10 && !memcmp(head + 4, "\0\0\0\0{\"", 6)))
        return "a model";
    if (memmem(head, size, "\"" BR_CALIBRATION_FORMAT "\"", sizeof BR_CALIBRATION_FORMAT + 1))
        return "a calibration";
    return br_has_suffix(path, ".sigmf-data") || br_has_suffix(path, ".sigmf-meta") ? "a recording"
                                                                                    : NULL;
}

static br_status check_file(const br_job *job, const char *path, written_kind kind, br_error *err)
{
    struct stat file;
    if (stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size ||
        (!strcmp(job->name, "fleet average") && job->common.input &&
         br_same_file(job->common.input, path)))
        return BR_OK;
    const char *work = is_input(job->settings, path) ? "an input of this job" : describe_work(path);
    if (!work && kind == QUICK_RESULT)
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s is %s; choose another name, or add --overwrite to replace it",
                   path, work ? work : "there already");
}

br_status br_job_check_files(const br_job *job, br_error *err)
{
    const br_settings *settings = job->settings;
    if (br_saved_refuse_outputs(settings, err))
        return err->status;
    for (size_t i = 0; i < BR_COUNT(clashes); i++) {
        const br_setting *output = br_settings_find(settings, clashes[i].written);
        const char *file = output && output->node ? output->node->text : NULL;
        if (file && strcmp(job->name, clashes[i].except) != 0 && br_is_file(file) &&
            br_any_path(br_settings_find(settings, clashes[i].read), is_the_file, (void *)file))
            return br_fail(err, BR_INPUT, "%s: the output would replace the input", file);
    }
    for (const br_setting *s = settings->all; s < settings->all + settings->count; s++) {
        const written_kind kind = s->node && s->node->text ? kind_of(job, s) : NOT_WRITTEN;
        if (kind && !job->common.overwrite && check_file(job, s->node->text, kind, err))
            return err->status;
    }
    return BR_OK;
}
