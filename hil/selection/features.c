#include "hil/selection/features.h"

#include <string.h>

#include "hil/selection/inputs.h"

enum {
    GEOMETRY = 22,
    LANES = 7,   /* lines beside the line of sight, along which obstacles are looked for */
    STEPS = 144, /* along each */
    AIMS = 6,    /* hints that follow from the bearing */
    BOUNCES = 3, /* hints that follow from the obstacles */
};
#define LEVEL_BLUR 1.5 /* levels by which an obstacle may miss a ray and still count */

typedef struct {
    const br_chart *chart;
    const br_coverage *here;
    const br_sighting *sighting;
    bool heights;
    double to_vehicle[3], range; /* m from the station; over the ground */
    double along[2];             /* unit vector from the station to the vehicle */
    br_beam_law law[BR_ENDS];    /* for directions in the site's frame */
} sight_line;

br_feature_plan br_feature_plan_of(const br_selector_card *card)
{
    const bool lidar = card->kind == BR_FUSION;
    const size_t *beams = card->coverage.beams;
    br_feature_plan plan = {.context = GEOMETRY + (lidar ? 2 * LANES : 0),
                            .hints = AIMS + (lidar ? BOUNCES : 0)};
    plan.first_hint[BR_TX] = plan.context;
    plan.first_hint[BR_RX] = plan.context + plan.hints * beams[BR_TX];
    plan.size = plan.first_hint[BR_RX] + plan.hints * beams[BR_RX];
    return plan;
}

void br_chart_place(const br_chart *chart, const br_coverage *here, const double *position,
                    float *place)
{
    double d[3];
    for (size_t axis = 0; axis < 3; axis++)
        d[axis] = position[axis] - here->station[axis] - chart->centre[axis];
    const double cosine = cos(chart->road), sine = sin(chart->road);
    place[0] = (float)((cosine * d[0] + sine * d[1]) / chart->spread[0]);
    place[1] = (float)((cosine * d[1] - sine * d[0]) / chart->spread[1]);
    place[2] = (float)(d[2] / chart->spread[2]);
}

static float *put_wave(float *out, double radians)
{
    out[0] = cosf((float)radians);
    out[1] = sinf((float)radians);
    return out + 2;
}

static void describe_geometry(const sight_line *line, float *out)
{
    const float *place = out;
    const double bearing = atan2(line->along[1], line->along[0]);
    br_chart_place(line->chart, line->here, line->sighting->position, out);
    out[3] = (float)log(line->range / line->chart->range + 0.01);
    out += 4;
    for (int turns = 1; turns <= 8; turns *= 2)
        out = put_wave(out, turns * bearing);
    for (int turns = 2; turns <= 4; turns *= 2)
        out = put_wave(put_wave(out, (double)turns * place[0]), (double)turns * place[1]);
    if (line->chart->uses_heading)
        put_wave(out, line->sighting->heading);
}

static float bell(double x)
{
    return fabs(x) < 6 ? expf((float)(-x * x / 2)) : 0;
}

/* Bells of three widths about the direct path's beam, a slope to shift them by, the nearest beam,
 * and the beam of the path's mirror image in a wall behind the array. */
static void describe_aim(br_beam_law law, double x, double y, size_t beams, float *hints)
{
    const double aim = br_law_beam(law, x, y), mirrored = br_law_beam(law, -x, -y);
    for (size_t beam = 0; beam < beams; beam++) {
        const double off = br_beam_offset((double)beam, aim, beams);
        const float values[AIMS] = {
            bell(off / 0.5), bell(off / 1.5),
            bell(off / 4),   (float)(off / 2) * bell(off / 2),
            fabs(off) < 0.5, bell(br_beam_offset((double)beam, mirrored, beams) / 1.5)};
        for (size_t hint = 0; hint < AIMS; hint++)
            hints[hint * beams + beam] = values[hint];
    }
}

/* 0 to 1: how surely a cell's obstacle reaches a ray that has come `share` of its way. */
static double blockage(const sight_line *line, size_t cell, double share)
{
    const br_coverage *here = line->here;
    if (!line->heights)
        return line->sighting->grid[cell] == BR_MARK_OBSTACLE;
    const unsigned levels = line->sighting->heights[cell];
    if (!levels)
        return 0;
    const double ray = here->station[2] + share * line->to_vehicle[2];
    const double above = (31 - __builtin_clz(levels)) - (ray - here->origin[2]) / here->cell[2];
    return br_clamp((above + LEVEL_BLUR) / (2 * LEVEL_BLUR), 0, 1);
}

