/* What a track gathers: each method's scores over all episodes, and the files of its folder. */
#ifndef BR_RESULTS_TRACK_RESULTS_H
#define BR_RESULTS_TRACK_RESULTS_H

#include <jansson.h>

#include "base/stats.h"
#include "channel/episodes.h"
#include "results/output_dir.h"
#include "results/track/beams.h"
#include "results/track/history.h"

extern const char *const br_track_files[];

typedef struct br_track_pass br_track_pass;

/* Is shown each pass after every update, and with `last` at the pass's end. */
typedef struct {
    void (*show)(void *user, const br_track_pass *pass, const br_track_tally *tally, bool last);
    void *user;
} br_track_viewer;

/* One method over all the episodes that have ended. */
typedef struct {
    br_track_sums sums;
    br_tally shares, outages; /* of the episodes */
    br_track_spread spread;
    size_t faults[BR_FAULT_KINDS]; /* updates with each */
} br_track_total;

/* Start from zeros with `methods` and `arrays` set. It keeps only scores until it is opened. */
typedef struct {
    br_track_methods methods;
    br_array_setup arrays;
    br_track_total totals[BR_MAX_METHODS];

    br_arena arena;
    br_output_dir dir;
    FILE *updates;
    br_track_history *histories; /* [methods] of the first episode, or NULL */
    br_track_viewer viewer;      /* the caller's to set, if it has one */
} br_track_results;

/* Makes the folder, with config.yaml and the header of updates.csv. Close the results even after a
 * failure. */
br_status br_track_results_open(br_track_results *self, br_output_dir dir,
                                const char *configuration, br_error *err);
void br_track_results_close(br_track_results *self);

/* Fails if the disk has refused any row. */
br_status br_track_results_flush(br_track_results *self, br_error *err);

/* Each method's scores, under its name. */
json_t *br_track_results_json(const br_track_results *self);

/* One method's way through one episode. Passes may go on in different threads, but must begin and
 * end in one, and end in the order of their episodes. */
struct br_track_pass {
    br_track_results *results;
    size_t method, episode;
    const br_episode *scenario; /* or NULL */
    FILE *rows;                 /* of updates.csv, or NULL */
    br_beam_log beams;
    br_track_history history;
    br_track_spread spread;
    size_t faults[BR_FAULT_KINDS];
};

/* Gives `tally`, whose `end` is set, its listener. The pass must not move in memory. */
br_status br_track_pass_begin(br_track_pass *self, br_track_results *results, size_t method,
                              size_t episode, const br_episode *scenario, br_track_tally *tally,
                              br_error *err);

/* Takes the update that the method's `turn` has just ended. Allocates nothing. */
void br_track_pass_add(br_track_pass *self, const br_frame *frame, const br_turn *turn,
                       const br_track_tally *tally);

/* Adds what the pass has given so far. */
void br_track_pass_total(const br_track_pass *self, const br_track_tally *tally,
                         br_track_total *total);

/* Adds the pass to the totals, and saves its beams. Does nothing to one that has not begun. */
br_status br_track_pass_end(br_track_pass *self, const br_track_tally *tally, br_error *err);

#endif
