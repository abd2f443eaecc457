/* A stored result in another format. */
#include "experiments/calibrate/export.h"
#include "formats/file.h"
#include "formats/json.h"

static br_status export(br_job *job, br_error *err)
{
    if (br_job_require(job, "input", err) || br_job_require(job, "output", err))
        return err->status;
    if (br_same_file(job->common.input, job->common.output))
        return br_fail(err, BR_INPUT, "%s: the output would replace the input", job->common.input);
    if (br_export_calibration(job, err))
        return err->status;
    json_object_set_new(job->json, "file", br_json_text(job->common.output));
    return BR_OK;
}

BR_DEFINE_JOB(br_job_export, "export", export)
