#include "methods/pairs.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"

#define AXES 2 /* of one end's directions: columns and rows */

/* The beams that go by number, or 0. An array with no timed steps stores too few for a finer grid
 * than the DFT. */
static size_t numbered_beams(const br_array_setup *array_setup, br_end end, size_t asked)
{
    const size_t stored = array_setup->stored_beams[end];
    if (array_setup->codebooks[end])
        return array_setup->codebooks[end]->count;
    return array_setup->untimed[end] && asked > stored ? 0 : stored;
}

static void list_axes(const br_array_setup *array_setup, br_end end, size_t stored,
                      size_t sizes[AXES])
{
    sizes[0] = stored ? stored : array_setup->geometry[end].columns;
    sizes[1] = stored ? 1 : array_setup->geometry[end].rows;
}

void br_pairs_describe(const br_array_setup *array_setup, const size_t asked[BR_ENDS],
                       br_coverage *coverage)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        size_t sizes[AXES];
        coverage->stored[end] = numbered_beams(array_setup, end, asked[end]);
        list_axes(array_setup, end, coverage->stored[end], sizes);
        coverage->beams[end] = asked[end] ? asked[end] : sizes[0] * sizes[1];
        coverage->arrays[end] = array_setup->geometry[end];
    }
}

/* Fills one end of every pair: each beam is repeated `run` times, and the codebook then cycles. */
static void fill_end(const br_method *method, br_end end, const size_t grid[AXES], size_t run,
                     br_cf *codebook, br_beam_buffer *all)
{
    const size_t stored = method->array_setup.stored_beams[end], n = method->elements[end];
    const size_t beams = grid[0] * grid[1];
    if (!stored)
        br_dft_codebook(method->array_setup.geometry[end], grid[0], grid[1], codebook);
    for (size_t i = 0; i < all->beams.count; i++) {
        const size_t beam = i / run % beams;
        if (stored)
            all->index[end][i] = (br_code)((2 * beam + 1) * stored / (2 * beams));
        else
            memcpy(all->weights[end] + i * n, codebook + beam * n, n * sizeof *codebook);
    }
}

static br_status fill(br_method *method, const size_t grid[BR_ENDS * AXES], br_pairs *pairs,
                      br_error *err)
{
    const size_t rx_beams = grid[AXES] * grid[AXES + 1], count = grid[0] * grid[1] * rx_beams;
    method->budget = (br_probe_budget){count, 1};
    memcpy(pairs->grid, grid, sizeof pairs->grid);
    if (br_beam_buffer_init(method, count, &pairs->all, err))
        return err->status;
    pairs->values = BR_NEW(&method->arena, br_cf, count);

    br_arena scratch = {0};
    br_cf *codebook = BR_NEW(&scratch, br_cf,
                             count * br_max_size(method->elements[BR_TX], method->elements[BR_RX]));
    const bool failed = br_arena_check(&scratch, err) || br_arena_check(&method->arena, err);
    if (!failed) {
        fill_end(method, BR_TX, grid, rx_beams, codebook, &pairs->all);
        fill_end(method, BR_RX, grid + AXES, 1, codebook, &pairs->all);
    }
    br_arena_free(&scratch);
    return failed ? err->status : BR_OK;
}

br_status br_pairs_init(br_method *method, const size_t beams[BR_ENDS], br_pairs *pairs,
                        br_error *err)
{
    size_t grid[BR_ENDS * AXES];
    br_coverage wanted;
    br_pairs_describe(&method->array_setup, beams, &wanted);
    for (br_end end = 0; end < BR_ENDS; end++) {
        size_t sizes[AXES];
        const size_t count = wanted.beams[end], stored = wanted.stored[end];
        (stored ? br_method_use_codebook : br_method_use_weights)(method, end);
        list_axes(&method->array_setup, end, stored, sizes);
        const size_t made = br_share_probes(stored ? br_min_size(count, stored) : count, AXES,
                                            sizes, grid + AXES * end);
        if (made != count)
            return br_fail(err, BR_INPUT,
                           "the %s end cannot have a codebook of %zu beams; the next smaller one "
                           "has %zu",
                           end == BR_TX ? "transmit" : "receive", count, made);
    }
    return fill(method, grid, pairs, err);
}

br_status br_pairs_init_within(br_method *method, size_t budget, br_pairs *pairs, br_error *err)
{
    const size_t *stored = method->array_setup.stored_beams;
    size_t sizes[BR_ENDS * AXES], grid[BR_ENDS * AXES];
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_method_use_codebook(method, end);
        list_axes(&method->array_setup, end, stored[end], sizes + AXES * end);
    }
    br_share_probes(budget, BR_COUNT(sizes), sizes, grid);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (stored[end])
            grid[AXES * end] = br_min_size(grid[AXES * end], stored[end]);
    return fill(method, grid, pairs, err);
}

void br_pairs_copy(const br_method *method, const br_pairs *pairs, size_t pair, br_beam_buffer *to,
                   size_t row)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t n = method->elements[end];
        memcpy(to->weights[end] + row * n, pairs->all.weights[end] + pair * n, n * sizeof(br_cf));
        to->index[end][row] = pairs->all.index[end][pair];
    }
}

br_status br_pairs_sweep(br_pairs *pairs, br_port *port, br_error *err)
{
    br_method *method = port->method;
    const size_t count = pairs->all.beams.count;
    if (br_port_probe(port, &pairs->all.beams, pairs->values, err))
        return err->status;
    br_pairs_copy(method, pairs, br_strongest(pairs->values, count), &method->beam, 0);
    return BR_OK;
}
