/* How the belief moves on in time. */
#include "methods/tracking/filter_model.h"

/* The linearised motion of one step. */
typedef struct {
    double dt, swing[2][2], drift_kept, slope_kept, amplitude_kept;
    double cosine[BR_AXES], sine[BR_AXES]; /* of each axis's turn */
} motion;

/* Applies the motion to the rows of a matrix, about the means after the step. */
BR_VECTORIZED static void move_rows(const br_path_filter *self, const motion *step, double *matrix)
{
    const size_t states = count_states(self), stride = self->stride;
    const double dt = step->dt;
    for (size_t path = 0; path < self->paths; path++) {
        for (size_t a = 0; a < self->axes; a++) {
            const size_t first = state_of(self, path, a);
            const double *turn = matrix + AXIS_STATES * a * stride, *change = turn + stride;
            double *place = matrix + first * stride, *drift = place + DRIFT * stride,
                   *normal = place + NORMAL * stride;
            const double c = step->cosine[a], s = step->sine[a];
            const double along = self->mean[first + NORMAL], across = self->mean[first + PLACE];
#pragma omp simd
            for (size_t i = 0; i < states; i++) {
                const double angle = dt * (turn[i] + dt / 2 * change[i]), was = place[i];
                place[i] = c * was + s * normal[i] + along * angle + dt * drift[i];
                normal[i] = c * normal[i] - s * was - across * angle;
                drift[i] *= step->drift_kept;
            }
        }
        double *amplitude = matrix + state_of(self, path, self->axes) * stride,
               *slope = amplitude + stride;
#pragma omp simd
        for (size_t i = 0; i < states; i++) {
            amplitude[i] = step->amplitude_kept * amplitude[i] + dt * slope[i];
            slope[i] *= step->slope_kept;
        }
    }
    for (size_t a = 0; a < self->axes; a++) {
        double *turn = matrix + AXIS_STATES * a * stride, *change = turn + stride;
#pragma omp simd
        for (size_t i = 0; i < states; i++) {
            const double was = turn[i];
            turn[i] = step->swing[0][0] * was + step->swing[0][1] * change[i];
            change[i] = step->swing[1][0] * was + step->swing[1][1] * change[i];
        }
    }
}

static motion move_means(br_path_filter *self, double dt)
{
    const double pull = square(SWING) * dt, drag = 2 * SWING_DAMPING * SWING * dt;
    motion step = {
        dt,
        {{1 - pull * dt / 2, dt * (1 - drag / 2)}, {-pull, 1 - drag - pull * dt / 2}},
        .drift_kept = 1 - dt / DRIFT_TIME,
        .slope_kept = exp(-dt / FADE_TIME),
        .amplitude_kept = 1 - dt / RECOVERY_TIME,
    };
    for (size_t a = 0; a < self->axes; a++) {
        double *own = self->mean + AXIS_STATES * a;
        const double turn = own[TURN], change = own[TURN_CHANGE];
        const double angle = dt * (turn + dt / 2 * change), c = cos(angle), s = sin(angle);
        step.cosine[a] = c, step.sine[a] = s;
        own[TURN] = step.swing[0][0] * turn + step.swing[0][1] * change;
        own[TURN_CHANGE] = step.swing[1][0] * turn + step.swing[1][1] * change;
        for (size_t path = 0; path < self->paths; path++) {
            double *x = self->mean + state_of(self, path, a);
            const double was = x[PLACE];
            x[PLACE] = c * was + s * x[NORMAL] + dt * x[DRIFT];
            x[NORMAL] = c * x[NORMAL] - s * was;
            x[DRIFT] *= step.drift_kept;
        }
    }
    for (size_t path = 0; path < self->paths; path++) {
        double *x = self->mean + state_of(self, path, self->axes);
        const double usual = self->history[path].usual;
        x[AMPLITUDE] += dt * x[SLOPE] + (1 - step.amplitude_kept) * (usual - x[AMPLITUDE]);
        x[AMPLITUDE] = fmax(x[AMPLITUDE], 0);
        x[SLOPE] *= step.slope_kept;
    }
    return step;
}

/* Adds white noise of this density to the rate that follows a state. */
static void add_rate_noise(br_path_filter *self, size_t state, double density, double dt)
{
    *variance(self, state) += density * dt * dt * dt / 3;
    *entry(self, state, state + 1) += density * dt * dt / 2;
    *entry(self, state + 1, state) += density * dt * dt / 2;
    *variance(self, state + 1) += density * dt;
}

static void add_direction_noise(br_path_filter *self, size_t path, size_t a, double dt)
{
    const size_t first = state_of(self, path, a);
    const double endfire = self->prober->axis[a].endfire;
    add_rate_noise(self, first, self->drifting[a] * square(DRIFT_RATE * endfire) * 2 / DRIFT_TIME,
                   dt);
    /* The product of two errors, which a linear filter leaves out. */
    const double product = *variance(self, first + NORMAL) * *variance(self, AXIS_STATES * a);
    *variance(self, first + PLACE) += (PRODUCT_TIME * product + WANDER) * dt;
    *variance(self, first + NORMAL) += square(NORMAL_WANDER * endfire) * dt;
}

