/* The live page of a track: its scores so far, and the report's plots of the current episode. */
#ifndef BR_RESULTS_LIVE_TRACK_H
#define BR_RESULTS_LIVE_TRACK_H

#include "results/track/results.h"

typedef struct br_track_page br_track_page;

/* Copies the methods and arrays of `results`. `origin` is as in a summary, and is borrowed. Port 0
 * takes any that is free. */
br_status br_track_page_create(const br_track_results *results, const char *origin, size_t port,
                               br_track_page **out, br_error *err);
void br_track_page_destroy(br_track_page *self);

size_t br_track_page_port(const br_track_page *self);

/* Passes must share one thread. Showing one allocates nothing, and waits for the server only at the
 * pass's end. */
br_track_viewer br_track_page_viewer(br_track_page *self);

#endif
