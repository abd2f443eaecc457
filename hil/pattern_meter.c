#include "hil/pattern_meter.h"

#include <string.h>

#include "base/vector.h"
#include "dsp/estimate/codebook.h"

#define ATTEMPTS 6      /* in a row */
#define RESTART_AFTER 2 /* of those without a sync */
#define BACK_OFF_DB 6.0 /* of the digital amplitude, after clipping */
#define TURNS 8
#define PAST_A_TIE 1e-3 /* rad, so that all elements round to the same side */

static br_end far_end(const br_pattern_meter *self)
{
    return self->config.end == BR_TX ? BR_RX : BR_TX;
}

static void find_errors(br_pattern_meter *self, const br_array_info *array)
{
    const br_steering_end *at = &self->steering.ends[self->config.end];
    const float scale = sqrtf((float)self->elements) / br_energy(array->nominal, array->states);
    for (size_t state = 0; state < array->states; state++) {
        for (size_t i = 0; i < self->elements; i++)
            at->scratch[i] = (br_code)state;
        br_shifter_weights(at->shifter, at->scratch, at->weights);
        br_add_scaled(self->errors, at->weights, scale * conjf(array->nominal[state]),
                      self->elements);
    }
}

/* Elements are probed with nominal weights, since a calibration knows little of one that has a null
 * where it was made. The probes' common phase takes several turns, which averages the errors of the
 * shifters' states. */
static br_status prepare_elements(br_pattern_meter *self, br_error *err)
{
    const br_array_info *array = &br_link_devices(self->link)->arrays[self->config.end]->info;
    const size_t count = self->elements, size = count * count;
    br_cf *weights = BR_NEW(&self->arena, br_cf, size), *turned = self->mean;
    br_shifter *nominal;
    self->turns = br_min_size(self->config.repeats, TURNS);
    self->element_codes = BR_NEW(&self->arena, br_code, self->turns * size);
    if (br_arena_check(&self->arena, err) ||
        br_shifter_create_nominal(count, array->states, array->nominal, &nominal, err))
        return err->status;
    find_errors(self, array);
    br_sounding_basis(array->geometry, count, weights);
    for (size_t row = 0; row < size; row += count) {
        br_shifter_nearest(nominal, weights + row, self->element_codes + row);
        br_shifter_weights(nominal, self->element_codes + row, weights + row);
        for (size_t turn = 1; turn < self->turns; turn++) {
            const double phase = 2 * BR_PI * (double)turn / (double)self->turns + PAST_A_TIE;
            br_scale(turned, weights + row, br_phasor(phase), count);
            br_shifter_nearest(nominal, turned, self->element_codes + turn * size + row);
        }
    }
    br_shifter_destroy(nominal);
    br_probe_set sets[BR_ENDS] = {0};
    sets[self->config.end] = (br_probe_set){count, count, weights};
    return br_least_squares_create(sets, 1, &self->solver, err);
}

static br_status prepare_probes(br_pattern_meter *self, br_error *err)
{
    const br_end end = self->config.end;
    const br_swept_end *beams = self->beams = &self->sweep.ends[end];
    br_arena *arena = &self->arena;
    self->elements = self->steering.array_setup.stored_beams[end] ? 0 : beams->width;
    const size_t count = self->probes.count = beams->count + self->elements;
    br_code *codes = BR_NEW(arena, br_code, count * beams->width);
    self->probes.codes[end] = self->codes = codes;
    self->probes.codes[far_end(self)] = self->far_codes =
        BR_NEW(arena, br_code, count * self->sweep.ends[far_end(self)].width);
    self->values = BR_NEW(arena, br_cf, br_max_size(count, self->sweep.pairs.count));
    self->mean = BR_NEW(arena, br_cf, self->elements);
    self->errors = BR_NEW(arena, br_cf, self->elements);
    self->reading.elements = BR_NEW(arena, br_cf, self->elements);
    self->reading.power = BR_NEW(arena, double, count);
    if (br_arena_check(arena, err))
        return err->status;
    memcpy(codes, beams->codes, beams->count * beams->width * sizeof *codes);
    return self->elements ? prepare_elements(self, err) : BR_OK;
}

