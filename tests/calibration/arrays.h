/* Arrays with known errors, for the tests of calibration/. */
#ifndef BR_TESTS_CALIBRATION_ARRAYS_H
#define BR_TESTS_CALIBRATION_ARRAYS_H

#include <stdint.h>

#include "calibration/readings.h"
#include "calibration/table.h"

/* A faultless array of equal phase steps or, with 4,096 states, of 64 by 64 I/Q codes. */
br_table *perfect_array(size_t elements, size_t states);

/* The same with uniform phases, 1 dB rms of gain, and two harmonics of state error that reach
 * `ripple` times 1.5 dB and 5 degrees. */
br_table *faulty_array(size_t elements, size_t states, double ripple, uint64_t seed);

/* A rig at the level of slots: no samples, only the value that each probe gives. */
typedef struct {
    size_t probes;
    double pnr_db;
    double slip_deg; /* rms error of each value's phase; negative for power only */
    double off_share;
    const br_cf *path; /* NULL is boresight */
    uint64_t seed;
} slot_rig;

/* Fills in the values of readings whose codes are set. */
void measure(const br_table *truth, slot_rig rig, br_readings *readings);

/* Plans probes, measures them, and solves. */
br_table *calibrate(const br_table *truth, slot_rig rig);

/* The most that a beam between -60 and 60 degrees loses against the truth's best codes, in dB. */
double worst_loss_db(const br_table *table, const br_table *truth);

#endif
