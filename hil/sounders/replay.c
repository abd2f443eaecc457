#include "hil/sounders/replay.h"

#include <string.h>

#include "base/vector.h"
#include "hil/budget.h"
#include "hil/sounders/archive.h"

#define SPARE_MARGIN_DB 10.0
/* By which the codes of two releases or processors may differ in gain. */
#define SAME_BEAM_DB 0.02

typedef struct {
    br_live_sounder live;
    br_archive archive;
    const br_recording_frame *recorded;
    double recorded_pnr_db;
    bool has_codebooks;
    unsigned late_faults;      /* of the current frame, if its turns are played all the same */
    const br_turn_state *turn; /* the last that used the current frame */
    br_rng rng;                /* for the probes that it never sent */
} replay_sounder;

static replay_sounder *replay_of(br_sounder *sounder)
{
    return (replay_sounder *)br_live_sounder_of(sounder);
}

/* A beam that was not a number is the recorded method's fault, and not the frame's. */
static unsigned recorded_faults(const replay_sounder *self)
{
    return self->recorded->faults & ~(unsigned)BR_FAULT_BAD_BEAM;
}

/* With NULL, of any method. */
static bool had_turn(const br_recording_frame *recorded, const char *method)
{
    for (size_t i = 0; i < recorded->used.steps; i++) {
        const char *sender = recorded->steps[i].method;
        if (*sender && (!method || !strcmp(sender, method)))
            return true;
    }
    return false;
}

/* An array with no timed steps takes its codebook from the recorded survey, since another release
 * may have made it of other codes. */
static void adopt_codebooks(replay_sounder *self)
{
    const br_recording_step *survey = self->recorded->steps;
    br_steering *steering = &self->live.steering;
    if (self->has_codebooks || !self->recorded->used.steps ||
        survey->beams != self->live.survey.entries)
        return;
    self->has_codebooks = true;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_steering_end *at = &steering->ends[end];
        const size_t bytes = at->width * sizeof(br_code);
        const size_t stride = end == BR_TX ? 1 : steering->size[BR_TX];
        if (!at->book || !at->shifter)
            continue;
        for (size_t beam = 0; beam < steering->size[end]; beam++)
            memcpy(at->book + beam * at->width, survey->codes[end] + beam * stride * at->width,
                   bytes);
        memcpy(self->live.survey.codes[end], survey->codes[end], survey->beams * bytes);
    }
}

static br_status begin(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    replay_sounder *self = replay_of(sounder);
    br_live_sounder *live = &self->live;
    const br_recording_frame *recorded = self->recorded;
    const double sent_db = self->recorded_pnr_db, weaker_db = sent_db - sounder->config.pnr_db;
    br_frame *frame = state->frame;
    self->turn = NULL;
    self->late_faults = 0;
    frame->time = recorded->used.bursts ? recorded->bursts->sent : 0;
    frame->restarts = recorded->restarts;
    /* A method with state must also take the steps that it took before a fault was found. */
    frame->faults = state->stateful && had_turn(recorded, NULL) ? 0 : recorded_faults(self);
    if (frame->faults)
        return BR_OK;
    adopt_codebooks(self);
    if (br_archive_check(&self->archive, &live->survey.probes, err) ||
        br_link_restore(live->link, &live->survey.trim, recorded, err) ||
        br_live_survey(live, sent_db, err) || br_live_level(live, sent_db, 0, err) ||
        br_live_sound_spare(live, sent_db, err))
        return err->status;
    frame->pnr *= br_db_to_power(-weaker_db);
    frame->noise_added |= weaker_db > 0;
    state->probe_pnr_db -= weaker_db;
    if (frame->faults)
        return BR_OK;
    self->late_faults = recorded_faults(self);
    br_budget_set_bounds(sounder, br_link_highest_snr(live->link));
    return br_archive_fill(&self->archive, &live->resurvey, sounder->config.pnr_db,
                           br_sounder_rng(sounder, "weakening"), err);
}

/* A fault ended the recorded turns. The replay may have other methods, or another order, so it
 * cannot wait for that fault to come again. */
static bool admit(br_sounder *sounder, const char *method)
{
    const replay_sounder *self = replay_of(sounder);
    br_frame *frame = sounder->state->frame;
    frame->faults |= self->late_faults;
    return self->late_faults ? had_turn(self->recorded, method) : br_turns_go_on(sounder->state);
}

/* Each turn has the whole frame to draw on. */
static void enter_turn(replay_sounder *self, const br_turn_state *turn)
{
    if (self->turn == turn)
        return;
    self->turn = turn;
    self->rng = br_sounder_rng(&self->live.sounder, "made probes");
    br_archive_begin_turn(&self->archive);
}

