#include "hil/track/tally.h"

#include "base/vector.h"

void br_track_begin_update(br_track_tally *self)
{
    self->update.start = self->now;
    self->update.sums = (br_track_sums){.updates = 1};
    self->sums.updates += self->now >= self->scored_from;
}

static bool is_outage(double snr)
{
    return snr < br_db_to_power(BR_OUTAGE_SNR_DB);
}

static bool is_lost(const br_track_state *state)
{
    return state->beam_snr * br_db_to_power(BR_LOST_DB) < state->bound_snr;
}

static void add(br_track_sums *sums, const br_track_state *state, double seconds, bool probing)
{
    const double data = probing ? 0 : seconds;
    if (state->faulty) {
        sums->faulty += seconds;
        return;
    }
    sums->time += seconds;
    sums->probing += seconds - data;
    sums->gain += seconds * state->gain;
    sums->snr += seconds * state->snr;
    sums->bound_snr += seconds * state->bound_snr;
    sums->rate += data * state->rate;
    sums->bound_rate += seconds * state->bound_rate;
    for (br_track_step step = 0; step < BR_TRACK_STEPS; step++)
        sums->steps[step] += data * state->steps[step];
    sums->outage += is_outage(state->snr) ? seconds : 0;
    sums->bound_outage += is_outage(state->bound_snr) ? seconds : 0;
    sums->lost += is_lost(state) ? seconds : 0;
}

static void follow_spells(br_track_tally *self, double seconds)
{
    const bool outage = is_outage(self->state.snr), lost = is_lost(&self->state);
    self->sums.outages += outage && self->outage_s == 0;
    self->sums.losses += lost && self->lost_s == 0;
    if (!lost && self->lost_s > 0 && self->listener.on_recovery)
        self->listener.on_recovery(self->listener.user, self->lost_s);
    self->outage_s = outage ? self->outage_s + seconds : 0;
    self->lost_s = lost ? self->lost_s + seconds : 0;
    if (self->outage_s > self->sums.longest_outage)
        self->sums.longest_outage = self->outage_s;
}

void br_track_hold(br_track_tally *self, br_ns until, bool probing)
{
    const br_ns from = self->now, to = until < self->end ? until : self->end;
    self->now = until > from ? until : from;
    if (to <= from)
        return;
    add(&self->update.sums, &self->state, br_seconds_of(to - from), probing);
    if (to <= self->scored_from)
        return;
    const double scored = br_seconds_of(to - (from > self->scored_from ? from : self->scored_from));
    add(&self->sums, &self->state, scored, probing);
    if (self->state.faulty)
        return;
    follow_spells(self, scored);
    if (self->listener.on_state)
        self->listener.on_state(self->listener.user, &self->state, scored);
}

void br_track_count_probes(br_track_tally *self, size_t probes, br_ns length)
{
    const bool scored = self->now >= self->scored_from;
    self->update.sums.probes += probes;
    self->update.sums.soundings++;
    self->sums.probes += scored ? probes : 0;
    self->sums.soundings += scored;
    if (self->listener.on_probes)
        self->listener.on_probes(self->listener.user, br_seconds_of(self->now),
                                 br_seconds_of(self->now + length));
}

/* The azimuth whose phase step from column to column the weights undo on average. */
static double azimuth_of(br_geometry array, const br_cf *weights)
{
    br_cf step = 0;
    for (size_t row = 0; row < array.rows; row++, weights += array.columns)
        step += br_dot_conj(weights, weights + 1, array.columns - 1);
    return asin(br_clamp(cargf(step) / (2 * BR_PI * array.spacing), -1, 1));
}

static const br_cf *given_weights(const br_array_setup *arrays, const br_beams *beam, br_end end)
{
    const br_codebook *book = arrays->codebooks[end];
    return !beam->weights[end] && beam->index[end] && book && book->weights
               ? book->weights + *beam->index[end] * book->elements
               : beam->weights[end];
}

void br_track_beam_weights(const br_array_setup *arrays, const br_beams *beam, br_end end,
                           br_cf *weights)
{
    const size_t n = br_elements(arrays->geometry[end]);
    const br_cf *given = given_weights(arrays, beam, end);
    if (given && (beam->amplitudes || !beam->weights[end]))
        br_scale(weights, given, 1 / sqrtf(br_energy(given, n)), n);
    else if (given)
        br_phase_only(weights, given, n);
    for (size_t i = 0; !given && i < n; i++)
        weights[i] = beam->index[end] ? NAN : 1;
}

void br_track_note_beam(br_track_tally *self, const br_array_setup *arrays, const br_beams *beam)
{
    self->update.beam_time = self->now;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_cf *weights = given_weights(arrays, beam, end);
        const bool aimed = weights && arrays->geometry[end].columns > 1;
        self->update.angles[end] = aimed ? azimuth_of(arrays->geometry[end], weights) : NAN;
        self->update.index[end] = beam->index[end] ? *beam->index[end] : -1;
    }
    if (self->listener.on_beam)
        self->listener.on_beam(self->listener.user, br_seconds_of(self->now), beam);
}

void br_track_sums_add(br_track_sums *total, const br_track_sums *part)
{
    total->time += part->time;
    total->faulty += part->faulty;
    total->probing += part->probing;
    total->gain += part->gain;
    total->snr += part->snr;
    total->bound_snr += part->bound_snr;
    total->rate += part->rate;
    total->bound_rate += part->bound_rate;
    for (br_track_step step = 0; step < BR_TRACK_STEPS; step++)
        total->steps[step] += part->steps[step];
    total->outage += part->outage;
    total->bound_outage += part->bound_outage;
    total->lost += part->lost;
    total->outages += part->outages;
    total->losses += part->losses;
    total->longest_outage = fmax(total->longest_outage, part->longest_outage);
    total->updates += part->updates;
    total->probes += part->probes;
    total->soundings += part->soundings;
}
