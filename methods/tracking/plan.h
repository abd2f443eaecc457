/* Chooses the probes whose information is worth more rate than their airtime takes. */
#ifndef BR_METHODS_TRACKING_PLAN_H
#define BR_METHODS_TRACKING_PLAN_H

#include "methods/tracking/evidence.h"

/* The span of a scan that would find a path, and whether the path needs one. */
br_bearing br_scan_span(const br_path_filter *filter, const br_belief *belief);
bool br_needs_scan(const br_path_filter *filter, const br_belief *belief);

/* The share of a path's amplitude that a beam gets, given the doubt about its direction. */
double br_pointing_gain(const br_path_filter *filter, const br_belief *belief);

/* Adds a path's probes to the burst. `effort` scales the worth of information, and `risk` that of a
 * back-up. */
void br_plan_path(const br_path_filter *filter, br_path_prober *prober, size_t path, double effort,
                  double risk);

#endif
