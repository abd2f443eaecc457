#include "channel/labelled/coverage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAME_PLACE 0.01 /* m */

void br_coverage_heights(const br_coverage *coverage, const float *obstacles, size_t count,
                         const int8_t *grid, uint16_t *heights)
{
    memset(heights, 0, br_coverage_cells(coverage) * sizeof *heights);
    for (const float *point = obstacles; point < obstacles + 3 * count; point += 3) {
        const size_t cell = br_coverage_index(coverage, 0, point[0]) * coverage->cells[1] +
                            br_coverage_index(coverage, 1, point[1]);
        if (grid[cell])
            heights[cell] |= (uint16_t)(1u << br_coverage_index(coverage, 2, point[2]));
    }
}

br_status br_coverage_check(const br_coverage *coverage, br_error *err)
{
    const size_t *beams = coverage->beams, *cells = coverage->cells;
    if (!beams[BR_TX] || !beams[BR_RX] || beams[BR_TX] > BR_MAX_PAIRS / beams[BR_RX] ||
        br_coverage_pairs(coverage) < 2)
        return br_fail(err, BR_INPUT, "%zu x %zu beams do not make 2 to %d pairs", beams[BR_TX],
                       beams[BR_RX], BR_MAX_PAIRS);
    if (!cells[0] != !cells[1] || (cells[1] && cells[0] > BR_MAX_GRID_CELLS / cells[1]) ||
        coverage->levels > (cells[0] ? BR_MAX_LEVELS : 0))
        return br_fail(err, BR_INPUT,
                       "a grid of %zu x %zu x %zu is empty, or past %zu cells and %d levels",
                       cells[0], cells[1], coverage->levels, BR_MAX_GRID_CELLS, BR_MAX_LEVELS);
    for (size_t axis = 0; axis < 3; axis++) {
        const bool used = axis < 2 ? cells[0] : coverage->levels;
        if (!isfinite(coverage->station[axis] + coverage->origin[axis] + coverage->cell[axis]) ||
            (used && coverage->cell[axis] == 0))
            return br_fail(err, BR_INPUT,
                           "the station and the grid need finite places, and cells a size");
    }
    return BR_OK;
}

bool br_coverage_same_site(const br_coverage *a, const br_coverage *b)
{
    double apart = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        apart = fmax(apart, fabs(a->station[axis] - b->station[axis]));
        if (axis < 2 && a->cells[0] && b->cells[0])
            apart = fmax(apart, fabs(a->origin[axis] - b->origin[axis]) +
                                    fabs(a->cell[axis] - b->cell[axis]));
    }
    return apart < SAME_PLACE;
}

bool br_coverage_same_beams(const br_coverage *a, const br_coverage *b)
{
    bool same = !memcmp(a->beams, b->beams, sizeof a->beams);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_geometry one = a->arrays[end], other = b->arrays[end];
        if (one.columns && other.columns)
            same &= one.columns == other.columns && one.rows == other.rows &&
                    (br_elements(one) == 1 || fabs(one.spacing - other.spacing) < 1e-3) &&
                    a->stored[end] == b->stored[end];
    }
    return same;
}

void br_coverage_pack(const br_coverage *c, double numbers[BR_COVERAGE_NUMBERS])
{
    const double packed[BR_COVERAGE_NUMBERS] = {(double)c->beams[BR_TX],
                                                (double)c->beams[BR_RX],
                                                c->station[0],
                                                c->station[1],
                                                c->station[2],
                                                (double)c->cells[0],
                                                (double)c->cells[1],
                                                (double)c->levels,
                                                c->origin[0],
                                                c->origin[1],
                                                c->origin[2],
                                                c->cell[0],
                                                c->cell[1],
                                                c->cell[2],
                                                (double)c->arrays[BR_TX].columns,
                                                (double)c->arrays[BR_TX].rows,
                                                c->arrays[BR_TX].spacing,
                                                (double)c->arrays[BR_RX].columns,
                                                (double)c->arrays[BR_RX].rows,
                                                c->arrays[BR_RX].spacing,
                                                (double)c->stored[BR_TX],
                                                (double)c->stored[BR_RX]};
    memcpy(numbers, packed, sizeof packed);
}

static size_t whole(double number)
{
    return (size_t)br_clamp(number, 0, UINT32_MAX);
}

br_status br_coverage_unpack(const double numbers[BR_COVERAGE_NUMBERS], br_coverage *coverage,
                             br_error *err)
{
    const double *n = numbers;
    *coverage =
        (br_coverage){{whole(n[0]), whole(n[1])},
                      {n[2], n[3], n[4]},
                      {whole(n[5]), whole(n[6])},
                      whole(n[7]),
                      {n[8], n[9], n[10]},
                      {n[11], n[12], n[13]},
                      {{whole(n[14]), whole(n[15]), n[16]}, {whole(n[17]), whole(n[18]), n[19]}},
                      {whole(n[20]), whole(n[21])}};
    return br_coverage_check(coverage, err);
}

br_status br_pair_order_parse(const char *text, size_t pairs, br_pair_order *order,
                              size_t beams[BR_ENDS], br_error *err)
{
    char digits[8] = "";
    int tx_first = 0, rx_first = 0;
    if (sscanf(text, "tx*%6[0-9]+rx%n", digits, &tx_first) < 1)
        sscanf(text, "rx*%6[0-9]+tx%n", digits, &rx_first);
    const size_t minor = strtoul(digits, NULL, 10);
    if (!minor || text[tx_first + rx_first])
        return br_fail(err, BR_INPUT, "'%s' is not a class order such as tx*8+rx or rx*32+tx",
                       text);
    if (pairs % minor)
        return br_fail(err, BR_INPUT, "the order %s does not fit %zu classes", text, pairs);
    *order = tx_first ? BR_TX_MAJOR : BR_RX_MAJOR;
    beams[tx_first ? BR_RX : BR_TX] = minor;
    beams[tx_first ? BR_TX : BR_RX] = pairs / minor;
    return BR_OK;
}
