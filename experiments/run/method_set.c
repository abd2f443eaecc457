#include "experiments/run/method_set.h"

#include <string.h>

#include "base/spelling.h"
#include "config/settings.h"
#include "experiments/compute.h"
#include "experiments/learning/sweeps.h"
#include "experiments/run/codebooks.h"
#include "experiments/validate/conventions.h"
#include "formats/json.h"
#include "methods/lidar/models.h"
#include "methods/lidar/settings.h"
#include "methods/lidar_frame.h"
#include "methods/model/ops.h"
#include "methods/sweeps/model.h"
#include "methods/train/split.h"
#include "results/columns.h"
#include "results/notes.h"

#define MOST_TRAINING_USERS 20000

static br_status add(br_method_set *self, br_job *job, const char *text, br_error *err)
{
    if (self->count == BR_MAX_METHODS)
        return br_fail(err, BR_INPUT, "a run takes at most %d methods", BR_MAX_METHODS);
    br_method_spec *spec = &self->specs[self->count++];
    if (br_method_parse(job->settings, text, &job->arena, &spec->name, &spec->model, err) ||
        br_method_lookup(job->settings, spec->name, &spec->method_class, err) ||
        br_check_metrics(spec->name, spec->method_class->metrics, err))
        return err->status;
    spec->method_class = br_method_class_for(spec->method_class, spec->model);
    if (br_selector_named(spec->name) && !spec->model)
        return br_fail(
            err, BR_INPUT,
            "%s needs its model, as %s=FILE; make one with `beamrig collect` and `beamrig train`",
            text, text);
    spec->to_train = spec->method_class->flags & BR_NEEDS_MODEL && !spec->model;
    size_t number = 1;
    for (const br_method_spec *earlier = self->specs; earlier < spec; earlier++)
        number += !strcmp(earlier->name, spec->name);
    spec->label =
        number == 1 ? spec->name : br_arena_printf(&job->arena, "%s_%zu", spec->name, number);
    return br_arena_check(&job->arena, err);
}

/* Models learn from datasets, which hold the channels of one array's elements. */
static bool suits_training(const br_array_setup *array_setup)
{
    const bool one_array = br_elements(array_setup->geometry[BR_TX]) == 1 ||
                           br_elements(array_setup->geometry[BR_RX]) == 1;
    return one_array && !array_setup->stored_beams[BR_TX] && !array_setup->stored_beams[BR_RX];
}

static bool can_do(const br_job *job, const br_array_setup *array_setup, const char *name)
{
    const br_method_config config = {
        .name = name, .array_setup = *array_setup, .probes = job->common.probes};
    br_method *method = NULL;
    const br_status status = br_method_create(&config, &method, &(br_error){0});
    br_method_destroy(method);
    return status == BR_OK;
}

static br_status add_usual(br_method_set *self, br_job *job, const br_array_setup *array_setup,
                           bool can_train, br_error *err)
{
    static const char *const others[] = {"hierarchical", "ls", "omp"};
    if (add(self, job, "sweep", err))
        return err->status;
    for (size_t i = 0; i < BR_COUNT(others); i++)
        if (can_do(job, array_setup, others[i]) && add(self, job, others[i], err))
            return err->status;
    return can_train ? add(self, job, "hybrid", err) : BR_OK;
}

/* A kind that simulates for itself needs neither data nor the twin. */
static br_status simulate_models(br_method_set *self, br_job *job,
                                 const br_array_setup *array_setup, br_error *err)
{
    for (br_method_spec *spec = self->specs; spec < self->specs + self->count; spec++) {
        if (!spec->to_train || !br_sweep_kind(spec->name))
            continue;
        spec->to_train = false;
        if (br_sweep_model_for_array(spec->name, array_setup, br_job_sweep_recipe(job),
                                     &spec->model, err))
            return err->status;
    }
    return BR_OK;
}

static br_status read_methods(br_method_set *self, br_job *job, const br_array_setup *array_setup,
                              bool can_train, br_error *err)
{
    const br_texts asked = job->common.methods;
    for (size_t i = 0; i < asked.count; i++)
        if (!br_same_name(asked.items[i], "auto")
                ? add(self, job, asked.items[i], err)
                : add_usual(self, job, array_setup, can_train, err))
            return err->status;
    if (self->count == 0)
        return br_fail(err, BR_INPUT, "a run needs a method");
    for (size_t i = 0; i < self->count; i++)
        if (br_check_arrays(self->specs[i].method_class->flags, array_setup, err))
            return br_error_prefix(err, "method %s", self->specs[i].name);
    if (simulate_models(self, job, array_setup, err))
        return err->status;
    for (size_t i = 0; i < self->count; i++)
        if (self->specs[i].to_train && !can_train)
            return br_fail(err, BR_INPUT,
                           "%s needs its model, as %s=FILE: a run trains one only on the twin, for "
                           "one array that takes weights and with two users or drives at least",
                           self->specs[i].name, self->specs[i].name);
    return BR_OK;
}

