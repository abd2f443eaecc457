#include "experiments/output.h"

#include "experiments/inputs.h"
#include "formats/file.h"
#include "formats/npy.h"

static bool is_replaced(const char *path, void *dir)
{
    return br_output_dir_replaces(dir, path);
}

br_output_dir br_job_output_dir(const br_job *job, br_output_files files)
{
    return (br_output_dir){job->common.output, files, .overwrite = job->common.overwrite};
}

br_status br_job_check_output(const br_job *job, br_output_files files, br_error *err)
{
    br_output_dir dir = br_job_output_dir(job, files);
    if (br_output_dir_check(&dir, err))
        return err->status;
    const br_settings *settings = job->settings;
    for (const br_setting *s = settings->all; s < settings->all + settings->count; s++) {
        if (s->field->transient || !br_any_path(s, is_replaced, &dir))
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
