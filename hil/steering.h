/* From the beams that methods speak of to the codes that a link's arrays take.
 *
 * An end that steers only among stored beams is treated as an array with one element for each beam,
 * of which a beam switches one on. So one channel matrix describes every kind of rig. An array with
 * no timed steps is such an end too. It also takes weights, of which that matrix says nothing. */
#ifndef BR_HIL_STEERING_H
#define BR_HIL_STEERING_H

#include "base/arena.h"
#include "calibration/shifter.h"
#include "hil/link.h"
#include "methods/method.h"

#define BR_STEERING_BEAMS 1024 /* the most that one call steers */

typedef struct {
    const br_shifter *shifter; /* NULL with no array or an index-only one */
    br_shifter *nominal;       /* that shifter, if it is ours */
    size_t width;              /* codes in a beam; 0 with no array */
    br_code *book;             /* [size][width] the stored beams, or NULL */
    br_code *numbered;         /* [beams][width] those, or else the user's codebook; or NULL */
    br_code *codes;            /* [BR_STEERING_BEAMS][width] */
    br_code *scratch;          /* [width] */
    br_cf *weights;            /* [size], and at least [width] */
} br_steering_end;

typedef struct {
    br_array_setup array_setup;
    size_t size[BR_ENDS]; /* of the channel matrix: elements, stored beams, or 1 */
    br_steering_end ends[BR_ENDS];
    br_end turned; /* these three are from br_steering_add_to() */
    const br_cf *channel, *direct;
    float advance; /* rad by which a payload's value has turned since that channel was surveyed */
} br_steering;

typedef enum {
    BR_AS_PROBE,    /* true to the wanted phases */
    BR_AS_PAYLOAD,  /* for the most gain */
    BR_UNQUANTISED, /* as if the shifters had no steps; this has weights but no codes */
} br_steering_mode;

/* The arrays as methods see them, with ideal shifters, and the size of the channel matrix. An end
 * has NULL for no codebook of the user's; any other must suit its array, and is borrowed. */
void br_steering_describe(const br_link *link, const br_codebook *const codebooks[BR_ENDS],
                          br_array_setup *arrays, size_t size[BR_ENDS]);

/* A NULL shifter stands for an array that is not calibrated. Arrays that cannot hold a phase from
 * probe to probe get their codebook, or else the DFT, as their stored beams. The steering must not
 * move in memory. Call br_steering_release() even after a failure. */
br_status br_steering_init(br_steering *steering, const br_link *link,
                           const br_shifter *const shifters[BR_ENDS],
                           const br_codebook *const codebooks[BR_ENDS], br_arena *arena,
                           br_error *err);

/* The same for one array that is not there, with flawless shifters of so many phases, up to 256. */
br_status br_steering_init_ideal(br_steering *steering, br_end end, br_geometry geometry,
                                 size_t states, br_arena *arena, br_error *err);
void br_steering_release(br_steering *steering);

/* While `*direct` is not 0, the common phase of a payload's beam at the end `turned` is set so that
 * it adds to that direct path on `channel`, which has one value an entry. Both are borrowed. */
void br_steering_add_to(br_steering *steering, br_end turned, const br_cf *channel,
                        const br_cf *direct);

/* The codes of the beams from `first` on, BR_STEERING_BEAMS at the most. They hold until the next
 * call. */
br_beam_codes br_steering_codes(br_steering *steering, const br_beams *beams, size_t first,
                                br_steering_mode mode);

/* True if an array with no timed steps is given weights. A survey cannot predict such beams. */
bool br_steering_leaves_codebook(const br_steering *steering, const br_beams *beams);

/* [size] the weights that one end of one beam really gets; NaN for one that leaves the codebook.
 * They hold until the next call for that end. */
const br_cf *br_steering_weights(br_steering *steering, const br_beams *beams, size_t beam,
                                 br_end end, br_steering_mode mode);

/* The value of one of the probes, without noise, on a narrowband channel [rx size][tx size].
 * It is 0 for one that leaves the codebook. */
br_cf br_steering_value(br_steering *steering, const br_cf *channel, const br_beams *probes,
                        size_t probe);

/* That value, or one for each receive chain if the probes are by chain. */
void br_steering_values(br_steering *steering, const br_cf *channel, const br_beams *probes,
                        size_t probe, br_cf *values);

#endif
