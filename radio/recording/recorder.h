/* Records what passes through a radio. The caller's thread only copies into buffers that are ready;
 * another thread writes them. If the disk falls behind a real radio, whole frames are left out. */
#ifndef BR_RADIO_RECORDING_RECORDER_H
#define BR_RADIO_RECORDING_RECORDER_H

#include "radio/recording/writer.h"

typedef struct br_recorder br_recorder;

/* Borrows the radio. Nothing is recorded before br_recorder_start(), or between frames. */
br_status br_recorder_create(br_radio *radio, br_recorder **out, br_error *err);
void br_recorder_destroy(br_recorder *recorder);

/* The radio to use in place of the borrowed one. It has no close(). */
br_radio *br_recorder_radio(br_recorder *recorder);

/* The buffers have the rig's room. They grow if a frame needs more. */
br_status br_recorder_start(br_recorder *recorder, const br_recording_config *config,
                            br_error *err);

/* These three allocate nothing, unless the buffers grow. */
void br_recorder_open_frame(br_recorder *recorder, const br_recording_number *state,
                            size_t numbers);

/* Says what the next bursts are for; `first_burst` and `unclocked` are not read. */
void br_recorder_step(br_recorder *recorder, const br_recording_step *step);

/* Gives the last step the host's times, so that a replay reports the same. */
void br_recorder_time_step(br_recorder *recorder, br_unclocked unclocked);

/* Takes the number, position, time, episode, restarts and faults from `facts`. Fails if an earlier
 * frame could not be written. */
br_status br_recorder_close_frame(br_recorder *recorder, const br_recording_frame *facts,
                                  br_error *err);

typedef struct {
    size_t frames, dropped, samples;
} br_recorded;

/* Waits until all is on the disk. The counts are set even if that fails. */
br_status br_recorder_finish(br_recorder *recorder, br_recorded *recorded, br_error *err);

#endif
