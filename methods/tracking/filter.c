#include "methods/tracking/filter.h"

#include <string.h>

/* The defaults describe a person who walks with a device in the hand, among other people. */
#define TURN_RATE 1.4 /* rad/s, rms */
#define SWING 4.8     /* rad/s: how quickly a turn reverses */
#define SWING_DAMPING 0.35
#define DRIFT_RATE 0.066  /* rad/s, rms, of a path as the user moves */
#define DRIFT_TIME 1.1    /* s for which a drift lasts */
#define FADE_RATE 4.5     /* usual amplitudes a second, rms, in a fade */
#define CLEAR_RATE 1.1    /* the same outside one */
#define FADE_TIME 0.083   /* s for which such a slope lasts */
#define RECOVERY_TIME 1.7 /* s in which an amplitude returns to the usual */
#define USUAL_TIME 3.5    /* s in which the usual amplitude is forgotten */
#define SETTLING_TIME 0.8 /* the same, while the path is not blocked */
#define UNBLOCKED 0.45    /* the least amplitude of such a path, against the usual */
#define FLICKER 0.0083    /* amplitudes squared a second, from rays too close to resolve */
#define LONGEST_STEP 0.02 /* s */
#define LONGEST_GAP 2.0   /* s, after which nothing is known anyway */

#define PEAK_ERROR 0.38      /* beams, of a peak's direction */
#define PEAK_NOISE 1.5       /* by which noise may have raised a peak */
#define PRODUCT_TIME 0.015   /* s for which a product of two errors lasts */
#define WANDER 0.0029        /* beams squared a second, of a direction */
#define NORMAL_WANDER 0.05   /* of a direction's normal part, in a second */
#define FADE_ONSET 2.2       /* 1 over the fall that makes a fade */
#define HIDDEN 0.17          /* the share of the strongest path that any path may reach */
#define HIDDEN_AT_FIRST 0.34 /* and a new one, more */
#define HIDDEN_TIME 0.32     /* s for which a path is new */
#define SLOPE_CHANGE 0.16    /* the share of a slope squared that may change */
#define NOMINAL_SHARE 0.62   /* the strongest path has at least this share of the nominal */
#define FALL_GROWTH 0.8      /* on the slope of a fall, in a forecast */
#define RISE_GROWTH 1.2      /* and on that of a rise */
#define STILL_MARGIN 1.7     /* on the turning that is seen, for what may come */
#define STILL_TIME 0.018     /* s in which turning that is not seen is given up */
#define LOST_TURNING 0.5     /* the least turning after a path was lost */
#define LOST_DEVIATIONS 2.9  /* by which a lost path is found off its place */
#define FIRST_DRIFTING 1.0
#define MOST_SURPRISE 2.7  /* that one burst counts for */
#define CLEAR_SIGN 2.0     /* a normal part squared, over its variance */
#define UNCLEAR_SIGN 0.3   /* the same, where it tells nothing */
#define UNKNOWN_TURN 0.8   /* its variance, against that of a turn never seen */
#define LENGTH_ERROR 0.029 /* of a direction, which may leave the arrays' plane */
#define FOLD_MARGIN 0.1    /* beams past endfire */
#define TURNING_PACE 0.28  /* at which each noise adapts */
#define LEAST_TURNING 0.0001
#define MOST_TURNING 5.3
#define DRIFTING_PACE 0.23
#define LEAST_DRIFTING 0.47
#define FLICKER_PACE 0.071
#define MOST_FLICKER 150.0
#define FIRST_FLUTTER 0.0048
#define LEAST_FLUTTER 0.0006
#define MOST_FLUTTER 0.42
#define FLUTTER_PACE 0.23
#define FLUTTER_REVERSAL 0.34 /* weight of a surprise that undoes the last */
#define GLINT 0.24            /* beams squared, for a flutter of 1 */
#define FLICKER_GLINT 0.00028 /* and for a flicker of 1 */
#define MOST_DRIFTING 49.0
#define LEAST_FLICKER 0.066
#define USUAL_MARGIN 1.9 /* standard deviations by which an amplitude must pass the usual */

/* The states: each axis's turn rate and its change, then for each path its own. */
enum { TURN, TURN_CHANGE, AXIS_STATES };
enum { PLACE, DRIFT, NORMAL, DIRECTION_STATES };
enum { AMPLITUDE, SLOPE, AMPLITUDE_STATES };

static size_t path_start(const br_path_filter *self, size_t path)
{
    return AXIS_STATES * self->axes + path * (DIRECTION_STATES * self->axes + AMPLITUDE_STATES);
}

/* The first state of a path's direction on an axis, or after the last axis of its amplitude. */
static size_t state_of(const br_path_filter *self, size_t path, size_t seen)
{
    return path_start(self, path) + DIRECTION_STATES * seen;
}

static size_t count_states(const br_path_filter *self)
{
    return path_start(self, self->paths);
}

static double *entry(const br_path_filter *self, size_t row, size_t column)
{
    return self->covariance + row * self->stride + column;
}

static double *variance(const br_path_filter *self, size_t state)
{
    return entry(self, state, state);
}

static double square(double x)
{
    return x * x;
}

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

/* Gives a state a value that is independent of all others. */
static void set_state(br_path_filter *self, size_t state, double mean, double deviation)
{
    for (size_t i = 0; i < self->stride; i++)
        *entry(self, state, i) = *entry(self, i, state) = 0;
    self->mean[state] = mean;
    *variance(self, state) = square(deviation);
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

/* ---- Time ---- */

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

/* ---- Measurements ---- */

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
