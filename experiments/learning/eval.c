/* The `eval` job: it loads the methods, and scores on channels those that are not selectors. */
#include <string.h>

#include "config/settings.h"
#include "experiments/compute.h"
#include "experiments/learning/sweeps.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "hil/score.h"
#include "methods/onnx/statement.h"
#include "methods/train/split.h"

static br_status leave_out_trained(br_job *job, br_channel_set **set, const br_method_spec *specs,
                                   size_t count, br_error *err)
{
    br_channel_set *all = *set;
    br_split split = br_split_users(all, &job->arena);
    for (size_t i = 0; i < count; i++)
        br_split_exclude_model(&split, specs[i].model);
    if (br_split_test_channels(&split, all, set, err))
        return err->status;
    br_channel_set_destroy(all);
    return (*set)->count
               ? BR_OK
               : br_fail(err, BR_INPUT, "every user was trained on, so none is left to score");
}

/* Says, below the table, what makes a model's score mean less than it seems to. */
static br_status caution(br_job *job, const br_method_spec *spec, const br_channel_set *set,
                         br_error *err)
{
    const br_beam_model *model = spec->model;
    json_t *json = json_object_get(json_object_get(job->json, "methods"), spec->label);
    if (!model->network) {
        json_object_set_new(json, "model", br_json_text(model->name));
        return BR_OK;
    }
    if (!json_object_size(model->training) && !model->user_count) {
        json_object_set_new(json, "model", br_json_text(model->name));
        br_job_print(job,
                     "%s does not name its training data; check that it differs from these users\n",
                     spec->label);
        return BR_OK;
    }
    br_split split = br_split_users(set, &job->arena);
    const size_t trained = br_split_exclude_model(&split, model);
    if (br_arena_check(&job->arena, err))
        return err->status;
    json_object_update_new(json, json_pack("{so sI sf}", "model", br_json_text(model->name),
                                           "trained_users", (json_int_t)trained, "trained_pnr_db",
                                           model->pnr_db));
    if (trained)
        br_job_print(job, "%s was trained on %zu of these %zu users; --unseen leaves them out\n",
                     spec->label, trained, set->count);
    if (model->pnr_db != job->common.pnr_db ||
        (job->common.probes && job->common.probes != model->probes))
        br_job_print(job, "%s was trained for %zu probes at PNR %g dB\n", spec->label,
                     model->probes, model->pnr_db);
    return BR_OK;
}

static br_status score_all(br_job *job, br_scoring scoring, const br_method_spec *specs,
                           size_t count, const br_channel_set *set, br_error *err)
{
    json_t *methods = json_object();
    json_object_set_new(job->json, "methods", methods);
    br_job_print(job, "method\tprobes\trate\tshare %%\n");
    br_score score = {0};
    const br_backend *asked = scoring.method.backend;
    for (size_t i = 0; i < count; i++) {
        scoring.method.name = specs[i].name;
        scoring.method.model = specs[i].model;
        scoring.method.backend = br_method_backend(asked, specs[i].model, set->count);
        scoring.method.settings = job->settings;
        if (br_score_method(&scoring, set, job->pool, job->monitor, &score, err))
            return err->status;
        json_object_set_new(methods, specs[i].label,
                            json_pack("{sf so sf sI}", "share", score.share, "share_interval",
                                      br_json_real(score.share_interval), "rate", score.rate,
                                      "probes", (json_int_t)score.probes));
        br_job_print(job, "%s\t%zu\t%.3f\t%.2f", specs[i].label, score.probes, score.rate,
                     100 * score.share);
        br_job_print(job, score.users > 1 ? " ± %.2f\n" : "\n", 100 * score.share_interval);
    }
    br_job_print(job, "bound\t\t%.3f\n", score.bound);
    json_object_update_new(job->json,
                           json_pack("{ss sf sI sI sI sf sf}", "origin", "simulation", "bound_rate",
                                     score.bound, "users", (json_int_t)score.users, "blocked_users",
                                     (json_int_t)set->blocked, "group", (json_int_t)scoring.group,
                                     "pnr_db", job->common.pnr_db, "snr_db", job->common.snr_db));
    br_job_print(job,
                 "\nSimulated, narrowband, in bit/s/Hz: %zu users (%zu more have no path), %zux%zu "
                 "array, PNR %g dB, SNR %g dB\n",
                 score.users, set->blocked, set->geometry.columns, set->geometry.rows,
                 job->common.pnr_db, job->common.snr_db);
    json_object_set_new(job->json, "sources", br_channel_set_describe(set));
    for (size_t s = 0; s < set->source_count; s++)
        br_job_print(job, "  %s (%s)\n", set->sources[s], set->kinds[s]);
    if (scoring.group > 1)
        br_job_print(job, "Rates are each user's, in random groups of %zu who share the power\n",
                     scoring.group);
    for (size_t i = 0; i < count; i++)
        if (specs[i].model && caution(job, &specs[i], set, err))
            return err->status;
    return BR_OK;
}

