/* Scoring a method offline: narrowband channels in memory, noise and no IQ. */
#ifndef BR_HIL_SCORE_H
#define BR_HIL_SCORE_H

#include "beamrig/monitor.h"
#include "calibration/shifter.h"
#include "methods/train/channel_set.h"

typedef struct {
    br_method_config method; /* its arrays are taken from the set */
    double snr_db;
    const br_shifter *shifter; /* a rig's, for probes, beams and the bound; NULL is ideal */
    size_t group;              /* users served at once, who interfere with each other; 0 is 1 */

    /* Outputs that may be NULL. A user left over from the groups gets a rate of NaN. */
    br_cf *weights; /* [users][elements] */
    double *rates;  /* [users] */
} br_scoring;

typedef struct {
    size_t users, probes;
    double rate, bound;    /* bit/s/Hz, means over the users */
    double share;          /* rate over bound */
    double share_interval; /* half the width of its 95% interval, taking users as independent */
    double rate_interval;  /* likewise */
} br_score;

/* A user's noise depends only on the method's seed and the user's row. Threads share a stateless
 * method's users. One with state follows each drive in order, with feedback and a reset at its
 * start, so they share its drives; users in groups or on no drive each get a reset. */
br_status br_score_method(const br_scoring *scoring, const br_channel_set *set, br_pool *pool,
                          const br_monitor *monitor, br_score *score, br_error *err);

#endif
