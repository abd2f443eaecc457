/* `train` and `tune` for the kinds that learn from sweeps. */
#include <string.h>

#include "base/clock.h"
#include "experiments/learning/sweeps.h"
#include "experiments/output.h"
#include "formats/json.h"

typedef struct {
    const char *codebook;
    size_t components, history, ahead;
    bool position;
} sweep_settings;

static const br_field fields[] = {
    {"codebook", BR_TEXT(sweep_settings, codebook), NULL,
     "gmm: a file of weights to simulate from, or the array's own beams as dft or auto"},
    {"components", BR_SIZE(sweep_settings, components), NULL,
     "gmm: Gaussians in the mixture; unset, as many as the data supports", .low = 16,
     .high = 16384},
    {"history", BR_SIZE(sweep_settings, history), NULL,
     "gmm: earlier samples whose probes it uses; unset, 1 if it looks ahead with no position",
     .high = 8},
    {"ahead", BR_SIZE(sweep_settings, ahead), "0", "gmm: choose for so many samples later",
     .high = 1000},
    {"position", BR_BOOL(sweep_settings, position), "false", "gmm: use the position too"},
};
const br_section br_sweep_training_section = BR_SECTION(sweep_settings, fields);

typedef struct {
    br_job *job;
    const char *kind;
    br_sweep_recipe recipe;
    br_sweep_book book;
    br_sweeps *measured;
    br_beam_model *start, *model;
} sweep_trainer;

br_sweep_recipe br_job_sweep_recipe(const br_job *job)
{
    return (br_sweep_recipe){.probes = job->common.probes,
                             .pnr_db = job->common.pnr_db,
                             .seed = job->common.seed,
                             .pool = job->pool,
                             .monitor = job->monitor};
}

br_status br_job_shape_book(br_job *job, br_sweep_book *book, br_error *err)
{
    const br_geometry array = job->common.array;
    book->geometry.spacing = array.spacing;
    if (!br_job_is_set(job, "array"))
        return BR_OK;
    if (br_elements(array) == br_elements(book->geometry)) {
        book->geometry = array;
        return BR_OK;
    }
    br_error_set(err, BR_INPUT, "the weights are for %zu elements, not %zu",
                 br_elements(book->geometry), br_elements(array));
    return br_job_blame(job, "array", err);
}

static br_status read_codebook(sweep_trainer *self, const char *name, br_error *err)
{
    br_job *job = self->job;
    self->recipe.codebook = &self->book;
    const br_codebook_request request = {br_job_is_set(job, "array") ? job->common.array
                                                                     : (br_geometry){0},
                                         .monitor = job->monitor};
    if (strcmp(name, "dft") != 0 && strcmp(name, "auto") != 0)
        return br_sweep_book_read(name, request, &job->arena, &self->book, err)
                   ? br_job_blame(job, "train.codebook", err)
                   : br_job_shape_book(job, &self->book, err);
    br_geometry array;
    if (br_job_geometry(job, NULL, &array, err))
        return err->status;
    return br_sweep_book_make(array.columns ? array : job->common.array, !strcmp(name, "auto"),
                              job->common.seed, &job->arena, &self->book, err);
}

static br_status read_start(sweep_trainer *self, const char *path, br_error *err)
{
    if (br_beam_model_open(NULL, path, &self->start, err))
        return err->status;
    if (strcmp(self->start->kind, self->kind) != 0)
        return br_fail(err, BR_INPUT, "%s is a %s model, not a %s model", path, self->start->kind,
                       self->kind);
    return BR_OK;
}

static br_status read_recipe(sweep_trainer *self, br_texts sweeps, const char *start, br_error *err)
{
    br_job *job = self->job;
    sweep_settings settings = {0};
    if (br_job_read(job, "train", &br_sweep_training_section, &settings, err))
        return err->status;
    const bool shaped =
        settings.codebook || settings.history || settings.ahead || settings.position;
    if (!br_sweep_kind(self->kind)->simulates && (shaped || start || settings.components))
        return br_fail(err, BR_INPUT,
                       "%s only keeps the sweeps of --data; it takes no codebook, "
                       "history or position, and cannot be tuned",
                       self->kind);
    if (start && shaped)
        return br_fail(err, BR_INPUT, "a tuned model keeps its codebook, history and position");
    if (!sweeps.count && (start || !br_sweep_kind(self->kind)->simulates))
        return br_job_require(job, "data", err);
    self->recipe = br_job_sweep_recipe(job);
    self->recipe.components = settings.components;
    self->recipe.history = br_job_is_set(job, "train.history")
                               ? settings.history
                               : settings.ahead && !settings.position;
    self->recipe.ahead = settings.ahead;
    self->recipe.position = settings.position;
    if (sweeps.count &&
        br_sweeps_load(sweeps, job->common.pnr_db, job->monitor, &self->measured, err))
        return err->status;
    self->recipe.measured = self->measured;
    if (start)
        return read_start(self, start, err);
    if (!settings.codebook && sweeps.count)
        return BR_OK;
    return read_codebook(self, settings.codebook ? settings.codebook : "auto", err);
}

static void report(const sweep_trainer *self, double seconds)
{
    br_job *job = self->job;
    const br_beam_model *model = self->model;
    const br_sweep_book *book = &self->book;
    size_t parameters = 0;
    for (size_t i = 0; i < model->tensor_count; i++)
        parameters += br_tensor_count(&model->tensors[i].tensor);
    json_object_update_new(job->json, json_pack("{ss so sI sf sO}", "kind", self->kind, "model",
                                                br_json_text(job->common.output), "parameters",
                                                (json_int_t)parameters, "seconds", seconds,
                                                "training", model->training));
    br_job_print(job, "beams\t%zu, with %zu candidates\n", book->count, br_sweep_candidates(book));
    if (self->measured)
        br_job_print(job, "measured\t%zu sweeps (%s)\n", self->measured->count,
                     self->measured->origin);
    if (br_sweep_model_is_simulated(model))
        br_job_print(job, "simulated\ta %zux%zu array with a spacing of %g wavelengths\n",
                     book->geometry.columns, book->geometry.rows, book->geometry.spacing);
    br_job_print(job, "%s\t%zu parameters in %.1f s\nsaved to\t%s\n", self->kind, parameters,
                 seconds, job->common.output);
}

br_status br_train_on_sweeps(br_job *job, const char *kind, br_texts sweeps, const char *start,
                             br_error *err)
{
    sweep_trainer self = {job, .kind = kind};
    const int64_t began = br_clock_ns();
    const bool failed = br_job_check_output_file(job, err) ||
                        read_recipe(&self, sweeps, start, err) ||
                        (start ? br_sweep_model_tune(self.start, self.recipe, &self.model, err)
                               : br_sweep_model_train(kind, &self.recipe, &self.model, err)) ||
                        br_sweep_model_book(self.model, &self.book, err) ||
                        br_beam_model_save(self.model, job->common.output, err);
    if (!failed)
        report(&self, br_seconds_since(began));
    br_sweeps_destroy(self.measured);
    br_beam_model_destroy(self.start);
    br_beam_model_destroy(self.model);
    return failed ? err->status : BR_OK;
}

bool br_is_sweep_model_file(const char *path)
{
    br_beam_model *model = NULL;
    const bool found =
        path && !br_beam_model_open(NULL, path, &model, &(br_error){0}) && !model->network;
    br_beam_model_destroy(model);
    return found;
}
