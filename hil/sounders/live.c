#include "hil/sounders/live.h"

#include <stdio.h>

#include "base/owner.h"
#include "base/vector.h"
#include "dsp/frame/modem.h"
#include "hil/budget.h"

#define FAILED_RESTARTS 20 /* in a row, before the sounder gives up */
#define CURVE_SHORTFALL_DB 0.5

br_live_sounder *br_live_sounder_of(br_sounder *sounder)
{
    return BR_OWNER(br_live_sounder, sounder, sounder);
}

void br_live_label(const br_live_sounder *self, const char *label, const char *method,
                   double level_db, double curve_db, const br_beam_codes *beams)
{
    if (!self->recorder || !method)
        return;
    const br_beam_codes *used = beams ? beams : &(const br_beam_codes){0};
    br_recording_step step = {.level_db = level_db,
                              .curve_db = curve_db,
                              .beams = used->count,
                              .codes = {used->codes[BR_TX], used->codes[BR_RX]}};
    snprintf(step.label, sizeof step.label, "%s", label);
    snprintf(step.method, sizeof step.method, "%s", method);
    br_recorder_step(self->recorder, &step);
}

/* What a link measures of itself while an oscillator runs free would spoil all later frames. */
static br_status start_link(br_live_sounder *self, br_usage *usage, br_error *err)
{
    if (br_link_start(self->link, usage, err))
        return err->status;
    if (br_link_measured(self->link)->garbled && !self->always_garbled)
        return br_fail(err, BR_DEVICE,
                       "the signal is heard but garbled, as when an oscillator has lost its lock; "
                       "run `beamrig doctor`");
    return BR_OK;
}

/* A link that stays lost may have drifted out of sync's reach. */
static br_status restart(br_live_sounder *self, br_frame *frame, br_error *err)
{
    br_usage usage = {0};
    br_error cause;
    if (start_link(self, &usage, &cause) == BR_OK) {
        self->lost = self->failed_restarts = 0;
        self->restarts++;
        self->survey.trim = 1;
        return BR_OK;
    }
    frame->faults = BR_FAULT_NO_SYNC | usage.faults;
    frame->time = usage.first;
    if (!(usage.faults & BR_DEVICE_FAULTS)) /* those have a limit of their own */
        self->failed_restarts++;
    if (cause.status == BR_DEVICE && self->failed_restarts < FAILED_RESTARTS)
        return BR_OK;
    *err = cause;
    return br_error_prefix(err, "the link is lost at frame %zu", frame->number);
}

br_status br_live_restart_if_lost(br_live_sounder *self, br_error *err)
{
    br_frame *frame = self->sounder.state->frame;
    if (!self->surveyed)
        self->always_garbled = br_link_measured(self->link)->garbled;
    bool needed = self->lost >= BR_LOST_FRAMES;
    if ((!needed && br_link_needs_start(self->link, &needed, err)) ||
        (needed && restart(self, frame, err)))
        return err->status;
    br_link_heed_interference(self->link);
    frame->restarts = self->restarts;
    self->trim = self->survey.trim;
    self->noise_dbfs = br_link_measured(self->link)->noise_dbfs;
    return BR_OK;
}

/* Without a scenario, the methods' time is the radio's. */
static void set_time(br_live_sounder *self, br_frame *frame)
{
    const double rate = br_link_devices(self->link)->radio->info.sample_rate;
    if (!self->first_time)
        self->first_time = frame->time;
    self->elapsed_s = fmax(self->elapsed_s, (double)(frame->time - self->first_time) / rate);
    if (isnan(frame->time_s))
        frame->time_s = self->elapsed_s;
}

br_status br_live_survey(br_live_sounder *self, double pnr_db, br_error *err)
{
    br_frame *frame = self->sounder.state->frame;
    br_usage usage;
    br_link_watched(self->link); /* what came before is no part of this frame */
    /* Interference that called for a fresh start may also have spoiled it. */
    self->interfered &= frame->faults != 0;
    self->resurvey.count = 0;
    if (!frame->faults) {
        br_live_label(self, BR_STEP_SURVEY, "", br_survey_level(pnr_db), NAN, &self->survey.probes);
        if (br_survey_take(&self->survey, pnr_db, &usage, err))
            return err->status;
        br_resurvey_begin(&self->resurvey, &usage);
        self->surveyed = true;
        frame->time = usage.first;
        frame->faults = usage.faults;
        if (!(usage.faults & BR_DEVICE_FAULTS))
            self->lost = usage.faults & BR_FAULT_NO_SYNC ? self->lost + 1 : 0;
    }
    set_time(self, frame);
    return BR_OK;
}

