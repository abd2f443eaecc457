/* The emulated lab: a radio, an array at either end or both, and the air between them. It runs on
 * virtual time, repeats from its seeds, and allocates nothing after br_lab_create(). One thread at
 * a time may use a lab and its devices. */
#ifndef BR_TWIN_LAB_H
#define BR_TWIN_LAB_H

#include "channel/scenario.h"
#include "twin/config.h"
#include "twin/faults.h"

typedef struct br_lab br_lab;

/* The channel starts as one path at boresight. */
br_status br_lab_create(const br_lab_config *config, br_lab **out, br_error *err);
void br_lab_destroy(br_lab *lab);

const br_lab_config *br_lab_configuration(const br_lab *lab);

/* The lab owns these: their close() switches them off and frees nothing. An end with a plain
 * antenna has no array, and gives NULL. */
br_radio *br_lab_radio(br_lab *lab);
br_array *br_lab_array(br_lab *lab, br_end end);

/* Sets the channel, between bursts: `delays` [count] in s, and `gains` [count][rx elements]
 * [tx elements] at the centre of the band. The lab copies them. No path at all is a blocked link.
 */
br_status br_lab_set_paths(br_lab *lab, size_t count, const double *delays, const br_cf *gains,
                           br_error *err);

/* Sets a channel of one path, from an antenna that the array at `end` sees at these angles (rad)
 * and this distance (m from its centre; INFINITY is the far field). An array at the other end sees
 * it at boresight. An array with measured patterns uses those. */
void br_lab_set_source(br_lab *lab, br_end end, double azimuth, double elevation, double distance);

/* The same in the far field, as on a turntable: the path keeps its strength, so measured patterns
 * make the channel weaker or stronger than at boresight. */
void br_lab_turn_array(br_lab *lab, br_end end, double azimuth, double elevation);

/* From now on the channel is the scenario's, whose time is `time_s` now and runs with the lab's,
 * until another channel is set. An episode keeps its scale. Any other's mean |h|^2 is 1 at first,
 * and then follows its fades. At a time that the scenario refuses, the last paths stay. `room` is
 * from br_paths_allocate(). It and the scenario must last as long as the lab follows. */
br_status br_lab_follow(br_lab *lab, const br_scenario *scenario, double time_s, br_paths *room,
                        br_error *err);

br_status br_lab_plant(br_lab *lab, br_lab_fault fault, br_error *err);
void br_lab_clear_faults(br_lab *lab);

size_t br_lab_bursts(const br_lab *lab); /* captures so far */
double br_lab_seconds(const br_lab *lab);
void br_lab_wait(br_lab *lab, double seconds);

/* ---- The truth, for tests and scores. Nothing in the loop may read it. ---- */

/* Makes the truth below that of any instant of br_lab_seconds() since br_lab_follow(), until the
 * next capture. Without it, the truth is that of the last captured sample. It changes no sample. */
void br_lab_move_to(br_lab *lab, double seconds);

/* What each element gives when it is set to each of `nominal`, [states], as [elements][states].
 * Their mean power at full strength is 1; a weight is a response over sqrt(elements). Planted
 * faults show here and below. */
void br_lab_true_responses(const br_lab *lab, br_end end, const br_cf *nominal, size_t states,
                           br_cf *responses);

/* Each element's response over its setting, as a mean over the phases: [elements]. */
void br_lab_true_errors(const br_lab *lab, br_end end, br_cf *errors);

/* The channel, without the arrays' errors, `frequency` Hz from the centre: [rx][tx elements]. */
void br_lab_true_channel(const br_lab *lab, double frequency, br_cf *channel);

/* w_r H w_t, plus any direct path, for codes of the generic arrays: at each end with an array,
 * [elements] codes, or one row number if it is index-only. */
br_cf br_lab_true_gain(const br_lab *lab, const br_code *const codes[BR_ENDS], double frequency);

/* The channel's mean |h|^2 over the used band, with the arrays' errors and no direct path. */
double br_lab_true_power(br_lab *lab);

/* The mean rate over that band of the best beams of the generic arrays, in bit/s/Hz. `snr_db` is
 * that on a channel of |h| = 1. This call alone allocates. */
br_status br_lab_true_bound(const br_lab *lab, double snr_db, double *bound, br_error *err);

/* The variance of a received sample's noise at the present gain, the converter's included. */
double br_lab_true_noise(const br_lab *lab);

/* A sample's SNR for a burst of this mean |x|^2, at the present gains, on a channel of |h| = 1,
 * without compression. A probe's PNR is this plus 10 log10 of the samples that it correlates.
 */
double br_lab_true_snr_db(const br_lab *lab, double power);

/* The highest voltage to which the UHD device at this end has ever driven a pin. */
double br_lab_true_pin_peak(const br_lab *lab, br_end end);

/* Samples from sending to receiving, at present, on a path of no delay. */
double br_lab_true_delay(const br_lab *lab);

#endif
