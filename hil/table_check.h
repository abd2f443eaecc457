/* Checks a calibration against the air with no reference antenna, so on a channel that is unknown.
 *
 * Wrong element errors show on a channel of one ray, which reaches all elements equally strongly:
 * its phases must then make a smooth wave front. Wrong state curves show on any channel: they
 * predict random probes worse than no table does. */
#ifndef BR_HIL_TABLE_CHECK_H
#define BR_HIL_TABLE_CHECK_H

#include "hil/survey.h"

/* Counts of the looks that showed either; multipath, noise or motion may leave a look undecided. */
typedef struct {
    size_t smooth, scrambled; /* wave fronts */
    size_t stepped;       /* of the smooth ones, with a jump from one receive chain to the next */
    size_t better, worse; /* predictions than those of no table */
} br_table_evidence;

/* Surveys the channel that is there, and adds what it shows of each end's shifter. */
br_status br_table_look(br_survey *survey, br_steering *steering, br_table_evidence ends[BR_ENDS],
                        br_error *err);

/* Why the table is not this array's, or NULL. */
const char *br_table_misfit(const br_table_evidence *evidence);

#endif
