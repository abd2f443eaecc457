/* Several receive chains, each behind an equal run of the array's elements. Each is freed of its
 * own DC and image, and their sum then stands for one array. So the phase between two chains is an
 * error of their elements, which a calibration finds like any other. */
#include "hil/link/internal.h"

#include <string.h>

#include "base/vector.h"

#define BLOCK 1024 /* samples */
#define PART_BEAMS 8
#define PART_PNR_DB 30.0
#define LEAST_CHANGE 0.4 /* of a value's power; reversing all of a chain's elements gives 4 */
#define CROSSTALK 0.25   /* of that change, which another chain may show */

br_status br_link_prepare_chains(br_link *link, br_error *err)
{
    const br_radio_info *radio = &link->devices.radio->info;
    const br_array *array = link->devices.arrays[BR_RX];
    const size_t chains = radio->chains[BR_RX];
    if (radio->chains[BR_TX] > 1)
        return br_fail(err, BR_INPUT,
                       "the %s has %zu transmit chains, but the link can use only one",
                       radio->model, radio->chains[BR_TX]);
    if (chains < 2)
        return BR_OK;
    /* With no array at all, the link only listens for `doctor`. */
    if (array ? array->info.index_only : link->devices.arrays[BR_TX] != NULL)
        return br_fail(err, BR_INPUT,
                       "%zu receive chains need an rx_array that takes weights, which then set the "
                       "phase between them",
                       chains);
    if (array && br_elements(array->info.geometry) % chains)
        return br_fail(err, BR_INPUT,
                       "the receive array's %zu elements cannot be shared equally among %zu chains",
                       br_elements(array->info.geometry), chains);
    link->separate_chains = chains;
    link->spliced = BR_NEW(&link->arena, br_cf, link->rx_size);
    for (size_t chain = 0; chain < chains; chain++)
        link->chain_rx[chain] = BR_NEW(&link->arena, br_cf, link->rx_size);
    return br_arena_check(&link->arena, err);
}

static void add_chain(br_link *self, size_t chain, size_t count)
{
    const br_rx_chain *own = &self->state.chains[chain];
    const float scale = 1 / sqrtf((float)self->separate_chains);
    br_cf block[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t size = br_min_size(BLOCK, count - done);
        memcpy(block, self->chain_rx[chain] + done, size * sizeof *block);
        br_correct(&(br_front_end){own->dc, own->image, 0}, block, size);
        br_add_scaled(self->rx + done, block, scale, size);
    }
}

br_status br_link_receive(br_link *link, size_t count, unsigned *faults, br_error *err)
{
    br_radio *radio = link->devices.radio;
    if (!link->separate_chains)
        return radio->ops->receive(radio, &link->rx, count, faults, err);
    if (radio->ops->receive(radio, link->chain_rx, count, faults, err))
        return err->status;
    memset(link->rx, 0, count * sizeof *link->rx);
    for (size_t chain = 0; chain < link->separate_chains; chain++)
        add_chain(link, chain, count);
    return BR_OK;
}

float br_link_peak(const br_link *link, size_t count)
{
    float peak = br_largest_part(link->separate_chains ? link->chain_rx[0] : link->rx, count);
    for (size_t chain = 1; chain < link->separate_chains; chain++) {
        const float own = br_largest_part(link->chain_rx[chain], count);
        peak = own > peak || isnan(own) ? own : peak;
    }
    return peak;
}

br_status br_link_measure_chains(br_link *link, size_t captures, size_t count, br_error *err)
{
    br_image_evidence images[BR_MAX_CHAINS] = {0};
    for (size_t i = 0; link->separate_chains && i < captures; i++) {
        unsigned faults = 0;
        if (br_link_capture_silence(link, count, &faults, err))
            return err->status;
        for (size_t chain = 0; !faults && chain < link->separate_chains; chain++) {
            br_rx_chain *own = &link->state.chains[chain];
            own->dc = br_mean(link->chain_rx[chain], count);
            br_correct(&(br_front_end){.dc = own->dc}, link->chain_rx[chain], count);
            br_image_from_noise(&images[chain], link->chain_rx[chain], count);
            own->image = br_image_estimate(&images[chain]);
        }
    }
    return BR_OK;
}

void br_link_follow_chains(br_link *link, const br_burst *burst, size_t quiet, float weight)
{
    for (size_t chain = 0; chain < link->separate_chains; chain++) {
        br_cf *dc = &link->state.chains[chain].dc;
        *dc += weight * (br_mean(link->chain_rx[chain] + (burst->arrived - link->rx), quiet) - *dc);
    }
}

/* The phase reference may have a null in one chain, so every chain is read against the sum's. */
static br_cf *splice(br_link *self, size_t chain, br_slot_layout layout, const br_burst *burst)
{
    const br_rx_chain *own = &self->state.chains[chain];
    const size_t slot = br_symbol_length(self->config.sounding);
    br_cf *alone = self->chain_rx[chain], *arrived = alone + (burst->arrived - self->rx);
    if (br_link_predict_chain_leak(self, chain, burst))
        br_add_scaled(alone, self->leaked, -1, burst->captured);
    br_correct(&(br_front_end){own->dc, own->image, br_link_front_end(self).offset}, alone,
               burst->captured);
    if (burst->drive.added_noise > 0)
        br_link_add_noise(self, &self->added_noise, arrived, burst->samples,
                          burst->drive.added_noise);
    memcpy(self->spliced, burst->arrived, burst->samples * sizeof(br_cf));
    for (size_t probe = 0; probe < layout.probes; probe++) {
        const size_t at = br_slot_layout_slot(layout, probe) * slot;
        memcpy(self->spliced + at, arrived + at, slot * sizeof(br_cf));
    }
    return self->spliced;
}