/* Reads the `codebook.` and `shortlist.` keys. A model's codebook stands in for unset ones, and its
 * position baseline joins the run as `position`, unless the run has such a method. */
static br_status prepare_selectors(br_method_set *self, br_job *job, const br_array_setup *arrays,
                                   br_error *err)
{
    br_beam_model *models[BR_MAX_METHODS];
    for (size_t i = 0; i < self->count; i++)
        models[i] = self->specs[i].model;
    if (br_codebooks_count(job, arrays, self->beams, err))
        return err->status;
    if (br_implied_codebook(models, self->count, self->beams, err))
        return br_job_blame(job, "methods", err);
    if (!br_any_selector(models, self->count))
        return BR_OK;
    br_beam_model *position = NULL;
    if (self->count < BR_MAX_METHODS &&
        br_missing_position_baseline(models, self->count, &position, err))
        return err->status;
    if (position) {
        self->specs[self->count++] =
            (br_method_spec){position->kind, position->kind, position,
                             .method_class = br_method_find(NULL, position->kind)};
    }
    return BR_OK;
}

br_status br_method_set_open(br_job *job, const br_array_setup *array_setup, bool can_train,
                             br_method_set *method_set, br_error *err)
{
    *method_set = (br_method_set){0};
    if (br_job_inference(job, &method_set->compute, err))
        return err->status;
    if (read_methods(method_set, job, array_setup, can_train && suits_training(array_setup), err))
        return br_job_blame(job, "methods", err);
    br_train_settings train = {0};
    if (br_method_set_trains(method_set) &&
        br_job_read(job, "train", &br_train_section, &train, err))
        return err->status;
    if (train.recipe.group > 1) {
        br_error_set(err, BR_INPUT,
                     "a run serves one user at a time, as a rig has one RF chain; score a model "
                     "for groups with `beamrig eval`");
        return br_job_blame(job, "train.group", err);
    }
    method_set->recipe = train.recipe;
    return prepare_selectors(method_set, job, array_setup, err);
}

void br_method_set_close(br_method_set *method_set)
{
    for (size_t i = 0; i < method_set->count; i++) {
        br_method_destroy(method_set->specs[i].on_air);
        br_method_destroy(method_set->specs[i].simulated);
        br_beam_model_destroy(method_set->specs[i].model);
    }
}

bool br_method_set_trains(const br_method_set *method_set)
{
    for (size_t i = 0; i < method_set->count; i++)
        if (method_set->specs[i].to_train)
            return true;
    return false;
}

bool br_method_set_has(const br_method_set *method_set, unsigned flag)
{
    for (size_t i = 0; i < method_set->count; i++)
        if (method_set->specs[i].method_class->flags & flag)
            return true;
    return false;
}

static bool has_selector(const br_method_set *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (br_is_selector(self->specs[i].model))
            return true;
    return false;
}

br_status br_method_set_hold_out(const br_method_set *method_set, br_job *job,
                                 br_user_sequence *users, json_t *summary, br_error *err)
{
    if (users->count == 0 || !has_selector(method_set))
        return BR_OK;
    br_split split = br_split_drives(users, &job->arena);
    for (size_t i = 0; i < method_set->count; i++)
        if (br_is_selector(method_set->specs[i].model))
            br_split_exclude_model(&split, method_set->specs[i].model);
    if (br_arena_check(&job->arena, err))
        return err->status;
    br_split_test_visits(&split, users);
    const size_t all = split.count, kept = users->count, apart = users->apart;
    const size_t first = br_source_user(*users->sources, 0)->drive;
    const size_t end = br_source_user(*users->sources, all - 1)->drive + (size_t)1;
    if (kept == 0 || (br_method_set_trains(method_set) && (apart == 0 || apart == kept)))
        return br_fail(err, BR_INPUT,
                       "a model was trained on the scene's drives %zu to %zu; run on others, such "
                       "as drives=%zu:%zu in --data",
                       first, end - 1, end, 2 * end - first);
    if (kept < all)
        br_summary_note(summary,
                        "%zu of the scene's %zu users are left out: a model was trained on their "
                        "drives.",
                        all - kept, all);
    return BR_OK;
}

static br_status every_channel(br_job *job, const br_user_sequence *users, br_channel_set **out,
                               br_error *err)
{
    return br_channel_set_create(users->sources, users->source_count,
                                 users->scenario.shape.arrays[users->scenario.shape.station],
                                 job->pool, out, err);
}

