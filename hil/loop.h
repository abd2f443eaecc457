/* The closed loop. In each frame it surveys the channel, and then the methods take turns on it:
 * sound, choose, quantise, set, send, measure. A frame allocates nothing. */
#ifndef BR_HIL_LOOP_H
#define BR_HIL_LOOP_H

#include "calibration/shifter.h"
#include "hil/methods/method.h"
#include "hil/outcome.h"

typedef struct {
    double pnr_db, snr_db;
    const double *curve_db; /* [curve_points] SNRs that frames measure in turn, beside snr_db */
    size_t curve_points;
    const br_shifter *shifters[BR_ENDS]; /* from calibration; NULL takes the array as nominal */
    uint64_t seed;
} br_loop_config;

typedef struct br_loop br_loop;

/* Sends nothing. The loop borrows the link and what the configuration points to. */
br_status br_loop_create(const br_loop_config *config, br_link *link, br_loop **out, br_error *err);
void br_loop_destroy(br_loop *loop);

/* What to create the methods with. */
const br_aperture *br_loop_aperture(const br_loop *loop);

/* Runs one frame on a started link. A fault marks the frame; only a failed device is an error. */
br_status br_loop_frame(br_loop *loop, br_method *const *methods, size_t count, br_frame *frame,
                        br_error *err);

#endif
