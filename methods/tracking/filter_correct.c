/* How a measurement corrects the belief. */
#include <string.h>

#include "methods/tracking/filter_model.h"

br_belief br_filter_belief(const br_path_filter *self, size_t path)
{
    br_belief belief = {0};
    for (size_t i = 0; i <= self->axes; i++) {
        belief.mean[i] = self->mean[state_of(self, path, i)];
        for (size_t k = 0; k <= self->axes; k++)
            belief.covariance[i][k] =
                *entry(self, state_of(self, path, i), state_of(self, path, k));
    }
    return belief;
}

/* covariance += left right', for two vectors over the states */
BR_VECTORIZED static void add_product(br_path_filter *self, const double *left, const double *right)
{
    const size_t states = count_states(self);
    for (size_t row = 0; row < states; row++) {
        double *to = entry(self, row, 0);
#pragma omp simd
        for (size_t i = 0; i < states; i++)
            to[i] += left[row] * right[i];
    }
}

double br_filter_scatter(const br_path_filter *self, size_t path, size_t seen)
{
    const double flutter = self->history[path].flutter;
    if (seen < self->axes)
        return GLINT * flutter + FLICKER_GLINT * self->flicker;
    return flutter * square(self->mean[state_of(self, path, seen)]);
}

/* Regresses every state on what a burst sees of a path, by elimination. */
static void find_gains(const br_path_filter *self, size_t path, br_belief seen,
                       double gains[][BR_MOST_STATES])
{
    const size_t states = count_states(self);
    for (size_t i = 0; i <= self->axes; i++)
        memcpy(gains[i], entry(self, state_of(self, path, i), 0), states * sizeof(double));
    for (size_t i = 0; i <= self->axes; i++) {
        const double inverse = 1 / fmax(seen.covariance[i][i], 1e-12);
        for (size_t s = 0; s < states; s++)
            gains[i][s] *= inverse;
        for (size_t k = 0; k <= self->axes; k++) {
            const double share = seen.covariance[k][i];
            for (size_t s = 0; k != i && s < states; s++)
                gains[k][s] -= share * gains[i][s];
            for (size_t j = i + 1; k != i && j <= self->axes; j++)
                seen.covariance[k][j] -= share * inverse * seen.covariance[i][j];
        }
        for (size_t j = i + 1; j <= self->axes; j++)
            seen.covariance[i][j] *= inverse;
    }
}

/* A state that moves more than its variance shrinks has had too little process noise. */
static void adapt(double *noise, double shift, double before, double after, double pace,
                  double least, double most)
{
    const double surprise = (square(shift) + after - before) / before;
    *noise = br_clamp(*noise * exp(pace * fmin(surprise, MOST_SURPRISE)), least, most);
}

/* Surprises lower a noise only slowly, which is costly where updates are few. An array that is
 * seen not to turn needs little. `learned` is the share of its turn's variance that a burst took.
 */
static void notice_stillness(br_path_filter *self, size_t a, double learned)
{
    const double *own = self->mean + AXIS_STATES * a;
    const double seen = (square(own[TURN]) + square(own[TURN_CHANGE] / SWING)) / square(TURN_RATE);
    const double enough = STILL_MARGIN * seen + LEAST_TURNING;
    const double pace = br_clamp(learned, 0, 1) * (1 - exp(-self->prober->update_s / STILL_TIME));
    if (enough < self->turning[a])
        self->turning[a] *= pow(enough / self->turning[a], pace);
}

/* A direction has unit length. That tells the size of its normal part once the sign is clear. */
static void keep_unit_length(br_path_filter *self, size_t path, size_t a)
{
    const size_t place = state_of(self, path, a), normal = place + NORMAL;
    const size_t states = count_states(self);
    const br_beam_axis *axis = &self->prober->axis[a];
    const double x = self->mean[place], y = self->mean[normal], length = sqrt(x * x + y * y);
    if (square(y) < CLEAR_SIGN * *variance(self, normal))
        return;
    double along[BR_MOST_STATES], gain[BR_MOST_STATES];
    for (size_t s = 0; s < states; s++)
        along[s] = (x * *entry(self, place, s) + y * *entry(self, normal, s)) / length;
    const double spread = (x * along[place] + y * along[normal]) / length;
    const double slack = square(LENGTH_ERROR * axis->endfire);
    const double miss = axis->endfire - length;
    if (spread < slack / 4)
        return;
    for (size_t s = 0; s < states; s++) {
        gain[s] = -along[s] / (spread + slack);
        self->mean[s] -= gain[s] * miss;
    }
    add_product(self, gain, along);
}

/* A turn shows only in paths whose normal part has a clear sign. If the strongest path has none and
 * the turn is unknown, then its sign is free to choose, as the first path's was. */
