#include "lidar_io/warnings/objects.h"

#define REACH 0.6          /* m from where an object should be, to a spot that may be its own */
#define WIDEST 1.0         /* m, of an object */
#define FEWEST_POINTS 3    /* in a sighting */
#define ACCURACY 0.03      /* m, of a sighting of all of an object */
#define SWERVE 0.2         /* m/s by which a velocity wanders in a second */
#define BRISK 1.5          /* m/s, the doubt about a new object's velocity, or after a turn */
#define SURPRISE 3.0       /* deviations from the forecast that mean a turn */
#define LONGEST_HIDDEN 1.0 /* s */

/* Spots as the sensor sees them: along its line of sight to the first, and across it. */
typedef struct {
    br_cd way;
    double near, far, right, left;
    size_t points;
} sighting;

static void add_spot(sighting *self, const br_outline *scan, const br_spot *spot)
{
    const br_cd offset = spot->at - scan->sensor;
    if (!self->points)
        *self = (sighting){cexp(I * carg(offset)), INFINITY, -INFINITY, INFINITY, -INFINITY, 0};
    const br_cd seen = offset * conj(self->way);
    self->near = fmin(self->near, creal(seen));
    self->far = fmax(self->far, creal(seen));
    self->right = fmin(self->right, cimag(seen));
    self->left = fmax(self->left, cimag(seen));
    self->points += spot->points;
}

static double width_of(const sighting *seen)
{
    return seen->left - seen->right + BR_OUTLINE_CELL / 2; /* a spot is its cell's mean */
}

static bool is_object(const sighting *seen)
{
    return seen->points >= FEWEST_POINTS && width_of(seen) < WIDEST &&
           seen->far - seen->near < WIDEST;
}

/* Only the near side shows. */
static br_cd middle_of(const sighting *seen, const br_outline *scan)
{
    return scan->sensor +
           seen->way * (seen->near + BR_OBJECT_RADIUS + I * (seen->left + seen->right) / 2);
}

/* The middle of an object that is partly hidden, or joined to another, is less sure. */
static double variance_of(const sighting *seen)
{
    const double width = width_of(seen);
    const double odd =
        0.5 * fmax(0, fmax(2 * BR_OBJECT_RADIUS - width, width - 3 * BR_OBJECT_RADIUS));
    return ACCURACY * ACCURACY + odd * odd;
}

static void advance(br_object *object, double step_s)
{
    double *covariance = object->covariance;
    const double wander = SWERVE * SWERVE * step_s;
    object->at += object->velocity * step_s;
    covariance[0] += step_s * (2 * covariance[2] + step_s * (covariance[1] + wander / 3));
    covariance[2] += step_s * (covariance[1] + wander / 2);
    covariance[1] += wander;
}

static void correct(br_object *object, br_cd at, double variance, double time_s)
{
    double *covariance = object->covariance;
    const br_cd error = at - object->at;
    if (cabs(error) > SURPRISE * sqrt(covariance[0] + variance)) {
        const double since = time_s - object->seen_s;
        covariance[0] += BRISK * BRISK * since * since;
        covariance[2] += BRISK * BRISK * since;
        covariance[1] += BRISK * BRISK;
    }
    const double total = covariance[0] + variance;
    object->at += covariance[0] / total * error;
    object->velocity += covariance[2] / total * error;
    covariance[1] -= covariance[2] * covariance[2] / total;
    covariance[2] *= variance / total;
    covariance[0] *= variance / total;
    object->sightings++;
    object->seen_s = time_s;
}

/* The object that is nearest to a spot, or `count` if none is within reach. */
static size_t owner_of(const br_objects *self, const br_spot *spot)
{
    size_t owner = self->count;
    double least = REACH * REACH;
    for (size_t i = 0; i < self->count; i++) {
        const br_cd offset = spot->at - self->objects[i].at;
        if (creal(offset * conj(offset)) < least)
            least = creal(offset * conj(offset)), owner = i;
    }
    return owner;
}

static void forget(br_objects *self, double time_s)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        const br_object *object = &self->objects[i];
        const double patience = object->sightings > 2 ? LONGEST_HIDDEN : 0;
        if (time_s - object->seen_s <= patience)
            self->objects[kept++] = *object;
    }
    self->count = kept;
}

/* Spots that no object owns make a new one, group by group. */
static void add_objects(br_objects *self, const br_outline *scan, const bool *owned)
{
    for (size_t group = 1; group <= scan->groups && self->count < BR_MAX_OBJECTS; group++) {
        sighting seen = {0};
        for (size_t i = 0; i < scan->spot_count; i++)
            if (scan->spots[i].group == group && !owned[i])
                add_spot(&seen, scan, &scan->spots[i]);
        if (is_object(&seen))
            self->objects[self->count++] =
                (br_object){.at = middle_of(&seen, scan),
                            .covariance = {variance_of(&seen), BRISK * BRISK, 0},
                            .sightings = 1,
                            .seen_s = self->time_s};
    }
}

void br_objects_update(br_objects *self, const br_outline *scan, double time_s)
{
    sighting sightings[BR_MAX_OBJECTS + 1] = {0};
    bool owned[BR_MAX_SPOTS];
    for (size_t i = 0; i < self->count; i++)
        advance(&self->objects[i], fmax(time_s - self->time_s, 0));
    self->time_s = time_s;
    for (size_t i = 0; i < scan->spot_count; i++) {
        const size_t owner = scan->spots[i].group ? owner_of(self, &scan->spots[i]) : self->count;
        owned[i] = owner < self->count;
        if (owned[i])
            add_spot(&sightings[owner], scan, &scan->spots[i]);
    }
    for (size_t i = 0; i < self->count; i++)
        if (is_object(&sightings[i]))
            correct(&self->objects[i], middle_of(&sightings[i], scan), variance_of(&sightings[i]),
                    time_s);
    forget(self, time_s);
    add_objects(self, scan, owned);
}
