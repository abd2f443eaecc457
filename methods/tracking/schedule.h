/* How much airtime `multitrack` spends, and when it searches. Both follow from the link's past. */
#ifndef BR_METHODS_TRACKING_SCHEDULE_H
#define BR_METHODS_TRACKING_SCHEDULE_H

#include "methods/tracking/filter.h"

typedef struct {
    double effort; /* scales the worth of all information; it falls while nothing blocks the link */
    double risk;   /* that a back-up is needed: 1 at first and after a fade, and then less */

    double most_effort;
    double served, usual, mean; /* the best amplitude: now, its peak of late, and its mean */
    double savings;             /* bit/Hz put aside for the next search */
    double searches;            /* of late */
    bool news;                  /* a glance has seen a path that is not followed */
    double elapsed_s;           /* since the last step */
    double started_s, stepped_s, searched_s, scanned_s, glanced_s;
    double heard_s;   /* the last step in which any path was above the noise */
    double clear_s;   /* in which the usual path had not faded */
    double blocked_s; /* in which it had faded for longer than rays cancel */
    double present_s; /* in which no stronger path was missed */
} br_probe_schedule;

void br_schedule_reset(br_probe_schedule *self, double most_effort);

/* Starts a step, in which the best path has the amplitude `served`. */
void br_schedule_begin(br_probe_schedule *self, const br_path_filter *filter, double served);

/* Whether to search now. It sizes the search, to at most `cells`. */
bool br_schedule_search(br_probe_schedule *self, const br_path_filter *filter, br_search *search,
                        size_t cells);

/* Whether to sweep with `cells` wide beams now, in case a stronger path has appeared. */
bool br_schedule_glance(br_probe_schedule *self, const br_path_prober *prober, size_t cells);

/* Whether to scan through the usual path now, and over which span. */
bool br_schedule_scan(br_probe_schedule *self, const br_path_filter *filter, br_bearing *span);

#endif
