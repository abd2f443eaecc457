/* The interface that each built-in scene implements. */
#ifndef BR_CHANNEL_SCENES_KINDS_H
#define BR_CHANNEL_SCENES_KINDS_H

#include "channel/scenes/scene.h"
#include "channel/store.h"

typedef struct br_scene_kind {
    const char *name, *description;
    /* Places the station and what never moves. Any layout but 0 also shifts the station. */
    void (*build)(br_scene *scene, size_t layout, br_rng *rng);
    /* Places the user and the traffic, `progress` (0..1) of the way through the drive of `rng`. */
    void (*move)(const br_scene *scene, br_rng *rng, double progress, br_snapshot *out);
    /* For a scene with options of its own, which it has in place of `layout=`; else NULL. */
    br_status (*take_options)(br_scene *scene, br_spec *spec, br_error *err);
    /* For a scene that finds its own rays; with NULL, the tracer finds them among the boxes. */
    size_t (*trace)(const br_scene *scene, br_rng *rng, double progress, double carrier,
                    size_t limit, br_traced_ray *rays);
} br_scene_kind;

extern const br_scene_kind br_street_scene, br_block_scene, br_crowd_scene;

/* Gives up to `limit` rays at `progress` of the way through a drive, and returns how many. */
size_t br_scene_rays(const br_scene *scene, size_t drive, double progress, double carrier,
                     size_t limit, br_traced_ray *rays);

/* The same for a br_user's `index`, and that user's snapshot, with `sight` set. */
size_t br_scene_user_rays(const br_scene *scene, size_t index, double carrier, size_t limit,
                          br_snapshot *world, br_traced_ray *rays);

static inline double br_draw(br_rng *rng, double low, double high)
{
    return low + (high - low) * br_rng_uniform(rng);
}

/* A box on the ground, about a centre. */
static inline br_box br_box_at(double x, double y, const double *size, bool vehicle)
{
    return (br_box){{x - size[0] / 2, y - size[1] / 2, 0},
                    {x + size[0] / 2, y + size[1] / 2, size[2]},
                    .vehicle = vehicle};
}

#endif