br_status br_live_level(br_live_sounder *self, double pnr_db, double offset_db, br_error *err)
{
    br_frame_state *state = self->sounder.state;
    br_frame *frame = state->frame;
    br_usage check = {0};
    if (frame->faults)
        return BR_OK;
    self->sync = (br_usage){0};
    br_live_label(self, BR_STEP_SYNC, "", pnr_db, NAN, NULL);
    if (br_link_sync(self->link, pnr_db + fmax(offset_db, 0), &self->sync, err))
        return err->status;
    br_frame_charge(frame, &self->sync);
    state->sync_slots = self->sync.slots;
    if (frame->faults)
        return BR_OK;
    br_live_label(self, BR_STEP_CHECK, "", pnr_db, NAN, &self->survey.probes);
    if (br_survey_check(&self->survey, pnr_db + offset_db, &frame->pnr, &check, err))
        return err->status;
    br_frame_charge(frame, &check);
    br_resurvey_note_check(&self->resurvey);
    frame->pnr *= br_db_to_power(-offset_db);
    frame->survey_pnr_db = self->survey.pnr_db;
    state->probe_pnr_db = pnr_db - check.shortfall_db;
    br_link_keep_corrections(self->link);
    return BR_OK;
}

br_status br_live_sound_spare(br_live_sounder *self, double pnr_db, br_error *err)
{
    br_frame *frame = self->sounder.state->frame;
    br_usage usage = {0};
    if (frame->faults)
        return BR_OK;
    br_live_label(self, BR_STEP_SPARE, "", br_survey_level(pnr_db), NAN, &self->survey.probes);
    if (br_survey_spare(&self->survey, pnr_db, &usage, err))
        return err->status;
    frame->faults |= usage.faults;
    return BR_OK;
}

/* Echoes can also make the survey look unsteady. */
static void watch_survey(br_live_sounder *self, br_frame *frame)
{
    const unsigned found = br_link_watched(self->link);
    self->interfered = found & BR_FAULT_INTERFERENCE;
    if (found && !self->interfered && !(frame->faults & ~(unsigned)BR_FAULT_UNSTEADY))
        frame->faults = found;
}

/* At a low PNR a level check that met silence is only a little quieter than it should be. */
static void check_heard(const br_live_sounder *self, br_frame_state *state)
{
    const br_survey *survey = &self->survey;
    const double gain =
        survey->gain * br_energy(survey->narrow, survey->entries) / (double)survey->entries;
    if (br_has_vanished(1 + gain * state->frame->pnr, gain * br_db_to_power(state->probe_pnr_db), 1,
                        survey->entries))
        state->frame->faults = BR_FAULT_UNSTEADY;
}

static br_status begin(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    const double pnr_db = sounder->config.pnr_db;
    br_recording_number saved[BR_RECORDING_NUMBERS];
    if (br_live_restart_if_lost(self, err))
        return err->status;
    if (self->recorder)
        br_recorder_open_frame(self->recorder, saved,
                               br_link_save(self->link, self->survey.trim, saved));
    if (br_live_survey(self, pnr_db, err))
        return err->status;
    watch_survey(self, state->frame);
    if (br_live_level(self, pnr_db, 0, err))
        return err->status;
    if (!state->frame->faults && !self->moving)
        check_heard(self, state);
    if ((self->recorder && br_live_sound_spare(self, pnr_db, err)) ||
        br_live_follow_probes(self, err))
        return err->status;
    if (!state->frame->faults)
        br_budget_set_bounds(sounder, br_link_highest_snr(self->link));
    return BR_OK;
}

typedef struct {
    const br_steering *steering;
    br_warm_up method;
} turn_parts;

