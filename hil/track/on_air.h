/* The sounder that tracks through a link: on hardware, on the twin or from a recording. Its clock
 * is the radio's, and payloads measure the beam in use. It serves one method at a time, and a frame
 * is an update. */
#ifndef BR_HIL_TRACK_ON_AIR_H
#define BR_HIL_TRACK_ON_AIR_H

#include "hil/track/air_state.h"

/* Check the arena afterwards. */
void br_track_air_init(br_track_air *self, const br_track_air_config *config, br_arena *arena);

/* Surveys a link that has started, and fixes its gains so that this channel has a mean |h|^2 of 1.
 */
br_status br_track_air_level(br_track_air *self, br_error *err);

/* About how much of a recording an update takes. */
br_recording_size br_track_air_update_size(const br_track_air *self);

/* These three start a method's pass. The sync is on the
 * channel with which the pass starts, and is left out in a replay. The pass has equal weights at
 * first. Its time begins where the last burst ended, or where that of the player's frame did. */
br_status br_track_air_prepare(br_track_air *self, const char *method, const br_track_tally *tally,
                               br_error *err);
br_status br_track_air_sync(br_track_air *self, br_error *err);
void br_track_air_start(br_track_air *self);

#endif
