/* What the parts of the `track` job share. */
#ifndef BR_EXPERIMENTS_TRACK_TRACK_H
#define BR_EXPERIMENTS_TRACK_TRACK_H

#include "experiments/run/method_set.h"
#include "experiments/run/setup.h"
#include "hil/track/simulated.h"
#include "results/live/track.h"

/* The keys under `track.`. Times are in s. */
typedef struct {
    bool simulate;
    size_t episodes;
    double duration; /* 0 if unset */
    double interval, probe_time, latency, unscored;
    double payload_period, survey_period; /* the second is 0 if unset */
    bool phases, feedback, record, live;
    size_t live_port;
} br_track_settings;

typedef struct {
    br_job *job;
    br_track_settings settings;
    br_setup setup;    /* unused in a simulation */
    br_source *source; /* NULL where the air is real */
    br_link_shape shape;
    br_episode first; /* with a source */
    br_method_set methods;
    br_track_results results;
    br_track_page *page; /* or NULL */
    json_t *summary;
} br_track_job;

/* Opens the source of `data`, or else the crowd, for these arrays. */
br_status br_track_open_source(br_track_job *self, const br_geometry arrays[BR_ENDS],
                               br_error *err);

br_status br_track_open_methods(br_track_job *self, const br_array_setup *arrays, br_error *err);

/* Makes the folder and the live page, if the job asks for them. The summary has its origin by now.
 */
br_status br_track_open_outputs(br_track_job *self, br_error *err);

/* A fresh tally for an episode, which is NULL where there is no source. */
br_track_tally br_track_new_tally(const br_track_job *self, const br_episode *episode);

/* The rules that the settings give to a simulation. */
br_track_rules br_track_rules_of(const br_track_job *self);

/* simulate.c: every method through every episode, on the job's threads. `rules` is [methods], and
 * all have one interval. */
br_status br_track_simulate(br_track_job *track, const br_track_rules *rules,
                            br_track_results *results, br_error *err);

/* on_rig.c and replay.c: the same through a link. */
br_status br_track_on_rig(br_track_job *track, br_error *err);
br_status br_track_from_recording(br_track_job *track, br_error *err);

/* Under these a recording's header has the scenario's arrays, as [columns, rows, spacing]. */
extern const char *const br_track_array_keys[BR_ENDS];

/* job.c: the rest of the `replay` job for a track's recording. It closes the setup. */
br_status br_track_replay(br_setup *setup, br_error *err);

#endif
