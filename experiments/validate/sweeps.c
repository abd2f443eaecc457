/* `validate` on measured sweeps: a model in simulation, on the measurements, and after it was tuned
 * on a few of them. */
#include "experiments/validate/sweeps.h"

#include "experiments/learning/sweeps.h"
#include "experiments/output.h"
#include "formats/json.h"
#include "methods/gmm/patterns.h"
#include "results/report/publish.h"
#include "results/report/report.h"

#define SIMULATED_SWEEPS 2000
#define CURVE_POINTS 81
#define CURVE_STEP_DB 0.25

static const size_t tuning_sweeps[] = {20, 100};
static const char *const files[] = {"table-stages.csv", "summary.json", BR_REPORT_FILES,
                                    "figure-loss.*", NULL};

typedef struct {
    br_job *job;
    const br_beam_model *model;
    br_sweep_book book;
    br_sweeps *test, *tuning;
    br_output_dir dir;
    br_report report;
    br_report_table table;
    br_plot plot;
} sweep_validation;

/* The first group tunes and the others are scored. A lone group gives its first quarter. */
static br_status split(sweep_validation *self, br_error *err)
{
    br_sweeps *set = self->test;
    bool *marks = BR_NEW(&self->job->arena, bool, set->count);
    if (br_arena_check(&self->job->arena, err) || br_sweeps_join(&set, 1, &self->tuning, err))
        return err->status;
    bool lone = true;
    for (size_t row = 0; row < set->count; row++)
        lone &= marks[row] = set->group[row] == set->group[0];
    for (size_t row = 0; lone && row < set->count; row++)
        marks[row] = row < set->count / 4;
    br_sweeps_keep(self->tuning, marks);
    for (size_t row = 0; row < set->count; row++)
        marks[row] = !marks[row];
    br_sweeps_keep(set, marks);
    return BR_OK;
}

static br_status add_stage(sweep_validation *self, const char *key, const char *label,
                           br_sweep_scoring scoring, const br_sweeps *set, br_error *err)
{
    br_job *job = self->job;
    br_sweep_score score;
    double *x = BR_NEW(&job->arena, double, 2 * CURVE_POINTS);
    if (br_arena_check(&job->arena, err) ||
        br_score_on_sweeps(&scoring, set, job->monitor, &job->arena, &score, err))
        return err->status;
    json_t *json = br_sweep_score_json(&score, set);
    json_object_update_new(json, json_pack("{so sI}", "origin", br_json_text(set->origin),
                                           "samples", (json_int_t)score.samples));
    json_object_set_new(json_object_get(job->json, "stages"), key, json);
    br_sweep_score_row(&self->table, label, &score, set);
    double *y = x + CURVE_POINTS;
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        x[i] = CURVE_STEP_DB * (double)i;
        y[i] = 100 * br_sweep_share_within(&score, x[i]);
    }
    br_plot_add(&self->plot,
                (br_trace){BR_LINE, label, CURVE_POINTS, x, y,
                           .color = scoring.method.model ? (int)self->plot.count : BR_GREY});
    return BR_OK;
}

static br_sweep_scoring scoring_of(const sweep_validation *self, const br_beam_model *model)
{
    br_sweep_scoring scoring =
        br_job_sweep_scoring(self->job, model ? model->kind : "sweep", model);
    scoring.method.probes = scoring.method.probes ? scoring.method.probes : self->model->probes;
    scoring.in_order = br_sweep_model_remembers(self->model);
    scoring.ahead = br_sweep_model_count(self->model, "ahead");
    return scoring;
}

/* Fresh sweeps, which the model has not seen, from the simulator that it learned from. */
static br_status score_simulated(sweep_validation *self, br_error *err)
{
    if (!br_sweep_model_is_simulated(self->model))
        return BR_OK;
    br_sweeps *set = NULL;
    const bool failed =
        br_sweeps_simulate(&self->book, self->model->pnr_db,
                           br_rng_stream(self->job->common.seed, "validation"), SIMULATED_SWEEPS,
                           &set, err) ||
        add_stage(self, "simulated", "simulated", scoring_of(self, self->model), set, err);
    br_sweeps_destroy(set);
    return failed ? err->status : BR_OK;
}

/* The sweeps are evenly spread over those that may be tuned on. */
static br_status score_tuned(sweep_validation *self, size_t count, br_error *err)
{
    br_job *job = self->job;
    const char *key = br_arena_printf(&job->arena, "tuned_%zu", count);
    const char *label = br_arena_printf(&job->arena, "measured, after %zu sweeps", count);
    bool *marks = BR_NEW(&job->arena, bool, self->tuning->count);
    br_sweeps *few;
    if (br_arena_check(&job->arena, err) || br_sweeps_join(&self->tuning, 1, &few, err))
        return err->status;
    for (size_t i = 0; i < count; i++)
        marks[i * few->count / count] = true;
    br_sweeps_keep(few, marks);
    br_sweep_recipe recipe = br_job_sweep_recipe(job);
    recipe.measured = few;
    br_beam_model *tuned = NULL;
    const bool failed = br_sweep_model_tune(self->model, recipe, &tuned, err) ||
                        add_stage(self, key, label, scoring_of(self, tuned), self->test, err);
    br_beam_model_destroy(tuned);
    br_sweeps_destroy(few);
    return failed ? err->status : BR_OK;
}

