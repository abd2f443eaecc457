/* Creating a link, and the calls that only read or set its state. */
#include "hil/link/internal.h"

#include <stdio.h>

#include <string.h>

#include "calibration/shifter.h"
#include "dsp/frame/ofdm.h"

#define FFT_STEP 32 /* samples */

/* Random phases make a wide beam whatever the array's errors are. */
static br_status make_random_beams(br_link_end *end, br_rng rng, br_arena *arena, br_error *err)
{
    const br_array_info *info = &end->rows.array->info;
    const size_t width = end->rows.width;
    br_cf *weights = BR_NEW(arena, br_cf, width);
    br_shifter *shifter;
    if (br_arena_check(arena, err) ||
        br_shifter_create_nominal(width, info->states, info->nominal, &shifter, err))
        return err->status;
    for (size_t beam = 0; beam < BR_TIMING_SLOTS; beam++) {
        for (size_t i = 0; i < width; i++)
            weights[i] = br_phasor(2 * BR_PI * br_rng_uniform(&rng));
        br_shifter_nearest(shifter, weights, end->wide + beam * width);
    }
    br_shifter_destroy(shifter);
    return BR_OK;
}

/* Stored beams are narrow. Irrational strides spread any number of them, and of their pairs. */
static void spread_stored_beams(br_link_end *end, double stride)
{
    for (size_t beam = 0; beam < BR_TIMING_SLOTS; beam++)
        end->wide[beam] = (br_code)(fmod(0.5 + (double)beam * stride, 1) * (double)end->rows.count);
}

/* The least FFT that is allowed and has so many samples. */
static size_t fft_for(size_t samples)
{
    return (samples + FFT_STEP - 1) / FFT_STEP * FFT_STEP;
}

/* `part` is how the keys begin: slot or payload. */
static br_status check_numerology(br_numerology shape, const char *part, br_error *err)
{
    if (shape.guard > shape.fft)
        return br_fail(err, BR_INPUT,
                       "link.%s_guard is %zu, longer than its FFT of %zu; raise link.%s_fft to %zu",
                       part, shape.guard, shape.fft, part, fft_for(shape.guard));
    if (shape.fft % FFT_STEP)
        return br_fail(err, BR_INPUT, "link.%s_fft is %zu, but must be a multiple of %d", part,
                       shape.fft, FFT_STEP);
    return BR_OK;
}

static br_status check_settling(const br_link *self, const br_array_info *array, br_end end,
                                br_error *err)
{
    const double rate = self->devices.radio->info.sample_rate;
    const br_numerology slot = self->config.sounding;
    br_numerology needed = slot;
    while (needed.guard <= BR_LONGEST_SLOT_FFT &&
           array->settling * rate > (double)(needed.guard - br_ofdm_early(needed)))
        needed.guard++;
    if (needed.guard == slot.guard)
        return BR_OK;
    char advice[96] = "no link.slot_guard is long enough, so lower the sample rate";
    if (needed.guard <= BR_LONGEST_SLOT_FFT)
        snprintf(advice, sizeof advice, "set link.slot_guard to %zu and link.slot_fft to %zu",
                 needed.guard, br_max_size(slot.fft, fft_for(needed.guard)));
    return br_fail(err, BR_INPUT,
                   "the %s array (%s) takes %g s to settle, too long for a guard of %zu samples at "
                   "%g MS/s; %s",
                   br_end_names[end], array->model, array->settling, slot.guard, rate / 1e6,
                   advice);
}

