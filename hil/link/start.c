/* Starting a link: measure the noise, raise the preamble's power until it is detected, then measure
 * delay, CFO, clock drift and IQ imbalance. */
#include "hil/link/internal.h"

#include <string.h>

#include "base/stats.h"
#include "base/vector.h"

#define FAINT_MATCH 0.22 /* noise alone gives 0.04 rms, and stays under this for hours */
#define CLEAR_MATCH 0.7  /* about 0 dB of SNR */
#define STEADY_MATCH 0.4 /* an oscillator that has lost its lock gives less */
#define LOUD_RISE 4.0    /* of power over the noise, at which a preamble would be found */
#define CALL_STEP_DB 8.0
#define SILENT_CAPTURES 8 /* their samples show an image down to -45 dB */
#define LISTEN_SAMPLES 32768
#define NOISE_PARTS 16 /* of each */
#define INTERFERED 1.5 /* times the median noise, in one part */
#define START_PNR_DB 20.0
#define IMAGE_SNR_DB 20.0
#define IMAGE_ROUNDS 4
#define LOUDEST_DBFS (-15.0) /* rms of a payload whose peaks stay clear of full scale */
#define MOST_HEADROOM_DB 7.0 /* more sinks the noise into the converter's steps */
#define SKEW_SPAN 0.02       /* s */
#define SKEW_SYNCS 16
#define MOST_SKEW 150e-6
#define LEAST_HOP 4.0 /* samples */
#define SEARCH_SNR_DB 20.0
#define SEARCH_BEAMS 8

/* What was estimated from a detected preamble. */
typedef struct {
    double match;
    double delay;  /* samples */
    double offset; /* Hz */
    double gain;   /* received power over the expected */
    double rise;   /* of the loudest burst over the noise, whether detected or not */
} preamble_estimate;

br_status br_link_prepare_start(br_link *link, br_error *err)
{
    const br_radio_info *radio = &link->devices.radio->info;
    br_known_symbols *source;
    if (br_known_symbols_create((br_numerology){BR_PREAMBLE_PERIOD, BR_PREAMBLE_PERIOD}, 2, &source,
                                err))
        return err->status;
    /* A symbol with a guard as long as itself: one period, twice. */
    size_t count;
    memcpy(link->preamble, br_known_symbols_samples(source, &count), sizeof link->preamble);
    br_known_symbols_destroy(source);
    const double max_offset = link->config.max_offset_ppm * 1e-6 * radio->carrier;
    const br_detector_config config = {link->preamble, BR_COUNT(link->preamble), BR_PREAMBLE_PERIOD,
                                       fmin(max_offset / radio->sample_rate, 0.3), FAINT_MATCH};
    return br_detector_create(&config, &link->detector, err);
}

br_status br_link_freeze_receive_gain(br_link *link, br_error *err)
{
    br_radio *radio = link->devices.radio;
    const br_gain_range *range = &radio->info.gain[BR_RX];
    const double wanted = link->config.rx_gain_db;
    if (range->max <= range->min)
        return BR_OK;
    if (wanted < range->min || wanted > range->max)
        return br_fail(err, BR_INPUT, "a receive gain of %g dB is outside the %s's %g to %g dB",
                       wanted, radio->info.model, range->min, range->max);
    return radio->ops->set_gain(radio, BR_RX,
                                isnan(wanted) ? (range->min + range->max) / 2 : wanted,
                                &link->state.rx_gain_db, err);
}

br_status br_link_capture_silence(br_link *link, size_t count, unsigned *faults, br_error *err)
{
    br_radio *radio = link->devices.radio;
    br_ticks at;
    if (radio->ops->now(radio, &at, err))
        return err->status;
    at +=
        llround(fmax(br_link_delay_at(link, at), 0)); /* the receiver's clock may have run ahead */
    at += radio->info.lead + radio->info.time_offset + radio->info.alignment;
    if (radio->ops->listen(radio, at - at % radio->info.alignment, count, err))
        return err->status;
    return br_link_receive(link, count, faults, err);
}

