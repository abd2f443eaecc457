/* Opens a recording in place of a rig, with its settings unless the user gives others. */
#ifndef BR_EXPERIMENTS_RUN_REPLAY_H
#define BR_EXPERIMENTS_RUN_REPLAY_H

#include "experiments/run/setup.h"

/* In place of br_setup_open(), for the job's `input`. Until the setup is closed, the job's settings
 * are the merged ones. With `methods`, that key is resolved against the recorded methods. */
br_status br_replay_open(br_job *job, bool methods, br_setup *setup, br_error *err);

/* True if `track` made the recording. */
bool br_replay_is_track(const br_setup *setup);

/* True for a key that the recorded bursts follow from, so that a replay cannot change it. */
bool br_replay_fixes(const char *key);

#endif