static void choose_sign(br_path_filter *self, size_t path, size_t a)
{
    const size_t place = state_of(self, path, a), normal = place + NORMAL, turn = AXIS_STATES * a;
    const double endfire = self->prober->axis[a].endfire;
    const double size = square(endfire) - square(self->mean[place]);
    if (size < 2 * endfire || square(self->mean[normal]) > UNCLEAR_SIGN * *variance(self, normal) ||
        *variance(self, turn) < UNKNOWN_TURN * self->turning[a] * square(TURN_RATE))
        return;
    for (size_t other = 0; other < self->paths; other++)
        if (self->mean[state_of(self, other, self->axes)] >
            self->mean[state_of(self, path, self->axes)])
            return;
    for (size_t other = 0; other < self->paths; other++) {
        const size_t own = state_of(self, other, a) + NORMAL;
        set_state(self, own, 0, sqrt(square(self->mean[own]) + *variance(self, own)));
    }
    set_state(self, normal, sqrt(size), 0.1 * endfire);
    for (size_t state = turn; state < turn + AXIS_STATES; state++)
        set_state(self, state, 0, sqrt(square(self->mean[state]) + *variance(self, state)));
}

/* A coordinate past endfire is the alias of one at the other end of the axis. */
static void fold(br_path_filter *self, size_t path, size_t a)
{
    const br_beam_axis *axis = &self->prober->axis[a];
    const size_t place = state_of(self, path, a);
    const double past = fabs(self->mean[place]) - fmax(axis->endfire, axis->size / 2);
    if (past < FOLD_MARGIN + sqrt(*variance(self, place)))
        return;
    self->mean[place] = br_axis_wrap(axis, self->mean[place]);
    set_state(self, place + NORMAL, 0, sqrt(2 * axis->endfire * (past + 0.2)));
}

/* Rounding errors grow if they are left in one half of the covariance. */
static void keep_symmetric(br_path_filter *self)
{
    for (size_t row = 0; row < count_states(self); row++)
        for (size_t column = 0; column < row; column++)
            *entry(self, row, column) = *entry(self, column, row) =
                (*entry(self, row, column) + *entry(self, column, row)) / 2;
}

/* Flutter surprises in both directions by turns, where a fade surprises in one. */
static void adapt_flutter(br_path_history *history, double shift, double before, double after)
{
    const double surprise =
        br_clamp(shift / sqrt(before), -sqrt(MOST_SURPRISE), sqrt(MOST_SURPRISE));
    const double excess =
        surprise * (surprise - FLUTTER_REVERSAL * history->surprise) + after / before - 1;
    history->flutter = br_clamp(history->flutter * exp(FLUTTER_PACE * fmin(excess, MOST_SURPRISE)),
                                LEAST_FLUTTER, MOST_FLUTTER);
    history->surprise = surprise;
}

void br_filter_correct(br_path_filter *self, size_t path, const br_belief *before,
                       const br_belief *after)
{
    const size_t states = count_states(self), amplitude = state_of(self, path, self->axes);

    double gains[BR_SEEN][BR_MOST_STATES], shift[BR_MOST_STATES], was[BR_MOST_STATES];
    find_gains(self, path, *before, gains);
    for (size_t s = 0; s < states; s++)
        was[s] = *variance(self, s), shift[s] = 0;
    for (size_t i = 0; i <= self->axes; i++) {
        double change[BR_MOST_STATES];
        for (size_t s = 0; s < states; s++) {
            shift[s] += gains[i][s] * (after->mean[i] - before->mean[i]);
            change[s] = 0;
        }
        for (size_t k = 0; k <= self->axes; k++)
            for (size_t s = 0; s < states; s++)
                change[s] += (after->covariance[i][k] - before->covariance[i][k]) * gains[k][s];
        add_product(self, gains[i], change);
    }
    for (size_t s = 0; s < states; s++)
        self->mean[s] += shift[s];
    keep_symmetric(self);

    for (size_t a = 0; a < self->axes; a++) {
        const size_t turn = AXIS_STATES * a + TURN, drift = state_of(self, path, a) + DRIFT;
        adapt(&self->turning[a], shift[turn], was[turn], *variance(self, turn), TURNING_PACE,
              LEAST_TURNING, MOST_TURNING);
        notice_stillness(self, a, 1 - *variance(self, turn) / was[turn]);
        adapt(&self->drifting[a], shift[drift], was[drift], *variance(self, drift), DRIFTING_PACE,
              LEAST_DRIFTING, MOST_DRIFTING);
        fold(self, path, a);
        choose_sign(self, path, a);
        keep_unit_length(self, path, a);
    }
    adapt(&self->flicker, shift[amplitude], was[amplitude], *variance(self, amplitude),
          FLICKER_PACE, LEAST_FLICKER, MOST_FLICKER);
    self->mean[amplitude] = fabs(self->mean[amplitude]);
    br_path_history *history = &self->history[path];
    const size_t last = self->axes;
    adapt_flutter(history, after->mean[last] - before->mean[last], before->covariance[last][last],
                  after->covariance[last][last]);
    const double memory =
        self->mean[amplitude] > UNBLOCKED * history->usual ? SETTLING_TIME : USUAL_TIME;
    const double forgotten = 1 - exp((history->probed_s - self->time_s) / memory);
    history->usual -= forgotten * fmax(0, history->usual - self->mean[amplitude]);
    history->probed_s = self->time_s;
    history->usual = fmax(history->usual,
                          self->mean[amplitude] - USUAL_MARGIN * sqrt(*variance(self, amplitude)));
}
