/* The end of a live frame, which looks for faults that no burst showed.
 *
 * A poor rate may be a bad beam, which counts, or a rig that failed for a moment, which does not.
 * Only sending the same codes again tells them apart, so nothing here rests on a prediction. */
#include "hil/sounders/live.h"

#define RATE_MARGIN 0.2    /* bit/s/Hz; several times what a measurement errs by */
#define SURE_RATE 2.0      /* bit/s/Hz, at which some data should pass */
#define MANY_PACKETS 8     /* too many to fail together and then pass together by chance */
#define BROKEN_FRAMES 1000 /* in a row; on a USRP, a second or more for a lock to return */
#define NOISE_JUMP_DB 5.0
#define STEADY_RATE 0.6 /* bit/s/Hz, within which a still channel gives the same gain twice */

/* Any other fault can bring these about. */
#define SYMPTOMS ((unsigned)(BR_FAULT_NO_SYNC | BR_FAULT_UNSTEADY))
#define LIKE_A_JUMP (SYMPTOMS | BR_FAULT_INTERFERENCE | BR_FAULT_ECHO | BR_FAULT_CARRIER_JUMP)

static br_status recheck_arrays(const br_live_sounder *self, unsigned *faults, br_error *err)
{
    br_health health = {0};
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array *array = br_link_devices(self->link)->arrays[end];
        if (array && array->ops->health && array->ops->health(array, &health, err))
            return err->status;
    }
    if (br_health_require(&health, &(br_error){0}))
        *faults |= BR_FAULT_UNLOCKED;
    return BR_OK;
}

/* A jump of the carrier also looks like a fade or a poor beam, and only a sync tells them apart. */
static br_status recheck_carrier(br_live_sounder *self, unsigned *faults, br_error *err)
{
    const double pnr_db = br_survey_level(self->sounder.config.pnr_db);
    br_usage usage = {0};
    br_live_label(self, BR_STEP_RECHECK, "", pnr_db, NAN, NULL);
    if (br_link_sync(self->link, pnr_db, &usage, err))
        return err->status;
    const unsigned followed = usage.faults | (*faults & self->sync.faults);
    if (followed & BR_FAULT_CARRIER_JUMP && !(usage.faults & BR_FAULT_NO_SYNC))
        *faults |= BR_FAULT_CARRIER_JUMP;
    else if (*faults & BR_FAULT_CARRIER_JUMP) /* no steady carrier was found in its place */
        *faults = (*faults & ~(unsigned)BR_FAULT_CARRIER_JUMP) | BR_FAULT_UNSTEADY;
    return BR_OK;
}

/* A recheck that is itself spoiled shows nothing. */
static unsigned verdict(const br_usage *usage)
{
    return usage->faults == BR_FAULT_UNSTEADY ? usage->faults : usage->faults & BR_FAULT_UNLOCKED;
}

static br_status recheck_channel(br_live_sounder *self, unsigned *faults, br_error *err)
{
    const double pnr_db = self->sounder.config.pnr_db;
    br_usage usage = {0};
    br_live_label(self, BR_STEP_RECHECK, "", br_survey_level(pnr_db), NAN, NULL);
    if (br_survey_recall(&self->survey, pnr_db, &usage, err))
        return err->status;
    *faults |= verdict(&usage);
    return BR_OK;
}

static bool lost_its_data(const br_live_sounder *self, const br_turn *turn)
{
    return turn->rates.measured > SURE_RATE && !turn->delivery.bits_passed &&
           br_link_configuration(self->link)->data_symbols >= MANY_PACKETS;
}

static bool does_far_better(const br_live_sounder *self, const br_turn *again, const br_turn *turn)
{
    const br_delivery *data = &again->delivery;
    return again->rates.measured > 2 * turn->rates.measured + RATE_MARGIN ||
           (lost_its_data(self, turn) && data->bits_sent == turn->delivery.bits_sent &&
            data->bits_passed == data->bits_sent);
}

static bool gains_differ(const br_live_sounder *self, double rate, double other)
{
    return !self->moving && fabs(rate - other) > STEADY_RATE;
}

static br_status send_again(br_live_sounder *self, const br_turn_state *turn, unsigned *faults,
                            br_error *err)
{
    br_turn result = {0};
    /* It has no method's name, so that a replay does not take these bursts for a payload. */
    br_turn_state again = {.result = &result,
                           .curve_db = NAN,
                           .weights = {turn->weights[BR_TX], turn->weights[BR_RX]}};
    br_live_label(self, BR_STEP_RECHECK, "", self->sounder.config.snr_db, NAN, NULL);
    if (self->sounder.ops->transmit(&self->sounder, &again, &turn->beam, err))
        return err->status;
    if (does_far_better(self, &result, turn->result) ||
        turn->result->rates.measured > 2 * result.rates.measured + RATE_MARGIN ||
        gains_differ(self, result.budget[BR_AFTER_ARRAY], turn->result->budget[BR_AFTER_ARRAY]))
        again.usage.faults |= BR_FAULT_UNSTEADY;
    *faults |= verdict(&again.usage);
    return BR_OK;
}

