/* Soundings: sync slots, and probes split into bursts that share a phase reference. */
#include "hil/link/internal.h"

#include "base/vector.h"

#define STRONGEST_REFERENCE_DB 45.0 /* as a PNR; more would only risk clipping */
#define BURSTS_BETWEEN_SILENCE 64
#define TRACKING_PNR_DB 10.0   /* weaker references would add more error than they take out */
#define DRIFT_MEMORY 2e6       /* samples between syncs at which a timing change has half weight */
#define LARGEST_SLIP 0.5       /* samples; more is another path, not drift */
#define RAW_DRIFT 0.25         /* samples in a burst; its ends then lose 0.15 dB without retiming */
#define CLEAR_SYNC_DB 20.0     /* as a PNR; noise then makes no second peak */
#define FAR_SHARE 0.2          /* sync's few beams may show a path at half its power */
#define TRACKING_MEMORY 4000.0 /* samples */

/* The SNR of a subcarrier in a slot that has this PNR. */
static double slot_snr(const br_link *link, double pnr_db)
{
    return pnr_db - br_db((double)br_subcarriers(link->config.sounding));
}

static double boost_db(const br_link *self, double pnr_db)
{
    return br_clamp(STRONGEST_REFERENCE_DB - pnr_db, 0, self->config.reference_boost_db);
}

static br_status send_frame(br_link *self, br_slot_layout layout, br_burst *burst, br_usage *usage,
                            br_error *err)
{
    const size_t slots = br_slot_layout_slots(layout);
    burst->samples = slots * br_symbol_length(self->config.sounding);
    burst->posts = true;
    burst->silent = layout.silent;
    burst->group = layout.probes_per_reference;
    burst->beams = slots - layout.silent;
    br_slots_write(self->slots, layout, burst->drive.amplitude, burst->drive.boosted, self->tx);
    usage->slots += slots;
    return br_link_burst(self, burst, usage, err);
}

static size_t sync_slots(const br_link *self, double pnr_db)
{
    size_t slots = pnr_db >= 8 ? 8 : pnr_db >= -2 ? 16 : BR_TIMING_SLOTS;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_array *array = self->devices.arrays[end];
        if (array && array->info.index_only) /* its beams are narrow */
            slots = br_max_size(2 * slots, array->info.rows / 2);
    }
    return br_min_size(slots, BR_TIMING_SLOTS);
}

static br_status sync_once(br_link *self, double pnr_db, double *gain, double *moved, bool *jumped,
                           br_usage *usage, br_error *err)
{
    const double snr_db = slot_snr(self, pnr_db) + boost_db(self, pnr_db);
    br_level_prefer_gain(&self->level, snr_db);
    br_burst burst = {.margin = BR_TIMING_REACH, .drive = br_level_plan(&self->level, snr_db, 0)};
    burst.drive.shortfall_db = 0; /* sync may be weaker; only probes must reach their PNR */
    const br_beam_codes wide = br_link_wide_beams(self);
    const size_t count = sync_slots(self, pnr_db);
    const size_t most = br_min_size(self->max_steps, self->max_probes);
    /* With free-running clocks each burst has its own fractional delay. The search finds their
     * power-weighted mean. */
    double lag = 0, energy = 0;
    br_timing_reset(self->timing);
    br_prefixes_reset(self->slot_prefixes);
    for (size_t first = 0; first < count; first += most) {
        const br_slot_layout layout = {.probes = br_min_size(most, count - first)};
        for (size_t slot = 0; slot < layout.probes; slot++)
            br_link_assign(self, slot, &wide, first + slot);
        if (send_frame(self, layout, &burst, usage, err))
            return err->status;
        for (size_t slot = 0; slot < layout.probes; slot++)
            br_timing_add(self->timing, burst.arrived, slot);
        if (!burst.faults)
            br_prefixes_add(self->slot_prefixes, burst.arrived - burst.margin,
                            burst.samples + 2 * burst.margin);
        const double heard = br_energy(burst.arrived, burst.samples);
        energy += heard;
        lag += (burst.lag + br_link_drift(self, burst.samples) / 2 - lag) *
               (energy > 0 ? heard / energy : 1);
    }
    if (br_link_follow_carrier(self, jumped, usage, err))
        return err->status;
    if (*jumped) {
        usage->faults |= BR_FAULT_CARRIER_JUMP;
        return BR_OK;
    }
    br_timing_result found;
    if (!br_timing_find(self->timing, &found)) {
        usage->faults |= BR_FAULT_NO_SYNC;
        return BR_OK;
    }
    self->watch.far_echo = pnr_db >= CLEAR_SYNC_DB && found.far_share > FAR_SHARE;
    *moved = found.lag - lag;
    *gain = self->state.sync_gain = found.power / (burst.drive.received * burst.drive.received);
    self->state.delay += *moved;
    self->slip = *moved;
    self->slip_span = (double)(usage->last - self->synced);
    self->synced = usage->last;
    const br_beam_codes strongest = br_link_beam(self, &wide, found.strongest);
    br_link_set_reference(self, &strongest);
    return BR_OK;
}

