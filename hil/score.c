#include "hil/score.h"

#include <string.h>

#include "base/log.h"
#include "base/stats.h"
#include "base/vector.h"
#include "dsp/estimate/rate.h"
#include "hil/sounders/simulated.h"
#include "methods/model/network.h"

#define GROUPS_PER_TASK 64
#define TASKS_PER_REPORT 256

typedef struct {
    br_method *method;       /* chooses one user's beam, or estimates its channel for `predictor` */
    br_predictor *predictor; /* of a model that serves a group */
    br_cf *estimates, *weights; /* [group][elements] */
    float *output;
    size_t probes;
    br_error error;
} worker;

typedef struct {
    br_arena arena;
    const br_scoring *scoring;
    const br_channel_set *set;
    br_method_config config;
    size_t elements, group, groups, first_task, worker_count;
    bool by_drive; /* a method with state follows each drive in order */
    double snr;
    size_t *order; /* users, group by group */
    double *rates, *bounds;
    worker *workers;
} scorer;

static br_status start_worker(scorer *self, worker *w, br_error *err)
{
    const size_t entries = self->group * self->elements;
    w->estimates = BR_NEW(&self->arena, br_cf, entries);
    w->weights = BR_NEW(&self->arena, br_cf, entries);
    w->output = BR_NEW(&self->arena, float, 2 * entries);
    if (br_arena_check(&self->arena, err))
        return err->status;
    br_method_config config = self->config;
    if (config.model && config.model->group > 1 && config.model->group == self->group) {
        const size_t floats[] = {2 * entries, 0};
        if (br_beam_model_check(config.model, "hybrid", &br_hybrid_conventions, self->set->geometry,
                                err) ||
            br_learned_predictor(&config, config.model->network, floats, floats, &w->predictor,
                                 err))
            return err->status;
        config.probes = config.probes ? config.probes : config.model->probes;
        config.name = "ls";
        config.model = NULL;
    }
    return br_method_create(&config, &w->method, err);
}

/* True if the method goes on from the user before, with no reset. */
static bool continues_drive(const scorer *self, size_t row)
{
    const br_channel_set *set = self->set;
    return self->by_drive && row > 0 && row < set->count && set->points[row].drive >= 0 &&
           set->points[row].drive == set->points[row - 1].drive &&
           set->users[row].source == set->users[row - 1].source;
}

static void realise_probe(const void *shifter, br_end end, const br_cf *wanted, br_cf *weights)
{
    br_code codes[BR_MAX_ELEMENTS];
    if (end == BR_RX) {
        *weights = 1;
        return;
    }
    br_shifter_nearest(shifter, wanted, codes);
    br_shifter_weights(shifter, codes, weights);
}

static void realise_beam(const scorer *self, const br_cf *wanted, br_cf *weights)
{
    br_code codes[BR_MAX_ELEMENTS];
    if (!self->scoring->shifter) {
        br_phase_only(weights, wanted, self->elements);
        return;
    }
    br_shifter_best(self->scoring->shifter, wanted, codes);
    br_shifter_weights(self->scoring->shifter, codes, weights);
}

static double best_gain(const scorer *self, const br_cf *channel, br_cf *weights)
{
    br_conjugate(weights, channel, self->elements);
    realise_beam(self, weights, weights);
    return br_power(br_dot(channel, weights, self->elements));
}

/* Leaves the group's weights, of unit power in all, with the worker. */
static br_status choose_weights(const scorer *self, worker *w, const size_t *users)
{
    const size_t n = self->elements;
    const br_rng noise = br_rng_stream(self->config.seed, "probe noise");
    for (size_t k = 0; k < self->group; k++) {
        br_simulation simulation = {self->config.array_setup, self->set->channels + users[k] * n,
                                    br_db_to_power(-self->config.pnr_db),
                                    .rng = br_rng_fork(noise, users[k])};
        const br_probe_callback sounder = br_simulated_sounder(&simulation);
        br_choice choice;
        const br_route_point *point = &self->set->points[users[k]];
        if (!continues_drive(self, users[k]))
            br_method_reset(w->method);
        if (br_method_step(w->method, &sounder, point->drive < 0 ? 0 : point->time_s, &choice,
                           &w->error))
            return w->error.status;
        w->probes = br_max_size(w->probes, choice.probes);
        if (w->predictor)
            memcpy(w->estimates + k * n, choice.estimate, n * sizeof(br_cf));
        realise_beam(self, choice.beam.weights[BR_TX], w->weights + k * n);
        br_scale(w->weights + k * n, w->weights + k * n, 1 / sqrtf((float)self->group), n);
    }
    if (!w->predictor)
        return BR_OK;
    if (br_predict(w->predictor, &(br_dataset){1, {{BR_C64, w->estimates}}}, &w->output, &w->error))
        return w->error.status;
    br_join_parts(w->output, self->group * n, w->weights);
    return BR_OK;
}

/* One user's bound is that of the best beam. In a group it is that of any weights with an
 * equal part of the power and no interference. */
static void measure(const scorer *self, worker *w, const size_t *users)
{
    const size_t n = self->elements;
    for (size_t k = 0; k < self->group; k++) {
        const br_cf *channel = self->set->channels + users[k] * n;
        double signal = 0, interference = 0, best = br_energy(channel, n) / (double)self->group;
        for (size_t j = 0; j < self->group; j++)
            *(j == k ? &signal : &interference) += br_power(br_dot(channel, w->weights + j * n, n));
        if (self->group == 1)
            best = best_gain(self, channel, w->estimates);
        self->rates[users[k]] = br_rate(signal / (1 + self->snr * interference), self->snr);
        self->bounds[users[k]] = br_rate(best, self->snr);
        if (self->scoring->weights)
            memcpy(self->scoring->weights + users[k] * n, w->weights + k * n, n * sizeof(br_cf));
    }
}