static void add_usage(br_usage *total, const br_usage *part)
{
    total->faults |= part->faults;
    total->slots += part->slots;
    total->turnaround = total->bursts ? total->turnaround : part->turnaround;
    total->first = total->bursts ? total->first : part->first;
    total->last = part->last;
    total->bursts += part->bursts;
    total->shortfall_db = fmax(total->shortfall_db, part->shortfall_db);
    total->noise_added |= part->noise_added;
}

static br_status refuse_unsent(const replay_sounder *self, const br_turn_state *turn,
                               const char *what, br_error *err)
{
    return br_fail(err, BR_INPUT,
                   "%s asks for %s never sent in frame %zu. The array had no timed steps, so the "
                   "recording holds no channel from which to compute them",
                   turn->method, what, self->live.sounder.state->frame->number);
}

/* From the spare sounding, and never from the survey, which is to judge the method. */
static br_status make_probe(replay_sounder *self, br_turn_state *turn, const br_beams *probes,
                            size_t probe, br_cf *values, br_error *err)
{
    const br_frame_state *state = self->live.sounder.state;
    const br_survey *survey = &self->live.survey;
    const double noise = br_db_to_power(-state->probe_pnr_db), own = survey->spare_noise;
    if (br_steering_leaves_codebook(&self->live.steering, probes))
        return refuse_unsent(self, turn, "probes that were", err);
    if (br_db(noise / own) < SPARE_MARGIN_DB)
        return br_fail(
            err, BR_INPUT,
            "%s asks for probes that were never sent. The full sounding of frame %zu, at "
            "a PNR of %.1f dB, can stand in for them only up to a PNR of %.1f dB",
            turn->method, state->frame->number, -br_db(own), -br_db(own) - SPARE_MARGIN_DB);
    br_steering_values(&self->live.steering, survey->spare, probes, probe, values);
    br_rng_add_noise(&self->rng, values,
                     br_values_of(&self->live.steering.array_setup, probes) / probes->count,
                     (float)(noise - own));
    turn->result->made_probes++;
    return BR_OK;
}

static br_status sound(br_sounder *sounder, br_turn_state *turn, const br_beams *probes,
                       br_cf *values, br_error *err)
{
    replay_sounder *self = replay_of(sounder);
    const br_link *link = self->live.link;
    const size_t each = probes->by_chain ? self->live.steering.array_setup.separate_chains : 1;
    enter_turn(self, turn);
    for (size_t first = 0; first < probes->count; first += BR_STEERING_BEAMS) {
        const br_beam_codes codes =
            br_steering_codes(&self->live.steering, probes, first, BR_AS_PROBE);
        br_cf *spectra =
            probes->spectra ? probes->spectra + first * self->archive.subcarriers : NULL;
        const br_archived *round =
            br_archive_round(&self->archive, turn->method, br_probes_label(probes), &codes,
                             values + first * each, spectra);
        if (!round && spectra) { /* another method's round will do */
            round = br_archive_round(&self->archive, NULL, br_probes_label(probes), &codes,
                                     values + first, spectra);
            turn->reassembled = true;
        }
        if (round) {
            add_usage(&turn->usage, &round->usage);
            continue;
        }
        if (spectra)
            return br_fail(
                err, BR_INPUT,
                "frame %zu has no spectra of these probes of %s. A replay has those of a round "
                "that was recorded with its spectra, at this PNR or a higher one",
                sounder->state->frame->number, turn->method);
        turn->reassembled = true;
        turn->usage.slots += br_link_sounding_cost(link, codes.count, &(br_sounding){0}).slots;
        for (size_t i = first; i < first + codes.count; i++) {
            const br_beam_codes probe = br_link_beam(link, &codes, i - first);
            const br_archived *sent =
                probes->by_chain ? NULL : br_archive_probe(&self->archive, &probe, &values[i]);
            turn->probed = sent ? sent->usage.last : self->live.survey.spare_time;
            if (!sent && make_probe(self, turn, probes, i, values + i * each, err))
                return err->status;
        }
    }
    return BR_OK;
}

static double gain_db(const br_steering_end *at, const br_cf *wanted, const br_code *codes)
{
    br_shifter_weights(at->shifter, codes, at->weights);
    return br_db(br_power(br_dot_conj(at->weights, wanted, at->width)));
}

/* True if the step's codes are the beam's, or give its gain to within `margin_db`. */
static bool is_same_beam(const replay_sounder *self, const br_beams *beam,
                         const br_beam_codes *codes, const br_recording_step *step,
                         double margin_db)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_steering_end *at = &self->live.steering.ends[end];
        if (!at->width || !memcmp(codes->codes[end], step->codes[end], at->width * sizeof(br_code)))
            continue;
        if (beam->index[end] || margin_db == 0 ||
            !(fabs(gain_db(at, beam->weights[end], codes->codes[end]) -
                   gain_db(at, beam->weights[end], step->codes[end])) < margin_db))
            return false;
    }
    return true;
}

