/* The `campaign` job: a study whose trials are whole runs. */
#include <inttypes.h>
#include <string.h>

#include "config/saved.h"
#include "experiments/campaign/digest.h"
#include "experiments/campaign/plan.h"
#include "experiments/job.h"
#include "experiments/study/study.h"
#include "experiments/validate/conventions.h"
#include "transport/program.h"
#include "twin/config.h"

typedef struct {
    const br_campaign *plan;
    const br_study *study;
    bool in_turn;             /* runs follow one another on the job's own thread */
    size_t *confirmed;        /* the position that the rig was last moved to by hand */
    uint64_t times, contents; /* digests of the input files at the start */
} campaign_runner;

static br_status run_command(const campaign_runner *self, br_campaign_point point, size_t pass,
                             br_arena *arena, br_error *err)
{
    const br_campaign *plan = self->plan;
    const br_texts words = plan->settings.command;
    const char *const fields[][2] = {
        {"{position}", br_campaign_position(plan, pass)},
        {"{pnr}", br_arena_printf(arena, "%g", point.pnr_db)},
        {"{snr}", br_arena_printf(arena, "%g", point.snr_db)},
        {"{probes}", br_arena_printf(arena, "%zu", point.probes)},
        {"{repeat}", br_arena_printf(arena, "%zu", pass % plan->settings.repeats)},
    };
    const char **argv = BR_NEW(arena, const char *, words.count + 1);
    for (size_t i = 0; !arena->failed && i < words.count; i++)
        argv[i] = br_fill_in(arena, words.items[i], fields, BR_COUNT(fields));
    if (br_arena_check(arena, err) ||
        br_program_run(argv, plan->settings.timeout, self->study->monitor, err))
        return br_job_blame(self->study->job, "campaign.command", err);
    return BR_OK;
}

static br_status wait_for_move(const campaign_runner *self, size_t pass, br_arena *arena,
                               br_error *err)
{
    const br_monitor *monitor = self->study->monitor;
    const size_t position = pass / self->plan->settings.repeats;
    if (*self->confirmed == position)
        return BR_OK;
    const char *request = br_arena_printf(arena, "Set the rig up at position %s.",
                                          br_campaign_position(self->plan, pass));
    if (br_arena_check(arena, err))
        return err->status;
    *self->confirmed = position;
    return monitor->confirm(monitor->user, request) ? BR_OK : br_fail(err, BR_STOPPED, "stopped");
}

static br_status set(br_settings *settings, br_arena *arena, const char *key, const char *value,
                     br_error *err)
{
    return br_arena_check(arena, err) ? err->status
                                      : br_settings_set(settings, key, value, "campaign", err);
}

static br_status set_methods(const br_job *job, const char *model, br_settings *settings,
                             br_error *err)
{
    if (!model)
        return BR_OK;
    const br_texts others = br_job_is_set(job, "methods") ? job->common.methods : (br_texts){0};
    if (br_settings_set(settings, "methods", NULL, NULL, err))
        return err->status;
    for (size_t i = 0; i <= others.count; i++)
        if (br_settings_append(settings, "methods", i < others.count ? others.items[i] : model,
                               "campaign", err))
            return err->status;
    return BR_OK;
}

/* Each run reads the files anew. */
static br_status check_inputs(const campaign_runner *self, br_error *err)
{
    const br_job *job = self->study->job;
    if (br_digest_inputs(0, job, BR_BY_TIME) == self->times ||
        br_digest_inputs(0, job, BR_BY_CONTENT) == self->contents)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "the data, a model or another input file has changed during the campaign; put "
                   "it back and repeat the command, or add --overwrite to start again");
}

static br_status run_point(const campaign_runner *self, const br_trial *trial, size_t pass,
                           br_settings *settings, br_arena *arena, br_error *err)
{
    const br_campaign *plan = self->plan;
    const br_campaign_point point = br_campaign_point_at(plan, trial->point);
    const char *name = br_campaign_run_folder(trial->point, pass, arena);
    const char *folder = br_output_dir_file(&self->study->dir, arena, "%s", name);
    if (br_arena_check(arena, err) ||
        br_output_dir_check_subfolder(self->study->dir.path, name, err) ||
        (plan->settings.pause && wait_for_move(self, pass, arena, err)) ||
        (plan->settings.command.count && run_command(self, point, pass, arena, err)) ||
        check_inputs(self, err) ||
        set(settings, arena, "pnr", br_arena_printf(arena, "%.17g", point.pnr_db), err) ||
        set(settings, arena, "snr", br_arena_printf(arena, "%.17g", point.snr_db), err) ||
        set(settings, arena, "probes",
            point.probes ? br_arena_printf(arena, "%zu", point.probes) : NULL, err) ||
        set(settings, arena, "seed", br_arena_printf(arena, "%" PRIu64, trial->seed), err) ||
        (!self->in_turn && set(settings, arena, "threads", "1", err)) ||
        set(settings, arena, "output", folder, err) ||
        set(settings, arena, "overwrite", "true", err) ||
        set_methods(self->study->job, point.model, settings, err))
        return err->status;
    br_result *result;
    const br_status status =
        br_job_run(settings, self->in_turn ? self->study->monitor : trial->monitor, &result, err);
    /* A point at which every frame has a fault is a finding, and the campaign goes on. */
    const bool all_faulty =
        status == BR_DEVICE && result && br_result_number(result, "complete") == 1;
    br_result_destroy(result);
    return status && !all_faulty ? br_error_prefix(err, "%s", folder) : BR_OK;
}

