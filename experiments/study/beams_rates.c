/* The rate of each method against the PNR, or against the number of probes. A model kind without a
 * file is trained anew for each point and seed. */
#include <string.h>

#include "base/rng_core.h"
#include "experiments/learning/parts.h"
#include "experiments/study/beams.h"
#include "methods/model/ops.h"
#include "methods/train/split.h"

#define MOST_METHODS 16

enum { RATE, SHARE, PROBES, BOUND, VALUES_A_METHOD };

typedef struct {
    const br_beam_study *beams;
    bool by_probes;
    size_t points, count;
    double *x; /* [points] */
    br_method_spec methods[MOST_METHODS];
    bool *usable; /* [points][count] */
} rate_sweep;

static br_recipe recipe_at(const rate_sweep *self, size_t point, const br_method_spec *method)
{
    br_recipe recipe = self->beams->recipe;
    recipe.kind = method->name;
    recipe.style = strcmp(method->name, "hybrid") ? BR_RECIPE_QUICK : recipe.style;
    if (self->by_probes)
        recipe.probes = (size_t)self->x[point];
    else
        recipe.pnr_db = self->x[point];
    return recipe;
}

/* Each test source has the same weight. */
static br_status score(const rate_sweep *self, const br_method_spec *method,
                       const br_recipe *recipe, const br_channel_set *users,
                       br_channel_set *const *tests, size_t test_count, const br_trial *trial,
                       br_error *err)
{
    br_beam_model *trained = NULL;
    if (!method->model && br_method_needs_model(method->name) &&
        br_learn(recipe, users, trial->compute, trial->monitor, &trained, err))
        return err->status;
    const br_scoring scoring = {{method->name, .probes = recipe->probes, .pnr_db = recipe->pnr_db,
                                 .seed = recipe->seed, .model = trained ? trained : method->model,
                                 .settings = self->beams->study->job->settings},
                                .snr_db = recipe->snr_db};
    double *v = trial->values;
    br_status status = BR_OK;
    v[RATE] = v[BOUND] = 0;
    for (size_t t = 0; t < test_count && !status; t++) {
        br_score result = {0};
        status = br_score_method(&scoring, tests[t], NULL, trial->monitor, &result, err);
        v[RATE] += result.rate / (double)test_count;
        v[BOUND] += result.bound / (double)test_count;
        v[PROBES] = (double)result.probes;
    }
    v[SHARE] = v[RATE] / v[BOUND];
    br_beam_model_destroy(trained);
    return status;
}

static br_status run_trial(const void *context, const br_trial *trial, br_error *err)
{
    const rate_sweep *self = context;
    const br_beam_study *beams = self->beams;
    br_channel_set *users = NULL;
    br_status status =
        br_channel_set_draw(beams->pool, beams->users, NULL, trial->seed, &users, err);
    for (size_t m = 0; m < self->count && !status; m++) {
        br_recipe recipe = recipe_at(self, trial->point, &self->methods[m]);
        br_trial part = *trial;
        part.values += m * VALUES_A_METHOD;
        recipe.seed = trial->seed;
        if (self->usable[trial->point * self->count + m])
            status = score(self, &self->methods[m], &recipe, users, beams->tests, beams->test_count,
                           &part, err);
    }
    br_channel_set_destroy(users);
    return status;
}

/* Tries a method at each point, with one step on one user. It is left out where it is refused. */
static br_status try_method(const rate_sweep *self, size_t m, br_channel_set *user, br_error *err)
{
    br_study *study = self->beams->study;
    size_t usable = 0;
    for (size_t point = 0; point < self->points; point++) {
        double values[VALUES_A_METHOD];
        br_recipe recipe = recipe_at(self, point, &self->methods[m]);
        recipe.steps = 1;
        recipe.resume = NULL;
        const br_status status = score(self, &self->methods[m], &recipe, user, &user, 1,
                                       &(br_trial){.values = values}, err);
        if (status == BR_INPUT)
            br_report_note(&study->report, "%s is left out at %g: %s.", self->methods[m].label,
                           self->x[point], err->message);
        else if (status)
            return status;
        self->usable[point * self->count + m] = !status;
        usable += !status;
    }
    return usable ? BR_OK : br_job_blame(study->job, "methods", err);
}

