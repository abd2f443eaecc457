/* The rig that a job's settings describe: its devices, and the link through them. */
#ifndef BR_EXPERIMENTS_RIG_RIG_H
#define BR_EXPERIMENTS_RIG_RIG_H

#include "experiments/hosts/receiver.h"
#include "experiments/job.h"
#include "experiments/rig/rehearsal.h"
#include "hil/link.h"
#include "twin/lab.h"

#define BR_NEEDS_A_RADIO                                                                           \
    "this rig has no radio, so it can only steer its arrays; set radio.driver: usrp for more"

typedef struct {
    br_devices devices;
    br_rig_guard *guard; /* if there are amplifiers to switch off */
    br_link *link;       /* not yet started */
    br_lab *lab;         /* the twin under the devices, or NULL */
    const char *profile; /* of that twin */
    br_rehearsal rehearsal;
    br_receiver *hosts; /* if the transmitter is on another host */
} br_rig;

/* The array at one end of a rig with no driver. With no end named, `array` is the transmitter's. */
br_geometry br_rig_twin_array(const br_job *job, const br_hardware *hardware, br_end end);

/* Sends nothing. Call br_rig_close() even after a failure. */
br_status br_rig_open(br_job *job, br_rig *rig, br_error *err);

/* The same at another carrier, in Hz; 0 takes that of the settings. */
br_status br_rig_open_at(br_job *job, double carrier, br_rig *rig, br_error *err);

/* Only the radio and the arrays, for the transmitter's host, which has no link. */
br_status br_rig_open_hardware(br_job *job, br_hardware *hardware, br_rig *rig, br_error *err);

/* Starts the link. Advice on its settings goes to the monitor, and to the summary's notes. */
br_status br_rig_start(const br_rig *rig, const br_job *job, br_usage *usage, json_t *summary,
                       br_error *err);

/* Switches the transmitter and the arrays off. */
void br_rig_close(br_rig *rig);

/* "twin", "hardware" or "replay" */
const char *br_rig_origin(const br_rig *rig);

/* Adds the job's name, version and seed to its summary, with the rig's origin, radio and carrier.
 */
void br_rig_describe(const br_rig *rig, const br_job *job, json_t *summary);

#endif