/* The recorded payloads through this beam at this SNR, or NULL. The method's own come first, in the
 * order sent. If it has had just the recorded probes, their codes may differ by rounding. */
static const br_archived *find_payloads(replay_sounder *self, const br_turn_state *turn,
                                        const br_beams *beam, const br_beam_codes *codes)
{
    const br_sounder_config *config = &self->live.sounder.config;
    const bool as_recorded = !turn->reassembled && config->pnr_db == self->recorded_pnr_db;
    const br_archived *found = NULL;
    for (size_t i = 0; i < self->archive.count; i++) {
        const br_archived *entry = &self->archive.entries[i];
        const br_recording_step *step = entry->step;
        const bool own = !strcmp(step->method, turn->method);
        if (strcmp(step->label, BR_STEP_PAYLOAD) != 0 || step->level_db != config->snr_db ||
            !is_same_beam(self, beam, codes, step, own && as_recorded ? SAME_BEAM_DB : 0))
            continue;
        if (own && !self->archive.taken[entry->first]) {
            self->archive.taken[entry->first] = true;
            return entry;
        }
        found = !found || own ? entry : found;
    }
    return found;
}

static br_status transmit(br_sounder *sounder, br_turn_state *turn, const br_beams *beam,
                          br_error *err)
{
    replay_sounder *self = replay_of(sounder);
    enter_turn(self, turn);
    const br_beam_codes codes = br_live_encode(&self->live, turn, beam);
    const br_archived *sent = find_payloads(self, turn, beam, &codes);
    if (!sent && br_steering_leaves_codebook(&self->live.steering, beam))
        return refuse_unsent(self, turn, "weights that were", err);
    turn->reassembled |= !sent || strcmp(sent->step->method, turn->method) != 0;
    turn->result->latency = NAN;
    turn->result->predicted = !sent;
    if (sent) {
        turn->payloads = sent->payloads;
        turn->unclocked = sent->step->unclocked;
        if (sent->step->curve_db != turn->curve_db)
            turn->payloads.curve_rate = NAN;
        add_usage(&turn->usage, &sent->usage);
    } else {
        br_predict_beam(sounder->model, beam, BR_AS_PAYLOAD);
        const double rate = br_predicted_rate(sounder->model, sounder->state->frame->snr_db);
        turn->payloads =
            (br_payloads){.quality = {.rate = rate, .clean_rate = rate},
                          .curve_rate = br_predicted_rate(sounder->model, turn->curve_db)};
    }
    br_live_fill_turn(&self->live, turn, beam, &codes);
    return BR_OK;
}

static br_status transceive(br_sounder *sounder, br_turn_state *turn, const br_beams *beams,
                            br_waveform *waveform, br_error *err)
{
    replay_sounder *self = replay_of(sounder);
    br_link *link = self->live.link;
    if (br_link_check_waveform(link, waveform, beams->count, err))
        return err->status;
    const br_beam_codes codes = br_steering_codes(&self->live.steering, beams, 0, BR_AS_PROBE);
    const br_recording_step *step = br_archive_waveform(&self->archive, &codes, waveform->starts);
    if (!step)
        return br_fail(err, BR_INPUT,
                       "frame %zu of the recording has no further waveform with this schedule",
                       self->recorded->number);
    return br_link_transceive(link, &codes, step->level_db, waveform, &turn->usage, err);
}

/* The rechecks were made when the frame was recorded. */
static br_status end(br_sounder *sounder, br_frame_state *state, br_error *err)
{
    (void)err;
    const unsigned recorded = recorded_faults(replay_of(sounder));
    if (recorded && (state->turns_started || state->frame->faults))
        state->frame->faults = recorded;
    return BR_OK;
}

br_status br_replay_sounder_create(const br_sounder_config *config, br_link *link,
                                   br_player *player, double recorded_pnr_db, br_sounder **out,
                                   br_error *err)
{
    static const br_sounder_ops ops = {
        begin, sound, NULL, transmit, end, br_live_sounder_destroy, admit, transceive};
    replay_sounder *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->recorded_pnr_db = recorded_pnr_db;
    self->recorded = br_player_frame(player);
    br_archive_init(&self->archive, player, br_subcarriers(br_link_configuration(link)->sounding),
                    &self->live.arena);
    if (br_live_sounder_init(&self->live, &ops, config, link, err)) {
        br_live_sounder_destroy(&self->live.sounder);
        return err->status;
    }
    *out = &self->live.sounder;
    return BR_OK;
}