br_status br_link_find_timing(br_link *link, double pnr_db, double *gain, br_usage *usage,
                              br_error *err)
{
    double moved = 0;
    bool jumped = false;
    if (sync_once(link, pnr_db, gain, &moved, &jumped, usage, err) ||
        (jumped && sync_once(link, pnr_db, gain, &moved, &(bool){false}, usage, err)))
        return err->status;
    /* A receive array that stepped at the old delay mixed two beams in each slot. */
    if (link->devices.arrays[BR_RX] && fabs(moved) > (double)link->config.sounding.guard / 4 &&
        sync_once(link, pnr_db, gain, &moved, &(bool){false}, usage, err))
        return err->status;
    if (link->state.direct == 0 || usage->faults)
        return BR_OK;
    return br_link_sync_past_direct(link, fmax(pnr_db, fmin(pnr_db + 10, 30)), gain, usage, err);
}

br_status br_link_sync(br_link *link, double pnr_db, br_usage *usage, br_error *err)
{
    double gain;
    return br_link_find_timing(link, pnr_db, &gain, usage, err);
}

void br_link_follow_drift(br_link *link)
{
    const double span = link->slip_span;
    if (!link->devices.radio->info.time_offset)
        return;
    br_link_renew_epoch(link, link->synced);
    link->skew += br_clamp(link->slip, -LARGEST_SLIP, LARGEST_SLIP) * span /
                  (span * span + DRIFT_MEMORY * DRIFT_MEMORY);
}

/* The layout of a full burst. */
static br_slot_layout plan(const br_link *self, const br_sounding *sounding)
{
    if (sounding->power_only || !br_link_coherent(self))
        return (br_slot_layout){.probes = br_min_size(self->max_steps, self->max_probes)};
    const size_t asked = sounding->probes_per_reference ? sounding->probes_per_reference
                                                        : self->config.probes_per_reference;
    /* A phase error times a strong direct path is noise on every probe. */
    const size_t group = br_link_has_strong_direct(self) ? 1 : asked;
    const size_t fit = br_max_size(br_slot_layout_capacity(group, self->max_steps), 1);
    return (br_slot_layout){.probes = br_min_size(fit, self->max_probes - 1),
                            .probes_per_reference = group,
                            .open_ended = self->max_steps == 2};
}

/* The layout of the burst that starts with probe `first` of `count`. */
static br_slot_layout next_layout(const br_link *self, const br_sounding *sounding, size_t first,
                                  size_t count, size_t bursts_since_silence)
{
    br_slot_layout layout = plan(self, sounding);
    layout.probes = br_min_size(layout.probes, count - first);
    if ((first == 0 && sounding->measure_noise) || bursts_since_silence >= BURSTS_BETWEEN_SILENCE)
        layout.silent = BR_SILENT_SLOTS;
    return layout;
}

static br_cost add_cost(const br_link *link, br_cost cost, size_t probes,
                        const br_sounding *sounding)
{
    const size_t slots = cost.slots;
    for (size_t first = 0, bursts_since_silence = link->bursts_since_silence; first < probes;
         cost.bursts++) {
        const br_slot_layout layout =
            next_layout(link, sounding, first, probes, bursts_since_silence);
        cost.slots += br_slot_layout_slots(layout);
        bursts_since_silence = layout.silent ? 0 : bursts_since_silence + 1;
        first += layout.probes;
    }
    cost.samples += (cost.slots - slots) * br_symbol_length(link->config.sounding);
    return cost;
}

static br_cost direct_cost(const br_link *link)
{
    return add_cost(link, (br_cost){0}, link->state.direct > 0 ? BR_PAIRED_BEAMS : 0,
                    &(br_sounding){0});
}

br_cost br_link_sounding_cost(const br_link *link, size_t probes, const br_sounding *sounding)
{
    br_sounding sent = *sounding;
    sent.power_only &= link->state.direct == 0;
    if (link->state.direct > 0 && probes <= BR_JOINED_PROBES)
        return add_cost(link, (br_cost){0}, BR_PAIRED_BEAMS + probes, &sent);
    return add_cost(link, direct_cost(link), probes, &sent);
}

br_cost br_link_sync_cost(const br_link *link, double pnr_db)
{
    br_cost cost = add_cost(link, direct_cost(link), sync_slots(link, pnr_db),
                            &(br_sounding){.power_only = true});
    cost.samples += cost.bursts * 2 * BR_TIMING_REACH;
    return cost;
}

static void assign_beams(br_link *self, br_slot_layout layout, const br_beam_codes *probes,
                         size_t first)
{
    const br_beam_codes reference = br_link_reference(self);
    layout.silent = 0;
    for (size_t slot = 0; slot < br_slot_layout_slots(layout); slot++)
        br_link_assign(self, slot, &reference, 0);
    for (size_t probe = 0; probe < layout.probes; probe++)
        br_link_assign(self, br_slot_layout_slot(layout, probe), probes, first + probe);
}

