/* One burst: steer, send, capture, correct. Everything that the link does goes through here. */
#include "hil/link/internal.h"

#include <string.h>

#include "base/clock.h"
#include "base/vector.h"
#include "dsp/frame/ofdm.h"

#define DC_MEMORY 8      /* bursts */
#define MOST_REPEATS 4   /* of a burst that interference spoils */
#define LEAD_GROWTH 1.25 /* after a late burst */
#define LEAD_DECAY 0.999 /* after one on time, so that about one in 200 is late at the most */
#define LOUD_SILENCE 1.6 /* times the noise; two silent slots are within a tenth of it, rms */

static br_status set_gain(br_link *self, double gain_db, br_error *err)
{
    br_radio *radio = self->devices.radio;
    const br_gain_range *range = &radio->info.gain[BR_TX];
    if (gain_db == self->requested_gain_db || range->max <= range->min)
        return BR_OK;
    if (radio->ops->set_gain(radio, BR_TX, gain_db, &self->state.tx_gain_db, err))
        return err->status;
    if (self->state.tx_gain_db > self->config.max_tx_gain_db + 1e-6)
        return br_fail(err, BR_DEVICE, "the %s took a transmit gain of %g dB, past the limit of %g",
                       radio->info.model, self->state.tx_gain_db, self->config.max_tx_gain_db);
    self->requested_gain_db = gain_db;
    return BR_OK;
}

static br_ticks round_down(br_ticks time, br_ticks alignment)
{
    return time - (time % alignment + alignment) % alignment;
}

br_front_end br_link_front_end(const br_link *link)
{
    const br_link_state *state = &link->state;
    return (br_front_end){state->dc, state->image[BR_RX],
                          state->carrier_offset / link->devices.radio->info.sample_rate};
}

void br_link_set_layout(br_link *link, br_slot_layout layout, const br_burst *burst)
{
    /* Raw samples are not retimed, so their filters aim at the delay of the burst's middle. */
    const double drift = burst->raw ? br_link_drift(link, burst->samples) / 2 : 0;
    const br_slot_aim aim = {burst->lag + drift, (float)(1 / burst->drive.received),
                             burst->raw ? br_link_front_end(link) : (br_front_end){0}};
    br_slots_aim(link->slots, layout, &aim);
}

/* Only a user's waveform, which has its own starts, may be too long for the radio's buffers. */
static br_status queue(br_link *self, const br_burst *burst, br_ticks at, br_error *err)
{
    br_radio *radio = self->devices.radio;
    const size_t count = self->lead_in + burst->samples + BR_BURST_TAIL;
    const br_cf *samples[] = {self->tx - self->lead_in};
    if (burst->starts && count > radio->info.max_burst)
        return radio->ops->stream(radio, at, samples, count, err);
    return radio->ops->send(radio, at, samples, count, err);
}

/* Sends and captures. Gives the samples captured, which start at link->rx. */
static br_status exchange(br_link *self, br_burst *burst, bool repeat, size_t *captured,
                          br_usage *usage, br_error *err)
{
    br_radio *radio = self->devices.radio;
    const br_ticks alignment = radio->info.alignment, margin = (br_ticks)burst->margin;
    br_ticks now;
    if (radio->ops->now(radio, &now, err))
        return err->status;
    const br_ticks ready =
        now + (repeat ? radio->info.lead : br_link_lead(self)) + radio->info.time_offset;
    const bool waits = burst->not_before && burst->not_before > ready; /* times can be negative */
    const br_ticks earliest = waits ? burst->not_before : ready;
    const br_ticks lead_in = (br_ticks)self->lead_in;
    const br_ticks ahead = margin > lead_in ? margin - lead_in : 0; /* that the capture may open */
    const br_ticks sent = round_down(earliest + ahead + 2 * alignment, alignment);
    const br_ticks start = sent + lead_in;
    const double delay = br_link_delay_at(self, start);
    const br_ticks arrival = start + llround(delay);
    const br_ticks opening = round_down(arrival - margin, alignment);
    *captured = (size_t)(arrival - opening + margin) + burst->samples;
    burst->arrived = self->rx + (arrival - opening);
    burst->lag = delay - round(delay);
    burst->booked = now;
    burst->start = start;
    burst->opening = opening;
    burst->captured = *captured;

    if (radio->ops->listen(radio, opening, *captured, err) || queue(self, burst, sent, err))
        return err->status;
    if (br_link_book_steps(self, burst, err) ||
        (radio->ops->flush && radio->ops->flush(radio, err)) ||
        br_link_await_arrays(self, burst, err)) {
        /* The burst is booked, and the radio takes no other until it has ended. */
        br_link_receive(self, *captured, &burst->faults, &(br_error){0});
        return err->status;
    }
    br_watch_read(&self->watch);
    if (burst->raw)
        br_link_set_layout(self, *burst->raw, burst);
    const bool leaks = br_link_predict_leak(self, burst);
    br_warm_up_run(burst->warm_up);
    if (br_link_receive(self, *captured, &burst->faults, err))
        return err->status;
    self->state.received_ns = br_clock_ns();
    if (!(br_link_peak(self, *captured) < BR_CLIPPING))
        burst->faults |= BR_FAULT_CLIPPED;
    if (leaks)
        br_add_scaled(self->rx, self->leaked, -1, *captured);
    if (usage->bursts++ == 0) {
        usage->first = sent;
        usage->turnaround = sent - self->state.sent_until;
    }
    usage->last = self->state.sent_until = start + (br_ticks)burst->samples;
    return BR_OK;
}