static br_status training_set(br_job *job, const br_user_sequence *users, br_channel_set **out,
                              br_error *err)
{
    const size_t count = br_min_size(users->count - users->apart, MOST_TRAINING_USERS);
    size_t *rows = BR_NEW(&job->arena, size_t, count);
    br_channel_set *all;
    if (br_arena_check(&job->arena, err) || every_channel(job, users, &all, err))
        return err->status;
    for (size_t i = 0; i < count; i++)
        rows[i] = users->visits[users->apart + i * (users->count - users->apart) / count].row;
    const br_status status = br_channel_set_select(all, rows, count, out, err);
    br_channel_set_destroy(all);
    return status;
}

br_status br_method_set_train(br_method_set *method_set, br_job *job, const br_user_sequence *users,
                              br_error *err)
{
    br_compute compute;
    br_channel_set *set = NULL;
    if (!br_method_set_trains(method_set))
        return BR_OK;
    if (br_job_compute(job, &compute, err) || training_set(job, users, &set, err))
        return err->status;
    br_recipe recipe = method_set->recipe;
    recipe.probes = job->common.probes;
    recipe.pnr_db = job->common.pnr_db;
    recipe.snr_db = job->common.snr_db;
    recipe.seed = job->common.seed;
    br_status status = BR_OK;
    for (size_t i = 0; i < method_set->count && !status; i++) {
        recipe.kind = method_set->specs[i].name;
        if (method_set->specs[i].to_train)
            status =
                br_learn(&recipe, set, compute, job->monitor, &method_set->specs[i].model, err);
    }
    br_channel_set_destroy(set);
    return status;
}

static br_status count_seen(br_job *job, const br_user_sequence *users, size_t visits,
                            const br_beam_model *model, size_t *count, br_error *err)
{
    br_channel_set *all;
    if (every_channel(job, users, &all, err))
        return err->status;
    br_split split = br_split_users(all, &job->arena);
    br_split_exclude_model(&split, model);
    br_channel_set_destroy(all);
    for (size_t i = 0; i < visits && split.count; i++)
        *count += !split.test[users->visits[i].row];
    return br_arena_check(&job->arena, err);
}

br_status br_method_set_note_seen(const br_method_set *method_set, br_job *job,
                                  const br_user_sequence *users, size_t visits, json_t *summary,
                                  br_error *err)
{
    const br_geometry *arrays = users->scenario.shape.arrays;
    for (size_t i = 0; method_set->lidar_frame && i < method_set->count; i++)
        if (br_is_for_other_site(method_set->specs[i].model, &method_set->lidar_frame->site))
            br_summary_note(summary, "%s was trained for another station or grid.",
                            method_set->specs[i].label);
    if (visits == 0 || (br_elements(arrays[BR_TX]) > 1 && br_elements(arrays[BR_RX]) > 1))
        return BR_OK;
    for (size_t i = 0; i < method_set->count; i++) {
        const br_beam_model *model = method_set->specs[i].model;
        size_t seen = 0;
        if (model && model->user_count && !method_set->specs[i].to_train &&
            count_seen(job, users, visits, model, &seen, err))
            return err->status;
        if (seen)
            br_summary_note(summary,
                            "%s was trained on %zu of the run's %zu users, which flatters it. "
                            "Split the data, as with pick=1000 to train and omit=1000 to run.",
                            method_set->specs[i].label, seen, visits);
    }
    return BR_OK;
}

static br_method_config config_of(const br_method_set *self, const br_job *job,
                                  const br_method_spec *spec, const br_array_setup *array_setup)
{
    return (br_method_config){
        .name = spec->name,
        .array_setup = *array_setup,
        .probes = job->common.probes,
        .pnr_db = job->common.pnr_db,
        .seed = job->common.seed,
        .model = spec->model,
        /* A loop is judged by each frame's delay, so the GPU's start does not count. */
        .backend = br_method_backend(self->compute.backend, spec->model, SIZE_MAX),
        .beams = {self->beams[BR_TX], self->beams[BR_RX]},
        .lidar_frame = self->lidar_frame,
        .settings = job->settings};
}

br_status br_method_set_check(const br_method_set *method_set, br_job *job,
                              const br_array_setup *array_setup, br_error *err)
{
    for (size_t i = 0; i < method_set->count; i++) {
        const br_method_spec *spec = &method_set->specs[i];
        const br_method_config config = config_of(method_set, job, spec, array_setup);
        br_method *trial = NULL;
        if (spec->to_train)
            continue;
        if (spec->model || spec->method_class->flags & BR_STATELESS
                ? br_method_create(&config, &trial, err)
                : br_method_check(&config, err))
            return br_job_blame(job, "methods", err);
        br_method_destroy(trial);
    }
    return BR_OK;
}

