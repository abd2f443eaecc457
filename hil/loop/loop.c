#include "hil/loop.h"

#include "base/clock.h"
#include "base/vector.h"
#include "hil/loop/predict.h"

#define LOST_FRAMES 3      /* in a row, before the link is started again */
#define FAILED_RESTARTS 20 /* in a row, before the loop gives up */
#define CURVE_SHORTFALL_DB 0.5

struct br_loop {
    br_arena arena;
    br_loop_config config;
    br_link *link;
    br_steering steering;
    br_survey survey;
    br_predictor predictor;
    size_t frames;
    size_t lost, failed_restarts;

    /* Of the frame in hand. */
    br_usage sync;       /* which each method is charged */
    br_usage usage;      /* of the turn in hand */
    double curve_db;     /* NaN without a curve */
    double probe_pnr_db; /* reached */
    double unquantised_bound;
    br_quality qualities[BR_MAX_METHODS];
    br_cf *weights[BR_ENDS]; /* [BR_MAX_METHODS][width] */
};

br_status br_loop_create(const br_loop_config *config, br_link *link, br_loop **out, br_error *err)
{
    br_loop *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    self->link = link;
    br_status status = br_steering_init(&self->steering, link, config->shifters, &self->arena, err);
    if (!status)
        status = br_survey_init(&self->survey, link, &self->steering, &self->arena, err);
    br_predictor_init(&self->predictor, &self->survey, &self->steering, &self->arena);
    for (br_end end = 0; end < BR_ENDS; end++)
        self->weights[end] =
            BR_NEW(&self->arena, br_cf, BR_MAX_METHODS * self->steering.ends[end].width);
    if (status || br_arena_check(&self->arena, err)) {
        br_loop_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_loop_destroy(br_loop *loop)
{
    if (!loop)
        return;
    br_survey_release(&loop->survey);
    br_steering_release(&loop->steering);
    br_arena_free(&loop->arena);
}

const br_aperture *br_loop_aperture(const br_loop *loop)
{
    return &loop->steering.aperture;
}

static bool all_finite(const br_loop *self, const br_beams *beams)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (beams->weights[end] &&
            !isfinite(br_energy(beams->weights[end], beams->count * self->steering.size[end])))
            return false;
    return true;
}

static br_status sound_over_the_air(void *context, const br_beams *beams, br_cf *values,
                                    br_error *err)
{
    br_loop *self = context;
    for (size_t first = 0; first < beams->count; first += BR_STEERING_BEAMS) {
        const size_t count = br_min_size(BR_STEERING_BEAMS, beams->count - first);
        const br_probes probes =
            br_steering_codes(&self->steering, beams, first, count, BR_AS_PROBE);
        br_sounding sounding = {.pnr_db = self->config.pnr_db, .values = values + first};
        if (br_link_sound(self->link, &probes, &sounding, &self->usage, err))
            return err->status;
    }
    return BR_OK;
}

static double seconds(const br_loop *self, br_ticks ticks)
{
    return (double)ticks / br_link_devices(self->link)->radio->info.sample_rate;
}

/* The two were sounded against different references, so their common phase is left out. */
static double estimate_error(const br_survey *survey, const br_cf *estimate)
{
    const size_t count = survey->entries;
    if (!estimate)
        return NAN;
    const br_cf turn = br_phasor(cargf(br_dot_conj(survey->narrow, estimate, count)));
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += br_power(turn * estimate[i] - survey->narrow[i]);
    return sum / (double)count;
}

static void note_beam(br_loop *self, const br_beams *beam, const br_probes *codes, size_t method,
                      br_turn *turn)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_steering_end *at = &self->steering.ends[end];
        turn->index[end] = at->book ? beam->index[end][0] : -1;
        if (!at->shifter)
            continue;
        br_cf *weights = self->weights[end] + method * at->width;
        br_shifter_weights(at->shifter, codes->codes[end], weights);
        turn->weights[end] = weights;
    }
}