/* The rest of a frame, and a radio's driver, have driven these out of the caches. */
static void warm_turn(void *user)
{
    const turn_parts *parts = user;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (parts->steering->ends[end].shifter)
            br_shifter_warm(parts->steering->ends[end].shifter);
    br_warm_up_run(parts->method);
}

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    turn_parts parts = {sounder->model->steering, probes->warm_up};
    for (size_t first = 0; first < probes->count; first += BR_STEERING_BEAMS) {
        const br_beam_codes codes = br_steering_codes(&self->steering, probes, first, BR_AS_PROBE);
        br_sounding sounding = {.pnr_db = sounder->config.pnr_db, .values = values + first};
        if (probes->warm_up.run && first + codes.count == probes->count)
            sounding.warm_up = (br_warm_up){warm_turn, &parts};
        if (probes->spectra)
            sounding.spectra = probes->spectra + first * self->survey.subcarriers;
        if (probes->by_chain) {
            sounding.values = self->sums;
            sounding.chain_values = values + first * self->steering.array_setup.separate_chains;
        }
        br_live_count_computing(self, turn);
        br_live_label(self, br_probes_label(probes), turn->method, sounding.pnr_db, NAN, &codes);
        if (br_sound_steadily(self->link, &codes, &sounding, &turn->usage, err))
            return err->status;
        if (sounding.spectra)
            br_survey_align(&self->survey, sounding.spectra, codes.count);
    }
    return BR_OK;
}

static br_status steer(br_sounder *sounder, const br_beams *beam, br_error *err)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    const br_beam_codes codes = br_steering_codes(&self->steering, beam, 0, BR_AS_PAYLOAD);
    return br_link_steer(self->link, &codes, err);
}

/* For a payload that follows at once. */
static float advance(br_live_sounder *self, const br_turn_state *turn, const br_beams *beam)
{
    const br_radio_info *radio = &br_link_devices(self->link)->radio->info;
    const br_ticks now =
        turn->usage.bursts ? turn->usage.last : br_link_measured(self->link)->sent_until;
    if (!self->sounder.resurvey)
        return 0;
    return br_resurvey_advance(&self->resurvey, &self->steering, beam, now,
                               now + radio->lead + radio->time_offset);
}

static br_status transceive(br_sounder *sounder, br_turn_state *turn, const br_beams *beams,
                            br_waveform *waveform, br_error *err)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    if (br_link_check_waveform(self->link, waveform, beams->count, err))
        return err->status;
    const br_beam_codes codes = br_steering_codes(&self->steering, beams, 0, BR_AS_PROBE);
    const br_recording_step step = {.label = BR_STEP_WAVEFORM,
                                    .level_db = sounder->config.snr_db,
                                    .curve_db = NAN,
                                    .beams = codes.count,
                                    .codes = {codes.codes[BR_TX], codes.codes[BR_RX]},
                                    .starts = waveform->starts};
    if (self->recorder)
        br_recorder_step(self->recorder, &step);
    return br_link_transceive(self->link, &codes, step.level_db, waveform, &turn->usage, err);
}

br_beam_codes br_live_encode(br_live_sounder *self, br_turn_state *turn, const br_beams *beam)
{
    br_steering *steering = self->sounder.model->steering;
    steering->advance = turn->advance = advance(self, turn, beam);
    const br_beam_codes codes = br_steering_codes(steering, beam, 0, BR_AS_PAYLOAD);
    steering->advance = 0;
    br_live_time_probes(self, turn);
    turn->result->slots = self->sync.slots + turn->usage.slots;
    if (turn->usage.bursts && turn->result->probes && !turn->reassembled)
        turn->probed = turn->usage.first + (turn->usage.last - turn->usage.first) / 2;
    return codes;
}

br_status br_live_send(br_link *link, const br_beam_codes *beam, double snr_db,
                       br_payloads *payloads, br_usage *usage, br_error *err)
{
    const br_link_config *config = br_link_configuration(link);
    if (br_link_measure(link, beam, snr_db, &payloads->quality, usage, err))
        return err->status;
    payloads->start =
        usage->last - (br_ticks)(config->training_symbols * br_symbol_length(config->payload));
    payloads->pause = 0;
    return br_link_deliver(link, beam, snr_db, payloads->quality.rough_rate, &payloads->delivery,
                           usage, err);
}

