#include "hil/link/fixed.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/ofdm.h"
#include "hil/link/internal.h"

#define BURSTS_BETWEEN_SILENCE 64
#define DELAY_REACH 6     /* samples each way in which a probe may find another path */
#define OTHER_PATH 11.0   /* times the noise; chance gives that to one probe in 3,000 */
#define CLEAR_PROBE 20.0  /* times the noise */
#define CLEAR_PAYLOAD 1.0 /* bit/s/Hz */
#define LOUD_PAYLOAD 4.0  /* times the noise */
#define SLOPE_STEP 4      /* subcarriers over which the phase shows the delay */
#define TRUST 0.2         /* in one payload's delay and carrier offset */
#define DRIFT_MEMORY 2.0  /* s */
#define UNHEARD 0.1       /* s before a sync, and between two on a shared clock */
#define DRIFT_DOUBT 0.5e-6
#define LEAK_PERIOD 0.25         /* s */
#define HARMLESS_LEAK_DB (-10.0) /* against the noise */

static double sample_rate(const br_fixed_link *self)
{
    return self->link->devices.radio->info.sample_rate;
}

static bool clocks_are_free(const br_fixed_link *self)
{
    return self->link->devices.radio->info.time_offset > 0;
}

static double slot_gain_db(const br_fixed_link *self)
{
    return br_db((double)br_subcarriers(self->link->config.sounding));
}

/* One gain serves all three. References are as strong as the stronger of probes and payloads. */
static br_drive plan_drive(const br_fixed_link *self, float *payload)
{
    const double probe_db = self->pnr_db - slot_gain_db(self);
    br_drive drive = br_level_plan(&self->link->level, fmin(probe_db, self->snr_db),
                                   fabs(probe_db - self->snr_db));
    *payload = probe_db > self->snr_db ? drive.amplitude : drive.boosted;
    if (probe_db > self->snr_db) {
        drive.received *= drive.boosted / drive.amplitude;
        drive.amplitude = drive.boosted;
    }
    return drive;
}

void br_fixed_link_init(br_fixed_link *self, br_link *link, double pnr_db, double snr_db,
                        br_arena *arena)
{
    const size_t subcarriers = br_subcarriers(link->config.sounding);
    *self = (br_fixed_link){.link = link,
                            .pnr_db = pnr_db,
                            .snr_db = snr_db,
                            .spectra = BR_NEW(arena, br_cf, BR_BURST_SLOTS * subcarriers),
                            .shifted = BR_NEW(arena, br_cf, BR_BURST_SLOTS)};
}

static double strongest_db(const br_fixed_link *self)
{
    return fmax(self->pnr_db - slot_gain_db(self), self->snr_db);
}

void br_fixed_link_freeze(br_fixed_link *self)
{
    br_level_prefer_gain(&self->link->level, strongest_db(self));
    /* The radio's own lead grows until even rare stalls of the host are covered. */
    self->link->short_lead = self->link->least_lead =
        (double)self->link->devices.radio->info.least_lead;
    self->link->wary = 0; /* interference is part of what the data meets */
}

br_fixed_levels br_fixed_link_levels(const br_fixed_link *self)
{
    float payload;
    const br_drive drive = plan_drive(self, &payload);
    const double snr =
        drive.received * drive.received / (self->link->level.noise + drive.added_noise);
    return (br_fixed_levels){snr * br_power(payload / drive.amplitude),
                             br_db_to_power(-slot_gain_db(self)) / snr};
}

void br_fixed_link_reset(br_fixed_link *self, br_ticks now)
{
    self->heard = self->synced = self->leak_measured = self->link->state.sent_until = now;
    self->held = INT64_MIN;
    self->failed_syncs = 0;
    self->jumped = false;
}

br_ticks br_fixed_link_turnaround(const br_fixed_link *self)
{
    const br_radio_info *radio = &self->link->devices.radio->info;
    return br_link_lead(self->link) + radio->time_offset + (br_ticks)self->link->lead_in;
}

br_ticks br_fixed_link_payload(const br_fixed_link *self)
{
    size_t samples;
    br_known_symbols_samples(self->link->training, &samples);
    return (br_ticks)samples;
}

