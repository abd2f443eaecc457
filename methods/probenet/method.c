/* `probenet`: learned probes, a second round that the first one aims, and a learned decoder. The
 * decoder is given the probes as the array really gave them. */
#include <string.h>

#include "methods/instance.h"
#include "methods/model/network.h"
#include "methods/model/ops.h"
#include "nn/directions/probenet.h"

const br_conventions br_probenet_conventions = {
    .input_layout = "channel, real parts then imaginary parts",
    .input_scaling = "mean power 1 an entry",
    .input_conjugation = "none",
    .output_kind = "complex weights, real parts then imaginary parts",
};

/* Where the graph is cut, in the order of its nodes. */
enum { FIRST_PROBES, FIRST_VALUES, AIM, SECOND_PROBES, SECOND_VALUES, WEIGHTS, CUTS };

typedef struct {
    br_beam_buffer probes;
    br_cf *realised, *values;
} probe_round;

typedef struct {
    br_method *method;
    br_end end;
    probe_round rounds[2];
    br_predictor *aim, *decode; /* `aim` is NULL for a model of one round */
    br_dataset inputs;          /* a column for each cut */
    float *belief, *parts;      /* outputs: the aim, and probes or weights */
} probenet;

/* The nodes of the cuts and the floats in each; 0 floats where a node is missing. */
typedef struct {
    size_t node[CUTS], floats[CUTS];
} cuts;

static cuts find_cuts(const br_graph *graph)
{
    const char *const names[] = {BR_FIRST_PROBES, BR_FIRST_VALUES, BR_AIM, BR_SECOND_PROBES,
                                 BR_SECOND_VALUES};
    cuts c;
    for (size_t i = 0; i < CUTS; i++) {
        c.node[i] = i == WEIGHTS ? graph->outputs[0] : br_graph_find(graph, names[i]);
        c.floats[i] = c.node[i] < graph->count ? br_graph_size(graph, c.node[i]) : 0;
    }
    return c;
}

/* The part that leads from the first `inputs` cuts to `outputs` cuts from `first_output` on. */
static br_status cut_out(const br_method_config *config, const cuts *c, size_t inputs,
                         size_t first_output, size_t outputs, br_predictor **out, br_error *err)
{
    size_t in[CUTS + 1] = {0}, to[CUTS + 1] = {0};
    memcpy(in, c->floats, inputs * sizeof *in);
    memcpy(to, c->floats + first_output, outputs * sizeof *to);
    br_model *part;
    if (br_model_extract(config->model->network, c->node, inputs, c->node + first_output, outputs,
                         &part, err))
        return br_error_prefix(err, "%s", config->model->name);
    const br_status status = br_learned_predictor(config, part, in, to, out, err);
    br_model_destroy(part);
    return status;
}

static br_status allocate(probenet *self, const cuts *c, const br_beam_model *model, br_error *err)
{
    br_method *method = self->method;
    const size_t n = method->elements[self->end];
    const size_t counts[] = {c->floats[FIRST_VALUES] / 2, c->floats[SECOND_VALUES] / 2};
    if (!counts[0] || counts[0] + counts[1] != model->probes || c->floats[WEIGHTS] != 2 * n ||
        c->floats[FIRST_PROBES] != 2 * counts[0] * n ||
        c->floats[SECOND_PROBES] != 2 * counts[1] * n)
        return br_fail(err, BR_INPUT, "%s: its graph does not fit the array and probes on its card",
                       model->name);
    method->budget = (br_probe_budget){model->probes, counts[1] ? 2 : 1};
    self->belief = BR_NEW(&method->arena, float, c->floats[AIM]);
    self->parts = BR_NEW(&method->arena, float, 2 * br_max_size(counts[0], counts[1]) * n);
    for (size_t i = 0; i < 2; i++) {
        self->rounds[i].realised = BR_NEW(&method->arena, br_cf, counts[i] * n);
        self->rounds[i].values = BR_NEW(&method->arena, br_cf, counts[i]);
        if (br_beam_buffer_init(method, counts[i], &self->rounds[i].probes, err))
            return err->status;
    }
    self->inputs = (br_dataset){1,
                                {{BR_C64, self->rounds[0].realised},
                                 {BR_C64, self->rounds[0].values},
                                 {BR_F32, self->belief},
                                 {BR_C64, self->rounds[1].realised},
                                 {BR_C64, self->rounds[1].values}}};
    return BR_OK;
}

/* Takes the probes that the network has just put out. */
static void take_probes(probenet *self, probe_round *round)
{
    const size_t count = round->probes.beams.count;
    br_cf *wanted = round->probes.weights[self->end];
    br_join_parts(self->parts, count * self->method->elements[self->end], wanted);
    br_realise(&self->method->array_setup, self->end, wanted, count, round->realised);
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_method_config *config = method->config;
    probenet *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self)
        return err->status;
    self->method = method;
    const br_beam_model *model = config->model;
    if (br_learned_check(config, &br_probenet_conventions, &self->end, err))
        return err->status;
    if (config->probes && config->probes < model->probes)
        return br_fail(
            err, BR_INPUT,
            "%s sends %zu probes, and only %zu are allowed; train a model with --probes %zu",
            model->name, model->probes, config->probes, config->probes);
    const cuts c = find_cuts(&model->network->graph);
    br_predictor *first = NULL;
    const bool failed = allocate(self, &c, model, err) ||
                        cut_out(config, &c, 0, FIRST_PROBES, 1, &first, err) ||
                        br_predict(first, &self->inputs, &self->parts, err);
    br_predictor_destroy(first);
    if (failed)
        return err->status;
    take_probes(self, &self->rounds[0]);
    if (c.floats[SECOND_VALUES] && cut_out(config, &c, AIM, AIM, 2, &self->aim, err))
        return err->status;
    return cut_out(config, &c, self->aim ? WEIGHTS : AIM, WEIGHTS, 1, &self->decode, err);
}

static br_status sound(br_port *port, probe_round *round, br_error *err)
{
    return br_port_probe(port, &round->probes.beams, round->values, err);
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    probenet *self = state;
    br_method *method = port->method;
    if (sound(port, &self->rounds[0], err))
        return err->status;
    if (self->aim) {
        if (br_predict(self->aim, &self->inputs, (float *[]){self->belief, self->parts}, err))
            return err->status;
        take_probes(self, &self->rounds[1]);
        if (sound(port, &self->rounds[1], err))
            return err->status;
    }
    if (br_predict(self->decode, &self->inputs, &self->parts, err))
        return err->status;
    br_join_parts(self->parts, method->elements[self->end], method->beam.weights[self->end]);
    return BR_OK;
}

static void destroy(void *state)
{
    probenet *self = state;
    br_predictor_destroy(self->aim);
    br_predictor_destroy(self->decode);
}

const br_method_class br_probenet_class = {
    .abi = BR_METHOD_ABI,
    .name = "probenet",
    .summary = "learned probes in two rounds, and a learned decoder",
    .flags = BR_STATELESS | BR_NEEDS_MODEL | BR_NEEDS_WEIGHTS | BR_NEEDS_PHASE,
    .create = create,
    .step = step,
    .destroy = destroy,
    .model = &br_probenet_model,
};
