/* What `run --record` adds to a session. */
#ifndef BR_EXPERIMENTS_RUN_RECORDING_H
#define BR_EXPERIMENTS_RUN_RECORDING_H

#include "experiments/run/session.h"

/* Makes the recorder, and the rig's link anew on top of it. */
br_status br_recording_attach(br_session *session, br_error *err);

/* Once the methods exist: says how much disk the recording needs, and refuses if there is less. */
br_status br_recording_check_disk(br_session *session, br_error *err);

br_status br_recording_start(br_session *session, br_error *err);

/* Describes the recording in the summary. */
br_status br_recording_finish(br_session *session, br_error *err);

/* True for a key that the recorded bursts follow from, so that a replay cannot change it. */
bool br_replay_fixes(const char *key);

#endif
