/* Keeps on disk what is needed to simulate a frame after the run: its survey, its levels and its
 * LIDAR frame. The file has no name, so it goes when the process ends, however that happens. */
#ifndef BR_HIL_SPOOL_H
#define BR_HIL_SPOOL_H

#include "hil/sounder.h"

typedef struct br_spool br_spool;

/* `lidar` is the frame that the methods on the air see, or NULL. Makes no file yet. */
br_status br_spool_create(br_survey *survey, const br_lidar_frame *lidar, br_spool **out,
                          br_error *err);
void br_spool_destroy(br_spool *spool);

br_status br_spool_open(br_spool *spool, const char *folder, br_error *err);

/* What to create the simulated methods with. Reading renews it. NULL without a LIDAR. */
const br_lidar_frame *br_spool_lidar_frame(const br_spool *spool);

/* Allocates nothing. If the disk fills, the spool gives its room back and reading fails. */
void br_spool_write(br_spool *spool, const br_frame_state *state);

/* Fails if a frame could not be written. */
br_status br_spool_rewind(br_spool *spool, br_error *err);

/* Puts the next frame back into the survey, the state and the state's frame. */
br_status br_spool_read(br_spool *spool, br_frame_state *state, br_error *err);

#endif
