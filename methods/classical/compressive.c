/* `omp` and `bayes`: a few random probes, decoded on the assumption that the channel is a few rays.
 */
#include "dsp/estimate/bayes.h"
#include "dsp/estimate/omp.h"
#include "dsp/estimate/rate.h"
#include "methods/instance.h"

typedef struct {
    br_beam_buffer probes;
    br_probe_pairs realised;
    br_cf *values, *estimate;
    br_omp *omp;
    br_bayes *bayes;
} compressive;

static const br_option options[] = {
    {"near_field", BR_OPTION_SWITCH, "true",
     .help = "also look for the spherical waves of a user close by"},
    {0},
};

/* 16 for a channel of 64 entries. */
static size_t default_probes(size_t entries)
{
    return br_min_size(entries, (size_t)ceil(2 * sqrt((double)entries)));
}

static br_status draw_probes(br_method *method, void **out, br_error *err)
{
    const br_method_config *config = method->config;
    compressive *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self)
        return err->status;
    const size_t entries = method->elements[BR_TX] * method->elements[BR_RX];
    const size_t count = config->probes ? config->probes : default_probes(entries);
    method->budget = (br_probe_budget){count, 1};
    self->realised.count = count;
    self->values = BR_NEW(&method->arena, br_cf, count);
    self->estimate = BR_NEW(&method->arena, br_cf, entries);
    if (br_beam_buffer_init(method, count, &self->probes, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_cf *realised = BR_NEW(&method->arena, br_cf, count * method->elements[end]);
        if (br_arena_check(&method->arena, err))
            return err->status;
        const br_rng rng = br_rng_fork(br_rng_stream(config->seed, "random probes"), end);
        br_random_probes(method->elements[end], count, rng, self->probes.weights[end]);
        br_realise(&method->array_setup, end, self->probes.weights[end], count, realised);
        self->realised.geometry[end] = method->array_setup.geometry[end];
        self->realised.weights[end] = realised;
    }
    return BR_OK;
}

static br_status create_omp(const br_method_setup *setup, void **out, br_error *err)
{
    if (draw_probes(setup->instance, out, err))
        return err->status;
    compressive *self = *out;
    return br_omp_create(&self->realised, br_db_to_power(-setup->pnr_db), setup->options->on,
                         &self->omp, err);
}

static br_status create_bayes(const br_method_setup *setup, void **out, br_error *err)
{
    if (draw_probes(setup->instance, out, err))
        return err->status;
    compressive *self = *out;
    return br_bayes_create(&self->realised, br_db_to_power(-setup->pnr_db), setup->options->on,
                           &self->bayes, err);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    compressive *self = state;
    br_method *method = port->method;
    br_cf *const *weights = method->beam.weights;
    if (br_port_probe(port, &self->probes.beams, self->values, err))
        return err->status;
    if (self->bayes) {
        br_bayes_choose(self->bayes, self->values, weights);
        return BR_OK;
    }
    br_omp_estimate(self->omp, self->values, self->estimate);
    br_matched_weights(self->estimate, method->elements, weights[BR_TX], weights[BR_RX]);
    port->choice->estimate = self->estimate;
    return BR_OK;
}

static void destroy(void *state)
{
    compressive *self = state;
    br_omp_destroy(self->omp);
    br_bayes_destroy(self->bayes);
}

const br_method_class br_omp_class = {
    .abi = BR_METHOD_ABI,
    .name = "omp",
    .summary = "finds a few rays from random probes",
    .flags = BR_STATELESS | BR_NEEDS_WEIGHTS,
    .options = options,
    .create = create_omp,
    .step = step,
    .destroy = destroy,
};

const br_method_class br_bayes_class = {
    .abi = BR_METHOD_ABI,
    .name = "bayes",
    .summary = "takes the beam with the best expected gain from random probes",
    .flags = BR_STATELESS | BR_NEEDS_WEIGHTS,
    .options = options,
    .create = create_bayes,
    .step = step,
    .destroy = destroy,
};
