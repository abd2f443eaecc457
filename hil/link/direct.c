/* A direct path goes over the air and round the arrays, so it adds the same to every beam. Beams
 * and their opposites are sounded in pairs, whose mean is that path alone. */
#include "hil/link/internal.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/frame/ofdm.h"

#define SEARCH_PNR_DB 30.0
#define LEAST_DIRECT 0.04 /* of an element's power; less costs under half a point */
#define STRONG_DIRECT 3.0 /* likewise */
#define DELAY_STEP 0.25   /* samples */
#define MOST_JITTER 0.1   /* rad squared; more comes from a spoiled sounding */
#define JITTER_MEMORY 8   /* soundings */

enum { HALF = BR_PAIRED_BEAMS / 2 };

br_code br_opposite_code(const br_array_info *array, br_code code)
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
    link->pair_chain_values = BR_NEW(&link->arena, br_cf, most * link->separate_chains);
    link->direct_spectrum = BR_NEW(&link->arena, br_cf, subcarriers);
    link->half_means = BR_NEW(&link->arena, br_cf, 2 * subcarriers);
    link->pairs.count = BR_PAIRED_BEAMS;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_array *array = link->devices.arrays[end];
        const size_t width = link->ends[end].rows.width;
        br_code *codes = BR_NEW(&link->arena, br_code, BR_PAIRED_BEAMS * width);
        link->ends[end].joined = BR_NEW(&link->arena, br_code, most * width);
        if (br_arena_check(&link->arena, err))
            return err->status;
        link->pairs.codes[end] = codes;
        for (size_t beam = 0; array && beam < BR_PAIRED_BEAMS; beam++) {
            const br_code *wide = link->ends[end].wide + beam / 2 * width;
            const bool turned = beam % 2 && end == br_link_turned_end(link);
            for (size_t i = 0; i < width; i++)
                *codes++ = turned ? br_opposite_code(&array->info, wide[i]) : wide[i];
        }
    }
    return BR_OK;
}

bool br_link_has_strong_direct(const br_link *link)
{
    return link->state.direct > STRONG_DIRECT;
}

/* The mean of [HALF][size]. */
static void average(const br_cf *rows, size_t size, br_cf *mean)
{
    memset(mean, 0, size * sizeof *mean);
    for (size_t beam = 0; beam < HALF; beam++)
        br_add_scaled(mean, rows + beam * size, 1.0f / HALF, size);
}

/* Gives `count` probes without the direct path, and that path at their middle. `rows` holds them
 * between the two halves of the pairs, as [BR_PAIRED_BEAMS + count][size]. Motion turns the path
 * against the reference beam, so it is interpolated between the halves. */
static void take_out_direct(const br_link *self, const br_cf *rows, size_t count, size_t size,
                            br_cf *probes, br_cf *direct)
{
    br_cf *first = self->half_means, *last = first + size;
    average(rows, size, first);
    average(rows + (HALF + count) * size, size, last);
    br_scale(direct, first, 0.5f, size);
    br_add_scaled(direct, last, 0.5f, size);
    for (size_t i = 0; i < count; i++) {
        const float share = ((float)i + (HALF + 1) / 2.0f) / (float)(count + HALF);
        memcpy(probes + i * size, rows + (HALF + i) * size, size * sizeof *probes);
        br_add_scaled(probes + i * size, first, share - 1, size);
        br_add_scaled(probes + i * size, last, -share, size);
    }
}

/* Phase noise turns the direct path in each slot, so the pairs' means differ more in phase than in
 * size. Noise and the arrays' errors change both alike. */
static void follow_jitter(br_link *self, size_t probes, size_t subcarriers)
{
    double excess = 0;
    for (size_t beam = 0; beam < BR_PAIRED_BEAMS; beam += 2) {
        const br_cf *direct = self->half_means + beam / HALF * subcarriers;
        const br_cf *pair = self->pair_spectra + (beam + beam / HALF * probes) * subcarriers;
        const br_cf ratio = (br_dot_conj(pair, direct, subcarriers) +
                             br_dot_conj(pair + subcarriers, direct, subcarriers)) /
                            (2 * br_energy(direct, subcarriers));
        excess += pow(cimagf(ratio), 2) - pow(crealf(ratio) - 1, 2);
    }
    const double variance = 2 * excess / (BR_PAIRED_BEAMS / 2.0 - 2);
    if (fabs(variance) < MOST_JITTER)
        self->state.phase_jitter += (variance - self->state.phase_jitter) / JITTER_MEMORY;
}

