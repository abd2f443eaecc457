/* The LIDAR of `track`: it takes each new scan, and keeps the methods' warnings up to date.
 *
 *     br_lookahead_create(job, source, station, &lookahead, err);     (NULL without track.lidar)
 *     br_lookahead_begin(lookahead, &episode, err);                   (before each pass)
 *     methods.lidar_frame = br_lookahead_frame(lookahead);            (before they are made)
 *     br_lookahead_update(lookahead, time_s, err);                    (before each update)
 *
 * Every function takes NULL, and then does nothing. */
#ifndef BR_EXPERIMENTS_LIDAR_LOOKAHEAD_H
#define BR_EXPERIMENTS_LIDAR_LOOKAHEAD_H

#include "channel/episodes.h"
#include "experiments/job.h"
#include "methods/lidar_frame.h"

typedef struct br_lookahead br_lookahead;

/* Reads `track.lidar`. */
br_status br_lookahead_wanted(br_job *job, bool *wanted, br_error *err);

/* With a source, which must be a built-in scene, the twin's LIDAR scans it. With NULL this opens
 * the real one. `station` is the end that is the base station. */
br_status br_lookahead_create(br_job *job, const br_source *source, br_end station,
                              br_lookahead **out, br_error *err);
void br_lookahead_destroy(br_lookahead *self);

/* Forgets all objects, and starts the time at 0. It borrows the episode, which a real LIDAR
 * ignores. */
br_status br_lookahead_begin(br_lookahead *self, const br_episode *episode, br_error *err);

/* Takes the scans that have come by this time, which never goes back. On the twin the result does
 * not depend on the times of earlier calls. Any one thread may call it, and it does not allocate.
 */
br_status br_lookahead_update(br_lookahead *self, double time_s, br_error *err);

/* The forecast and the last view. Its address never changes. */
const br_lidar_frame *br_lookahead_frame(const br_lookahead *self);

/* Adds its counts to the summary's `lidar`, and a note on the first scan that was of no use. */
void br_lookahead_report(const br_lookahead *self, json_t *summary);

#endif
