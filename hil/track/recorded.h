/* What a track on air gives to a recording, and takes from it in a replay. */
#ifndef BR_HIL_TRACK_RECORDED_H
#define BR_HIL_TRACK_RECORDED_H

#include "hil/track/air_state.h"

/* Tells a recorder what the next bursts are for. A recording has only the bursts that were sent, so
 * a replay must ask for the same. */
br_status br_track_air_announce(br_track_air *self, const char *label, double level_db,
                                const br_beam_codes *beams, br_error *err);

/* Opens the recorder's frame with the state that a replay needs. */
void br_track_air_open_frame(br_track_air *self);

/* Takes that state from the player's frame. */
br_status br_track_air_restore(br_track_air *self, br_error *err);

#endif
