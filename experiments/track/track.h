/* What the parts of the `track` job share. */
#ifndef BR_EXPERIMENTS_TRACK_TRACK_H
#define BR_EXPERIMENTS_TRACK_TRACK_H

#include "experiments/run/method_set.h"
#include "hil/track/simulated.h"
#include "results/track/results.h"

/* The keys under `track.`. Times are in s. */
typedef struct {
    bool simulate;
    size_t episodes;
    double duration; /* 0 if unset */
    double interval, probe_time, latency, unscored;
    bool phases, feedback;
} br_track_settings;

typedef struct {
    br_job *job;
    br_track_settings settings;
    br_source *source; /* NULL where the air is real */
    br_link_shape shape;
    br_episode first; /* with a source */
    br_method_set methods;
    br_track_results results;
    json_t *summary;
} br_track_job;

/* Opens the source of `data`, or else the crowd, for these arrays. `options` may be NULL. */
br_status br_track_open_source(br_track_job *self, const br_geometry arrays[BR_ENDS],
                               const br_source_options *options, br_error *err);

br_status br_track_open_methods(br_track_job *self, const br_array_setup *arrays, br_error *err);

/* Makes the folder, if the job has an output. */
br_status br_track_open_folder(br_track_job *self, br_error *err);

/* A fresh tally for an episode, which is NULL where there is no source. */
br_track_tally br_track_new_tally(const br_track_job *self, const br_episode *episode);

/* The rules that the settings give to a simulation. */
br_track_rules br_track_rules_of(const br_track_job *self);

/* simulate.c: every method through every episode, on the job's threads. */
br_status br_track_simulate(br_track_job *track, const br_track_rules *rules,
                            br_track_results *results, br_error *err);

#endif