void br_link_read_chains(br_link *link, br_slot_layout layout, const br_burst *burst,
                         br_sounding *sounding, br_cf *values)
{
    const size_t chains = link->separate_chains;
    br_cf read[BR_BURST_SLOTS];
    br_link_set_layout(link, layout, burst);
    for (size_t chain = 0; chain < chains; chain++) {
        br_cf *samples = splice(link, chain, layout, burst);
        if (br_link_drift(link, burst->samples) != 0)
            br_retime(&link->slot_symbols, link->skew, samples, burst->samples);
        if (sounding->weaken_db > 0)
            br_link_add_noise(link, &sounding->weakening, samples, burst->samples,
                              burst->noise * (br_db_to_power(sounding->weaken_db) - 1));
        br_slots_read(link->slots, samples, &(br_slot_reading){.values = read});
        for (size_t probe = 0; probe < layout.probes; probe++)
            values[probe * chains + link->state.chains[chain].part] = read[probe];
    }
}

/* By how much each chain's value changes when one part of the array is reversed. */
static br_status reverse_part(br_link *self, size_t part, double changes[], br_usage *usage,
                              br_error *err)
{
    const size_t chains = self->separate_chains;
    br_beam_codes pairs = {.count = 2 * PART_BEAMS};
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t width = self->ends[end].rows.width;
        br_code *codes = self->ends[end].joined;
        pairs.codes[end] = codes;
        for (size_t i = 0; i < pairs.count * width; i++) {
            const size_t beam = i / width, element = i % width;
            codes[i] = self->ends[end].wide[beam / 2 * width + element];
            if (end == BR_RX && beam % 2 && element * chains / width == part)
                codes[i] = br_opposite_code(&self->devices.arrays[end]->info, codes[i]);
        }
    }
    br_cf sums[2 * PART_BEAMS], values[2 * PART_BEAMS * BR_MAX_CHAINS];
    br_sounding sounding = {
        .pnr_db = PART_PNR_DB, .probes_per_reference = 2, .values = sums, .chain_values = values};
    if (br_link_sound_all_paths(self, &pairs, &sounding, usage, err))
        return err->status;
    for (size_t chain = 0; chain < chains; chain++) {
        changes[chain] = -2 * sounding.noise;
        for (const br_cf *pair = values + chain; pair < values + pairs.count * chains;
             pair += 2 * chains)
            changes[chain] += br_power(pair[0] - pair[chains]) / PART_BEAMS;
    }
    return BR_OK;
}

/* The chain that a part feeds; `chains` if none shows it. Fails if several do. */
static br_status find_chain(br_link *self, size_t part, size_t *found, br_error *err)
{
    const size_t chains = self->separate_chains, each = self->ends[BR_RX].rows.width / chains;
    double changes[BR_MAX_CHAINS] = {0};
    br_usage usage = {.faults = 1};
    for (int attempt = 0; attempt < BR_START_ATTEMPTS && usage.faults; attempt++) {
        usage = (br_usage){0};
        if (reverse_part(self, part, changes, &usage, err))
            return err->status;
    }
    if (usage.faults)
        return br_fail(err, BR_DEVICE, "the receive chains cannot be told apart: %s",
                       br_fault_advice((unsigned)__builtin_ctz(usage.faults)));
    size_t most = 0;
    for (size_t chain = 0; chain < chains; chain++)
        most = changes[chain] > changes[most] ? chain : most;
    *found = changes[most] > LEAST_CHANGE ? most : chains;
    for (size_t chain = 0; chain < chains; chain++)
        if (chain != most && changes[chain] > fmax(CROSSTALK * changes[most], LEAST_CHANGE))
            return br_fail(err, BR_INPUT,
                           "elements %zu to %zu reach more than one receive chain. Each chain must "
                           "serve a run of neighbouring elements; check rx_array.element_map",
                           part * each, (part + 1) * each - 1);
    return BR_OK;
}

/* The cables may be in any order. Chains and parts that show nothing are paired as they come. */
br_status br_link_find_parts(br_link *link, br_error *err)
{
    const size_t chains = link->separate_chains;
    size_t chain_of[BR_MAX_CHAINS] = {0};
    unsigned taken = 0;
    for (size_t chain = 0; chain < chains; chain++)
        link->state.chains[chain].part = chain;
    if (!br_link_coherent(link) || !link->devices.arrays[BR_RX])
        return BR_OK;
    for (size_t part = 0; part < chains; part++) {
        if (find_chain(link, part, &chain_of[part], err))
            return err->status;
        if (chain_of[part] < chains && taken >> chain_of[part] & 1)
            return br_fail(err, BR_DEVICE,
                           "one receive chain hears more than its part of the array; check the "
                           "cables, or take fewer chains");
        taken |= 1u << chain_of[part];
    }
    for (size_t part = 0; part < chains; part++) {
        const size_t chain =
            chain_of[part] < chains ? chain_of[part] : (size_t)__builtin_ctz(~taken);
        link->state.chains[chain].part = part;
        link->state.chains[chain].silent = chain_of[part] == chains;
        taken |= 1u << chain;
    }
    return BR_OK;
}