/* A model from a file may have been trained anywhere. */
static br_status check_model(const rate_sweep *self, const br_beam_model *model,
                             uint64_t *fingerprint, br_error *err)
{
    if (!model->user_count)
        br_report_note(
            &self->beams->study->report,
            "%s does not name its training data. Check that it differs from the users scored.",
            model->name);
    for (size_t t = 0; t < self->beams->test_count; t++) {
        br_split split = br_split_users(self->beams->tests[t], self->beams->study->arena);
        const size_t seen = br_split_exclude_model(&split, model);
        if (br_arena_check(split.arena, err))
            return err->status;
        if (seen)
            return br_fail(
                err, BR_INPUT,
                "%s was trained on %zu of the users to score on; name others with --test",
                model->name, seen);
    }
    for (size_t i = 0; i < br_graph_weights(&model->network->graph); i++)
        *fingerprint =
            br_rng_bits_at(*fingerprint, (uint64_t)llrintf(1e6f * model->network->weights[i]));
    return BR_OK;
}

/* Trials run on several threads, and score users in no order of time. */
static br_status check_stateless(const br_job *job, const char *name, br_error *err)
{
    const br_method_class *method_class = br_method_find(job->settings, name);
    if (method_class && method_class->model && method_class->model->sweeps)
        return br_fail(err, BR_INPUT, "a study cannot run %s; score it with `beamrig eval`", name);
    if (method_class && !(method_class->flags & BR_STATELESS))
        return br_fail(err, BR_INPUT,
                       "a study cannot run your own method %s, unless it is a C class with the "
                       "flag BR_STATELESS",
                       name);
    return BR_OK;
}

static br_status read_methods(rate_sweep *self, uint64_t *fingerprint, br_error *err)
{
    br_job *job = self->beams->study->job;
    br_channel_set *user = NULL;
    if (!job->common.methods.count || job->common.methods.count > MOST_METHODS)
        return br_fail(err, BR_INPUT, "a study takes 1 to %d methods", MOST_METHODS);
    self->count = job->common.methods.count;
    self->usable = BR_NEW(&job->arena, bool, self->points * self->count);
    bool failed = br_arena_check(&job->arena, err) ||
                  br_channel_set_select(self->beams->tests[0], &(size_t){0}, 1, &user, err);
    for (size_t m = 0; m < self->count && !failed; m++) {
        const br_method_spec *method = &self->methods[m];
        failed = br_job_method_spec(job, self->methods, m, err) ||
                 check_stateless(job, method->name, err) ||
                 (method->model && check_model(self, method->model, fingerprint, err)) ||
                 try_method(self, m, user, err);
    }
    br_channel_set_destroy(user);
    return failed ? err->status : BR_OK;
}

static br_status tabulate(const rate_sweep *self, br_error *err)
{
    static const char *const keys[VALUES_A_METHOD] = {"rate", "share", "probes", "bound"};
    br_study *study = self->beams->study;
    br_arena *arena = study->arena;
    br_study_column columns[MOST_METHODS * VALUES_A_METHOD];
    const char **labels = BR_NEW(arena, const char *, self->points);
    for (size_t point = 0; labels && point < self->points; point++)
        labels[point] = br_arena_printf(arena, "%g", self->x[point]);
    for (size_t i = 0; i < self->count * VALUES_A_METHOD; i++) {
        const char *method = self->methods[i / VALUES_A_METHOD].label;
        columns[i] =
            (br_study_column){br_arena_printf(arena, "%s_%s", method, keys[i % VALUES_A_METHOD]),
                              i % VALUES_A_METHOD == SHARE ? method : NULL, i, 1, true};
    }
    if (br_arena_check(arena, err))
        return err->status;
    return br_study_write_table(study,
                                &(br_study_table){"methods",
                                                  self->by_probes ? "probes" : "PNR (dB)", labels,
                                                  columns, self->count * VALUES_A_METHOD},
                                err);
}

