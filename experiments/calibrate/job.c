/* The `calibrate` job: measure, import or check, then save and report. */
#include <string.h>
#include <sys/stat.h>

#include "experiments/calibrate/job.h"
#include "formats/file.h"
#include "formats/json.h"
#include "results/output_dir.h"
#include "results/report/calibration.h"

br_calibration_outcome *br_calibrate_job_add(br_calibrate_job *self, const br_calibration *entry)
{
    br_calibration_outcome *outcome = &self->outcomes[self->outcome_count++];
    *outcome = br_calibration_assess(entry, self->setup.procedure.max_loss_db);
    return outcome;
}

br_status br_calibrate_job_guard(br_calibrate_job *self, const br_conditions *planned, size_t count,
                                 br_error *err)
{
    br_calibrations *earlier = &self->earlier;
    for (size_t i = 0; i < earlier->count; i++) {
        const br_conditions *held = &earlier->entries[i].conditions;
        bool replaced = false;
        for (size_t p = 0; p < count; p++)
            replaced |= br_calibrations_at(earlier, planned[p].end, planned[p].frequency) ==
                        &earlier->entries[i];
        if (replaced && !self->job->common.overwrite)
            return br_fail(err, BR_INPUT,
                           "%s already holds a calibration for %s at %.9g GHz; choose another "
                           "name, or add --overwrite to replace it",
                           self->job->common.output, br_end_names[held->end],
                           held->frequency / 1e9);
        if (!replaced && !self->settings.append)
            return br_fail(
                err, BR_INPUT,
                "%s also holds a calibration for %s at %.9g GHz: keep it with --append, or "
                "drop it with --overwrite",
                self->job->common.output, br_end_names[held->end], held->frequency / 1e9);
    }
    return BR_OK;
}

/* The output's name with another ending in place of .json. */
static const char *beside_output(const br_calibrate_job *self, const char *ending)
{
    const char *path = self->job->common.output;
    const size_t stem = strlen(path) - (br_has_suffix(path, ".json") ? strlen(".json") : 0);
    return br_arena_printf(&self->job->arena, "%.*s%s", (int)stem, path, ending);
}

static bool holds_something(const char *path)
{
    struct stat file;
    return !stat(path, &file) && S_ISREG(file.st_mode) && file.st_size > 0;
}

/* A calibration can take minutes, so a path that cannot be written is refused first. */
static br_status prepare_output(br_calibrate_job *self, br_error *err)
{
    br_job *job = self->job;
    const char *path = job->common.output;
    if (br_job_require(job, "output", err))
        return err->status;
    const char *report = self->settings.report;
    const char *const paths[] = {path, report ? report : beside_output(self, ".html")};
    if (br_arena_check(&job->arena, err))
        return err->status;
    if (strcmp(paths[0], paths[1]) == 0)
        return br_fail(err, BR_INPUT, "%s cannot be both the calibration and its report", path);
    for (size_t i = 0; i < BR_COUNT(paths); i++) {
        br_output output;
        if (self->settings.import && br_same_file(self->settings.import, paths[i]))
            return br_fail(err, BR_INPUT, "%s: the output would replace the input", paths[i]);
        if (br_output_open(paths[i], &output, err))
            return err->status;
        br_output_discard(&output);
    }
    if (!holds_something(path) || (job->common.overwrite && !self->settings.append))
        return BR_OK;
    if (br_calibrations_read(path, &self->earlier, err))
        return br_error_prefix(err, "only --overwrite replaces a file that is no calibration");
    return BR_OK;
}

/* A calibration that has failed its check goes beside an earlier file, and never into it. */
static br_status save(br_calibrate_job *self, bool passed, br_error *err)
{
    br_job *job = self->job;
    const bool aside = !passed && holds_something(job->common.output);
    const char *path = aside ? beside_output(self, ".failed.json") : job->common.output;
    const char *named = self->settings.report, *configuration;
    const char *report = named ? named : beside_output(self, aside ? ".failed.html" : ".html");
    if (br_arena_check(&job->arena, err) || (aside && br_output_drop_link(path, err)) ||
        (!named && br_output_drop_link(report, err)))
        return err->status;
    for (size_t i = 0; i < self->made.count && !aside; i++)
        if (br_calibrations_put(&self->earlier, &self->made.entries[i], err))
            return err->status;
    if (br_calibrations_write(path, aside ? &self->made : &self->earlier, err))
        return err->status;
    br_calibration_checkpoint_remove(&self->checkpoint);
    json_object_set_new(job->json, "file", br_json_text(path));
    json_object_set_new(job->json, "report", br_json_text(report));
    br_job_print(job, "calibration\t%s\nreport\t%s\n", path, report);
    if (br_job_configuration(job, &configuration, err))
        return err->status;
    return br_calibration_report(self->outcomes, self->outcome_count, configuration, report,
                                 &job->arena, err);
}

