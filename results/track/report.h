/* The table, the page and the plots of a track. */
#ifndef BR_RESULTS_TRACK_REPORT_H
#define BR_RESULTS_TRACK_REPORT_H

#include "channel/episodes.h"
#include "results/track/results.h"

/* Prints the summary's figures. With a folder it also writes summary.json, report.html and the
 * plots. `first` is the first episode, whose channel lies under the beams' angles; or NULL. */
br_status br_track_report(br_track_results *results, const json_t *summary, const br_episode *first,
                          FILE *text, br_error *err);

/* The page of a track that is going on, from malloc(); NULL if memory runs out. `scores` has the
 * "origin", the "methods" and the number of the "episode" that the histories are of. */
char *br_track_report_so_far(const br_track_results *results, const json_t *scores,
                             const br_episode *episode);

#endif
