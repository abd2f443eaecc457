#include "dsp/frame/sounding.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/ofdm.h"

struct br_slots {
    br_arena arena;
    br_ofdm ofdm;
    br_cf *conjugates; /* [BR_PILOTS][subcarriers] of the pilots */
    br_cf *waveforms;  /* [BR_PILOTS][length] */
    br_cf *equalisers; /* [BR_PILOTS][subcarriers] from a received slot to its spectrum */
    br_cf *tap;        /* [subcarriers] from a spectrum to its narrowband value */
    br_cf *spectrum;   /* [subcarriers] */
};

size_t br_layout_slot(br_layout layout, size_t probe)
{
    const size_t group = layout.probes_per_reference;
    return layout.silent + probe + (group ? probe / group + 1 : 0);
}

size_t br_layout_slots(br_layout layout)
{
    if (layout.probes == 0)
        return layout.silent;
    const bool closed = layout.probes_per_reference && !layout.open_ended;
    return br_layout_slot(layout, layout.probes - 1) + 1 + closed;
}

size_t br_layout_capacity(size_t probes_per_reference, size_t slots)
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
    for (size_t k = 0; k < subcarriers; k++) {
        const double bin = (double)br_subcarrier_bin(self->ofdm.shape, k);
        self->spectrum[k] =
            br_phasor(BR_PI * roots[pilot] * bin * (bin + 1) / (double)(subcarriers + 1));
        self->conjugates[pilot * subcarriers + k] = conjf(self->spectrum[k]);
    }
    br_ofdm_modulate(&self->ofdm, self->spectrum, self->waveforms + pilot * self->ofdm.length);
}

br_status br_slots_create(br_numerology shape, br_slots **out, br_error *err)
{
    br_slots *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const size_t subcarriers = br_subcarriers(shape);
    self->conjugates = BR_NEW(&self->arena, br_cf, BR_PILOTS * subcarriers);
    self->waveforms = BR_NEW(&self->arena, br_cf, BR_PILOTS * br_symbol_length(shape));
    self->equalisers = BR_NEW(&self->arena, br_cf, BR_PILOTS * subcarriers);
    self->tap = BR_NEW(&self->arena, br_cf, subcarriers);
    self->spectrum = BR_NEW(&self->arena, br_cf, subcarriers);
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

const br_cf *br_slots_pilot(const br_slots *slots, size_t slot)
{
    return slots->waveforms + slot % BR_PILOTS * slots->ofdm.length;
}

void br_slots_write(const br_slots *slots, br_layout layout, float probe_amplitude,
                    float reference_amplitude, br_cf *samples)
{
    const size_t length = slots->ofdm.length;
    memset(samples, 0, layout.silent * length * sizeof(br_cf));
    for (size_t slot = layout.silent, probe = 0; slot < br_layout_slots(layout); slot++) {
        const bool is_probe = probe < layout.probes && slot == br_layout_slot(layout, probe);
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

static void aim_tap(br_slots *self, double delay)
{
    br_ofdm_delay(self->ofdm.shape, -delay, 1 / (float)self->ofdm.subcarriers, self->tap);
}

void br_slots_narrowband(br_slots *slots, const br_cf *spectra, size_t count, double delay,
                         br_cf *values)
{
    const size_t subcarriers = slots->ofdm.subcarriers;
    aim_tap(slots, delay);
    for (size_t i = 0; i < count; i++)
        values[i] = br_dot(spectra + i * subcarriers, slots->tap, subcarriers);
}

static void aim(br_slots *self, const br_slot_reading *reading)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    const double seen = reading->lag + (double)br_ofdm_early(self->ofdm.shape);
    br_ofdm_delay(self->ofdm.shape, reading->delay - seen, reading->gain, self->spectrum);
    for (size_t at = 0; at < BR_PILOTS * subcarriers; at += subcarriers)
        br_multiply(self->equalisers + at, self->conjugates + at, self->spectrum, subcarriers);
    aim_tap(self, reading->delay);
}

/* Leaves the slot's spectrum in self->spectrum and returns its narrowband value. */
static br_cf read_slot(br_slots *self, const br_cf *samples, size_t slot)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    br_ofdm_demodulate(&self->ofdm, samples + slot * self->ofdm.length, self->spectrum);
    br_multiply(self->spectrum, self->spectrum, self->equalisers + slot % BR_PILOTS * subcarriers,
                subcarriers);
    return br_dot(self->spectrum, self->tap, subcarriers);
}

static void read_probe(br_slots *self, const br_cf *samples, size_t slot, br_cf turn_back,
                       br_slot_reading *reading, size_t probe)
{
    const size_t subcarriers = self->ofdm.subcarriers;
    reading->values[probe] = turn_back * read_slot(self, samples, slot);
    if (reading->spectra)
        br_scale(reading->spectra + probe * subcarriers, self->spectrum, turn_back, subcarriers);
}

/* A straight line between two references is the best guess at a random walk between them. */
static void read_tracked(br_slots *self, br_layout layout, const br_cf *samples,
                         br_slot_reading *reading)
{
    size_t slot = layout.silent;
    const double first_phase = cargf(read_slot(self, samples, slot));
    double phase = first_phase;
    for (size_t probe = 0; probe < layout.probes;) {
        const size_t span = br_min_size(layout.probes_per_reference, layout.probes - probe) + 1;
        const bool closed = slot + span < br_layout_slots(layout);
        const double next = closed ? cargf(read_slot(self, samples, slot + span)) : phase;
        const double turn = remainder(next - phase, 2 * BR_PI);
        const br_cf step = br_phasor(-turn / (double)span);
        br_cf turn_back = br_phasor(-phase);
        for (size_t i = 1; i < span; i++)
            read_probe(self, samples, slot + i, turn_back *= step, reading, probe++);
        phase += turn;
        slot += span;
    }
    reading->offset =
        (phase - first_phase) / (2 * BR_PI * (double)((slot - layout.silent) * self->ofdm.length));
}

void br_slots_read(br_slots *slots, br_layout layout, const br_cf *samples,
                   br_slot_reading *reading)
{
    aim(slots, reading);
    reading->offset = 0;
    if (layout.probes_per_reference && layout.probes)
        read_tracked(slots, layout, samples, reading);
    else
        for (size_t probe = 0; probe < layout.probes; probe++)
            read_probe(slots, samples, layout.silent + probe, 1, reading, probe);
}
