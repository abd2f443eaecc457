/* The users of a job's sources, in the order in which they take the twin's air. */
#ifndef BR_EXPERIMENTS_RIG_USERS_H
#define BR_EXPERIMENTS_RIG_USERS_H

#include "channel/source.h"
#include "experiments/rig/rig.h"

typedef struct {
    const br_source *source;
    size_t user;
    size_t row; /* among the users of all sources */
} br_visit;

typedef struct {
    br_source **sources;
    size_t source_count;
    /* Every user once, shuffled. The first `apart` of them share no drive with the others, so a
     * model may be trained on the others. */
    br_visit *visits;
    size_t count, apart;
    br_link_shape shape;
    br_paths paths;
} br_users;

/* Opens the job's `data`, or else the street scene, for a rig on the twin. If the user names no
 * array and the channels are for another, the rig is opened anew with that one. The base station is
 * the end with the larger array. Call br_users_close() even after a failure. */
br_status br_users_open(br_job *job, br_rig *rig, br_users *users, br_error *err);

/* The same for channel emulation by the rig's array at `end`. With a NULL `array`, the emulated
 * array is the one that the channels are for, or else like the rig's. */
br_status br_users_open_emulated(br_job *job, const br_rig *rig, br_end end,
                                 const br_geometry *array, br_users *users, br_error *err);
void br_users_close(br_users *users);

/* Gives the first `count` visits their sources' order. */
void br_users_put_in_order(br_users *users, size_t count);

/* The sources with their counts of users, for a summary. */
json_t *br_users_describe(const br_users *users);

/* Puts one visit's channel on the air. Allocates nothing. */
br_status br_users_move(br_users *users, size_t visit, br_lab *lab, br_error *err);

#endif
