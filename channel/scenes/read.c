/* Opens `scene:NAME` as a source: builds the scene, and traces the rays of each user. */
#include <strings.h>

#include "channel/motion/kinds.h"
#include "channel/readers.h"
#include "channel/scenes/kinds.h"

#define DEFAULT_USERS 4000
#define MAX_USERS 10000000

static const br_scene_kind *const kinds[] = {&br_street_scene, &br_block_scene, &br_crowd_scene};

/* `drives=` and `users=` are other ways to write a range. */
static br_status take_range(br_source *source, size_t steps, br_error *err)
{
    br_spec *spec = &source->spec;
    size_t users = DEFAULT_USERS, first = 0, end = UINT32_MAX;
    if (br_spec_size(spec, "users", 1, MAX_USERS, &users, err) ||
        br_spec_range(spec, "drives", &first, &end, err))
        return err->status;
    if (br_spec_text(spec, "drives")) {
        if (br_spec_text(spec, "range"))
            return br_fail(err, BR_INPUT, "give drives= or range=, not both");
        source->first = br_min_size(first, UINT32_MAX) * steps;
        source->end = end == UINT32_MAX ? SIZE_MAX : br_min_size(end, UINT32_MAX) * steps;
    }
    if (source->end != SIZE_MAX && br_spec_text(spec, "users"))
        return br_fail(err, BR_INPUT, "give users= or the end of a range, not both");
    const bool endless =
        source->options.over_time && source->end == SIZE_MAX && !br_spec_text(spec, "users");
    if (source->end == SIZE_MAX)
        source->end = source->first + (endless ? UINT32_MAX * steps : users);
    if (source->first > UINT32_MAX || (!endless && source->end - source->first > MAX_USERS))
        return br_fail(err, BR_INPUT, "a scene gives at most %d of its first %u users at once",
                       MAX_USERS, UINT32_MAX);
    return BR_OK;
}

static br_status build(br_source *source, const char *name, br_scene *scene, br_error *err)
{
    for (size_t i = 0; i < BR_COUNT(kinds); i++)
        if (!strcasecmp(name, kinds[i]->name))
            scene->kind = kinds[i];
    if (!scene->kind)
        return br_fail(err, BR_INPUT,
                       "no such scene; there are scene:street, scene:block and scene:crowd");
    br_spec *spec = &source->spec;
    size_t layout = 0, seed = source->options.seed, station = 1;
    scene->steps = 50;
    source->info.carrier = 60e9;
    if ((scene->kind->take_options ? scene->kind->take_options(scene, spec, err)
                                   : br_spec_size(spec, "layout", 0, UINT32_MAX, &layout, err)) ||
        br_spec_size(spec, "seed", 0, SIZE_MAX, &seed, err) ||
        br_spec_size(spec, "steps", 1, 1000000, &scene->steps, err) ||
        br_spec_number(spec, "carrier", "Hz", 1e8, 1e12, &source->info.carrier, err) ||
        br_store_station(source, &station, err) || br_store_rotation(source, err) ||
        take_range(source, scene->steps, err) || br_spec_finish(spec, err))
        return err->status;
    if (station != 1 && station != BR_ALL_STATIONS)
        return br_fail(err, BR_INPUT, "a scene has only base station 1");
    scene->seed = seed;
    br_rng rng = br_rng_stream(layout, scene->kind->name);
    scene->kind->build(scene, layout, &rng);
    source->info.kind = scene->kind->description;
    source->info.scene = scene;
    return BR_OK;
}

br_status br_read_scene(br_source *source, const char *name, br_error *err)
{
    br_scene *scene = BR_NEW(&source->arena, br_scene, 1);
    if (!scene)
        return br_arena_check(&source->arena, err);
    if (build(source, name, scene, err))
        return err->status;
    if (source->options.over_time) { /* its rays are traced as it plays */
        source->convention.keeps_power = true;
        source->motion = &br_drive_motion;
        source->info.users = source->end - source->first;
        source->info.max_paths = source->options.paths;
        return BR_OK;
    }
    for (size_t index = source->first; index < source->end; index++) {
        br_snapshot world;
        br_traced_ray rays[BR_MAX_PATHS];
        const size_t count = br_scene_user_rays(scene, index, source->info.carrier,
                                                source->options.paths, &world, rays);
        if (br_store_rays(source, &world.user, rays, count, err))
            return err->status;
    }
    return BR_OK;
}
