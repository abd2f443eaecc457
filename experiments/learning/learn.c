#include "experiments/learning/learner.h"

#include <string.h>

#define MADE_UP_ENTRIES (1 << 24) /* 128 MiB */

static const br_learner *const learners[] = {&br_hybrid_learner, &br_probenet_learner};

br_training br_recipe_training(const br_recipe *recipe, br_training training)
{
    if (recipe->steps || recipe->epochs) {
        training.steps = recipe->steps;
        training.epochs = recipe->steps ? 0 : recipe->epochs;
    }
    if (recipe->batch)
        training.batch = recipe->batch;
    if (recipe->rate > 0)
        training.optimiser.rate = (float)recipe->rate;
    return training;
}

size_t br_lesson_rows(const br_lesson *lesson, const br_channel_set *set, size_t entries)
{
    const br_training *t = &lesson->training;
    return t->epochs ? set->count : br_min_size(t->steps * t->batch, MADE_UP_ENTRIES / entries);
}

/* A model that goes on from another has been trained on that one's users too. */
static br_status record_users(br_beam_model *model, const br_beam_model *start,
                              const br_channel_set *set, br_error *err)
{
    json_t *sources = json_object_get(model->training, "sources");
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

static br_status describe(br_beam_model *model, const br_recipe *recipe, const br_lesson *lesson,
                          const br_channel_set *set, br_error *err)
{
    const br_training *t = &lesson->training;
    model->geometry = set->geometry;
    model->probes = lesson->probes;
    model->group = br_max_size(recipe->group, 1);
    model->pnr_db = recipe->pnr_db;
    model->training = json_pack(
        "{ss sf sI sI sI sf sI so}", "optimiser", t->optimiser.kind == BR_SGD ? "sgd" : "adam",
        "rate", (double)t->optimiser.rate, "batch", (json_int_t)t->batch, "steps",
        (json_int_t)t->steps, "epochs", (json_int_t)t->epochs, "snr_db", recipe->snr_db, "seed",
        (json_int_t)recipe->seed, "sources", br_channel_set_describe(set));
    if (!model->training)
        return br_fail(err, BR_MEMORY, "out of memory");
    return record_users(model, recipe->start, set, err);
}

static br_status start_from(const br_beam_model *start, br_model *network, br_error *err)
{
    if (start &&
        br_model_adopt(network, start->network) != br_graph_weights(&start->network->graph))
        return br_fail(
            err, BR_INPUT,
            "%s has another shape of network; give the probes and group that it was trained with",
            start->name);
    return BR_OK;
}

static br_status teach(const br_learner *learner, const br_recipe *recipe,
                       const br_channel_set *set, br_lesson *lesson, br_compute compute,
                       const br_monitor *monitor, br_beam_model *model, br_error *err)
{
    model->conventions = *learner->conventions;
    if (recipe->start &&
        br_beam_model_check(recipe->start, learner->kind, learner->conventions, set->geometry, err))
        return err->status;
    br_model *whole;
    if (learner->plan(recipe, set, lesson, err) ||
        br_model_create(&lesson->graph, recipe->seed, &whole, err))
        return err->status;
    const bool failed =
        learner->initialise(lesson, set->geometry, whole, err) ||
        start_from(recipe->start, whole, err) ||
        br_train(compute, &lesson->training, &lesson->data,
                 &(br_member){.model = whole, .seed = recipe->seed}, 1, monitor, err) ||
        br_model_extract(whole, &lesson->input, 1, &lesson->output, 1, &model->network, err);
    br_model_destroy(whole);
    return failed ? err->status : describe(model, recipe, lesson, set, err);
}

br_status br_learn(const br_recipe *recipe, const br_channel_set *set, br_compute compute,
                   const br_monitor *monitor, br_beam_model **out, br_error *err)
{
    size_t k = 0;
    while (k < BR_COUNT(learners) && strcmp(learners[k]->kind, recipe->kind) != 0)
        k++;
    if (k == BR_COUNT(learners))
        return br_fail(err, BR_INPUT, "'%s' is not a model kind that learns from channels",
                       recipe->kind);
    if (recipe->rounds > 2)
        return br_fail(err, BR_INPUT, "probes are sent in 1 or 2 rounds, not %zu", recipe->rounds);
    if (br_elements(set->geometry) < 2 || !set->count)
        return br_fail(err, BR_INPUT, "training needs users, and an array of at least 2 elements");
    br_lesson *lesson = br_arena_object(sizeof *lesson, err);
    if (!lesson)
        return err->status;
    br_beam_model *model = NULL;
    const bool failed = br_beam_model_create(recipe->kind, &model, err) ||
                        teach(learners[k], recipe, set, lesson, compute, monitor, model, err);
    br_arena_free(&lesson->arena);
    if (failed) {
        br_beam_model_destroy(model);
        return err->status;
    }
    *out = model;
    return BR_OK;
}