/* The most probes that a payload can follow. A direct path is taken out by soundings of its own. */
static size_t probes_before_payload(const br_fixed_link *self)
{
    const br_link *link = self->link;
    const size_t slot = br_symbol_length(link->config.sounding);
    const size_t room = br_min_size(BR_BURST_SLOTS * slot, link->devices.radio->info.max_burst -
                                                               link->lead_in - BR_BURST_TAIL);
    const size_t taken = (size_t)br_fixed_link_payload(self) + BR_SILENT_SLOTS * slot;
    if (link->state.direct > 0 || room < taken)
        return 0;
    const size_t steps = br_min_size(link->max_steps, (room - taken) / slot);
    return steps < 3
               ? 0
               : br_min_size(br_slot_layout_capacity(link->config.probes_per_reference, steps),
                             link->max_probes - 1);
}

bool br_fixed_link_shares_bursts(const br_fixed_link *self)
{
    return probes_before_payload(self) > 0;
}

double br_fixed_link_probe(const br_fixed_link *self)
{
    const br_link *link = self->link;
    const double slot = (double)br_symbol_length(link->config.sounding);
    if (probes_before_payload(self))
        return slot * (1 + 1 / (double)link->config.probes_per_reference);
    const size_t each = br_max_size(br_min_size(link->max_steps, link->max_probes) / 2, 1);
    return slot + (double)br_fixed_link_turnaround(self) / (double)each;
}

/* The timing is that of the data's path. A probe of a longer or a shorter path would read low
 * there, so each takes the delay at which it clearly is strongest. */
static void read_probes(br_fixed_link *self, br_slot_layout layout, const br_burst *burst,
                        br_cf *values)
{
    br_link *link = self->link;
    const double noise = br_fixed_link_levels(self).noise;
    const size_t samples = br_slot_layout_slots(layout) * br_symbol_length(link->config.sounding);
    if (br_link_drift(link, samples) != 0)
        br_retime(&link->slot_symbols, link->skew, burst->arrived, samples);
    br_link_set_layout(link, layout, burst);
    br_slots_read(link->slots, burst->arrived, &(br_slot_reading){.values = values});
    br_slots_spectra(link->slots, burst->arrived, 0, self->spectra);
    for (int step = -2 * DELAY_REACH; step <= 2 * DELAY_REACH; step++) {
        br_slots_narrowband(link->slots, self->spectra, layout.probes, step / 2.0, self->shifted);
        for (size_t i = 0; i < layout.probes; i++)
            if (br_power(self->shifted[i]) > fmax(br_power(values[i]) + noise, OTHER_PATH * noise))
                values[i] = self->shifted[i];
    }
}

/* The samples by which a payload came later than expected. */
static double lateness(const br_link *link, const br_cf *channel, double lag)
{
    const br_numerology shape = link->config.payload;
    const size_t half = br_subcarriers(shape) / 2, pairs = half - SLOPE_STEP;
    const br_cf turn = br_dot_conj(channel, channel + SLOPE_STEP, pairs) +
                       br_dot_conj(channel + half, channel + half + SLOPE_STEP, pairs);
    const double expected = lag + (double)br_ofdm_early(shape);
    const double period = (double)shape.fft / SLOPE_STEP;
    return remainder(cargf(turn) / (2 * BR_PI) * period - expected, period);
}

static void follow_payload(br_fixed_link *self, const br_burst *burst, const br_cf *channel)
{
    br_link *link = self->link;
    const double slip = TRUST * lateness(link, channel, burst->lag);
    const br_prefix_offset carrier = br_prefixes_offset(link->payload_prefixes);
    if (!isfinite(slip) || !isfinite(carrier.deviation))
        return;
    link->state.carrier_offset += TRUST * carrier.offset * sample_rate(self);
    link->state.delay += slip;
    if (clocks_are_free(self)) {
        br_link_renew_epoch(link, burst->start);
        link->skew += slip / (DRIFT_MEMORY * sample_rate(self));
    }
    self->heard = link->state.sent_until;
}

