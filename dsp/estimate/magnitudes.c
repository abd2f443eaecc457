#include "dsp/estimate/magnitudes.h"

#include "base/vector.h"

#define STARTS 8   /* the best directions of the grid, each of which is refined */
#define HALVINGS 4 /* of the grid's step */

BR_VECTORIZED static float dot(const float *a, const float *b, size_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Leaves a ray's magnitudes in `product`, from those of its two ends. */
static float find_spread(br_magnitude_fit *self, const float *tx, const float *rx)
{
    const size_t probes = self->rings.at->probes;
    for (size_t i = 0; i < probes; i++)
        self->product[i] = tx[i] * rx[i];
    const float sum = dot(tx, rx, probes);
    return sqrtf(
        fmaxf(dot(self->product, self->product, probes) - sum * sum / (float)probes, 1e-6f));
}

br_status br_magnitude_fit_init(br_magnitude_fit *self, const br_probe_pairs *probes,
                                br_arena *arena, br_error *err)
{
    if (br_rings_init(&self->rings, probes, 0, false, arena, err))
        return err->status;
    const br_dictionary *grid = self->rings.at;
    const size_t count = probes->count, tx_points = grid->ends[BR_TX].points;
    self->spread = BR_NEW(arena, float, grid->directions);
    self->match = BR_NEW(arena, float, grid->directions);
    self->centred = BR_NEW(arena, float, count);
    self->product = BR_NEW(arena, float, count);
    self->ray = BR_NEW(arena, br_cf, BR_MAX_ELEMENTS);
    self->values = BR_NEW(arena, br_cf, count);
    for (br_end end = 0; end < BR_ENDS; end++) {
        self->trial[end] = BR_NEW(arena, float, count);
        self->sizes[end] = BR_NEW(arena, float, grid->ends[end].points *count);
        if (br_arena_check(arena, err))
            return err->status;
        for (size_t i = 0; i < grid->ends[end].points * count; i++)
            self->sizes[end][i] = sqrtf(br_power(grid->ends[end].atoms[i]));
    }
    for (size_t d = 0; d < grid->directions; d++)
        self->spread[d] = find_spread(self, self->sizes[BR_TX] + d % tx_points * count,
                                      self->sizes[BR_RX] + d / tx_points * count);
    return BR_OK;
}

static void match_grid(br_magnitude_fit *self)
{
    const br_dictionary *grid = self->rings.at;
    const size_t probes = grid->probes, tx_points = grid->ends[BR_TX].points;
    for (size_t d = 0; d < grid->directions; d++) {
        for (size_t i = 0; d % tx_points == 0 && i < probes; i++)
            self->product[i] = self->centred[i] * self->sizes[BR_RX][d / tx_points * probes + i];
        self->match[d] = dot(self->product, self->sizes[BR_TX] + d % tx_points * probes, probes) /
                         self->spread[d];
    }
}

/* The correlation with one end turned to this direction. */
static float try_direction(br_magnitude_fit *self, br_end end, br_steps steps)
{
    const br_dictionary *grid = self->rings.at;
    br_ray_response(grid->ends[end].geometry, steps, self->ray);
    br_matrix_apply(&grid->ends[end].sensing, self->ray, self->values);
    for (size_t i = 0; i < grid->probes; i++)
        self->trial[end][i] = sqrtf(br_power(self->values[i]));
    const float spread = find_spread(self, self->trial[BR_TX], self->trial[BR_RX]);
    return dot(self->product, self->centred, grid->probes) / spread;
}

static br_steps climb(br_magnitude_fit *self, br_end end, br_steps from, double step)
{
    const br_dictionary_end *own = &self->rings.at->ends[end];
    const br_steps moves[] = {{step / (double)own->columns, 0}, {0, step / (double)own->rows}};
    br_steps best = from;
    float most = try_direction(self, end, from);
    for (size_t i = 0; i < 4; i++) {
        if ((i / 2 ? own->rows : own->columns) == 1)
            continue;
        const double sign = i % 2 ? -1 : 1;
        const br_steps steps = {from.column + sign * moves[i / 2].column,
                                from.row + sign * moves[i / 2].row};
        const float match = try_direction(self, end, steps);
        if (match > most)
            most = match, best = steps;
    }
    try_direction(self, end, best);
    return best;
}

static float refine(br_magnitude_fit *self, size_t direction, br_steps steps[BR_ENDS])
{
    const br_dictionary *grid = self->rings.at;
    for (br_end end = 0; end < BR_ENDS; end++) {
        steps[end] = br_dictionary_steps(grid, br_dictionary_point(grid, direction, end), end);
        try_direction(self, end, steps[end]);
    }
    for (int halving = 1; halving <= HALVINGS; halving++)
        for (br_end end = 0; end < BR_ENDS; end++)
            steps[end] = climb(self, end, steps[end], ldexp(1, -halving));
    return try_direction(self, BR_TX, steps[BR_TX]);
}

void br_magnitude_fit_choose(br_magnitude_fit *self, const br_cf *values,
                             br_cf *const weights[BR_ENDS])
{
    const br_dictionary *grid = self->rings.at;
    float mean = 0;
    for (size_t i = 0; i < grid->probes; i++)
        mean += (self->centred[i] = sqrtf(br_power(values[i]))) / (float)grid->probes;
    for (size_t i = 0; i < grid->probes; i++)
        self->centred[i] -= mean;
    match_grid(self);
    float most = -INFINITY;
    for (size_t start = 0; start < STARTS; start++) {
        const size_t direction = br_argmax(self->match, grid->directions);
        br_steps steps[BR_ENDS];
        const float match = refine(self, direction, steps);
        self->match[direction] = -INFINITY;
        for (br_end end = 0; match > most && end < BR_ENDS; end++)
            br_sector_beam(grid->ends[end].geometry, steps[end], (br_steps){0, 0}, weights[end]);
        most = fmaxf(most, match);
    }
}
