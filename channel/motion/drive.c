/* Each drive through a built-in scene is an episode, ray-traced at whatever time is asked for. The
 * tracer keeps positions in single precision, which leaves about 0.01 rad of rounding in a path's
 * phase at 60 GHz. The crowd's room has double precision. */
#include "channel/motion/kinds.h"
#include "channel/scenes/kinds.h"

#define SCALE_SAMPLES 101 /* instants of a drive, whose strongest rays set its scale */

static size_t first_drive(const br_source *source)
{
    return source->first / source->info.scene->steps;
}

static size_t count(const br_source *source)
{
    return (source->end - 1) / source->info.scene->steps + 1 - first_drive(source);
}

static br_moving_rays *rays_at(const br_episode *self, double time_s, br_moving_rays *now)
{
    const br_source *source = self->source;
    br_traced_ray traced[BR_MAX_PATHS];
    now->count = br_scene_rays(source->info.scene, self->index, time_s / self->usual_s,
                               source->info.carrier, source->options.paths, traced);
    for (size_t i = 0; i < now->count; i++) {
        now->rays[i] = br_ray_from_traced(source, &traced[i]);
        now->dopplers[i] = traced[i].doppler;
    }
    return now;
}

static br_status begin(br_episode *self, br_error *err)
{
    (void)err;
    const br_source *source = self->source;
    br_snapshot end;
    self->index += first_drive(source);
    br_scene_snapshot_at(source->info.scene, self->index, 1, &end);
    self->usual_s = end.user.time;
    if (source->info.scene->kind == &br_crowd_scene) /* endless, and with a scale of its own */
        return BR_OK;
    self->longest_s = self->usual_s;
    float strongest[SCALE_SAMPLES];
    for (size_t i = 0; i < SCALE_SAMPLES; i++) {
        br_moving_rays now;
        rays_at(self, self->usual_s * (double)i / (SCALE_SAMPLES - 1), &now);
        strongest[i] = (float)br_strongest_amplitude(now.rays, now.count);
    }
    self->scale = br_scale_of_median(strongest, SCALE_SAMPLES);
    return BR_OK;
}

static void paths(const br_episode *self, double time_s, br_paths *out)
{
    br_moving_rays now;
    br_moving_paths(self, rays_at(self, time_s, &now), out);
}

static void channel(const br_episode *self, double time_s, br_cf *out)
{
    br_moving_rays now;
    br_moving_channel(self, rays_at(self, time_s, &now), out);
}

const br_motion_kind br_drive_motion = {count, begin, paths, channel};
