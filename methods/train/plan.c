#include "methods/train/plan.h"

#include <string.h>

#define MADE_UP_ENTRIES (1 << 24) /* 128 MiB */

size_t br_training_plan_rows(const br_training_plan *plan, size_t entries)
{
    const br_training *t = &plan->training;
    return t->epochs ? plan->channels->count
                     : br_min_size(t->steps * t->batch, MADE_UP_ENTRIES / entries);
}

br_status br_learn_record_users(br_beam_model *model, const br_beam_model *start,
                                const br_channel_set *set, br_error *err)
{
    json_t *sources = br_channel_set_describe(set);
    json_object_set_new(model->training, "sources", sources);
    const size_t earlier = start ? start->user_count : 0;
    model->user_count = set->count + earlier;
    model->users = BR_NEW(&model->arena, br_user_id, model->user_count);
    if (br_arena_check(&model->arena, err))
        return err->status;
    memcpy(model->users, set->users, set->count * sizeof *set->users);
    if (start)
        json_array_extend(sources, json_object_get(start->training, "sources"));
    for (size_t i = 0; i < earlier; i++) {
        model->users[set->count + i] = start->users[i];
        model->users[set->count + i].source =
            (int64_t)((uint64_t)start->users[i].source + set->source_count);
    }
    return BR_OK;
}

br_status br_export_channel_model(const br_training_plan *plan, br_beam_model *model, br_error *err)
{
    const br_recipe *recipe = &plan->recipe;
    model->conventions = *plan->kind->model->conventions;
    model->geometry = plan->channels->geometry;
    model->probes = plan->probes;
    model->group = br_max_size(recipe->group, 1);
    model->pnr_db = recipe->pnr_db;
    json_object_update_new(model->training, json_pack("{sf sI}", "snr_db", recipe->snr_db, "seed",
                                                      (json_int_t)recipe->seed));
    return br_learn_record_users(model, recipe->start, plan->channels, err);
}

/* Finds the kind, and refuses data or a starting model that does not suit it. */
static br_status find_kind(br_training_plan *plan, br_error *err)
{
    const br_recipe *recipe = &plan->recipe;
    if (br_model_kind_lookup(recipe->kind, &plan->kind, err))
        return err->status;
    if (!plan->kind->model->plan)
        return br_fail(err, BR_INPUT, "%s learns from sweeps; make it with `beamrig train %s`",
                       recipe->kind, recipe->kind);
    const br_model_ops *ops = plan->kind->model;
    if (!ops->selector != !plan->samples)
        return br_fail(err, BR_INPUT, "'%s' is not a model kind that learns from %s", recipe->kind,
                       plan->samples ? "labelled sweeps" : "channels");
    if (plan->samples)
        return BR_OK;
    const br_geometry geometry = plan->channels->geometry;
    if (br_elements(geometry) < 2 || !plan->channels->count)
        return br_fail(err, BR_INPUT, "training needs users, and an array of at least 2 elements");
    return recipe->start ? br_beam_model_check(recipe->start, plan->kind->name, ops->conventions,
                                               geometry, err)
                         : BR_OK;
}

br_status br_training_plan_network(br_training_plan *plan, uint64_t seed, br_model **network,
                                   br_error *err)
{
    const br_model_ops *ops = plan->kind->model;
    const br_beam_model *start = plan->recipe.start;
    if (br_model_create(&plan->graph, seed, network, err) ||
        (ops->initialise && ops->initialise(plan, *network, err)))
        return err->status;
    if (start &&
        br_model_adopt(*network, start->network) != br_graph_weights(&start->network->graph))
        return br_fail(err, BR_INPUT, "%s has another shape of network%s", start->name,
                       plan->channels ? "; give the probes and group that it was trained with"
                                      : "");
    return BR_OK;
}

br_status br_training_plan_create(const br_recipe *recipe, const br_channel_set *channels,
                                  const br_labelled_set *samples, br_pool *pool,
                                  br_training_plan **out, br_error *err)
{
    br_training_plan *plan = br_arena_object(sizeof *plan, err);
    if (!plan)
        return err->status;
    plan->recipe = *recipe;
    plan->channels = channels;
    plan->samples = samples;
    plan->pool = pool;
    if (find_kind(plan, err) || plan->kind->model->plan(plan, err) ||
        br_training_plan_network(plan, recipe->seed, &plan->network, err)) {
        br_training_plan_destroy(plan);
        return err->status;
    }
    *out = plan;
    return BR_OK;
}

void br_training_plan_destroy(br_training_plan *plan)
{
    if (!plan)
        return;
    br_model_destroy(plan->network);
    br_arena_free(&plan->arena);
}

br_status br_training_plan_model(const br_training_plan *plan, br_beam_model **out, br_error *err)
{
    const br_training *t = &plan->training;
    br_beam_model *model;
    if (br_beam_model_create(plan->kind->name, &model, err))
        return err->status;
    model->training =
        json_pack("{ss sf sI sI sI}", "optimiser", t->optimiser.kind == BR_SGD ? "sgd" : "adam",
                  "rate", (double)t->optimiser.rate, "batch", (json_int_t)t->batch, "steps",
                  (json_int_t)t->steps, "epochs", (json_int_t)t->epochs);
    if ((!model->training && br_fail(err, BR_MEMORY, "out of memory")) ||
        br_model_extract(plan->network, &plan->input, 1, &plan->output, 1, &model->network, err) ||
        plan->kind->model->export(plan, model, err)) {
        br_beam_model_destroy(model);
        return err->status;
    }
    *out = model;
    return BR_OK;
}
