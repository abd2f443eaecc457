/* `sweep`: try every beam of a codebook, or every pair, and keep the strongest. */
#include <string.h>

#include "dsp/estimate/codebook.h"
#include "hil/methods/kind.h"

typedef struct {
    br_method method;
    br_beam_buffer probes;
    br_cf *values;
} sweep;

/* Gives each of the end's beams to `run` probes in a row, over and over. */
static void fill_end(sweep *self, br_end end, const size_t grid[2], size_t run, br_cf *codebook)
{
    const size_t stored = self->method.aperture.stored_beams[end], n = self->method.elements[end];
    const size_t beams = grid[0] * grid[1];
    if (!stored)
        br_dft_codebook(self->method.aperture.geometry[end], grid[0], grid[1], codebook);
    for (size_t i = 0; i < self->probes.beams.count; i++) {
        const size_t beam = i / run % beams;
        if (stored)
            self->probes.index[end][i] = (br_code)((2 * beam + 1) * stored / (2 * beams));
        else
            memcpy(self->probes.weights[end] + i * n, codebook + beam * n, n * sizeof *codebook);
    }
}

static br_status init(br_method *method, const br_method_config *config, br_error *err)
{
    sweep *self = (sweep *)method;
    const size_t *stored = method->aperture.stored_beams;
    size_t sizes[2 * BR_ENDS], grid[2 * BR_ENDS], full = 1, count = 1;
    for (br_end end = 0; end < BR_ENDS; end++) {
        sizes[2 * end] = stored[end] ? stored[end] : method->aperture.geometry[end].columns;
        sizes[2 * end + 1] = stored[end] ? 1 : method->aperture.geometry[end].rows;
        full *= sizes[2 * end] * sizes[2 * end + 1];
    }
    br_share_probes(config->probes ? config->probes : full, BR_COUNT(sizes), sizes, grid);
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (stored[end])
            grid[2 * end] = br_min_size(grid[2 * end], stored[end]);
        count *= grid[2 * end] * grid[2 * end + 1];
    }
    method->most_at_once = count;
    self->values = BR_NEW(&method->arena, br_cf, count);
    if (br_beam_buffer_init(method, count, &self->probes, err))
        return err->status;

    br_arena scratch = {0};
    br_cf *codebook = BR_NEW(&scratch, br_cf,
                             count * br_max_size(method->elements[BR_TX], method->elements[BR_RX]));
    const br_status status = br_arena_check(&scratch, err);
    if (!status) {
        fill_end(self, BR_TX, grid, 1, codebook);
        fill_end(self, BR_RX, grid + 2, grid[0] * grid[1], codebook);
    }
    br_arena_free(&scratch);
    return status;
}

static br_status run(br_method *method, const br_sounder *sounder, br_choice *choice, br_error *err)
{
    sweep *self = (sweep *)method;
    if (sounder->sound(sounder->context, &self->probes.beams, self->values, err))
        return err->status;
    choice->probes = self->probes.beams.count;
    const size_t best = br_strongest(self->values, choice->probes);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t n = method->elements[end];
        memcpy(method->beam.weights[end], self->probes.weights[end] + best * n, n * sizeof(br_cf));
        method->beam.index[end][0] = self->probes.index[end][best];
    }
    return BR_OK;
}

const br_method_kind br_sweep_kind = {
    .name = "sweep",
    .size = sizeof(sweep),
    .takes_stored_beams = true,
    .init = init,
    .run = run,
};
