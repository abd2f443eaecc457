/* The internal state of the emulated USRP. Times here are samples on the lab's clock at its end. */
#ifndef BR_TWIN_UHD_INSIDE_H
#define BR_TWIN_UHD_INSIDE_H

#include <pthread.h>

#include "base/arena.h"
#include "twin/device.h"
#include "twin/uhd/usrp.h"

#define BR_SIM_COMMANDS 32 /* stream commands that can wait */
#define BR_SIM_EVENTS 256

typedef struct {
    int64_t start, next, end; /* `end` is INT64_MAX until a continuous stream is stopped */
    bool late, overflowed;
} br_sim_capture;

struct br_sim {
    br_arena arena;
    br_lab *lab;
    bool owns_lab;
    br_end end; /* whose clock and pins it has */
    br_sim_info info;
    pthread_mutex_t lock;
    int64_t started_ns;
    double master_clock; /* Hz; 0 while it follows the sample rate */

    int64_t offset;       /* of the user's time over the lab's */
    int64_t command_time; /* the user's */
    int64_t pps_time;     /* the user's time at the last edge */
    double pps_second;    /* of that edge, on the lab's time */
    int64_t armed_time;   /* to take at the next edge, or BR_SIM_AT_ONCE */
    uint32_t gpio[BR_SIM_GPIO_REGISTERS];

    br_sim_capture captures[BR_SIM_COMMANDS];
    size_t capture_count;
    bool tracking_iq;
    br_cf tracked_images[BR_SIM_CHANNELS];
    size_t streamed[2]; /* channels, transmit then receive */

    int64_t burst_start, burst_end; /* of the last samples that were given without a gap */
    bool burst_open;
    br_sim_event events[BR_SIM_EVENTS];
    size_t event_count;
};

/* Every call runs between these two. On the host's clock, they keep the lab's time in step. */
void br_sim_enter(br_sim *sim);
void br_sim_leave(br_sim *sim);

static inline double br_sim_now(const br_sim *sim)
{
    return br_device_now(sim->lab, sim->end);
}

static inline const br_lab_radio_config *br_sim_radio(const br_sim *sim)
{
    return &br_lab_configuration(sim->lab)->radio;
}

/* Lets time pass towards `time`, but not past `deadline`. On the host's clock it returns early, so
 * that callers look again at what other threads have done. False once the deadline has passed. */
bool br_sim_wait(br_sim *sim, double time, double deadline);

#endif