/* For the line of sight and its neighbours: the worst obstacle, and the length that is blocked. */
static void describe_sight(const sight_line *line, float *out)
{
    static const double aside[LANES] = {-2, -1, -0.4, 0, 0.4, 1, 2}; /* cells */
    const br_coverage *here = line->here;
    const double width = sqrt(fabs(here->cell[0] * here->cell[1]));
    for (size_t lane = 0; lane < LANES; lane++) {
        const double shift[2] = {-line->along[1] * aside[lane] * width,
                                 line->along[0] * aside[lane] * width};
        double start[2], span[2], worst = 0, blocked = 0; /* the first two in cells */
        for (size_t axis = 0; axis < 2; axis++) {
            start[axis] =
                (here->station[axis] + shift[axis] - here->origin[axis]) / here->cell[axis] + 0.5;
            span[axis] = line->to_vehicle[axis] / here->cell[axis];
        }
        for (size_t step = 0; step < STEPS; step++) {
            const double share = ((double)step + 0.5) / STEPS;
            const double i = start[0] + share * span[0], j = start[1] + share * span[1];
            if (!(i >= 0 && i < (double)here->cells[0] && j >= 0 && j < (double)here->cells[1]))
                continue;
            const double value = blockage(line, (size_t)i * here->cells[1] + (size_t)j, share);
            worst = value > worst ? value : worst;
            blocked += value > 0.5;
        }
        out[2 * lane] = (float)worst;
        out[2 * lane + 1] = (float)fmin(blocked / STEPS * line->range / (3 * width), 1);
    }
}

/* Takes each obstacle for a reflector, and credits the beams that point at it: as a face along the
 * road, as one across it, and whichever way it faces. */
static void describe_bounces(const sight_line *line, float *const hints[BR_ENDS])
{
    const br_coverage *here = line->here;
    const double road[2] = {cos(line->chart->road), sin(line->chart->road)};
    const int8_t *grid = line->sighting->grid, *end_of_grid = grid + br_coverage_cells(here);
    for (const int8_t *at = grid; (at = memchr(at, BR_MARK_OBSTACLE, (size_t)(end_of_grid - at)));
         at++) {
        const size_t cell = (size_t)(at - grid), i = cell / here->cells[1],
                     j = cell % here->cells[1];
        double x[BR_ENDS], y[BR_ENDS], length[BR_ENDS];
        for (br_end end = 0; end < BR_ENDS; end++) {
            const double *from = end == BR_TX ? here->station : line->sighting->position;
            x[end] = here->origin[0] + (double)i * here->cell[0] - from[0];
            y[end] = here->origin[1] + (double)j * here->cell[1] - from[1];
            length[end] = sqrt(x[end] * x[end] + y[end] * y[end]) + 1e-3;
            x[end] /= length[end];
            y[end] /= length[end];
        }
        const double path = length[BR_TX] + length[BR_RX], direct = line->range / path;
        const float strength =
            (float)(blockage(line, cell, length[BR_TX] / path) * direct * direct);
        const double nx = x[BR_TX] + x[BR_RX], ny = y[BR_TX] + y[BR_RX]; /* the mirror's normal */
        const double scale = 7 / (sqrt(nx * nx + ny * ny) + 1e-6);
        const float values[BOUNCES] = {strength * bell(scale * (nx * road[0] + ny * road[1])),
                                       strength * bell(scale * (nx * road[1] - ny * road[0])),
                                       strength};
        for (br_end end = 0; end < BR_ENDS; end++) {
            const size_t beams = here->beams[end];
            const double aim =
                br_beam_offset(br_law_beam(line->law[end], x[end], y[end]), 0, beams);
            float *hint =
                hints[end] +
                (size_t)br_clamp(aim + (double)beams + 0.5, 0, 2.0 * (double)beams) % beams;
            for (size_t k = 0; k < BOUNCES; k++, hint += beams)
                *hint = values[k] > *hint ? values[k] : *hint;
        }
    }
}

static sight_line line_of(const br_selector_card *card, const br_coverage *here,
                          const br_sighting *sighting)
{
    sight_line line = {&card->chart, here, sighting, .heights = br_selector_reads_heights(card)};
    for (size_t axis = 0; axis < 3; axis++)
        line.to_vehicle[axis] = sighting->position[axis] - here->station[axis];
    line.range = hypot(line.to_vehicle[0], line.to_vehicle[1]) + 1e-6;
    line.along[0] = line.to_vehicle[0] / line.range;
    line.along[1] = line.to_vehicle[1] / line.range;
    const double heading = card->chart.uses_heading ? sighting->heading : 0;
    const br_beam_law own = card->chart.law[BR_RX];
    line.law[BR_TX] = card->chart.law[BR_TX];
    line.law[BR_RX] = (br_beam_law){own.middle, own.x * cos(heading) - own.y * sin(heading),
                                    own.x * sin(heading) + own.y * cos(heading)};
    return line;
}

void br_features(const br_selector_card *card, const br_coverage *here, const br_sighting *sighting,
                 float *features)
{
    const br_feature_plan plan = br_feature_plan_of(card);
    const sight_line line = line_of(card, here, sighting);
    float *bounces[BR_ENDS];
    memset(features, 0, plan.size * sizeof *features);
    describe_geometry(&line, features);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const double sign = end == BR_TX ? 1 : -1;
        float *hints = features + plan.first_hint[end];
        describe_aim(line.law[end], sign * line.along[0], sign * line.along[1], here->beams[end],
                     hints);
        bounces[end] = hints + AIMS * here->beams[end];
    }
    if (card->kind == BR_FUSION) {
        describe_sight(&line, features + GEOMETRY);
        describe_bounces(&line, bounces);
    }
}
