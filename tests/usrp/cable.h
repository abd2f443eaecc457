/* The USRP driver, through libuhd, on a twin that is a clean cable from transmitter to receiver. */
#ifndef BR_TESTS_USRP_CABLE_H
#define BR_TESTS_USRP_CABLE_H

#include "radio/usrp/open.h"
#include "tests/support/support.h"
#include "tests/usrp/spy.h"
#include "twin/lab.h"

#define CABLE_BURST 3001 /* samples: not whole packets, nor whole clock cycles */

typedef struct {
    br_lab *lab;
    int ticket;
    char args[BR_ENDS + 1][64]; /* of a USRP at each end, and of one for both */
    br_usrp_config config;
    br_radio *radio;
    br_cf sent[CABLE_BURST], heard[CABLE_BURST];
} cable;

br_lab_config cable_plan(br_lab_model model);

/* Makes the lab and a configuration for one USRP, and resets the spy. The next call reuses it. */
cable *cable_lay(br_lab_config lab);
void cable_use_two_usrps(cable *self);
void cable_open(cable *self);
void cable_close(cable *self);

/* Reads the time, books a capture and queues a burst, `leads` leads from now. Returns its start. */
br_ticks cable_begin(cable *self, double leads);

/* Returns the burst's faults. */
unsigned cable_end(cable *self);

/* How like the sent samples the heard ones are, from 0 to 1. */
double cable_likeness(const cable *self);

#endif
