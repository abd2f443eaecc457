#include "hil/budget.h"

#include "base/vector.h"

void br_budget_set_bounds(const br_sounder *sounder, double highest_snr_db)
{
    br_frame_state *state = sounder->state;
    br_frame *frame = state->frame;
    br_rate_model *model = sounder->model;
    frame->snr_db = fmin(sounder->config.snr_db, highest_snr_db);
    br_predict_best(model, frame->snr_db, BR_UNQUANTISED);
    frame->ideal = br_predicted_rate(model, frame->snr_db);
    br_predict_best(model, frame->snr_db, BR_AS_PAYLOAD);
    frame->bound = br_predicted_rate(model, frame->snr_db);
    const double curve_bound = br_predicted_rate(model, state->curve_db);
    for (size_t i = 0; i < frame->methods; i++) {
        frame->turns[i].rates.bound = frame->bound;
        frame->turns[i].curve.bound = curve_bound;
    }
}

/* The two were sounded against different references, so their common phase is left out. */
static double estimate_error(const br_survey *survey, const br_cf *estimate)
{
    const size_t count = survey->entries;
    if (!estimate)
        return NAN;
    const br_cf rotation = br_phasor(cargf(br_dot_conj(survey->narrow, estimate, count)));
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += br_power(rotation * estimate[i] - survey->narrow[i]);
    return sum / (double)count;
}

void br_budget_set_losses(const br_sounder *sounder, const br_turn_state *turn,
                          const br_cf *estimate)
{
    const br_frame *frame = sounder->state->frame;
    br_rate_model *model = sounder->model;
    br_turn *result = turn->result;
    result->estimate_error = estimate_error(model->survey, estimate);
    br_predict_beam(model, &turn->beam, BR_UNQUANTISED);
    result->budget[BR_AFTER_ESTIMATION] = br_predicted_rate(model, frame->snr_db);
    br_predict_beam(model, &turn->beam, BR_AS_PAYLOAD);
    result->budget[BR_AFTER_QUANTISATION] = br_predicted_rate(model, frame->snr_db);
}
