/* The `report` job: a run folder's figures and page, also for a run that was killed. */
#include "experiments/job.h"
#include "formats/file.h"
#include "formats/json.h"
#include "results/output_dir.h"
#include "results/report/run.h"
#include "results/run/folder.h"

static br_status report(br_job *job, br_error *err)
{
    const char *folder = job->common.input;
    if (br_job_require(job, "input", err))
        return err->status;
    const char *file = br_arena_printf(&job->arena, "%s/summary.json", folder);
    if (br_arena_check(&job->arena, err))
        return err->status;
    if (!br_is_folder(folder))
        return br_fail(err, BR_INPUT, "%s is not a run folder", folder);
    if (br_output_dir_in_use(&(br_output_dir){folder, .files = br_run_files}))
        return br_fail(err, BR_INPUT, "the run in %s is still going on; `compare` shows it so far",
                       folder);
    json_t *summary;
    if (br_run_folder_read_summary(folder, &summary, err))
        return err->status;
    const bool complete = json_is_true(json_object_get(summary, "complete"));
    const bool failed =
        (!complete && (br_output_drop_link(file, err) || br_json_write(file, summary, err))) ||
        br_run_report(summary, folder, job->table, job->json, err);
    json_decref(summary);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_report, "report", report)
