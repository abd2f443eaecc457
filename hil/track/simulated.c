#include "hil/track/simulated.h"

#include "base/owner.h"
#include "base/vector.h"
#include "dsp/estimate/pair.h"
#include "dsp/estimate/rate.h"

static br_track_simulation *simulation_of(br_sounder *sounder)
{
    return BR_OWNER(br_track_simulation, sounder, sounder);
}

/* A sample is scored with the beam that is in use at its start. */
static void score_sample(br_track_simulation *self)
{
    br_channel_samples *samples = self->samples;
    const br_channel_sample *sample = br_channel_sample_at(samples, self->tally.now);
    const double gain = br_power(
        br_pair_value(sample->channel, samples->elements, self->beam[BR_TX], self->beam[BR_RX]));
    self->tally.state = (br_track_state){.gain = gain,
                                         .snr = gain * samples->snr,
                                         .beam_snr = gain * samples->snr,
                                         .rate = br_rate(gain, samples->snr),
                                         .bound_snr = sample->bound_snr,
                                         .bound_rate = sample->bound_rate};
    self->scored_until = sample->time + samples->step;
}

static void wait_until(br_track_simulation *self, br_ns until, bool probing)
{
    br_track_tally *tally = &self->tally;
    while (tally->now < until && tally->now < tally->end) {
        if (tally->now >= self->scored_until)
            score_sample(self);
        br_track_hold(tally, until < self->scored_until ? until : self->scored_until, probing);
    }
    br_track_hold(tally, until, probing);
    self->tracked.link.now_s = br_seconds_of(tally->now);
}

static br_status begin(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    (void)err;
    br_track_simulation *self = simulation_of(sounder);
    br_track_begin_update(&self->tally);
    state->frame->time_s = self->tracked.link.now_s = br_seconds_of(self->tally.now);
    state->frame->snr_db = sounder->config.snr_db;
    return BR_OK;
}

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    (void)turn;
    (void)err;
    br_track_simulation *self = simulation_of(sounder);
    if (!probes->count)
        return BR_OK;
    const br_cf *channel = br_channel_sample_at(self->samples, self->tally.now)->channel;
    const br_cf phase = br_phasor(2 * BR_PI * br_rng_uniform(&self->rng));
    br_pair_values(channel, self->samples->elements, probes->weights, probes->count, values);
    br_scale(values, values, phase, probes->count);
    br_rng_add_noise(&self->rng, values, probes->count, (float)self->tracked.link.noise);
    for (size_t i = 0; i < probes->count && !self->rules.phases; i++)
        values[i] = sqrtf(br_power(values[i]));
    const br_ns length = (br_ns)probes->count * self->rules.probe;
    br_track_count_probes(&self->tally, probes->count, length);
    wait_until(self, self->tally.now + length, true);
    wait_until(self, self->tally.now + self->rules.latency, false);
    return BR_OK;
}

static br_status steer(void *simulation, const br_beams *beam, br_error *err)
{
    (void)err;
    br_track_simulation *self = simulation;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (beam->weights[end])
            br_phase_only(self->beam[end], beam->weights[end], self->samples->elements[end]);
        else
            self->beam[end][0] = 1;
    br_track_note_beam(&self->tally, &self->steering.array_setup, beam);
    return BR_OK;
}

static void wait_for_grid(br_track_simulation *self)
{
    const br_ns interval = self->rules.interval, now = self->tally.now;
    const br_ns earliest = now > self->tally.update.start ? now : now + 1;
    wait_until(self, (earliest + interval - 1) / interval * interval, false);
}

static br_status transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                          br_error *err)
{
    br_track_simulation *self = simulation_of(sounder);
    steer(self, beam, err);
    wait_for_grid(self);
    turn->result->rates.measured = self->tally.state.rate;
    turn->result->budget[BR_AFTER_QUANTISATION] = NAN;
    return BR_OK;
}

/* A method that chose no beam leaves the data on the old one. */
static br_status end(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    (void)err;
    if (!state->turns[0].transmitted)
        wait_for_grid(simulation_of(sounder));
    return BR_OK;
}

void br_track_simulation_init(br_track_simulation *self, const br_track_rules *rules,
                              const br_link_shape *shape, br_channel_samples *samples,
                              br_arena *arena)
{
    static const br_sounder_ops ops = {
        .begin = begin, .sound = sound, .transmit = transmit, .end = end};
    const br_port_link link = {.interval_s = br_seconds_of(rules->interval),
                               .probe_s = br_seconds_of(rules->probe),
                               .latency_s = br_seconds_of(rules->latency),
                               .noise = br_db_to_power(-rules->pnr_db),
                               .snr = samples->snr,
                               .phases = rules->phases};
    *self = (br_track_simulation){
        .sounder = {.ops = &ops,
                    .config = {.pnr_db = rules->pnr_db, .snr_db = br_db(samples->snr)},
                    .model = &self->model},
        .tracked = {link, steer, self},
        .rules = *rules,
        .samples = samples,
        .steering.array_setup.geometry = {shape->arrays[BR_TX], shape->arrays[BR_RX]},
        .model.steering = &self->steering,
    };
    for (br_end at = 0; at < BR_ENDS; at++)
        self->beam[at] = BR_NEW(arena, br_cf, samples->elements[at]);
}

void br_track_simulation_start(br_track_simulation *self, const br_track_tally *tally, br_rng rng)
{
    br_beams equal = {.count = 1};
    self->tally = *tally;
    self->rng = rng;
    self->scored_until = 0;
    for (br_end at = 0; at < BR_ENDS; at++) {
        for (size_t i = 0; i < self->samples->elements[at]; i++)
            self->beam[at][i] = 1;
        equal.weights[at] = self->samples->elements[at] > 1 ? self->beam[at] : NULL;
    }
    steer(self, &equal, NULL);
}
