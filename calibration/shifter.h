/* Converts between weights and shifter codes, for one array whose responses are known or
 * assumed. */
#ifndef BR_CALIBRATION_SHIFTER_H
#define BR_CALIBRATION_SHIFTER_H

#include <stdbool.h>

#include "base/beam.h"
#include "base/error.h"
#include "base/numeric.h"
#include "calibration/table.h"

typedef struct br_shifter br_shifter;

/* For an array with no calibration: every element responds as `nominal`, [states]. */
br_status br_shifter_create_nominal(size_t elements, size_t states, const br_cf *nominal,
                                    br_shifter **out, br_error *err);

/* For a calibrated array; the table is copied. Elements that it leaves out are switched off. */
br_status br_shifter_create(const br_table *table, br_shifter **out, br_error *err);
void br_shifter_destroy(br_shifter *shifter);

/* The calls below allocate nothing, and take and give one value an element. Every state of a phase
 * shifter is at full strength; of a vector modulator's codes, those on the largest circle are. */

/* For probes: the full-strength codes nearest in phase to `wanted`. */
void br_shifter_nearest(const br_shifter *shifter, const br_cf *wanted, br_code *codes);

/* For probes with amplitudes: the same, but a vector modulator also sets each size against the
 * largest, and with `can_mute` a weight of 0 switches its element off. */
void br_shifter_taper(const br_shifter *shifter, const br_cf *wanted, bool can_mute,
                      br_code *codes);

/* False if all sizes are alike, so that there is nothing to taper. */
bool br_is_tapered(const br_cf *wanted, size_t elements);

/* For payloads: the codes with the most gain on the channel conj(wanted), at any common phase. */
void br_shifter_best(const br_shifter *shifter, const br_cf *wanted, br_code *codes);

/* Reads the tables of br_shifter_best() into the cache. */
void br_shifter_warm(const br_shifter *shifter);

/* The same at the common phase of `wanted`. */
void br_shifter_best_in_phase(const br_shifter *shifter, const br_cf *wanted, br_code *codes);

/* The weights that codes give. Full-strength codes have unit norm on average. */
void br_shifter_weights(const br_shifter *shifter, const br_code *codes, br_cf *weights);

/* The weights that the array would give without quantisation: the phases of `wanted`, each at its
 * element's mean full strength. */
void br_shifter_unquantised(const br_shifter *shifter, const br_cf *wanted, br_cf *weights);

#endif
