/* Rays have no identity in a file, so those of neighbouring steps are paired by their likeness. */
#include <stdlib.h>

#include "channel/motion/trace.h"
#include "channel/synthesis.h"

/* These count as much as a turn of the departure by one radian. */
#define DELAY_SCALE 30e-9 /* s */
#define GAIN_SCALE 20.0   /* dB */

br_status br_trace_take_step(br_source *source, br_error *err)
{
    return br_spec_number(&source->spec, "step", "s", 1e-9, 1e6, &source->step_s, err);
}

void br_trace_begin(br_source *source)
{
    source->info.stepped = true;
    source->options.keep_blocked |= source->options.over_time;
}

static double distance(const br_ray *a, const br_ray *b, double db_apart)
{
    const double x = a->forward - b->forward, y = a->at_station[0] - b->at_station[0],
                 z = a->at_station[1] - b->at_station[1];
    return sqrt(x * x + y * y + z * z) + fabs((double)a->delay - b->delay) / DELAY_SCALE +
           fabs(db_apart) / GAIN_SCALE;
}

/* Two rays are a pair if each is the other's nearest. */
static void pair_rays(br_source *source, const br_entry *before, const br_entry *after)
{
    const br_ray *early = source->rays + before->first, *late = source->rays + after->first;
    uint16_t *successors = source->successors + before->first, predecessors[BR_MAX_RAYS];
    double late_db[BR_MAX_RAYS], nearest[BR_MAX_RAYS];
    for (size_t j = 0; j < after->count; j++) {
        late_db[j] = br_db(br_energy_wide(&late[j].gain, 1));
        nearest[j] = INFINITY;
        predecessors[j] = BR_UNPAIRED;
    }
    for (size_t i = 0; i < before->count; i++) {
        const double db = br_db(br_energy_wide(&early[i].gain, 1));
        double least = INFINITY;
        successors[i] = BR_UNPAIRED;
        for (size_t j = 0; j < after->count; j++) {
            const double apart = distance(&early[i], &late[j], db - late_db[j]);
            if (apart < least)
                least = apart, successors[i] = (uint16_t)j;
            if (apart < nearest[j])
                nearest[j] = apart, predecessors[j] = (uint16_t)i;
        }
    }
    for (size_t i = 0; i < before->count; i++)
        if (successors[i] != BR_UNPAIRED && predecessors[successors[i]] != i)
            successors[i] = BR_UNPAIRED;
}

static int by_trace(const void *a, const void *b)
{
    const br_user *first = &((const br_entry *)a)->user, *second = &((const br_entry *)b)->user;
    if (first->station != second->station)
        return first->station < second->station ? -1 : 1;
    if (first->drive != second->drive)
        return first->drive < second->drive ? -1 : 1;
    return (first->step > second->step) - (first->step < second->step);
}

static bool follows(const br_user *before, const br_user *after)
{
    return before->station == after->station && before->drive == after->drive &&
           before->step + 1 == after->step;
}

br_status br_trace_link(br_source *source, br_error *err)
{
    const size_t users = source->info.users;
    const br_entry *entries = source->entries;
    source->traces = BR_NEW(&source->arena, br_trace_span, users);
    source->successors = BR_NEW(&source->arena, uint16_t, source->ray_count + 1);
    if (br_arena_check(&source->arena, err))
        return err->status;
    if (source->info.stepped)
        qsort(source->entries, users, sizeof *entries, by_trace);
    for (size_t first = 0, end = 1; first < users; first = end++) {
        size_t heard = entries[first].count;
        for (; source->info.stepped && end < users &&
               follows(&entries[end - 1].user, &entries[end].user);
             end++) {
            heard += entries[end].count;
            if (!source->matrix.data)
                pair_rays(source, &entries[end - 1], &entries[end]);
        }
        if (heard)
            source->traces[source->trace_count++] = (br_trace_span){first, end - first};
    }
    if (!source->trace_count)
        return br_fail(err, BR_INPUT, "none of the users selected has a path at any time");
    if (source->info.stepped && source->step_s == 0 && users > 1)
        return br_fail(err, BR_INPUT, "does not say how long a step is; add it, as in step=100ms");
    if (!source->matrix.data &&
        source->info.stepped) /* between two steps, rays of both are there */
        source->info.max_paths *= 2;
    return BR_OK;
}