static br_status draw(const rate_sweep *self, size_t value, br_error *err)
{
    br_study *study = self->beams->study;
    br_plot plot = {.x = {self->by_probes ? "probes allowed" : "PNR (dB)", .log = self->by_probes},
                    .y.label = value == RATE ? BR_RATE_AXIS : "share of the bound"};
    double bound = NAN;
    for (size_t m = 0; m < self->count; m++) {
        const char *label = self->methods[m].label;
        const br_tally probes = br_study_tally(study, 0, m * VALUES_A_METHOD + PROBES);
        if (!self->by_probes)
            label = br_arena_printf(study->arena, "%s, %.0f probes", label, probes.mean);
        br_plot_add(
            &plot, br_beam_study_trace(study, self->x, m * VALUES_A_METHOD + value, label, (int)m));
        for (size_t point = 0; point < self->points; point++)
            bound = fmax(bound, br_study_values(study, point, 0)[m * VALUES_A_METHOD + BOUND]);
    }
    const double ends[] = {self->x[0], self->x[self->points - 1]}, level[] = {bound, bound};
    if (value == RATE)
        br_plot_add(
            &plot, (br_trace){BR_LINE, "bound", 2, ends, level, .color = BR_BLACK, .dashed = true});
    return br_report_figure(&study->report, value == RATE ? "rate" : "share", &plot, NULL, err);
}

static br_status read_points(rate_sweep *self, br_error *err)
{
    br_job *job = self->beams->study->job;
    const br_beam_study_settings *settings = &self->beams->settings;
    self->points = self->by_probes ? settings->probes.count : settings->pnr_db.count;
    self->x = BR_NEW(&job->arena, double, self->points);
    if (br_arena_check(&job->arena, err))
        return err->status;
    bool rising = self->points > 0;
    for (size_t i = 0; i < self->points; i++) {
        self->x[i] =
            self->by_probes ? (double)settings->probes.items[i] : settings->pnr_db.items[i];
        rising &= i == 0 || self->x[i] > self->x[i - 1];
    }
    if (rising)
        return BR_OK;
    br_error_set(err, BR_INPUT, "give one point at least, in rising order");
    return br_job_blame(job, self->by_probes ? "study.probes" : "study.pnr", err);
}

static br_status compare_methods(const br_beam_study *beams, bool by_probes, br_error *err)
{
    rate_sweep self = {beams, .by_probes = by_probes};
    uint64_t fingerprint = beams->fingerprint;
    if (beams->users > beams->pool->count)
        return br_fail(err, BR_INPUT, "there are only %zu users to train on; lower --users",
                       beams->pool->count);
    const bool failed = read_points(&self, err) || read_methods(&self, &fingerprint, err) ||
                        br_study_run(beams->study,
                                     &(br_trials){self.points, self.count * VALUES_A_METHOD,
                                                  run_trial, &self, .fingerprint = fingerprint},
                                     err) ||
                        tabulate(&self, err) || draw(&self, RATE, err) || draw(&self, SHARE, err);
    for (size_t m = 0; m < self.count; m++)
        br_beam_model_destroy(self.methods[m].model);
    if (failed)
        return err->status;
    br_report_note(&beams->study->report, "The table gives shares of the bound at an SNR of %g dB.",
                   beams->recipe.snr_db);
    if (by_probes)
        br_report_note(&beams->study->report, "The PNR is %g dB.", beams->recipe.pnr_db);
    return BR_OK;
}

br_status br_study_rate_pnr(br_beam_study *beams, br_error *err)
{
    return compare_methods(beams, false, err);
}

br_status br_study_rate_probes(br_beam_study *beams, br_error *err)
{
    return compare_methods(beams, true, err);
}
