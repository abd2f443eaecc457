#include "channel/scenes/tracer.h"

#include <string.h>

#define PERMITTIVITY 5.3       /* of concrete, for walls and the ground */
#define ROUGHNESS 0.8          /* amplitude left after a rough surface has scattered some */
#define VEHICLE_REFLECTION 0.5 /* metal, but curved */
#define VEHICLE_SHADOW 0.06    /* amplitude behind a vehicle: -24 dB */
#define WEAKEST_SHADOW 1e-3    /* so a ray passes two vehicles at most */
#define MARGIN 1e-6            /* keeps a ray from meeting the face that it bounces off */
#define MAX_BOUNCES 2

typedef struct {
    double at[3];
} point;

/* A plane at right angles to an axis. */
typedef struct {
    const br_box *box; /* NULL for the ground */
    size_t axis;
    double level, outwards;
} face;

typedef struct {
    const br_snapshot *world;
    point station, user;
    double wavelength;
    br_traced_ray *rays;
    size_t count, limit;
} tracer;

static bool is_before(const face *wall, point p)
{
    return (p.at[wall->axis] - wall->level) * wall->outwards > 0;
}

static point mirror(const face *wall, point p)
{
    p.at[wall->axis] = 2 * wall->level - p.at[wall->axis];
    return p;
}

static point difference(point to, point from)
{
    return (point){{to.at[0] - from.at[0], to.at[1] - from.at[1], to.at[2] - from.at[2]}};
}

static double length(point p)
{
    return sqrt(p.at[0] * p.at[0] + p.at[1] * p.at[1] + p.at[2] * p.at[2]);
}

static br_direction direction(point to, point from)
{
    const point way = difference(to, from);
    const double size = length(way);
    return (br_direction){way.at[0] / size, way.at[1] / size, way.at[2] / size};
}

/* Where the line from an image behind the face to `target` crosses it; false if it misses. */
static bool find_bounce(const face *wall, point image, point target, point *bounce)
{
    if (!is_before(wall, target))
        return false;
    const point way = difference(target, image);
    const double t = (wall->level - image.at[wall->axis]) / way.at[wall->axis];
    for (size_t axis = 0; axis < 3; axis++) {
        const double at = bounce->at[axis] = image.at[axis] + t * way.at[axis];
        if (wall->box && axis != wall->axis &&
            (at < wall->box->low[axis] || at > wall->box->high[axis]))
            return false;
    }
    return true;
}

/* Fresnel's coefficient for vertical polarisation. */
static double reflection(const face *wall, point way)
{
    if (wall->box && wall->box->vehicle)
        return -VEHICLE_REFLECTION;
    const double cosine = fabs(way.at[wall->axis]) / length(way);
    const double root = sqrt(PERMITTIVITY - 1 + cosine * cosine);
    const double incident = wall->box ? cosine : PERMITTIVITY * cosine;
    return ROUGHNESS * (incident - root) / (incident + root);
}

/* The share of the amplitude that gets from one point to the other. */
static double transmission(const br_snapshot *world, point from, point to)
{
    const point way = difference(to, from);
    for (size_t axis = 0; axis < 3; axis++)
        from.at[axis] += MARGIN * way.at[axis];
    double share = 1;
    for (size_t i = 0; i < world->count && share > 0; i++)
        if (br_box_entry(&world->boxes[i], from.at, way.at, 1 - 2 * MARGIN) < 1)
            share *= world->boxes[i].vehicle ? VEHICLE_SHADOW : 0;
    return share;
}

/* How fast a route gets shorter, in m/s: the user's velocity along the angle of arrival, plus that
 * of each moving reflector along the two legs that meet at it. */
static double closing_speed(const tracer *self, const face *const *walls, const point *route,
                            size_t bounces)
{
    static const float still[2];
    const float *from = still;
    double speed = 0;
    for (size_t i = 0; i <= bounces; i++) {
        const float *to = i == bounces    ? self->world->velocity
                          : walls[i]->box ? walls[i]->box->velocity
                                          : still;
        const point leg = difference(route[i + 1], route[i]);
        speed += ((from[0] - to[0]) * leg.at[0] + (from[1] - to[1]) * leg.at[1]) / length(leg);
        from = to;
    }
    return speed;
}

