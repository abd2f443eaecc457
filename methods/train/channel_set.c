#include "methods/train/channel_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "base/rng_core.h"
#include "formats/json.h"

#define DEFAULT_ELEMENTS 64

/* NULL on failure. */
static br_channel_set *allocate(br_geometry geometry, size_t sources, size_t count, br_error *err)
{
    br_channel_set *set = br_arena_object(sizeof *set, err);
    if (!set)
        return NULL;
    set->geometry = geometry;
    set->source_count = sources;
    set->count = count;
    set->sources = BR_NEW(&set->arena, const char *, sources);
    set->kinds = BR_NEW(&set->arena, const char *, sources);
    set->channels = BR_NEW(&set->arena, br_cf, count * br_elements(geometry));
    set->users = BR_NEW(&set->arena, br_user_id, count);
    set->points = BR_NEW(&set->arena, br_route_point, count);
    if (br_arena_check(&set->arena, err)) {
        br_channel_set_destroy(set);
        return NULL;
    }
    return set;
}

/* Hands over a filled set, unless copying a name has failed. */
static br_status finish(br_channel_set *set, br_channel_set **out, br_error *err)
{
    if (br_arena_check(&set->arena, err)) {
        br_channel_set_destroy(set);
        return err->status;
    }
    *out = set;
    return BR_OK;
}

void br_channel_set_destroy(br_channel_set *set)
{
    if (set)
        br_arena_free(&set->arena);
}

/* A user's fingerprint comes from its position, or in a matrix from its channel. Both are rounded
 * coarsely, because the last bits may differ between machines. */
static int64_t fingerprint(const br_user *user, const br_cf *channel, size_t elements)
{
    const bool placed = !isnan(user->position[0]);
    const float *values = placed ? user->position : (const float *)channel;
    const size_t count = placed ? BR_COUNT(user->position) : 2 * br_min_size(elements, 8);
    uint64_t hash = placed ? br_rng_bits_at(user->station, user->index) : 0;
    for (size_t i = 0; i < count; i++)
        hash = br_rng_bits_at(hash, (uint64_t)llrintf(1000 * values[i]));
    return (int64_t)hash;
}

static br_geometry settle_geometry(br_source *const *sources, size_t count, br_geometry geometry)
{
    const br_geometry usual = {DEFAULT_ELEMENTS, 1, geometry.spacing};
    return geometry.columns ? geometry : br_sources_array(sources, count, usual);
}

br_status br_channel_set_create(br_source *const *sources, size_t count, br_geometry geometry,
                                br_pool *pool, br_channel_set **out, br_error *err)
{
    const br_channel_form form = {settle_geometry(sources, count, geometry), 1, true};
    const size_t elements = br_elements(form.array);
    size_t users = 0;
    if (!geometry.columns && br_sources_check_axes(sources, count, err))
        return err->status;
    for (size_t s = 0; s < count; s++) {
        if (br_source_check_form(sources[s], &form, err))
            return err->status;
        users += br_source_describe(sources[s])->users;
    }
    br_channel_set *set = allocate(form.array, count, users, err);
    if (!set)
        return err->status;
    for (size_t s = 0, row = 0; s < count; s++) {
        const br_source_info *info = br_source_describe(sources[s]);
        set->sources[s] = br_arena_printf(&set->arena, "%s", info->name);
        set->kinds[s] = br_arena_printf(&set->arena, "%s", info->kind);
        set->blocked += info->blocked;
        set->notes = br_arena_printf(&set->arena, "%s%s", set->notes ? set->notes : "",
                                     info->notes ? info->notes : "");
        br_source_fill(sources[s], &form, 0, info->users, pool, set->channels + row * elements);
        for (size_t u = 0; u < info->users; u++, row++) {
            const br_user *user = br_source_user(sources[s], u);
            set->points[row] =
                (br_route_point){info->scene ? (int64_t)user->drive : -1, user->time};
            set->users[row] =
                (br_user_id){(int64_t)s, user->station, (int64_t)user->index,
                             fingerprint(user, set->channels + row * elements, elements)};
        }
    }
    return finish(set, out, err);
}

br_status br_channel_set_open(const char *const *names, size_t count, br_geometry geometry,
                              br_pool *pool, br_source **sources, br_channel_set **out,
                              br_error *err)
{
    for (size_t s = 0; s < count; s++)
        if (br_source_open(names[s], NULL, &sources[s], err))
            return err->status;
    return br_channel_set_create(sources, count, geometry, pool, out, err);
}

br_status br_channel_set_load(const char *const *names, size_t count, br_geometry geometry,
                              br_pool *pool, br_channel_set **out, br_error *err)
{
    br_arena scratch = {0};
    br_source **sources = BR_NEW(&scratch, br_source *, count);
    br_status status = br_arena_check(&scratch, err);
    if (!status)
        status = br_channel_set_open(names, count, geometry, pool, sources, out, err);
    for (size_t s = 0; sources && s < count; s++)
        br_source_destroy(sources[s]);
    br_arena_free(&scratch);
    return status;
}

