/* Measures the radio's leak into its own receiver, and predicts it for each burst. */
#include "hil/link/internal.h"

#include "base/vector.h"

#define SYMBOL 256
#define LONGEST 32768 /* samples of a measurement */
#define SHORTEST 8192
/* Turns of the carrier offset in it, which tell the air's signal from the leak. */
#define LEAST_TURNS 3.0
#define AMPLE_TURNS 8.0
#define SNR_DB 10.0
#define BEAMS 3
#define FIRST_SPAN 0.008 /* s between the measurements that first show its drift */
#define SPANS 3
#define SPAN_GROWTH 6.0
#define DRIFT_MEMORY 0.25 /* s between measurements at which a change of delay has half weight */
#define SAME_LEAK 0.03    /* of its power, by which two beams may show it differently */
#define OTHER_LEAK 0.5    /* and by which they show that it is none */
#define TONE_PERIOD 16    /* samples; a mean over them is free of the tone's image and of DC */
#define LEAST_BEAT 0.02   /* of the tone's power; phase noise gives under half of this */
#define CLEARLY_APART 1.5 /* times the least offset, so that a fresh start finds it enough */
#define LATEST 128        /* samples after the path, which misplaced steps make sync find early */

br_status br_link_prepare_leak(br_link *link, br_error *err)
{
    link->leaked = BR_NEW(&link->arena, br_cf, link->rx_size);
    if (br_arena_check(&link->arena, err))
        return err->status;
    return br_known_symbols_create((br_numerology){SYMBOL, 0}, LONGEST / SYMBOL, &link->leak_probe,
                                   err);
}

static size_t longest(const br_link *self)
{
    const size_t buffer = BR_BURST_SLOTS * br_symbol_length(self->config.sounding);
    return br_min_size(br_min_size(LONGEST, buffer), self->devices.radio->info.max_burst / 2);
}

/* Turns of the carrier offset in a sample. */
static double turns(const br_link *self)
{
    return fabs(self->state.carrier_offset) / self->devices.radio->info.sample_rate;
}

bool br_link_tells_leak_apart(const br_link *link)
{
    return turns(link) * (double)longest(link) >= LEAST_TURNS;
}

static br_leak_burst describe(const br_link *self, const br_burst *burst)
{
    const double drifted = self->state.leak_drift * (double)(burst->start - self->state.leak_time);
    return (br_leak_burst){.sent = self->tx,
                           .count = burst->samples,
                           .captured = burst->captured,
                           .shift = (double)(burst->start - burst->opening) + drifted,
                           .drift = self->state.leak_drift,
                           .gain = (float)br_db_to_amplitude(burst->drive.gain_db)};
}

static bool predict(br_link *self, const br_leak *leak, const br_burst *burst)
{
    if (burst->bare || br_leak_power(leak) == 0)
        return false;
    const br_leak_burst sent = describe(self, burst);
    br_leak_predict(leak, &sent, self->leaked);
    return true;
}

bool br_link_predict_leak(br_link *link, const br_burst *burst)
{
    return predict(link, &link->state.leak, burst);
}

bool br_link_predict_chain_leak(br_link *link, size_t chain, const br_burst *burst)
{
    return predict(link, &link->state.chains[chain].leak, burst);
}

/* The link's capture has one leak, and each of several chains has another. */
typedef struct {
    br_leak *leak;
    const br_cf *rx;
    br_cf dc;
} leaking;

static size_t list_leaks(br_link *self, leaking list[1 + BR_MAX_CHAINS])
{
    br_link_state *state = &self->state;
    list[0] = (leaking){&state->leak, self->rx, state->dc};
    for (size_t i = 0; i < self->separate_chains; i++)
        list[1 + i] = (leaking){&state->chains[i].leak, self->chain_rx[i], state->chains[i].dc};
    return 1 + self->separate_chains;
}

double br_link_leak_left(const br_link *link, const br_burst *burst)
{
    return link->state.leak_left * br_db_to_power(burst->drive.gain_db) *
           br_power(burst->drive.amplitude);
}

double br_link_leak_db(const br_link *link)
{
    return br_db(br_leak_power(&link->state.leak)) - link->level.path_db;
}

static br_status send_probe(br_link *self, size_t beam, size_t samples, br_ticks not_before,
                            br_burst *burst, br_usage *usage, br_error *err)
{
    const br_beam_codes wide = br_link_wide_beams(self), one = br_link_beam(self, &wide, beam);
    *burst = (br_burst){
        .samples = samples, .margin = BR_TIMING_REACH, .bare = true, .not_before = not_before};
    return br_link_send(self, &one, SNR_DB,
                        br_known_symbols_samples(self->leak_probe, &(size_t){0}), burst, usage,
                        err);
}

