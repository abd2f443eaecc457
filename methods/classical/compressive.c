/* `omp` and `bayes`: a few random probes, decoded on the assumption that the channel is a few rays.
 */
#include "dsp/estimate/bayes.h"
#include "dsp/estimate/magnitudes.h"
#include "dsp/estimate/omp.h"
#include "dsp/estimate/rate.h"
#include "methods/instance.h"
#include "methods/tracking/period.h"

#define TRACKING_SHARE 0.05 /* of the airtime */

typedef struct {
    br_beam_buffer probes;
    br_probe_pairs realised;
    br_cf *values, *estimate;
    br_omp *omp;
    br_bayes *bayes;
    br_magnitude_fit *magnitudes; /* in place of both, where probes have no phase */
    br_period period;
} compressive;

enum { NEAR_FIELD, PROBES, PERIOD };
static const br_option options[] = {
    {"near_field", BR_OPTION_SWITCH, "true",
     .help = "also look for the spherical waves of a user close by"},
    {"probes", BR_OPTION_COUNT, NULL, "random probes, if fewer than --probes allows", .low = 1,
     .high = BR_MAX_PROBES},
    {"period", BR_OPTION_NUMBER, NULL,
     "time between soundings in `track`; unset, they take 5% of the airtime", "s", .high = 1e3},
    {0},
};

/* 16 for a channel of 64 entries. */
static size_t default_probes(size_t entries)
{
    return br_min_size(entries, (size_t)ceil(2 * sqrt((double)entries)));
}

static bool lacks_phases(const br_method *method)
{
    return method->tracked && !method->tracked->link.phases;
}

static br_status draw_probes(br_method *method, void **out, br_error *err)
{
    const br_method_config *config = method->config;
    compressive *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self)
        return err->status;
    const size_t entries = method->elements[BR_TX] * method->elements[BR_RX];
    const size_t own = method->setup.options[PROBES].count;
    const size_t count = own ? br_min_size(own, method->budget.probes)
                         : config->probes
                             ? config->probes
                             : default_probes(entries) * (lacks_phases(method) ? 3 : 1);
    self->period.period_s = method->setup.options[PERIOD].number;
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
    if (!lacks_phases(method))
        return BR_OK;
    self->magnitudes = br_method_allocate(method, sizeof *self->magnitudes, err);
    if (!self->magnitudes)
        return err->status;
    return br_magnitude_fit_init(self->magnitudes, &self->realised, &method->arena, err);
}

static br_status create_omp(const br_method_setup *setup, void **out, br_error *err)
{
    if (draw_probes(setup->instance, out, err) || !*out)
        return err->status;
    compressive *self = *out;
    if (self->magnitudes)
        return BR_OK;
    if (br_omp_create(&self->realised, br_db_to_power(-setup->pnr_db),
                      setup->options[NEAR_FIELD].on, &self->omp, err))
        return err->status;
    if (setup->instance->tracked) /* the phases between a moving user's rays last a millisecond */
        br_omp_keep_one_ray(self->omp);
    return BR_OK;
}

static br_status create_bayes(const br_method_setup *setup, void **out, br_error *err)
{
    if (draw_probes(setup->instance, out, err) || !*out)
        return err->status;
    compressive *self = *out;
    if (self->magnitudes)
        return BR_OK;
    return br_bayes_create(&self->realised, br_db_to_power(-setup->pnr_db),
                           setup->options[NEAR_FIELD].on, &self->bayes, err);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    compressive *self = state;
    br_method *method = port->method;
    br_cf *const *weights = method->beam.weights;
    if (!br_period_due(&self->period, port, self->realised.count, TRACKING_SHARE))
        return BR_OK;
    if (br_port_probe(port, &self->probes.beams, self->values, err))
        return err->status;
    if (self->magnitudes) {
        br_magnitude_fit_choose(self->magnitudes, self->values, weights);
        return BR_OK;
    }
    if (self->bayes) {
        br_bayes_choose(self->bayes, self->values, weights);
        return BR_OK;
    }
    br_omp_estimate(self->omp, self->values, self->estimate);
    br_matched_weights(self->estimate, method->elements, weights[BR_TX], weights[BR_RX]);
    port->choice->estimate = self->estimate;
    return BR_OK;
}

static void reset(void *state)
{
    compressive *self = state;
    self->period.due_s = 0;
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
    .flags = BR_STATELESS | BR_NEEDS_WEIGHTS | BR_NEEDS_PHASE,
    .options = options,
    .create = create_omp,
    .reset = reset,
    .step = step,
    .destroy = destroy,
};

const br_method_class br_bayes_class = {
    .abi = BR_METHOD_ABI,
    .name = "bayes",
    .summary = "takes the beam with the best expected gain from random probes",
    .flags = BR_STATELESS | BR_NEEDS_WEIGHTS | BR_NEEDS_PHASE,
    .options = options,
    .create = create_bayes,
    .reset = reset,
    .step = step,
    .destroy = destroy,
};
