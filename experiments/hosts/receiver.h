/* The receiver's side of a rig with two hosts: it joins its own devices to the transmitter's, so
 * that any job runs on them as on one host's. */
#ifndef BR_EXPERIMENTS_HOSTS_RECEIVER_H
#define BR_EXPERIMENTS_HOSTS_RECEIVER_H

#include "experiments/hosts/keys.h"
#include "hil/link.h"
#include "twin/lab.h"

typedef struct br_receiver br_receiver;

/* Reads the key and starts to connect, before any device is opened. */
br_status br_receiver_create(br_job *job, const br_hosts_settings *settings, br_receiver **out,
                             br_error *err);

/* Waits for the transmitter, and puts its radio and array into `devices`. `air` is the twin whose
 * devices those are, or NULL if they are a receiver's alone. */
br_status br_receiver_join(br_receiver *receiver, br_lab *air, br_devices *devices, br_error *err);

/* Tells the transmitter to switch off, and gives `devices` back as they were. */
void br_receiver_destroy(br_receiver *receiver, br_devices *devices);

/* Adds the control link's delays and counts so far to a run's summary. */
void br_receiver_describe(const br_receiver *receiver, json_t *summary);

#endif
