/* A stored result in another format. */
#include "experiments/calibrate/export.h"
#include "channel/labelled/stored.h"
#include "experiments/selection/data.h"
#include "formats/file.h"
#include "formats/json.h"

static br_status export_set(br_job *job, br_error *err)
{
    br_labelled_set *set = NULL;
    if (!br_has_suffix(job->common.output, ".npz"))
        return br_fail(err, BR_INPUT, "%s: a collected set is written as .npz", job->common.output);
    const bool failed =
        br_labelled_load((br_texts){1, &job->common.input}, job->monitor, &set, err) ||
        br_labelled_write(set, job->common.output, err);
    if (!failed) {
        json_object_set_new(job->json, "samples", json_integer((json_int_t)set->count));
        br_job_print(job, "Wrote %zu samples (%s) to %s\n", set->count, set->origin,
                     job->common.output);
    }
    br_labelled_destroy(set);
    return failed ? err->status : BR_OK;
}

static br_status export(br_job *job, br_error *err)
{
    if (br_job_require(job, "input", err) || br_job_require(job, "output", err))
        return err->status;
    const bool is_set =
        br_has_suffix(job->common.output, ".npz") || br_is_stored_labelled(job->common.input);
    if (is_set ? export_set(job, err) : br_export_calibration(job, err))
        return err->status;
    json_object_set_new(job->json, "file", br_json_text(job->common.output));
    return BR_OK;
}

BR_DEFINE_JOB(br_job_export, "export", export)
