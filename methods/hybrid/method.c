/* `hybrid`: Zhu et al.'s network, from the least-squares estimate to weights. */
#include "methods/classical/ls.h"
#include "methods/model/network.h"
#include "methods/model/ops.h"

const br_conventions br_hybrid_conventions = {
    .input_layout = "channel estimate, real parts then imaginary parts",
    .input_scaling = "any",
    .input_conjugation = "none",
    .output_kind = "complex weights, real parts then imaginary parts",
};

typedef struct {
    br_ls_sounding sounding;
    br_end end;
    br_predictor *predictor;
    float *parts; /* of the weights */
} hybrid;

static void warm(void *state)
{
    hybrid *self = state;
    br_ls_sounding_warm(&self->sounding);
    br_predictor_warm(self->predictor);
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_method_config *config = method->config;
    hybrid *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self)
        return err->status;
    if (br_learned_check(config, &br_hybrid_conventions, &self->end, err))
        return err->status;
    const size_t floats[] = {2 * method->elements[self->end], 0};
    self->parts = BR_NEW(&method->arena, float, floats[0]);
    if (br_ls_sounding_init(&self->sounding, method,
                            config->probes ? config->probes : config->model->probes, 1, err))
        return err->status;
    self->sounding.probes.beams.warm_up = (br_warm_up){warm, self};
    if (br_learned_predictor(config, config->model->network, floats, floats, &self->predictor, err))
        return err->status;
    return br_predictor_quantise(self->predictor, err);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    hybrid *self = state;
    br_method *method = port->method;
    if (br_ls_sounding_run(&self->sounding, port, err) ||
        br_predict(self->predictor, &(br_dataset){1, {{BR_C64, port->choice->estimate}}},
                   &self->parts, err))
        return err->status;
    br_join_parts(self->parts, method->elements[self->end], method->beam.weights[self->end]);
    return BR_OK;
}

static void destroy(void *state)
{
    hybrid *self = state;
    br_ls_sounding_release(&self->sounding);
    br_predictor_destroy(self->predictor);
}

const br_method_class br_hybrid_class = {
    .abi = BR_METHOD_ABI,
    .name = "hybrid",
    .summary = "Zhu et al.'s network on the least-squares estimate",
    .flags = BR_STATELESS | BR_NEEDS_MODEL | BR_NEEDS_WEIGHTS | BR_NEEDS_PHASE,
    .create = create,
    .step = step,
    .destroy = destroy,
    .model = &br_hybrid_model,
};
