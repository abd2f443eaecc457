#include "experiments/pattern/settings.h"

#include <string.h>

#include "formats/number.h"

#define MOST_ANGLES 100000

#define S br_pattern_settings

static const br_field fields[] = {
    {"angles", BR_TEXT(S, angles), "-90:90:1",
     "azimuths in degrees, as FIRST:LAST:STEP or one angle"},
    {"elevations", BR_TEXT(S, elevations), "0", "elevations in degrees, in the same form"},
    {"end", BR_CHOICE(S, end), "auto",
     "the array on the turntable; auto is the only one, or else the transmitter's",
     .choices = BR_CHOICES("tx", "rx", "auto")},
    {"repeats", BR_SIZE(S, repeats), "32", "soundings that are averaged at each angle", .low = 1,
     .high = 65536},
    {"reference_azimuth", BR_NUMBER(S, reference_azimuth), "0",
     "where the gains are set and their drift is measured", .unit = "deg", .low = -360,
     .high = 360},
    {"reference_elevation", BR_NUMBER(S, reference_elevation), "0",
     "elevation of that reference angle", .unit = "deg", .low = -90, .high = 90},
    {"recheck", BR_NUMBER(S, recheck), "120", "time between two returns to the reference angle",
     .unit = "s", .low = 1, .high = 1e6},
    {"reverse", BR_BOOL(S, reverse), "false", "the turntable counts azimuths the other way round"},
};

const br_section br_pattern_section = BR_SECTION(S, fields);

typedef struct {
    double first, step;
    size_t count;
} angle_steps;

static br_status parse_steps(br_job *job, const char *text, double limit, angle_steps *steps,
                             br_error *err)
{
    double numbers[3] = {0};
    size_t count = 0;
    char *rest = br_arena_printf(&job->arena, "%s", text);
    if (br_arena_check(&job->arena, err))
        return err->status;
    while (rest && count < BR_COUNT(numbers))
        if (br_quantity_parse(strsep(&rest, ":"), "deg", &numbers[count++], err))
            return err->status;
    if (rest || count == 2)
        return br_fail(err, BR_INPUT, "write FIRST:LAST:STEP, such as -60:60:2, or one angle");
    const double first = numbers[0], last = count > 1 ? numbers[1] : first;
    const double step = count > 1 ? fabs(numbers[2]) : 1, span = fabs(last - first);
    if (fmax(fabs(first), fabs(last)) > limit)
        return br_fail(err, BR_INPUT, "the angles must lie within ±%g°", limit);
    if (span > 0 && step > span)
        return br_fail(err, BR_INPUT,
                       "the step is longer than the span; the order is FIRST:LAST:STEP");
    if (!(span / step < MOST_ANGLES))
        return br_fail(err, BR_INPUT, "the step gives more than the limit of %d angles",
                       MOST_ANGLES);
    *steps = (angle_steps){first, copysign(step, last - first), 1 + (size_t)(span / step + 1e-6)};
    return BR_OK;
}

/* Steps such as 0.1 must not reach a turntable as 1e-17. */
static double angle_of(angle_steps steps, size_t index)
{
    return round(1e6 * (steps.first + steps.step * (double)index)) / 1e6 + 0.0;
}

br_status br_pattern_settings_read(br_job *job, br_pattern_settings *settings, br_error *err)
{
    angle_steps azimuths = {0}, elevations = {0};
    if (br_job_read(job, "pattern", &br_pattern_section, settings, err))
        return err->status;
    if (parse_steps(job, settings->angles, 360, &azimuths, err))
        return br_job_blame(job, "pattern.angles", err);
    if (parse_steps(job, settings->elevations, 90, &elevations, err))
        return br_job_blame(job, "pattern.elevations", err);
    const size_t angles = azimuths.count * elevations.count;
    if (angles > MOST_ANGLES)
        return br_fail(err, BR_INPUT, "%zu angles are past the limit of %d", angles, MOST_ANGLES);
    br_angle_grid *grid = &settings->grid;
    *grid = (br_angle_grid){azimuths.count, elevations.count, BR_NEW(&job->arena, double, angles),
                            BR_NEW(&job->arena, double, angles)};
    if (br_arena_check(&job->arena, err))
        return err->status;
    for (size_t row = 0, i = 0; row < elevations.count; row++)
        for (size_t column = 0; column < azimuths.count; column++, i++) {
            grid->azimuth_deg[i] = angle_of(azimuths, column);
            grid->elevation_deg[i] = angle_of(elevations, row);
        }
    return BR_OK;
}