static br_status send_payloads(br_loop *self, const br_probes *codes, br_quality *quality,
                               br_turn *turn, br_error *err)
{
    const double snr_db = self->config.snr_db;
    br_usage *usage = &self->usage;
    if (br_link_measure(self->link, codes, snr_db, quality, usage, err) ||
        br_link_deliver(self->link, codes, snr_db, quality->rate, &turn->delivery, usage, err))
        return err->status;
    const br_ticks turnaround = br_link_devices(self->link)->radio->info.lead;
    turn->airtime =
        seconds(self, self->sync.last - self->sync.first + turnaround + usage->last - usage->first);
    turn->rates.measured = turn->budget[BR_AFTER_RF] = quality->rate;
    turn->budget[BR_AFTER_ARRAY] = quality->clean_rate;
    turn->symbols = quality->symbols;

    /* The curve may ask for more than the rig has, which spoils that point and not the frame. */
    br_usage extra = {0};
    br_quality point = {.rate = NAN};
    if (!isnan(self->curve_db) &&
        br_link_measure(self->link, codes, self->curve_db, &point, &extra, err))
        return err->status;
    turn->curve.measured =
        extra.faults || extra.shortfall_db > CURVE_SHORTFALL_DB ? NAN : point.rate;
    usage->faults |= extra.faults & ~(unsigned)BR_FAULT_CLIPPED;
    return BR_OK;
}

static br_status measure(br_loop *self, br_method *method, size_t number, br_frame *frame,
                         br_error *err)
{
    br_turn *turn = &frame->turns[number];
    br_choice choice;
    if (br_method_run(method, &(br_sounder){sound_over_the_air, self}, &choice, err))
        return err->status;
    if (!all_finite(self, &choice.beam))
        self->usage.faults |= BR_FAULT_BAD_BEAM;
    if (self->usage.faults)
        return BR_OK;
    const br_probes codes = br_steering_codes(&self->steering, &choice.beam, 0, 1, BR_AS_PAYLOAD);
    turn->latency =
        choice.probes ? br_seconds_since(br_link_measured(self->link)->received_ns) : NAN;
    turn->probes = choice.probes;
    turn->slots = self->sync.slots + self->usage.slots;
    turn->sweep = seconds(self, self->usage.last - self->usage.first);
    if (send_payloads(self, &codes, &self->qualities[number], turn, err))
        return err->status;

    note_beam(self, &choice.beam, &codes, number, turn);
    turn->estimate_error = estimate_error(&self->survey, choice.estimate);
    /* The bound has its own quantisation, so estimation is judged without any on both sides. */
    br_predict_beam(&self->predictor, &choice.beam, BR_UNQUANTISED);
    turn->budget[BR_AFTER_ESTIMATION] =
        frame->bound - self->unquantised_bound + br_predicted_rate(&self->predictor, frame->snr_db);
    br_predict_beam(&self->predictor, &choice.beam, BR_AS_PAYLOAD);
    turn->budget[BR_AFTER_QUANTISATION] = br_predicted_rate(&self->predictor, frame->snr_db);
    return BR_OK;
}

static br_status simulate(br_loop *self, br_method *method, size_t number, br_frame *frame,
                          br_error *err)
{
    br_turn *turn = &frame->turns[number];
    const br_rng rng = br_rng_fork(br_rng_stream(self->config.seed, "simulation"), frame->number);
    const br_sounder sounder = br_predicted_sounder(&self->predictor, self->probe_pnr_db, rng);
    br_choice choice;
    if (br_method_run(method, &sounder, &choice, err))
        return err->status;
    if (!all_finite(self, &choice.beam)) {
        self->usage.faults |= BR_FAULT_BAD_BEAM;
        return BR_OK;
    }
    br_predict_beam(&self->predictor, &choice.beam, BR_AS_PAYLOAD);
    turn->rates.simulated = br_predicted_rate(&self->predictor, frame->snr_db);
    turn->curve.simulated = br_predicted_rate(&self->predictor, self->curve_db);
    return BR_OK;
}

