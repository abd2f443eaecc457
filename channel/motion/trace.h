/* Sources that store a channel for each step of time. A trace is one user's steps in a row. */
#ifndef BR_CHANNEL_MOTION_TRACE_H
#define BR_CHANNEL_MOTION_TRACE_H

#include "channel/store.h"

#define BR_UNPAIRED UINT16_MAX

/* Takes `step=` into `step_s`, which it leaves alone if the option is absent. */
br_status br_trace_take_step(br_source *source, br_error *err);

/* Before the first user of a source with steps: over time, those with no path must stay. */
void br_trace_begin(br_source *source);

/* After any source is read over time. Sorts the entries into traces by `station`, `drive` and
 * `step`, and pairs their rays. Without steps, each user is a trace of one. */
br_status br_trace_link(br_source *source, br_error *err);

#endif
