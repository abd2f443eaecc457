#include "hil/survey.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"
#include "dsp/frame/correction.h"
#include "dsp/frame/ofdm.h"

#define LEAST_PNR_DB 40.0
#define MARGIN_DB 15.0 /* over the methods' PNR */
#define MOST_REPEATS 16
#define RETRIES 3
#define RETRY_STEP 10.0 /* in power */
#define MOST_TRIM 4.0
#define MOST_LEAK_DB 30.0 /* over the signal, which may then be only what cancelling leaves */
#define FLAT_SPREAD 2e-4  /* of amplitudes that only the rig's own errors make differ */

/* One end's share of the probes: its orthogonal beams, or its stored beams one by one. */
static br_status fill_end(br_survey *self, br_steering *steering, br_end end, br_probe_set *set,
                          br_arena *arena, br_error *err)
{
    const br_steering_end *at = &steering->ends[end];
    const size_t size = steering->size[end], width = at->width;
    br_cf *weights = BR_NEW(arena, br_cf, size * size);
    br_code *own = BR_NEW(arena, br_code, size * width);
    br_code *codes = BR_NEW(arena, br_code, self->entries * width);
    if (br_arena_check(arena, err))
        return err->status;
    if (!at->book)
        br_sounding_basis(steering->array_setup.geometry[end], size, weights);
    for (size_t beam = 0; beam < size; beam++)
        if (at->book) {
            weights[beam * size + beam] = 1;
        } else {
            br_shifter_nearest(at->shifter, weights + beam * size, own + beam * width);
            br_shifter_weights(at->shifter, own + beam * width, weights + beam * size);
        }
    const br_code *beams = at->book ? at->book : own;
    for (size_t rx = 0, pair = 0; rx < steering->size[BR_RX]; rx++)
        for (size_t tx = 0; tx < steering->size[BR_TX]; tx++, pair++)
            memcpy(codes + pair * width, beams + (end == BR_TX ? tx : rx) * width,
                   width * sizeof *codes);
    self->probes.codes[end] = self->codes[end] = codes;
    *set = (br_probe_set){size, size, weights};
    return BR_OK;
}

br_status br_survey_check_size(const size_t size[BR_ENDS], br_error *err)
{
    const size_t entries = size[BR_TX] * size[BR_RX];
    if (entries > BR_MAX_ENTRIES)
        return br_fail(err, BR_INPUT, "the arrays have %zu pairs of elements, past the limit of %d",
                       entries, BR_MAX_ENTRIES);
    return BR_OK;
}

br_status br_survey_init(br_survey *survey, br_link *link, br_steering *steering, br_arena *arena,
                         br_error *err)
{
    const size_t entries = steering->size[BR_TX] * steering->size[BR_RX];
    const size_t subcarriers = br_subcarriers(br_link_configuration(link)->sounding);
    *survey = (br_survey){link, entries, subcarriers, .probes.count = entries, .trim = 1};
    if (br_survey_check_size(steering->size, err))
        return err->status;
    br_probe_set sets[BR_ENDS] = {0};
    for (br_end end = 0; end < BR_ENDS; end++)
        if (steering->ends[end].width && fill_end(survey, steering, end, &sets[end], arena, err))
            return err->status;
    survey->values = BR_NEW(arena, br_cf, entries);
    survey->direct = BR_NEW(arena, br_cf, subcarriers);
    survey->shape = br_link_configuration(link)->sounding;
    survey->alignment = BR_NEW(arena, br_cf, subcarriers);
    survey->adding = BR_NEW(arena, br_cf, entries);
    survey->spare = BR_NEW(arena, br_cf, entries);
    survey->narrow = BR_NEW(arena, br_cf, entries);
    survey->spectra = BR_NEW(arena, br_cf, entries * subcarriers);
    survey->repeat = BR_NEW(arena, br_cf, entries * subcarriers);
    survey->channel = BR_NEW(arena, br_cf, entries * subcarriers);
    if (br_arena_check(arena, err))
        return err->status;
    br_steering_add_to(steering, br_link_turned_end(link), survey->adding, &survey->direct_energy);
    return br_least_squares_create(sets, subcarriers, &survey->solver, err);
}

void br_survey_release(br_survey *survey)
{
    br_least_squares_destroy(survey->solver);
}

br_status br_sound_steadily(br_link *link, const br_beam_codes *probes, br_sounding *sounding,
                            br_usage *usage, br_error *err)
{
    const br_usage before = *usage;
    if (br_link_sound(link, probes, sounding, usage, err))
        return err->status;
    const double expected = br_link_measured(link)->sync_gain;
    br_check_references(sounding, expected, usage);
    /* The references of a single burst together show silence at a far lower PNR, unless a direct
     * path may cancel them. */
    const size_t references = 1 + probes->count / br_link_configuration(link)->probes_per_reference;
    if (usage->bursts == before.bursts + 1 && !br_link_direct_spectrum(link) &&
        br_has_vanished(sounding->reference, expected, sounding->reference_noise, references))
        usage->faults |= BR_FAULT_UNSTEADY;
    return BR_OK;
}

