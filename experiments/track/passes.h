/* Methods' passes through a link, one at a time: on hardware, on the twin or from a recording. */
#ifndef BR_EXPERIMENTS_TRACK_PASSES_H
#define BR_EXPERIMENTS_TRACK_PASSES_H

#include "experiments/lidar/lookahead.h"
#include "experiments/track/track.h"
#include "hil/track/on_air.h"

/* Start from zeros with `track` set. It must not move in memory. */
typedef struct {
    br_track_job *track;
    br_track_air air;
    br_channel_samples samples;              /* with a source */
    br_lookahead *lookahead;                 /* or NULL */
    br_method *instances[BR_MAX_METHODS];    /* each for its method's current or next pass */
    br_track_timing timings[BR_MAX_METHODS]; /* over all episodes */
    size_t updates;                          /* of all passes */

    size_t method, episode, update; /* of the current pass */
    br_loop *loop;                  /* NULL between passes */
    br_track_pass pass;
} br_track_passes;

/* Once the setup has its sounder. Sends nothing. Finish even after a failure. */
br_status br_track_passes_init(br_track_passes *self, br_error *err);

/* Makes this the episode of the next passes. */
br_status br_track_passes_choose(br_track_passes *self, size_t episode, br_error *err);

/* Starts a pass with a new instance of a method. End it even after a failure. */
br_status br_track_passes_begin(br_track_passes *self, size_t method, br_error *err);

/* One update. */
br_status br_track_passes_step(br_track_passes *self, br_error *err);

static inline bool br_track_passes_go_on(const br_track_passes *self)
{
    return self->loop && self->air.tally.now < self->air.tally.end;
}

/* Keeps what the pass has given, if one is going on. Takes the status so far, with its message in
 * `err`, and returns the first failure. */
br_status br_track_passes_end(br_track_passes *self, br_status status, br_error *err);

/* Takes and returns the status likewise. Switches the rig off, and describes it, the bound and the
 * loss budget in the summary. */
br_status br_track_passes_finish(br_track_passes *self, br_status status, br_error *err);

/* budget.c: gives each method in the summary its "budget". With `simulate` that starts from two
 * simulations, by the settings' rules and by the rig's timing. */
br_status br_track_add_budget(br_track_job *track, const br_track_timing *timings, bool simulate,
                              br_error *err);

#endif
