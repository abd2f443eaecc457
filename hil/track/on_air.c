#include "hil/track/on_air.h"

#include <string.h>

#include "base/owner.h"
#include "base/vector.h"
#include "dsp/estimate/pair.h"
#include "dsp/estimate/rate.h"
#include "hil/sounders/live.h"
#include "hil/track/bound.h"
#include "hil/track/recorded.h"

#define LEVEL_ATTEMPTS 5
#define PROBE_ATTEMPTS 3
#define LONG_SOUNDING 16  /* probes, which show what each one adds */
#define DELAY_WEIGHT 0.05 /* of a probe's delay against its airtime; the beam ages meanwhile */
#define USUAL_PROBES 16   /* in an update */

static br_track_air *air_of(br_sounder *sounder)
{
    return BR_OWNER(br_track_air, sounder, sounder);
}

static br_survey *survey_of(const br_track_air *self)
{
    return self->config.rig->model->survey;
}

static double tick_ns(const br_track_air *self)
{
    return 1e9 / br_link_devices(self->fixed.link)->radio->info.sample_rate;
}

static br_ns length_of(const br_track_air *self, br_ticks ticks)
{
    return llround((double)ticks * tick_ns(self));
}

static br_ns time_of(const br_track_air *self, br_ticks ticks)
{
    return length_of(self, ticks - self->origin);
}

static br_ns last_burst_end(const br_track_air *self)
{
    return time_of(self, br_link_measured(self->fixed.link)->sent_until);
}

/* The state that the last payload showed, with the bound of this time. */
static void set_state(br_track_air *self, br_ns time, bool faulty)
{
    const double snr = self->tracked.link.snr;
    const br_reception *heard = &self->reception;
    const size_t *stored = self->model.steering->array_setup.stored_beams;
    br_track_state *state = &self->tally.state;
    *state = (br_track_state){.gain = heard->gain / self->shifters_gain,
                              .snr = exp2(heard->rate) - 1,
                              .beam_snr = snr * heard->gain / self->shifters_gain,
                              .rate = heard->rate,
                              .steps = {NAN, NAN, heard->clean_rate},
                              .faulty = faulty};
    if (!self->config.samples) {
        state->bound_snr = fmax(snr * self->surveyed_gain, state->beam_snr);
        state->bound_rate = br_rate(1, state->bound_snr);
        return;
    }
    const br_channel_sample *sample =
        br_channel_sample_at(self->config.samples, time > 0 ? time : 0);
    const double snrs[] = {
        [BR_TRACK_CHOSEN] = snr, [BR_TRACK_QUANTISED] = snr / self->shifters_gain};
    state->bound_snr = sample->bound_snr;
    state->bound_rate = sample->bound_rate;
    for (br_track_step step = 0; step < BR_TRACK_RECEIVED && !stored[BR_TX] && !stored[BR_RX];
         step++) {
        br_cf *const *weights = self->weights[step];
        const br_cf value = br_pair_value(sample->channel, self->config.samples->elements,
                                          weights[BR_TX], weights[BR_RX]);
        state->steps[step] = br_rate(br_power(value), snrs[step]);
    }
}

/* The beam that was last chosen takes effect at the tally's time. */
static void use_beam(br_track_air *self)
{
    br_steering *steering = self->model.steering;
    const br_beams *beam = &self->chosen.beam;
    if (!self->changed)
        return;
    self->changed = false;
    br_track_note_beam(&self->tally, &steering->array_setup, beam);
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (!steering->ends[end].width || steering->array_setup.stored_beams[end])
            continue;
        br_track_beam_weights(&steering->array_setup, beam, end,
                              self->weights[BR_TRACK_CHOSEN][end]);
        br_shifter_weights(steering->ends[end].shifter, self->codes[end],
                           self->weights[BR_TRACK_QUANTISED][end]);
    }
}

/* A payload stands for the time since the arrays were set for it, and for that until the next. */
static void score(br_track_air *self, const br_fixed_burst *burst)
{
    br_track_tally *tally = &self->tally;
    const br_ns probed = time_of(self, burst->probed);
    br_track_hold(tally, time_of(self, burst->steered), false);
    if (burst->has_payload)
        use_beam(self);
    if (burst->has_payload && !burst->faults)
        self->reception = burst->reception;
    set_state(self, probed, burst->faults);
    br_track_hold(tally, time_of(self, burst->start), false);
    if (burst->sent)
        br_track_count_probes(tally, burst->sent, probed > tally->now ? probed - tally->now : 0);
    br_track_hold(tally, probed, true);
    br_track_hold(tally, time_of(self, burst->end), false);
    self->tracked.link.now_s = br_seconds_of(tally->now);
    self->faults |= burst->faults;
    self->bursts++;
}