/* Moves the leak's delays on to this time, and a share of the way to those just measured. */
static void renew_delays(br_link_state *state, br_ticks time, const br_leak *now, double trust,
                         double memory)
{
    const double span = (double)(time - state->leak_time), drifted = state->leak_drift * span;
    for (size_t rail = 0; rail < 2; rail++) {
        const double slip = trust * (now->delay[rail] - state->leak.delay[rail]);
        state->leak.delay[rail] += drifted + slip;
        for (size_t chain = 0; chain < BR_MAX_CHAINS; chain++)
            state->chains[chain].leak.delay[rail] += drifted;
        state->leak_drift += slip / 2 * span / (span * span + memory * memory);
    }
    state->leak_time = time;
}

/* Cancelling needs the delay to a hundredth of a sample, which the drift that sync finds holds for
 * some milliseconds only. Ever longer spans give one that lasts through a calibration. */
static br_status measure_drift(br_link *self, br_usage *usage, br_error *err)
{
    br_link_state *state = &self->state;
    double span = FIRST_SPAN * self->devices.radio->info.sample_rate;
    for (int i = 0; i < SPANS; i++, span *= SPAN_GROWTH) {
        br_burst burst;
        br_leak now = state->leak;
        if (send_probe(self, 0, longest(self), state->leak_time + llround(span), &burst, usage,
                       err))
            return err->status;
        const br_leak_burst sent = describe(self, &burst);
        br_leak_fit(&sent, self->rx, self->leaked, &now);
        if (!burst.faults && isfinite(br_leak_difference(&now, &state->leak)))
            renew_delays(state, burst.start, &now, 1, 0);
    }
    return BR_OK;
}

/* What the bursts so far say of one leak. */
typedef struct {
    double least; /* power that it left unexplained */
    size_t agreeing, differing;
} leak_evidence;

/* The leak is no later than the air's strongest path. The weakest beam shows it best. */
static void search(br_link *self, const br_burst *burst, leaking in, leak_evidence *so_far)
{
    const long path = lround(br_link_delay_at(self, self->state.leak_time));
    const br_leak_burst sent = describe(self, burst);
    br_leak leak;
    if (!br_leak_search(&sent, in.rx, path - BR_TIMING_REACH + LATEST, path + LATEST, self->leaked,
                        &leak))
        return;
    const double rest = br_leak_fit(&sent, in.rx, self->leaked, &leak);
    br_leak_fit_dc(&sent, in.rx, in.dc, self->leaked, &leak);
    const double apart = br_leak_difference(&leak, in.leak) / br_leak_power(&leak);
    so_far->agreeing += apart < SAME_LEAK;
    so_far->differing += isfinite(so_far->least) && apart > OTHER_LEAK;
    if (rest < so_far->least && isfinite(br_leak_difference(&leak, in.leak))) {
        so_far->least = rest;
        *in.leak = leak;
    }
}

br_status br_link_find_leak(br_link *link, br_usage *usage, br_error *err)
{
    br_link_state *state = &link->state;
    leaking leaks[1 + BR_MAX_CHAINS];
    leak_evidence evidence[1 + BR_MAX_CHAINS];
    const size_t count = list_leaks(link, leaks);
    for (size_t i = 0; i < count; i++)
        evidence[i] = (leak_evidence){.least = INFINITY};
    state->leak_time = usage->last;
    state->leak_drift = link->skew;
    for (size_t beam = 0; beam < BEAMS; beam++) {
        br_burst burst;
        if (send_probe(link, beam, longest(link), 0, &burst, usage, err))
            return err->status;
        for (size_t i = 0; i < count && !burst.faults; i++)
            search(link, &burst, leaks[i], &evidence[i]);
    }
    /* With no carrier offset, or much phase noise, the air's signal stands out too. But that one
     * differs from burst to burst. */
    for (size_t i = 0; i < count; i++)
        if (!evidence[i].agreeing && (evidence[i].differing || !br_link_tells_leak_apart(link)))
            *leaks[i].leak = (br_leak){0};
    const bool drifts = link->devices.radio->info.time_offset && br_leak_power(&state->leak) > 0;
    return drifts ? measure_drift(link, usage, err) : BR_OK;
}

void br_link_take_leak(br_link *link, const br_link_state *from)
{
    link->state.leak = from->leak;
    for (size_t chain = 0; chain < BR_MAX_CHAINS; chain++)
        link->state.chains[chain].leak = from->chains[chain].leak;
    link->state.leak_time = from->leak_time;
    link->state.leak_drift = from->leak_drift;
}

