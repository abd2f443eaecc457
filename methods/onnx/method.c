/* `onnx`: the user's network on the least-squares estimate or on the powers of its own probes, read
 * as the user states. */
#include <string.h>

#include "base/vector.h"
#include "methods/classical/ls.h"
#include "methods/model/network.h"
#include "methods/onnx/statement.h"
#include "nn/external_model.h"

#define LEAST_POWER 1e-30f /* keeps a level in dB finite */

typedef struct {
    br_end end;
    size_t elements;
    size_t beams;    /* that the scores are of; 0 if it gives weights */
    br_cf *codebook; /* [beams][elements], unless the array stores them */
} array_side;

typedef struct {
    br_method *method;
    br_statement stated;
    size_t side_count;
    array_side sides[BR_ENDS];
    bool stored;
    br_ls_sounding sounding;
    br_beam_buffer probes; /* in place of the sounding, for a model of powers */
    br_cf *values;
    br_predictor *predictor;
    float *input, *output;
    size_t inputs, outputs;
} onnx;

static bool reads_powers(const onnx *self)
{
    return self->stated.choice[BR_LAYOUT] >= BR_LAYOUT_POWERS;
}

static br_status check_terms(const onnx *self, const br_beam_model *model, br_error *err)
{
    const size_t *choice = self->stated.choice, probes = br_stated_probe_count(model, 0);
    if (reads_powers(self) != (probes > 0))
        return br_fail(err, BR_INPUT,
                       "layout=powers, amplitudes or db goes with probes=FILE.npy or probes=A:B");
    if (self->side_count > 1 && br_stated_probe_count(model, 1) != probes)
        return br_fail(err, BR_INPUT, "it has %zu probes and %zu rx_probes, which go in pairs",
                       probes, br_stated_probe_count(model, 1));
    if (probes && choice[BR_PHASE] != BR_ANY_PHASE)
        return br_fail(err, BR_INPUT, "powers have no phase; leave out phase=first");
    if (self->stored && (!probes || choice[BR_OUTPUT] != BR_SCORES || choice[BR_CONJUGATE]))
        return br_fail(err, BR_INPUT,
                       "codebook=stored needs probes by number, output=scores and no conjugate");
    return BR_OK;
}

static br_status check_ports(onnx *self, const br_beam_model *model, br_error *err)
{
    const br_graph *graph = &model->network->graph;
    const size_t kind = self->stated.choice[BR_OUTPUT], probes = br_stated_probe_count(model, 0);
    size_t entries = 1, n = 0;
    for (size_t i = 0; i < self->side_count; i++) {
        self->sides[i].elements = br_elements(br_stated_array(model, i));
        entries *= self->sides[i].elements;
        n += self->sides[i].elements;
    }
    if (graph->input_count != 1 || graph->output_count != 1)
        return br_fail(err, BR_INPUT,
                       "it has %zu inputs and %zu outputs; export only the part from the channel "
                       "estimate to the beam",
                       graph->input_count, graph->output_count);
    self->inputs = br_graph_size(graph, graph->inputs[0]);
    self->outputs = br_graph_size(graph, graph->outputs[0]);
    if (probes && self->inputs != probes)
        return br_fail(err, BR_INPUT, "it takes %zu values, and %zu probes are stated",
                       self->inputs, probes);
    if (!probes && self->inputs != 2 * entries)
        return br_fail(err, BR_INPUT,
                       "it takes %zu values, and the channel of %zu elements has %zu", self->inputs,
                       entries, 2 * entries);
    if (kind == BR_SCORES && self->outputs > BR_MAX_PROBES)
        return br_fail(err, BR_INPUT, "its scores are past the limit of %d", BR_MAX_PROBES);
    if (kind != BR_SCORES && self->outputs != (kind < BR_RADIANS ? 2 * n : n))
        return br_fail(err, BR_INPUT,
                       "it gives %zu values, which is not output=%s: %zu elements take %zu for "
                       "weights, and %zu for phases",
                       self->outputs, model->conventions.output_kind, n, 2 * n, n);
    return BR_OK;
}

