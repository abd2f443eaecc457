/* The closed loop. In each frame the sounder surveys the channel, and then the methods take turns
 * on it: sound, choose, quantise, set, send, measure. After its turn, a second instance of the
 * method does the same on the survey, with no IQ. A frame allocates nothing. */
#ifndef BR_HIL_LOOP_H
#define BR_HIL_LOOP_H

#include "hil/spool.h"

#define BR_MAX_OBSERVERS 8

typedef struct {
    const char *name;
    br_method *on_air;
    br_method *simulated; /* the same instance if it is stateless; NULL for no simulated rate */
} br_loop_method;

/* The loop borrows what this points to. */
typedef struct {
    br_sounder *sounder;
    size_t count;
    br_loop_method methods[BR_MAX_METHODS];
    br_spool *spool;  /* if a method has BR_HIDDEN_STATE; its simulated steps then wait */
    bool probes_only; /* no payload is sent */
    bool no_feedback; /* the methods are not told what their payloads gave */
} br_loop_config;

typedef struct br_loop br_loop;

br_status br_loop_create(const br_loop_config *config, br_loop **out, br_error *err);
void br_loop_destroy(br_loop *loop);

/* Observers get each frame, faulty or not, in the order in which they were added. */
typedef br_status br_frame_observer(void *user, const br_frame *frame, br_error *err);
void br_loop_observe(br_loop *loop, br_frame_observer *on_frame, void *user);

/* Runs one frame. The caller sets its number, position, scenario time and episode, and may mark it
 * with BR_FAULT_NO_SCAN. The methods are reset first if the episode is new or the link has
 * restarted. A fault marks the frame, and ends its turns unless br_turns_go_on(). It is an error if
 * a device fails, or if the link stays lost or a device keeps reporting faults. */
br_status br_loop_step(br_loop *loop, br_frame *frame, br_error *err);

/* After the last frame, and br_spool_rewind(): takes each frame again, in order, and fills in the
 * simulated rates that had to wait. */
br_status br_loop_simulate_spooled(br_loop *loop, br_frame *frame, br_error *err);

#endif
