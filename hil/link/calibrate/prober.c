#include "hil/link/calibrate/prober.h"

#include <string.h>

#include "base/stats.h"
#include "base/vector.h"

#define UNTIMED_BATCH 64 /* an array on a slow bus takes milliseconds a probe */
#define FEW_STEPS 8      /* with so few in a burst, free clocks slip during a full batch */
#define SYNC_LIFE 0.05   /* s */
#define TRIES 4
#define LEVEL_PNR_DB 15.0 /* at least, for the probes that set the level; no fit sees them */
#define LEVEL_PROBES 32
#define LEAST_PROBES 8
#define FAR_BEAMS 16
#define STEADY_POWER 0.35 /* variance over squared mean; random beams give 1 */

static br_end other(br_end end)
{
    return end == BR_TX ? BR_RX : BR_TX;
}

static const br_array_info *array_at(const br_prober *self, br_end end)
{
    const br_array *array = br_link_devices(self->link)->arrays[end];
    return array ? &array->info : NULL;
}

static br_status equip(br_prober *self, br_error *err)
{
    const bool free_clocks = br_link_devices(self->link)->radio->info.time_offset;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_array_info *array = array_at(self, end);
        if (!array)
            continue;
        if (!array->index_only && br_plan_create(br_array_width(array), array->states,
                                                 array->nominal, &self->plans[end], err))
            return err->status;
        if (array->max_steps == 0 || (free_clocks && array->max_steps < FEW_STEPS))
            self->batch = UNTIMED_BATCH;
        if (end != self->end)
            self->far_codes =
                BR_NEW(&self->arena, br_code, (BR_PROBER_BATCH * br_array_width(array)));
    }
    self->path = BR_NEW(&self->arena, br_cf, br_elements(self->array->geometry));
    self->reference = BR_NEW(&self->arena, br_code, self->width);
    if (br_readings_reserve(&self->arena, self->width, BR_PROBER_BATCH, &self->scratch, err))
        return err->status;
    br_reference_path(self->config->reference, self->array->geometry,
                      br_link_devices(self->link)->radio->info.carrier, self->path);
    return BR_OK;
}

