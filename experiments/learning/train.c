/* The `train` job, with its part for the kinds that learn from channels. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/spelling.h"
#include "experiments/compute.h"
#include "experiments/learning/auto_mix.h"
#include "experiments/learning/sweeps.h"
#include "experiments/output.h"
#include "experiments/rig/hardware_settings.h"
#include "experiments/run/setup.h"
#include "formats/json.h"
#include "hil/score.h"
#include "methods/train/split.h"

#define SCORED_USERS 4000 /* at most, for the figures that close a training */

extern const br_section br_run_section;

/* Zeros at an end where the settings describe no array of two elements or more. */
static br_status array_at(br_job *job, br_end end, br_geometry *geometry, br_error *err)
{
    static const char *const keys[BR_ENDS][3] = {
        {"tx_array.shape", "tx_array.driver", "tx_array.spacing"},
        {"rx_array.shape", "rx_array.driver", "rx_array.spacing"}};
    br_array_config array;
    if (!br_job_is_set(job, keys[end][0]) && !br_job_is_set(job, keys[end][1]))
        return BR_OK;
    if (br_array_settings_read(job, end, &array, err))
        return err->status;
    const br_geometry found = array.driver ? br_array_geometry(&array) : array.geometry;
    if (br_elements(found) > 1)
        *geometry = (br_geometry){found.columns, found.rows,
                                  br_job_is_set(job, keys[end][2]) ? found.spacing : 0};
    return BR_OK;
}

/* The array that a run's methods would see. Zeros stand for what the settings leave open. */
static br_status rig_array(br_job *job, bool must_choose, br_geometry *geometry, br_error *err)
{
    if (br_job_is_set(job, "run.emulate")) {
        br_run_settings run = {0};
        const br_status status = br_job_read(job, "run", &br_run_section, &run, err);
        *geometry = (br_geometry){run.emulate.columns, run.emulate.rows, 0};
        return status;
    }
    br_geometry tx = {0}, rx = {0};
    if (array_at(job, BR_TX, &tx, err) || array_at(job, BR_RX, &rx, err))
        return err->status;
    if (!tx.columns || !rx.columns || (tx.columns == rx.columns && tx.rows == rx.rows))
        *geometry = tx.columns ? tx : rx;
    else if (must_choose)
        return br_fail(err, BR_INPUT,
                       "tx_array is %zux%zu and rx_array is %zux%zu, but %s works on one array; "
                       "choose one with `array`",
                       tx.columns, tx.rows, rx.columns, rx.rows, job->name);
    return BR_OK;
}

br_status br_job_geometry(br_job *job, const br_beam_model *model, br_geometry *geometry,
                          br_error *err)
{
    br_geometry rig = {0};
    *geometry = job->common.array;
    if (model && !br_job_is_set(job, "spacing"))
        geometry->spacing = model->geometry.spacing;
    if (br_job_is_set(job, "array"))
        return BR_OK;
    if (rig_array(job, !model, &rig, err))
        return err->status;
    const br_geometry shape = rig.columns ? rig : model ? model->geometry : (br_geometry){0, 1, 0};
    *geometry =
        (br_geometry){shape.columns, shape.rows, rig.spacing > 0 ? rig.spacing : geometry->spacing};
    return BR_OK;
}

br_status br_job_channel_set(br_job *job, const br_beam_model *model, br_channel_set **set,
                             br_error *err)
{
    br_geometry geometry;
    if (br_job_require(job, "data", err) || br_job_geometry(job, model, &geometry, err))
        return err->status;
    return br_channel_set_load(job->common.data.items, job->common.data.count, geometry, job->pool,
                               set, err);
}

/* Each item may itself be a list such as 0.3,0.7 or 30:70. */
static br_status read_mix(br_job *job, br_texts texts, double *mix, br_error *err)
{
    const size_t sources = job->common.data.count;
    size_t count = 0;
    for (size_t i = 0; i < texts.count; i++) {
        char *rest = br_arena_printf(&job->arena, "%s", texts.items[i]);
        for (const char *word; (word = strsep(&rest, ",:")); count++) {
            char *end;
            mix[br_min_size(count, sources)] = strtod(word, &end);
            if (end == word || end[strspn(end, " %")])
                return br_fail(err, BR_INPUT, "'%s' is not a proportion", word);
        }
    }
    if (count != sources)
        return br_fail(err, BR_INPUT, "%zu proportions are given for %zu sources", count, sources);
    return BR_OK;
}

static br_status find_mix(br_job *job, br_train_settings *settings, const br_channel_set *all,
                          double *mix, br_error *err)
{
    if (settings->mix.count > 1 || !br_same_name("auto", settings->mix.items[0]))
        return read_mix(job, settings->mix, mix, err);
    if (br_job_read(job, "train", &br_selection_section, settings, err))
        return err->status;
    return br_mix_choose(job, &settings->recipe, all, settings->users, settings->test, mix, err);
}

static br_status choose_users(br_job *job, br_train_settings *settings, const br_channel_set *all,
                              br_channel_set **chosen, br_error *err)
{
    const size_t sources = job->common.data.count;
    double *mix = settings->mix.count ? BR_NEW(&job->arena, double, sources + 1) : NULL;
    if (br_arena_check(&job->arena, err))
        return err->status;
    if ((mix && find_mix(job, settings, all, mix, err)) ||
        br_channel_set_draw(all, settings->users, mix, job->common.seed, chosen, err))
        return br_job_blame(job, mix ? "train.mix" : "train.users", err);
    return BR_OK;
}

