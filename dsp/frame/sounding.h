/* The sounding frame for one RF chain: one OFDM symbol, a slot, for each beam.
 *
 *     silent silent | reference probe probe probe probe reference probe probe reference
 *
 * Silent slots show noise and DC. Reference slots all use one beam, so their phases trace the
 * oscillators, and each probe is derotated by the phase interpolated between the references around
 * it. */
#ifndef BR_DSP_FRAME_SOUNDING_H
#define BR_DSP_FRAME_SOUNDING_H

#include <stdbool.h>

#include "base/error.h"
#include "base/numeric.h"
#include "dsp/frame/correction.h"
#include "dsp/numerology.h"

/* Slots cycle through this many pilot symbols, so that sync cannot slip by a slot. */
#define BR_PILOTS 8
#define BR_FRAME_SLOTS 520

typedef struct {
    size_t silent;
    size_t probes;
    size_t probes_per_reference; /* 0 for a frame with no references */
    bool open_ended;             /* no last reference, for arrays with two steps to a burst */
} br_slot_layout;

size_t br_slot_layout_slots(br_slot_layout layout);

/* The slot of a probe. Every other slot after the silent ones is a reference. */
size_t br_slot_layout_slot(br_slot_layout layout, size_t probe);

/* The most probes that fit in a number of slots after the silent ones. */
size_t br_slot_layout_capacity(size_t probes_per_reference, size_t slots);

/* What is known of a frame before it arrives. */
typedef struct {
    double lag; /* samples by which the strongest path starts after the frame's first sample */
    float gain; /* scales the values and spectra */
    br_front_end front_end; /* all zeros for samples that are corrected already */
} br_slot_aim;

typedef struct {
    br_cf *values;    /* out: [probes] narrowband, of the strongest path */
    double offset;    /* out: the residual CFO from the references, cycles a sample */
    double reference; /* out: the references' mean power, as of a value; infinite with none */
} br_slot_reading;

typedef struct br_slots br_slots;

br_status br_slots_create(br_numerology shape, br_slots **out, br_error *err);
void br_slots_destroy(br_slots *slots);

/* Replaces the pilots by random QPSK. The usual ones are chirps, which have lower peaks, but turn
 * phase noise into false paths near the true ones. */
void br_slots_randomise(br_slots *slots);

/* The samples of one slot's pilot, at unit power. */
const br_cf *br_slots_pilot(const br_slots *slots, size_t slot);

/* Writes a frame. The amplitudes are rms. */
void br_slots_write(const br_slots *slots, br_slot_layout layout, float probe_amplitude,
                    float reference_amplitude, br_cf *samples);

/* The noise variance of one subcarrier, from `count` silent slots. */
double br_slots_noise(br_slots *slots, const br_cf *samples, size_t count);

/* Prepares the matched filters of a frame. It needs no samples, so it can run while they are
 * awaited. The frame has at most BR_FRAME_SLOTS slots. */
void br_slots_aim(br_slots *slots, br_slot_layout layout, const br_slot_aim *aim);

/* Reads the probes of the frame that br_slots_aim() prepared. */
void br_slots_read(br_slots *slots, const br_cf *samples, br_slot_reading *reading);

/* [probes][subcarriers] of the frame that was just read, whose samples must be corrected. The
 * strongest path shows at `delay` samples. */
void br_slots_spectra(br_slots *slots, const br_cf *samples, double delay, br_cf *spectra);

/* Narrowband values of spectra, [count][subcarriers]: their part that has a delay, in samples. */
void br_slots_narrowband(br_slots *slots, const br_cf *spectra, size_t count, double delay,
                         br_cf *values);

#endif