size_t br_link_leak_samples(const br_link *link)
{
    double power = br_leak_power(&link->state.leak);
    for (size_t chain = 0; chain < link->separate_chains; chain++)
        power += br_leak_power(&link->state.chains[chain].leak);
    if (power == 0 || !br_link_tells_leak_apart(link))
        return 0;
    const double wanted = fmin(fmax(AMPLE_TURNS / turns(link), SHORTEST), (double)longest(link));
    return (size_t)wanted / SYMBOL * SYMBOL;
}

/* Moves a leak's gains towards those that the burst shows, and gives the trust in `now`, or 0. */
static double follow_gains(br_link *self, const br_burst *burst, leaking in, br_leak *now,
                           double *change)
{
    br_leak *leak = in.leak;
    const br_leak_burst sent = describe(self, burst);
    *now = *leak;
    if (br_leak_power(leak) == 0)
        return 0;
    const double rest = br_leak_fit(&sent, in.rx, self->leaked, now);
    *change = br_leak_difference(now, leak);
    if (!isfinite(*change))
        return 0;
    /* The air's signal makes a measurement err, so a change counts as far as it stands out. */
    const double doubt =
        16 * rest / br_power(sent.gain * burst->drive.amplitude) / (double)burst->samples;
    const double trust = fmax(*change / (*change + doubt), 0.1);
    leak->dc *= 1 + (float)trust * (now->gain[0] / leak->gain[0] - 1);
    for (size_t rail = 0; rail < 2; rail++)
        leak->gain[rail] += (float)trust * (now->gain[rail] - leak->gain[rail]);
    return trust;
}

br_status br_link_follow_leak(br_link *link, br_error *err)
{
    br_link_state *state = &link->state;
    const br_radio_info *radio = &link->devices.radio->info;
    const size_t samples = br_link_leak_samples(link);
    link->unfollowed = *state;
    if (!samples)
        return BR_OK;
    br_burst burst;
    if (send_probe(link, 0, samples, 0, &burst, &(br_usage){0}, err))
        return err->status;
    leaking leaks[1 + BR_MAX_CHAINS];
    /* The link's own comes last, since it moves the time of them all. */
    for (size_t i = burst.faults ? 0 : list_leaks(link, leaks); i--;) {
        br_leak now;
        double change = 0;
        const double trust = follow_gains(link, &burst, leaks[i], &now, &change);
        for (size_t rail = 0; i && trust > 0 && rail < 2; rail++)
            leaks[i].leak->delay[rail] += trust * (now.delay[rail] - leaks[i].leak->delay[rail]);
        if (i || trust == 0)
            continue;
        renew_delays(state, burst.start, &now, trust,
                     radio->time_offset ? DRIFT_MEMORY * radio->sample_rate : INFINITY);
        state->leak_left = change;
    }
    return BR_OK;
}

/* The turns in a sample of that part of a tone which does not stand still; 0 if it is faint. */
static double beat_of(br_cf *tone, size_t samples)
{
    const size_t count = samples / TONE_PERIOD;
    br_correct(&(br_front_end){.offset = 1.0 / TONE_PERIOD}, tone, samples);
    for (size_t i = 0; i < count; i++)
        tone[i] = br_mean(tone + i * TONE_PERIOD, TONE_PERIOD);
    const float energy = br_energy(tone, count);
    const br_cf still = br_mean(tone, count);
    for (size_t i = 0; i < count; i++)
        tone[i] -= still;
    const br_cf turn = br_dot_conj(tone + 1, tone, count - 1);
    return cabsf(turn) > LEAST_BEAT * energy ? fabsf(cargf(turn)) / (2 * BR_PI * TONE_PERIOD) : 0;
}

bool br_link_may_hide_leak(const br_link *link)
{
    return link->leak_unsought && (link->bypassed || link->state.direct > 0);
}

/* A leak that is stronger than the air's signal holds the measured offset near 0, so a tone looks
 * past it. */
br_status br_link_needs_start(br_link *link, bool *needed, br_error *err)
{
    const size_t samples = longest(link);
    const double apart = CLEARLY_APART * LEAST_TURNS / (double)samples;
    *needed = link->leak_unsought && turns(link) > apart;
    if (*needed || !br_link_may_hide_leak(link))
        return BR_OK;
    const br_beam_codes reference = br_link_reference(link);
    br_burst burst = {.samples = samples, .bare = true};
    for (size_t n = 0; n < samples; n++)
        link->leaked[n] = br_phasor(2 * BR_PI * (double)(n % TONE_PERIOD) / TONE_PERIOD);
    if (br_link_send(link, &reference, SNR_DB, link->leaked, &burst, &(br_usage){0}, err))
        return err->status;
    *needed = !burst.faults && beat_of(burst.arrived, samples) > apart;
    return BR_OK;
}
