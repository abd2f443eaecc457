#include "hil/wideband.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/ofdm.h"

#define ATTEMPTS 4
#define BACK_OFF_DB 6.0  /* after clipping */
#define MOST_CHANGE 0.01 /* of the power, between repeats that are averaged */
#define LOST_FRAMES 2    /* after which the link starts again */

static br_status allocate(br_wideband *self, br_error *err)
{
    const size_t beams = self->sweep.pairs.count, subcarriers = self->survey.subcarriers;
    const size_t most = br_max_size(beams, self->survey.entries);
    self->spectra = BR_NEW(&self->arena, br_cf, beams * subcarriers);
    self->cir = BR_NEW(&self->arena, br_cf, beams * self->taps);
    self->channel = BR_NEW(&self->arena, br_cf, self->survey.entries * self->taps);
    self->values = BR_NEW(&self->arena, br_cf, most);
    self->repeat = BR_NEW(&self->arena, br_cf, most * subcarriers);
    self->change = BR_NEW(&self->arena, br_cf, most * subcarriers);
    return br_arena_check(&self->arena, err);
}

br_status br_wideband_create(const br_wideband_config *config, br_link *link, br_wideband **out,
                             br_error *err)
{
    br_wideband *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    const br_numerology shape = br_link_configuration(link)->sounding;
    self->config = *config;
    self->link = link;
    self->taps = shape.guard;
    self->early = shape.guard / 8;
    if (br_steering_init(&self->steering, link, config->shifters, config->codebooks, &self->arena,
                         err) ||
        br_survey_init(&self->survey, link, &self->steering, &self->arena, err) ||
        br_beam_sweep_init(&self->sweep, &self->steering, &self->arena, err) ||
        br_impulse_create(shape, &self->impulse, err) || allocate(self, err)) {
        br_wideband_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_wideband_destroy(br_wideband *self)
{
    if (!self)
        return;
    br_impulse_destroy(self->impulse);
    br_survey_release(&self->survey);
    br_steering_release(&self->steering);
    br_arena_free(&self->arena);
}

/* Paths may come a quarter of a symbol before the strongest. */
static double search_origin(const br_wideband *self)
{
    return br_link_measured(self->link)->delay -
           (double)br_link_configuration(self->link)->sounding.fft / 4;
}

/* The phase that lines a probe's new spectrum up with its mean. */
static br_cf alignment(const br_wideband *self, const br_cf *mean, size_t at)
{
    return br_phasor(cargf(br_dot_conj(mean + at, self->repeat + at, self->survey.subcarriers)));
}

/* Noise spreads over all delays, and a change of the channel stands out at those of its paths. */
static bool has_changed(br_wideband *self, const br_cf *mean, size_t probes)
{
    const size_t subcarriers = self->survey.subcarriers, count = probes * subcarriers;
    memcpy(self->change, mean, count * sizeof *mean);
    for (size_t at = 0; at < count; at += subcarriers)
        br_add_scaled(self->change + at, self->repeat + at, -alignment(self, mean, at),
                      subcarriers);
    const br_delay_figures figures =
        br_impulse_figures(self->impulse, self->change, probes, search_origin(self));
    for (size_t i = 0; i < figures.count; i++)
        if (figures.arrivals[i].power > MOST_CHANGE * br_energy(mean, count) / (double)count)
            return true;
    return false;
}

/* The mean spectra of as many repeats as find the channel unchanged. With `aligned`, each probe
 * keeps the phase that it had in the first. */
static br_status sound(br_wideband *self, const br_beam_codes *probes, bool aligned, br_cf *mean,
                       br_usage *usage, br_error *err)
{
    const size_t subcarriers = self->survey.subcarriers, count = probes->count * subcarriers;
    br_sounding sounding = {
        .pnr_db = self->pnr_db, .probes_per_reference = 1, .values = self->values, .spectra = mean};
    for (size_t done = 0; done < self->repeats && !usage->faults; done++) {
        if (br_sound_steadily(self->link, probes, &sounding, usage, err))
            return err->status;
        sounding.spectra = self->repeat;
        if (done && has_changed(self, mean, probes->count)) {
            self->repeats = done;
            break;
        }
        const float share = 1 / (float)(done + 1);
        for (size_t at = 0; done && at < count; at += subcarriers) {
            const br_cf turn = aligned ? alignment(self, mean, at) : 1;
            br_scale(mean + at, mean + at, 1 - share, subcarriers);
            br_add_scaled(mean + at, self->repeat + at, turn * share, subcarriers);
        }
    }
    return BR_OK;
}

static br_status attempt(br_wideband *self, br_usage *usage, br_error *err)
{
    br_survey *survey = &self->survey;
    br_link_heed_interference(self->link);
    br_link_watched(self->link);
    if (br_survey_take(survey, 0, usage, err))
        return err->status;
    self->time = usage->first;
    usage->shortfall_db = 0;
    self->repeats = self->config.repeats;
    if (sound(self, &survey->probes, !br_link_coherent(self->link), survey->spectra, usage, err) ||
        sound(self, &self->sweep.pairs, true, self->spectra, usage, err))
        return err->status;
    usage->faults |= br_link_watched(self->link);
    return BR_OK;
}

/* The link's timing is that of the strongest path, which may change places with another from frame
 * to frame. The first path keeps its place. */
static br_status analyse(br_wideband *self, br_error *err)
{
    br_survey *survey = &self->survey;
    const br_numerology shape = br_link_configuration(self->link)->sounding;
    const size_t beams = self->sweep.pairs.count, subcarriers = survey->subcarriers;
    const double origin = search_origin(self);
    br_delay_figures *figures = &self->figures;
    *figures = br_impulse_figures(self->impulse, self->spectra, beams, origin);
    if (isnan(figures->first)) {
        self->faults = BR_FAULT_NO_SYNC;
        return BR_OK;
    }
    const double first = origin + figures->first, early = (double)self->early;
    for (size_t i = 0; i < figures->count; i++)
        figures->arrivals[i].delay -= figures->first;
    figures->mean -= figures->first;
    figures->first = 0;
    br_ofdm_delay(shape, -first, 1, self->repeat);
    for (size_t beam = 0; beam < beams; beam++) {
        br_cf *spectrum = self->spectra + beam * subcarriers;
        br_multiply(spectrum, spectrum, self->repeat, subcarriers);
        memcpy(self->cir + beam * self->taps, br_impulse_response(self->impulse, spectrum, -early),
               self->taps * sizeof(br_cf));
    }
    br_least_squares_solve(survey->solver, survey->spectra, subcarriers, survey->channel);
    return br_impulse_fit(self->impulse, survey->channel, survey->entries, first - early,
                          self->channel, err);
}

br_status br_wideband_take(br_wideband *self, br_error *err)
{
    br_usage usage = {0};
    br_error cause;
    if (self->lost >= LOST_FRAMES && br_link_start(self->link, &usage, &cause)) {
        self->faults = BR_FAULT_NO_SYNC;
        if (cause.status == BR_DEVICE)
            return BR_OK;
        *err = cause;
        return err->status;
    }
    self->pnr_db = self->config.pnr_db;
    for (int tries = 0; tries < ATTEMPTS; tries++) {
        if (attempt(self, &usage, err))
            return err->status;
        if (!usage.faults || usage.faults == BR_FAULT_NO_SYNC)
            break;
        self->pnr_db -= usage.faults & BR_FAULT_CLIPPED ? BACK_OFF_DB : 0;
    }
    self->faults = usage.faults;
    self->lost = usage.faults & BR_FAULT_NO_SYNC ? self->lost + 1 : 0;
    self->pnr_db -= usage.shortfall_db;
    self->path_gain_db = br_link_path_db(self->link);
    return self->faults ? BR_OK : analyse(self, err);
}
