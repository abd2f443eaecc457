/* What turns an array to an angle: a program, a serial line or a person. */
#ifndef BR_EXPERIMENTS_PATTERN_TURNTABLE_H
#define BR_EXPERIMENTS_PATTERN_TURNTABLE_H

#include "experiments/job.h"
#include "radio/array/dialogue.h"

typedef struct {
    br_texts command, lines;
    const char *port;
    size_t baud;
    bool silent, prompt;
    double wake, settle, timeout;
} br_turntable_settings;

typedef struct br_turntable br_turntable;

/* All zeros is closed. */
struct br_turntable {
    br_job *job;
    br_turntable_settings settings;
    bool tilts; /* an elevation other than 0 will be asked for */
    br_dialogue line;
    /* NULL where only the twin's source moves. */
    br_status (*move)(br_turntable *self, const char *azimuth, const char *elevation,
                      br_arena *arena, br_error *err);
};

/* Reads the `turntable.` keys and opens what they name. A rehearsal opens nothing, and hardware
 * with no turntable gets a person. */
br_status br_turntable_open(br_job *job, const char *origin, bool rehearsed, bool tilts,
                            br_turntable *self, br_error *err);
void br_turntable_close(br_turntable *self);

/* Returns once the array stands still there. */
br_status br_turntable_move(br_turntable *self, double azimuth_deg, double elevation_deg,
                            br_error *err);

#endif