br_status br_prober_create(br_link *link, br_end end, const br_calibrate_config *config,
                           br_usage *usage, br_prober **out, br_error *err)
{
    const br_array *array = br_link_devices(link)->arrays[end];
    if (!array)
        return br_fail(err, BR_INPUT, "the rig has no array at the %s",
                       end == BR_TX ? "transmitter" : "receiver");
    if (config->method == BR_CALIBRATE_COHERENT && !br_link_coherent(link))
        return br_fail(err, BR_INPUT,
                       "this rig cannot change beams inside a burst, so its probes share no phase: "
                       "calibrate it by power only");
    br_prober *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->link = link;
    self->usage = usage;
    self->config = config;
    self->end = end;
    self->array = &array->info;
    self->width = br_array_width(self->array);
    self->coherent = config->method <= BR_CALIBRATE_COHERENT && br_link_coherent(link);
    self->batch = BR_PROBER_BATCH;
    self->slots_before = usage->slots;
    if (config->resume)
        self->journal = *config->resume;
    if (equip(self, err)) {
        br_prober_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_prober_destroy(br_prober *prober)
{
    if (!prober)
        return;
    for (br_end end = 0; end < BR_ENDS; end++)
        br_plan_destroy(prober->plans[end]);
    br_arena_free(&prober->arena);
}

void br_prober_plan(br_prober *prober, br_end end, const char *series, size_t count, br_code *codes)
{
    if (prober->plans[end]) {
        const br_series named = {.rng = br_rng_stream(prober->config->seed, series)};
        br_plan_probes(prober->plans[end], named, 0, count, codes);
        return;
    }
    for (size_t i = 0; i < count; i++)
        codes[i] = (br_code)(i % array_at(prober, end)->rows);
}

static br_sounding sounding_for(const br_prober *self, double pnr_db, br_cf *values)
{
    return (br_sounding){.pnr_db = pnr_db,
                         .probes_per_reference = self->config->probes_per_reference,
                         .power_only = !self->coherent,
                         .muted_share = self->muted_share,
                         .values = values};
}

size_t br_prober_used(const br_prober *prober)
{
    return prober->journal.slots + prober->usage->slots - prober->slots_before;
}

size_t br_prober_cost(const br_prober *prober, size_t probes)
{
    const br_sounding sounding = sounding_for(prober, prober->config->pnr_db, NULL);
    return br_link_sounding_cost(prober->link, probes, &sounding).slots;
}

static bool fits(const br_prober *self, size_t slots)
{
    return self->config->slots == 0 || br_prober_used(self) + slots <= self->config->slots;
}

size_t br_prober_affordable(const br_prober *prober, size_t wanted, size_t reserved)
{
    while (wanted > 0 && !fits(prober, br_prober_cost(prober, wanted) + reserved))
        wanted--;
    return wanted;
}

static br_beam_codes probes_of(const br_prober *self, const br_code *codes, size_t count)
{
    br_beam_codes probes = {.count = count};
    probes.codes[self->end] = codes;
    probes.codes[other(self->end)] = self->far_codes;
    return probes;
}

static br_status spoiled(const br_prober *self, unsigned faults, br_error *err)
{
    const unsigned kind = (unsigned)__builtin_ctz(faults);
    return br_fail(
        err, BR_DEVICE, "calibration stops after %zu slots: its soundings are spoiled (%s): %s",
        br_prober_used(self), br_fault_name(kind),
        faults == BR_FAULT_UNSTEADY
            ? "the signal has gone; check the array and the path to the reference antenna"
            : br_fault_advice(kind));
}

br_status br_prober_sound(br_prober *prober, br_readings *readings, size_t first, size_t count,
                          double pnr_db, br_error *err)
{
    br_usage *usage = prober->usage;
    const br_beam_codes probes = probes_of(prober, readings->codes + first * prober->width, count);
    br_sounding sounding = sounding_for(prober, pnr_db, readings->values + first);
    unsigned faults = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        if (!fits(prober, br_prober_cost(prober, count)))
            break;
        const unsigned before = usage->faults;
        usage->faults = 0;
        if (br_link_sound(prober->link, &probes, &sounding, usage, err))
            return err->status;
        br_check_references(&sounding, prober->reference_power, usage);
        faults = usage->faults;
        usage->faults = before;
        prober->spoiled += faults != 0;
        if (!faults) {
            readings->count = first + count;
            readings->coherent = prober->coherent;
            readings->noise = sounding.noise;
            return BR_OK;
        }
    }
    if (faults)
        return spoiled(prober, faults, err);
    return br_fail(err, BR_INPUT, "%zu slots are too few to calibrate this array",
                   prober->config->slots);
}

static br_status find_timing(br_prober *self, br_error *err)
{
    br_usage *usage = self->usage;
    const unsigned before = usage->faults;
    unsigned faults = 0;
    for (int attempt = 0; attempt < TRIES && (attempt == 0 || fits(self, self->sync_slots));
         attempt++) {
        const size_t slots = usage->slots;
        usage->faults = 0;
        if (br_link_sync(self->link, fmax(self->config->pnr_db, LEVEL_PNR_DB), usage, err))
            return err->status;
        self->sync_slots = usage->slots - slots;
        self->synced = usage->last;
        faults = usage->faults;
        usage->faults = before;
        self->spoiled += faults != 0;
        if (!faults)
            return BR_OK;
    }
    return spoiled(self, faults, err);
}

static void use_reference(br_prober *self)
{
    const br_beam_codes beam = probes_of(self, self->reference, 1);
    br_link_set_reference(self->link, &beam);
}

br_status br_prober_keep_time(br_prober *prober, size_t reserved, br_error *err)
{
    const double rate = br_link_devices(prober->link)->radio->info.sample_rate;
    if ((double)(prober->usage->last - prober->synced) < SYNC_LIFE * rate ||
        !fits(prober, TRIES * prober->sync_slots + reserved))
        return BR_OK;
    if (find_timing(prober, err))
        return err->status;
    br_link_follow_drift(prober->link);
    use_reference(prober);
    return BR_OK;
}

/* Whole orthogonal sets show the level exactly; a tight budget gets part of one. */
static size_t level_probes(const br_prober *self)
{
    const size_t set = self->array->index_only ? self->array->rows : self->width;
    const size_t count = br_min_size((LEVEL_PROBES + set - 1) / set * set, BR_PROBER_BATCH);
    const size_t budget = self->config->slots;
    return budget ? br_min_size(count, br_max_size(budget / 12, LEAST_PROBES)) : count;
}

/* The other array may not be calibrated either, so its beam is the strongest of a few. */
static br_status steer_far_end(br_prober *self, double pnr_db, br_error *err)
{
    const br_array_info *far = array_at(self, other(self->end));
    const size_t width = br_array_width(far);
    const size_t count = far->index_only ? br_min_size(far->rows, BR_PROBER_BATCH) : FAR_BEAMS;
    br_prober_plan(self, other(self->end), "far end", count, self->far_codes);
    if (!self->config->resume) {
        br_prober_plan(self, self->end, "level", count, self->scratch.codes);
        if (br_prober_sound(self, &self->scratch, 0, count, pnr_db, err))
            return err->status;
        self->journal.far_beam = br_strongest(self->scratch.values, count);
    }
    const br_code *chosen = self->far_codes + self->journal.far_beam % count * width;
    for (size_t i = 0; i < BR_PROBER_BATCH; i++)
        memmove(self->far_codes + i * width, chosen, width * sizeof *chosen);
    return BR_OK;
}

/* Without phases a direct path stays in the readings. Random beams vary as noise does, so powers
 * that vary far less show it, and this gives its power. */
static double direct_power(const br_prober *self, const br_cf *values, size_t count)
{
    br_tally powers = {0};
    if (br_link_coherent(self->link) || self->array->index_only || self->width < LEAST_PROBES ||
        count < LEVEL_PROBES)
        return 0;
    for (size_t i = 0; i < count; i++)
        br_tally_add(&powers, br_power(values[i]));
    const double square = powers.mean * powers.mean;
    const double variance = powers.squares / (double)(count - 1);
    return variance < STEADY_POWER * square ? sqrt(square - variance) : 0;
}

br_status br_prober_start(br_prober *prober, br_error *err)
{
    const double pnr_db = fmax(prober->config->pnr_db, LEVEL_PNR_DB);
    br_readings *level = &prober->scratch;
    const size_t count = level_probes(prober);
    if (find_timing(prober, err) || (prober->far_codes && steer_far_end(prober, pnr_db, err)))
        return err->status;
    br_prober_plan(prober, prober->end, "level", count, level->codes);
    const bool coherent = prober->coherent;
    prober->coherent = false; /* only their power counts */
    if (br_prober_sound(prober, level, 0, count, pnr_db, err))
        return err->status;
    prober->coherent = coherent;

    const double gain = br_energy(level->values, count) / (double)count - level->noise -
                        direct_power(prober, level->values, count);
    if (!(gain > level->noise / 4))
        return br_fail(err, BR_DEVICE,
                       "the probes are lost in the noise: check that the reference antenna faces "
                       "the array, or allow more transmit gain");
    br_link_correct_level(prober->link, gain);
    if (!prober->config->resume)
        prober->journal.reference = br_link_loudest(prober->link, level->values, count);
    prober->reference_power = br_power(level->values[prober->journal.reference % count] +
                                       br_link_measured(prober->link)->direct_value) /
                              gain;
    memcpy(prober->reference, level->codes + prober->journal.reference % count * prober->width,
           prober->width * sizeof *prober->reference);
    use_reference(prober);
    return BR_OK;
}
