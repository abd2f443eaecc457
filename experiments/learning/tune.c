/* The `tune` job: a model goes on training on recorded channels mixed with simulated ones, and is
 * scored before and after on channels that the tuning never saw. */
#include <string.h>

#include "base/stats.h"
#include "experiments/compute.h"
#include "experiments/learning/sweeps.h"
#include "experiments/output.h"
#include "formats/file.h"
#include "formats/json.h"
#include "hil/score.h"
#include "methods/train/split.h"

#define STEPS 1000
#define RATE 1e-3

typedef struct {
    br_texts recorded, test;
    double share;
} tune_settings;

static const br_field fields[] = {
    {"recorded", BR_SOURCES(tune_settings, recorded), NULL,
     "run folder whose measured channels to tune on; for gmm, sweeps"},
    {"test", BR_SOURCES(tune_settings, test), NULL,
     "run folder to score on; unset, the last quarter of the recorded positions"},
    {"share", BR_NUMBER(tune_settings, share), "0.5",
     "part of the training samples that is recorded", .low = 0.01, .high = 0.99},
};
const br_section br_tune_section = BR_SECTION(tune_settings, fields);

typedef enum { RECORDED, SIMULATED, ORIGINS } origin;

typedef struct {
    br_job *job;
    tune_settings settings;
    br_recipe recipe;
    br_beam_model *before, *after;
    br_channel_set *all; /* the sources to test on, the recorded ones, then the simulated ones */
    br_split split;
    br_channel_set *trained, *held[ORIGINS];
} tuner;

static origin origin_of(const tuner *self, size_t row)
{
    const size_t recorded = self->settings.test.count + self->settings.recorded.count;
    return (size_t)self->all->users[row].source < recorded ? RECORDED : SIMULATED;
}

/* The model keeps its shape and, unless the user gives others, its PNR and SNR. */
static br_status read_recipe(tuner *self, br_error *err)
{
    br_job *job = self->job;
    br_train_settings train = {.recipe = {.steps = STEPS, .rate = RATE}};
    if (br_job_read(job, "train", &br_train_section, &train, err) ||
        br_job_require(job, "train.from", err) ||
        br_beam_model_load(train.start, &self->before, err))
        return err->status;
    const br_beam_model *model = self->before;
    const br_method_class *kind;
    if (model->group > 1 || br_model_kind_lookup(model->kind, &kind, err) || kind->model->selector)
        return br_fail(err, BR_INPUT, "%s is not a hybrid or probenet model for one user",
                       model->name);
    const double snr_db = br_json_number(model->training, "snr_db", job->common.snr_db);
    self->recipe = br_recipe_of(model);
    self->recipe.pnr_db = br_job_is_set(job, "pnr") ? job->common.pnr_db : model->pnr_db;
    self->recipe.snr_db = br_job_is_set(job, "snr") ? job->common.snr_db : snr_db;
    self->recipe.seed = job->common.seed;
    self->recipe.steps = train.recipe.steps;
    self->recipe.batch = train.recipe.batch;
    self->recipe.rate = train.recipe.rate;
    return BR_OK;
}

/* With sources to test on, every recorded position is trained on. */
static br_status load(tuner *self, br_error *err)
{
    br_job *job = self->job;
    const br_texts lists[] = {self->settings.test, self->settings.recorded, job->common.data};
    const char **names =
        BR_NEW(&job->arena, const char *, lists[0].count + lists[1].count + lists[2].count);
    size_t count = 0;
    for (size_t i = 0; names && i < BR_COUNT(lists); i++)
        for (size_t k = 0; k < lists[i].count; k++)
            names[count++] = lists[i].items[k];
    if (br_arena_check(&job->arena, err) ||
        br_split_quarter(names, count, self->before->geometry, NULL, job->pool, &job->arena,
                         &self->all, &self->split, err))
        return err->status;
    for (size_t row = 0; lists[0].count && row < self->all->count; row++)
        if (origin_of(self, row) == RECORDED)
            self->split.test[row] = (size_t)self->all->users[row].source < lists[0].count;
    return br_channel_set_marked(self->all, self->split.test, false, &self->trained, err);
}

/* No place that either model was trained on stays in the test, except that the simulated places all
 * stay if the first model was trained on every one. */
