#include <string.h>

#include "base/vector.h"
#include "twin/state.h"

static void miswire(const br_lab *lab, br_end end, br_cf *weights)
{
    br_faults_miswire(&lab->faults, end, lab->config.arrays[end].geometry, weights);
}

void br_lab_true_responses(const br_lab *lab, br_end end, const br_cf *nominal, size_t states,
                           br_cf *responses)
{
    const size_t elements = br_lab_elements(lab, end);
    for (size_t state = 0; state < states; state++) {
        for (size_t i = 0; i < elements; i++)
            lab->scratch[i] = br_aperture_response(&lab->apertures[end], i, nominal[state]);
        miswire(lab, end, lab->scratch);
        for (size_t i = 0; i < elements; i++)
            responses[i * states + state] = lab->scratch[i];
    }
}

void br_lab_true_errors(const br_lab *lab, br_end end, br_cf *errors)
{
    for (size_t i = 0; i < br_lab_elements(lab, end); i++)
        errors[i] = br_aperture_mean_error(&lab->apertures[end], i);
    miswire(lab, end, errors);
}

static br_cf path_phase(const br_lab *lab, size_t path, double frequency)
{
    const double turns = frequency * lab->air.delays[path] / lab->config.radio.sample_rate;
    return (float)br_faults_fade(&lab->faults) * lab->air.turned[path] *
           br_phasor(-2 * BR_PI * turns);
}

void br_lab_true_channel(const br_lab *lab, double frequency, br_cf *channel)
{
    const size_t senders = br_lab_elements(lab, BR_TX), receivers = br_lab_elements(lab, BR_RX);
    const size_t paths = lab->air.paths;
    memset(channel, 0, senders * receivers * sizeof *channel);
    for (size_t p = 0; p < paths; p++) {
        const br_cf phase = path_phase(lab, p, frequency);
        for (size_t r = 0; r < receivers; r++)
            for (size_t t = 0; t < senders; t++)
                channel[r * senders + t] += phase * lab->air.gains[(r * paths + p) * senders + t];
    }
}

br_cf br_lab_true_gain(const br_lab *lab, const br_code *const codes[BR_ENDS], double frequency)
{
    const size_t senders = br_lab_elements(lab, BR_TX), receivers = br_lab_elements(lab, BR_RX);
    br_cf *weights[BR_ENDS] = {lab->scratch, lab->scratch + senders};
    for (br_end end = BR_TX; end < BR_ENDS; end++) {
        if (lab->arrays[end])
            br_lab_array_weights(lab->arrays[end], codes[end], weights[end]);
        else
            weights[end][0] = 1;
        miswire(lab, end, weights[end]);
    }
    br_cf *channel = weights[BR_RX] + receivers, sum = br_lab_true_direct(lab);
    br_lab_true_channel(lab, frequency, channel);
    for (size_t r = 0; r < receivers; r++)
        sum += weights[BR_RX][r] * br_dot(channel + r * senders, weights[BR_TX], senders);
    return sum;
}

double br_lab_true_noise(const br_lab *lab)
{
    return br_lab_thermal_noise(lab) * (1 + br_power(lab->rx_mixers[0].image)) +
           br_chain_conversion_noise(lab->config.chains[BR_RX].bits);
}

double br_lab_true_snr_db(const br_lab *lab, double power)
{
    const double gain = lab->gain[BR_TX] * br_lab_path_gain(lab) * lab->gain[BR_RX];
    return br_db(power * gain * gain / br_lab_true_noise(lab));
}

double br_lab_true_delay(const br_lab *lab)
{
    return br_device_delay(lab, br_device_now(lab, BR_RX));
}
