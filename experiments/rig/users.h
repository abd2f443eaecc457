/* Opens the users that a job's `data` names, or else those of the street scene. Call
 * br_user_sequence_close() even after a failure. */
#ifndef BR_EXPERIMENTS_RIG_USERS_H
#define BR_EXPERIMENTS_RIG_USERS_H

#include "channel/user_sequence.h"
#include "channel/walk.h"
#include "experiments/rig/rig.h"

/* For a rig on the twin. If the settings name no array and the channels are for another, the rig is
 * opened anew with that one. The base station is the end with the larger array. */
br_status br_users_open(br_job *job, br_rig *rig, br_user_sequence *users, br_error *err);

/* The user who is on the twin's air. Start from zeros and br_paths_allocate(). */
typedef struct {
    br_paths paths;
    br_walk walk; /* with `twin.speed` */
} br_played_user;

/* Puts the user of this time on the air. One who is there already walks on. */
br_status br_users_play(const br_user_sequence *users, double time_s, br_lab *lab,
                        br_played_user *played, br_error *err);

/* For channel emulation by the rig's array at `end`. With a NULL `array`, the emulated array is the
 * one that the channels are for, or else like the rig's. */
br_status br_users_open_emulated(br_job *job, const br_rig *rig, br_end end,
                                 const br_geometry *array, br_user_sequence *users, br_error *err);

#endif
