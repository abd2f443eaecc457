/* Arrays with known errors, for the tests of calibration/. */
#ifndef BR_TESTS_CALIBRATION_ARRAYS_H
#define BR_TESTS_CALIBRATION_ARRAYS_H

#include <stdint.h>

#include "calibration/table.h"

/* A faultless array of equal phase steps or, with 4,096 states, of 64 by 64 I/Q codes. */
br_table *perfect_array(size_t elements, size_t states);

/* The same with uniform phases, 1 dB rms of gain, and two harmonics of state error that reach
 * `ripple` times 1.5 dB and 5 degrees. */
br_table *faulty_array(size_t elements, size_t states, double ripple, uint64_t seed);

#endif
