#include "dsp/frame/sounding.h"

#include <string.h>

#include "base/fast_math.h"
#include "base/rng.h"
#include "base/vector.h"
#include "dsp/frame/matched.h"
#include "dsp/frame/ofdm.h"

struct br_slots {
    br_arena arena;
    br_ofdm ofdm;
    br_cf *pilots;              /* [BR_PILOTS][subcarriers] */
    br_cf *waveforms;           /* [BR_PILOTS][length] */
    br_cf *equalisers;          /* [BR_PILOTS][subcarriers] from a received slot to its spectrum */
    br_cf *spectrum, *response; /* [subcarriers] */
    br_cf *symbol, *ramp;       /* [length] */

    /* The frame that is being read. */
    br_slot_layout layout;
    br_slot_aim aim;
    br_matched filters[BR_PILOTS];
    br_cf outputs[BR_FRAME_SLOTS]; /* of the filters */
    float phases[BR_FRAME_SLOTS];  /* of the oscillators, in turns */
    br_cf turns[BR_FRAME_SLOTS];   /* phasors that remove those phases */
};

size_t br_slot_layout_slot(br_slot_layout layout, size_t probe)
{
    const size_t group = layout.probes_per_reference;
    return layout.silent + probe + (group ? probe / group + 1 : 0);
}

size_t br_slot_layout_slots(br_slot_layout layout)
{
    if (layout.probes == 0)
        return layout.silent;
    const bool closed = layout.probes_per_reference && !layout.open_ended;
    return br_slot_layout_slot(layout, layout.probes - 1) + 1 + closed;
}

size_t br_slot_layout_capacity(size_t probes_per_reference, size_t slots)
{
    if (probes_per_reference == 0 || slots == 0)
        return slots;
    const size_t groups = (slots - 1 + probes_per_reference) / (probes_per_reference + 1);
    return slots - 1 - groups;
}

/* Zadoff-Chu sequences with the term at DC left out: flat in frequency, nearly so in time, and
 * unlike each other at every lag. */
static void make_pilot(br_slots *self, size_t pilot)
{
    static const double roots[BR_PILOTS] = {1, -1, 2, -2, 4, -4, 8, -8};
    const size_t subcarriers = self->ofdm.subcarriers;
    br_cf *spectrum = self->pilots + pilot * subcarriers;
    for (size_t k = 0; k < subcarriers; k++) {
        const double bin = (double)br_subcarrier_bin(self->ofdm.shape, k);
        spectrum[k] = br_phasor(BR_PI * roots[pilot] * bin * (bin + 1) / (double)(subcarriers + 1));
    }
    br_ofdm_modulate(&self->ofdm, spectrum, self->waveforms + pilot * self->ofdm.length);
}

br_status br_slots_create(br_numerology shape, br_slots **out, br_error *err)
{
    br_slots *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const size_t subcarriers = br_subcarriers(shape);
    self->pilots = BR_NEW(&self->arena, br_cf, BR_PILOTS * subcarriers);
    self->waveforms = BR_NEW(&self->arena, br_cf, BR_PILOTS * br_symbol_length(shape));
    self->equalisers = BR_NEW(&self->arena, br_cf, BR_PILOTS * subcarriers);
    self->response = BR_NEW(&self->arena, br_cf, subcarriers);
    self->spectrum = BR_NEW(&self->arena, br_cf, subcarriers);
    self->symbol = BR_NEW(&self->arena, br_cf, br_symbol_length(shape));
    self->ramp = BR_NEW(&self->arena, br_cf, br_symbol_length(shape));
    for (size_t pilot = 0; pilot < BR_PILOTS; pilot++)
        self->filters[pilot] = br_matched_new(&self->arena, shape.fft);
    if (br_ofdm_init(&self->ofdm, shape, &self->arena, err)) {
        br_slots_destroy(self);
        return err->status;
    }
    for (size_t pilot = 0; pilot < BR_PILOTS; pilot++)
        make_pilot(self, pilot);
    *out = self;
    return BR_OK;
}