/* Bursts of interference would raise a mean, so the parts that they fill are left out. */
static void take_noise(br_link *self, float *parts, size_t count, size_t slots)
{
    const double most = INTERFERED * br_median(parts, count);
    br_tally clear = {0};
    for (size_t i = 0; i < count; i++)
        if (parts[i] <= most)
            br_tally_add(&clear, parts[i]);
    if (clear.count < count)
        self->wary = BR_WARY_FRAMES;
    br_level_update_noise(&self->level, clear.mean, slots * NOISE_PARTS);
}

/* Measures DC, noise and the receiver's image with the transmitter silent. */
static br_status measure_silence(br_link *self, br_usage *usage, br_error *err)
{
    const size_t count = br_min_size(LISTEN_SAMPLES, self->rx_size);
    const size_t slot = br_symbol_length(self->config.sounding);
    const size_t slots = br_max_size(count / slot / NOISE_PARTS, 1);
    float parts[SILENT_CAPTURES * NOISE_PARTS];
    size_t heard = 0;
    br_image_evidence image = {0};
    unsigned spoiled = 0;
    self->level.noise = self->level.noise_slots = 0;
    if (br_link_measure_chains(self, SILENT_CAPTURES, count, err))
        return err->status;
    for (size_t i = 0; i < SILENT_CAPTURES; i++) {
        unsigned faults = 0;
        if (br_link_capture_silence(self, count, &faults, err))
            return err->status;
        spoiled |= faults;
        if (faults)
            continue;
        self->state.dc = br_mean(self->rx, count);
        br_correct(&(br_front_end){.dc = self->state.dc}, self->rx, count);
        br_image_from_noise(&image, self->rx, count);
        for (size_t part = 0; part < br_min_size(NOISE_PARTS, count / slot); part++)
            parts[heard++] =
                (float)br_slots_noise(self->slots, self->rx + part * slots * slot, slots);
    }
    if (heard)
        take_noise(self, parts, heard, slots);
    if (!(self->level.noise > 0)) {
        usage->faults |= spoiled;
        return br_fail(err, BR_DEVICE, "the receiver gives no noise to set a level against: %s",
                       spoiled ? br_fault_advice((unsigned)__builtin_ctz(spoiled))
                               : "its samples are constant; raise the receive gain");
    }
    self->state.image[BR_RX] = br_image_estimate(&image);
    self->state.noise_dbfs = br_db(self->level.noise);
    return BR_OK;
}

/* Unless the user has set the receive gain, lowers it if a payload would clip at full array gain.
 */
static br_status make_headroom(br_link *self, br_usage *usage, br_error *err)
{
    const br_gain_range *range = &self->devices.radio->info.gain[BR_RX];
    double excess_db = self->state.noise_dbfs + self->config.payload_snr_db - LOUDEST_DBFS;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (self->devices.arrays[end])
            excess_db += br_db((double)br_elements(self->devices.arrays[end]->info.geometry));
    if (!isnan(self->config.rx_gain_db) || range->max <= range->min || !(excess_db > 0))
        return BR_OK;
    self->config.rx_gain_db =
        fmax(self->state.rx_gain_db - fmin(excess_db, MOST_HEADROOM_DB), range->min);
    return br_link_freeze_receive_gain(self, err) ? err->status : measure_silence(self, usage, err);
}