size_t br_channel_set_users_of(const br_channel_set *set, size_t source)
{
    size_t users = 0;
    for (size_t row = 0; row < set->count; row++)
        users += set->users[row].source == (int64_t)source;
    return users;
}

json_t *br_channel_set_describe(const br_channel_set *set)
{
    json_t *sources = json_array();
    for (size_t s = 0; s < set->source_count; s++) {
        const json_int_t users = (json_int_t)br_channel_set_users_of(set, s);
        json_array_append_new(sources,
                              json_pack("{so ss sI}", "name", br_json_text(set->sources[s]), "kind",
                                        set->kinds[s], "users", users));
    }
    return sources;
}

br_status br_channel_set_select(const br_channel_set *set, const size_t *rows, size_t count,
                                br_channel_set **out, br_error *err)
{
    br_channel_set *part = allocate(set->geometry, set->source_count, count, err);
    if (!part)
        return err->status;
    part->blocked = set->blocked;
    part->notes = br_arena_printf(&part->arena, "%s", set->notes ? set->notes : "");
    for (size_t s = 0; s < set->source_count; s++) {
        part->sources[s] = br_arena_printf(&part->arena, "%s", set->sources[s]);
        part->kinds[s] = br_arena_printf(&part->arena, "%s", set->kinds[s]);
    }
    const size_t elements = br_elements(set->geometry);
    for (size_t i = 0; i < count; i++) {
        memcpy(part->channels + i * elements, set->channels + rows[i] * elements,
               elements * sizeof(br_cf));
        part->users[i] = set->users[rows[i]];
        part->points[i] = set->points[rows[i]];
    }
    return finish(part, out, err);
}

br_status br_channel_set_marked(const br_channel_set *set, const bool *marks, bool wanted,
                                br_channel_set **out, br_error *err)
{
    br_arena scratch = {0};
    size_t *rows = BR_NEW(&scratch, size_t, set->count), count = 0;
    if (br_arena_check(&scratch, err))
        return err->status;
    for (size_t row = 0; row < set->count; row++)
        if (marks[row] == wanted)
            rows[count++] = row;
    const br_status status = br_channel_set_select(set, rows, count, out, err);
    br_arena_free(&scratch);
    return status;
}

/* Turns each source's count of users into the count to draw from it. */
static br_status share_users(const br_channel_set *set, size_t users, const double *mix,
                             size_t *counts, br_error *err)
{
    double sum = 0, most = INFINITY;
    for (size_t s = 0; s < set->source_count; s++) {
        if (!(mix[s] >= 0))
            return br_fail(err, BR_INPUT, "a proportion is negative");
        sum += mix[s];
        most = mix[s] > 0 ? fmin(most, (double)counts[s] / mix[s]) : most;
    }
    if (!(sum > 0) || isinf(sum))
        return br_fail(err, BR_INPUT, "the proportions must add up to more than 0");
    double edge = 0;
    for (size_t s = 0, drawn = 0; s < set->source_count; drawn += counts[s++]) {
        edge += mix[s] * (users ? (double)users / sum : most);
        const size_t wanted = (size_t)(edge + 0.5) - drawn;
        if (users && wanted > counts[s])
            return br_fail(err, BR_INPUT, "the mix needs %zu users of %s, which has %zu", wanted,
                           set->sources[s], counts[s]);
        counts[s] = br_min_size(wanted, counts[s]);
    }
    return BR_OK;
}

static br_status draw(const br_channel_set *set, size_t users, const double *mix, uint64_t seed,
                      br_arena *scratch, br_channel_set **out, br_error *err)
{
    size_t *left = BR_NEW(scratch, size_t, set->source_count),
           *order = BR_NEW(scratch, size_t, set->count);
    bool *drawn = BR_NEW(scratch, bool, set->count);
    if (br_arena_check(scratch, err))
        return err->status;
    if (users > set->count)
        return br_fail(err, BR_INPUT, "%zu users are wanted, but the data has %zu with a path",
                       users, set->count);
    for (size_t row = 0; row < set->count; row++)
        left[set->users[row].source]++;
    if (mix && share_users(set, users, mix, left, err))
        return err->status;
    br_rng rng = br_rng_stream(seed, "drawn users");
    br_rng_permutation(&rng, order, set->count);
    for (size_t i = 0; i < (users && !mix ? users : set->count); i++) {
        size_t *room = &left[set->users[order[i]].source];
        drawn[order[i]] = *room > 0;
        *room -= drawn[order[i]];
    }
    return br_channel_set_marked(set, drawn, true, out, err);
}

br_status br_channel_set_draw(const br_channel_set *set, size_t users, const double *mix,
                              uint64_t seed, br_channel_set **out, br_error *err)
{
    br_arena scratch = {0};
    const br_status status = draw(set, users, mix, seed, &scratch, out, err);
    br_arena_free(&scratch);
    return status;
}