static br_status find_stored_ends(onnx *self, const br_array_setup *arrays, br_error *err)
{
    size_t count = 0;
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (arrays->stored_beams[end])
            self->sides[count++].end = end;
        else if (br_elements(arrays->geometry[end]) > 1)
            return br_fail(err, BR_INPUT,
                           "codebook=stored is for stored beams, and this array takes weights; "
                           "give them as codebook=FILE.npy");
    }
    if (count != self->side_count)
        return br_fail(err, BR_INPUT,
                       "%zu ends have stored beams, and its probes are for %zu; rx_probes states "
                       "those of a second",
                       count, self->side_count);
    return BR_OK;
}

static br_status find_ends(onnx *self, const br_method_config *config, br_error *err)
{
    const br_beam_model *model = config->model;
    const br_geometry *rig = config->array_setup.geometry, far = br_stated_array(model, 1);
    if (self->stored)
        return find_stored_ends(self, &self->method->array_setup, err);
    if (self->side_count == 1 && (br_elements(rig[BR_TX]) == 1 || br_elements(rig[BR_RX]) == 1))
        return br_learned_check(config, &model->conventions, &self->sides[0].end, err);
    if (self->side_count == 1)
        return br_fail(err, BR_INPUT,
                       "%s steers one array, and this rig has one at each end. If it serves both, "
                       "add ,array=%zux%zu,rx_array=%zux%zu; else use ls, omp or bayes",
                       model->name, rig[BR_TX].columns, rig[BR_TX].rows, rig[BR_RX].columns,
                       rig[BR_RX].rows);
    self->sides[0].end = BR_TX;
    self->sides[1].end = BR_RX;
    if (far.columns != rig[BR_RX].columns || far.rows != rig[BR_RX].rows ||
        fabs(far.spacing - rig[BR_RX].spacing) > 1e-3)
        return br_fail(err, BR_INPUT,
                       "%s is for a %zux%zu receive array with a spacing of %g wavelengths, but "
                       "this one is %zux%zu with %g",
                       model->name, far.columns, far.rows, far.spacing, rig[BR_RX].columns,
                       rig[BR_RX].rows, rig[BR_RX].spacing);
    return br_beam_model_check(model, config->name, &model->conventions, rig[BR_TX], err);
}

/* Scores of pairs count the receiver's beams fastest. */
static br_status read_codebooks(onnx *self, const br_beam_model *model, br_error *err)
{
    const size_t *stored = self->method->array_setup.stored_beams;
    const size_t listed = br_stated_codebook_size(model, 1);
    const size_t far = self->side_count == 1 ? 1
                       : self->stored        ? stored[BR_RX]
                       : listed              ? listed
                                             : self->sides[1].elements;
    if (self->outputs % far)
        return br_fail(err, BR_INPUT, "its %zu scores are not of pairs with %zu receive beams",
                       self->outputs, far);
    for (size_t i = 0; i < self->side_count; i++) {
        array_side *side = &self->sides[i];
        side->beams = i ? far : self->outputs / far;
        if (self->stored && side->beams > stored[side->end])
            return br_fail(err, BR_INPUT, "it scores %zu beams, and only %zu are stored",
                           side->beams, stored[side->end]);
        if (self->stored)
            continue;
        side->codebook = BR_NEW(&self->method->arena, br_cf, side->beams * side->elements);
        if (br_arena_check(&self->method->arena, err) ||
            br_stated_codebook(model, i, side->beams, side->codebook, err))
            return err->status;
    }
    return BR_OK;
}

