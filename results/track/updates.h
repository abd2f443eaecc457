/* updates.csv: a row for each update of each method. */
#ifndef BR_RESULTS_TRACK_UPDATES_H
#define BR_RESULTS_TRACK_UPDATES_H

#include <stdio.h>

#include "hil/frame.h"
#include "hil/track/tally.h"

/* The methods of a track. Their metrics share columns by name. */
typedef struct {
    size_t count;
    const char *names[BR_MAX_METHODS];
    const char *const *metrics[BR_MAX_METHODS]; /* each ends with NULL, or is NULL */
    const char *columns[BR_MAX_METHODS * BR_MAX_METRICS];
    size_t column_count;
} br_track_methods;

/* Refuses a metric that has the name of a column. */
br_status br_track_methods_add(br_track_methods *self, const char *name, const char *const *metrics,
                               br_error *err);

/* An update as people see it. Its levels are means over its time, and NaN where there is none. */
typedef struct {
    double time_s, duration_s, beam_time_s;
    double rsrp_db, snr_db, bound_snr_db;
    double rate, bound_rate;
    double outage, lost; /* shares of its time */
    double angles_deg[BR_ENDS], index[BR_ENDS];
    double probes, soundings;
} br_update_row;

br_update_row br_update_row_of(const br_update *update);

void br_updates_write_header(FILE *stream, const br_track_methods *methods);

/* `method` counts among `methods`, and `turn` is its turn in the frame. */
void br_updates_write_row(FILE *stream, const br_track_methods *methods, size_t method,
                          const br_frame *frame, const br_turn *turn, const br_update_row *row);

#endif
