/* What `run.record` adds. An empty method set stands for turns that are taken by hand. */
#ifndef BR_EXPERIMENTS_RUN_RECORDING_H
#define BR_EXPERIMENTS_RUN_RECORDING_H

#include "experiments/run/method_set.h"
#include "experiments/run/setup.h"

/* Once the methods exist: says how much disk the recording needs, and refuses if there is less. */
br_status br_recording_check_disk(const br_setup *setup, const br_method_set *methods,
                                  br_error *err);

br_status br_recording_start(br_setup *setup, const br_method_set *methods, br_error *err);

/* The same two for frames of another kind, whose usual size the caller knows. The second takes over
 * `more`, which it adds to the journal's header. */
br_status br_recording_check_room(const br_setup *setup, br_recording_size usual, size_t frames,
                                  br_error *err);
br_status br_recording_start_with(br_setup *setup, const br_method_set *methods,
                                  br_recording_size usual, json_t *more, br_error *err);

/* Describes the recording in the summary. */
br_status br_recording_finish(br_setup *setup, br_error *err);

#endif
