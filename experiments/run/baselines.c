#include "experiments/run/baselines.h"

#include "config/settings.h"
#include "formats/json.h"
#include "hil/score.h"
#include "methods/lidar/models.h"
#include "methods/train/source_labels.h"
#include "methods/train/split.h"
#include "results/notes.h"

#define MOST_USERS 4000 /* of each source */

static br_status load(br_job *job, br_texts sources, const br_array_setup *array_setup,
                      br_baselines *self, br_error *err)
{
    const br_geometry tx = array_setup->geometry[BR_TX], rx = array_setup->geometry[BR_RX];
    if (sources.count > BR_MAX_BASELINES)
        return br_fail(err, BR_INPUT, "a run takes at most %d baselines", BR_MAX_BASELINES);
    if ((br_elements(tx) > 1) == (br_elements(rx) > 1) || array_setup->stored_beams[BR_TX] ||
        array_setup->stored_beams[BR_RX])
        return br_fail(err, BR_INPUT,
                       "baselines are simulated for a rig with one array, which takes weights and "
                       "has timed steps");
    for (; self->count < sources.count; self->count++)
        if (br_channel_set_load(&sources.items[self->count], 1, br_elements(tx) > 1 ? tx : rx,
                                job->pool, &self->sets[self->count], err))
            return err->status;
    return BR_OK;
}

br_status br_baselines_open(br_job *job, br_texts sources, const br_array_setup *array_setup,
                            br_baselines *baselines, br_error *err)
{
    if (sources.count && load(job, sources, array_setup, baselines, err))
        return br_job_blame(job, "run.baselines", err);
    return BR_OK;
}

void br_baselines_close(br_baselines *baselines)
{
    for (size_t i = 0; i < baselines->count; i++)
        br_channel_set_destroy(baselines->sets[i]);
}

/* Every method gets the same users: those that no model was trained on, if there are any. */
static br_status choose_users(br_job *job, const br_channel_set *all,
                              const br_method_set *method_set, br_channel_set **out,
                              bool *trained_on, br_error *err)
{
    br_split split = br_split_users(all, &job->arena);
    br_channel_set *unseen = NULL;
    for (size_t i = 0; i < method_set->count; i++)
        br_split_exclude_model(&split, method_set->specs[i].model);
    if (br_split_test_channels(&split, all, &unseen, err))
        return err->status;
    *trained_on = !unseen->count;
    const br_channel_set *from = *trained_on ? all : unseen;
    const br_status status = br_channel_set_draw(from, br_min_size(from->count, MOST_USERS), NULL,
                                                 job->common.seed, out, err);
    br_channel_set_destroy(unseen);
    return status;
}

/* Selectors are left out: they need scans, which channels do not have. */
static br_status score_methods(br_job *job, const br_method_set *method_set,
                               const br_shifter *shifter, const br_channel_set *users,
                               json_t *entry, br_error *err)
{
    for (size_t i = 0; i < method_set->count; i++) {
        const br_scoring scoring = {{method_set->specs[i].name, .probes = job->common.probes,
                                     .pnr_db = job->common.pnr_db, .seed = job->common.seed,
                                     .model = method_set->specs[i].model,
                                     .settings = job->settings},
                                    .snr_db = job->common.snr_db,
                                    .shifter = shifter};
        br_score score;
        if (br_is_selector(method_set->specs[i].model))
            continue;
        if (br_score_method(&scoring, users, job->pool, job->monitor, &score, err))
            return err->status;
        json_object_set_new(entry, "bound_rate", json_real(score.bound));
        json_object_set_new(json_object_get(entry, "methods"), method_set->specs[i].label,
                            json_pack("{sf so sf so}", "rate", score.rate, "rate_ci",
                                      br_json_real(score.rate_interval), "share", score.share,
                                      "share_ci", br_json_real(score.share_interval)));
    }
    return BR_OK;
}

static br_status score_source(br_job *job, const br_method_set *method_set,
                              const br_shifter *shifter, const br_channel_set *all,
                              const char *label, json_t *list, br_error *err)
{
    br_channel_set *users = NULL;
    bool trained_on = false;
    if (choose_users(job, all, method_set, &users, &trained_on, err) || !users)
        return err->status;
    json_t *entry = json_pack("{so so ss sI sb s{}}", "label", br_json_text(label), "source",
                              br_json_text(all->sources[0]), "kind", all->kinds[0], "users",
                              (json_int_t)users->count, "trained_on", trained_on, "methods");
    json_array_append_new(list, entry);
    const br_status status = score_methods(job, method_set, shifter, users, entry, err);
    br_channel_set_destroy(users);
    return status;
}

void br_baselines_score(const br_baselines *baselines, br_job *job, const br_method_set *method_set,
                        const br_steering *steering, json_t *summary)
{
    if (!baselines->count)
        return;
    const br_shifter *shifter = steering->ends[steering->size[BR_TX] > 1 ? BR_TX : BR_RX].shifter;
    const char **labels = br_source_labels((const br_channel_set *const *)baselines->sets,
                                           baselines->count, &job->arena);
    json_t *list = json_array();
    br_error err;
    br_status status = br_arena_check(&job->arena, &err);
    for (size_t i = 0; i < baselines->count && !status; i++)
        status = score_source(job, method_set, shifter, baselines->sets[i], labels[i], list, &err);
    if (status)
        br_summary_note(summary, "The baselines could not be scored: %s.", err.message);
    else
        json_object_set(summary, "baselines", list);
    json_decref(list);
}
