#include "hil/ageing.h"

#include "base/vector.h"
#include "hil/budget.h"

/* What the surveys say of a turn's beam at one time. */
typedef struct {
    br_turn turn; /* its bounds, its budget up to ageing, and its estimate's error */
    double curve_rate;
    double power; /* of the channel, over that of the first survey */
} verdict;

/* Makes the sounder's survey that of `time`, and gives its power over that of the `first`. */
static double lend_survey(const br_sounder *sounder, const br_survey *first, br_ticks time)
{
    br_survey *survey = sounder->model->survey;
    br_resurvey *later = sounder->resurvey;
    const size_t count = first->entries * first->subcarriers;
    *survey = *first;
    sounder->model->steering->channel = first->adding;
    if (!later || !br_resurvey_at(later, time))
        return 1;
    survey->channel = later->channel;
    survey->narrow = later->narrow;
    sounder->model->steering->channel = survey->adding = later->adding;
    return br_energy(survey->channel, count) / br_energy(first->channel, count);
}

/* The budget reads the sounder's survey and frame, so it is lent others. Unless it is judged
 * `as_sent`, the beam gets the common phase that is best at that time. */
static verdict judge_at(const br_sounder *sounder, const br_turn_state *turn, const br_cf *estimate,
                        br_ticks time, bool as_sent)
{
    br_frame_state *state = sounder->state;
    br_survey *survey = sounder->model->survey;
    br_steering *steering = sounder->model->steering;
    br_frame *frame = state->frame, lent = {.methods = 1};
    const br_survey first = *survey;
    const br_ticks bound_time =
        sounder->resurvey ? br_resurvey_bound_time(sounder->resurvey, time) : time;
    verdict found = {.power = lend_survey(sounder, &first, bound_time)};
    br_turn_state borrower = *turn;
    borrower.result = lent.turns;
    *lent.turns = *turn->result;
    state->frame = &lent;
    br_budget_set_bounds(sounder, frame->snr_db);
    if (bound_time != time)
        found.power = lend_survey(sounder, &first, time);
    if (as_sent) {
        steering->channel = first.adding;
        steering->advance = turn->advance;
    }
    br_budget_set_losses(sounder, &borrower, estimate);
    br_predict_beam(sounder->model, &turn->beam, BR_AS_PAYLOAD);
    found.curve_rate = br_predicted_rate(sounder->model, turn->curve_db);
    found.turn = *lent.turns;
    state->frame = frame;
    *survey = first;
    steering->channel = first.adding;
    steering->advance = 0;
    return found;
}

void br_judge_turn(const br_sounder *sounder, const br_turn_state *turn, const br_cf *estimate)
{
    br_frame *frame = sounder->state->frame;
    br_turn *result = turn->result;
    /* A replay holds the frame's later surveys, which a turn with none of its own never saw. */
    const bool surveyed = result->predicted || turn->payloads.pause;
    const br_ticks sent = !surveyed ? 0 : result->predicted ? turn->probed : turn->payloads.start;
    const verdict now = judge_at(sounder, turn, estimate, sent, true);
    const verdict then =
        surveyed && turn->probed ? judge_at(sounder, turn, estimate, turn->probed, false) : now;
    *result = now.turn;
    result->estimate_error = then.turn.estimate_error;
    result->fading_db = br_db(now.power);
    result->budget[BR_AFTER_AGEING] = now.turn.budget[BR_AFTER_AGEING - 1];
    for (br_budget_step step = 0; step < BR_AFTER_AGEING; step++)
        result->budget[step] =
            then.turn.budget[step] + (now.turn.rates.bound - then.turn.rates.bound);
    if (result->predicted) {
        result->rates.measured = result->budget[BR_AFTER_AGEING];
        result->curve.measured = now.curve_rate;
        for (br_budget_step step = BR_AFTER_AGEING; step < BR_BUDGET_STEPS; step++)
            result->budget[step] = result->rates.measured;
    }
    frame->bound = 0;
    for (size_t i = 0; i < frame->methods; i++)
        frame->bound += (frame->turns[i].rates.bound - frame->bound) / (double)(i + 1);
}