/* The curve may ask for more than the rig has, or meet silence or interference. That spoils the
 * point and not the frame. */
br_status br_live_send_curve(br_link *link, const br_beam_codes *beam, double curve_db,
                             br_payloads *payloads, br_usage *usage, br_error *err)
{
    br_usage extra = {0};
    br_quality point;
    payloads->curve_rate = NAN;
    if (isnan(curve_db))
        return BR_OK;
    br_link_watched(link);
    if (br_link_measure(link, beam, curve_db, &point, &extra, err))
        return err->status;
    const br_quality *usual = &payloads->quality;
    const double expected =
        log2(1 + (exp2(usual->clean_rate) - 1) * br_db_to_power(curve_db - usual->snr_db));
    const bool silent = br_falls_short(2 * point.clean_rate, expected);
    if (!(br_link_watched(link) & BR_FAULT_INTERFERENCE) && !silent && !extra.faults &&
        extra.shortfall_db <= CURVE_SHORTFALL_DB)
        payloads->curve_rate = point.rate;
    usage->faults |= extra.faults & ~(unsigned)BR_FAULT_CLIPPED;
    return BR_OK;
}

void br_live_fill_turn(const br_live_sounder *self, br_turn_state *turn, const br_beams *beam,
                       const br_beam_codes *codes)
{
    const br_payloads *payloads = &turn->payloads;
    br_turn *result = turn->result;
    br_live_time_payload(self, turn);
    turn->usage.first += payloads->pause; /* for a caller that goes on with the turn */
    result->rates.measured = result->budget[BR_AFTER_RF] = payloads->quality.rate;
    result->budget[BR_AFTER_ARRAY] = payloads->quality.clean_rate;
    result->budget[BR_AFTER_LEAKAGE] = payloads->quality.clean_rate - payloads->quality.leak_cost;
    result->curve.measured = payloads->curve_rate;
    result->delivery = payloads->delivery;
    result->symbols = result->predicted ? NULL : payloads->quality.symbols;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_steering_end *at = &self->sounder.model->steering->ends[end];
        result->index[end] = at->numbered && beam->index[end] ? beam->index[end][0] : -1;
        if (!at->shifter)
            continue;
        br_shifter_weights(at->shifter, codes->codes[end], turn->weights[end]);
        result->weights[end] = turn->weights[end];
    }
}

static br_status transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                          br_error *err)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    const br_beam_codes codes = br_live_encode(self, turn, beam);
    const double snr_db = sounder->config.snr_db, curve_db = turn->curve_db;
    br_live_label(self, BR_STEP_PAYLOAD, turn->method, snr_db, curve_db, &codes);
    if (self->recorder && turn->method)
        br_recorder_time_step(self->recorder, turn->unclocked);
    if (br_live_send(self->link, &codes, snr_db, &turn->payloads, &turn->usage, err) ||
        (turn->method && !turn->usage.faults && br_live_follow_payload(self, turn, &codes, err)))
        return err->status;
    if (!isnan(curve_db))
        br_live_label(self, BR_STEP_CURVE, "", curve_db, NAN, NULL);
    self->interfered |= br_link_watched(self->link) & BR_FAULT_INTERFERENCE;
    /* The survey has taken the arrays off the beam, which the caller may want held. */
    if (br_live_send_curve(self->link, &codes, curve_db, &turn->payloads, &turn->usage, err) ||
        (isnan(curve_db) && br_link_steer(self->link, &codes, err)))
        return err->status;
    br_live_fill_turn(self, turn, beam, &codes);
    return BR_OK;
}

br_status br_live_sounder_describe(const br_link *link, const br_codebook *const codebooks[BR_ENDS],
                                   br_array_setup *arrays, br_error *err)
{
    size_t size[BR_ENDS];
    br_steering_describe(link, codebooks, arrays, size);
    return br_survey_check_size(size, err);
}