void br_slots_destroy(br_slots *slots)
{
    if (!slots)
        return;
    br_ofdm_release(&slots->ofdm);
    br_arena_free(&slots->arena);
}

void br_slots_randomise(br_slots *slots)
{
    const size_t subcarriers = slots->ofdm.subcarriers;
    br_rng rng = br_rng_stream(0, "random pilots");
    for (size_t pilot = 0; pilot < BR_PILOTS; pilot++) {
        br_cf *spectrum = slots->pilots + pilot * subcarriers;
        for (size_t k = 0; k < subcarriers; k++)
            spectrum[k] = br_phasor(BR_PI / 2 * ((double)br_rng_below(&rng, 4) + 0.5));
        br_ofdm_modulate(&slots->ofdm, spectrum, slots->waveforms + pilot * slots->ofdm.length);
    }
}

const br_cf *br_slots_pilot(const br_slots *slots, size_t slot)
{
    return slots->waveforms + slot % BR_PILOTS * slots->ofdm.length;
}

void br_slots_write(const br_slots *slots, br_slot_layout layout, float probe_amplitude,
                    float reference_amplitude, br_cf *samples)
{
    const size_t length = slots->ofdm.length;
    memset(samples, 0, layout.silent * length * sizeof(br_cf));
    for (size_t slot = layout.silent, probe = 0; slot < br_slot_layout_slots(layout); slot++) {
        const bool is_probe = probe < layout.probes && slot == br_slot_layout_slot(layout, probe);
        br_scale(samples + slot * length, br_slots_pilot(slots, slot),
                 is_probe ? probe_amplitude : reference_amplitude, length);
        probe += is_probe;
    }
}

double br_slots_noise(br_slots *slots, const br_cf *samples, size_t count)
{
    double energy = 0;
    for (size_t slot = 0; slot < count; slot++) {
        br_ofdm_demodulate(&slots->ofdm, samples + slot * slots->ofdm.length, slots->spectrum);
        energy += br_energy(slots->spectrum, slots->ofdm.subcarriers);
    }
    return energy / (double)(count * slots->ofdm.subcarriers);
}

void br_slots_narrowband(br_slots *slots, const br_cf *spectra, size_t count, double delay,
                         br_cf *values)
{
    const size_t subcarriers = slots->ofdm.subcarriers;
    br_ofdm_delay(slots->ofdm.shape, -delay, 1 / (float)subcarriers, slots->response);
    for (size_t i = 0; i < count; i++)
        values[i] = br_dot(spectra + i * subcarriers, slots->response, subcarriers);
}

/* The delay at which a window sees the strongest path. */
static double seen_delay(const br_slots *self)
{
    return self->aim.lag + (double)br_ofdm_early(self->ofdm.shape);
}

static size_t window_start(const br_slots *self)
{
    return self->ofdm.shape.guard - br_ofdm_early(self->ofdm.shape);
}

/* A pilot's taps are the conjugate of the pilot as it will arrive. */
void br_slots_aim(br_slots *slots, br_slot_layout layout, const br_slot_aim *aim)
{
    const br_numerology shape = slots->ofdm.shape;
    const size_t subcarriers = slots->ofdm.subcarriers;
    slots->layout = layout;
    slots->aim = *aim;
    for (size_t n = 0; n < slots->ofdm.length; n++)
        slots->ramp[n] = aim->gain / (float)shape.fft;
    br_correct(&(br_front_end){.offset = aim->front_end.offset}, slots->ramp, slots->ofdm.length);
    br_ofdm_delay(shape, seen_delay(slots), 1, slots->response);
    for (size_t pilot = 0; pilot < br_min_size(BR_PILOTS, br_slot_layout_slots(layout)); pilot++) {
        br_cf *taps = slots->symbol + shape.guard;
        br_multiply(slots->spectrum, slots->pilots + pilot * subcarriers, slots->response,
                    subcarriers);
        br_ofdm_modulate(&slots->ofdm, slots->spectrum, slots->symbol);
        br_conjugate(taps, taps, shape.fft);
        br_multiply(taps, taps, slots->ramp + window_start(slots), shape.fft);
        br_matched_set(&slots->filters[pilot], taps, &aim->front_end);
    }
}

