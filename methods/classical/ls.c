/* `ls`: estimate the whole channel from orthogonal probes, and match it. */
#include "methods/classical/ls.h"

#include <string.h>

#include "dsp/estimate/codebook.h"
#include "dsp/estimate/rate.h"

static br_status prepare(br_ls_sounding *self, const br_method *method,
                         const size_t counts[BR_ENDS], br_arena *scratch, br_error *err)
{
    br_probe_set sets[BR_ENDS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t n = method->elements[end];
        br_cf *wanted = BR_NEW(scratch, br_cf, counts[end] * n);
        br_cf *realised = BR_NEW(scratch, br_cf, counts[end] * n);
        if (br_arena_check(scratch, err))
            return err->status;
        br_sounding_basis(method->array_setup.geometry[end], counts[end], wanted);
        br_realise(&method->array_setup, end, wanted, counts[end], realised);
        sets[end] = (br_probe_set){counts[end], n, realised};
        for (size_t i = 0; i < self->probes.beams.count; i++) {
            const size_t row = end == BR_TX ? i % counts[BR_TX] : i / counts[BR_TX];
            memcpy(self->probes.weights[end] + i * n, wanted + row * n, n * sizeof *wanted);
        }
    }
    return br_least_squares_create(sets, 1, &self->solver, err);
}

br_status br_ls_sounding_init(br_ls_sounding *self, br_method *method, size_t budget, br_error *err)
{
    const size_t entries = method->elements[BR_TX] * method->elements[BR_RX];
    size_t counts[BR_ENDS];
    const size_t count =
        br_share_probes(budget ? budget : entries, BR_ENDS, method->elements, counts);
    method->budget = (br_probe_budget){count, 1};
    self->values = BR_NEW(&method->arena, br_cf, count);
    self->estimate = BR_NEW(&method->arena, br_cf, entries);
    if (br_beam_buffer_init(method, count, &self->probes, err))
        return err->status;
    br_arena scratch = {0};
    const br_status status = prepare(self, method, counts, &scratch, err);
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
    br_least_squares_solve(self->solver, self->values, 1, self->estimate);
    port->choice->estimate = self->estimate;
    return BR_OK;
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_ls_sounding *self = *out = br_method_allocate(setup->instance, sizeof *self, err);
    return self ? br_ls_sounding_init(self, setup->instance, setup->probes, err) : err->status;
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
