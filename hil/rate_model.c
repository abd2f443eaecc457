#include "hil/rate_model.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/rate.h"

#define CLIMBS 4

void br_rate_model_init(br_rate_model *rate_model, br_survey *survey, br_steering *steering,
                        br_arena *arena)
{
    const size_t *size = steering->size, subcarriers = survey->subcarriers;
    *rate_model = (br_rate_model){
        .survey = survey,
        .steering = steering,
        .response = BR_NEW(arena, br_cf, subcarriers),
        .partial = BR_NEW(arena, br_cf, br_max_size(size[BR_TX], size[BR_RX]) * subcarriers),
        .dominant = BR_NEW(arena, br_cf, survey->entries),
        .gradient = BR_NEW(arena, br_cf, subcarriers),
        .wanted = {BR_NEW(arena, br_cf, size[BR_TX]), BR_NEW(arena, br_cf, size[BR_RX])},
    };
}

/* out[subcarriers] = sum of weights[i] * rows[i * stride] */
static void combine(const br_cf *rows, size_t stride, const br_cf *weights, size_t count,
                    size_t subcarriers, br_cf *out)
{
    memset(out, 0, subcarriers * sizeof *out);
    for (size_t i = 0; i < count; i++)
        if (weights[i] != 0)
            br_add_scaled(out, rows + i * stride, weights[i], subcarriers);
}

/* Fills self->partial with the channel of each element of `end`, through the other end's beam. */
static void collapse(br_rate_model *self, const br_beams *beam, br_end end, br_steering_mode mode)
{
    const br_end other = end == BR_TX ? BR_RX : BR_TX;
    const size_t *size = self->steering->size, subcarriers = self->survey->subcarriers;
    const size_t stride[BR_ENDS] = {subcarriers, size[BR_TX] * subcarriers};
    const br_cf *weights = br_steering_weights(self->steering, beam, 0, other, mode);
    for (size_t i = 0; i < size[end]; i++)
        combine(self->survey->channel + i * stride[end], stride[other], weights, size[other],
                subcarriers, self->partial + i * subcarriers);
}

static void respond(br_rate_model *self, const br_beams *beam, br_end end, br_steering_mode mode)
{
    const size_t subcarriers = self->survey->subcarriers;
    collapse(self, beam, end, mode);
    combine(self->partial, subcarriers, br_steering_weights(self->steering, beam, 0, end, mode),
            self->steering->size[end], subcarriers, self->response);
    br_add_scaled(self->response, self->survey->direct, 1, subcarriers);
}

void br_predict_beam(br_rate_model *rate_model, const br_beams *beam, br_steering_mode mode)
{
    const size_t *size = rate_model->steering->size;
    respond(rate_model, beam, size[BR_TX] < size[BR_RX] ? BR_TX : BR_RX, mode);
}

static double mean_rate(const br_cf *response, size_t subcarriers, double snr)
{
    double sum = 0;
    for (size_t k = 0; k < subcarriers; k++)
        sum += br_rate(br_power(response[k]), snr);
    return sum / (double)subcarriers;
}

double br_predicted_rate(const br_rate_model *rate_model, double snr_db)
{
    return mean_rate(rate_model->response, rate_model->survey->subcarriers, br_db_to_power(snr_db));
}

static void pick_stored_beam(br_rate_model *self, br_end end, double snr)
{
    const size_t subcarriers = self->survey->subcarriers;
    double best = -1;
    for (size_t beam = 0; beam < self->steering->size[end]; beam++) {
        const double rate = mean_rate(self->partial + beam * subcarriers, subcarriers, snr);
        if (rate > best) {
            best = rate;
            self->index[end] = (br_code)beam;
        }
    }
}

/* Turns each weight along the gradient of the mean rate. */
static void turn_weights(br_rate_model *self, br_end end, double snr)
{
    const size_t subcarriers = self->survey->subcarriers;
    for (size_t k = 0; k < subcarriers; k++)
        self->gradient[k] = self->response[k] / (float)(1 + snr * br_power(self->response[k]));
    for (size_t i = 0; i < self->steering->size[end]; i++)
        self->wanted[end][i] =
            br_dot_conj(self->gradient, self->partial + i * subcarriers, subcarriers);
}

