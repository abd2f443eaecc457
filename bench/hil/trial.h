/* One run of the product's own `run` job on the twin, with the twin's truth beside each frame. */
#ifndef BR_BENCH_HIL_TRIAL_H
#define BR_BENCH_HIL_TRIAL_H

#include "base/error.h"
#include "hil/fault.h"

enum { TRIAL_SETTINGS = 48, TRIAL_FRAMES = 500 };

typedef struct {
    unsigned faults;
    double pnr, true_pnr;               /* power ratios */
    double bound, true_bound, measured; /* bit/s/Hz; the true bound is that of the payload's instant
                                           and level */
} trial_frame;

typedef struct {
    size_t setting_count;
    char settings[TRIAL_SETTINGS][160]; /* KEY=VALUE */
    double jump_hz, jump_at;            /* a carrier jump, after this share of the frames */

    size_t frame_count;
    trial_frame frames[TRIAL_FRAMES];
    double seconds;    /* of device time in the frames */
    size_t jump_burst; /* where the jump fell, or 0 */
    bool leak_hid;     /* as a frame began, see true_leak_hides() */
    br_error stop;     /* why the run ended early, if it did */
} trial_record;

typedef struct {
    size_t marked, faults[BR_FAULT_KINDS];
    double pnr_error_db, bound_error, share; /* of the means over the frames that count */
    double near_bound, near_truth; /* of those frames: with the rate within 0.2 bit/s/Hz of the
                                      bound, and with the bound within 0.3 of the truth */
} trial_score;

/* Takes KEY=VALUE, and replaces an earlier value of the key. */
void trial_set(trial_record *self, const char *format, ...) BR_PRINTF(2, 3);

/* Takes such settings with a space between them. */
void trial_set_all(trial_record *self, const char *settings);

/* Runs one method, in a temporary folder. Any number of threads may each run a trial. */
void trial_run(trial_record *self);

trial_score trial_judge(const trial_record *self);

/* The command that repeats the run. */
void trial_print_command(const trial_record *self);
void trial_print_frames(const trial_record *self);
void trial_print_faults(const size_t faults[BR_FAULT_KINDS]);

#endif
