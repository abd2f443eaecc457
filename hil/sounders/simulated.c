#include "hil/sounders/simulated.h"

#include "base/owner.h"
#include "dsp/estimate/rate.h"
#include "methods/instance.h"

static br_cf realised_value(const br_simulation *self, const br_beams *beams, size_t row,
                            br_cf *const realised[BR_ENDS])
{
    size_t elements[BR_ENDS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        elements[end] = br_elements(self->array_setup.geometry[end]);
        if (!beams->weights[end]) {
            realised[end][0] = 1;
            continue;
        }
        const br_cf *wanted = beams->weights[end] + row * elements[end];
        br_realise(&self->array_setup, end, wanted, 1, realised[end]);
        for (size_t e = 0; beams->amplitudes && e < elements[end]; e++)
            realised[end][e] = wanted[e] == 0 ? 0 : realised[end][e];
    }
    return br_beam_value(self->channel, elements, realised[BR_TX], realised[BR_RX]);
}

static br_status compute_values(void *context, const br_beams *probes, br_cf *values, br_error *err)
{
    br_simulation *self = context;
    if (!self->quantiser && (probes->index[BR_TX] || probes->index[BR_RX]))
        return br_fail(err, BR_INPUT,
                       "stored beams cannot be simulated: their weights are unknown");
    br_cf tx[BR_MAX_ELEMENTS], rx[BR_MAX_ELEMENTS];
    const size_t each = probes->by_chain ? self->array_setup.separate_chains : 1;
    for (size_t i = 0; i < probes->count; i++)
        if (self->quantiser)
            br_steering_values(self->quantiser, self->channel, probes, i, values + i * each);
        else
            values[i] = realised_value(self, probes, i, (br_cf *[]){tx, rx});
    br_rng_add_noise(&self->rng, values, probes->count * each, (float)self->noise);
    return BR_OK;
}

br_probe_callback br_simulated_sounder(br_simulation *simulation)
{
    return (br_probe_callback){compute_values, simulation};
}

double br_simulated_gain(const br_simulation *simulation, const br_beams *beam,
                         br_cf *const realised[BR_ENDS])
{
    return br_power(realised_value(simulation, beam, 0, realised));
}

static br_status begin(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    (void)err;
    br_simulation *self = BR_OWNER(br_simulation, sounder, sounder);
    sounder->state = state;
    self->noise = br_db_to_power(-state->probe_pnr_db);
    self->rng = br_sounder_rng(sounder, "simulation");
    return BR_OK;
}

/* As on the air, they lack the direct path, and their mean has the noise of a value. */
static void compute_spectra(br_simulation *self, br_rate_model *model, const br_beams *probes)
{
    const size_t subcarriers = model->survey->subcarriers;
    const bool unknown = br_steering_leaves_codebook(model->steering, probes);
    for (size_t i = 0; i < probes->count; i++) {
        br_beams probe = *probes;
        for (br_end end = 0; end < BR_ENDS; end++) {
            const size_t elements = br_elements(self->array_setup.geometry[end]);
            probe.weights[end] = probe.weights[end] ? probe.weights[end] + i * elements : NULL;
            probe.index[end] = probe.index[end] ? probe.index[end] + i : NULL;
        }
        br_predict_beam(model, &probe, BR_AS_PROBE);
        for (size_t k = 0; k < subcarriers; k++)
            probes->spectra[i * subcarriers + k] =
                unknown ? 0 : model->response[k] - model->survey->direct[k];
    }
    br_survey_align(model->survey, probes->spectra, probes->count);
    br_rng_add_noise(&self->rng, probes->spectra, probes->count * subcarriers,
                     (float)(self->noise * (double)subcarriers));
}

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    turn->result->left_codebook |= br_steering_leaves_codebook(sounder->model->steering, probes);
    br_simulation *self = BR_OWNER(br_simulation, sounder, sounder);
    if (probes->spectra)
        compute_spectra(self, sounder->model, probes);
    return compute_values(self, probes, values, err);
}

static br_status transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                          br_error *err)
{
    (void)err;
    br_turn *result = turn->result;
    br_predict_beam(sounder->model, beam, BR_AS_PAYLOAD);
    result->rates.measured = result->budget[BR_AFTER_QUANTISATION] =
        br_predicted_rate(sounder->model, sounder->state->frame->snr_db);
    result->curve.measured = br_predicted_rate(sounder->model, turn->curve_db);
    return BR_OK;
}

br_sounder *br_simulate_beside(br_simulation *simulation, const br_sounder *other)
{
    static const br_sounder_ops ops = {.begin = begin, .sound = sound, .transmit = transmit};
    *simulation =
        (br_simulation){*br_sounder_arrays(other), other->model->survey->narrow,
                        .quantiser = other->model->steering,
                        .sounder = {.ops = &ops, .config = other->config, .model = other->model}};
    return &simulation->sounder;
}
