/* What probes say about a path. The posterior is integrated on a grid, so it holds where a
 * linearised filter fails: for weak paths, wide scans and probes that miss. */
#ifndef BR_METHODS_TRACKING_EVIDENCE_H
#define BR_METHODS_TRACKING_EVIDENCE_H

#include "methods/tracking/filter.h"

#define BR_MOST_EVIDENCE 64 /* probes of one path in a burst */

/* The power that is no evidence of this path in a probe: noise, and the lobes of other paths. */
double br_probe_noise(const br_path_filter *filter, size_t path, const br_bearing *probe);

/* Corrects the filter by `count` probes of the prober's burst, from `first` on. */
void br_weigh_probes(br_path_filter *filter, size_t path, size_t first, size_t count);

#endif