static br_status eval_on_channels(br_job *job, const br_eval_settings *settings,
                                  const br_method_spec *specs, size_t count, br_error *err)
{
    if (settings->weights_out && count > 1) {
        br_error_set(err, BR_INPUT,
                     "it holds one method's weights, and there are %zu methods; give one --method",
                     count);
        return br_job_blame(job, "eval.weights_out", err);
    }
    const br_beam_model *model = NULL;
    size_t group = 1;
    for (size_t i = 0; i < count; i++) {
        model = model ? model : specs[i].model;
        group = br_max_size(group, specs[i].model ? specs[i].model->group : 1);
    }
    br_compute compute;
    br_channel_set *set = NULL;
    br_tensor weights = {0};
    bool failed = br_job_inference(job, &compute, err) ||
                  br_job_channel_set(job, model, &set, err) ||
                  (settings->unseen && leave_out_trained(job, &set, specs, count, err)) ||
                  (settings->weights_out &&
                   br_tensor_create(BR_C64, 2, (size_t[]){set->count, br_elements(set->geometry)},
                                    &weights, err));
    if (!failed) {
        br_note_lines(job->monitor, set->notes);
        const br_scoring scoring = {
            .method = {.probes = job->common.probes,
                       .pnr_db = job->common.pnr_db,
                       .seed = job->common.seed,
                       .backend = compute.backend,
                       .independent = true},
            .snr_db = job->common.snr_db,
            .group = settings->group ? settings->group : group,
            .weights = weights.data,
        };
        failed = score_all(job, scoring, specs, count, set, err) ||
                 (settings->weights_out && br_npy_write(settings->weights_out, &weights, err));
    }
    br_tensor_free(&weights);
    br_channel_set_destroy(set);
    return failed ? err->status : BR_OK;
}

/* The name of method i, without its model file. */
static const char *typed_name(br_job *job, size_t i)
{
    const char *text = job->common.methods.items[i];
    const char *name = br_arena_printf(&job->arena, "%.*s", (int)strcspn(text, "="), text);
    const br_method_class *found = name ? br_method_find(job->settings, name) : NULL;
    return found ? found->name : name ? name : text;
}

br_status br_job_method_spec(br_job *job, br_method_spec *specs, size_t i, br_error *err)
{
    br_method_spec *e = &specs[i];
    e->name = job->common.methods.items[i];
    if (br_method_parse(job->settings, e->name, &job->arena, &e->name, &e->model, err))
        return err->status;
    const char *name = typed_name(job, i);
    size_t number = 1;
    for (size_t k = 0; k < i; k++)
        number += !strcmp(typed_name(job, k), name);
    e->label = number > 1 ? br_arena_printf(&job->arena, "%s_%zu", name, number) : name;
    return br_arena_check(&job->arena, err);
}

static br_status load_method(br_job *job, br_method_spec *specs, size_t i, br_error *err)
{
    if (br_job_method_spec(job, specs, i, err))
        return err->status;
    const char *name = specs[i].name;
    if (!specs[i].model && br_method_needs_model(name))
        return br_fail(err, BR_INPUT,
                       "%s needs a model: make one with `beamrig train %s`, and give it as %s=FILE",
                       name, name, name);
    return BR_OK;
}

/* The first model's kind decides how all the methods are scored. */
static br_status score(br_job *job, const br_eval_settings *settings, br_method_spec *specs,
                       size_t count, br_error *err)
{
    const br_method_class *kind = NULL;
    for (size_t i = 0; i < count; i++)
        if (load_method(job, specs, i, err) ||
            (!kind && specs[i].model && strcmp(specs[i].name, BR_ONNX_KIND) != 0 &&
             br_model_kind_lookup(specs[i].name, &kind, err)))
            return br_job_blame(job, "methods", err);
    const bool selectors = kind && kind->model->selector;
    const bool sweep_keys = settings->choices_out || settings->in_order || settings->ahead;
    if (!selectors && (sweep_keys || br_job_has_sweeps(job)))
        return br_eval_sweeps(job, settings, specs, count, err);
    if (sweep_keys)
        return br_fail(err, BR_INPUT,
                       "--choices-out, --in-order and --ahead are not for selectors");
    return selectors ? br_eval_selectors(job, settings, specs, count, err)
                     : eval_on_channels(job, settings, specs, count, err);
}

static br_status eval(br_job *job, br_error *err)
{
    br_eval_settings settings = {0};
    const size_t count = job->common.methods.count;
    br_method_spec *specs = BR_NEW(&job->arena, br_method_spec, count);
    if (br_arena_check(&job->arena, err) ||
        br_job_read(job, "eval", &br_eval_section, &settings, err))
        return err->status;
    if (!count)
        return br_fail(err, BR_INPUT, "there is no method to score");
    const br_status status = score(job, &settings, specs, count, err);
    for (size_t i = 0; i < count; i++)
        br_beam_model_destroy(specs[i].model);
    return status;
}
BR_DEFINE_JOB(br_job_eval, "eval", eval)