static void keep_if_strong(tracer *self, br_traced_ray ray)
{
    size_t at = self->count;
    while (at > 0 && cabs(self->rays[at - 1].amplitude) < cabs(ray.amplitude))
        at--;
    if (at == self->limit)
        return;
    self->count = br_min_size(self->count + 1, self->limit);
    memmove(&self->rays[at + 1], &self->rays[at], (self->count - 1 - at) * sizeof ray);
    self->rays[at] = ray;
}

/* Follows the ray that bounces off these faces in turn, if there is one. `images[i]` is the station
 * mirrored in the first i of them. */
static void follow(tracer *self, const face *const *walls, const point *images, size_t bounces)
{
    point route[MAX_BOUNCES + 2] = {self->station};
    route[bounces + 1] = self->user;
    for (size_t i = bounces; i > 0; i--)
        if (!find_bounce(walls[i - 1], images[i], route[i + 1], &route[i]))
            return;
    double shadow = 1, gain = 1;
    for (size_t i = 0; i <= bounces; i++) {
        shadow *= transmission(self->world, route[i], route[i + 1]);
        if (shadow < WEAKEST_SHADOW)
            return;
        if (i < bounces)
            gain *= reflection(walls[i], difference(route[i + 1], route[i]));
    }
    const double distance = length(difference(self->user, images[bounces]));
    const double phase = 2 * BR_PI * distance / self->wavelength;
    keep_if_strong(self,
                   (br_traced_ray){shadow * gain / (2 * phase) * cexp(-I * phase),
                                   distance / BR_LIGHT_SPEED, direction(route[1], self->station),
                                   direction(route[bounces], self->user),
                                   closing_speed(self, walls, route, bounces) / self->wavelength});
}

static size_t list_faces(const br_snapshot *world, bool vehicles, face *faces)
{
    size_t count = 0;
    for (const br_box *box = world->boxes; box < world->boxes + world->count; box++) {
        for (size_t axis = 0; axis < 2 && box->vehicle == vehicles; axis++) {
            faces[count++] = (face){box, axis, box->low[axis], -1};
            faces[count++] = (face){box, axis, box->high[axis], 1};
        }
    }
    return count;
}

size_t br_trace(br_snapshot *world, const double *station, double carrier, size_t limit,
                br_traced_ray *rays)
{
    const float *user = world->user.position;
    tracer self = {world,
                   {{station[0], station[1], station[2]}},
                   {{user[0], user[1], user[2]}},
                   BR_LIGHT_SPEED / carrier,
                   rays,
                   0,
                   limit};
    face faces[4 * BR_MAX_BOXES + 1];
    const size_t walls = list_faces(world, false, faces);
    size_t count = walls + list_faces(world, true, faces + walls);
    faces[count++] = (face){NULL, 2, 0, 1};

    const bool clear = transmission(world, self.station, self.user) == 1;
    world->user.sight = clear ? BR_SIGHT_CLEAR : BR_SIGHT_BLOCKED;
    point images[MAX_BOUNCES + 1] = {self.station};
    follow(&self, NULL, images, 0);
    for (size_t first = 0; first < count; first++) {
        const face *route[MAX_BOUNCES] = {&faces[first]};
        if (!is_before(route[0], images[0]))
            continue;
        images[1] = mirror(route[0], images[0]);
        follow(&self, route, images, 1);
        for (size_t second = 0; first < walls && second < walls; second++) {
            route[1] = &faces[second];
            if (!is_before(route[1], images[1]) || !is_before(route[1], self.user))
                continue;
            images[2] = mirror(route[1], images[1]);
            follow(&self, route, images, 2);
        }
    }
    return self.count;
}