static br_status choose_scored(tuner *self, bool *all_seen, br_error *err)
{
    br_split *split = &self->split;
    bool *held = BR_NEW(split->arena, bool, split->count);
    bool *marks = BR_NEW(split->arena, bool, split->count);
    size_t left[ORIGINS] = {0};
    if (br_arena_check(split->arena, err))
        return err->status;
    memcpy(held, split->test, split->count * sizeof *held);
    br_split_exclude_model(split, self->before);
    br_split_exclude(split, self->trained->users, self->trained->count);
    if (br_arena_check(split->arena, err))
        return err->status;
    for (size_t row = 0; row < split->count; row++)
        left[origin_of(self, row)] += split->test[row];
    if (!left[RECORDED])
        return br_fail(
            err, BR_INPUT,
            "no recorded position is left to score on; record at several positions, each "
            "with its own --recorded, or name a run that was not trained on with --test");
    *all_seen = !left[SIMULATED];
    for (size_t row = 0; row < split->count; row++)
        split->test[row] |= held[row] && !left[origin_of(self, row)];
    for (origin o = 0; o < ORIGINS; o++) {
        for (size_t row = 0; row < split->count; row++)
            marks[row] = split->test[row] && origin_of(self, row) == o;
        if (br_channel_set_marked(self->all, marks, true, &self->held[o], err))
            return err->status;
    }
    return BR_OK;
}

/* The scarcer origin's channels repeat until each has its share, so none is dropped. */
static br_status train(tuner *self, size_t counts[ORIGINS], br_error *err)
{
    br_job *job = self->job;
    const size_t recorded_sources = self->settings.test.count + self->settings.recorded.count;
    for (size_t s = 0; s < self->trained->source_count; s++)
        counts[s < recorded_sources ? RECORDED : SIMULATED] +=
            br_channel_set_users_of(self->trained, s);
    const double share = self->settings.share,
                 total = fmax((double)counts[RECORDED] / share,
                              (double)counts[SIMULATED] / (1 - share));
    const size_t recorded = (size_t)lround(share * total), count = (size_t)lround(total);
    size_t *rows = BR_NEW(&job->arena, size_t, count);
    br_compute compute;
    if (br_arena_check(&job->arena, err) || br_job_compute(job, &compute, err))
        return err->status;
    if (!counts[RECORDED] || !counts[SIMULATED])
        return br_fail(err, BR_INPUT, "tuning needs both --recorded and --data to train on");
    for (size_t i = 0; i < count; i++)
        rows[i] = i < recorded ? i % counts[RECORDED]
                               : counts[RECORDED] + (i - recorded) % counts[SIMULATED];
    if (br_resume_beside_model(job->common.output, job->common.overwrite, &job->arena, &job->resume,
                               err))
        return err->status;
    self->recipe.resume = job->resume;
    br_channel_set *mixed = NULL;
    const bool failed = br_channel_set_select(self->trained, rows, count, &mixed, err) ||
                        br_learn(&self->recipe, mixed, compute, job->monitor, &self->after, err) ||
                        br_learn_record_users(self->after, self->before, self->trained, err);
    br_channel_set_destroy(mixed);
    return failed ? err->status : BR_OK;
}

/* The gain is averaged within each place first, since the frames of one position are not
 * independent. */
static br_tally gain_by_place(const tuner *self, origin o, double *const rates[2], br_tally *places)
{
    br_tally gain = {0};
    for (size_t row = 0, i = 0; row < self->all->count; row++)
        if (self->split.test[row] && origin_of(self, row) == o) {
            br_tally_add(&places[self->split.places[row]], rates[1][i] - rates[0][i]);
            i++;
        }
    for (size_t place = 0; place < self->split.place_count; place++)
        if (places[place].count)
            br_tally_add(&gain, places[place].mean);
    return gain;
}