static bool has_odd_payload(const br_live_sounder *self, const br_turn_state *turn)
{
    const br_turn *result = turn->result;
    const double measured = result->rates.measured, predicted = result->budget[BR_AFTER_AGEING];
    if (turn->transmitted && isnan(predicted)) /* the beam is not in the survey */
        return br_falls_short(measured, result->rates.bound) || lost_its_data(self, result);
    return turn->transmitted &&
           (br_falls_short(measured, predicted) || br_falls_short(predicted, measured) ||
            gains_differ(self, result->budget[BR_AFTER_ARRAY], predicted) ||
            lost_its_data(self, result));
}

/* True if the array may have been silent during the probes. Without a simulated rate to compare
 * with, a coherent link still has its reference slots to show that; another link has nothing. */
static bool has_doubtful_probes(const br_live_sounder *self, const br_turn_state *turn)
{
    const br_rates *rates = &turn->result->rates;
    if (!turn->unsimulated)
        return turn->transmitted && br_falls_short(rates->measured, rates->simulated);
    return !br_link_coherent(self->link) &&
           (!turn->transmitted || br_falls_short(rates->measured, rates->bound));
}

/* Sends nothing unless a turn was far from what was expected. */
static br_status recheck_turns(br_live_sounder *self, br_frame_state *state, br_error *err)
{
    unsigned *faults = &state->frame->faults;
    bool channel_checked = false;
    for (size_t i = 0; i < state->turns_started && !*faults; i++) {
        const br_turn_state *turn = &state->turns[i];
        const bool odd_payload = has_odd_payload(self, turn);
        if (!odd_payload && !has_doubtful_probes(self, turn))
            continue;
        const bool surveyed = self->resurvey.count > 1 && turn->transmitted;
        if ((!channel_checked && ((!surveyed && recheck_channel(self, faults, err)) ||
                                  recheck_arrays(self, faults, err))) ||
            (odd_payload && !*faults && send_again(self, turn, faults, err)))
            return err->status;
        channel_checked = true;
    }
    return BR_OK;
}

static bool has_odd_turn(const br_frame_state *state)
{
    for (size_t i = 0; i < state->frame->methods; i++) {
        const br_turn_state *turn = &state->turns[i];
        const br_turn *result = turn->result;
        /* A jump after the payload spoils only the survey that predicts it. */
        if (turn->transmitted &&
            (br_falls_short(result->rates.measured, result->rates.bound) ||
             result->rates.measured > result->budget[BR_AFTER_AGEING] + RATE_MARGIN))
            return true;
    }
    return false;
}

static br_status count_broken(br_live_sounder *self, unsigned reported, br_error *err)
{
    self->broken = reported ? self->broken + 1 : 0;
    if (self->broken <= BROKEN_FRAMES)
        return BR_OK;
    const unsigned kind = (unsigned)__builtin_ctz(reported);
    return br_fail(err, BR_DEVICE, "%d frames in a row had faults, the last of them %s: %s",
                   BROKEN_FRAMES, br_fault_name(kind), br_fault_advice(kind));
}

br_status br_live_end(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    br_frame *frame = state->frame;
    if (!state->ended && !frame->faults)
        br_link_follow_drift(self->link);
    /* The frame's levels were set against a noise that is no longer there. */
    const bool noise_jumped = !state->ended && fabs(br_link_measured(self->link)->noise_dbfs -
                                                    self->noise_dbfs) > NOISE_JUMP_DB;
    self->interfered |= br_link_watched(self->link) & BR_FAULT_INTERFERENCE;
    if (!state->ended)
        br_live_follow_end(self);
    self->interfered |= noise_jumped;
    if (self->interfered)
        frame->faults |= BR_FAULT_INTERFERENCE;
    if (!(frame->faults & LIKE_A_JUMP) && recheck_turns(self, state, err))
        return err->status;
    /* A link that failed to start again has no carrier to compare with. */
    const bool unexplained = !(frame->faults & ~LIKE_A_JUMP) && !self->failed_restarts;
    if ((frame->faults & LIKE_A_JUMP && recheck_arrays(self, &frame->faults, err)) ||
        (unexplained && (frame->faults || has_odd_turn(state)) &&
         recheck_carrier(self, &frame->faults, err)))
        return err->status;
    if (frame->faults & BR_FAULT_CARRIER_JUMP) /* it may have spoiled the check of the level */
        self->survey.trim = self->trim;
    const unsigned reported = frame->faults & BR_DEVICE_FAULTS;
    if (reported || frame->faults & BR_FAULT_CARRIER_JUMP)
        frame->faults &= ~(unsigned)(BR_FAULT_INTERFERENCE | BR_FAULT_ECHO);
    if (reported || frame->faults & BR_FAULT_CLIPPED)
        frame->faults &= ~(unsigned)BR_FAULT_CARRIER_JUMP;
    if (reported ||
        frame->faults & (BR_FAULT_CLIPPED | BR_FAULT_CARRIER_JUMP | BR_FAULT_INTERFERENCE))
        frame->faults &= ~SYMPTOMS;
    if (frame->faults & self->restart_faults ||
        (noise_jumped && frame->faults & BR_FAULT_INTERFERENCE))
        self->lost = BR_LOST_FRAMES;
    return state->ended ? BR_OK : count_broken(self, reported, err);
}
