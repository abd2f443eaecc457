#include "channel/scenes/scene.h"

#include <string.h>

#include "channel/scenes/kinds.h"
#include "channel/scenes/tracer.h"

/* A drive's first draw, `offset` (0..1), says where between its steps the users lie. */
static br_rng drive_rng(const br_scene *scene, size_t drive, double *offset)
{
    br_rng rng = br_rng_fork(br_rng_stream(scene->seed, "drives"), drive);
    *offset = br_rng_uniform(&rng);
    return rng;
}

void br_scene_snapshot_at(const br_scene *scene, size_t drive, double progress, br_snapshot *out)
{
    br_rng rng = drive_rng(scene, drive, &(double){0});
    memcpy(out->boxes, scene->fixed, scene->fixed_count * sizeof *out->boxes);
    out->count = scene->fixed_count;
    out->own = SIZE_MAX;
    out->user = br_plain_user(0, 1);
    out->user.drive = (uint32_t)drive;
    scene->kind->move(scene, &rng, progress, out);
}

static double progress_of(const br_scene *scene, size_t index)
{
    double offset;
    drive_rng(scene, index / scene->steps, &offset);
    return ((double)(index % scene->steps) + offset) / (double)scene->steps;
}

void br_scene_snapshot(const br_scene *scene, size_t index, br_snapshot *out)
{
    br_scene_snapshot_at(scene, index / scene->steps, progress_of(scene, index), out);
    out->user.index = index;
}

size_t br_scene_rays(const br_scene *scene, size_t drive, double progress, double carrier,
                     size_t limit, br_traced_ray *rays)
{
    if (scene->kind->trace) {
        br_rng rng = drive_rng(scene, drive, &(double){0});
        return scene->kind->trace(scene, &rng, progress, carrier, limit, rays);
    }
    br_snapshot world;
    br_scene_snapshot_at(scene, drive, progress, &world);
    return br_trace(&world, scene->station, carrier, limit, rays);
}

size_t br_scene_user_rays(const br_scene *scene, size_t index, double carrier, size_t limit,
                          br_snapshot *world, br_traced_ray *rays)
{
    br_scene_snapshot(scene, index, world);
    if (scene->kind->trace)
        return br_scene_rays(scene, index / scene->steps, progress_of(scene, index), carrier, limit,
                             rays);
    return br_trace(world, scene->station, carrier, limit, rays);
}