static br_status send_at(br_track_air *self, br_ns time, br_fixed_burst *burst, br_error *err)
{
    burst->beam = &self->beam;
    burst->same_beam = !self->changed;
    burst->not_before = self->origin + llround((double)time / tick_ns(self));
    if (br_fixed_link_send(&self->fixed, burst, err))
        return err->status;
    score(self, burst);
    return BR_OK;
}

static br_status send_payload(br_track_air *self, br_ns time, br_error *err)
{
    if (br_track_air_announce(self, BR_STEP_PAYLOAD, self->fixed.snr_db, &self->beam, err))
        return err->status;
    return send_at(self, time, &(br_fixed_burst){0}, err);
}

/* A survey is no part of any method, so its time is not scored. */
static br_status survey(br_track_air *self, br_error *err)
{
    br_track_tally *tally = &self->tally;
    const br_ns start = tally->now;
    const bool faulty = tally->state.faulty;
    if (br_track_air_announce(self, BR_STEP_SURVEY, br_survey_level(self->fixed.pnr_db),
                              &(br_beam_codes){0}, err) ||
        br_track_survey(&self->fixed, survey_of(self), self->model.steering, &self->surveyed_gain,
                        err))
        return err->status;
    tally->state.faulty = true;
    br_track_hold(tally, last_burst_end(self), false);
    tally->state.faulty = faulty;
    self->survey_s += br_seconds_of(tally->now - start);
    self->next_survey = tally->now + self->config.survey_period;
    return BR_OK;
}

static br_status begin(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    br_track_air *self = air_of(sounder);
    br_track_tally *tally = &self->tally;
    const br_track_air_config *config = &self->config;
    self->bursts = self->soundings = self->step = self->faults = 0;
    br_track_begin_update(tally);
    if (config->recorder)
        br_track_air_open_frame(self);
    if ((config->player &&
         br_link_restore(self->fixed.link, &(double){1}, br_player_frame(config->player), err)) ||
        (config->survey_period && tally->now >= self->next_survey && survey(self, err)))
        return err->status;
    if (br_fixed_link_needs_upkeep(&self->fixed)) {
        if (br_track_air_announce(self, BR_STEP_SYNC, self->fixed.pnr_db, &(br_beam_codes){0},
                                  err) ||
            br_fixed_link_keep_up(&self->fixed, err))
            return err->status;
        br_track_hold(tally, last_burst_end(self), true);
    }
    state->frame->time_s = self->tracked.link.now_s = br_seconds_of(tally->now);
    state->frame->snr_db = sounder->config.snr_db;
    return BR_OK;
}

/* A method would take a spoiled burst for a fade, so that is sent again. Only a fault that lasts is
 * added to `faults`. */
static br_status sound_codes(br_track_air *self, const br_beam_codes *codes, br_cf *values,
                             unsigned *faults, br_error *err)
{
    br_fixed_burst burst = {.probes = codes, .values = values};
    if (br_track_air_announce(self, BR_STEP_PROBES, self->fixed.pnr_db, codes, err))
        return err->status;
    for (size_t attempts = 1; burst.first < codes->count; attempts++) {
        if (send_at(self, self->tally.now, &burst, err))
            return err->status;
        if (burst.faults & BR_DEVICE_FAULTS && attempts < PROBE_ATTEMPTS)
            continue;
        *faults |= burst.faults & ~(unsigned)BR_FAULT_CARRIER_JUMP;
        burst.first += burst.sent;
        attempts = 0;
    }
    return BR_OK;
}