static br_beam_codes join_pairs(br_link *self, const br_beam_codes *probes)
{
    br_beam_codes all = {.count = BR_PAIRED_BEAMS + probes->count};
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t width = self->ends[end].rows.width, row = width * sizeof(br_code);
        br_code *codes = self->ends[end].joined;
        all.codes[end] = codes;
        if (!width)
            continue;
        memcpy(codes, self->pairs.codes[end], HALF * row);
        if (probes->count)
            memcpy(codes + HALF * width, probes->codes[end], probes->count * row);
        memcpy(codes + (HALF + probes->count) * width, self->pairs.codes[end] + HALF * width,
               HALF * row);
    }
    return all;
}

/* Sounds `probes`, which are few enough for that or none, between the two halves of the pairs. */
static br_status sound_within_pairs(br_link *self, const br_beam_codes *probes,
                                    br_sounding *sounding, br_usage *usage, br_error *err)
{
    const size_t subcarriers = br_subcarriers(self->config.sounding), count = probes->count;
    br_cf values[BR_PAIRED_BEAMS + BR_JOINED_PROBES];
    br_cf *const own_values = sounding->values, *const own_spectra = sounding->spectra;
    br_cf *const own_chain_values = sounding->chain_values;
    const br_beam_codes all = join_pairs(self, probes);
    sounding->values = values;
    sounding->chain_values = own_chain_values ? self->pair_chain_values : NULL;
    sounding->spectra = own_spectra ? self->pair_spectra : NULL;
    const br_status status = br_link_sound_all_paths(self, &all, sounding, usage, err);
    sounding->values = own_values;
    sounding->chain_values = own_chain_values;
    sounding->spectra = own_spectra;
    if (status)
        return status;
    if (own_chain_values)
        take_out_direct(self, self->pair_chain_values, count, self->separate_chains,
                        own_chain_values, self->direct_chain_values);
    take_out_direct(self, values, count, 1, own_values, &self->state.direct_value);
    if (!own_spectra)
        return BR_OK;
    take_out_direct(self, self->pair_spectra, count, subcarriers, own_spectra,
                    self->direct_spectrum);
    if (!usage->faults && br_link_has_strong_direct(self))
        follow_jitter(self, count, subcarriers);
    return BR_OK;
}

/* Fills self->pair_spectra, and gives the noise variance of a value. */
static br_status sound_pairs(br_link *self, double pnr_db, double *noise, br_usage *usage,
                             br_error *err)
{
    br_sounding sounding = {.pnr_db = pnr_db, .spectra = self->pair_spectra};
    const br_status status = sound_within_pairs(self, &(br_beam_codes){0}, &sounding, usage, err);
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
    sounding->power_only = false;
    if (probes->count <= BR_JOINED_PROBES)
        return sound_within_pairs(link, probes, sounding, usage, err);
    if (sound_within_pairs(link, &(br_beam_codes){0}, sounding, usage, err) ||
        br_link_sound_all_paths(link, probes, sounding, usage, err))
        return err->status;
    for (size_t i = 0; i < probes->count; i++) {
        sounding->values[i] -= link->state.direct_value;
        if (sounding->chain_values)
            br_add_scaled(sounding->chain_values + i * link->separate_chains,
                          link->direct_chain_values, -1, link->separate_chains);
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

double br_link_direct_residue(const br_link *link)
{
    const size_t subcarriers = br_subcarriers(link->config.sounding);
    const br_cf *direct = br_link_direct_spectrum(link);
    return direct ? fmax(link->state.phase_jitter, 0) * br_energy(direct, subcarriers) /
                        (double)subcarriers
                  : 0;
}

size_t br_link_loudest(const br_link *link, const br_cf *values, size_t count)
{
    const br_cf direct = link->state.direct_value;
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = br_power(values[i] + direct) > br_power(values[best] + direct) ? i : best;
    return best;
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
    return sum / (BR_PAIRED_BEAMS / 2.0 * (double)subcarriers);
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
    for (int attempt = 0; attempt < BR_START_ATTEMPTS && br_link_turned_end(link) != BR_ENDS;
         attempt++) {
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