/* Finds the oscillators' phase in each slot, in turns. A straight line between two references is
 * the best guess at a random walk between them. */
BR_VECTORIZED static void track(br_slots *self, br_slot_reading *reading)
{
    const br_slot_layout layout = self->layout;
    const size_t slots = br_slot_layout_slots(layout), group = layout.probes_per_reference;
    const double advance = self->aim.front_end.offset * (double)self->ofdm.length; /* a slot */
    float *phases = self->phases;
    reading->offset = 0;
    reading->reference = INFINITY;
    if (!group || !layout.probes) {
        for (size_t slot = 0; slot < slots; slot++)
            phases[slot] = (float)(advance * (double)slot - rint(advance * (double)slot));
        return;
    }
#pragma omp simd
    for (size_t slot = layout.silent; slot < slots; slot++)
        phases[slot] =
            br_fast_phase(crealf(self->outputs[slot]), cimagf(self->outputs[slot])) * (1 / BR_TURN);
    float walked = 0, power = br_power(self->outputs[layout.silent]), references = 1;
    size_t slot = layout.silent;
    for (size_t probe = 0, span; probe < layout.probes; probe += span - 1, slot += span) {
        span = br_min_size(group, layout.probes - probe) + 1;
        float step = (float)advance;
        if (slot + span < slots) {
            const float innovation = phases[slot + span] - phases[slot] - step * (float)span;
            step += (innovation - rintf(innovation)) / (float)span;
            walked += innovation - rintf(innovation);
            power += br_power(self->outputs[slot + span]);
            references++;
        }
        for (size_t i = 1; i < span; i++)
            phases[slot + i] = phases[slot] + step * (float)i;
    }
    reading->offset = walked / (double)((slot - layout.silent) * self->ofdm.length);
    reading->reference = power / references;
}

BR_VECTORIZED static void turn_back(br_slots *self, size_t count)
{
    float *turns = (float *)self->turns;
#pragma omp simd
    for (size_t slot = 0; slot < count; slot++)
        br_fast_sincos(rintf(self->phases[slot]) - self->phases[slot], &turns[2 * slot],
                       &turns[2 * slot + 1]);
}

void br_slots_read(br_slots *slots, const br_cf *samples, br_slot_reading *reading)
{
    const br_slot_layout layout = slots->layout;
    const size_t count = br_slot_layout_slots(layout), group = layout.probes_per_reference;
    br_matched_apply(slots->filters, BR_PILOTS, samples + window_start(slots), slots->ofdm.length,
                     count, slots->outputs);
    track(slots, reading);
    turn_back(slots, count);
    for (size_t probe = 0, slot = layout.silent, left = 0; probe < layout.probes; probe++, slot++) {
        if (group && left-- == 0)
            slot++, left = group - 1;
        reading->values[probe] = slots->turns[slot] * slots->outputs[slot];
    }
}

void br_slots_spectra(br_slots *slots, const br_cf *samples, double delay, br_cf *spectra)
{
    const size_t subcarriers = slots->ofdm.subcarriers;
    br_ofdm_delay(slots->ofdm.shape, delay - seen_delay(slots), slots->aim.gain, slots->response);
    br_conjugate(slots->equalisers, slots->pilots, BR_PILOTS * subcarriers);
    for (size_t at = 0; at < BR_PILOTS * subcarriers; at += subcarriers)
        br_multiply(slots->equalisers + at, slots->equalisers + at, slots->response, subcarriers);
    for (size_t probe = 0; probe < slots->layout.probes; probe++, spectra += subcarriers) {
        const size_t slot = br_slot_layout_slot(slots->layout, probe);
        br_ofdm_demodulate(&slots->ofdm, samples + slot * slots->ofdm.length, spectra);
        br_multiply(spectra, spectra, slots->equalisers + slot % BR_PILOTS * subcarriers,
                    subcarriers);
        br_scale(spectra, spectra, slots->turns[slot], subcarriers);
    }
}