static br_status read_probes(onnx *self, const br_beam_model *model, br_error *err)
{
    br_method *method = self->method;
    const size_t count = self->inputs;
    if (method->setup.probes && count > method->setup.probes)
        return br_fail(err, BR_INPUT, "it sends %zu probes a frame, and only %zu are allowed",
                       count, method->setup.probes);
    method->budget = (br_probe_budget){count, 1};
    self->values = BR_NEW(&method->arena, br_cf, count);
    if (br_beam_buffer_init(method, count, &self->probes, err))
        return err->status;
    for (size_t i = 0; i < self->side_count; i++) {
        const array_side *side = &self->sides[i];
        const size_t n = side->elements;
        const size_t beams =
            self->stored ? method->array_setup.stored_beams[side->end] : side->beams;
        br_code *numbers = self->probes.index[side->end];
        br_cf *weights = self->probes.weights[side->end];
        bool by_number;
        if (br_stated_probes(model, i, beams, numbers, weights, &by_number, err))
            return err->status;
        for (size_t k = 0; by_number && !self->stored && k < count; k++)
            memcpy(weights + k * n, side->codebook + numbers[k] * n, n * sizeof *weights);
        if (self->stated.choice[BR_CONJUGATE] & BR_CONJUGATE_INPUT) /* |conj(h) w| = |h conj(w)| */
            br_conjugate(weights, weights, count * n);
    }
    self->probes.beams.amplitudes = true;
    return br_check_zeros(&method->array_setup, &self->probes.beams, err);
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_method_config *config = method->config;
    const br_beam_model *model = config->model;
    onnx *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self || br_statement_read(model, &self->stated, err))
        return err->status;
    self->method = method;
    self->side_count = br_stated_sides(model);
    self->stored = br_states_stored_beams(model);
    if (check_terms(self, model, err) || check_ports(self, model, err))
        return br_error_prefix(err, "%s", model->name);
    for (br_end end = 0; self->stored && end < BR_ENDS; end++)
        br_method_use_codebook(method, end);
    if (br_check_arrays(reads_powers(self) ? 0 : BR_NEEDS_PHASE, &method->array_setup, err) ||
        find_ends(self, config, err))
        return err->status;
    if ((self->stated.choice[BR_OUTPUT] == BR_SCORES && read_codebooks(self, model, err)) ||
        (reads_powers(self) && read_probes(self, model, err)))
        return br_error_prefix(err, "%s", model->name);
    self->input = BR_NEW(&method->arena, float, self->inputs);
    self->output = BR_NEW(&method->arena, float, self->outputs);
    if (br_arena_check(&method->arena, err) ||
        (!reads_powers(self) &&
         br_ls_sounding_init(&self->sounding, method,
                             config->probes ? config->probes : model->probes, 1, err)))
        return err->status;
    return br_predictor_create((br_compute){config->backend, NULL}, model->network, 1,
                               &self->predictor, err);
}

static float input_scale(const br_statement *stated, const br_cf *h, size_t n)
{
    const float energy = br_energy(h, n);
    const float powers[] = {[BR_UNIT_POWER] = energy / (float)n,
                            [BR_UNIT_NORM] = energy,
                            [BR_UNIT_PEAK] = br_power(h[br_strongest(h, n)]),
                            [BR_UNSCALED] = 1};
    const float power = powers[stated->choice[BR_SCALING]];
    return 1 / (power > 0 ? sqrtf(power) : 1);
}

static void write_estimate(onnx *self, const br_cf *h, size_t n)
{
    const size_t *choice = self->stated.choice;
    const float scale = (float)self->stated.gain * input_scale(&self->stated, h, n);
    const br_cf factor =
        choice[BR_PHASE] == BR_FIRST_REAL ? scale * br_phasor(-cargf(h[0])) : scale;
    const bool pairs = choice[BR_LAYOUT] == BR_LAYOUT_PAIRS;
    const bool polar = choice[BR_LAYOUT] == BR_LAYOUT_POLAR;
    for (size_t i = 0; i < n; i++) {
        const br_cf x =
            choice[BR_CONJUGATE] & BR_CONJUGATE_INPUT ? conjf(factor * h[i]) : factor * h[i];
        self->input[pairs ? 2 * i : i] = polar ? cabsf(x) : crealf(x);
        self->input[pairs ? 2 * i + 1 : n + i] = polar ? cargf(x) : cimagf(x);
    }
}

static void write_powers(onnx *self)
{
    const size_t layout = self->stated.choice[BR_LAYOUT];
    const float scale = input_scale(&self->stated, self->values, self->inputs);
    for (size_t i = 0; i < self->inputs; i++) {
        const float power = br_power(scale * self->values[i]);
        const float x = layout == BR_LAYOUT_DB           ? 10 * log10f(power + LEAST_POWER)
                        : layout == BR_LAYOUT_AMPLITUDES ? sqrtf(power)
                                                         : power;
        self->input[i] = (float)self->stated.gain * x;
    }
}