/* Sends the preamble through some sync beams, and keeps the best detection. */
static br_status send_preamble(br_link *self, double snr_db, size_t beams, preamble_estimate *best,
                               br_usage *usage, br_error *err)
{
    const br_beam_codes wide = br_link_wide_beams(self);
    const size_t length = BR_COUNT(self->preamble);
    for (size_t i = 0; i < beams && best->match < CLEAR_MATCH; i++) {
        const br_beam_codes beam = br_link_beam(self, &wide, i);
        br_burst burst = {.samples = length,
                          .margin =
                              BR_SEARCH_MARGIN + (size_t)self->devices.radio->info.time_offset};
        br_detection found;
        if (br_link_send(self, &beam, snr_db, self->preamble, &burst, usage, err))
            return err->status;
        const br_cf *capture = burst.arrived - burst.margin;
        best->rise =
            fmax(best->rise, br_energy(burst.arrived, length) / (double)length / burst.noise);
        if (!br_detector_find(self->detector, capture, length + 2 * burst.margin, &found) ||
            found.match <= best->match)
            continue;
        const double power = br_energy(capture + found.sample, length) / (double)length;
        *best = (preamble_estimate){
            .match = found.match,
            .delay = (double)found.sample - (double)burst.margin,
            .offset = found.offset * self->devices.radio->info.sample_rate,
            .gain = power * pow(found.match / burst.drive.received, 2),
            .rise = best->rise,
        };
    }
    return BR_OK;
}

br_status br_link_search_offset(br_link *link, br_tally *changes, br_usage *usage, br_error *err)
{
    preamble_estimate best = {0};
    br_usage own = *usage;
    if (send_preamble(link, SEARCH_SNR_DB, SEARCH_BEAMS, &best, &own, err))
        return err->status;
    usage->bursts = own.bursts;
    usage->last = own.last;
    if (best.match > STEADY_MATCH)
        br_tally_add(changes, best.offset);
    return BR_OK;
}

/* A vector modulator's corners have twice the power of its circle. */
static double most_array_gain_db(const br_link *self)
{
    double gain = 1;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_array *array = self->devices.arrays[end];
        if (array)
            gain *= (double)br_elements(array->info.geometry) * (1 + array->info.vector_modulator);
    }
    return br_db(gain);
}

static br_status find_signal(br_link *self, br_usage *usage, br_error *err)
{
    br_level *level = &self->level;
    const br_level_mode mode = level->mode;
    const double lowest = br_level_lowest(level), highest = br_level_highest(level);
    preamble_estimate best = {0};
    br_status status = BR_OK;
    level->mode = BR_LEVEL_AUTO; /* the path is unknown, so no SNR can be promised yet */
    for (int step = 0; !status && best.match < CLEAR_MATCH; step++) {
        const double snr_db = fmin(lowest + step * CALL_STEP_DB, highest);
        status = send_preamble(self, snr_db, snr_db < highest ? 4 : BR_TIMING_SLOTS / 2, &best,
                               usage, err);
        if (snr_db >= highest)
            break;
    }
    level->mode = mode;
    if (status)
        return status;
    if (best.match == 0 && best.rise > LOUD_RISE)
        return br_fail(
            err, BR_DEVICE,
            "a signal arrives %.0f dB over the noise, but no preamble is found in it. The "
            "two carriers may be further apart than link.max_offset, %g ppm; `beamrig "
            "doctor` measures that",
            br_db(best.rise), self->config.max_offset_ppm);
    if (best.match == 0)
        return br_fail(
            err, BR_DEVICE,
            "nothing is heard at the highest transmit gain allowed, %g dB. Check cables, "
            "frequencies and the arrays' power; `beamrig doctor` goes through them",
            level->gains.max);
    self->state.delay += best.delay;
    self->state.carrier_offset += best.offset;
    br_link_correct_level(self, best.gain);
    level->array_gain_db = most_array_gain_db(self);
    return BR_OK;
}

static br_status sync_and_level(br_link *self, br_usage *usage, br_error *err)
{
    unsigned faults = 0;
    for (int attempt = 0; attempt < BR_START_ATTEMPTS; attempt++) {
        double gain = 1;
        usage->faults = 0;
        if (br_link_find_timing(self, START_PNR_DB, &gain, usage, err))
            return err->status;
        br_link_correct_level(self, gain);
        faults = usage->faults;
        if (!faults)
            return BR_OK;
    }
    const unsigned kind = (unsigned)__builtin_ctz(faults);
    return br_fail(err, BR_DEVICE, "the signal is heard, but sync keeps failing (%s): %s",
                   br_fault_name(kind), br_fault_advice(kind));
}

