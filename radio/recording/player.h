/* Plays a recording back as a radio and its arrays. They give a frame's captures, times and faults
 * in the order recorded, and refuse a burst of another length than was sent then. */
#ifndef BR_RADIO_RECORDING_PLAYER_H
#define BR_RADIO_RECORDING_PLAYER_H

#include "radio/recording/recording.h"

typedef struct br_player br_player;

br_status br_player_open(const char *folder, br_player **out, br_error *err);
void br_player_destroy(br_player *player);

/* The journal's first line. */
const json_t *br_player_header(const br_player *player);

/* The player owns these, and they have no close(). An end with no array has NULL. */
br_radio *br_player_radio(br_player *player);
br_array *br_player_array(br_player *player, br_end end);

/* The current frame. Its address and room never change. */
const br_recording_frame *br_player_frame(const br_player *player);

/* How many frames there are at the most. */
size_t br_player_frames(const br_player *player);

/* Reads the next frame. `found` is false after the last. */
br_status br_player_next(br_player *player, bool *found, br_error *err);

/* Goes to the first burst of one of the frame's steps. */
void br_player_seek(br_player *player, const br_recording_step *step);

#endif
