/* beams-NAME.npz: each beam that a method used and each sounding that it sent, with their times, so
 * that another program can score them. They wait on the disk, so memory does not grow. */
#ifndef BR_RESULTS_TRACK_BEAMS_H
#define BR_RESULTS_TRACK_BEAMS_H

#include <stdio.h>

#include "base/tensor.h"
#include "methods/method.h"

enum { BR_BEAM_LOG_ARRAYS = 2 * BR_ENDS + 2 };

/* All zeros is closed, and takes no notes. */
typedef struct {
    br_tensor arrays[BR_BEAM_LOG_ARRAYS]; /* with no data */
    FILE *streams[BR_BEAM_LOG_ARRAYS];
    const br_array_setup *setup; /* borrowed */
    double last_s;
} br_beam_log;

/* Close it even after a failure. */
br_status br_beam_log_open(br_beam_log *self, const br_array_setup *arrays, br_error *err);
void br_beam_log_close(br_beam_log *self);

void br_beam_log_beam(br_beam_log *self, double time_s, const br_beams *beam);
void br_beam_log_probes(br_beam_log *self, double start_s, double end_s);

/* Writes atomically, and closes the log. */
br_status br_beam_log_save(br_beam_log *self, const char *path, br_error *err);

#endif
