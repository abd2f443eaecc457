/* Raymobtime's grids, and the site that their markers imply. */
#include <string.h>

#include "channel/labelled/raymobtime.h"

/* Most of a grid is empty, and a test of eight bytes at a time skips that. */
static size_t next_nonzero(const int8_t *values, size_t at, size_t count)
{
    for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, values + at, sizeof word);
        if (word)
            break;
    }
    while (at < count && !values[at])
        at++;
    return at;
}

static void mark_cell(br_labelled_set *set, size_t row, size_t cell, size_t level, double value)
{
    const br_coverage *c = &set->coverage;
    const size_t at = row * br_coverage_cells(c) + cell;
    if (value > 0 && set->heights)
        set->heights[at] |= (uint16_t)(1u << level);
    if (value > 0 && !set->grid[at])
        set->grid[at] = BR_MARK_OBSTACLE;
    if (value == BR_MARK_STATION || (value == BR_MARK_VEHICLE && set->grid[at] != BR_MARK_STATION))
        set->grid[at] = (int8_t)value;
    if (value == BR_MARK_VEHICLE && set->heights && isnan(set->position[3 * row + 2]))
        set->position[3 * row + 2] = c->origin[2] + (double)level * c->cell[2];
}

/* A cast to unsigned bytes turns the two markers into 254 and 255. An image has many such cells. */
static bool has_wrapped_markers(const uint8_t *values, size_t count)
{
    size_t markers = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] > 1 && values[i] < 254)
            return false;
        markers += values[i] > 1;
    }
    return markers <= 2;
}

void br_flatten_grid(const br_tensor *grids, size_t index, br_labelled_set *set, size_t row)
{
    const size_t levels = br_max_size(set->coverage.levels, 1);
    const size_t size = br_coverage_cells(&set->coverage) * levels;
    const bool signed_bytes =
        grids->dtype == BR_I8 ||
        (grids->dtype == BR_U8 &&
         has_wrapped_markers((const uint8_t *)grids->data + index * size, size));
    if (!signed_bytes) {
        for (size_t i = 0; i < size; i++)
            mark_cell(set, row, i / levels, i % levels,
                      creal(br_tensor_at(grids, index * size + i)));
        return;
    }
    const int8_t *values = (const int8_t *)grids->data + index * size;
    for (size_t i = 0; (i = next_nonzero(values, i, size)) < size; i++)
        mark_cell(set, row, i / levels, i % levels, values[i]);
}

static bool find_marker(const br_labelled_set *set, size_t row, int marker, size_t cell[2])
{
    const size_t cells = br_coverage_cells(&set->coverage);
    const int8_t *grid = set->grid + row * cells, *at = memchr(grid, marker, cells);
    if (!at)
        return false;
    cell[0] = (size_t)(at - grid) / set->coverage.cells[1];
    cell[1] = (size_t)(at - grid) % set->coverage.cells[1];
    return true;
}

/* A straight line from position to cell, by least squares, if the markers are not where the
 * geometry puts them. Border cells are left out, since whatever lies beyond is clamped into them.
 */
static bool fit_axis(br_labelled_set *set, size_t axis)
{
    br_coverage *c = &set->coverage;
    const double base = set->position[axis];
    double n = 0, misplaced = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t row = 0, cell[2]; row < set->count; row++) {
        if (!find_marker(set, row, BR_MARK_VEHICLE, cell) || !cell[axis] ||
            cell[axis] + 1 == c->cells[axis])
            continue;
        const double metres = set->position[3 * row + axis] - base, index = (double)cell[axis];
        misplaced += br_coverage_index(c, axis, metres + base) != cell[axis];
        n++;
        x += metres;
        y += index;
        xx += metres * metres;
        xy += metres * index;
    }
    if (misplaced <= 0.05 * n)
        return false;
    const double size = (n * xx - x * x) / (n * xy - x * y);
    c->cell[axis] = isnormal(size) && fabs(size) < 1e6 ? size : c->cell[axis];
    c->origin[axis] = base + (x - y * c->cell[axis]) / n;
    return true;
}

bool br_fit_geometry(br_labelled_set *set)
{
    br_coverage *c = &set->coverage;
    size_t station[2];
    bool changed = false;
    for (size_t axis = 0; set->grid && axis < 2; axis++) {
        changed |= fit_axis(set, axis);
        if (find_marker(set, 0, BR_MARK_STATION, station) &&
            br_coverage_index(c, axis, c->station[axis]) != station[axis]) {
            c->station[axis] = c->origin[axis] + (double)station[axis] * c->cell[axis];
            changed = true;
        }
    }
    return changed;
}
