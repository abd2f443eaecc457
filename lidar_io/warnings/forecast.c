#include "lidar_io/warnings/forecast.h"

#include <string.h>

#define STEP_S 0.01
#define SLOWEST 0.3     /* m/s; anything slower is taken for furniture */
#define MARGIN 0.04     /* m beside an object, for the error of its place */
#define TALLEST 2.0     /* m; a path above this passes over people */
#define LEAST_ASIDE 0.3 /* m from a wall; an end that is nearer has no other path off it */

/* Straight from corner to corner. */
typedef struct {
    br_cd corners[3];
    size_t legs;       /* 0 if there is no such path */
    double heights[2]; /* m, of the station and the user */
} route;

void br_forecaster_reset(br_forecaster *self, const double station[3], const double offset[3])
{
    memcpy(self->station, station, sizeof self->station);
    self->offset = offset[0] + I * offset[1];
    self->objects.count = 0;
    self->has_user = false;
}

/* `wall` is NULL for the direct path. */
static route path_to(const br_forecaster *self, br_cd user, const br_wall *wall)
{
    const br_cd station = self->station[0] + I * self->station[1];
    route way = {{station, user, user}, 1, {self->station[2], self->user.z}};
    if (!wall)
        return way;
    const br_cd from = (station - wall->from) * conj(wall->along),
                to = (user - wall->from) * conj(wall->along);
    const double at = creal(from) + creal(to - from) * cimag(from) / cimag(from + to);
    const bool reflects = cimag(from) * cimag(to) > 0 &&
                          fmin(fabs(cimag(from)), fabs(cimag(to))) > LEAST_ASIDE && at >= 0 &&
                          at <= wall->length;
    way.corners[1] = wall->from + at * wall->along;
    way.legs = reflects ? 2 : 0;
    return way;
}

static bool stands_in(const route *way, br_cd object)
{
    const double lengths[] = {cabs(way->corners[1] - way->corners[0]),
                              cabs(way->corners[2] - way->corners[1])};
    for (size_t leg = 0; leg < way->legs; leg++) {
        const br_cd seen = (object - way->corners[leg]) *
                           conj(way->corners[leg + 1] - way->corners[leg]) / lengths[leg];
        const double part = ((double)leg * lengths[0] + creal(seen)) / (lengths[0] + lengths[1]);
        if (creal(seen) > 0 && creal(seen) < lengths[leg] &&
            fabs(cimag(seen)) < BR_OBJECT_RADIUS + MARGIN &&
            !(way->heights[0] + part * (way->heights[1] - way->heights[0]) > TALLEST))
            return true;
    }
    return false;
}

static bool is_shaded(const br_forecaster *self, const route *way, double ahead_s)
{
    for (size_t i = 0; i < self->objects.count; i++) {
        const br_object *object = &self->objects.objects[i];
        if (object->sightings >= 2 && cabs(object->velocity) > SLOWEST &&
            stands_in(way, object->at + object->velocity * ahead_s))
            return true;
    }
    return false;
}

static void follow_path(const br_forecaster *self, br_cd velocity, const br_wall *wall,
                        br_crossings *out)
{
    bool before = false;
    for (size_t step = 0; (double)step * STEP_S < BR_FORECAST_S; step++) {
        const double ahead_s = (double)step * STEP_S, time_s = self->objects.time_s + ahead_s;
        const route way =
            path_to(self, (self->user.x + I * self->user.y) + velocity * ahead_s, wall);
        const bool shaded = is_shaded(self, &way, ahead_s);
        if (shaded && !before && out->count == BR_MAX_CROSSINGS)
            return;
        if (shaded && !before)
            out->items[out->count++] = (br_port_warning){
                .start_s = time_s,
                .azimuth =
                    remainder(carg(way.corners[1] - way.corners[0]) - self->heading, 2 * BR_PI),
                .bounces = way.legs - 1};
        if (shaded)
            out->items[out->count - 1].end_s = time_s + STEP_S;
        before = shaded;
    }
}

void br_forecaster_take(br_forecaster *self, const br_view *view, double time_s, br_crossings *out)
{
    const br_cd user = view->scan_pose.x + I * view->scan_pose.y;
    const double elapsed_s = time_s - self->objects.time_s;
    const br_cd velocity = self->has_user && elapsed_s > 0
                               ? (user - (self->user.x + I * self->user.y)) / elapsed_s
                               : 0;
    self->user = view->scan_pose;
    self->has_user = true;
    br_outline_draw(&self->outline, user + self->offset * cexp(I * view->scan_pose.heading),
                    view->obstacles, view->obstacle_count);
    br_objects_update(&self->objects, &self->outline, time_s);
    out->count = 0;
    follow_path(self, velocity, NULL, out);
    for (size_t i = 0; i < self->outline.wall_count; i++)
        follow_path(self, velocity, &self->outline.walls[i], out);
}
