#include "channel/episodes.h"

#include "base/stats.h"
#include "channel/motion/kinds.h"
#include "channel/synthesis.h"

br_status br_episodes_open(const char *name, const br_source_options *options, uint64_t seed,
                           br_source **out, br_error *err)
{
    br_source_options wanted = options ? *options : (br_source_options){0};
    wanted.over_time = true;
    wanted.seed = seed;
    return br_source_open(name, &wanted, out, err);
}

static const br_motion_kind *kind_of(const br_source *source)
{
    return source->motion ? source->motion : &br_trace_motion;
}

size_t br_episode_count(const br_source *source)
{
    return kind_of(source)->count(source);
}

static br_status paths_at(const br_scenario *scenario, double time_s, br_paths *paths,
                          size_t *episode, br_error *err)
{
    const br_episode *self = (const br_episode *)scenario;
    if (!(time_s >= 0 && time_s <= self->longest_s && isfinite(time_s)))
        return br_fail(err, BR_INPUT, "%s: the episode lasts %g s, so it has no time %g s",
                       self->source->info.name, self->longest_s, time_s);
    *episode = 0;
    if (paths) {
        self->kind->paths(self, time_s, paths);
        paths->power = 1;
    }
    return BR_OK;
}

static void pose_at(const br_scenario *scenario, double time_s, br_snapshot *world)
{
    const br_episode *self = (const br_episode *)scenario;
    br_scene_snapshot_at(scenario->scene, self->index,
                         br_clamp(time_s, 0, self->longest_s) / self->usual_s, world);
}

br_status br_episode_init(const br_source *source, size_t number, const br_link_shape *shape,
                          br_episode *self, br_error *err)
{
    static const br_scenario_ops ops = {paths_at, pose_at};
    *self = (br_episode){.scenario = {&ops, *shape, source->info.max_paths, source->info.scene},
                         .usual_s = BR_USUAL_EPISODE_S,
                         .longest_s = INFINITY,
                         .kind = kind_of(source),
                         .source = source,
                         .index = number % br_episode_count(source),
                         .scale = 1};
    if (br_source_check_link(source, shape, err))
        return err->status;
    return self->kind->begin(self, err);
}

void br_episode_channel(const br_episode *self, double time_s, br_cf *channel)
{
    self->kind->channel(self, br_clamp(time_s, 0, self->longest_s), channel);
}

static void apply_scale(const br_episode *self, br_moving_rays *now)
{
    for (size_t i = 0; i < now->count; i++)
        now->rays[i].gain *= (float)self->scale;
}

void br_moving_paths(const br_episode *self, br_moving_rays *now, br_paths *paths)
{
    apply_scale(self, now);
    br_rays_paths(self->source, now->rays, now->dopplers, now->count, &self->scenario.shape, paths);
}

void br_moving_channel(const br_episode *self, br_moving_rays *now, br_cf *channel)
{
    apply_scale(self, now);
    br_rays_channel(self->source, now->rays, now->count, &self->scenario.shape, channel);
}

double br_strongest_amplitude(const br_ray *rays, size_t count)
{
    double energy = 0;
    for (size_t i = 0; i < count; i++)
        energy = fmax(energy, br_energy_wide(&rays[i].gain, 1));
    return sqrt(energy);
}

double br_scale_of_median(float *amplitudes, size_t count)
{
    size_t heard = 0;
    for (size_t i = 0; i < count; i++)
        if (amplitudes[i] != 0)
            amplitudes[heard++] = amplitudes[i];
    return heard ? 1 / br_median(amplitudes, heard) : 1;
}
