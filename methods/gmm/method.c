/* `gmm`: chooses a beam from the powers of a few probes, each picked from what the last ones read.
 */
#include <string.h>

#include "base/vector.h"
#include "methods/gmm/decision.h"
#include "methods/lidar_frame.h"

#define MOST_PROBES 64
#define HIT_DB 3.0f       /* a hit is within this of the peak */
#define WATCHED_FRAMES 16 /* the time constant of the hit rate */

enum { ROUNDS, LEAST_HIT_RATE };
static const br_option options[] = {
    [ROUNDS] =
        {"rounds", BR_OPTION_COUNT, "0",
         "a fixed round and then single probes, so many rounds in all; 0 is one for each probe",
         .high = MOST_PROBES},
    [LEAST_HIT_RATE] =
        {"least_hit_rate", BR_OPTION_NUMBER, "0.4",
         "below this hit rate, gmm sweeps every candidate until it recovers; 0 never does",
         .high = 1},
    {0},
};

enum { HIT_RATE, SWEPT };
static const char *const metrics[] = {"hit_rate", "swept", NULL};

typedef struct {
    br_code beams[MOST_PROBES];
    float readings[MOST_PROBES];
    double position[2]; /* NaN if unknown */
} frame;

typedef struct {
    br_power_prober prober;
    br_mixture mixture; /* without its arrays */
    br_mixture_posterior posterior;
    br_decision decision;
    size_t probes, opening;
    br_code first[MOST_PROBES];
    frame frames[BR_MOST_HISTORY + 1]; /* the present one first */
    size_t remembered;
    float evidence; /* the log-likelihood of this frame's readings */

    bool independent, sweeping;
    double hit_rate, least_hit_rate;
    size_t candidate_count;
    br_code *candidates;
    float *swept, *scores; /* [beams] */
} gmm;

static br_status design_opening(gmm *self, const br_mixture *mixture, br_error *err)
{
    const size_t count = br_min_size(br_max_size(self->opening, 2), self->probes);
    return br_mixture_opening(mixture, &self->prober.book, count, self->first, err);
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_beam_model *model = method->config->model;
    gmm *self = *out = br_method_allocate(method, sizeof *self, err);
    br_mixture mixture;
    if (!self || br_power_prober_init(method, &self->prober, err) ||
        br_mixture_of(model, &mixture, err))
        return err->status;
    const br_sweep_book *book = &self->prober.book;
    self->probes = br_min_size(setup->probes ? setup->probes : br_max_size(model->probes, 1),
                               br_min_size(book->count, MOST_PROBES));
    const size_t asked = setup->options[ROUNDS].count;
    const size_t rounds = asked ? br_min_size(asked, self->probes) : self->probes;
    self->opening = self->probes - rounds + 1;
    self->mixture = (br_mixture){mixture.layout, .centre = {mixture.centre[0], mixture.centre[1]},
                                 .scale = {mixture.scale[0], mixture.scale[1]}};
    self->independent = method->config->independent;
    self->hit_rate = 1;
    self->least_hit_rate = self->independent ? 0 : setup->options[LEAST_HIT_RATE].number;
    self->candidates = BR_NEW(&method->arena, br_code, book->count);
    self->swept = BR_NEW(&method->arena, float, book->count);
    self->scores = BR_NEW(&method->arena, float, book->count);
    br_posterior_init(&self->posterior, &mixture, book,
                      self->probes * (mixture.layout.history + 1) + 4, &method->arena);
    br_decision_init(&self->decision, &self->posterior, book, &method->arena);
    if (br_arena_check(&method->arena, err))
        return err->status;
    self->candidate_count = br_spread_candidates(book, book->count, self->candidates);
    const bool watches = self->least_hit_rate > 0;
    method->budget =
        (br_probe_budget){self->probes + (watches ? self->candidate_count : 0), rounds + watches};
    return design_opening(self, &mixture, err);
}

/* The hit rate belongs to the site, so it outlasts a user. */
static void reset(void *state)
{
    gmm *self = state;
    self->remembered = 0;
}

