/* The `report` job: a run folder's figures and page, also for a run that was killed. */
#include <errno.h>
#include <sys/file.h>

#include "experiments/report/run.h"
#include "formats/file.h"
#include "formats/json.h"
#include "hil/record/folder.h"
#include "hil/record/record.h"

/* A run holds the lock of its table for as long as it lasts. */
static bool is_running(const char *table)
{
    FILE *stream = fopen(table, "re");
    const bool locked = stream && flock(fileno(stream), LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
    if (stream)
        fclose(stream);
    return locked;
}

static br_status report(br_job *job, br_error *err)
{
    const char *folder = job->common.input;
    if (br_job_require(job, "input", err))
        return err->status;
    const char *file = br_arena_printf(&job->arena, "%s/summary.json", folder);
    const char *table = br_arena_printf(&job->arena, "%s/%s", folder, br_run_files[0]);
    if (br_arena_check(&job->arena, err))
        return err->status;
    if (!br_is_folder(folder))
        return br_fail(err, BR_INPUT, "%s is not a run folder", folder);
    if (is_running(table))
        return br_fail(err, BR_INPUT, "the run in %s is still going on; `compare` shows it so far",
                       folder);
    json_t *summary;
    if (br_record_read_summary(folder, &summary, err))
        return err->status;
    const bool complete = json_is_true(json_object_get(summary, "complete"));
    const bool failed = (!complete && br_json_write(file, summary, err)) ||
                        br_run_report(job, summary, folder, err);
    json_decref(summary);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_report, "report", report)