/* The phase error against the twin's truth, or else the check's loss. */
static double error_of(const br_calibration_outcome *outcome)
{
    const br_check *check = &outcome->entry.result.check;
    if (outcome->scored && isfinite(outcome->mismatch.phase_rms_deg))
        return outcome->mismatch.phase_rms_deg;
    return check->probes ? fmax(check->loss_db, 0) : 0;
}

/* The outcome with the largest error stands at the top level of the JSON. Returns one that has
 * failed its check, or NULL. */
static const br_calibration_outcome *summarise(br_calibrate_job *self)
{
    br_job *job = self->job;
    json_t *list = json_array();
    const br_calibration_outcome *failed = NULL;
    size_t worst = 0;
    for (size_t i = 0; i < self->outcome_count; i++) {
        if (error_of(&self->outcomes[i]) > error_of(&self->outcomes[worst]))
            worst = i;
        if (br_calibration_failed_check(&self->outcomes[i]))
            failed = &self->outcomes[i];
        br_calibration_print(&self->outcomes[i], &job->arena, job->table);
        json_array_append_new(list, br_calibration_outcome_json(&self->outcomes[i]));
    }
    json_object_update(job->json, json_array_get(list, worst));
    json_object_set_new(job->json, "calibrations", list);
    return failed;
}

static br_status check(br_calibrate_job *self, br_error *err)
{
    if (br_calibrate_job_check(self, err))
        return err->status;
    const br_calibration_outcome *failed = summarise(self);
    if (!failed)
        return BR_OK;
    self->job->keep_result = true;
    return br_fail(err, BR_DEVICE,
                   "recalibrate: the array or the reference antenna has changed by enough to cost "
                   "%.2f dB of beam gain",
                   failed->entry.result.check.loss_db);
}

static br_status conclude(br_calibrate_job *self, br_error *err)
{
    const br_calibration_outcome *failed = summarise(self);
    const bool had_file = holds_something(self->job->common.output);
    if (save(self, !failed, err))
        return err->status;
    if (!failed)
        return BR_OK;
    self->job->keep_result = true;
    return br_fail(
        err, BR_DEVICE,
        "recalibrate: the new calibration of %s loses %.2f dB of beam gain in its check, "
        "and the limit is %g dB%s",
        br_end_names[failed->entry.conditions.end], failed->entry.result.check.loss_db,
        self->setup.procedure.max_loss_db, had_file ? ". The earlier file is unchanged" : "");
}

static br_status work(br_calibrate_job *self, br_error *err)
{
    br_job *job = self->job;
    if (br_calibration_setup_read(job, job->common.pnr_db, &self->setup, err) ||
        br_job_read(job, "calibrate", &br_calibrate_section, &self->settings, err))
        return err->status;
    if (self->settings.check && self->settings.import) {
        br_error_set(err, BR_INPUT, "import first, then check the file that it writes");
        return br_job_blame(job, "calibrate.check", err);
    }
    const size_t most =
        br_max_size(BR_ENDS * self->settings.frequencies.count, BR_MAX_CALIBRATIONS);
    self->outcomes = BR_NEW(&job->arena, br_calibration_outcome, most);
    if (br_arena_check(&job->arena, err))
        return err->status;
    if (self->settings.check)
        return check(self, err);
    if (prepare_output(self, err) ||
        (self->settings.import ? br_calibrate_job_import : br_calibrate_job_measure)(self, err))
        return err->status;
    return conclude(self, err);
}

static br_status calibrate(br_job *job, br_error *err)
{
    br_calibrate_job *self = BR_NEW(&job->arena, br_calibrate_job, 1);
    if (br_arena_check(&job->arena, err))
        return err->status;
    self->job = job;
    const br_status status = work(self, err);
    br_rig_close(&self->rig);
    br_calibration_checkpoint_free(&self->checkpoint);
    br_calibrations_free(&self->earlier);
    br_calibrations_free(&self->made);
    return status;
}

BR_DEFINE_JOB(br_job_calibrate, "calibrate", calibrate)
