/* The bound of a track whose channel nobody knows: the best beam of a survey. */
#ifndef BR_HIL_TRACK_BOUND_H
#define BR_HIL_TRACK_BOUND_H

#include "hil/link/fixed.h"
#include "hil/survey.h"

/* The power gain of the best phase-only weights or stored beams, on a survey's narrowband channel.
 * It overwrites the steering's weights. */
double br_best_gain(br_steering *steering, const br_cf *channel);

/* Payloads take a shifter's stronger states. This is the power that they gain so over weights of
 * unit norm, as a mean over directions, and 1 at the least. It overwrites the steering's weights.
 */
double br_shifters_gain(br_steering *steering);

/* Surveys on the link's fixed scale, and sets `gain` to that of the best beam. That is 0 if nothing
 * is heard, and stays as it was after a device's fault. */
br_status br_track_survey(br_fixed_link *fixed, br_survey *survey, br_steering *steering,
                          double *gain, br_error *err);

#endif