static br_status set_up_end(br_link *self, br_end which, br_error *err)
{
    br_array *array = self->devices.arrays[which];
    br_link_end *end = &self->ends[which];
    if (!array)
        return BR_OK;
    br_beam_memory_init(&end->rows, array, &self->arena);
    end->wide = BR_NEW(&self->arena, br_code, BR_TIMING_SLOTS * end->rows.width);
    end->reference = BR_NEW(&self->arena, br_code, end->rows.width);
    if (br_arena_check(&self->arena, err))
        return err->status;

    if (array->info.max_steps && check_settling(self, &array->info, which, err))
        return err->status;
    self->array_steps = br_min_size(self->array_steps, br_max_size(array->info.max_steps, 1));
    if (array->info.index_only) {
        spread_stored_beams(end, which == BR_TX ? 0.618034 : 0.414214);
        return BR_OK;
    }
    self->max_probes = br_min_size(self->max_probes, end->rows.count);
    return make_random_beams(end, br_rng_fork(br_rng_stream(0, "sync beams"), which), &self->arena,
                             err);
}

void br_link_set_lead_in(br_link *link, double samples)
{
    const br_radio_info *radio = &link->devices.radio->info;
    link->lead_in = (size_t)lround(br_clamp(samples, 0, link->config.lead_in * radio->sample_rate));
    const size_t slots = (radio->max_burst - link->lead_in - BR_BURST_TAIL) /
                         br_symbol_length(link->config.sounding);
    link->max_steps =
        br_min_size(link->array_steps, br_min_size(slots, BR_BURST_SLOTS) - BR_SILENT_SLOTS);
}

static br_status set_up_buffers(br_link *self, br_error *err)
{
    const br_link_config *config = &self->config;
    const br_radio_info *radio = &self->devices.radio->info;
    const size_t slot = br_symbol_length(config->sounding);
    size_t training, data, bits;
    br_known_symbols_samples(self->training, &training);
    br_modem_samples(self->modem, 0, &data, &bits);
    const size_t needed = br_max_size(br_max_size(training, data), 8 * slot) + BR_BURST_TAIL;
    const size_t lead_in = (size_t)lround(config->lead_in * radio->sample_rate);
    if (lead_in + needed > radio->max_burst)
        return br_fail(err, BR_INPUT,
                       "a payload of %zu samples, with a link.lead_in of %zu, is past the %s's "
                       "longest burst, %zu",
                       needed, lead_in, radio->model, radio->max_burst);
    br_link_set_lead_in(self, (double)lead_in);

    const size_t longest = br_max_size(needed, BR_BURST_SLOTS * slot + BR_BURST_TAIL);
    self->rx_size =
        longest + 2 * (BR_SEARCH_MARGIN + (size_t)radio->time_offset + (size_t)radio->alignment);
    self->tx = BR_NEW(&self->arena, br_cf, lead_in + longest);
    self->rx = BR_NEW(&self->arena, br_cf, self->rx_size);
    if (br_arena_check(&self->arena, err))
        return err->status;
    self->tx += lead_in;
    return BR_OK;
}

static br_status set_up(br_link *self, br_error *err)
{
    const br_link_config *config = &self->config;
    const br_radio_info *radio = &self->devices.radio->info;
    if (config->reference_boost_db > 10 || config->probes_per_reference == 0)
        return br_fail(err, BR_INPUT,
                       "references may be at most 10 dB stronger, and need a probe between them");
    self->array_steps = self->max_probes = BR_BURST_SLOTS;
    self->requested_gain_db = NAN;
    self->follows_clocks = true;
    self->added_noise = br_rng_stream(config->seed, "added noise");
    if (check_numerology(config->sounding, "slot", err) ||
        check_numerology(config->payload, "payload", err) ||
        br_level_init(&self->level, config, radio, err) ||
        br_watch_init(&self->watch, &self->arena, err) ||
        br_slots_create(config->sounding, &self->slots, err))
        return err->status;
    if (config->random_pilots)
        br_slots_randomise(self->slots);
    if (br_timing_create(self->slots, config->sounding, &self->timing, err) ||
        br_prefixes_create(config->sounding, &self->slot_prefixes, err) ||
        br_prefixes_create(config->payload, &self->payload_prefixes, err) ||
        br_ofdm_init(&self->slot_symbols, config->sounding, &self->arena, err) ||
        br_ofdm_init(&self->payload_symbols, config->payload, &self->arena, err) ||
        br_known_symbols_create(config->payload, config->training_symbols, &self->training, err) ||
        br_modem_create(config->payload, config->data_symbols, &self->modem, err) ||
        set_up_end(self, BR_TX, err) || set_up_end(self, BR_RX, err) || set_up_buffers(self, err))
        return err->status;
    if (br_link_prepare_chains(self, err) || br_link_prepare_leak(self, err) ||
        br_link_prepare_direct(self, err) || br_link_prepare_beam_check(self, err))
        return err->status;
    return br_link_prepare_start(self, err);
}

