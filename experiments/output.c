#include "experiments/output.h"

#include <string.h>
#include <unistd.h>

#include "config/settings.h"
#include "config/value.h"
#include "formats/file.h"
#include "formats/npy.h"

/* One YAML file may name a model or a calibration that another command then makes, so only these
 * pairs are mistakes. */
static const struct {
    const char *written, *read;
    const char *except; /* a job that updates the file in place */
} clashes[] = {
    {"output", "data", ""},
    {"output", "input", "fleet average"},
    {"output", "infer.model", ""},
    {"output", "tune.recorded", ""},
    {"output", "tune.test", ""},
    {"output", "train.codebook", ""},
    {"output", "validate.tune", ""},
    {"eval.choices_out", "data", ""},
    {"eval.choices_out", "methods", ""},
    {"eval.weights_out", "data", ""},
    {"eval.weights_out", "methods", ""},
};

typedef bool path_test(const char *path, const void *output);

/* Whether any path in a setting's value passes the test, less any options after it. */
static bool any_path(const br_field *field, const br_yaml *node, path_test *test,
                     const void *output)
{
    for (const br_yaml *item = node->first; item; item = item->next)
        if (any_path(field, item, test, output))
            return true;
    const char *path = node->text ? br_value_path(field, node->text) : NULL;
    if (!path)
        return false;
    if (!access(path, F_OK))
        return test(path, output);
    char start[PATH_MAX];
    /* The file's own name may hold commas, so the options may begin at any of them. */
    for (const char *comma = strchr(path, ','); comma; comma = strchr(comma + 1, ',')) {
        snprintf(start, sizeof start, "%.*s", (int)(comma - path), path);
        if (test(start, output))
            return true;
    }
    return false;
}

static bool is_the_file(const char *path, const void *file)
{
    return br_same_file(path, file);
}

static bool is_replaced(const char *path, const void *dir)
{
    return br_output_dir_replaces(dir, path);
}

br_status br_job_check_inputs(const br_job *job, br_error *err)
{
    for (size_t i = 0; i < BR_COUNT(clashes); i++) {
        const br_setting *output = br_settings_find(job->settings, clashes[i].written);
        const br_setting *input = br_settings_find(job->settings, clashes[i].read);
        const char *file = output && output->node ? output->node->text : NULL;
        if (file && input && input->node && strcmp(job->name, clashes[i].except) != 0 &&
            br_is_file(file) && any_path(input->field, input->node, is_the_file, file))
            return br_fail(err, BR_INPUT, "%s: the output would replace the input", file);
    }
    return BR_OK;
}

br_output_dir br_job_output_dir(const br_job *job, br_output_files files)
{
    return (br_output_dir){job->common.output, files, .overwrite = job->common.overwrite};
}

br_status br_job_check_output(const br_job *job, br_output_files files, br_error *err)
{
    const br_output_dir dir = br_job_output_dir(job, files);
    if (br_output_dir_check(&dir, err))
        return err->status;
    const br_settings *settings = job->settings;
    for (const br_setting *s = settings->all; s < settings->all + settings->count; s++) {
        if (!s->node || s->field->transient || !any_path(s->field, s->node, is_replaced, &dir))
            continue;
        br_error_set(err, BR_INPUT, "overwriting %s would remove this input; choose another folder",
                     dir.path);
        return br_job_blame(job, s->key, err);
    }
    return BR_OK;
}

br_status br_job_check_output_file(const br_job *job, br_error *err)
{
    br_output output;
    if (br_job_require(job, "output", err) || br_output_open(job->common.output, &output, err))
        return err->status;
    br_output_discard(&output);
    return BR_OK;
}

br_status br_job_give_array(br_job *job, br_tensor *array, br_error *err)
{
    job->array = *array;
    *array = (br_tensor){0};
    if (!job->common.output)
        return BR_OK;
    const br_status status = br_npy_write(job->common.output, &job->array, err);
    br_tensor_free(&job->array);
    return status;
}
