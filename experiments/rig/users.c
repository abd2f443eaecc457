#include "experiments/rig/users.h"

#include <stdlib.h>

#include "base/rng.h"

#define DEFAULT_SOURCE "scene:street"

static br_status open_sources(br_job *job, double bandwidth, br_users *users, br_error *err)
{
    const br_texts data = job->common.data;
    const size_t count = br_max_size(data.count, 1);
    users->sources = BR_NEW(&job->arena, br_source *, count);
    if (br_arena_check(&job->arena, err))
        return err->status;
    while (users->source_count < count) {
        const char *name = data.count ? data.items[users->source_count] : DEFAULT_SOURCE;
        br_source **source = &users->sources[users->source_count];
        if (br_source_open(name, &(br_source_options){.bandwidth = bandwidth}, source, err))
            return br_job_blame(job, "data", err);
        users->source_count++;
        users->count += br_source_describe(*source)->users;
    }
    return BR_OK;
}

/* Where the user names no array, the twin takes the one that the channels are for. */
static br_status fit_rig(br_job *job, const br_users *users, br_rig *rig, br_error *err)
{
    const br_geometry usual = job->common.array;
    const br_geometry array = br_sources_array(users->sources, users->source_count, usual);
    if (rig->rehearsal.lab || br_job_is_set(job, "array") || br_job_is_set(job, "tx_array.shape") ||
        br_job_is_set(job, "rx_array.shape") ||
        (array.columns == usual.columns && array.rows == usual.rows &&
         array.spacing == usual.spacing))
        return BR_OK;
    br_rig_close(rig);
    return br_job_set_array(job, array, err) ? err->status : br_rig_open(job, rig, err);
}

static br_status allocate_paths(br_job *job, const br_lab *lab, br_users *users, br_error *err)
{
    const br_lab_config *config = br_lab_configuration(lab);
    const br_geometry tx = config->arrays[BR_TX].geometry, rx = config->arrays[BR_RX].geometry;
    size_t max_paths = 0;
    users->shape = (br_link_shape){{tx, rx}, br_elements(rx) > br_elements(tx) ? BR_RX : BR_TX};
    for (size_t i = 0; i < users->source_count; i++) {
        if (br_source_check_link(users->sources[i], &users->shape, err))
            return br_job_blame(job, "data", err);
        max_paths = br_max_size(max_paths, br_source_describe(users->sources[i])->max_paths);
    }
    users->paths = br_paths_allocate(&job->arena, &users->shape, max_paths);
    return br_arena_check(&job->arena, err);
}

/* Neighbours on one drive have nearly one channel, so a drive stays on one side of the split. */
static bool kept_apart(br_visit visit, br_rng rng)
{
    const bool drives = br_source_describe(visit.source)->scene;
    const size_t group = drives ? br_source_user(visit.source, visit.user)->drive : visit.user;
    rng = br_rng_fork(rng, group / 2);
    return br_rng_below(&rng, 2) == group % 2;
}

static br_visit visit_at(const br_users *users, size_t row)
{
    size_t index = row;
    br_source *const *source = users->sources;
    for (; index >= br_source_describe(*source)->users; source++)
        index -= br_source_describe(*source)->users;
    return (br_visit){*source, index, row};
}

static br_status order_visits(br_job *job, br_users *users, br_error *err)
{
    size_t *order = BR_NEW(&job->arena, size_t, users->count), placed = 0;
    users->visits = BR_NEW(&job->arena, br_visit, users->count);
    if (br_arena_check(&job->arena, err))
        return err->status;
    br_rng rng = br_rng_stream(job->common.seed, "users");
    br_rng_permutation(&rng, order, users->count);
    for (int apart = 1; apart >= 0; apart--) {
        users->apart = placed;
        for (size_t i = 0; i < users->count; i++) {
            const br_visit visit = visit_at(users, order[i]);
            if (kept_apart(visit, rng) == apart)
                users->visits[placed++] = visit;
        }
    }
    return BR_OK;
}

br_status br_users_open(br_job *job, br_rig *rig, br_users *users, br_error *err)
{
    *users = (br_users){0};
    if (open_sources(job, br_lab_configuration(rig->lab)->radio.sample_rate, users, err) ||
        fit_rig(job, users, rig, err) || allocate_paths(job, rig->lab, users, err))
        return err->status;
    return order_visits(job, users, err);
}

static int by_row(const void *a, const void *b)
{
    const size_t first = ((const br_visit *)a)->row, second = ((const br_visit *)b)->row;
    return (first > second) - (first < second);
}

void br_users_put_in_order(br_users *users, size_t count)
{
    if (count)
        qsort(users->visits, count, sizeof *users->visits, by_row);
}

br_status br_users_open_emulated(br_job *job, const br_rig *rig, br_end end,
                                 const br_geometry *array, br_users *users, br_error *err)
{
    *users = (br_users){.shape = {{{1, 1, 0.5}, {1, 1, 0.5}}, end}};
    if (open_sources(job, rig->devices.radio->info.sample_rate, users, err))
        return err->status;
    const br_geometry real = rig->devices.arrays[end]->info.geometry;
    const br_channel_form form = {
        array ? *array : br_sources_array(users->sources, users->source_count, real), 1, true};
    users->shape.arrays[end] = form.array;
    for (size_t i = 0; i < users->source_count; i++)
        if (br_source_check_form(users->sources[i], &form, err))
            return br_job_blame(job, "data", err);
    return order_visits(job, users, err);
}

void br_users_close(br_users *users)
{
    for (size_t i = 0; i < users->source_count; i++)
        br_source_destroy(users->sources[i]);
}

json_t *br_users_describe(const br_users *users)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < users->source_count; i++) {
        const br_source_info *info = br_source_describe(users->sources[i]);
        json_array_append_new(sources, json_pack("{ss ss sI sI}", "source", info->name, "kind",
                                                 info->kind, "users", (json_int_t)info->users,
                                                 "blocked_users", (json_int_t)info->blocked));
    }
    return sources;
}

br_status br_users_move(br_users *users, size_t visit, br_lab *lab, br_error *err)
{
    br_paths *paths = &users->paths;
    br_source_paths(users->visits[visit].source, users->visits[visit].user, &users->shape, paths);
    return br_lab_set_paths(lab, paths->count, paths->delays, paths->gains, err);
}