/* True if all probes gave one clear value, as when only a direct path or a leak is left. One ray
 * can also give orthogonal probes one amplitude, but not one phase. */
static bool ignores_beams(const br_survey *self, const br_sounding *sounding)
{
    const br_cf direct = br_link_measured(self->link)->direct_value;
    const double power = br_power(*sounding->values + direct), noise = sounding->noise / power;
    if (br_link_coherent(self->link) &&
        br_power(br_mean(sounding->values, self->entries) + direct) < power / 2)
        return false;
    return !br_link_configuration(self->link)->cabled && self->entries >= 4 && noise < 0.01 &&
           sounding->spread < FLAT_SPREAD + 1.5 * noise;
}

void br_survey_match_direct(const br_survey *survey, const br_cf *channel, br_cf *adding)
{
    const size_t subcarriers = survey->subcarriers;
    for (size_t i = 0; i < survey->entries && survey->direct_energy != 0; i++)
        adding[i] = br_dot_conj(channel + i * subcarriers, survey->direct, subcarriers);
}

static void keep_direct(br_survey *self, float scale)
{
    const br_cf *direct = br_link_direct_spectrum(self->link);
    memset(self->direct, 0, self->subcarriers * sizeof *self->direct);
    if (direct)
        br_scale(self->direct, direct, scale, self->subcarriers);
    self->direct_energy = br_energy(self->direct, self->subcarriers);
    br_survey_match_direct(self, self->channel, self->adding);
}

/* Where the gain limit keeps the survey weak, repeats make up for it. Gives the noise variance. */
static br_status sound(br_survey *self, double pnr_db, double *noise, br_usage *usage,
                       br_error *err)
{
    const size_t count = self->entries * self->subcarriers;
    br_sounding sounding = {.pnr_db = pnr_db, .values = self->values, .spectra = self->spectra};
    if (br_sound_steadily(self->link, &self->probes, &sounding, usage, err))
        return err->status;
    if (!usage->faults && ignores_beams(self, &sounding))
        usage->faults = BR_FAULT_NO_SYNC;
    const double lacking = br_link_coherent(self->link) ? br_db_to_power(usage->shortfall_db) : 1;
    const size_t repeats = (size_t)fmin(round(lacking), MOST_REPEATS);
    sounding.spectra = self->repeat;
    for (size_t i = 1; i < repeats; i++) {
        if (br_sound_steadily(self->link, &self->probes, &sounding, usage, err))
            return err->status;
        br_add_scaled(self->spectra, self->repeat, 1, count);
    }
    br_scale(self->spectra, self->spectra, 1 / (float)repeats, count);
    *noise = sounding.noise / (double)repeats;
    return BR_OK;
}

/* Gives the factor by which the received power was above what the link expected. */
static br_status attempt(br_survey *self, double pnr_db, double *excess, br_usage *usage,
                         br_error *err)
{
    const size_t count = self->entries * self->subcarriers;
    double noise = 0;
    if (br_link_sync(self->link, pnr_db, usage, err))
        return err->status;
    usage->faults &= ~(unsigned)BR_FAULT_CARRIER_JUMP; /* it came before anything that counts */
    if (!usage->faults && sound(self, pnr_db, &noise, usage, err))
        return err->status;
    if (!usage->faults) {
        br_least_squares_solve(self->solver, self->spectra, self->subcarriers, self->channel);
        const double bias = noise * (double)self->subcarriers + br_link_direct_residue(self->link);
        *excess = br_energy(self->channel, count) / (double)count - bias;
        if (*excess > noise * (double)self->subcarriers / sqrt((double)count) &&
            br_link_leak_db(self->link) - br_db(*excess) < MOST_LEAK_DB) {
            br_scale(self->channel, self->channel, (float)(1 / sqrt(*excess)), count);
            keep_direct(self, (float)(1 / sqrt(*excess)));
            self->gain = (br_energy(self->spectra, count) / (double)count - bias) / *excess;
            self->pnr_db = br_db(*excess / noise);
            return BR_OK;
        }
        usage->faults = BR_FAULT_NO_SYNC;
    }
    *excess = usage->faults & BR_FAULT_CLIPPED ? RETRY_STEP : 1 / RETRY_STEP;
    return BR_OK;
}

