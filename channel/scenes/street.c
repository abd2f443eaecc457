/* A street canyon 23 m wide and 250 m long, along y, with four lanes of cars, buses and trucks. The
 * base station is at the kerb, 4 m up. Traffic slows as it passes a crossing in the middle. */
#include "channel/scenes/kinds.h"

#define WIDTH 23.0
#define LENGTH 250.0
#define LANES 4
#define FIRST_LANE 6.25 /* m; its middle */
#define LANE_WIDTH 3.5
#define SLOW_ZONE 22.0   /* m from the crossing, where the speed has grown by sqrt(2) */
#define ANTENNA_RISE 0.1 /* m above the roof */

/* width, length, height */
static const double car[] = {1.8, 4.6, 1.6}, bus[] = {2.4, 9.0, 3.2}, truck[] = {2.5, 12.5, 4.3};

static void build_side(br_scene *scene, br_rng *rng, double edge, double outwards)
{
    double y = -br_draw(rng, 10, 30);
    while (y < LENGTH + 10) {
        const double length = br_draw(rng, 22, 48), setback = br_draw(rng, 0, 3);
        const double size[] = {20, length, br_draw(rng, 9, 40)};
        scene->fixed[scene->fixed_count++] =
            br_box_at(edge + outwards * (setback + size[0] / 2), y + length / 2, size, false);
        y += length + (br_rng_uniform(rng) < 0.3 ? br_draw(rng, 6, 14) : 1);
    }
}

static void build(br_scene *scene, size_t layout, br_rng *rng)
{
    build_side(scene, rng, 0, -1);
    build_side(scene, rng, WIDTH, 1);
    const double shift = br_draw(rng, 10, 25) * (layout % 2 ? 1 : -1);
    scene->station[0] = 2;
    scene->station[1] = LENGTH / 2 + (layout ? shift : 0);
    scene->station[2] = 4;
    scene->site_high[0] = WIDTH;
    scene->site_high[1] = LENGTH;
}

static const double *draw_vehicle(br_rng *rng, double share_of_cars)
{
    if (br_rng_uniform(rng) < share_of_cars)
        return car;
    return br_rng_uniform(rng) < 0.6 ? bus : truck;
}

/* A lane's vehicles move at one steady speed in a coordinate called the belt. This maps it to the
 * distance from the crossing, so that vehicles speed up and spread out away from it, and never
 * touch. */
static double along_road(double along_belt)
{
    return SLOW_ZONE * sinh(along_belt / SLOW_ZONE);
}

static double belt_reach(void)
{
    return SLOW_ZONE * asinh(LENGTH / 2 / SLOW_ZONE);
}

static double lane_direction(size_t lane)
{
    return lane < LANES / 2 ? -1 : 1;
}

static br_box place(size_t lane, double speed, double along_belt, const double *size, br_rng *rng)
{
    br_box box = br_box_at(FIRST_LANE + LANE_WIDTH * (double)lane + br_draw(rng, -0.4, 0.4),
                           LENGTH / 2 + lane_direction(lane) * along_road(along_belt), size, true);
    box.velocity[1] = (float)(lane_direction(lane) * speed * cosh(along_belt / SLOW_ZONE));
    return box;
}

/* Adds the vehicles ahead of (`way` = 1) or behind (-1) the end of another, at `from` on the belt.
 */
static void add_queue(size_t lane, double speed, double from, double way, br_rng rng,
                      br_snapshot *out)
{
    while (way * from < belt_reach()) {
        const double *size = draw_vehicle(&rng, 0.7);
        const double middle = from + way * (br_draw(&rng, 2, 16) + size[1] / 2);
        const br_box box = place(lane, speed, middle, size, &rng);
        if (fabs(middle) < belt_reach() && out->count < BR_MAX_BOXES)
            out->boxes[out->count++] = box;
        from = middle + way * size[1] / 2;
    }
}

static void move(const br_scene *scene, br_rng *rng, double progress, br_snapshot *out)
{
    (void)scene;
    double speeds[LANES]; /* m/s at the crossing */
    for (size_t lane = 0; lane < LANES; lane++)
        speeds[lane] = br_draw(rng, 2.5, 4);
    const size_t own_lane = br_rng_below(rng, LANES);
    const double *size = draw_vehicle(rng, 0.85);
    /* Most drives cover only the middle of the street: from its ends, all rays have nearly one
     * AoD. */
    const double reach = belt_reach() * br_draw(rng, 0.2, 1);
    const double time = progress * 2 * reach / speeds[own_lane];
    out->own = out->count++;
    const br_box *own = &out->boxes[out->own];
    for (size_t lane = 0; lane < LANES; lane++) {
        const double mark = speeds[lane] * time - reach;
        const double half_gap = lane == own_lane ? size[1] / 2 : 0;
        const double start = lane == own_lane ? mark : mark + br_draw(rng, 0, 60);
        if (lane == own_lane)
            out->boxes[out->own] = place(lane, speeds[lane], mark, size, rng);
        add_queue(lane, speeds[lane], start + half_gap, 1, br_rng_fork(*rng, 2 * lane), out);
        add_queue(lane, speeds[lane], start - half_gap, -1, br_rng_fork(*rng, 2 * lane + 1), out);
    }
    for (size_t axis = 0; axis < 2; axis++) {
        out->user.position[axis] = (float)((own->low[axis] + own->high[axis]) / 2);
        out->velocity[axis] = own->velocity[axis];
    }
    out->user.position[2] = (float)(own->high[2] + ANTENNA_RISE);
    out->user.time = (float)time;
    out->user.heading = (float)(lane_direction(own_lane) * BR_PI / 2);
}

const br_scene_kind br_street_scene = {
    .name = "street", .description = "built-in street scene", .build = build, .move = move};
