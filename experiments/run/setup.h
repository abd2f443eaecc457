/* The start-up that `run`, `replay`, `track`, `collect` and the testbed share: a rig or a
 * recording, its channels, its calibration, its LIDAR and its sounder. The functions are in the
 * order of their use. */
#ifndef BR_EXPERIMENTS_RUN_SETUP_H
#define BR_EXPERIMENTS_RUN_SETUP_H

#include "experiments/calibrate/apply.h"
#include "experiments/lidar/source.h"
#include "experiments/rig/users.h"
#include "hil/sounder.h"
#include "radio/recording/player.h"
#include "radio/recording/recorder.h"

/* The keys under `run.`. */
typedef struct {
    size_t frames;
    br_geometry emulate; /* zeros if unset */
    br_numbers curve;
    br_texts baselines;
    bool in_order, record, spectra, lidar, live;
    size_t live_port;
} br_run_settings;

typedef struct {
    br_job *job;
    br_run_settings settings;
    br_rig rig;
    br_user_sequence users; /* on the twin, or for channel emulation */
    br_played_user played;  /* of the current frame, on the twin */
    const br_visit *visit;  /* of the current frame; NULL without users */
    br_cf *emulated;        /* [elements] that user's channel, under emulation */
    br_recorder *recorder;  /* with `run.record` */
    br_player *player;      /* in a replay */
    bool cut;               /* its recording lacks frames at the end that would have been played */
    br_settings *replayed;  /* the job's settings there: the user's over the recording's */
    const br_settings *given; /* the user's alone */
    br_lidar_source *lidar;   /* with a LIDAR */
    br_applied calibration;
    br_array_setup arrays; /* as methods will see them, but with ideal shifters */
    br_sounder *sounder;
    bool started; /* the link */
    json_t *summary;
} br_setup;

/* Reads the `run.` keys into a zeroed setup. Call br_setup_close() even after a failure. */
br_status br_setup_open(br_job *job, br_setup *setup, br_error *err);
void br_setup_close(br_setup *setup);

/* Opens the rig of the settings, its users and its recorder, or else the devices of the player that
 * br_replay_open() made. Reads any calibration file. Sends nothing. */
br_status br_setup_open_rig(br_setup *setup, br_error *err);

/* The same with no users, for a caller that plays channels of its own. */
br_status br_setup_open_bare_rig(br_setup *setup, br_error *err);

/* The LIDAR of the rig, or the recording's scans. */
br_status br_setup_open_lidar(br_setup *setup, br_error *err);

/* Makes the sounder. This sends nothing, unless a twin must first be calibrated. */
br_status br_setup_create_sounder(br_setup *setup, br_error *err);

/* Starts the link, if it needs that, for frames that play the first `visits` users. */
br_status br_setup_start(br_setup *setup, size_t visits, br_error *err);

/* Moves the channel on to the frame of this index, and sets what br_loop_step() asks of `frame`.
 * `found` is false after a recording's last. */
br_status br_setup_advance(br_setup *setup, size_t index, br_frame *frame, bool *found,
                           br_error *err);

/* Reads the LIDAR for that frame, and marks it if there is no good scan. `found` is false if a
 * recording lacks the frame's scan. */
br_status br_setup_read_lidar(br_setup *setup, br_frame *frame, bool *found, br_error *err);

/* Refuses a calibration file that the air contradicts. br_setup_start() calls it, once the users
 * are in order. On the twin it visits the first few. */
br_status br_setup_check_calibration(br_setup *setup, br_error *err);

/* Describes the radio and the channels in the summary. */
void br_setup_describe(const br_setup *setup);

#endif
