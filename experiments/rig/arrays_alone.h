/* A rig with no radio: beamrig steers the arrays, while another program has the USRP. */
#ifndef BR_EXPERIMENTS_RIG_ARRAYS_ALONE_H
#define BR_EXPERIMENTS_RIG_ARRAYS_ALONE_H

#include "experiments/calibrate/apply.h"
#include "hil/link/beam_memory.h"
#include "methods/method.h"

/* All zeros is one that has not been opened. */
typedef struct {
    br_rig rig; /* it has no link */
    br_applied calibration;
    br_array_setup setup;
    br_shifter *nominal[BR_ENDS]; /* where there is no calibration */
    br_beam_memory rows[BR_ENDS];
} br_arrays_alone;

/* True if the settings have `radio.driver: none`, or an array's driver and no radio's. */
bool br_arrays_are_alone(br_job *job);

/* Switches the arrays on. Call br_arrays_alone_close() even after a failure. */
br_status br_arrays_alone_open(br_job *job, br_arrays_alone *self, br_error *err);
void br_arrays_alone_close(br_arrays_alone *self);

/* Sets [width] codes at each end that has an array. */
br_status br_arrays_alone_set(br_arrays_alone *self, br_code *const codes[BR_ENDS], br_error *err);

/* Sets the codes that give the most gain for one beam. */
br_status br_arrays_alone_steer(br_arrays_alone *self, const br_beams *beam, br_error *err);

#endif