void br_link_add_noise(const br_link *link, br_rng *rng, br_cf *samples, size_t count,
                       double variance)
{
    const br_numerology shape = link->config.sounding;
    br_rng_add_noise(rng, samples, count,
                     (float)(variance * (double)shape.fft / (double)br_subcarriers(shape)));
}

static void correct(br_link *self, br_burst *burst, size_t captured)
{
    br_link_state *state = &self->state;
    const br_numerology shape = self->config.sounding;
    const bool heard_silence = burst->silent && !burst->faults;
    burst->loud_silence = false;
    if (heard_silence) {
        const size_t quiet = burst->silent * br_symbol_length(shape) - br_ofdm_early(shape);
        if (!self->separate_chains)
            state->dc += (br_mean(burst->arrived, quiet) - state->dc) / DC_MEMORY;
        br_link_follow_chains(self, burst, quiet, 1.0f / DC_MEMORY);
    }
    const br_front_end faults = br_link_front_end(self);
    if (!burst->raw)
        br_correct(&faults, self->rx, captured);

    if (heard_silence) {
        const double noise = br_slots_noise(self->slots, burst->arrived, burst->silent);
        burst->loud_silence = noise > LOUD_SILENCE * self->level.noise;
        br_level_update_noise(&self->level, noise, burst->silent);
        state->noise_dbfs = br_db(self->level.noise);
    }
    burst->noise = self->level.noise + burst->drive.added_noise;
    if (burst->drive.added_noise > 0)
        br_link_add_noise(self, &self->added_noise, self->rx, captured, burst->drive.added_noise);
}

/* Syncs and searches have a margin, and their symbols may lie anywhere. */
static void keep_for_watch(br_link *self, const br_burst *burst)
{
    const size_t slot = br_symbol_length(self->config.sounding), silence = burst->silent * slot;
    const bool slots = burst->samples == silence + burst->beams * slot;
    const double signal = burst->drive.received * burst->drive.received;
    if (burst->margin && slots && !burst->faults)
        self->watch.capture = (br_watched){.samples = self->rx,
                                           .count = burst->captured,
                                           .shape = self->config.sounding,
                                           .noise = burst->noise,
                                           .unaligned = true};
    if (!burst->margin && !burst->faults)
        self->watch.capture = (br_watched){
            .samples = burst->arrived + silence,
            .count = burst->samples - silence,
            .shape = slots ? self->config.sounding : self->config.payload,
            .group = burst->group,
            .front_end = burst->raw ? br_link_front_end(self) : (br_front_end){0},
            .noise = burst->noise,
            .signal = slots ? signal : 0,
        };
}

static void adapt_lead(br_link *self, bool late)
{
    if (self->short_lead > 0)
        self->short_lead =
            fmax((double)br_link_lead(self) * (late ? LEAD_GROWTH : LEAD_DECAY), self->least_lead);
}

static br_status send_once(br_link *self, br_burst *burst, br_usage *usage, br_error *err)
{
    size_t captured = 0;
    for (size_t sent = 0; sent <= self->devices.radio->info.repeats; sent++) {
        if (set_gain(self, burst->drive.gain_db, err) ||
            (!burst->steered && br_link_set_arrays(self, burst, sent > 0, err)) ||
            exchange(self, burst, sent > 0, &captured, usage, err))
            return err->status;
        adapt_lead(self, burst->faults & BR_FAULT_LATE);
        if (!(burst->faults & BR_FAULT_LATE))
            break;
    }
    if (!burst->bare) {
        correct(self, burst, captured);
        keep_for_watch(self, burst);
    }
    return BR_OK;
}

void br_link_heed_interference(br_link *link)
{
    link->wary = link->watch.ever_interfered ? BR_WARY_FRAMES : link->wary - (link->wary > 0);
    link->watch.ever_interfered = false;
}

void br_link_predistort(br_link *link, size_t samples)
{
    /* Predistorting for IQ imbalance is the same operation as correcting it afterwards. */
    if (link->state.image[BR_TX] != 0)
        br_correct(&(br_front_end){.image = link->state.image[BR_TX]}, link->tx, samples);
    if (link->state.iq_skew != 0)
        br_advance_q(link->state.iq_skew, link->tx, samples);
}

br_status br_link_burst(br_link *link, br_burst *burst, br_usage *usage, br_error *err)
{
    if (!burst->bare)
        br_link_predistort(link, burst->samples);
    memset(link->tx + burst->samples, 0, BR_BURST_TAIL * sizeof(br_cf));
    if (link->wary)
        burst->raw = NULL; /* the watch needs corrected samples */
    for (size_t repeats = link->wary ? MOST_REPEATS : 0;; repeats--) {
        const br_level level = link->level;
        if (send_once(link, burst, usage, err))
            return err->status;
        if (!repeats ||
            !(burst->loud_silence ||
              br_watch_is_spoiled(&link->watch, level.noise + burst->drive.added_noise)))
            break;
        link->watch.capture.samples = NULL;
        link->watch.ever_interfered = true;
        link->level = level;
        link->state.noise_dbfs = br_db(level.noise);
    }

    link->bursts_since_silence = burst->silent ? 0 : link->bursts_since_silence + 1;
    usage->faults |= burst->faults;
    usage->shortfall_db = fmax(usage->shortfall_db, burst->drive.shortfall_db);
    usage->noise_added |= burst->drive.added_noise > 0;
    return BR_OK;
}
