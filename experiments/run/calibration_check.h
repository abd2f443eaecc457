/* Refuses a calibration file that the air contradicts. */
#ifndef BR_EXPERIMENTS_RUN_CALIBRATION_CHECK_H
#define BR_EXPERIMENTS_RUN_CALIBRATION_CHECK_H

#include "experiments/run/setup.h"

/* Call once the link has started and the users are in order. On the twin it visits the first few.
 */
br_status br_setup_check_calibration(br_setup *setup, br_error *err);

#endif
