/* The air follows a scenario in device time. The scenario is asked for its paths at fixed steps,
 * and in between each path turns with its Doppler shift. So the channel depends on the time alone,
 * and not on when the radio listens. */
#include "base/vector.h"
#include "twin/state.h"

#define STEP_S 250e-6

static br_status load_step(br_lab *lab, double step, br_error *err)
{
    br_motion *self = &lab->motion;
    br_paths *paths = self->paths;
    const double time_s = self->start_s + step * STEP_S;
    if (self->scenario->ops->paths_at(self->scenario, time_s, paths, &(size_t){0}, err))
        return err->status;
    if (self->power == 0)
        self->power = paths->power;
    if (self->power != paths->power)
        br_scale(paths->gains, paths->gains, (float)sqrt(paths->power / self->power),
                 paths->count * paths->elements[BR_TX] * paths->elements[BR_RX]);
    if (br_air_set_paths(&lab->air, lab->config.radio.sample_rate, paths->count, paths->delays,
                         paths->gains, err))
        return err->status;
    self->step = step;
    self->fastest = 0;
    for (size_t p = 0; p < paths->count; p++) {
        self->dopplers[p] = paths->dopplers[p];
        self->fastest = fmax(self->fastest, fabs(paths->dopplers[p]));
    }
    return BR_OK;
}

br_status br_lab_follow(br_lab *lab, const br_scenario *scenario, double time_s, br_paths *room,
                        br_error *err)
{
    if (room->elements[BR_TX] != br_lab_elements(lab, BR_TX) ||
        room->elements[BR_RX] != br_lab_elements(lab, BR_RX))
        return br_fail(err, BR_INPUT, "the scenario is for other arrays than the twin's");
    br_motion *self = &lab->motion;
    self->scenario = scenario;
    self->paths = room;
    self->start_s = time_s;
    self->since_s = br_lab_seconds(lab);
    self->power = 0;
    if (load_step(lab, 0, err) == BR_OK)
        return BR_OK;
    self->scenario = NULL;
    return err->status;
}

void br_lab_move_to(br_lab *lab, double seconds)
{
    const br_motion *self = &lab->motion;
    if (!self->scenario)
        return;
    const double elapsed = fmax(seconds - self->since_s, 0), step = floor(elapsed / STEP_S);
    if (step != self->step)
        load_step(lab, step, &(br_error){0}); /* on a failure the last paths stay */
    for (size_t p = 0; p < lab->air.paths; p++)
        lab->air.turned[p] =
            br_phasor(2 * BR_PI * self->dopplers[p] * (elapsed - self->step * STEP_S));
}
