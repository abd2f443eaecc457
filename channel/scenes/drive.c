#include "channel/scenes/drive.h"

#include "channel/scenes/tracer.h"
#include "channel/synthesis.h"
#include "channel/wavefront.h"

static void pose_at(const br_scenario *scenario, double time_s, br_snapshot *world)
{
    const br_scene_drive *self = (const br_scene_drive *)scenario;
    const double progress = br_clamp(time_s / self->duration_s, 0, 1);
    br_scene_snapshot_at(scenario->scene, self->number, progress, world);
}

static br_status paths_at(const br_scenario *scenario, double time_s, br_paths *paths,
                          size_t *episode, br_error *err)
{
    const br_scene_drive *self = (const br_scene_drive *)scenario;
    const br_source *source = self->source;
    if (!(time_s >= 0 && time_s <= self->duration_s))
        return br_fail(err, BR_INPUT, "%s: drive %zu lasts %g s, so it has no time %g s",
                       source->info.name, self->number, self->duration_s, time_s);
    *episode = 0;
    if (!paths)
        return BR_OK;
    br_snapshot world;
    br_traced_ray traced[BR_MAX_PATHS];
    br_ray rays[BR_MAX_PATHS];
    double dopplers[BR_MAX_PATHS];
    pose_at(scenario, time_s, &world);
    const size_t count = br_trace(&world, scenario->scene->station, source->info.carrier,
                                  source->options.paths, traced);
    for (size_t i = 0; i < count; i++) {
        rays[i] = br_ray_from_traced(source, &traced[i]);
        dopplers[i] = traced[i].doppler;
    }
    br_rays_paths(source, rays, dopplers, count, &scenario->shape, paths);
    br_paths_normalise(paths);
    return BR_OK;
}

br_status br_scene_drive_init(const br_source *source, size_t number, const br_link_shape *shape,
                              br_scene_drive *self, br_error *err)
{
    static const br_scenario_ops ops = {paths_at, pose_at};
    const br_scene *scene = source->info.scene;
    if (!scene)
        return br_fail(err, BR_INPUT, "%s: only a built-in scene has drives", source->info.name);
    br_snapshot end;
    br_scene_snapshot_at(scene, number, 1, &end);
    const size_t paths = source->options.paths * br_squint_of(source, shape).count;
    *self = (br_scene_drive){{&ops, *shape, paths, scene}, source, number, end.user.time};
    return br_source_check_link(source, shape, err);
}
