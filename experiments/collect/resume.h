/* Where `collect --append` goes on among the twin's users. */
#ifndef BR_EXPERIMENTS_COLLECT_RESUME_H
#define BR_EXPERIMENTS_COLLECT_RESUME_H

#include "channel/user_sequence.h"

/* The first visit after those that invocations with these settings have stored in the folder's set.
 * `configuration` is as it would be saved. With `own_drive`, the samples do not have their users'
 * drives. */
br_status br_collect_find_start(const char *folder, const char *configuration,
                                const br_user_sequence *users, bool own_drive, size_t *start,
                                br_error *err);

#endif