/* A delay that moves faster than any clock drifts has hopped to another peak, as it does while the
 * arrays' steps are still out of place. */
static double drift_in(double moved, br_ticks span)
{
    return fabs(moved) > LEAST_HOP + MOST_SKEW * (double)span ? 0 : moved;
}

/* Between free-running clocks the delay drifts. Syncs some time apart show how fast. On a slow bus
 * the drift also smears each sync, so longer rounds then refine the figure. */
static br_status measure_skew(br_link *self, br_usage *usage, br_error *err)
{
    const double least_span = SKEW_SPAN * self->devices.radio->info.sample_rate;
    br_link_renew_epoch(self, usage->last);
    for (size_t least_syncs = 1; least_syncs <= SKEW_SYNCS; least_syncs *= 4) {
        if (sync_and_level(self, usage, err)) /* so that both measurements have the same lag */
            return err->status;
        const br_ticks start = usage->last;
        double slipped = 0;
        size_t syncs = 0;
        for (; syncs < least_syncs || (double)(usage->last - start) < least_span; syncs++) {
            const double delay = self->state.delay;
            const br_ticks before = usage->last;
            if (sync_and_level(self, usage, err))
                return err->status;
            slipped += drift_in(self->state.delay - delay, usage->last - before);
        }
        const double drift = slipped / (double)(usage->last - start);
        br_link_renew_epoch(self, usage->last);
        self->skew += drift;
        if (syncs >= SKEW_SYNCS)
            break;
    }
    return BR_OK;
}

/* True if the known symbols just received have far less SINR than their power should give. */
static bool is_garbled(br_link *self, const br_burst *burst)
{
    const br_numerology shape = self->config.sounding;
    const double power = br_energy(burst->arrived, burst->samples) / (double)burst->samples;
    const double snr = power / burst->noise - (double)shape.fft / (double)br_subcarriers(shape);
    return br_falls_short(br_known_symbols_rough_rate(self->training, 0), log2(1 + fmax(snr, 0)));
}

/* Known symbols through the reference beam show the transmitter's image. */
static br_status sound_image(br_link *self, br_image_evidence *image, br_usage *usage,
                             br_error *err)
{
    const br_beam_codes reference = br_link_reference(self);
    self->state.garbled = false;
    for (int i = 0; i < 2; i++) {
        br_burst burst = {0};
        const br_cf *samples = br_known_symbols_samples(self->training, &burst.samples);
        if (br_link_send(self, &reference, IMAGE_SNR_DB, samples, &burst, usage, err))
            return err->status;
        br_link_align_payload(self, &burst, usage);
        self->state.garbled |= (burst.faults & BR_FAULT_CARRIER_JUMP) != 0;
        if (burst.faults)
            continue;
        br_known_symbols_read(self->training, burst.arrived);
        self->state.garbled |= is_garbled(self, &burst);
        br_known_symbols_image(self->training, image);
    }
    return BR_OK;
}

/* Imbalance and skew bias each other's estimates, so a further round measures what is left. */
static br_status measure_transmitter(br_link *self, br_usage *usage, br_error *err)
{
    double skew = INFINITY;
    for (int round = 0; round < IMAGE_ROUNDS && skew != 0; round++) {
        br_image_evidence image = {0};
        if (sound_image(self, &image, usage, err))
            return err->status;
        skew = br_iq_skew_estimate(&image);
        self->state.image[BR_TX] += br_image_estimate(&image);
        self->state.iq_skew = br_clamp(self->state.iq_skew + skew, -1, 1);
    }
    return BR_OK;
}

static br_status find_delay(br_link *self, br_usage *usage, br_error *err)
{
    if (sync_and_level(self, usage, err))
        return err->status;
    return self->devices.radio->info.time_offset ? measure_skew(self, usage, err) : BR_OK;
}

