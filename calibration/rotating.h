/* The rotating-element method, the classical baseline: all elements stay on, one at a time turns
 * through its states, and the received power follows a sinusoid. */
#ifndef BR_CALIBRATION_ROTATING_H
#define BR_CALIBRATION_ROTATING_H

#include "calibration/readings.h"
#include "calibration/table.h"

#define BR_LEAST_TURN_STEPS 4

/* Probes `first` and on, as [count][elements], of a plan in which each element takes `steps` even
 * steps round the circle from its code in `rest`, [elements]. A strong resting beam serves best. */
void br_rotating_probes(const br_table *table, const br_code *rest, size_t steps, size_t first,
                        size_t count, br_code *codes);

/* Like br_solve(), for the readings of a whole plan. It finds one error an element. */
br_status br_rotating_solve(const br_readings *readings, const br_cf *path, br_table *table,
                            br_error *err);

#endif