static br_code largest(const br_cf *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = br_power(values[i]) > br_power(values[best]) ? i : best;
    return (br_code)best;
}

br_beams br_predicted_best(const br_rate_model *rate_model)
{
    return (br_beams){1,
                      {rate_model->wanted[BR_TX], rate_model->wanted[BR_RX]},
                      .index = {&rate_model->index[BR_TX], &rate_model->index[BR_RX]}};
}

/* Of stored beams at both ends. No rate is higher than that of the mean power. */
static size_t best_pair(const br_survey *survey, double snr)
{
    const size_t subcarriers = survey->subcarriers;
    size_t best = 0;
    double most = 0;
    for (size_t pair = 0; pair < survey->entries; pair++) {
        const br_cf *spectrum = survey->channel + pair * subcarriers;
        if (br_rate(br_energy(spectrum, subcarriers) / (double)subcarriers, snr) <= most)
            continue;
        const double rate = mean_rate(spectrum, subcarriers, snr);
        best = rate > most ? pair : best;
        most = fmax(most, rate);
    }
    return best;
}

/* Takes the beam that matches a narrowband channel, and gives its rate. */
static double start_from(br_rate_model *self, const br_cf *channel, double snr_db)
{
    const size_t *size = self->steering->size;
    const br_beams beam = br_predicted_best(self);
    br_matched_weights(channel, size, self->wanted[BR_TX], self->wanted[BR_RX]);
    for (br_end end = 0; end < BR_ENDS; end++)
        self->index[end] = largest(self->wanted[end], size[end]);
    if (self->steering->ends[BR_TX].book && self->steering->ends[BR_RX].book) {
        const size_t pair = best_pair(self->survey, br_db_to_power(snr_db));
        self->index[BR_TX] = (br_code)(pair % size[BR_TX]);
        self->index[BR_RX] = (br_code)(pair / size[BR_TX]);
    }
    br_predict_beam(self, &beam, BR_UNQUANTISED);
    return br_predicted_rate(self, snr_db);
}

/* Matches each entry's spectrum to that of the strongest entry, whatever its delay. */
static void find_dominant(br_rate_model *self)
{
    const size_t entries = self->survey->entries, subcarriers = self->survey->subcarriers;
    const br_cf *channel = self->survey->channel, *strongest = channel;
    double most = 0;
    for (const br_cf *entry = channel; entry < channel + entries * subcarriers;
         entry += subcarriers) {
        const double energy = br_energy(entry, subcarriers);
        strongest = energy > most ? entry : strongest;
        most = fmax(most, energy);
    }
    for (size_t i = 0; i < entries; i++)
        self->dominant[i] = br_dot_conj(channel + i * subcarriers, strongest, subcarriers);
}

void br_predict_best(br_rate_model *rate_model, double snr_db, br_steering_mode mode)
{
    const br_steering *steering = rate_model->steering;
    const br_beams beam = br_predicted_best(rate_model);
    /* Sync's few beams may have missed the strongest path, and found the delay of another. */
    find_dominant(rate_model);
    const br_survey *survey = rate_model->survey;
    const br_cf *starts[] = {survey->narrow, rate_model->dominant, survey->adding};
    const size_t count = BR_COUNT(starts) - (survey->direct_energy == 0);
    size_t best = 0;
    double most = -1;
    for (size_t i = count; i-- > 0;) {
        const double rate = start_from(rate_model, starts[i], snr_db);
        best = rate >= most ? i : best;
        most = fmax(most, rate);
    }
    if (best)
        start_from(rate_model, starts[best], snr_db);
    for (int climb = 0; climb < CLIMBS; climb++)
        for (br_end end = 0; end < BR_ENDS; end++) {
            if (!steering->ends[end].width)
                continue;
            respond(rate_model, &beam, end, mode);
            if (steering->ends[end].book)
                pick_stored_beam(rate_model, end, br_db_to_power(snr_db));
            else
                turn_weights(rate_model, end, br_db_to_power(snr_db));
        }
    br_predict_beam(rate_model, &beam, mode);
}