static br_status sound(onnx *self, br_port *port, br_error *err)
{
    if (reads_powers(self) ? br_port_probe(port, &self->probes.beams, self->values, err)
                           : br_ls_sounding_run(&self->sounding, port, err))
        return err->status;
    if (reads_powers(self))
        write_powers(self);
    else
        write_estimate(self, port->choice->estimate, self->inputs / 2);
    return BR_OK;
}

static void read_scores(const onnx *self, br_choice *choice)
{
    br_beam_buffer *beam = &self->method->beam;
    bool ranked = true; /* minus infinity rules a beam out */
    for (size_t i = 0; i < self->outputs; i++)
        ranked &= self->output[i] < INFINITY;
    size_t best = br_argmax(self->output, self->outputs);
    for (size_t i = self->side_count; i-- > 0; best /= self->sides[i].beams) {
        const array_side *side = &self->sides[i];
        const size_t number = best % side->beams, n = side->elements;
        if (self->stored)
            *beam->index[side->end] = (br_code)number;
        else
            br_scale(beam->weights[side->end], side->codebook + number * n, ranked ? 1 : NAN, n);
    }
    choice->not_a_number = self->stored && !ranked;
    choice->ranked = 0;
    for (size_t i = 0; ranked && self->stored && self->side_count == 1 && i < self->outputs; i++)
        br_rank_insert(choice->ranking, &choice->ranked, i, self->output);
}

/* The transmitter's values come first, then the receiver's. */
static void read_weights(const onnx *self)
{
    const size_t kind = self->stated.choice[BR_OUTPUT];
    const float *y = self->output;
    for (const array_side *side = self->sides; side < self->sides + self->side_count; side++) {
        br_cf *weights = self->method->beam.weights[side->end];
        const size_t n = side->elements;
        if (kind == BR_WEIGHT_BLOCKS)
            br_join_parts(y, n, weights);
        else if (kind == BR_WEIGHT_PAIRS)
            memcpy(weights, y, n * sizeof *weights);
        else
            for (size_t i = 0; i < n; i++)
                weights[i] = br_phasor(kind == BR_TURNS ? 2 * BR_PI * y[i] : y[i]);
        y += kind < BR_RADIANS ? 2 * n : n;
    }
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    onnx *self = state;
    if (sound(self, port, err) ||
        br_predict(self->predictor, &(br_dataset){1, {{BR_F32, self->input}}}, &self->output, err))
        return err->status;
    if (self->stated.choice[BR_OUTPUT] == BR_SCORES)
        read_scores(self, port->choice);
    else
        read_weights(self);
    for (size_t i = 0;
         self->stated.choice[BR_CONJUGATE] & BR_CONJUGATE_OUTPUT && i < self->side_count; i++) {
        br_cf *weights = self->method->beam.weights[self->sides[i].end];
        br_conjugate(weights, weights, self->sides[i].elements);
    }
    return BR_OK;
}

static void reset(void *state)
{
    const onnx *self = state;
    br_predictor_reset(self->predictor);
}

static void destroy(void *state)
{
    onnx *self = state;
    br_ls_sounding_release(&self->sounding);
    br_predictor_destroy(self->predictor);
}

#define ONNX_CLASS(more_flags)                                                                     \
    {                                                                                              \
        .abi = BR_METHOD_ABI, .name = BR_ONNX_KIND,                                                \
        .summary = "your ONNX network, on the channel estimate or on its probes' powers",          \
        .flags = BR_NEEDS_MODEL | (more_flags), .create = create, .reset = reset, .step = step,    \
        .destroy = destroy,                                                                        \
    }

const br_method_class br_onnx_class = ONNX_CLASS(BR_STATELESS | BR_NEEDS_WEIGHTS);

const br_method_class *br_method_class_for(const br_method_class *found, const br_beam_model *model)
{
    static const br_method_class recurrent = ONNX_CLASS(BR_NEEDS_WEIGHTS),
                                 stored = ONNX_CLASS(BR_STATELESS), both = ONNX_CLASS(0);
    if (found != &br_onnx_class || !model)
        return found;
    if (br_is_recurrent(model->network))
        return br_states_stored_beams(model) ? &both : &recurrent;
    return br_states_stored_beams(model) ? &stored : found;
}