/* Conditions on all that is known before this frame's probes. What is missing is left out. */
static void begin(gmm *self, const br_port *port)
{
    const br_mixture_layout layout = self->mixture.layout;
    const br_view *view = port->lidar_frame ? port->lidar_frame->view : NULL;
    frame *now = self->frames;
    memmove(now + 1, now, BR_MOST_HISTORY * sizeof *now);
    now->position[0] = view && view->has_pose ? view->pose.x : NAN;
    now->position[1] = view && view->has_pose ? view->pose.y : NAN;
    br_posterior_reset(&self->posterior);
    br_decision_reset(&self->decision);
    self->evidence = 0;
    float place[4];
    const size_t span = br_min_size(self->remembered, BR_VELOCITY_SPAN);
    br_mixture_place(&self->mixture, now->position, now[span].position, now->position,
                     fmax((double)span, 1), place);
    const size_t powers = br_layout_powers(layout);
    for (size_t i = 0; powers + i < br_layout_size(layout); i++)
        if (i < 2 || span)
            br_posterior_observe(&self->posterior, powers + i, place[i]);
    for (size_t lag = 1; lag <= br_min_size(self->remembered, layout.history); lag++)
        for (size_t i = 0; i < self->probes; i++)
            br_posterior_observe(&self->posterior,
                                 br_layout_earlier(layout, lag) + now[lag].beams[i],
                                 now[lag].readings[i]);
    self->remembered = br_min_size(self->remembered + 1, BR_MOST_HISTORY);
}

static br_status probe(gmm *self, br_port *port, size_t first, size_t count, br_error *err)
{
    frame *now = self->frames;
    if (br_power_prober_read(&self->prober, port, now->beams + first, count, now->readings + first,
                             err))
        return err->status;
    for (size_t i = first; i < first + count; i++) {
        self->evidence += br_posterior_observe(&self->posterior, now->beams[i], now->readings[i]);
        self->decision.readings[now->beams[i]] = now->readings[i];
    }
    return BR_OK;
}

/* Sounds every candidate and takes the strongest. That also shows whether `predicted` was a hit. */
static br_status sweep(gmm *self, br_port *port, size_t predicted, bool *hit, br_error *err)
{
    if (br_power_prober_read(&self->prober, port, self->candidates, self->candidate_count,
                             self->swept, err))
        return err->status;
    for (size_t i = 0; i < self->candidate_count; i++)
        self->scores[self->candidates[i]] = self->swept[i];
    const size_t best = br_power_prober_choose(&self->prober, port, self->scores);
    *hit = self->scores[predicted] >= self->scores[best] - HIT_DB;
    return BR_OK;
}

/* Whether the model explains this frame's readings better together than one by one. This replaces
 * the posterior. */
static bool readings_agree(gmm *self)
{
    const frame *now = self->frames;
    float apart = 0;
    for (size_t i = 0; i < self->probes; i++) {
        br_posterior_reset(&self->posterior);
        apart += br_posterior_observe(&self->posterior, now->beams[i], now->readings[i]);
    }
    return self->evidence >= apart;
}

/* It sweeps from when the hit rate falls below its limit until it is half way back to 1. */
static void count_hit(gmm *self, br_port *port, bool hit)
{
    br_port_report(port, SWEPT, self->sweeping);
    self->hit_rate += (hit - self->hit_rate) / WATCHED_FRAMES;
    const double needed = self->sweeping ? (1 + self->least_hit_rate) / 2 : self->least_hit_rate;
    self->sweeping = self->hit_rate < needed;
    br_port_report(port, HIT_RATE, self->hit_rate);
}

/* Without a sweep, a hit is a probe that reaches the peak that the model expected before it. One
 * round has no such probe, and a later peak cannot be probed, so there the readings must agree. */
static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    gmm *self = state;
    frame *now = self->frames;
    begin(self, port);
    memcpy(now->beams, self->first, self->opening * sizeof(br_code));
    if (probe(self, port, 0, self->opening, err))
        return err->status;
    bool hit = false;
    for (size_t i = self->opening; i < self->probes; i++) {
        now->beams[i] = (br_code)br_decision_next_probe(&self->decision, self->probes - i);
        if (probe(self, port, i, 1, err))
            return err->status;
        hit |= self->prober.book.candidate[now->beams[i]] &&
               now->readings[i] >= self->decision.peak_db - HIT_DB;
    }
    const size_t chosen =
        br_power_prober_choose(&self->prober, port, br_decision_scores(&self->decision));
    if (self->sweeping && sweep(self, port, chosen, &hit, err))
        return err->status;
    if (self->independent)
        return BR_OK;
    if (self->mixture.layout.ahead || (self->opening == self->probes && !self->sweeping))
        hit = readings_agree(self);
    count_hit(self, port, hit);
    return BR_OK;
}

const br_method_class br_gmm_class = {
    .abi = BR_METHOD_ABI,
    .name = "gmm",
    .summary = "chooses from a few powers, with a mixture of Gaussians",
    .flags = BR_NEEDS_MODEL,
    .options = options,
    .metrics = metrics,
    .create = create,
    .reset = reset,
    .step = step,
    .model = &(const br_model_ops){.sweeps = &(const br_sweep_ops){br_mixture_train, true}},
};