/* Both models meet the same noise. */
static br_status compare(const tuner *self, origin o, const char *name, br_error *err)
{
    br_job *job = self->job;
    const br_channel_set *set = self->held[o];
    const br_beam_model *models[] = {self->before, self->after};
    br_tally *places = BR_NEW(&job->arena, br_tally, self->split.place_count);
    double *rates[2];
    br_score scores[2];
    for (size_t i = 0; i < 2 && set->count; i++) {
        rates[i] = BR_NEW(&job->arena, double, set->count);
        const br_scoring scoring = {{models[i]->kind, .pnr_db = self->recipe.pnr_db,
                                     .seed = self->recipe.seed, .model = models[i]},
                                    self->recipe.snr_db,
                                    .rates = rates[i]};
        if (br_arena_check(&job->arena, err) ||
            br_score_method(&scoring, set, job->pool, job->monitor, &scores[i], err))
            return err->status;
    }
    if (!set->count)
        return BR_OK;
    const br_tally gain = gain_by_place(self, o, rates, places);
    const double interval = br_tally_interval(&gain);
    json_object_set_new(job->json, name,
                        json_pack("{sI sI sf s{sf sf} s{sf sf} sf so}", "channels",
                                  (json_int_t)set->count, "places", (json_int_t)gain.count,
                                  "bound_rate", scores[0].bound, "before", "rate", scores[0].rate,
                                  "share", scores[0].share, "after", "rate", scores[1].rate,
                                  "share", scores[1].share, "gain", gain.mean, "gain_interval",
                                  br_json_real(interval)));
    br_job_print(job, "%s\t%zu\t%zu\t%.3f\t%.3f\t%.3f\t%+.3f", name, set->count, gain.count,
                 scores[0].bound, scores[0].rate, scores[1].rate, gain.mean);
    br_job_print(job, gain.count > 1 ? " ± %.3f\n" : "\n", interval);
    return BR_OK;
}

static br_status run(tuner *self, br_error *err)
{
    br_job *job = self->job;
    size_t counts[ORIGINS] = {0};
    bool all_seen = false;
    br_job_print(job, "held out\tchannels\tplaces\tbound\tbefore\tafter\tgain a place\n");
    if (br_job_read(job, "tune", &br_tune_section, &self->settings, err) ||
        br_job_require(job, "tune.recorded", err) || br_job_require(job, "data", err) ||
        br_job_check_output_file(job, err) || read_recipe(self, err) || load(self, err) ||
        choose_scored(self, &all_seen, err) || train(self, counts, err) ||
        br_beam_model_save(self->after, job->common.output, err) ||
        compare(self, RECORDED, "recorded", err) || compare(self, SIMULATED, "simulated", err))
        return err->status;
    br_resume_clear(job->resume);
    json_object_update_new(job->json, json_pack("{ss so sO}", "origin", "simulation", "model",
                                                br_json_text(job->common.output), "training",
                                                self->after->training));
    br_job_print(
        job,
        "\nRates in bit/s/Hz, ± 95%%, simulated on these channels at PNR %g dB and SNR %g dB.\n",
        self->recipe.pnr_db, self->recipe.snr_db);
    if (all_seen && self->held[SIMULATED]->count)
        br_job_print(
            job,
            "The first model was trained at every simulated place, which flatters it there.\n");
    br_job_print(job, "Tuned on %zu recorded and %zu simulated channels, and saved to %s\n",
                 counts[RECORDED], counts[SIMULATED], job->common.output);
    return BR_OK;
}

/* The sweeps may be given as recorded or as data: the model simulates for itself. */
static br_status tune_on_sweeps(br_job *job, const char *start, br_error *err)
{
    tune_settings settings = {0};
    if (br_job_read(job, "tune", &br_tune_section, &settings, err))
        return err->status;
    if (settings.test.count || (settings.recorded.count && job->common.data.count))
        return br_fail(err, BR_INPUT,
                       "give the sweeps to tune on with either --recorded or --data, and score "
                       "the result with `beamrig eval`");
    return br_train_on_sweeps(
        job, "gmm", settings.recorded.count ? settings.recorded : job->common.data, start, err);
}

static br_status tune(br_job *job, br_error *err)
{
    br_train_settings train = {0};
    if (br_job_read(job, "train", &br_train_section, &train, err))
        return err->status;
    if (br_is_sweep_model_file(train.start))
        return tune_on_sweeps(job, train.start, err);
    tuner self = {.job = job};
    const br_status status = run(&self, err);
    br_beam_model_destroy(self.before);
    br_beam_model_destroy(self.after);
    br_channel_set_destroy(self.all);
    br_channel_set_destroy(self.trained);
    for (origin o = 0; o < ORIGINS; o++)
        br_channel_set_destroy(self.held[o]);
    return status;
}
BR_DEFINE_JOB(br_job_tune, "tune", tune)