static br_status score_stages(sweep_validation *self, br_error *err)
{
    if (score_simulated(self, err) ||
        add_stage(self, "measured", "measured", scoring_of(self, self->model), self->test, err))
        return err->status;
    for (size_t i = 0; i < BR_COUNT(tuning_sweeps); i++)
        if (tuning_sweeps[i] <= self->tuning->count && score_tuned(self, tuning_sweeps[i], err))
            return err->status;
    return add_stage(self, "best_probed", "best probed beam, measured", scoring_of(self, NULL),
                     self->test, err);
}

static bool share_a_group(const br_sweeps *a, const br_sweeps *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (!br_sweeps_joined(a, i - 1, i))
            for (size_t j = 0; j < b->count; j++)
                if (a->fingerprint[i] == b->fingerprint[j])
                    return true;
    return false;
}

static void add_notes(const sweep_validation *self)
{
    const br_report *report = &self->report;
    const br_sweeps *test = self->test;
    br_report_note(report,
                   "Every row but a simulated one is scored on the same %zu recorded sweeps (%s), "
                   "with %zu candidates in Set A. Tuning draws on %zu sweeps.",
                   test->count, test->origin, br_sweep_candidates(&test->book),
                   self->tuning->count);
    if (self->tuning->count < tuning_sweeps[BR_COUNT(tuning_sweeps) - 1])
        br_report_note(report, "That is too few for every row; name more with --tune.");
    if (share_a_group(self->tuning, test))
        br_report_note(report, "Sweeps of one group are both tuned on and scored, so the tuned "
                               "rows do not show how the model does on another day or set-up.");
    const char *cautions[2];
    br_sweep_model_cautions(self->job, self->model->name, self->model, test, cautions);
    for (size_t i = 0; i < BR_COUNT(cautions); i++)
        if (cautions[i])
            br_report_note(report, "%s", cautions[i]);
}

static br_status write_files(sweep_validation *self, br_error *err)
{
    br_job *job = self->job;
    const char *page = br_output_dir_file(&self->dir, &job->arena, "report.html");
    const char *summary = br_output_dir_file(&self->dir, &job->arena, "summary.json");
    if (br_output_dir_open(&self->dir, err) ||
        br_report_save(&self->report, "stages", &self->table, err) ||
        br_report_figure(&self->report, "loss", &self->plot,
                         "The distribution of the RSRP loss against the strongest candidate.",
                         err) ||
        br_publish(self->report.page, page, job->json, NULL, err) ||
        br_json_write(summary, job->json, err)) {
        br_output_dir_roll_back(&self->dir);
        return err->status;
    }
    br_job_print(job, "Page: %s\n", page);
    return br_output_dir_finish(&self->dir, BR_OK, err);
}

static br_status report(sweep_validation *self, br_error *err)
{
    br_job *job = self->job;
    self->report = (br_report){&job->arena, &self->dir, NULL, job->table, job->json};
    if (br_arena_check(&job->arena, err) ||
        br_page_create("From simulation to measurement", &self->report.page, err))
        return err->status;
    br_page_text(self->report.page, "The model is %s.", self->model->name);
    br_report_show(&self->report, &self->table);
    add_notes(self);
    const br_status status = job->common.output ? write_files(self, err) : BR_OK;
    br_page_destroy(self->report.page);
    return status;
}

br_status br_validate_on_sweeps(br_job *job, const br_beam_model *model, br_texts tuning,
                                br_error *err)
{
    const br_sweep_ops *kind = br_sweep_kind(model->kind);
    if (!kind || !kind->simulates)
        return br_fail(err, BR_INPUT,
                       "on measured sweeps `validate` tunes a gmm model; score %s with `eval`",
                       model->name);
    sweep_validation self = {job, model, .dir = br_job_output_dir(job, files),
                             .table = br_sweep_score_table(&job->arena, "stage"),
                             .plot = {.x.label = "RSRP loss (dB)",
                                      .y = {"sweeps with no more loss (%)", .min = 0, .max = 100}}};
    json_object_update_new(job->json, json_pack("{s{} s[]}", "stages", "notes"));
    const double pnr_db = job->common.pnr_db;
    const bool failed =
        (job->common.output && br_job_check_output(job, files, err)) ||
        br_sweep_model_book(model, &self.book, err) ||
        br_sweeps_load(job->common.data, pnr_db, job->monitor, &self.test, err) ||
        (tuning.count ? br_sweeps_load(tuning, pnr_db, job->monitor, &self.tuning, err)
                      : split(&self, err)) ||
        score_stages(&self, err) || report(&self, err);
    br_sweeps_destroy(self.test);
    br_sweeps_destroy(self.tuning);
    return failed ? err->status : BR_OK;
}
