/* Plays a capture to a live reader, over loopback or a pseudo-terminal. */
#ifndef BR_TESTS_LIDAR_IO_PLAYER_H
#define BR_TESTS_LIDAR_IO_PLAYER_H

#include "lidar_io/live.h"
#include "tests/lidar_io/packets.h"

#define PATIENCE_S 60.0

typedef struct {
    size_t sent, arrived; /* packets */
    double error;         /* the worst, over the golden's tolerance */
    double speed;         /* as reached, over the sensor's */
} playback;

/* Checks the golden. With a `speed` of 0 it keeps pace with the reader, however slow that is.
 * Otherwise it sends at that multiple of the sensor's rate, and repeats the capture for `seconds`.
 */
playback play_golden(const golden *source, double speed, double seconds);

#endif