static bool is_recorded(const br_job *job, const br_beam_model *model)
{
    const char *folder = job->common.input, *file = "/copied-";
    return folder && !strncmp(model->name, folder, strlen(folder)) &&
           !strncmp(model->name + strlen(folder), file, strlen(file));
}

br_status br_method_set_check_conventions(const br_method_set *method_set, br_job *job,
                                          const br_array_setup *array_setup, json_t *summary,
                                          br_error *err)
{
    for (size_t i = 0; i < method_set->count; i++) {
        br_beam_model *model = method_set->specs[i].model;
        br_conventions_check check;
        br_error wrong;
        if (!br_has_statement(model) || br_states_stored_beams(model)) /* rays need weights */
            continue;
        /* No statement mends a model for another array, so that is said first. */
        if (br_method_set_check(method_set, job, array_setup, err) ||
            br_check_conventions(model, job->monitor, &check, err))
            return err->status;
        if (check.verdict == BR_CONVENTIONS_UNCONFIRMED)
            br_summary_note(summary,
                            "No statement makes %s point at known rays. It may be untrained, take "
                            "another input, or know only a few directions.",
                            method_set->specs[i].label);
        if (check.verdict != BR_CONVENTIONS_WRONG)
            continue;
        br_refuse_conventions(model, &check, &wrong);
        if (!is_recorded(job, model)) {
            *err = wrong;
            return br_job_blame(job, "methods", err);
        }
        br_summary_note(summary, "%s.", wrong.message);
    }
    return BR_OK;
}

br_status br_method_set_create(br_method_set *method_set, br_job *job, br_loop_config *loop,
                               br_error *err)
{
    const br_array_setup *arrays = br_sounder_arrays(loop->sounder);
    for (loop->count = 0; loop->count < method_set->count; loop->count++) {
        br_method_spec *spec = &method_set->specs[loop->count];
        const unsigned flags = spec->method_class->flags;
        br_method_config config = config_of(method_set, job, spec, arrays);
        if (br_method_create(&config, &spec->on_air, err))
            return br_job_blame(job, "methods", err);
        if (flags & BR_HIDDEN_STATE)
            config.lidar_frame = br_spool_lidar_frame(loop->spool);
        if ((flags & BR_HIDDEN_STATE || !(flags & BR_STATELESS)) &&
            br_method_create(&config, &spec->simulated, err))
            return br_job_blame(job, "methods", err);
        loop->methods[loop->count] = (br_loop_method){
            spec->label, spec->on_air, spec->simulated ? spec->simulated : spec->on_air};
    }
    return BR_OK;
}

br_status br_method_set_create_tracking(const br_method_set *method_set, size_t index, br_job *job,
                                        const br_array_setup *arrays,
                                        const br_tracked_link *tracked, br_method **out,
                                        br_error *err)
{
    br_method_config config = config_of(method_set, job, &method_set->specs[index], arrays);
    config.tracked = tracked;
    return br_method_create(&config, out, err) ? br_job_blame(job, "methods", err) : BR_OK;
}

br_status br_method_set_record(br_method_set *method_set, br_job *job, bool copy, json_t *summary,
                               br_error *err)
{
    json_t *models = json_object();
    json_object_set_new(summary, "models", models);
    json_object_set(summary, "compute", json_object_get(job->json, "compute"));
    for (size_t i = 0; i < method_set->count; i++) {
        const br_beam_model *model = method_set->specs[i].model;
        const bool trained = method_set->specs[i].to_train;
        if (!model)
            continue;
        if (trained || copy) {
            method_set->specs[i].saved =
                br_arena_printf(&job->arena, "%s-%s.safetensors", trained ? "trained" : "copied",
                                method_set->specs[i].label);
            const char *path = br_arena_printf(&job->arena, "%s/%s", job->common.output,
                                               method_set->specs[i].saved);
            if (br_arena_check(&job->arena, err) || br_beam_model_save(model, path, err))
                return err->status;
        }
        json_object_set_new(
            models, method_set->specs[i].label,
            json_pack("{so sb sI}", "file",
                      br_json_text(trained ? method_set->specs[i].saved : model->name),
                      "trained_in_run", trained, "training_users", (json_int_t)model->user_count));
    }
    return BR_OK;
}

json_t *br_method_set_describe(const br_method_set *method_set)
{
    json_t *methods = json_object();
    for (size_t i = 0; i < method_set->count; i++)
        json_object_set_new(methods, method_set->specs[i].label,
                            json_pack("{ss ss*}", "kind", method_set->specs[i].name, "model",
                                      method_set->specs[i].saved));
    return methods;
}
