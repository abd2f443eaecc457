/* A direct path goes over the air and round the arrays, so it adds the same to every beam. Beams
 * and their opposites are sounded in pairs, whose mean is that path alone. */
#include "hil/link/internal.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/ofdm.h"

#define SEARCH_PNR_DB 30.0
#define LEAST_DIRECT 0.04 /* of an element's power; less costs under half a point */
#define DELAY_STEP 0.25   /* samples */
#define ATTEMPTS 3

static br_code opposite(const br_array_info *array, br_code code)
{
    size_t best = 0;
    const br_cf *nominal = array->nominal;
    for (size_t state = 1; state < array->states; state++)
        if (br_power(nominal[state] + nominal[code]) < br_power(nominal[best] + nominal[code]))
            best = state;
    return (br_code)best;
}

br_end br_link_turned_end(const br_link *link)
{
    for (br_end end = 0; end < BR_ENDS && br_link_coherent(link); end++)
        if (link->devices.arrays[end] && !link->devices.arrays[end]->info.index_only)
            return end;
    return BR_ENDS;
}

br_status br_link_prepare_direct(br_link *link, br_error *err)
{
    const size_t subcarriers = br_subcarriers(link->config.sounding);
    const size_t most = BR_PAIRED_BEAMS + BR_JOINED_PROBES;
    link->pair_spectra = BR_NEW(&link->arena, br_cf, most * subcarriers);
    link->direct_spectrum = BR_NEW(&link->arena, br_cf, subcarriers);
    link->pairs.count = BR_PAIRED_BEAMS;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_array *array = link->devices.arrays[end];
        const size_t width = link->ends[end].rows.width;
        br_code *codes = BR_NEW(&link->arena, br_code, most * width);
        if (br_arena_check(&link->arena, err))
            return err->status;
        link->pairs.codes[end] = link->ends[end].paired = codes;
        for (size_t beam = 0; array && beam < BR_PAIRED_BEAMS; beam++) {
            const br_code *wide = link->ends[end].wide + beam / 2 * width;
            const bool turned = beam % 2 && end == br_link_turned_end(link);
            for (size_t i = 0; i < width; i++)
                *codes++ = turned ? opposite(&array->info, wide[i]) : wide[i];
        }
    }
    return BR_OK;
}

/* The mean of [BR_PAIRED_BEAMS][size]. */
static void average(const br_cf *rows, size_t size, br_cf *mean)
{
    memset(mean, 0, size * sizeof *mean);
    for (size_t beam = 0; beam < BR_PAIRED_BEAMS; beam++)
        br_add_scaled(mean, rows + beam * size, 1.0f / BR_PAIRED_BEAMS, size);
}

/* Sounds the pairs and then `probes` together, which are few enough for that or none. */
static br_status sound_after_pairs(br_link *self, const br_beam_codes *probes,
                                   br_sounding *sounding, br_usage *usage, br_error *err)
{
    const size_t subcarriers = br_subcarriers(self->config.sounding), count = probes->count;
    br_cf values[BR_PAIRED_BEAMS + BR_JOINED_PROBES];
    br_cf *const own_values = sounding->values, *const own_spectra = sounding->spectra;
    br_beam_codes all = self->pairs;
    all.count += count;
    for (br_end end = 0; end < BR_ENDS && count; end++) {
        const size_t width = self->ends[end].rows.width;
        if (width)
            memcpy(self->ends[end].paired + BR_PAIRED_BEAMS * width, probes->codes[end],
                   count * width * sizeof(br_code));
    }
    sounding->values = values;
    sounding->spectra = own_spectra ? self->pair_spectra : NULL;
    const br_status status = br_link_sound_all_paths(self, &all, sounding, usage, err);
    sounding->values = own_values;
    sounding->spectra = own_spectra;
    if (status)
        return status;
    average(values, 1, &self->state.direct_value);
    if (own_spectra)
        average(self->pair_spectra, subcarriers, self->direct_spectrum);
    if (count)
        memcpy(own_values, values + BR_PAIRED_BEAMS, count * sizeof *values);
    if (count && own_spectra)
        memcpy(own_spectra, self->pair_spectra + BR_PAIRED_BEAMS * subcarriers,
               count * subcarriers * sizeof *own_spectra);
    return BR_OK;
}

/* Fills self->pair_spectra, and gives the noise variance of a value. */
static br_status sound_pairs(br_link *self, double pnr_db, double *noise, br_usage *usage,
                             br_error *err)
{
    br_sounding sounding = {.pnr_db = pnr_db, .spectra = self->pair_spectra};
    const br_status status = sound_after_pairs(self, &(br_beam_codes){0}, &sounding, usage, err);
    *noise = sounding.noise;
    return status;
}

/* The path is measured with each sounding, and in the same burst if that has room, since its phase
 * against the reference beam changes as soon as anything moves. */
