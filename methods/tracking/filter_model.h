/* The path filter's constants and the layout of its states, for its own files alone. */
#ifndef BR_METHODS_TRACKING_FILTER_MODEL_H
#define BR_METHODS_TRACKING_FILTER_MODEL_H

#include "methods/tracking/filter.h"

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

static inline size_t path_start(const br_path_filter *self, size_t path)
{
    return AXIS_STATES * self->axes + path * (DIRECTION_STATES * self->axes + AMPLITUDE_STATES);
}

/* The first state of a path's direction on an axis, or after the last axis of its amplitude. */
static inline size_t state_of(const br_path_filter *self, size_t path, size_t seen)
{
    return path_start(self, path) + DIRECTION_STATES * seen;
}

static inline size_t count_states(const br_path_filter *self)
{
    return path_start(self, self->paths);
}

static inline double *entry(const br_path_filter *self, size_t row, size_t column)
{
    return self->covariance + row * self->stride + column;
}

static inline double *variance(const br_path_filter *self, size_t state)
{
    return entry(self, state, state);
}

static inline double square(double x)
{
    return x * x;
}

/* Gives a state a value that is independent of all others. */
static inline void set_state(br_path_filter *self, size_t state, double mean, double deviation)
{
    for (size_t i = 0; i < self->stride; i++)
        *entry(self, state, i) = *entry(self, i, state) = 0;
    self->mean[state] = mean;
    *variance(self, state) = square(deviation);
}

#endif
