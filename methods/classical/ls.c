/* `ls`: estimate the whole channel from orthogonal probes, and match it. */
#include "methods/classical/ls.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "dsp/estimate/rate.h"

/* Every chain gets the same probes, which are orthogonal over its own elements. */
static void fill_probes(br_geometry array, size_t chains, size_t count, br_cf *own, br_cf *probes)
{
    const size_t each = br_elements(array) / chains;
    if (chains > 1)
        array = array.rows % chains
                    ? (br_geometry){each, 1, array.spacing}
                    : (br_geometry){array.columns, array.rows / chains, array.spacing};
    br_sounding_basis(array, count, own);
    for (size_t i = 0; i < count * chains; i++)
        br_scale(probes + i * each, own + i / chains * each, 1 / sqrtf((float)chains), each);
}

/* From [count][elements] to [count][chains][elements], the weights behind each chain's value. */
static void split_by_chain(const br_cf *weights, size_t count, size_t elements, size_t chains,
                           br_cf *rows)
{
    const size_t each = elements / chains;
    for (size_t i = 0; i < count * chains; i++)
        br_scale(rows + i * elements + i % chains * each, weights + i * each, sqrtf((float)chains),
                 each);
}

static br_status prepare(br_ls_sounding *self, const br_method *method, br_arena *scratch,
                         br_error *err)
{
    const size_t *counts = self->counts;
    br_probe_set sets[BR_ENDS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t n = method->elements[end], chains = end == BR_RX ? self->chains : 1;
        br_cf *wanted = BR_NEW(scratch, br_cf, counts[end] * n);
        br_cf *realised = BR_NEW(scratch, br_cf, counts[end] * n);
        br_cf *rows = BR_NEW(scratch, br_cf, counts[end] * chains * n);
        if (br_arena_check(scratch, err))
            return err->status;
        fill_probes(method->array_setup.geometry[end], chains, counts[end], realised, wanted);
        br_realise(&method->array_setup, end, wanted, counts[end], realised);
        split_by_chain(realised, counts[end], n, chains, rows);
        sets[end] = (br_probe_set){counts[end] * chains, n, rows};
        for (size_t i = 0; i < self->probes.beams.count; i++) {
            const size_t row = end == BR_TX ? i % counts[BR_TX] : i / counts[BR_TX];
            memcpy(self->probes.weights[end] + i * n, wanted + row * n, n * sizeof *wanted);
        }
    }
    return br_least_squares_create(sets, 1, &self->solver, err);
}

/* The last step's values serve, since the estimate is made again. */
void br_ls_sounding_warm(void *sounding)
{
    br_ls_sounding *self = sounding;
    br_least_squares_solve(self->solver, self->ordered, 1, self->estimate);
}

br_status br_ls_sounding_init(br_ls_sounding *self, br_method *method, size_t budget, size_t chains,
                              br_error *err)
{
    const size_t sides[] = {method->elements[BR_TX], method->elements[BR_RX] / chains};
    const size_t entries = sides[BR_TX] * sides[BR_RX];
    const size_t count = br_share_probes(budget ? budget : entries, BR_ENDS, sides, self->counts);
    method->budget = (br_probe_budget){count, 1};
    self->chains = chains;
    self->values = BR_NEW(&method->arena, br_cf, count * chains);
    self->ordered = chains > 1 ? BR_NEW(&method->arena, br_cf, count * chains) : self->values;
    self->estimate = BR_NEW(&method->arena, br_cf, entries * chains);
    if (br_beam_buffer_init(method, count, &self->probes, err))
        return err->status;
    self->probes.beams.by_chain = chains > 1;
    self->probes.beams.warm_up = (br_warm_up){br_ls_sounding_warm, self};
    br_arena scratch = {0};
    const br_status status = prepare(self, method, &scratch, err);
    br_arena_free(&scratch);
    return status;
}

void br_ls_sounding_release(br_ls_sounding *self)
{
    br_least_squares_destroy(self->solver);
}

br_status br_ls_sounding_run(br_ls_sounding *self, br_port *port, br_error *err)
{
    if (br_port_probe(port, &self->probes.beams, self->values, err))
        return err->status;
    const size_t chains = self->chains, senders = self->counts[BR_TX];
    for (size_t i = 0; chains > 1 && i < self->probes.beams.count; i++)
        for (size_t chain = 0; chain < chains; chain++)
            self->ordered[(i / senders * chains + chain) * senders + i % senders] =
                self->values[i * chains + chain];
    br_least_squares_solve(self->solver, self->ordered, 1, self->estimate);
    port->choice->estimate = self->estimate;
    return BR_OK;
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_ls_sounding *self = *out = br_method_allocate(setup->instance, sizeof *self, err);
    const size_t chains = br_max_size(setup->instance->array_setup.separate_chains, 1);
    return self ? br_ls_sounding_init(self, setup->instance, setup->probes, chains, err)
                : err->status;
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    br_method *method = port->method;
    if (br_ls_sounding_run(state, port, err))
        return err->status;
    br_matched_weights(port->choice->estimate, method->elements, method->beam.weights[BR_TX],
                       method->beam.weights[BR_RX]);
    return BR_OK;
}

static void destroy(void *state)
{
    br_ls_sounding_release(state);
}

const br_method_class br_ls_class = {
    .abi = BR_METHOD_ABI,
    .name = "ls",
    .summary = "matches a least-squares estimate of the channel",
    .flags = BR_STATELESS | BR_NEEDS_WEIGHTS | BR_NEEDS_PHASE,
    .create = create,
    .step = step,
    .destroy = destroy,
};
