/* One Gaussian belief about several paths, and how it moves on between probes.
 *
 * A path has an amplitude and a direction, each with a rate of change. An array that turns moves
 * all its paths together, so the turn is a state of the axis, and a probe of one path keeps the
 * others' directions fresh. How far a turn moves a path depends on the part of its direction that
 * is normal to the array. No probe shows the sign of that part, so it too is a state. */
#ifndef BR_METHODS_TRACKING_FILTER_H
#define BR_METHODS_TRACKING_FILTER_H

#include "methods/tracking/search.h"

#define BR_MOST_PATHS 8
#define BR_SEEN (BR_AXES + 1) /* states that a probe depends on */
#define BR_MOST_STATES (2 * BR_AXES + BR_MOST_PATHS * (3 * BR_AXES + 2))

/* What a probe of one path depends on: the coordinate on each axis, then the amplitude. */
typedef struct {
    double mean[BR_SEEN], covariance[BR_SEEN][BR_SEEN];
} br_belief;

typedef struct {
    double usual; /* its amplitude when nothing blocks it */
    size_t slot;  /* a number below BR_MOST_PATHS that it keeps while others come and go */
    double born_s, probed_s;
    double flutter;  /* the variance of its amplitude from burst to burst, over its square */
    double surprise; /* at the last burst's amplitude, in standard deviations */
    double threat;   /* from a LIDAR: above 0 if a fade is due, and below if none is */
} br_path_history;

typedef struct {
    const br_path_prober *prober;
    size_t axes, paths;
    double time_s;
    br_path_history history[BR_MOST_PATHS];

    /* The process noises, as multiples of their defaults. They follow the filter's surprises. */
    double turning[BR_AXES], drifting[BR_AXES], flicker;

    size_t stride; /* of the covariance's rows */
    double mean[BR_MOST_STATES], *covariance, *scratch;
} br_path_filter;

br_status br_filter_init(br_path_filter *self, const br_path_prober *prober, size_t most_paths,
                         br_error *err);
void br_filter_reset(br_path_filter *self);

void br_filter_add(br_path_filter *self, const br_peak *peak);
void br_filter_drop(br_path_filter *self, size_t path); /* the last path takes its number */

/* Learns from a path that was found far from where it was expected: its array has begun to turn. */
void br_filter_note_jump(br_path_filter *self, size_t path, const br_bearing *found);

void br_filter_advance(br_path_filter *self, double time_s);

br_belief br_filter_belief(const br_path_filter *self, size_t path);

/* Rays too close to resolve make a path's amplitude flutter and its direction glint. This is the
 * variance that they add to what one burst sees. */
double br_filter_scatter(const br_path_filter *self, size_t path, size_t seen);

/* Takes what a burst saw of a path, scatter included, and corrects every state that is correlated
 * with it. */
void br_filter_correct(br_path_filter *self, size_t path, const br_belief *before,
                       const br_belief *after);

/* How a coordinate, or with `seen` equal to `axes` the amplitude, is changing. */
typedef struct {
    double rate, variance, covariance; /* the last is between the value and its rate */
} br_trend;

br_trend br_filter_trend(const br_path_filter *self, size_t path, size_t seen);

/* Where a path will be `ahead_s` after the filter's time, and how strong. */
br_peak br_filter_forecast(const br_path_filter *self, size_t path, double ahead_s);

#endif
