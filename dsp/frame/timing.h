/* Timing from sync slots. Each slot has another beam, so their powers are added lag by lag. */
#ifndef BR_DSP_FRAME_TIMING_H
#define BR_DSP_FRAME_TIMING_H

#include "dsp/frame/sounding.h"

#define BR_TIMING_REACH 384 /* samples searched on each side of the expected start */
#define BR_TIMING_SLOTS 64  /* the most that one search takes */

typedef struct {
    double lag;       /* samples from the expected start to the strongest path, with a fraction */
    size_t strongest; /* the slot, in the order added, that has most power there */
    double power;     /* the slots' mean power there, over that of the pilot */
    double far_share; /* of that power, on the strongest path that is about a slot away or more */
} br_timing_result;

typedef struct br_timing br_timing;

br_status br_timing_create(const br_slots *slots, br_numerology shape, br_timing **out,
                           br_error *err);
void br_timing_destroy(br_timing *timing);

void br_timing_reset(br_timing *timing);

/* Adds slot number `slot` of a corrected frame that is expected to start at `frame`. The samples
 * must reach BR_TIMING_REACH past the slot on both sides. */
void br_timing_add(br_timing *timing, const br_cf *frame, size_t slot);

/* False if no correlation peak rises above the noise. */
bool br_timing_find(const br_timing *timing, br_timing_result *result);

#endif