/* The syncs so far were made with steps that may have been out of place. */
static br_status place_steps(br_link *self, br_usage *usage, br_error *err)
{
    const double *delay = self->state.step_delay, set = self->config.step_delay;
    if (br_link_measure_step_delay(self, usage, err))
        return err->status;
    return delay[BR_TX] == set && delay[BR_RX] == set ? BR_OK : find_delay(self, usage, err);
}

/* Searches around this carrier offset. */
static br_status acquire(br_link *self, double offset, br_usage *usage, br_error *err)
{
    self->state.carrier_offset = offset;
    return find_signal(self, usage, err) ? err->status : find_delay(self, usage, err);
}

/* What is heard first may be the radio's own leak, so the search is repeated without that. With too
 * small an offset to measure one, the leak of `before` is kept; any other adds to the air's signal
 * as a direct path does. */
static br_status acquire_past_leak(br_link *self, const br_link_state *before, br_usage *usage,
                                   br_error *err)
{
    const double offset = self->state.carrier_offset;
    /* A leak as strong as the air's signal would look like a carrier that jumps to and fro. */
    self->holds_carrier = true;
    const br_status heard = acquire(self, offset, usage, err);
    self->holds_carrier = false;
    if (heard || br_link_find_leak(self, usage, err))
        return err->status;
    const bool found = br_leak_power(&self->state.leak) > 0,
               known = br_leak_power(&before->leak) > 0;
    const bool dominant = !br_link_tells_leak_apart(self);
    if (found && acquire(self, offset, usage, err))
        return dominant ? br_error_prefix(err, "the link does not depend on the beam, as the radio "
                                               "hears its own leak; without that")
                        : err->status;
    self->leak_unsought = !br_link_tells_leak_apart(self) && !known;
    if (br_link_tells_leak_apart(self) || !(found || known))
        return BR_OK;
    br_link_take_leak(self, before);
    return acquire(self, offset, usage, err);
}

static br_status start_once(br_link *link, br_usage *usage, br_error *err)
{
    /* Free-running clocks drift out of any search window, so the search centres on the delay that
     * their last drift predicts.
     */
    const bool free_clocks = link->devices.radio->info.time_offset;
    const double delay = free_clocks ? link->state.delay : 0, skew = link->skew;
    const br_ticks epoch = link->epoch;
    /* So does the search for the carrier, which jumps may have taken past link.max_offset. */
    const double offset = link->state.garbled ? 0 : link->state.carrier_offset;
    const br_link_state before = link->state;
    link->state = (br_link_state){.delay = delay,
                                  .carrier_offset = offset,
                                  .tx_gain_db = link->state.tx_gain_db,
                                  .step_delay = {link->config.step_delay, link->config.step_delay}};
    link->unfollowed = link->state;
    if (br_link_freeze_receive_gain(link, err) || measure_silence(link, usage, err) ||
        make_headroom(link, usage, err) || acquire_past_leak(link, &before, usage, err) ||
        place_steps(link, usage, err) || measure_transmitter(link, usage, err) ||
        br_link_check_beams(link, err) || br_link_find_direct(link, err) ||
        br_link_find_parts(link, err)) {
        link->state.delay = delay;
        link->state.carrier_offset = 0;
        br_link_take_leak(link, &before);
        link->skew = skew;
        link->epoch = epoch;
        return err->status;
    }
    return BR_OK;
}

br_status br_link_start(br_link *link, br_usage *usage, br_error *err)
{
    const br_usage before = *usage;
    link->started = false;
    for (int attempt = 0; attempt < BR_START_ATTEMPTS; attempt++) {
        const size_t jumps = link->jumps;
        bool drifted;
        if (start_once(link, usage, err) || br_link_needs_start(link, &drifted, err))
            return err->status;
        if (link->jumps == jumps && !drifted) /* a jump spoils what is being measured */
            break;
    }
    link->started = true;
    /* The start's own tones and uncorrected symbols look like interference. */
    br_link_watched(link);
    link->watch.ever_interfered = false;
    /* Each step has handled its own faults, and none had to reach a set SNR. */
    usage->faults = before.faults;
    usage->shortfall_db = before.shortfall_db;
    return BR_OK;
}