/* `burst` is the payload's part. Gives BR_FAULT_CARRIER_JUMP or 0. */
static unsigned read_payload(br_fixed_link *self, br_burst *burst, double received,
                             br_reception *reception)
{
    br_link *link = self->link;
    const size_t subcarriers = br_subcarriers(link->config.payload);
    br_link_align_payload(link, burst, &(br_usage){0});
    const br_cf *channel = br_known_symbols_read(link->training, burst->arrived);
    br_known_symbols_reread_if_faint(link->training, burst->arrived);
    const double power = br_energy(channel, subcarriers) / (double)subcarriers -
                         burst->noise / (double)link->config.training_symbols;
    *reception = (br_reception){fmax(power, 0) / (received * received),
                                fmax(br_known_symbols_rate(link->training), 0),
                                fmax(br_known_symbols_clean_rate(link->training, burst->noise), 0)};
    if (burst->faults) {
        const double heard = br_energy(burst->arrived, burst->samples) / (double)burst->samples;
        self->jumped |= heard > LOUD_PAYLOAD * burst->noise;
        return self->jumped ? BR_FAULT_CARRIER_JUMP : 0;
    }
    if (reception->rate > CLEAR_PAYLOAD)
        follow_payload(self, burst, channel);
    return 0;
}

static void assign_beams(br_link *link, br_slot_layout layout, const br_fixed_burst *order)
{
    layout.silent = 0;
    for (size_t slot = 0; slot < br_max_size(br_slot_layout_slots(layout), 1); slot++)
        br_link_assign(link, slot, order->beam, 0);
    for (size_t probe = 0; probe < layout.probes; probe++)
        br_link_assign(link, br_slot_layout_slot(layout, probe), order->probes,
                       order->first + probe);
}

/* The last reference leaves the arrays on the data's beam, and the payload follows it. */
static br_status send_with_payload(br_fixed_link *self, br_fixed_burst *order, br_error *err)
{
    br_link *link = self->link;
    const bool silent = link->bursts_since_silence >= BURSTS_BETWEEN_SILENCE;
    const br_slot_layout layout = {.silent = silent ? BR_SILENT_SLOTS : 0,
                                   .probes = order->sent,
                                   .probes_per_reference = link->config.probes_per_reference};
    const size_t slots = br_slot_layout_slots(layout);
    const size_t before = slots * br_symbol_length(link->config.sounding);
    size_t samples;
    float amplitude;
    const br_cf *known = br_known_symbols_samples(link->training, &samples);
    br_burst burst = {.samples = before + samples,
                      .silent = layout.silent,
                      .beams = br_max_size(slots - layout.silent, 1),
                      .steered =
                          !order->sent && order->same_beam && self->held == link->state.sent_until,
                      .posts = order->same_beam, /* or the time of the change would be unknown */
                      .not_before = order->not_before - (br_ticks)link->lead_in,
                      .drive = plan_drive(self, &amplitude)};
    assign_beams(link, layout, order);
    br_slots_write(link->slots, layout, burst.drive.amplitude, burst.drive.boosted, link->tx);
    br_scale(link->tx + before, known, amplitude, samples);
    if (br_link_burst(link, &burst, &(br_usage){0}, err))
        return err->status;
    link->watch.capture.samples = NULL; /* the watch knows no burst of two numerologies */
    self->held = burst.faults ? INT64_MIN : link->state.sent_until;
    order->steered = burst.booked;
    order->start = burst.start;
    order->probed = burst.start + (order->sent ? (br_ticks)before : 0);
    order->faults = burst.faults;
    if (order->sent)
        read_probes(self, layout, &burst, order->values + order->first);
    burst.arrived += before;
    burst.samples = samples;
    if (!order->faults)
        order->faults =
            read_payload(self, &burst, burst.drive.received * amplitude / burst.drive.amplitude,
                         &order->reception);
    return BR_OK;
}