br_status br_pattern_meter_create(const br_pattern_meter_config *config, br_link *link,
                                  br_pattern_meter **out, br_error *err)
{
    br_pattern_meter *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    self->link = link;
    if (br_steering_init(&self->steering, link, config->shifters, config->codebooks, &self->arena,
                         err) ||
        br_survey_init(&self->survey, link, &self->steering, &self->arena, err) ||
        br_beam_sweep_init(&self->sweep, &self->steering, &self->arena, err) ||
        prepare_probes(self, err)) {
        br_pattern_meter_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_pattern_meter_destroy(br_pattern_meter *self)
{
    if (!self)
        return;
    br_least_squares_destroy(self->solver);
    br_survey_release(&self->survey);
    br_steering_release(&self->steering);
    br_arena_free(&self->arena);
}

static br_status try_gains(br_pattern_meter *self, br_pattern_gains *gains, br_usage *usage,
                           br_error *err)
{
    const br_swept_end *far = &self->sweep.ends[far_end(self)];
    const size_t senders = self->sweep.ends[BR_TX].count;
    const double pnr_db = self->config.pnr_db - br_db((double)br_max_size(far->width, 1));
    br_sounding sounding = {.pnr_db = pnr_db, .values = self->values};
    if (br_survey_take(&self->survey, 0, usage, err) ||
        (!usage->faults && br_link_sync(self->link, self->config.pnr_db, usage, err)))
        return err->status;
    gains->tx_gain_db = br_link_measured(self->link)->tx_gain_db;
    gains->drive_db = pnr_db - br_link_pnr_at(self->link, 0);
    if (usage->faults || far->count == 1)
        return BR_OK;
    if (br_link_sound(self->link, &self->sweep.pairs, &sounding, usage, err))
        return err->status;
    usage->faults &= ~(unsigned)BR_FAULT_CLIPPED; /* the strongest pair is still that */
    const size_t best = br_strongest(self->values, self->sweep.pairs.count);
    gains->far_beam = far_end(self) == BR_TX ? best % senders : best / senders;
    return BR_OK;
}

br_status br_pattern_meter_find_gains(br_pattern_meter *self, br_pattern_gains *gains,
                                      br_error *err)
{
    br_usage usage = {0};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (try_gains(self, gains, &usage, err))
            return err->status;
        if (!usage.faults)
            return BR_OK;
    }
    const unsigned kind = (unsigned)__builtin_ctz(usage.faults);
    return br_fail(err, BR_DEVICE, "the level cannot be set at the reference angle (%s): %s",
                   br_fault_name(kind), br_fault_advice(kind));
}

void br_pattern_meter_hold(br_pattern_meter *self, br_pattern_gains gains)
{
    const br_swept_end *far = &self->sweep.ends[far_end(self)];
    self->gains = gains;
    br_link_hold_gains(self->link, gains.tx_gain_db);
    for (size_t i = 0; far->width && i < self->probes.count; i++)
        memcpy(self->far_codes + i * far->width, far->codes + gains.far_beam * far->width,
               far->width * sizeof(br_code));
}

/* The link's level only scales the values, and the drive alone decides what is sent. */
static br_status add_sounding(br_pattern_meter *self, size_t repeat, double drive_db,
                              br_usage *usage, br_error *err)
{
    br_pattern_reading *reading = &self->reading;
    br_sounding sounding = {.pnr_db = br_link_pnr_at(self->link, drive_db),
                            .probes_per_reference = 1,
                            .values = self->values};
    const size_t size = self->elements * self->elements;
    if (size)
        memcpy(self->codes + self->beams->count * self->elements,
               self->element_codes + repeat * self->turns / self->config.repeats * size,
               size * sizeof(br_code));
    if (br_sound_steadily(self->link, &self->probes, &sounding, usage, err))
        return err->status;
    usage->faults |= br_link_watched(self->link) & BR_FAULT_INTERFERENCE;
    if (usage->faults)
        return BR_OK;
    const double repeats = (double)self->config.repeats;
    const double scale = br_db_to_power(br_link_path_db(self->link));
    for (size_t i = 0; i < self->probes.count; i++)
        reading->power[i] += scale * (br_power(self->values[i]) - sounding.noise) / repeats;
    reading->floor += scale * sounding.noise / repeats / sqrt(repeats);
    /* Each turn and each sync has a phase of its own. */
    const br_cf *probed = self->values + self->beams->count;
    const br_cf turn = br_phasor(cargf(br_dot_conj(self->mean, probed, self->elements)));
    br_add_scaled(self->mean, probed, turn * (float)(sqrt(scale) / repeats), self->elements);
    return BR_OK;
}

/* After a long turn the carrier may have drifted out of a sync's reach. */
static br_status find_signal(br_pattern_meter *self, bool restart, double drive_db, br_usage *usage,
                             br_error *err)
{
    br_link *link = self->link;
    br_error cause;
    if (restart && br_link_start(link, &(br_usage){0}, &cause)) {
        usage->faults = BR_FAULT_NO_SYNC;
        if (cause.status == BR_DEVICE)
            return BR_OK;
        *err = cause;
        return err->status;
    }
    const double far_db = br_db((double)br_max_size(self->sweep.ends[far_end(self)].width, 1));
    br_link_heed_interference(link);
    if (br_link_follow_leak(link, err) ||
        br_link_sync(link, br_link_pnr_at(link, drive_db + far_db), usage, err))
        return err->status;
    usage->faults &= ~(unsigned)BR_FAULT_CARRIER_JUMP; /* it came before anything that counts */
    br_link_watched(link);
    return BR_OK;
}

static void finish_reading(br_pattern_meter *self)
{
    br_pattern_reading *reading = &self->reading;
    const size_t beams = self->beams->count, first = self->elements ? beams : 0;
    for (size_t i = first; i < self->probes.count; i++)
        reading->level += reading->power[i] / (double)(self->probes.count - first);
    for (size_t i = 0; i < beams; i++)
        reading->power[i] = fmax(reading->power[i], reading->floor);
    if (self->elements)
        br_least_squares_solve(self->solver, self->mean, 1, reading->elements);
}

br_status br_pattern_meter_read(br_pattern_meter *self, br_error *err)
{
    br_pattern_reading *reading = &self->reading;
    double drive_db = self->gains.drive_db;
    size_t done = 0, failures = 0, unheard = 0;
    reading->level = reading->floor = 0;
    memset(reading->power, 0, self->probes.count * sizeof *reading->power);
    memset(self->mean, 0, self->elements * sizeof *self->mean);
    while (done < self->config.repeats && failures++ < ATTEMPTS) {
        br_usage usage = {0};
        if (find_signal(self, unheard >= RESTART_AFTER, drive_db, &usage, err))
            return err->status;
        while (!usage.faults && done < self->config.repeats) {
            if (add_sounding(self, done, drive_db, &usage, err))
                return err->status;
            done += !usage.faults;
            failures = usage.faults ? failures : 0;
        }
        unheard = usage.faults & (BR_FAULT_NO_SYNC | BR_FAULT_UNSTEADY) ? unheard + 1 : 0;
        drive_db -= usage.faults & BR_FAULT_CLIPPED ? BACK_OFF_DB : 0;
        reading->faults = usage.faults;
    }
    if (!reading->faults)
        finish_reading(self);
    return BR_OK;
}
