/* A stored result in another format. */
#include "experiments/calibrate/export.h"
#include "channel/labelled/stored.h"
#include "formats/file.h"
#include "formats/json.h"
#include "methods/lidar/data.h"
#include "methods/onnx/model.h"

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

static br_status export_model(br_job *job, br_error *err)
{
    br_beam_model *model;
    if (!br_has_suffix(job->common.output, ".onnx"))
        return br_fail(err, BR_INPUT, "a model is exported as ONNX: name the output FILE.onnx");
    if (br_beam_model_open(job->settings, job->common.input, &model, err))
        return err->status;
    const br_status status = br_onnx_model_save(model, job->common.output, err);
    if (!status)
        br_job_print(job, "%s: a model of kind %s\ninput\t%s\noutput\t%s\n", job->common.output,
                     model->kind, model->conventions.input_layout, model->conventions.output_kind);
    br_beam_model_destroy(model);
    return status;
}

static br_status export(br_job *job, br_error *err)
{
    if (br_job_require(job, "input", err) || br_job_require(job, "output", err))
        return err->status;
    const bool is_set =
        br_has_suffix(job->common.output, ".npz") || br_is_stored_labelled(job->common.input);
    const bool is_model = br_has_suffix(job->common.output, ".onnx") ||
                          br_has_suffix(job->common.input, ".safetensors");
    if (is_model ? export_model(job, err)
        : is_set ? export_set(job, err)
                 : br_export_calibration(job, err))
        return err->status;
    json_object_set_new(job->json, "file", br_json_text(job->common.output));
    return BR_OK;
}

BR_DEFINE_JOB(br_job_export, "export", export)
