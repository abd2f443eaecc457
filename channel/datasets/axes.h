/* The option `axes=` of a channel matrix, which names its axes in their order: `time:rx:tx`. */
#ifndef BR_CHANNEL_DATASETS_AXES_H
#define BR_CHANNEL_DATASETS_AXES_H

#include "channel/store.h"

/* Reorders the source's matrix to complex64 [users * steps, rx * tx, subcarriers]. Sets `steps`, to
 * 0 without a time axis. */
br_status br_matrix_arrange(br_source *source, const char *axes, size_t *steps, br_error *err);

#endif
