/* Follows the channel through a live frame with further surveys, and tells motion from a fault.
 *
 * A user who moves changes the channel's shape a little from each survey to the next, and the
 * surveys then give each payload its own bound. On a channel that has been still, a jump of the
 * level is a fade at an unknown time, which no survey can date. Up and down are judged alike.
 * A still channel is surveyed again only after the frame's last payload. */
#include "hil/sounders/live.h"

#define MOVED_SHAPE 0.15 /* phase noise alone gives up to half of this */
#define MOVED_DB 0.7
#define MOVED_TURN 0.4 /* rad */
#define STILL_JUMP_DB 1.5
#define MOVING_JUMP_DB 12.0 /* more, once the shape has wholly changed */
#define MOTION_MEMORY 400   /* surveys */
#define FIRST_FRAMES 8      /* before a channel is taken to be still */
#define SMEARED_SHAPE 0.3
#define SMEARED_SPAN 0.25 /* of the time between two surveys, which one of them takes */
#define MOVING_TRUST 0.05 /* in a level check, against one on a still channel */

static const br_surveyed *last_survey(const br_live_sounder *self)
{
    return &self->resurvey.snapshots[self->resurvey.count - 1];
}

/* Elements are told apart by combining all of a survey's probes, which must see one channel. */
static bool is_smeared(const br_live_sounder *self)
{
    const br_surveyed *last = last_survey(self);
    return !self->resurvey.stored && last->bursts > 1 && last->change.shape > SMEARED_SHAPE &&
           (double)last->duration > SMEARED_SPAN * (double)(last->time - last[-1].time);
}

/* Rays that turn against each other change the level only along with the shape. */
static double largest_jump_db(const br_live_sounder *self)
{
    const double shape = br_clamp(last_survey(self)->change.shape, 0, 1);
    return STILL_JUMP_DB + (self->moving || shape > MOVED_SHAPE ? MOVING_JUMP_DB * sqrt(shape) : 0);
}

/* A spoiled survey says nothing of the turn before it, so it is tried twice. */
static br_status resurvey(br_live_sounder *self, const br_beam_codes *probes, br_usage *usage,
                          br_error *err)
{
    const double level_db = br_survey_level(self->sounder.config.pnr_db);
    double jump_db = 0;
    self->interfered |= br_link_watched(self->link) & BR_FAULT_INTERFERENCE;
    for (int attempt = 0; attempt == 0 || (attempt == 1 && usage->faults); attempt++) {
        *usage = (br_usage){0};
        br_live_label(self, BR_STEP_RESURVEY, "", level_db, NAN, probes);
        if (br_resurvey_take(&self->resurvey, probes, level_db, attempt, !self->moving, usage, err))
            return err->status;
        usage->faults |= br_link_watched(self->link) & BR_FAULT_INTERFERENCE;
        jump_db = fabs(br_db(last_survey(self)->change.level));
        if (!usage->faults && !(jump_db < largest_jump_db(self)))
            usage->faults = BR_FAULT_UNSTEADY;
    }
    if (usage->faults & ~(unsigned)BR_FAULT_UNSTEADY)
        return BR_OK;
    const br_change change = last_survey(self)->change;
    if (change.shape > MOVED_SHAPE ||
        (!usage->faults && (jump_db > MOVED_DB || fabs(change.turn) > MOVED_TURN))) {
        self->moving = MOTION_MEMORY;
        br_resurvey_renew_reference(&self->resurvey, probes);
    } else if (self->moving) {
        self->moving--;
    }
    if (is_smeared(self))
        usage->faults = BR_FAULT_MOVING;
    return BR_OK;
}

br_status br_live_follow_probes(br_live_sounder *self, br_error *err)
{
    br_frame *frame = self->sounder.state->frame;
    br_usage usage = {0};
    if (frame->faults || !self->moving || self->resurvey.stored)
        return BR_OK;
    if (resurvey(self, &self->survey.probes, &usage, err))
        return err->status;
    frame->faults |= usage.faults;
    return BR_OK;
}

/* What spoils one of these bursts spoils no result, so it marks no frame. */
static br_status look_back(br_live_sounder *self, const br_turn_state *turn,
                           const br_beam_codes *probes, br_usage *usage, br_error *err)
{
    const double level_db = br_survey_level(self->sounder.config.pnr_db);
    br_live_label(self, BR_STEP_ROUNDS, "", level_db, NAN, probes);
    if (br_resurvey_look_back(&self->resurvey, probes, level_db, turn->payloads.start, usage, err))
        return err->status;
    br_link_watched(self->link);
    usage->faults &= BR_FAULT_UNLOCKED;
    return BR_OK;
}

br_status br_live_follow_payload(br_live_sounder *self, br_turn_state *turn,
                                 const br_beam_codes *beam, br_error *err)
{
    const br_frame_state *state = self->sounder.state;
    const bool still = !self->moving && state->frame->number >= FIRST_FRAMES;
    if (still && state->turns_started < state->frame->methods)
        return BR_OK;
    const bool unsurveyed_turns = still && self->resurvey.count < state->turns_started;
    br_usage usage = {0};
    const br_beam_codes probes = br_resurvey_probes(&self->resurvey, beam);
    if (resurvey(self, &probes, &usage, err))
        return err->status;
    if (self->resurvey.stored && !usage.faults && (!still || self->moving) &&
        look_back(self, turn, &probes, &usage, err))
        return err->status;
    state->frame->faults |=
        !usage.faults && unsurveyed_turns && self->moving ? BR_FAULT_MOVING : usage.faults;
    turn->payloads.pause = usage.last - turn->usage.last;
    return BR_OK;
}

void br_live_follow_end(br_live_sounder *self)
{
    const double before = self->resurvey.trim;
    if (self->moving > 1 && self->resurvey.count)
        self->survey.trim = before + MOVING_TRUST * (self->survey.trim - before);
}