static void describe_band(br_live_sounder *self)
{
    double *hz = BR_NEW(&self->arena, double, self->survey.subcarriers);
    if (hz)
        br_subcarrier_frequencies(br_link_configuration(self->link)->sounding,
                                  br_link_devices(self->link)->radio->info.sample_rate, hz);
    self->steering.array_setup.subcarriers = self->survey.subcarriers;
    self->steering.array_setup.subcarrier_hz = hz;
}

br_status br_live_sounder_init(br_live_sounder *self, const br_sounder_ops *ops,
                               const br_sounder_config *config, br_link *link, br_error *err)
{
    self->sounder = (br_sounder){.ops = ops, .config = *config, .model = &self->model};
    self->link = link;
    self->restart_faults = BR_FAULT_UNLOCKED | BR_FAULT_UNSTEADY;
    if (br_steering_init(&self->steering, link, config->shifters, config->codebooks, &self->arena,
                         err) ||
        br_survey_init(&self->survey, link, &self->steering, &self->arena, err))
        return err->status;
    br_rate_model_init(&self->model, &self->survey, &self->steering, &self->arena);
    br_resurvey_init(&self->resurvey, &self->survey, &self->steering, &self->arena);
    self->sums = BR_NEW(&self->arena, br_cf, BR_STEERING_BEAMS);
    describe_band(self);
    self->sounder.resurvey = &self->resurvey;
    self->moving = 1; /* until a survey shows otherwise */
    return br_arena_check(&self->arena, err);
}

void br_live_sounder_destroy(br_sounder *sounder)
{
    br_live_sounder *self = br_live_sounder_of(sounder);
    br_survey_release(&self->survey);
    br_steering_release(&self->steering);
    br_arena_free(&self->arena);
}

br_status br_live_sounder_create(const br_sounder_config *config, br_link *link,
                                 br_recorder *recorder, br_sounder **out, br_error *err)
{
    static const br_sounder_ops ops = {
        begin, sound, steer, transmit, br_live_end, br_live_sounder_destroy, NULL, transceive};
    br_live_sounder *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->recorder = recorder;
    if (br_live_sounder_init(self, &ops, config, link, err)) {
        br_live_sounder_destroy(&self->sounder);
        return err->status;
    }
    *out = &self->sounder;
    return BR_OK;
}

static void add_soundings(const br_link *link, size_t probes, size_t times, br_recording_size *size)
{
    const br_cost cost = br_link_sounding_cost(link, probes, &(br_sounding){0});
    size->samples += times * cost.samples;
    size->bursts += times * cost.bursts;
    size->beams += times * probes;
    size->steps += times * (1 + probes / BR_STEERING_BEAMS);
}

br_recording_size br_live_frame_size(const br_sounder *sounder, const br_link *link,
                                     const br_probe_budget *turns, size_t count)
{
    const br_link_config *config = br_link_configuration(link);
    const size_t training = config->training_symbols * (sounder->config.curve_points ? 2 : 1);
    const size_t symbols = training + BR_MODEM_TRAINING + config->data_symbols;
    br_recording_size size = {.samples = count * symbols * br_symbol_length(config->payload),
                              .bursts = 3 * count,
                              .steps = 1 + 2 * count,
                              .beams = count};
    size.samples += br_link_leak_samples(link);
    const double sync_pnrs_db[] = {br_survey_level(sounder->config.pnr_db), sounder->config.pnr_db};
    for (size_t i = 0; i < BR_COUNT(sync_pnrs_db); i++) {
        const br_cost cost = br_link_sync_cost(link, sync_pnrs_db[i]);
        size.samples += cost.samples;
        size.bursts += cost.bursts;
    }
    /* The survey, the level check, the spare sounding, and the survey after each payload. */
    add_soundings(link, sounder->model->survey->entries, 3, &size);
    add_soundings(link, br_resurvey_size(sounder->resurvey),
                  count * (sounder->resurvey->stored ? BR_ROUNDS : 1), &size);
    for (const br_probe_budget *turn = turns; turn < turns + count; turn++) {
        const size_t rounds = br_min_size(turn->rounds, turn->probes);
        if (!rounds)
            continue;
        const size_t each = turn->probes / rounds, longer = turn->probes % rounds;
        add_soundings(link, each, rounds - longer, &size);
        add_soundings(link, each + 1, longer, &size);
    }
    return size;
}