static br_status run_trial(const void *context, const br_trial *trial, br_error *err)
{
    const campaign_runner *self = context;
    const br_job *job = self->study->job;
    br_arena arena = {0};
    br_settings *settings = NULL;
    const bool failed =
        br_settings_copy(job->settings, &settings, err) ||
        run_point(self, trial, trial->seed - self->study->first_seed, settings, &arena, err);
    br_settings_destroy(settings);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}

/* Only runs on the plain twin share nothing: no device, port, command or person. */
static bool must_take_turns(const br_job *job, const br_campaign *plan)
{
    return plan->settings.pause || plan->settings.command.count || job->settings->added_count ||
           br_job_is_set(job, "radio.driver") || br_job_is_set(job, "run.live");
}

/* A campaign that began when the usual profile was another must not go on with this one. */
static uint64_t digest_profile(const br_job *job)
{
    const bool on_twin =
        !br_job_is_set(job, "radio.driver") || br_job_is_set(job, "radio.rehearse");
    return on_twin && !br_job_is_set(job, "twin.profile") ? BR_PROFILE_FIELD : 0;
}

static br_status run_all(const br_campaign *plan, br_study *study, br_error *err)
{
    br_job *job = study->job;
    const campaign_runner self = {plan,
                                  study,
                                  must_take_turns(job, plan),
                                  &(size_t){SIZE_MAX},
                                  br_digest_inputs(0, job, BR_BY_TIME),
                                  br_digest_inputs(0, job, BR_BY_CONTENT)};
    /* The runs read settings that this job does not, and none may change before a resume. */
    for (size_t i = 0; i < job->settings->count; i++)
        job->used[i] |= job->settings->all[i].node != NULL;
    if (self.in_turn)
        study->pool = NULL;
    const br_trials trials = {plan->points, .run = run_trial, &self,
                              self.contents ^ digest_profile(job)};
    return br_study_run(study, &trials, err);
}

/* A run checks its own model, but a later point's must be refused before the first is sent. */
static br_status check_statements(br_job *job, br_texts methods, br_error *err)
{
    for (size_t i = 0; i < methods.count; i++) {
        br_beam_model *model = NULL;
        br_conventions_check check;
        const char *name;
        const bool failed =
            br_method_parse(job->settings, methods.items[i], &job->arena, &name, &model, err) ||
            (br_has_statement(model) && (br_check_conventions(model, job->monitor, &check, err) ||
                                         (check.verdict == BR_CONVENTIONS_WRONG &&
                                          br_refuse_conventions(model, &check, err))));
        br_beam_model_destroy(model);
        if (failed)
            return br_job_blame(job, "campaign.models", err);
    }
    return BR_OK;
}

static br_status read_plan(br_job *job, br_campaign *plan, br_error *err)
{
    const br_common_settings *common = &job->common;
    const br_campaign_settings *s = &plan->settings;
    *plan = (br_campaign){.fixed = {common->pnr_db, common->snr_db, common->probes, NULL}};
    if (br_job_require(job, "output", err) ||
        br_job_read(job, "campaign", &br_campaign_section, &plan->settings, err) ||
        br_saved_refuse_program(job->settings, "campaign.command", err) ||
        br_campaign_count(plan, err))
        return err->status;
    if (s->positions.count > 1 && !s->command.count && !s->pause) {
        br_error_set(err, BR_INPUT,
                     "nothing would move the rig: give campaign.command or campaign.pause");
        return br_job_blame(job, "campaign.positions", err);
    }
    if (s->pause && !(job->monitor && job->monitor->confirm)) {
        br_error_set(err, BR_INPUT, "there is nobody to wait for");
        return br_job_blame(job, "campaign.pause", err);
    }
    return BR_OK;
}

static br_status campaign(br_job *job, br_error *err)
{
    br_campaign plan;
    if (read_plan(job, &plan, err) || check_statements(job, plan.settings.models, err))
        return err->status;
    br_study study = {.settings.seeds = plan.passes};
    const bool failed = br_study_open(job, "beamrig campaign", &study, err) ||
                        run_all(&plan, &study, err) ||
                        br_campaign_report(&plan, &study.report, err) || br_study_save(&study, err);
    br_study_close(&study);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_campaign, "campaign", campaign)
