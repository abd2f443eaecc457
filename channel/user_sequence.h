/* The scenario that plays the users of some sources, one in each frame, and then starts again. A
 * user's channel holds until the next one's time. Each user is a new episode, one second after the
 * last, but for two cases: users of one drive that are played in order share an episode and are as
 * far apart as on the drive, and a single user is one endless episode. */
#ifndef BR_CHANNEL_USER_SEQUENCE_H
#define BR_CHANNEL_USER_SEQUENCE_H

#include "channel/scenario.h"
#include "channel/source.h"

typedef struct {
    const br_source *source;
    size_t user;
    size_t row;     /* among the users of all sources */
    double time_s;  /* these two are for the first pass */
    size_t episode; /* from 0 */
} br_visit;

/* All zeros has no users. */
typedef struct {
    br_scenario scenario;
    br_arena arena;
    br_source **sources;
    size_t source_count;
    /* Every user once, shuffled. Once they are split for a training, the first `apart` of them
     * share no drive with the others, so a model may be trained on the others. */
    br_visit *visits;
    size_t count, apart;
    size_t played; /* the first visits, which make one pass */
} br_user_sequence;

/* Opens the sources and shuffles their users. `options` may be NULL. Set `scenario.shape`, and
 * check the sources against it, before asking for paths. Close it even after a failure. */
br_status br_user_sequence_open(const char *const *sources, size_t count,
                                const br_source_options *options, uint64_t seed,
                                br_user_sequence *self, br_error *err);
void br_user_sequence_close(br_user_sequence *self);

/* Plays only the first `count` visits, with `in_order` in their sources' order. Call it again after
 * any change to `visits`. */
void br_user_sequence_play(br_user_sequence *self, size_t count, bool in_order);

/* The scenario time of a frame, from 0. These two need a user to play. */
double br_user_sequence_time(const br_user_sequence *self, size_t frame);
const br_visit *br_user_sequence_at(const br_user_sequence *self, double time_s);

static inline const br_user *br_visit_user(const br_visit *visit)
{
    return br_source_user(visit->source, visit->user);
}

#endif
