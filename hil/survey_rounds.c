#include "hil/survey_rounds.h"

#include <string.h>

#include "dsp/estimate/sinusoid.h"

#define FASTEST_BEAT 3.0   /* m/s: two rays from opposite sides of a walking user */
#define BURSTS_A_CYCLE 2.5 /* at the least, or a beat is taken for another */
#define LEAST_ROUNDS 5     /* a sinusoid and a constant have four unknowns */
#define MOST_OVERSHOOT 1.5 /* of the highest power that was heard */

_Static_assert(BR_ROUNDS <= BR_SINUSOID_TIMES, "all rounds are fitted together");

void br_survey_rounds_init(br_survey_rounds *rounds, br_link *link, br_arena *arena)
{
    const size_t subcarriers = br_subcarriers(br_link_configuration(link)->sounding);
    *rounds = (br_survey_rounds){
        .link = link,
        .subcarriers = subcarriers,
        .powers = BR_NEW(arena, float, (subcarriers * BR_ROUND_BEAMS * BR_ROUNDS)),
        .fitted = BR_NEW(arena, float, subcarriers),
    };
}

static float *powers_of(const br_survey_rounds *self, size_t beam)
{
    return self->powers + beam * BR_ROUNDS * self->subcarriers;
}

/* Sounds `count` of the beams from `first` on, which share a time. */
static br_status sound_part(br_survey_rounds *self, const br_beam_codes *beams, size_t first,
                            size_t count, br_sounding *sounding, br_usage *usage, br_error *err)
{
    const size_t subcarriers = self->subcarriers;
    const unsigned faults = usage->faults;
    const br_ticks before = br_link_measured(self->link)->sent_until;
    br_beam_codes part = br_link_beam(self->link, beams, first);
    part.count = count;
    br_sounding own = *sounding;
    own.values += first;
    own.spectra += first * subcarriers;
    usage->faults = 0;
    if (br_link_sound(self->link, &part, &own, usage, err))
        return err->status;
    sounding->noise = own.noise;
    if (usage->last > before && usage->last - before < self->period)
        self->period = usage->last - before;
    for (size_t beam = first; beam < first + count && !usage->faults; beam++) {
        if (self->heard[beam] == BR_ROUNDS)
            continue;
        float *powers = powers_of(self, beam) + self->heard[beam] * subcarriers;
        for (size_t k = 0; k < subcarriers; k++)
            powers[k] = br_power(sounding->spectra[beam * subcarriers + k]);
        self->times[beam][self->heard[beam]++] = usage->last;
    }
    usage->faults |= faults;
    return BR_OK;
}

br_status br_survey_round(br_survey_rounds *rounds, size_t number, const br_beam_codes *beams,
                          br_sounding *sounding, br_usage *usage, br_error *err)
{
    size_t order[BR_ROUND_BEAMS];
    if (number == 0) {
        memset(rounds->heard, 0, sizeof rounds->heard);
        rounds->period = INT64_MAX;
    }
    if (br_link_coherent(rounds->link))
        return sound_part(rounds, beams, 0, beams->count, sounding, usage, err);
    /* In one order a beam would come back too seldom to tell a beat from its aliases. */
    br_rng rng = br_rng_fork(br_rng_stream(0, "survey rounds"), number);
    br_rng_permutation(&rng, order, beams->count);
    for (size_t i = 0; i < beams->count; i++)
        if (sound_part(rounds, beams, number ? order[i] : i, 1, sounding, usage, err))
            return err->status;
    return BR_OK;
}

void br_survey_rounds_at(br_survey_rounds *rounds, size_t beam, br_ticks time, float scale,
                         br_cf *spectrum)
{
    const br_radio_info *radio = &br_link_devices(rounds->link)->radio->info;
    const size_t count = rounds->heard[beam], subcarriers = rounds->subcarriers;
    const float *powers = powers_of(rounds, beam);
    double times[BR_ROUNDS];
    if (count < LEAST_ROUNDS)
        return;
    for (size_t i = 0; i < count; i++)
        times[i] = (double)(rounds->times[beam][i] - time);
    const double highest = fmin(FASTEST_BEAT * radio->carrier / BR_LIGHT_SPEED / radio->sample_rate,
                                1 / (BURSTS_A_CYCLE * (double)rounds->period));
    br_sinusoid_at_zero(&(br_sinusoid_samples){count, subcarriers, times, powers, highest},
                        rounds->fitted);
    for (size_t k = 0; k < subcarriers; k++) {
        double most = 0;
        for (size_t i = 0; i < count; i++)
            most = fmax(most, powers[i * subcarriers + k]);
        const double power = scale * br_clamp(rounds->fitted[k], 0, MOST_OVERSHOOT * most);
        spectrum[k] = (float)sqrt(power) * br_phasor(cargf(spectrum[k]));
    }
}