static void feed_back(const scorer *self, const worker *w, size_t user)
{
    const double rate = self->rates[user];
    br_method_feedback(
        w->method,
        &(br_measurement){.rate = rate, .predicted_rate = rate, .snr_db = self->scoring->snr_db});
}

/* The first group of a task. A drive belongs to the task in which it starts. */
static size_t task_start(const scorer *self, size_t task)
{
    size_t first = br_min_size(task * GROUPS_PER_TASK, self->groups);
    while (continues_drive(self, first))
        first++;
    return first;
}

static void score_groups(void *context, size_t task, size_t index)
{
    const scorer *self = context;
    worker *w = &self->workers[index];
    const size_t end = task_start(self, self->first_task + task + 1);
    for (size_t g = task_start(self, self->first_task + task); g < end; g++) {
        const size_t *users = self->order + g * self->group;
        if (w->error.status || choose_weights(self, w, users))
            return;
        measure(self, w, users);
        if (self->by_drive)
            feed_back(self, w, *users);
    }
}

static br_status summarise(const scorer *self, br_score *score, br_error *err)
{
    *score = (br_score){.users = self->groups * self->group};
    for (size_t i = 0; i < self->worker_count; i++)
        score->probes = br_max_size(score->probes, self->workers[i].probes);
    for (size_t i = 0; i < score->users; i++) {
        score->rate += self->rates[self->order[i]] / (double)score->users;
        score->bound += self->bounds[self->order[i]] / (double)score->users;
    }
    if (!isfinite(score->rate))
        return br_fail(err, BR_INPUT, "method %s chose weights that are not finite",
                       self->config.name);
    score->share = score->rate / score->bound;
    br_tally deviations = {0}, rates = {0};
    for (size_t i = 0; i < score->users; i++) {
        br_tally_add(&rates, self->rates[self->order[i]]);
        br_tally_add(&deviations,
                     self->rates[self->order[i]] - score->share * self->bounds[self->order[i]]);
    }
    score->rate_interval = br_tally_interval(&rates);
    score->share_interval = br_tally_interval(&deviations) / score->bound;
    return BR_OK;
}

static br_status run(scorer *self, br_pool *pool, const br_monitor *monitor, br_error *err)
{
    const size_t count = self->set->count,
                 tasks = (self->groups + GROUPS_PER_TASK - 1) / GROUPS_PER_TASK;
    for (size_t i = 0; i < count; i++) {
        self->order[i] = i;
        self->rates[i] = NAN;
    }
    br_rng rng = br_rng_stream(self->config.seed, "scored groups");
    if (self->group > 1)
        br_rng_permutation(&rng, self->order, count);
    for (size_t i = 0; i < self->worker_count; i++)
        if (start_worker(self, &self->workers[i], err))
            return err->status;
    while (self->first_task < tasks) {
        const size_t now = br_min_size(TASKS_PER_REPORT, tasks - self->first_task);
        br_pool_for(pool, now, score_groups, self);
        self->first_task += now;
        for (size_t i = 0; i < self->worker_count; i++)
            if (self->workers[i].error.status) {
                *err = self->workers[i].error;
                return err->status;
            }
        if (tasks > TASKS_PER_REPORT &&
            br_progress(monitor, self->config.name, self->first_task, tasks, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_score_method(const br_scoring *scoring, const br_channel_set *set, br_pool *pool,
                          const br_monitor *monitor, br_score *score, br_error *err)
{
    const br_method_class *found = br_method_find(scoring->method.settings, scoring->method.name);
    const unsigned flags =
        found ? br_method_class_for(found, scoring->method.model)->flags : BR_STATELESS;
    if (flags & BR_HIDDEN_STATE || set->count <= GROUPS_PER_TASK)
        pool = NULL;
    scorer self = {.scoring = scoring,
                   .set = set,
                   .config = scoring->method,
                   .elements = br_elements(set->geometry),
                   .group = br_max_size(scoring->group, 1),
                   .by_drive = !(flags & BR_STATELESS) && scoring->group <= 1,
                   .worker_count = br_pool_threads(pool),
                   .snr = br_db_to_power(scoring->snr_db)};
    self.config.array_setup =
        (br_array_setup){.geometry = {set->geometry, {1, 1, set->geometry.spacing}},
                         .mutes = {true},
                         .realise = scoring->shifter ? realise_probe : NULL,
                         .context = scoring->shifter};
    self.groups = set->count / self.group;
    if (self.elements < 2)
        return br_fail(err, BR_INPUT, "scoring needs an array of at least 2 elements");
    if (!self.groups)
        return br_fail(err, BR_INPUT, "%zu users are too few for groups of %zu", set->count,
                       self.group);
    self.order = BR_NEW(&self.arena, size_t, set->count);
    self.rates = scoring->rates ? scoring->rates : BR_NEW(&self.arena, double, set->count);
    self.bounds = BR_NEW(&self.arena, double, set->count);
    self.workers = BR_NEW(&self.arena, worker, self.worker_count);
    const bool failed = br_arena_check(&self.arena, err) || run(&self, pool, monitor, err) ||
                        summarise(&self, score, err);
    for (size_t i = 0; self.workers && i < self.worker_count; i++) {
        br_method_destroy(self.workers[i].method);
        br_predictor_destroy(self.workers[i].predictor);
    }
    br_arena_free(&self.arena);
    return failed ? err->status : BR_OK;
}
