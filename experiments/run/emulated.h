/* A session whose users' channels are emulated, and not on the air. */
#ifndef BR_EXPERIMENTS_RUN_EMULATED_H
#define BR_EXPERIMENTS_RUN_EMULATED_H

#include "experiments/run/session.h"

/* With `run.emulate`, or with `data` on hardware. Call once the rig is open. */
bool br_emulated_wanted(const br_session *session);

/* Opens the users for the emulated array, and gives a twin its one line of sight. */
br_status br_emulated_open(br_session *session, br_error *err);

/* Takes one visit's channel in hand. Allocates nothing. */
void br_emulated_move(br_session *session, size_t visit);

/* Labels the summary. */
void br_emulated_describe(const br_session *session);

#endif
