#include "lidar_io/warnings/outline.h"

#include <stdlib.h>

#include "base/rng.h"

#define UNSORTED UINT32_MAX
#define TRIALS 40         /* lines through two spots, for each wall */
#define ON_LINE 0.06      /* m, for a spot that speaks for a line */
#define ON_WALL 0.15      /* m, for a spot that a wall explains */
#define SHORTEST_WALL 2.0 /* m without a break; no row of people is so long */
#define BREAK 0.3         /* m */
#define WIDEST_SHADOW 2.5 /* m of a wall that something may hide */
#define TOUCH 2           /* cells */

static void add_points(br_outline *self, const br_point *points, size_t count)
{
    const double left = creal(self->sensor) - BR_OUTLINE_SIDE * BR_OUTLINE_CELL / 2,
                 low = cimag(self->sensor) - BR_OUTLINE_SIDE * BR_OUTLINE_CELL / 2;
    for (const br_point *point = points; point < points + count; point++) {
        const double column = (point->x - left) / BR_OUTLINE_CELL,
                     row = (point->y - low) / BR_OUTLINE_CELL;
        if (!(column >= TOUCH && column < BR_OUTLINE_SIDE - TOUCH && row >= TOUCH &&
              row < BR_OUTLINE_SIDE - TOUCH))
            continue;
        const uint32_t cell = (uint32_t)row * BR_OUTLINE_SIDE + (uint32_t)column;
        if (!self->spot_of[cell] && self->spot_count == BR_MAX_SPOTS)
            continue;
        if (!self->spot_of[cell]) {
            self->spots[self->spot_count++] = (br_spot){.cell = cell, .group = UNSORTED};
            self->spot_of[cell] = (uint16_t)self->spot_count;
        }
        br_spot *spot = &self->spots[self->spot_of[cell] - 1];
        spot->at += point->x + I * point->y;
        spot->points++;
    }
    for (size_t i = 0; i < self->spot_count; i++)
        self->spots[i].at /= self->spots[i].points;
}

/* Along the wall and aside from it. */
static br_cd seen_from(const br_wall *wall, br_cd point)
{
    return (point - wall->from) * conj(wall->along);
}

static bool is_near(const br_wall *line, const br_spot *spot, double aside)
{
    return spot->group == UNSORTED && fabs(cimag(seen_from(line, spot->at))) < aside;
}

/* The line through two spots that has the most others near it. */
static br_wall likeliest_line(const br_outline *self, br_rng *rng)
{
    uint16_t left[BR_MAX_SPOTS];
    size_t count = 0, most = 0;
    for (size_t i = 0; i < self->spot_count; i++)
        if (self->spots[i].group == UNSORTED)
            left[count++] = (uint16_t)i;
    br_wall best = {.along = 1};
    for (size_t trial = 0; count && trial < TRIALS; trial++) {
        const br_cd from = self->spots[left[br_rng_below(rng, count)]].at;
        const br_cd way = self->spots[left[br_rng_below(rng, count)]].at - from;
        const br_wall line = {from, way != 0 ? way / cabs(way) : 1, 0};
        size_t near = 0;
        for (size_t i = 0; i < count; i++)
            near += is_near(&line, &self->spots[left[i]], ON_LINE);
        if (near > most)
            most = near, best = line;
    }
    return best;
}

/* Total least squares: the direction is half the angle of the sum of squared offsets. */
static br_wall refit(const br_outline *self, br_wall line)
{
    br_cd sum = 0, squares = 0;
    double count = 0;
    for (const br_spot *spot = self->spots; spot < self->spots + self->spot_count; spot++) {
        const br_cd offset = spot->at - line.from;
        if (is_near(&line, spot, 2 * ON_LINE))
            sum += offset, squares += offset * offset, count++;
    }
    if (count < 2)
        return line;
    return (br_wall){line.from + sum / count, cexp(I * carg(squares - sum * sum / count) / 2), 0};
}

static int by_value(const void *a, const void *b)
{
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* Finds the longest unbroken stretch of the line, and goes on from it through shadows. */
static bool find_ends(const br_outline *self, br_wall *line)
{
    float places[BR_MAX_SPOTS];
    size_t count = 0, first = 0, last = 0;
    for (size_t i = 0; i < self->spot_count; i++)
        if (is_near(line, &self->spots[i], ON_LINE))
            places[count++] = (float)creal(seen_from(line, self->spots[i].at));
    qsort(places, count, sizeof *places, by_value);
    for (size_t start = 0, i = 1; i < count; i++) {
        start = places[i] - places[i - 1] > BREAK ? i : start;
        if (places[i] - places[start] > places[last] - places[first])
            first = start, last = i;
    }
    if (!count || places[last] - places[first] < SHORTEST_WALL)
        return false;
    while (first > 0 && places[first] - places[first - 1] < WIDEST_SHADOW)
        first--;
    while (last + 1 < count && places[last + 1] - places[last] < WIDEST_SHADOW)
        last++;
    line->from += places[first] * line->along;
    line->length = places[last] - places[first];
    return true;
}

static void find_walls(br_outline *self)
{
    br_rng rng = br_rng_stream(0, "walls");
    for (size_t failures = 0; failures < 2 && self->wall_count < BR_MAX_WALLS;) {
        br_wall wall = refit(self, refit(self, likeliest_line(self, &rng)));
        if (!find_ends(self, &wall)) {
            failures++;
            continue;
        }
        self->walls[self->wall_count++] = wall;
        for (br_spot *spot = self->spots; spot < self->spots + self->spot_count; spot++)
            if (is_near(&wall, spot, ON_WALL) &&
                fabs(creal(seen_from(&wall, spot->at)) - wall.length / 2) < wall.length / 2 + BREAK)
                spot->group = 0;
    }
}

static void fill_group(br_outline *self, br_spot *first)
{
    uint32_t cells[BR_MAX_SPOTS];
    size_t waiting = 0;
    first->group = (uint32_t)++self->groups;
    for (cells[waiting++] = first->cell; waiting > 0;) {
        const uint16_t *middle = &self->spot_of[cells[--waiting]];
        for (int row = -TOUCH; row <= TOUCH; row++) {
            for (int column = -TOUCH; column <= TOUCH; column++) {
                const uint16_t number = middle[row * BR_OUTLINE_SIDE + column];
                if (!number || self->spots[number - 1].group != UNSORTED)
                    continue;
                self->spots[number - 1].group = first->group;
                cells[waiting++] = self->spots[number - 1].cell;
            }
        }
    }
}

void br_outline_draw(br_outline *self, br_cd sensor, const br_point *points, size_t count)
{
    for (size_t i = 0; i < self->spot_count; i++)
        self->spot_of[self->spots[i].cell] = 0;
    self->sensor = sensor;
    self->spot_count = self->wall_count = self->groups = 0;
    add_points(self, points, count);
    find_walls(self);
    for (size_t i = 0; i < self->spot_count; i++)
        if (self->spots[i].group == UNSORTED)
            fill_group(self, &self->spots[i]);
}