static void read_frame(br_link *self, br_slot_layout layout, const br_burst *burst, size_t first,
                       br_sounding *sounding)
{
    const size_t subcarriers = br_subcarriers(self->config.sounding);
    br_slot_reading reading = {.values = sounding->values + first};
    if (sounding->chain_values)
        br_link_read_chains(self, layout, burst, sounding,
                            sounding->chain_values + first * self->separate_chains);
    if (!burst->raw && br_link_drift(self, burst->samples) != 0)
        br_retime(&self->slot_symbols, self->skew, burst->arrived, burst->samples);
    if (!burst->raw)
        br_link_set_layout(self, layout, burst);
    br_slots_read(self->slots, burst->arrived, &reading);
    if (!burst->faults && sounding->pnr_db - burst->drive.shortfall_db >= TRACKING_PNR_DB) {
        const double trust = (double)burst->samples / ((double)burst->samples + TRACKING_MEMORY);
        self->state.carrier_offset +=
            trust * reading.offset * self->devices.radio->info.sample_rate;
    }
    /* The link's own estimates use the samples as recorded; only the returned values get more
     * noise. */
    double noise = burst->noise;
    if (sounding->weaken_db > 0) {
        noise *= br_db_to_power(sounding->weaken_db);
        br_link_add_noise(self, &sounding->weakening, burst->arrived, burst->samples,
                          noise - burst->noise);
        br_slots_read(self->slots, burst->arrived, &reading);
    }
    if (sounding->spectra)
        br_slots_spectra(self->slots, burst->arrived, self->state.delay,
                         sounding->spectra + first * subcarriers);
    const double received = burst->drive.received;
    const double boost = br_power(burst->drive.boosted / burst->drive.amplitude);
    sounding->noise = noise / (received * received * (double)subcarriers);
    sounding->reference = fmin(first ? sounding->reference : INFINITY, reading.reference / boost);
    sounding->reference_noise = sounding->noise / boost;
}

br_status br_link_preload(br_link *link, const br_beam_codes *probes, bool referenced,
                          br_error *err)
{
    const br_beam_codes reference = br_link_reference(link);
    const size_t count = br_min_size(referenced + probes->count, BR_BURST_SLOTS);
    br_link_assign(link, 0, &reference, 0);
    for (size_t slot = referenced; slot < count; slot++)
        br_link_assign(link, slot, probes, slot - referenced);
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_array *array = link->devices.arrays[end];
        size_t rows[BR_BURST_SLOTS], placed = count;
        if (array && (br_beam_memory_place_some(&link->ends[end].rows, link->ends[end].beams,
                                                &placed, rows, err) ||
                      (array->ops->expect && array->ops->expect(array, rows, placed, err))))
            return err->status;
    }
    return BR_OK;
}

br_status br_link_sound_all_paths(br_link *link, const br_beam_codes *probes, br_sounding *sounding,
                                  br_usage *usage, br_error *err)
{
    const br_slot_layout full = plan(link, sounding);
    /* References use the whole array, so they do not rise with the drive of muted probes. */
    const double makeup = -br_db(1 - sounding->muted_share);
    const double boost =
        full.probes_per_reference ? fmax(boost_db(link, sounding->pnr_db) - makeup, 0) : 0;
    br_burst burst = {
        .drive = br_level_plan(&link->level, slot_snr(link, sounding->pnr_db) + makeup, boost),
    };
    if (probes->count > full.probes &&
        br_link_preload(link, probes, full.probes_per_reference > 0, err))
        return err->status;
    for (size_t first = 0; first < probes->count; first += full.probes) {
        const br_slot_layout layout =
            next_layout(link, sounding, first, probes->count, link->bursts_since_silence);
        const size_t samples =
            br_slot_layout_slots(layout) * br_symbol_length(link->config.sounding);
        const bool needs_samples = fabs(br_link_drift(link, samples)) > RAW_DRIFT ||
                                   layout.silent || burst.drive.added_noise > 0 ||
                                   sounding->spectra || sounding->chain_values ||
                                   sounding->weaken_db > 0;
        burst.raw = needs_samples ? NULL : &layout;
        if (first + layout.probes == probes->count)
            burst.warm_up = sounding->warm_up;
        assign_beams(link, layout, probes, first);
        if (send_frame(link, layout, &burst, usage, err))
            return err->status;
        read_frame(link, layout, &burst, first, sounding);
    }
    if (sounding->spectra || sounding->power_only) /* no method waits for these */
        sounding->spread = br_amplitude_spread(sounding->values, probes->count);
    return BR_OK;
}

void br_link_narrowband(const br_link *link, const br_cf *spectra, size_t count, br_cf *values)
{
    br_slots_narrowband(link->slots, spectra, count, link->state.delay, values);
}
