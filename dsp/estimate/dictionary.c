#include "dsp/estimate/dictionary.h"

#include "base/vector.h"

#define FINEST 8              /* grid points to a beamwidth */
#define COARSEST 2            /* the same for large arrays */
#define QUICK_DIRECTIONS 2048 /* a larger grid is made coarser */
#define MOST_DIRECTIONS 4194304

#define NEAREST 90.0   /* wavelengths: 1 m at 28 GHz */
#define RING_STEP 0.35 /* turns of phase at the array's edge; midway between rings costs 0.5 dB */
#define FINEST_RING 4  /* grid points to a beamwidth */
/* Directions times elements; larger rings take too long to make. */
#define MOST_RING_WORK 16777216

static size_t side_points(size_t elements, size_t oversampling)
{
    return elements > 1 ? elements * oversampling : 1;
}

static void lay_out_grid(br_dictionary *self, size_t oversampling)
{
    self->directions = 1;
    for (br_end e = 0; e < BR_ENDS; e++) {
        br_dictionary_end *end = &self->ends[e];
        end->columns = side_points(end->geometry.columns, oversampling);
        end->rows = side_points(end->geometry.rows, oversampling);
        end->points = end->columns * end->rows;
        self->directions *= end->points;
    }
}

static br_status fill_end(br_dictionary_end *end, const br_cf *weights, size_t probes,
                          br_arena *arena, br_error *err)
{
    const size_t elements = br_elements(end->geometry);
    end->sensing = br_matrix_new(arena, probes, elements);
    end->atoms = BR_NEW(arena, br_cf, end->points * probes);
    br_cf *ray = BR_NEW(arena, br_cf, elements);
    if (br_arena_check(arena, err))
        return err->status;
    for (size_t i = 0; i < elements; i++)
        br_matrix_set_input(&end->sensing, i, weights + i, elements);
    for (size_t point = 0; point < end->points; point++) {
        br_cf *atom = end->atoms + point * probes;
        br_bent_response(end->geometry, br_grid_steps(end->columns, end->rows, point), end->bend,
                         ray);
        br_matrix_apply(&end->sensing, ray, atom);
        br_conjugate(atom, atom, probes);
    }
    return BR_OK;
}

static const br_cf *atom_of(const br_dictionary *self, size_t direction, br_end end)
{
    return self->ends[end].atoms + br_dictionary_point(self, direction, end) * self->probes;
}

static br_status init(br_dictionary *self, const br_probe_pairs *probes, double nearness,
                      float ridge, br_arena *arena, br_error *err)
{
    *self = (br_dictionary){.probes = probes->count};
    for (br_end e = 0; e < BR_ENDS; e++) {
        self->ends[e].geometry = probes->geometry[e];
        self->ends[e].bend = br_bend_at(probes->geometry[e], nearness);
    }
    size_t oversampling = nearness != 0 ? FINEST_RING : FINEST;
    lay_out_grid(self, oversampling);
    while (oversampling > COARSEST && self->directions > QUICK_DIRECTIONS)
        lay_out_grid(self, oversampling /= 2);
    if (self->directions > MOST_DIRECTIONS)
        return br_fail(err, BR_INPUT, "the arrays give %zu pairs of directions; the limit is %d",
                       self->directions, MOST_DIRECTIONS);

    self->inner = self->ends[BR_RX].points > self->ends[BR_TX].points ? BR_RX : BR_TX;
    const br_dictionary_end *inner = &self->ends[self->inner];
    self->filter = br_matrix_new(arena, inner->points, self->probes);
    self->energy = BR_NEW(arena, float, self->directions);
    self->inverse_energy = BR_NEW(arena, float, self->directions);
    self->weighted = BR_NEW(arena, br_cf, self->probes);
    self->matched = BR_NEW(arena, br_cf, inner->points);
    for (br_end e = 0; e < BR_ENDS; e++)
        if (fill_end(&self->ends[e], probes->weights[e], self->probes, arena, err))
            return err->status;

    for (size_t i = 0; i < self->probes; i++)
        br_matrix_set_input(&self->filter, i, inner->atoms + i, self->probes);
    for (size_t d = 0; d < self->directions; d++) {
        br_multiply(self->weighted, atom_of(self, d, BR_TX), atom_of(self, d, BR_RX), self->probes);
        self->energy[d] = br_energy(self->weighted, self->probes);
        self->inverse_energy[d] = 1 / (self->energy[d] + ridge);
    }
    return BR_OK;
}

br_status br_rings_init(br_rings *rings, const br_probe_pairs *probes, float ridge, bool near_field,
                        br_arena *arena, br_error *err)
{
    double edge = 0; /* turns of phase there, at a nearness of 1 */
    size_t elements = 0;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_geometry geometry = probes->geometry[end];
        const double side = (double)br_max_size(geometry.columns, geometry.rows) - 1;
        edge = fmax(edge, pow(side * geometry.spacing, 2) / 8);
        elements = br_max_size(elements, br_elements(geometry));
    }
    rings->count = 1;
    if (init(rings->at, probes, 0, ridge, arena, err))
        return err->status;
    if (near_field && rings->at->directions * elements <= MOST_RING_WORK)
        rings->count +=
            2 * (size_t)fmin(round(edge / NEAREST / RING_STEP), (BR_MOST_RINGS - 1) / 2.0);
    for (size_t ring = 1; ring < rings->count; ring++) {
        const double steps = ring % 2 ? (double)(ring + 1) / 2 : -(double)ring / 2;
        if (init(&rings->at[ring], probes, steps * RING_STEP / edge, ridge, arena, err))
            return err->status;
    }
    return BR_OK;
}

BR_VECTORIZED void br_dictionary_match(br_dictionary *self, const br_cf *values, float *power)
{
    const bool tx_inner = self->inner == BR_TX;
    const br_dictionary_end *outer = &self->ends[tx_inner ? BR_RX : BR_TX];
    const size_t points = self->filter.outputs;
    const float *matched = (const float *)self->matched;
    for (size_t k = 0; k < outer->points; k++) {
        br_multiply(self->weighted, values, outer->atoms + k * self->probes, self->probes);
        br_matrix_apply(&self->filter, self->weighted, self->matched);
        float *to = power + (tx_inner ? k * points : k);
        const size_t stride = tx_inner ? 1 : outer->points;
        for (size_t i = 0; i < points; i++)
            to[i * stride] =
                matched[2 * i] * matched[2 * i] + matched[2 * i + 1] * matched[2 * i + 1];
    }
}

size_t br_dictionary_point(const br_dictionary *self, size_t direction, br_end end)
{
    const size_t tx_points = self->ends[BR_TX].points;
    return end == BR_TX ? direction % tx_points : direction / tx_points;
}

br_steps br_dictionary_steps(const br_dictionary *self, size_t point, br_end end)
{
    return br_grid_steps(self->ends[end].columns, self->ends[end].rows, point);
}