/* Buses and round trips show only in use, so the methods learn of them from their own soundings. */
static void learn_probe_time(br_track_air *self, size_t probes, br_ns start, double probing_s)
{
    const double delay_s = br_seconds_of(self->tally.now - start);
    if (probes < (br_fixed_link_shares_bursts(&self->fixed) ? LONG_SOUNDING : 1) || self->faults ||
        self->tally.now >= self->tally.end)
        return;
    self->timed_probes += probes;
    self->probes_cost_s += fmax(probing_s, DELAY_WEIGHT * delay_s);
    self->tracked.link.probe_s = self->probes_cost_s / (double)self->timed_probes;
}

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    br_track_air *self = air_of(sounder);
    /* Probes that carry no payload cannot wait for the update's start, so one comes first. */
    if (probes->count && (!self->bursts || self->changed) &&
        !br_fixed_link_shares_bursts(&self->fixed) && send_payload(self, self->tally.now, err))
        return err->status;
    const br_ns start = self->tally.now;
    const double probed_s = self->tally.update.sums.probing;
    for (size_t first = 0; first < probes->count; first += BR_STEERING_BEAMS) {
        const br_beam_codes codes =
            br_steering_codes(self->model.steering, probes, first, BR_AS_PROBE);
        if (sound_codes(self, &codes, values + first, &turn->usage.faults, err))
            return err->status;
    }
    for (size_t i = 0; i < probes->count && !self->tracked.link.phases; i++)
        values[i] = sqrtf(br_power(values[i]));
    learn_probe_time(self, probes->count, start, self->tally.update.sums.probing - probed_s);
    self->soundings += probes->count > 0;
    return BR_OK;
}

static br_status steer(void *air, const br_beams *beam, br_error *err)
{
    (void)err;
    br_track_air *self = air;
    br_steering *steering = self->model.steering;
    const br_beam_codes codes = br_steering_codes(steering, beam, 0, BR_AS_PAYLOAD);
    br_turn_keep_beam(&self->chosen, &steering->array_setup, beam);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (steering->ends[end].width)
            memcpy(self->codes[end], codes.codes[end], steering->ends[end].width * sizeof(br_code));
    self->changed = true;
    return BR_OK;
}

static br_ns next_update(const br_track_air *self)
{
    const br_ns interval = self->config.interval, now = self->tally.now;
    const br_ns earliest = now > self->tally.update.start ? now : now + 1;
    return (earliest + interval - 1) / interval * interval;
}

/* Sends payloads until the next update, as long as they do not delay it. Where there is no time for
 * any, that update's own burst brings the new beam. */
static br_status wait_for_grid(br_track_air *self, br_error *err)
{
    br_track_tally *tally = &self->tally;
    if (!self->bursts && send_payload(self, tally->now, err))
        return err->status;
    const br_ns until = next_update(self);
    const br_ns turnaround = length_of(self, br_fixed_link_turnaround(&self->fixed));
    const br_ns payload = length_of(self, br_fixed_link_payload(&self->fixed));
    const br_ns gap = self->config.payload_period - payload;
    for (bool first = self->soundings || self->changed;; first = false) {
        const br_ns time = tally->now + (first || gap < turnaround ? turnaround : gap);
        if (time + payload + turnaround > until || tally->now >= tally->end)
            break;
        if (send_payload(self, time, err))
            return err->status;
    }
    br_track_hold(tally, until, false);
    use_beam(self);
    return BR_OK;
}

static br_status transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                          br_error *err)
{
    br_track_air *self = air_of(sounder);
    if (steer(self, beam, err) || wait_for_grid(self, err))
        return err->status;
    const br_update *update = &self->tally.update;
    if (self->soundings) {
        self->timing.soundings += self->soundings;
        self->timing.waiting +=
            br_seconds_of(update->beam_time - update->start) - update->sums.probing;
    }
    turn->result->rates.measured = self->reception.rate;
    turn->result->budget[BR_AFTER_QUANTISATION] = NAN;
    turn->usage.faults |= self->faults;
    return BR_OK;
}

/* After a fault, or if the method chose no beam, the data stays on the old one. */
static br_status end(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    br_track_air *self = air_of(sounder);
    if (!state->turns[0].transmitted && wait_for_grid(self, err))
        return err->status;
    state->frame->faults |= self->faults;
    return BR_OK;
}

void br_track_air_init(br_track_air *self, const br_track_air_config *config, br_arena *arena)
{
    static const br_sounder_ops ops = {
        .begin = begin, .sound = sound, .transmit = transmit, .end = end};
    br_steering *steering = config->rig->model->steering;
    *self = (br_track_air){.sounder = {&ops, config->rig->config, .model = &self->model},
                           .tracked = {.steer = steer, .context = self},
                           .config = *config,
                           .model.steering = steering,
                           .beam.count = 1};
    self->sounder.config.curve_points = 0;
    br_steering_add_to(steering, BR_ENDS, NULL, NULL); /* no survey is recent enough for that */
    steering->array_setup.separate_chains = 0;         /* a track reads only their sum */
    steering->array_setup.subcarriers = 0;
    self->shifters_gain = br_shifters_gain(steering);
    br_fixed_link_init(&self->fixed, survey_of(self)->link, self->sounder.config.pnr_db,
                       self->sounder.config.snr_db - br_db(self->shifters_gain), arena);
    self->tracked.link.phases = config->phases && br_link_coherent(self->fixed.link);
    br_turn_state_init(&self->chosen, &self->sounder, arena);
    for (br_end at = 0; at < BR_ENDS; at++) {
        self->beam.codes[at] = self->codes[at] = BR_NEW(arena, br_code, steering->ends[at].width);
        for (br_track_step step = 0; step < BR_TRACK_RECEIVED; step++)
            if ((self->weights[step][at] = BR_NEW(arena, br_cf, steering->size[at])))
                *self->weights[step][at] = 1;
    }
}

