/* Where the frames of a run or of a testbed go: the recording, the run folder and the live page. */
#ifndef BR_EXPERIMENTS_RUN_OBSERVERS_H
#define BR_EXPERIMENTS_RUN_OBSERVERS_H

#include "experiments/run/method_set.h"
#include "experiments/run/setup.h"
#include "results/live/server.h"
#include "results/run/folder.h"
#include "results/run/spectra.h"

#define BR_MANUAL_METHOD "manual" /* the name in files of the turns that are taken by hand */

/* All zeros has none. */
typedef struct {
    br_setup *setup;
    br_run_folder *folder;  /* with `output` */
    br_live_page *page;     /* with `run.live` */
    br_spectra_log spectra; /* with `run.spectra` */
    const char *names[BR_MAX_METHODS];
    bool stateful;        /* a replay must know of the link's restarts */
    size_t next, missing; /* the frame number that should come, and how many did not */
    size_t good;          /* frames without a fault */
} br_observers;

/* Refuses an output folder that cannot be written, before any slow work. */
br_status br_observers_check(const br_job *job, br_error *err);

/* After br_setup_start(). An empty method set stands for turns taken by hand. Call
 * br_observers_close() even after a failure, and before br_setup_close(). With no frame, it puts
 * the folder back as it was. */
br_status br_observers_open(br_observers *observers, br_setup *setup, br_method_set *methods,
                            br_error *err);
void br_observers_close(br_observers *observers);

/* A br_frame_observer. */
br_status br_observers_on_frame(void *observers, const br_frame *frame, br_error *err);

/* These two take the status of the run so far, with its message in `err`, and return the first
 * failure. Stopping switches the rig off and ends the recording. Concluding writes the summary and
 * the report, also of a run that ended early. */
br_status br_observers_stop(br_observers *observers, br_status status, br_error *err);
br_status br_observers_conclude(br_observers *observers, br_status status, br_error *err);

#endif
