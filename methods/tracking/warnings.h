/* Matches the LIDAR's warnings to the paths that a filter follows. */
#ifndef BR_METHODS_TRACKING_WARNINGS_H
#define BR_METHODS_TRACKING_WARNINGS_H

#include "methods/tracking/filter.h"

/* Sets each path's `threat`, for the time until the next update. */
void br_heed_warnings(br_path_filter *filter);

#endif