br_status br_link_sound(br_link *link, const br_beam_codes *probes, br_sounding *sounding,
                        br_usage *usage, br_error *err)
{
    if (link->state.direct == 0)
        return br_link_sound_all_paths(link, probes, sounding, usage, err);
    const size_t subcarriers = br_subcarriers(link->config.sounding);
    const bool joined = probes->count <= BR_JOINED_PROBES;
    sounding->power_only = false;
    if (sound_after_pairs(link, joined ? probes : &(br_beam_codes){0}, sounding, usage, err) ||
        (!joined && br_link_sound_all_paths(link, probes, sounding, usage, err)))
        return err->status;
    for (size_t i = 0; i < probes->count; i++) {
        sounding->values[i] -= link->state.direct_value;
        if (sounding->spectra)
            br_add_scaled(sounding->spectra + i * subcarriers, link->direct_spectrum, -1,
                          subcarriers);
    }
    return BR_OK;
}

const br_cf *br_link_direct_spectrum(const br_link *link)
{
    return link->state.direct > 0 ? link->direct_spectrum : NULL;
}

/* The mean power that the pairs' beams have without the direct path, in [BR_PAIRED_BEAMS][size]. */
static double steered_power(const br_cf *rows, size_t size)
{
    double sum = 0;
    for (size_t beam = 0; beam < BR_PAIRED_BEAMS; beam += 2)
        for (size_t i = beam * size; i < (beam + 1) * size; i++)
            sum += br_power(rows[i] - rows[i + size]);
    return sum / (double)(2 * BR_PAIRED_BEAMS * size);
}

/* The mean power by which a pair's own mean differs from the direct path's spectrum. */
static double scatter(const br_link *self, size_t subcarriers)
{
    double sum = 0;
    for (size_t beam = 0; beam < BR_PAIRED_BEAMS; beam += 2) {
        const br_cf *pair = self->pair_spectra + beam * subcarriers;
        for (size_t k = 0; k < subcarriers; k++)
            sum += br_power((pair[k] + pair[subcarriers + k]) / 2 - self->direct_spectrum[k]);
    }
    return sum / (double)(BR_PAIRED_BEAMS / 2 * subcarriers);
}

static double steered_at(br_link *self, double shift, br_cf values[BR_PAIRED_BEAMS])
{
    br_slots_narrowband(self->slots, self->pair_spectra, BR_PAIRED_BEAMS, self->state.delay + shift,
                        values);
    return steered_power(values, 1);
}

br_status br_link_sync_past_direct(br_link *link, double pnr_db, double *gain, br_usage *usage,
                                   br_error *err)
{
    const br_numerology shape = link->config.sounding;
    br_cf values[BR_PAIRED_BEAMS];
    br_usage own = *usage;
    own.faults = 0;
    if (sound_pairs(link, pnr_db, &(double){0}, &own, err))
        return err->status;
    own.faults |= usage->faults;
    own.shortfall_db = usage->shortfall_db;
    *usage = own;
    if (usage->faults)
        return BR_OK;
    /* Spectra repeat in delay with the FFT's length. */
    const double first = -(double)br_ofdm_early(shape);
    const size_t steps = (size_t)((double)shape.guard / DELAY_STEP);
    double shift = 0, most = 0;
    for (size_t step = 0; step < steps; step++) {
        const double power = steered_at(link, first + (double)step * DELAY_STEP, values);
        shift = power > most ? first + (double)step * DELAY_STEP : shift;
        most = fmax(most, power);
    }
    const double before = steered_at(link, shift - DELAY_STEP, values);
    const double after = steered_at(link, shift + DELAY_STEP, values);
    const double bend = 2 * most - before - after;
    shift += bend > 0 ? DELAY_STEP * br_clamp((after - before) / (2 * bend), -1, 1) : 0;
    *gain = steered_at(link, shift, values);
    link->state.sync_gain = br_energy(values, BR_PAIRED_BEAMS) / BR_PAIRED_BEAMS;
    link->state.delay += shift;
    link->slip += shift;
    const br_beam_codes strongest =
        br_link_beam(link, &link->pairs, br_strongest(values, BR_PAIRED_BEAMS));
    br_link_set_reference(link, &strongest);
    return BR_OK;
}

br_status br_link_find_direct(br_link *link, br_error *err)
{
    const size_t subcarriers = br_subcarriers(link->config.sounding);
    for (int attempt = 0; attempt < ATTEMPTS && br_link_turned_end(link) != BR_ENDS; attempt++) {
        br_usage usage = {0};
        double noise = 0;
        if (sound_pairs(link, SEARCH_PNR_DB, &noise, &usage, err))
            return err->status;
        if (usage.faults)
            continue;
        noise *= (double)subcarriers;
        const double doubt = noise / BR_PAIRED_BEAMS;
        const double direct =
            br_energy(link->direct_spectrum, subcarriers) / (double)subcarriers - doubt;
        const double steered =
            fmax(steered_power(link->pair_spectra, subcarriers) - noise / 2, doubt);
        /* Beams that step at the wrong time also leave a mean, but their pairs disagree. */
        if (direct > LEAST_DIRECT * steered && direct > 2 * doubt &&
            direct > scatter(link, subcarriers) - noise / 2) {
            link->state.direct = direct / steered;
            br_link_correct_level(link, steered);
        }
        break;
    }
    if (link->state.direct == 0)
        link->state.direct_value = 0;
    return BR_OK;
}
