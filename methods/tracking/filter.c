/* The paths that the filter holds. */
#include <string.h>

#include "methods/tracking/filter_model.h"

br_status br_filter_init(br_path_filter *self, const br_path_prober *prober, size_t most_paths,
                         br_error *err)
{
    br_arena *arena = &prober->method->arena;
    *self = (br_path_filter){.prober = prober, .axes = prober->axes};
    self->stride = path_start(self, most_paths);
    self->covariance = BR_NEW(arena, double, self->stride * self->stride);
    self->scratch = BR_NEW(arena, double, self->stride * self->stride);
    if (br_arena_check(arena, err))
        return err->status;
    br_filter_reset(self);
    return BR_OK;
}

void br_filter_reset(br_path_filter *self)
{
    self->paths = 0;
    self->time_s = NAN;
    self->flicker = 1;
    for (size_t a = 0; a < self->axes; a++) {
        self->turning[a] = 1;
        self->drifting[a] = FIRST_DRIFTING;
        set_state(self, AXIS_STATES * a + TURN, 0, TURN_RATE);
        set_state(self, AXIS_STATES * a + TURN_CHANGE, 0, TURN_RATE * SWING);
    }
}

void br_filter_add(br_path_filter *self, const br_peak *peak)
{
    unsigned taken = 0;
    for (size_t i = 0; i < self->paths; i++)
        taken |= 1u << self->history[i].slot;
    const size_t path = self->paths++;
    for (size_t a = 0; a < self->axes; a++) {
        const br_beam_axis *axis = &self->prober->axis[a];
        const size_t first = state_of(self, path, a);
        const double place = br_axis_wrap(axis, peak->bearing.at[a]);
        const double normal = sqrt(fmax(square(axis->endfire) - square(place), axis->endfire));
        set_state(self, first + PLACE, place, PEAK_ERROR);
        set_state(self, first + DRIFT, 0, DRIFT_RATE * axis->endfire * sqrt(self->drifting[a]));
        /* The first path is taken to lie in front, which fixes the sense of a turn. */
        set_state(self, first + NORMAL, path ? 0 : normal, path ? normal : 0.1 * axis->endfire);
    }
    const size_t first = state_of(self, path, self->axes);
    set_state(self, first + AMPLITUDE, peak->amplitude * 0.9, 1 + 0.25 * peak->amplitude);
    set_state(self, first + SLOPE, 0, CLEAR_RATE * (1 + peak->amplitude));
    self->history[path] = (br_path_history){.usual = fmax(0, peak->amplitude - PEAK_NOISE),
                                            .slot = (size_t)__builtin_ctz(~taken),
                                            .born_s = self->time_s,
                                            .probed_s = self->time_s,
                                            .flutter = FIRST_FLUTTER};
}

void br_filter_drop(br_path_filter *self, size_t path)
{
    const size_t states = count_states(self), last = --self->paths;
    const size_t to = path_start(self, path), from = path_start(self, last), size = states - from;
    self->history[path] = self->history[last];
    memmove(self->mean + to, self->mean + from, size * sizeof(double));
    memmove(entry(self, to, 0), entry(self, from, 0), size * self->stride * sizeof(double));
    for (size_t row = 0; row < from; row++)
        memmove(entry(self, row, to), entry(self, row, from), size * sizeof(double));
}

void br_filter_note_jump(br_path_filter *self, size_t path, const br_bearing *found)
{
    for (size_t a = 0; a < self->axes; a++) {
        const size_t place = state_of(self, path, a), turn = AXIS_STATES * a;
        const double jump = br_axis_wrap(&self->prober->axis[a], found->at[a] - self->mean[place]);
        if (fabs(jump) < 1 + LOST_DEVIATIONS * sqrt(*variance(self, place)) ||
            self->turning[a] > LOST_TURNING)
            continue;
        self->turning[a] = LOST_TURNING;
        *variance(self, turn + TURN) += LOST_TURNING * square(TURN_RATE);
        *variance(self, turn + TURN_CHANGE) += LOST_TURNING * square(TURN_RATE * SWING);
    }
}
