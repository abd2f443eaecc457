/* Which axis of a user's array of channels is which. docs/guides/channel-files.md has the rules. */
#ifndef BR_CHANNEL_DATASETS_MATRIX_AXES_H
#define BR_CHANNEL_DATASETS_MATRIX_AXES_H

#include "channel/store.h"
#include "formats/array_tree.h"

/* Takes `axes=`, `rx=`, `bs=` and `time=`, so that br_spec_finish() knows them. */
void br_matrix_take_axis_options(br_spec *spec);

/* Makes the array BR_C64 [users * steps, elements, subcarriers]; `steps` is 0 without time. Unless
 * it is `own`, written by a run, it sets the source's `read_as` and any `doubt`. */
br_status br_matrix_arrange(br_source *source, br_stored_array *array, bool own, size_t *steps,
                            br_error *err);

#endif
