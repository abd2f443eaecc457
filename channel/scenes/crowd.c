/* A flat room of 10 by 6 m with the base station in the middle of a short wall. The user walks a
 * circle and turns from side to side, while people pace across the room. It never ends. */
#include <stdlib.h>

#include "base/fast_math.h"
#include "channel/scenes/blockage.h"
#include "channel/scenes/kinds.h"

#define LENGTH 10.0
#define HALF_WIDTH 3.0
#define HEIGHT 3.0
#define ANTENNA_HEIGHT 1.2
#define UNIT_RANGE 5.0 /* m, at which a ray has amplitude 1 */
#define RADIUS 1.5     /* m, of the user's circle */
#define PACE 2.5       /* m to each side */
#define DRIVE_S 4.0    /* the time at a progress of 1 */
#define RAYS 8
#define LEGS 3 /* of a ray, at the most */

enum { LEFT, RIGHT, FAR, WALLS };

static const double body[] = {BR_PERSON_WIDTH, BR_PERSON_WIDTH, 1.8};

/* Each ray by the cell of the unfolded plane that holds the user's image: whether it lies behind
 * the far wall, and how many side walls to the left. */
static const struct {
    int far, left;
} images[RAYS] = {{0, 0}, {0, 1}, {0, -1}, {1, 0}, {0, 2}, {0, -2}, {1, 1}, {1, -1}};

/* Points and velocities in the plane are x + jy. */
typedef struct {
    br_cd at, velocity;
} walker;

typedef struct {
    walker user, people[BR_MAX_PEOPLE];
    size_t count;
    double yaw;           /* rad, of the user's array */
    double bounce[WALLS]; /* the factor on the amplitude */
} room;

static walker pace(br_rng *rng, double time_s)
{
    const double x = br_draw(rng, 1, 4), speed = br_draw(rng, 0.8, 1.6);
    const double total = br_draw(rng, 0, 4 * PACE) + speed * time_s;
    const double walked = total - 4 * PACE * floor(total / (4 * PACE));
    return (walker){x + I * (PACE - fabs(walked - 2 * PACE)),
                    I * (walked < 2 * PACE ? speed : -speed)};
}

/* The people are drawn last, so that their number changes nothing else. */
static void room_at(const br_crowd *crowd, br_rng *rng, double time_s, room *out)
{
    for (size_t wall = 0; wall < WALLS; wall++)
        out->bounce[wall] = -exp(-br_draw(rng, 5, 10) * (M_LN10 / 20));
    const double x = br_draw(rng, 6, 8), y = br_draw(rng, -1, 1);
    const double rate = (br_rng_below(rng, 2) ? 1 : -1) * crowd->speed / RADIUS;
    const br_cd spoke = RADIUS * cexp(I * (br_draw(rng, 0, 2 * BR_PI) + rate * time_s));
    out->user = (walker){x + I * y + spoke, I * rate * spoke};
    const double heading = br_draw(rng, -BR_PI, BR_PI), swings = 2 * BR_PI * br_draw(rng, 0.3, 1);
    out->yaw = heading + crowd->swing / swings * sin(br_draw(rng, 0, 2 * BR_PI) + swings * time_s);
    out->count = crowd->people;
    for (size_t i = 0; i < out->count; i++)
        out->people[i] = pace(rng, time_s);
}

/* A vector as it is seen in another cell of the unfolded plane, and the same for a point. */
static br_cd mirrored(br_cd vector, int far, int left)
{
    return (far ? -creal(vector) : creal(vector)) + I * (left % 2 ? -cimag(vector) : cimag(vector));
}

static br_cd image_of(br_cd point, int far, int left)
{
    return mirrored(point, far, left) + 2 * LENGTH * far + I * (2 * HALF_WIDTH * left);
}

/* The people beside the legs of all rays, as br_knife_edges() takes them. */
enum { MOST_SCREENS = RAYS * LEGS * BR_MAX_PEOPLE };
typedef struct {
    size_t count;
    float before[MOST_SCREENS], after[MOST_SCREENS], aside[MOST_SCREENS], factors[MOST_SCREENS];
} screens;

/* Follows the unfolded ray from cell to cell. In each it has one leg, beside the people's images.
 */
static void find_screens(const room *now, size_t ray, br_cd way, double length, screens *found)
{
    const int side = images[ray].left < 0 ? -1 : 1;
    size_t count = found->count;
    double from = 0;
    for (int leg = 0, far = 0, left = 0; leg < LEGS && from < length; leg++) {
        const double to_far = far < images[ray].far ? LENGTH / creal(way) : length;
        const double to_side =
            left != images[ray].left ? (2 * left + side) * HALF_WIDTH / cimag(way) : length;
        const double to = to_far < to_side ? to_far : to_side;
        for (size_t i = 0; i < now->count; i++) {
            const br_cd seen = image_of(now->people[i].at, far, left) * conj(way);
            found->before[count] = (float)creal(seen);
            found->after[count] = (float)(length - creal(seen));
            found->aside[count] = (float)cimag(seen);
            count += creal(seen) > from && creal(seen) < to;
        }
        from = to;
        far += to_far <= to_side;
        left += to_far <= to_side ? 0 : side;
    }
    found->count = count;
}

static double reflection(const room *now, size_t ray)
{
    const int left = images[ray].left;
    return (left > 0 || left == -2 ? now->bounce[LEFT] : 1) *
           (left < 0 || left == 2 ? now->bounce[RIGHT] : 1) *
           (images[ray].far ? now->bounce[FAR] : 1);
}

