/* Keeps what a model was trained on out of its test.
 *
 * A split says which rows of some data belong to the test. Neighbouring rows have nearly the same
 * channel, so a split may group them into places, which stay whole on one side. A place is a drive
 * of a scene, a position of a recorded run, or else one user.
 *
 * A split lives in the caller's arena. If that fails the split has no rows, and br_arena_check()
 * reports it. */
#ifndef BR_METHODS_TRAIN_SPLIT_H
#define BR_METHODS_TRAIN_SPLIT_H

#include "base/rng.h"
#include "channel/labelled/set.h"
#include "channel/user_sequence.h"
#include "methods/train/channel_set.h"

typedef struct {
    br_arena *arena;
    size_t count;
    bool *test;     /* [count] */
    size_t *places; /* [count], numbered on through the sources */
    size_t place_count;
    int64_t *fingerprints;        /* [count] */
    int64_t compared_bits;        /* of a fingerprint */
    const int64_t *without_gains; /* [count] or NULL: the fingerprints that older models hold */
} br_split;

/* ---- Splits that start with every row in the test ---- */

/* Each user or sample is a place of its own. */
br_split br_split_users(const br_channel_set *set, br_arena *arena);
br_split br_split_samples(const br_labelled_set *set, br_arena *arena);

/* The users of scenes, by drive. They are matched by position with a LIDAR model's samples. */
br_split br_split_drives(const br_user_sequence *users, br_arena *arena);

/* ---- Splits that hold places out ---- */

/* Of each two neighbouring drives of a scene, or users of another source, holds out a random one.
 * Its visits move to the front, and `apart` counts them. */
br_status br_split_half(br_user_sequence *users, uint64_t seed, br_error *err);

/* Loads the SOURCEs into `all`, and holds out a quarter of each one's places: random ones, or with
 * no `rng` the last, which keeps neighbours along a route together. Sources of one place, such as
 * runs of a rig that stood still, count as one source. A lone place is not held out. The caller
 * destroys `all`, even after a failure. */
br_status br_split_quarter(const char *const *names, size_t count, br_geometry geometry,
                           br_rng *rng, br_pool *pool, br_arena *arena, br_channel_set **all,
                           br_split *split, br_error *err);

/* ---- Using a split ---- */

/* Takes out of the test each place that holds one of these users. Returns how many rows those
 * places have, whether or not they were still in the test. */
size_t br_split_exclude(br_split *split, const br_user_id *users, size_t count);

/* The same for the training users of a model, which may be NULL. */
size_t br_split_exclude_model(br_split *split, const br_beam_model *model);

size_t br_split_test_count(const br_split *split);

/* A new set of the test's rows of `set`. A set of channels may be empty. */
br_status br_split_test_channels(const br_split *split, const br_channel_set *set,
                                 br_channel_set **out, br_error *err);
br_status br_split_test_samples(const br_split *split, const br_labelled_set *set,
                                br_labelled_set **out, br_error *err);

/* Drops the visits that are not in the test. */
void br_split_test_visits(const br_split *split, br_user_sequence *users);

/* ---- The identities of labelled samples ---- */

/* The same for a sample however its source is named or cut. */
int64_t br_sample_fingerprint(const br_labelled_set *set, size_t row);

/* [set->count], in the arena. */
br_user_id *br_sample_ids(const br_labelled_set *set, br_arena *arena);

#endif
