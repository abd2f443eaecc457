#include "channel/walk.h"

#include "base/rng.h"
#include "channel/synthesis.h"

static br_status paths_at(const br_scenario *scenario, double time_s, br_paths *paths,
                          size_t *episode, br_error *err)
{
    const br_walk *self = (const br_walk *)scenario;
    if (!(time_s >= 0 && isfinite(time_s)))
        return br_fail(err, BR_INPUT, "the scenario has no time %g s", time_s);
    *episode = 0;
    if (!paths)
        return BR_OK;
    const br_entry *entry = &self->source->entries[self->user];
    br_ray rays[BR_MAX_RAYS];
    double dopplers[BR_MAX_RAYS];
    for (size_t i = 0; i < entry->count; i++) {
        rays[i] = self->source->rays[entry->first + i];
        dopplers[i] = self->velocity[0] * rays[i].ahead + self->velocity[1] * rays[i].at_user[0];
        rays[i].gain *= br_phasor(2 * BR_PI * dopplers[i] * time_s);
    }
    br_rays_paths(self->source, rays, dopplers, entry->count, &scenario->shape, paths);
    br_paths_normalise(paths);
    return BR_OK;
}

br_status br_walk_check(const br_source *source, br_error *err)
{
    if (source->matrix.data || source->lacks_arrivals)
        return br_fail(err, BR_INPUT, "%s: has no arrival angles, which a moving user needs",
                       source->info.name);
    return BR_OK;
}

br_walk br_walk_of(const br_source *source, size_t user, const br_link_shape *shape, double speed,
                   uint64_t seed)
{
    static const br_scenario_ops ops = {paths_at, NULL};
    const br_user *who = br_source_user(source, user);
    br_rng rng = br_rng_fork(br_rng_stream(seed, "heading"), who->index);
    const double heading = source->info.scene ? who->heading : 2 * BR_PI * br_rng_uniform(&rng);
    return (br_walk){{&ops, *shape, source->info.max_paths, NULL},
                     source,
                     user,
                     {speed * cos(heading), speed * sin(heading)}};
}