/* `facing` is the direction of the user's array. The ray's people are added to `found`. */
static br_traced_ray trace_ray(const room *now, size_t ray, br_cd facing, double wavelength,
                               screens *found)
{
    const int far = images[ray].far, left = images[ray].left;
    const br_cd image = image_of(now->user.at, far, left);
    const double length = sqrt(creal(image * conj(image))), cycles = length / wavelength;
    const br_cd way = image * (1 / length), back = -mirrored(way, far, left);
    const br_cd arrival = back * conj(facing);
    float cosine, sine;
    br_fast_sincos((float)(nearbyint(cycles) - cycles), &cosine, &sine);
    find_screens(now, ray, way, length, found);
    return (br_traced_ray){.amplitude = UNIT_RANGE * (1 / length) * reflection(now, ray) *
                                        br_complex(cosine, sine),
                           .delay = length * (1 / BR_LIGHT_SPEED),
                           .departure = {creal(way), cimag(way), 0},
                           .arrival = {creal(arrival), cimag(arrival), 0},
                           .doppler = creal(now->user.velocity * conj(back)) * (1 / wavelength)};
}

/* The rays keep their order, the direct one first, so that a limit never swaps one for another. */
BR_VECTORIZED static size_t trace(const br_scene *scene, br_rng *rng, double progress,
                                  double carrier, size_t limit, br_traced_ray *rays)
{
    room now;
    screens found;
    size_t ends[RAYS];
    room_at(&scene->crowd, rng, progress * DRIVE_S, &now);
    const size_t count = br_min_size(limit, RAYS);
    const double wavelength = BR_LIGHT_SPEED / carrier;
    const br_cd facing = cos(now.yaw) + I * sin(now.yaw);
    found.count = 0;
    for (size_t ray = 0; ray < count; ray++) {
        rays[ray] = trace_ray(&now, ray, facing, wavelength, &found);
        ends[ray] = found.count;
    }
    br_knife_edges(found.before, found.after, found.aside, found.count, wavelength, found.factors);
    for (size_t ray = 0, i = 0; ray < count; ray++)
        for (; i < ends[ray]; i++)
            rays[ray].amplitude *= found.factors[i];
    return count;
}

static void build(br_scene *scene, size_t layout, br_rng *rng)
{
    (void)layout, (void)rng;
    const double thickness = 0.2, across[] = {thickness, 2 * HALF_WIDTH, HEIGHT},
                 along[] = {LENGTH, thickness, HEIGHT};
    scene->fixed[LEFT] = br_box_at(LENGTH / 2, HALF_WIDTH + thickness / 2, along, false);
    scene->fixed[RIGHT] = br_box_at(LENGTH / 2, -HALF_WIDTH - thickness / 2, along, false);
    scene->fixed[FAR] = br_box_at(LENGTH + thickness / 2, 0, across, false);
    scene->fixed_count = WALLS;
    scene->station[2] = ANTENNA_HEIGHT;
    scene->site_low[1] = -HALF_WIDTH;
    scene->site_high[0] = LENGTH;
    scene->site_high[1] = HALF_WIDTH;
}

static bool on_direct_ray(const room *now, br_cd person)
{
    const double length = cabs(now->user.at);
    const br_cd seen = person * conj(now->user.at) / length;
    return creal(seen) < length && fabs(cimag(seen)) < BR_PERSON_WIDTH / 2;
}

static void move(const br_scene *scene, br_rng *rng, double progress, br_snapshot *out)
{
    room now;
    room_at(&scene->crowd, rng, progress * DRIVE_S, &now);
    out->user.sight = BR_SIGHT_CLEAR;
    for (const walker *person = now.people; person < now.people + now.count; person++) {
        br_box *box = &out->boxes[out->count++];
        *box = br_box_at(creal(person->at), cimag(person->at), body, true);
        box->velocity[1] = (float)cimag(person->velocity);
        if (on_direct_ray(&now, person->at))
            out->user.sight = BR_SIGHT_BLOCKED;
    }
    out->user.position[0] = (float)creal(now.user.at);
    out->user.position[1] = (float)cimag(now.user.at);
    out->user.position[2] = (float)ANTENNA_HEIGHT;
    out->velocity[0] = (float)creal(now.user.velocity);
    out->velocity[1] = (float)cimag(now.user.velocity);
    out->user.time = (float)(progress * DRIVE_S);
    out->user.heading = (float)remainder(now.yaw, 2 * BR_PI);
}

static br_status take_options(br_scene *scene, br_spec *spec, br_error *err)
{
    br_crowd *crowd = &scene->crowd;
    double swing = 180;
    *crowd = (br_crowd){.people = 3, .speed = 1.2};
    if (br_spec_size(spec, "people", 0, BR_MAX_PEOPLE, &crowd->people, err) ||
        br_spec_number(spec, "swing", "deg/s", 0, 3600, &swing, err) ||
        br_spec_number(spec, "speed", "m/s", 0, 100, &crowd->speed, err))
        return err->status;
    crowd->swing = br_radians(swing);
    return BR_OK;
}

const br_scene_kind br_crowd_scene = {.name = "crowd",
                                      .description = "built-in room with pedestrians",
                                      .take_options = take_options,
                                      .build = build,
                                      .move = move,
                                      .trace = trace};