static br_status report_share(br_job *job, const br_beam_model *model, const br_channel_set *set,
                              const char *key, const char *whose, br_error *err)
{
    const br_scoring scoring = {
        {model->kind, .pnr_db = model->pnr_db, .seed = job->common.seed, .model = model},
        job->common.snr_db,
        .group = model->group};
    br_channel_set *sample = NULL;
    br_score score;
    if (set->count < model->group)
        return BR_OK;
    const bool failed = br_channel_set_draw(set, br_min_size(set->count, SCORED_USERS), NULL,
                                            job->common.seed, &sample, err) ||
                        br_score_method(&scoring, sample, job->pool, NULL, &score, err);
    br_channel_set_destroy(sample);
    if (failed)
        return err->status;
    json_object_set_new(job->json, key, br_json_real(score.share));
    br_job_print(job, "share on %s\t%.3f (simulated, %zu users, PNR %g dB, SNR %g dB)\n", whose,
                 score.share, score.users, scoring.method.pnr_db, scoring.snr_db);
    return BR_OK;
}

static br_status report(br_job *job, const br_beam_model *model, const br_channel_set *all,
                        const br_channel_set *chosen, br_error *err)
{
    json_object_update_new(job->json,
                           json_pack("{sI sI sI sf}", "users", (json_int_t)chosen->count,
                                     "blocked_users", (json_int_t)all->blocked, "probes",
                                     (json_int_t)model->probes, "pnr_db", model->pnr_db));
    br_job_print(job, "array\t%zux%zu, %zu probes at PNR %g dB\n", model->geometry.columns,
                 model->geometry.rows, model->probes, model->pnr_db);
    br_job_print(job, "trained on\t%zu of %zu users\n", chosen->count, all->count);
    if (report_share(job, model, chosen, "training_share", "training users", err))
        return err->status;
    br_channel_set *others = NULL;
    br_note_lines(job->monitor, all->notes);
    br_split split = br_split_users(all, &job->arena);
    br_split_exclude_model(&split, model);
    if (br_split_test_channels(&split, all, &others, err))
        return err->status;
    const br_status status =
        report_share(job, model, others, "held_out_share", "the other users", err);
    br_channel_set_destroy(others);
    return status;
}

static br_status train_on_channels(br_job *job, br_train_settings *settings, br_beam_model **model,
                                   br_error *err)
{
    br_recipe *recipe = &settings->recipe;
    if (!recipe->probes && recipe->start)
        recipe->probes = recipe->start->probes;
    br_compute compute;
    br_channel_set *all = NULL, *chosen = NULL;
    const bool failed = br_job_compute(job, &compute, err) ||
                        br_job_channel_set(job, recipe->start, &all, err) || !all ||
                        choose_users(job, settings, all, &chosen, err) || !chosen ||
                        br_learn(recipe, chosen, compute, job->monitor, model, err) ||
                        report(job, *model, all, chosen, err);
    br_channel_set_destroy(all);
    br_channel_set_destroy(chosen);
    return failed ? err->status : BR_OK;
}

static br_status train(br_job *job, br_error *err)
{
    br_train_settings settings = {0};
    const br_method_class *kind;
    if (br_train_settings_read(job, &settings, err) || br_job_require(job, "train.kind", err) ||
        br_job_check_output_file(job, err))
        return err->status;
    if (br_model_kind_lookup(settings.recipe.kind, &kind, err))
        return br_job_blame(job, "train.kind", err);
    if (kind->model->sweeps)
        return br_train_on_sweeps(job, kind->name, job->common.data, settings.start, err);
    br_beam_model *start = NULL, *model = NULL;
    if ((settings.start && br_beam_model_load(settings.start, &start, err)) ||
        br_resume_beside_model(job->common.output, job->common.overwrite, &job->arena, &job->resume,
                               err)) {
        br_beam_model_destroy(start);
        return err->status;
    }
    settings.recipe.kind = kind->name;
    settings.recipe.start = start;
    settings.recipe.resume = job->resume;

    const int64_t began = br_clock_ns();
    const bool failed = (kind->model->selector ? br_train_selector(job, &settings, &model, err)
                                               : train_on_channels(job, &settings, &model, err)) ||
                        br_beam_model_save(model, job->common.output, err);
    if (!failed) {
        br_resume_clear(job->resume);
        const size_t parameters = model->network->graph.parameters;
        const double seconds = br_seconds_since(began);
        json_object_update_new(job->json, json_pack("{ss so sI sf sO}", "kind", kind->name, "model",
                                                    br_json_text(job->common.output), "parameters",
                                                    (json_int_t)parameters, "seconds", seconds,
                                                    "training", model->training));
        br_job_print(job, "%s\t%zu parameters in %.1f s\nsaved to\t%s\n", kind->name, parameters,
                     seconds, job->common.output);
    }
    br_beam_model_destroy(start);
    br_beam_model_destroy(model);
    return failed ? err->status : BR_OK;
}
BR_DEFINE_JOB(br_job_train, "train", train)