br_status br_link_create(const br_link_config *config, const br_devices *devices, br_link **out,
                         br_error *err)
{
    br_link *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    self->devices = *devices;
    if (set_up(self, err)) {
        br_link_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_link_destroy(br_link *link)
{
    if (!link)
        return;
    br_detector_destroy(link->detector);
    br_known_symbols_destroy(link->leak_probe);
    br_modem_destroy(link->modem);
    br_known_symbols_destroy(link->training);
    br_ofdm_release(&link->payload_symbols);
    br_ofdm_release(&link->slot_symbols);
    br_prefixes_destroy(link->payload_prefixes);
    br_prefixes_destroy(link->slot_prefixes);
    br_timing_destroy(link->timing);
    br_slots_destroy(link->slots);
    br_watch_release(&link->watch);
    br_arena_free(&link->waveforms.arena);
    br_arena_free(&link->arena);
}

const br_link_state *br_link_measured(const br_link *link)
{
    return &link->state;
}

const br_link_config *br_link_configuration(const br_link *link)
{
    return &link->config;
}

const br_devices *br_link_devices(const br_link *link)
{
    return &link->devices;
}

unsigned br_link_watched(br_link *link)
{
    return br_watch_faults(&link->watch);
}

bool br_link_coherent(const br_link *link)
{
    return link->max_steps >= 2 && link->max_probes >= 2;
}

void br_link_correct_level(br_link *link, double gain)
{
    link->level.path_db += br_db(gain);
}

double br_link_path_db(const br_link *link)
{
    return link->level.path_db;
}

double br_link_pnr_at(const br_link *link, double drive_db)
{
    return drive_db + link->level.path_db +
           br_db((double)br_subcarriers(link->config.sounding) / link->level.noise);
}

void br_link_hold_gains(br_link *link, double tx_gain_db)
{
    br_gain_range *gains = &link->level.gains;
    gains->min = gains->max = link->level.preferred_db =
        br_clamp(tx_gain_db, gains->min, gains->max);
    link->config.rx_gain_db = link->state.rx_gain_db;
}

double br_link_highest_snr(const br_link *link)
{
    return br_level_highest(&link->level);
}

double br_link_weakest_peak(const br_link *link)
{
    return br_level_weakest_peak(&link->level);
}

void br_link_set_reference(br_link *link, const br_beam_codes *beam)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (link->devices.arrays[end])
            memcpy(link->ends[end].reference, beam->codes[end],
                   link->ends[end].rows.width * sizeof(br_code));
}

br_beam_codes br_link_beam(const br_link *link, const br_beam_codes *beams, size_t index)
{
    br_beam_codes beam = {.count = 1};
    for (br_end end = 0; end < BR_ENDS; end++)
        if (link->devices.arrays[end])
            beam.codes[end] = beams->codes[end] + index * link->ends[end].rows.width;
    return beam;
}

void br_link_assign(br_link *link, size_t slot, const br_beam_codes *beams, size_t index)
{
    const br_beam_codes beam = br_link_beam(link, beams, index);
    for (br_end end = 0; end < BR_ENDS; end++)
        link->ends[end].beams[slot] = beam.codes[end];
}

br_beam_codes br_link_wide_beams(const br_link *link)
{
    return (br_beam_codes){BR_TIMING_SLOTS, {link->ends[BR_TX].wide, link->ends[BR_RX].wide}};
}

br_beam_codes br_link_reference(const br_link *link)
{
    return (br_beam_codes){1, {link->ends[BR_TX].reference, link->ends[BR_RX].reference}};
}
