/* Tells a tracker of one path when to search again: after its power has dropped, and on a timer. */
#ifndef BR_METHODS_TRACKING_WATCH_H
#define BR_METHODS_TRACKING_WATCH_H

#include "methods/tracking/search.h"

/* The further options of such a tracker. */
enum { BR_PERIOD = BR_PROBER_OPTIONS, BR_DROP, BR_RETRY, BR_TIMER, BR_SEARCH };
#define BR_WATCH_OPTION_ROWS                                                                       \
    [BR_PERIOD] = {"period",                                                                       \
                   BR_OPTION_NUMBER,                                                               \
                   NULL,                                                                           \
                   "time between probes of the path; unset, they take about 1% of the airtime",    \
                   "s",                                                                            \
                   .high = 1e3},                                                                   \
    [BR_DROP] = {"drop", BR_OPTION_NUMBER, "5", "fall in power that starts a search",              \
                 "dB",   .high = 100},                                                             \
    [BR_RETRY] =                                                                                   \
        {"retry",                                                                                  \
         BR_OPTION_NUMBER,                                                                         \
         NULL,                                                                                     \
         "time between searches while the power is low; unset, they take 3% of the airtime",       \
         "s",                                                                                      \
         .high = 1e3},                                                                             \
    [BR_TIMER] =                                                                                   \
        {"timer", BR_OPTION_NUMBER,                                                                \
         NULL,    "time between searches otherwise; unset, they take 0.3% of the airtime",         \
         "s",     .high = 1e6},                                                                    \
    [BR_SEARCH] = {"search", BR_OPTION_COUNT, NULL, "probes of a search; fewer have wider beams",  \
                   .low = 1, .high = 8192}

typedef struct {
    br_path_prober prober;
    br_search search;
    const br_option_value *options;
    size_t cells[2]; /* of a search with no path in hand, and of the others */
    double usual;    /* the highest amplitude of late */
    double seen_s, searched_s, probed_s, heard_s;
} br_path_watch;

br_status br_path_watch_init(br_path_watch *self, const br_method_setup *setup, br_error *err);
void br_path_watch_reset(br_path_watch *self);

/* Whether it is time to send this many probes of the path. */
bool br_path_watch_probes_due(br_path_watch *self, size_t probes);

/* Searches if that is due, given the path's amplitude. `better` is then a stronger path, or NULL.
 */
br_status br_path_watch_search(br_path_watch *self, br_port *port, double amplitude,
                               const br_peak **better, br_error *err);

#endif