double br_survey_level(double pnr_db)
{
    return fmax(pnr_db + MARGIN_DB, LEAST_PNR_DB);
}

br_status br_survey_take(br_survey *survey, double pnr_db, br_usage *usage, br_error *err)
{
    const double strong_db = br_survey_level(pnr_db);
    const unsigned cured_by_level = BR_FAULT_CLIPPED | BR_FAULT_NO_SYNC;
    double moved = 1;
    bool unheard = false;
    if (br_link_follow_leak(survey->link, err))
        return err->status;
    for (int retries = RETRIES;; retries--) {
        double excess = 1;
        *usage = (br_usage){0};
        if (attempt(survey, strong_db, &excess, usage, err))
            return err->status;
        unheard |= usage->faults == BR_FAULT_NO_SYNC;
        if (usage->faults & ~cured_by_level || (usage->faults && retries == 0)) {
            br_link_correct_level(survey->link, 1 / moved);
            /* Only a leak or a direct path grew with a drive that rose for want of a signal. */
            if (unheard && !(usage->faults & ~(cured_by_level | BR_FAULT_CARRIER_JUMP)))
                usage->faults = BR_FAULT_NO_SYNC;
            return BR_OK;
        }
        br_link_correct_level(survey->link, excess * survey->trim);
        moved *= excess * survey->trim;
        /* A survey far off its level was noisy or compressed. */
        if (!usage->faults && (fabs(br_db(excess)) < 6 || retries == 0))
            return BR_OK;
    }
}

void br_survey_align(const br_survey *survey, br_cf *spectra, size_t count)
{
    br_ofdm_delay(survey->shape, -survey->delay, 1, survey->alignment);
    for (size_t i = 0; i < count * survey->subcarriers; i++)
        spectra[i] *= survey->alignment[i % survey->subcarriers];
}

br_status br_survey_check(br_survey *survey, double pnr_db, double *measured, br_usage *usage,
                          br_error *err)
{
    const size_t entries = survey->entries;
    survey->delay = br_link_measured(survey->link)->delay;
    br_link_narrowband(survey->link, survey->channel, entries, survey->narrow);
    br_sounding sounding = {
        .pnr_db = pnr_db, .power_only = true, .measure_noise = true, .values = survey->values};
    if (br_link_sound(survey->link, &survey->probes, &sounding, usage, err))
        return err->status;
    /* Narrowband values hold only the strongest delay's share of the power; the survey knows it. */
    const double expected = survey->gain * br_energy(survey->narrow, entries);
    const double level =
        (br_energy(survey->values, entries) - (double)entries * sounding.noise) / expected;
    *measured = level / sounding.noise;
    /* Either of the two soundings may be the one that was spoiled. */
    const double doubt = sqrt((double)entries) * sounding.noise / expected;
    if (br_has_faded(level, 1, doubt) || br_has_faded(1, level, doubt))
        usage->faults |= BR_FAULT_UNSTEADY;
    if (!usage->faults) {
        const double trust = fmin(0.3, 0.02 / sounding.noise);
        survey->trim = br_clamp(survey->trim * (1 + trust * (level - 1)), 1 / MOST_TRIM, MOST_TRIM);
    }
    return BR_OK;
}

br_status br_survey_recall(br_survey *survey, double pnr_db, br_usage *usage, br_error *err)
{
    const size_t count = survey->entries * survey->subcarriers;
    br_link_narrowband(survey->link, survey->spectra, survey->entries, survey->values);
    const size_t strongest = br_strongest(survey->values, survey->entries);
    /* The spectra are from before the level was corrected. */
    const double expected = br_power(survey->values[strongest]) * survey->gain * (double)count /
                            br_energy(survey->spectra, count);
    const br_beam_codes probe = br_link_beam(survey->link, &survey->probes, strongest);
    br_sounding sounding = {
        .pnr_db = br_survey_level(pnr_db), .power_only = true, .values = survey->values};
    if (br_link_sound(survey->link, &probe, &sounding, usage, err))
        return err->status;
    const double heard = br_power(*survey->values);
    if (br_has_faded(heard, expected, sounding.noise) ||
        br_has_faded(expected, heard, sounding.noise))
        usage->faults |= BR_FAULT_UNSTEADY;
    return BR_OK;
}

br_status br_survey_spare(br_survey *survey, double pnr_db, br_usage *usage, br_error *err)
{
    br_sounding sounding = {.pnr_db = br_survey_level(pnr_db), .values = survey->values};
    if (br_sound_steadily(survey->link, &survey->probes, &sounding, usage, err))
        return err->status;
    br_least_squares_solve(survey->solver, survey->values, 1, survey->spare);
    survey->spare_noise = sounding.noise;
    survey->spare_time = usage->last;
    return BR_OK;
}
