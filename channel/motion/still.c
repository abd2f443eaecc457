/* A source without time: each user is an episode, whose channel holds still. */
#include <string.h>

#include "base/vector.h"
#include "channel/motion/kinds.h"
#include "channel/synthesis.h"

static size_t count(const br_source *source)
{
    return source->info.users;
}

static br_status begin(br_episode *self, br_error *err)
{
    (void)err;
    const br_source *source = self->source;
    const br_entry *entry = &source->entries[self->index];
    double amplitude = source->matrix.data
                           ? br_matrix_amplitude(source, entry->first)
                           : br_strongest_amplitude(source->rays + entry->first, entry->count);
    self->scale = br_scale_of_median(&amplitude, 1);
    return BR_OK;
}

static br_moving_rays *rays_of(const br_episode *self, br_moving_rays *now)
{
    const br_entry *entry = &self->source->entries[self->index];
    now->count = entry->count;
    for (size_t i = 0; i < entry->count; i++) {
        now->rays[i] = self->source->rays[entry->first + i];
        now->dopplers[i] = 0;
    }
    return now;
}

static void paths(const br_episode *self, double time_s, br_paths *out)
{
    (void)time_s;
    const br_source *source = self->source;
    br_moving_rays now;
    if (!source->matrix.data) {
        br_moving_paths(self, rays_of(self, &now), out);
        return;
    }
    br_matrix_paths(source, &source->entries[self->index], out);
    br_scale(out->gains, out->gains, (float)self->scale, out->count * source->info.elements);
    memset(out->dopplers, 0, out->count * sizeof *out->dopplers);
}

static void channel(const br_episode *self, double time_s, br_cf *out)
{
    (void)time_s;
    const br_source *source = self->source;
    br_moving_rays now;
    if (!source->matrix.data) {
        br_moving_channel(self, rays_of(self, &now), out);
        return;
    }
    memset(out, 0, source->info.elements * sizeof *out);
    br_matrix_add_carrier(source, source->entries[self->index].first, (float)self->scale, out);
}

const br_motion_kind br_still_motion = {count, begin, paths, channel};
