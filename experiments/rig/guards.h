/* Fits the link's guards to the channels that the twin will play. */
#ifndef BR_EXPERIMENTS_RIG_GUARDS_H
#define BR_EXPERIMENTS_RIG_GUARDS_H

#include "channel/user_sequence.h"
#include "experiments/rig/rig.h"

/* If the users' echoes outlast the guards and no key sets those, sets longer ones, with a note, and
 * makes the rig's link anew. `paths` is overwritten. */
br_status br_fit_guards(br_job *job, const br_user_sequence *users, br_paths *paths, br_rig *rig,
                        json_t *summary, br_error *err);

#endif
