/* The inside of the port through which a method or a testbed sounds the channel. */
#ifndef BR_METHODS_PORT_H
#define BR_METHODS_PORT_H

#include "methods/method.h"

struct br_port {
    const br_array_setup *array_setup;
    br_probe_callback sounder;
    double time_s;
    const br_lidar_frame *lidar_frame; /* or NULL */

    /* Renews the LIDAR frame before a scan is given out. It gets the sounder's context, and may be
     * NULL. */
    br_status (*read_scan)(void *context, br_error *err);

    /* The method whose step this is, and its parts. All four are NULL for a testbed. */
    br_method *method;
    const br_probe_budget *budget;
    double *metrics; /* [BR_MAX_METRICS] */
    br_choice *choice;

    double pnr_db;                  /* for that method */
    const br_tracked_link *tracked; /* NULL outside `track` */

    size_t rounds; /* sent so far */
    bool sounder_failed;
};

/* br_port_sound() for a built-in method, whose probes need no checks. */
br_status br_port_probe(br_port *port, const br_beams *probes, br_cf *values, br_error *err);

/* Refuses a weight of 0 at an array that cannot switch elements off, and a beam of zeros. */
br_status br_check_zeros(const br_array_setup *arrays, const br_beams *probes, br_error *err);

/* Takes the caller's beams if they suit the arrays. */
br_status br_port_take(const br_port *port, const br_port_beams *given, br_beams *beams,
                       br_error *err);

#endif
