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

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    turn->result->left_codebook |= br_steering_leaves_codebook(sounder->model->steering, probes);
    return compute_values(BR_OWNER(br_simulation, sounder, sounder), probes, values, err);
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
