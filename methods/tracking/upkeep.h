/* Decides which paths a filter follows: it takes in the peaks of searches, and drops what is no
 * longer of use. */
#ifndef BR_METHODS_TRACKING_UPKEEP_H
#define BR_METHODS_TRACKING_UPKEEP_H

#include "methods/tracking/filter.h"

/* The path that is the strongest when nothing blocks it; 0 if there is none. */
size_t br_usual_path(const br_path_filter *filter);

/* Follows the peaks that are new or better, up to `most` paths. */
void br_adopt_peaks(br_path_filter *filter, size_t most, const br_search *search);

/* Whether a path that is followed lies in this cell of a sweep. */
bool br_cell_is_known(const br_path_filter *filter, const br_search *search,
                      const br_bearing *cell);

/* Moves a faded path to the peak of a scan through it, if the peak is strong enough to be it. */
void br_regain_path(br_path_filter *filter, size_t path, const br_peak *peak);

/* Drops the paths that are too faint or too uncertain, and those that repeat another. */
void br_prune_paths(br_path_filter *filter);

#endif