br_status br_track_air_level(br_track_air *self, br_error *err)
{
    br_survey *survey = survey_of(self);
    br_usage usage = {0};
    for (size_t attempt = 0; attempt == 0 || (usage.faults && attempt < LEVEL_ATTEMPTS); attempt++)
        if (br_survey_take(survey, self->fixed.pnr_db, &usage, err))
            return err->status;
    if (usage.faults)
        return br_fail(err, BR_DEVICE, "the gains are set on a clear path, but %s",
                       br_fault_advice((unsigned)__builtin_ctz(usage.faults)));
    br_link_narrowband(survey->link, survey->channel, survey->entries, survey->narrow);
    self->surveyed_gain = br_best_gain(self->model.steering, survey->narrow);
    br_fixed_link_freeze(&self->fixed);
    return BR_OK;
}

br_recording_size br_track_air_update_size(const br_track_air *self)
{
    const br_track_air_config *config = &self->config;
    const br_ticks payload = br_fixed_link_payload(&self->fixed);
    const br_ns shortest = length_of(self, payload + br_fixed_link_turnaround(&self->fixed));
    const br_ns period = config->payload_period > shortest ? config->payload_period : shortest;
    const size_t payloads = (size_t)((config->interval - 1) / period + 1);
    const br_cost probes = br_link_sounding_cost(self->fixed.link, USUAL_PROBES, &(br_sounding){0});
    return (br_recording_size){payloads * (size_t)payload + probes.samples,
                               payloads + probes.bursts, payloads + 1, payloads + USUAL_PROBES};
}

br_status br_track_air_sync(br_track_air *self, br_error *err)
{
    br_fixed_link_reset(&self->fixed, br_link_measured(self->fixed.link)->sent_until);
    return br_fixed_link_sync(&self->fixed, &(br_usage){0}, err);
}

static void steer_equally(br_track_air *self)
{
    const br_array_setup *arrays = &self->model.steering->array_setup;
    const br_code first = 0;
    br_beams equal = {.count = 1};
    for (br_end at = 0; at < BR_ENDS; at++) {
        br_cf *ones = self->weights[BR_TRACK_CHOSEN][at];
        for (size_t i = 0; i < self->model.steering->size[at]; i++)
            ones[i] = 1;
        if (arrays->stored_beams[at])
            equal.index[at] = &first;
        else if (self->model.steering->ends[at].width)
            equal.weights[at] = ones;
    }
    steer(self, &equal, NULL);
    use_beam(self);
}

static void describe_link(br_track_air *self)
{
    const br_fixed_link *fixed = &self->fixed;
    const br_fixed_levels levels = br_fixed_link_levels(fixed);
    self->tracked.link =
        (br_port_link){.interval_s = br_seconds_of(self->config.interval),
                       .probe_s = 1e-9 * br_fixed_link_probe(fixed) * tick_ns(self),
                       .latency_s = br_seconds_of(length_of(
                           self, br_fixed_link_payload(fixed) + br_fixed_link_turnaround(fixed))),
                       .noise = levels.noise,
                       .snr = levels.snr * self->shifters_gain,
                       .phases = self->tracked.link.phases};
    if (self->config.samples)
        self->config.samples->snr = self->tracked.link.snr;
}

br_status br_track_air_prepare(br_track_air *self, const char *method, const br_track_tally *tally,
                               br_error *err)
{
    self->method = method;
    self->tally = *tally;
    self->timing = (br_track_timing){0};
    self->reception = (br_reception){0};
    self->next_survey = 0;
    self->timed_probes = 0;
    self->probes_cost_s = 0;
    if (self->config.player && br_track_air_restore(self, err))
        return err->status;
    return BR_OK;
}

void br_track_air_start(br_track_air *self)
{
    if (!self->config.player)
        self->origin = br_link_measured(self->fixed.link)->sent_until;
    br_fixed_link_reset(&self->fixed, self->origin);
    describe_link(self);
    steer_equally(self);
    set_state(self, 0, false);
}
