/* Twelve buildings on a 4 x 4 grid, around a square with kiosks. The base station is on a mast at
 * the square's edge, 10 m up. Users walk across the square and along the streets. */
#include "channel/scenes/kinds.h"

#define CELLS 4
#define PITCH 36.0      /* m from one street's middle to the next */
#define HALF_STREET 6.0 /* m, at the least */
#define SQUARE_LOW (PITCH + 8)
#define SQUARE_HIGH (3 * PITCH)
#define KIOSKS 7
#define MAX_TRIES 100

static bool in_square(size_t cell)
{
    return cell == 1 || cell == 2;
}

static void build(br_scene *scene, size_t layout, br_rng *rng)
{
    for (size_t cell = 0; cell < CELLS * CELLS; cell++) {
        const size_t place[] = {cell % CELLS, cell / CELLS};
        if (in_square(place[0]) && in_square(place[1]))
            continue;
        br_box *building = &scene->fixed[scene->fixed_count++];
        for (size_t axis = 0; axis < 2; axis++) {
            const double corner = PITCH * (double)place[axis];
            building->low[axis] = corner + HALF_STREET + br_draw(rng, 0, 3);
            building->high[axis] = corner + PITCH - HALF_STREET - br_draw(rng, 0, 3);
        }
        building->high[2] = br_draw(rng, 12, 35);
    }
    for (size_t i = 0; i < KIOSKS; i++) {
        double size[3], centre[2];
        for (size_t axis = 0; axis < 3; axis++)
            size[axis] = br_draw(rng, 3, 7);
        for (size_t axis = 0; axis < 2; axis++)
            centre[axis] = br_draw(rng, SQUARE_LOW + 6, SQUARE_HIGH - 10);
        scene->fixed[scene->fixed_count++] = br_box_at(centre[0], centre[1], size, false);
    }
    scene->station[0] = PITCH + 4;
    scene->station[1] = 2 * PITCH + (layout ? br_draw(rng, -25, 25) : -5);
    scene->station[2] = 10;
    scene->site_high[0] = scene->site_high[1] = CELLS * PITCH;
}

static bool is_free(const br_scene *scene, const double *start, const double *way)
{
    for (size_t i = 0; i < scene->fixed_count; i++)
        if (br_box_entry(&scene->fixed[i], start, way, 1) <= 1)
            return false;
    return true;
}

static void draw_square_walk(br_rng *rng, double *start, double *way)
{
    for (size_t axis = 0; axis < 2; axis++) {
        start[axis] = br_draw(rng, PITCH, SQUARE_HIGH);
        way[axis] = br_draw(rng, PITCH, SQUARE_HIGH) - start[axis];
    }
}

static void draw_street_walk(br_rng *rng, double *start, double *way)
{
    const size_t along = br_rng_below(rng, 2);
    const double street = PITCH * (double)(1 + br_rng_below(rng, CELLS - 1));
    start[!along] = street + br_draw(rng, 1 - HALF_STREET, HALF_STREET - 1);
    way[!along] = 0;
    const double length = br_draw(rng, 50, 90), low = br_draw(rng, 0, CELLS * PITCH - length);
    const bool forwards = br_rng_below(rng, 2);
    start[along] = forwards ? low : low + length;
    way[along] = forwards ? length : -length;
}

static void move(const br_scene *scene, br_rng *rng, double progress, br_snapshot *out)
{
    double start[3] = {0, 0, br_draw(rng, 1.2, 1.8)}, way[3] = {0};
    const bool across_square = br_rng_uniform(rng) < 0.4;
    for (size_t i = 0; i < MAX_TRIES; i++) {
        (across_square ? draw_square_walk : draw_street_walk)(rng, start, way);
        if (hypot(way[0], way[1]) > 30 && is_free(scene, start, way))
            break;
    }
    for (size_t axis = 0; axis < 3; axis++)
        out->user.position[axis] = (float)(start[axis] + progress * way[axis]);
    const double length = hypot(way[0], way[1]), speed = br_draw(rng, 1, 1.8);
    for (size_t axis = 0; axis < 2; axis++)
        out->velocity[axis] = (float)(speed * way[axis] / length);
    out->user.time = (float)(progress * length / speed);
    out->user.heading = (float)atan2(way[1], way[0]);
}

const br_scene_kind br_block_scene = {
    .name = "block", .description = "built-in block scene", .build = build, .move = move};