static void add_amplitude_noise(br_path_filter *self, size_t path, double strongest, double dt)
{
    const size_t first = state_of(self, path, self->axes);
    const double amplitude = self->mean[first], size = fmax(self->history[path].usual, amplitude);
    const double depth =
        fmin(1, FADE_ONSET * (size - amplitude) / (size + 1) + self->history[path].threat);
    /* A path that is new may be a stronger one that has been blocked all along. */
    const double age = self->time_s - self->history[path].born_s;
    const double hidden = strongest * (HIDDEN + HIDDEN_AT_FIRST * exp(-age / HIDDEN_TIME));
    const double rate = fmax(size * (CLEAR_RATE + (FADE_RATE - CLEAR_RATE) * depth),
                             FADE_RATE * hidden * size / (size + 2));
    add_rate_noise(
        self, first,
        (square(rate) + SLOPE_CHANGE * square(self->mean[first + SLOPE])) * 2 / FADE_TIME, dt);
    *variance(self, first) += self->flicker * FLICKER * square(amplitude) * dt;
}

static void step_once(br_path_filter *self, double dt)
{
    const size_t states = count_states(self);
    const motion step = move_means(self, dt);
    move_rows(self, &step, self->covariance);
    for (size_t row = 0; row < states; row++)
        for (size_t column = 0; column < states; column++)
            self->scratch[column * self->stride + row] = *entry(self, row, column);
    move_rows(self, &step, self->scratch);
    double *moved = self->scratch;
    self->scratch = self->covariance;
    self->covariance = moved;

    double strongest = NOMINAL_SHARE * self->prober->nominal;
    for (size_t path = 0; path < self->paths; path++)
        strongest = fmax(strongest, self->history[path].usual);
    const double jerk = 4 * SWING_DAMPING * SWING * square(SWING * TURN_RATE);
    for (size_t a = 0; a < self->axes; a++)
        add_rate_noise(self, AXIS_STATES * a, self->turning[a] * jerk, dt);
    for (size_t path = 0; path < self->paths; path++) {
        for (size_t a = 0; a < self->axes; a++)
            add_direction_noise(self, path, a, dt);
        add_amplitude_noise(self, path, strongest, dt);
    }
}

static bool has_diverged(const br_path_filter *self)
{
    for (size_t s = 0; s < count_states(self); s++)
        if (!(*variance(self, s) > 0 && isfinite(*variance(self, s) + self->mean[s])))
            return true;
    return false;
}

void br_filter_advance(br_path_filter *self, double time_s)
{
    if (has_diverged(self))
        br_filter_reset(self);
    const double gap = fmin(time_s - self->time_s, LONGEST_GAP);
    if (isnan(self->time_s))
        self->time_s = time_s;
    if (!(time_s > self->time_s))
        return;
    const double steps = ceil(gap / LONGEST_STEP * 0.999);
    for (size_t i = 0; i < (size_t)steps; i++)
        step_once(self, gap / steps);
    self->time_s = time_s;
}

br_trend br_filter_trend(const br_path_filter *self, size_t path, size_t seen)
{
    const size_t value = state_of(self, path, seen), rate = value + 1;
    if (seen == self->axes)
        return (br_trend){self->mean[rate], *variance(self, rate), *entry(self, value, rate)};
    const size_t turn = AXIS_STATES * seen, terms[] = {rate, turn, value + NORMAL};
    const double weights[] = {1, self->mean[value + NORMAL], self->mean[turn]};
    br_trend trend = {.rate = self->mean[rate] + weights[1] * weights[2],
                      .variance = *variance(self, turn) * *variance(self, value + NORMAL)};
    for (size_t i = 0; i < BR_COUNT(terms); i++) {
        trend.covariance += weights[i] * *entry(self, value, terms[i]);
        for (size_t k = 0; k < BR_COUNT(terms); k++)
            trend.variance += weights[i] * weights[k] * *entry(self, terms[i], terms[k]);
    }
    return trend;
}

br_peak br_filter_forecast(const br_path_filter *self, size_t path, double ahead_s)
{
    const double *own = self->mean + state_of(self, path, self->axes);
    const double slope_s = FADE_TIME * (1 - exp(-ahead_s / FADE_TIME));
    br_peak peak = {.amplitude =
                        fmax(0, own[AMPLITUDE] + slope_s * own[SLOPE] *
                                                     (own[SLOPE] < 0 ? FALL_GROWTH : RISE_GROWTH))};
    ahead_s = fmin(ahead_s, 1 / SWING);
    for (size_t a = 0; a < self->axes; a++) {
        const double *turn = self->mean + AXIS_STATES * a,
                     *x = self->mean + state_of(self, path, a);
        const double angle = ahead_s * (turn[TURN] + ahead_s / 2 * turn[TURN_CHANGE]);
        peak.bearing.at[a] =
            x[PLACE] * (1 - angle * angle / 2) + x[NORMAL] * angle + x[DRIFT] * ahead_s;
    }
    return peak;
}
