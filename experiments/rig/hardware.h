/* Opening and closing a rig's radio and arrays, whatever their drivers. */
#ifndef BR_EXPERIMENTS_RIG_HARDWARE_H
#define BR_EXPERIMENTS_RIG_HARDWARE_H

#include "experiments/rig/hardware_config.h"
#include "hil/link.h"

typedef struct br_rig_guard br_rig_guard;

/* Starts the watchdog and runs the arrays' bring-up programs, then opens the radio and the arrays.
 * `buses` may hold an SPI bus or a stream to use in place of each array's own, or be NULL. A
 * failure leaves open what had opened: call br_hardware_close() in either case. `guard` is NULL for
 * a rehearsal, and for a rig with neither amplifiers nor `on_crash`. `key` may not be NULL. */
br_status br_hardware_open(const br_hardware *hardware, const br_array_wiring *buses,
                           const br_monitor *monitor, br_devices *devices, br_rig_guard **guard,
                           br_faulty_key *key, br_error *err);

/* Fails once the watchdog has acted. Every burst checks this. `guard` may be NULL. */
br_status br_hardware_check(const br_rig_guard *guard, br_error *err);

/* Switches off and closes whatever is open. The watchdog takes over an array that fails to. */
void br_hardware_close(const br_devices *devices, br_rig_guard *guard);

#endif
