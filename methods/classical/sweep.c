/* `sweep`: try every beam of a codebook, or every pair, and keep the strongest.
 * `sweep-interpolated` then aims between that beam and its neighbours, as their powers suggest. */
#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "methods/pairs.h"

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_method_config *config = method->config;
    br_pairs *pairs = *out = br_method_allocate(method, sizeof *pairs, err);
    if (!pairs)
        return err->status;
    if (config->probes && !config->beams[BR_TX] && !config->beams[BR_RX])
        return br_pairs_init_within(method, config->probes, pairs, err);
    return br_pairs_init(method, config->beams, pairs, err);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    return br_pairs_sweep(state, port, err);
}

const br_method_class br_sweep_class = {
    .abi = BR_METHOD_ABI,
    .name = "sweep",
    .summary = "tries every beam of a codebook",
    .flags = BR_STATELESS,
    .create = create,
    .step = step,
};

/* Where the ray lies along one side, in turns. `best` points at the strongest value, and the
 * side's beams lie `stride` apart. */
static double interpolate(const br_cf *best, size_t beam, size_t beams, size_t stride,
                          size_t elements)
{
    const br_cf *first = best - beam * stride;
    const double peak = cabsf(*best), next = cabsf(first[(beam + 1) % beams * stride]),
                 previous = cabsf(first[(beam + beams - 1) % beams * stride]);
    double offset = 0; /* in beams */
    if (beams == elements && next != previous) {
        /* A ray d beams from one DFT beam gives the next an amplitude d / (1 - d) times as large.
         */
        const double neighbour = fmax(next, previous);
        offset = copysign(neighbour / (peak + neighbour), next - previous);
    } else if (beams > elements && next != previous) {
        offset = (next - previous) / (2 * (2 * peak - next - previous)); /* a parabola's top */
    }
    return ((double)beam + offset) / (double)beams;
}

static void aim_between(const br_pairs *pairs, br_method *method, br_end end, size_t best)
{
    const br_geometry array = method->array_setup.geometry[end];
    const size_t columns = pairs->grid[end][0], rows = pairs->grid[end][1];
    const size_t stride = end == BR_TX ? pairs->grid[BR_RX][0] * pairs->grid[BR_RX][1] : 1;
    const size_t beam = best / stride % (columns * rows);
    const br_cf *value = pairs->values + best;
    const br_steps centre = {
        interpolate(value, beam % columns, columns, stride, array.columns),
        interpolate(value, beam / columns, rows, stride * columns, array.rows)};
    br_sector_beam(array, centre, (br_steps){1 / (double)columns, 1 / (double)rows},
                   method->beam.weights[end]);
}

static br_status step_between(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    const br_pairs *pairs = state;
    if (step(state, port, beam, err))
        return err->status;
    const size_t best = br_strongest(pairs->values, pairs->all.beams.count);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (port->method->elements[end] > 1)
            aim_between(pairs, port->method, end, best);
    return BR_OK;
}

const br_method_class br_sweep_interpolated_class = {
    .abi = BR_METHOD_ABI,
    .name = "sweep-interpolated",
    .summary = "sweeps, and aims between the strongest beams",
    .flags = BR_STATELESS | BR_NEEDS_WEIGHTS,
    .create = create,
    .step = step_between,
};