static void add_usage(br_frame *frame, const br_usage *usage)
{
    frame->faults |= usage->faults;
    frame->shortfall_db = fmax(frame->shortfall_db, usage->shortfall_db);
    frame->noise_added |= usage->noise_added;
}

static void set_bounds(br_loop *self, br_frame *frame)
{
    br_predictor *predictor = &self->predictor;
    frame->snr_db = fmin(self->config.snr_db, br_link_highest_snr(self->link));
    br_predict_best(predictor, frame->snr_db, BR_UNQUANTISED);
    self->unquantised_bound = br_predicted_rate(predictor, frame->snr_db);
    br_predict_best(predictor, frame->snr_db, BR_AS_PAYLOAD);
    frame->bound = br_predicted_rate(predictor, frame->snr_db);
    const double curve_bound = br_predicted_rate(predictor, self->curve_db);
    for (size_t i = 0; i < frame->methods; i++) {
        frame->turns[i].rates.bound = frame->bound;
        frame->turns[i].curve.bound = curve_bound;
    }
}

/* All that comes before the methods' turns. */
static br_status open_frame(br_loop *self, br_frame *frame, br_error *err)
{
    const double pnr_db = self->config.pnr_db;
    br_usage survey, check = {0};
    if (br_survey_take(&self->survey, pnr_db, &survey, err))
        return err->status;
    frame->time = survey.first;
    frame->faults = survey.faults;
    self->lost = survey.faults & BR_FAULT_NO_SYNC ? self->lost + 1 : 0;
    self->sync = (br_usage){0};
    if (!frame->faults && br_link_sync(self->link, pnr_db, &self->sync, err))
        return err->status;
    add_usage(frame, &self->sync);
    if (frame->faults)
        return BR_OK;
    if (br_survey_check(&self->survey, pnr_db, &frame->pnr, &check, err))
        return err->status;
    add_usage(frame, &check);
    self->probe_pnr_db = pnr_db - check.shortfall_db;
    frame->survey_pnr_db = self->survey.pnr_db;
    set_bounds(self, frame);
    return BR_OK;
}

/* A link that stays lost may have drifted out of sync's reach. */
static br_status recover(br_loop *self, br_frame *frame, br_error *err)
{
    br_usage usage = {0};
    br_error cause;
    if (br_link_start(self->link, &usage, &cause) == BR_OK) {
        self->lost = self->failed_restarts = 0;
        return BR_OK;
    }
    frame->faults = BR_FAULT_NO_SYNC;
    frame->time = usage.first;
    if (cause.status == BR_DEVICE && ++self->failed_restarts < FAILED_RESTARTS)
        return BR_OK;
    *err = cause;
    return br_error_prefix(err, "the link is lost at frame %zu", frame->number);
}

br_status br_loop_frame(br_loop *loop, br_method *const *methods, size_t count, br_frame *frame,
                        br_error *err)
{
    const br_loop_config *config = &loop->config;
    if (count > BR_MAX_METHODS)
        return br_fail(err, BR_INPUT, "a run takes at most %d methods", BR_MAX_METHODS);
    *frame = (br_frame){.number = loop->frames++,
                        .channel = loop->survey.narrow,
                        .entries = loop->survey.entries,
                        .methods = count};
    frame->curve_point = config->curve_points ? frame->number % config->curve_points : 0;
    loop->curve_db = config->curve_points ? config->curve_db[frame->curve_point] : NAN;
    if ((loop->lost >= LOST_FRAMES && recover(loop, frame, err)) ||
        (!frame->faults && open_frame(loop, frame, err)))
        return err->status;

    for (size_t i = 0; i < count && !frame->faults; i++) {
        /* The order rotates, so that no method always meets the channel furthest from its survey.
         */
        const size_t number = (frame->number + i) % count;
        loop->usage = (br_usage){0};
        if (measure(loop, methods[number], number, frame, err) ||
            (!loop->usage.faults && simulate(loop, methods[number], number, frame, err)))
            return err->status;
        add_usage(frame, &loop->usage);
    }
    return BR_OK;
}