static br_status send_probes_alone(br_fixed_link *self, br_fixed_burst *order, br_error *err)
{
    br_link *link = self->link;
    const double offset = link->state.carrier_offset;
    br_sounding sounding = {.pnr_db = self->pnr_db, .values = order->values};
    br_usage usage = {0};
    br_link_set_reference(link, order->beam);
    if (br_link_sound(link, order->probes, &sounding, &usage, err))
        return err->status;
    link->state.carrier_offset = offset; /* the reference may be blocked */
    order->sent = order->probes->count;
    order->steered = order->start = usage.first - usage.turnaround;
    order->probed = usage.last;
    order->faults = usage.faults;
    return BR_OK;
}

br_status br_fixed_link_send(br_fixed_link *self, br_fixed_burst *burst, br_error *err)
{
    br_link *link = self->link;
    const br_level level = link->level;
    const size_t left = burst->probes ? burst->probes->count - burst->first : 0;
    burst->sent = br_min_size(left, probes_before_payload(self));
    burst->has_payload = burst->sent || !left;
    if (burst->sent && burst->sent < left && burst->first == 0) {
        br_link_set_reference(link, burst->beam);
        if (br_link_preload(link, burst->probes, true, err))
            return err->status;
    }
    const br_status status = burst->has_payload ? send_with_payload(self, burst, err)
                                                : send_probes_alone(self, burst, err);
    link->level = level; /* which would follow the noise */
    burst->end = link->state.sent_until;
    if (status || burst->faults || !burst->sent)
        return status;
    const br_cf *values = burst->values + burst->first;
    if (br_power(values[br_strongest(values, burst->sent)]) >
        CLEAR_PROBE * br_fixed_link_levels(self).noise)
        self->heard = burst->end;
    return BR_OK;
}

/* In a long outage free clocks may drift out of a sync's reach. So every second sync looks to one
 * side, as far out as they may have gone. */
static double next_sync_offset(const br_fixed_link *self)
{
    const double window = 1.5 * BR_TIMING_REACH;
    const double doubt = DRIFT_DOUBT * (double)(self->link->state.sent_until - self->heard);
    const size_t windows = clocks_are_free(self) ? (size_t)lround(fmax(doubt, 0) / window) : 0;
    if (!windows || self->failed_syncs % 2 == 0)
        return 0;
    const size_t turn = self->failed_syncs / 2;
    return (turn % 2 ? -window : window) * (double)(1 + turn / 2 % windows);
}

br_status br_fixed_link_sync(br_fixed_link *self, br_usage *usage, br_error *err)
{
    br_link *link = self->link;
    const br_level level = link->level;
    const double delay = link->state.delay, offset = link->state.carrier_offset;
    link->state.delay += next_sync_offset(self);
    const br_status status = br_link_sync(
        link, strongest_db(self) + slot_gain_db(self) - link->config.reference_boost_db, usage,
        err);
    link->level = level;
    self->synced = link->state.sent_until;
    self->jumped = false;
    if (usage->faults & ~(unsigned)BR_FAULT_CARRIER_JUMP) {
        link->state.delay = delay;
        link->state.carrier_offset = offset;
        self->failed_syncs++;
    } else {
        self->heard = self->synced;
        self->failed_syncs = 0;
    }
    return status;
}

static double seconds_since(const br_fixed_link *self, br_ticks time)
{
    return (double)(self->link->state.sent_until - time) / sample_rate(self);
}

static bool needs_sync(const br_fixed_link *self)
{
    return self->jumped || (seconds_since(self, self->heard) > UNHEARD &&
                            (clocks_are_free(self) || seconds_since(self, self->synced) > UNHEARD));
}

static bool needs_leak(const br_fixed_link *self)
{
    return br_link_leak_samples(self->link) &&
           br_link_leak_db(self->link) + self->snr_db > HARMLESS_LEAK_DB &&
           seconds_since(self, self->leak_measured) > LEAK_PERIOD;
}

bool br_fixed_link_needs_upkeep(const br_fixed_link *self)
{
    return needs_sync(self) || needs_leak(self);
}

br_status br_fixed_link_keep_up(br_fixed_link *self, br_error *err)
{
    if (needs_leak(self)) {
        if (br_link_follow_leak(self->link, err))
            return err->status;
        self->leak_measured = self->link->state.sent_until;
    }
    return needs_sync(self) ? br_fixed_link_sync(self, &(br_usage){0}, err) : BR_OK;
}
