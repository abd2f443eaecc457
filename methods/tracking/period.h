/* Lets a method that searches from scratch do so only now and then while it tracks. */
#ifndef BR_METHODS_TRACKING_PERIOD_H
#define BR_METHODS_TRACKING_PERIOD_H

#include "methods/port.h"

typedef struct {
    double period_s; /* 0 follows from the airtime */
    double due_s;    /* 0 after a reset */
} br_period;

/* Whether to probe in this step. With no period, `probes` may take the `share` of the airtime.
 * Outside `track` probes are free, and every step probes. */
static inline bool br_period_due(br_period *self, const br_port *port, size_t probes, double share)
{
    const br_port_link link = br_port_describe_link(port);
    if (link.interval_s == 0)
        return true;
    if (link.now_s + link.interval_s / 2 < self->due_s)
        return false;
    self->due_s =
        link.now_s + (self->period_s > 0 ? self->period_s : (double)probes * link.probe_s / share);
    return true;
}

#endif
