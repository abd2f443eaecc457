/* One run of the loop from start to report, whether its air is a rig's or a recording's. */
#ifndef BR_EXPERIMENTS_RUN_SESSION_H
#define BR_EXPERIMENTS_RUN_SESSION_H

#include "experiments/calibrate/apply.h"
#include "experiments/rig/rig.h"
#include "experiments/run/lineup.h"
#include "experiments/settings/run.h"
#include "hil/loop.h"
#include "hil/record/record.h"

typedef struct {
    br_job *job;
    br_run_settings settings;
    br_rig rig;
    br_users users;        /* on the twin */
    br_recorder *recorder; /* with `run.record` */
    br_player *player;     /* in a replay; borrowed */
    br_lineup lineup;
    br_applied calibration;
    br_loop *loop;
    br_record *record;
    json_t *summary;
} br_session;

/* Reads the settings and checks the output folder. Call br_session_close() even after a failure. */
br_status br_session_open(br_job *job, br_session *session, br_error *err);
void br_session_close(br_session *session);

/* Once the rig is open: the calibration file, the loop and the methods. Whatever can be refused is
 * refused here, before slow work and before anything is sent. */
br_status br_session_prepare(br_session *session, br_error *err);

/* Makes the loop and the methods anew, after training or calibration. */
br_status br_session_rebuild(br_session *session, br_error *err);

/* Runs the frames and writes the run folder. A run that ends early still gets its summary and
 * report, and fails with its first error. */
br_status br_session_run(br_session *session, br_error *err);

#endif
