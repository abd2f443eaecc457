/* Runs random mixes of the twin's effects, and holds each run's figures against the twin's truth.
 *
 * usage: bench_search MIXES SEED [FIRST [KEY=VALUE...]]
 * A single mix is printed frame by frame. The keys replace those of every mix, which helps to find
 * the effect at fault; `jump=HZ` stands for the carrier jump. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "base/rng.h"
#include "bench/hil/trial.h"

#define FRAMES 10
#define MOST_PNR_ERROR_DB 1.0
#define MOST_BOUND_ERROR 0.2
#define MOST_MARKED 0.10
#define MOST_STOPPED 0.02

typedef struct {
    const char *name, *settings;
    double frame_s; /* about, with an X310's timing */
} array_kind;

static const array_kind kinds[] = {
    {"timed", "methods=ls", 0.006},
    {"untimed", "methods=sweep twin.array.max_steps=0", 0.12},
    {"index-only", "methods=sweep twin.array.index_only=true", 0.007},
};

/* Each has 64 entries. */
static const struct {
    const char *name, *shapes, *rows;
} placings[] = {
    {"tx", "tx_array.shape=64x1", "twin.array.rows=64"},
    {"rx", "rx_array.shape=64x1", "twin.array.rows=64"},
    {"both", "tx_array.shape=16x1 rx_array.shape=4x1", "twin.array.rows=4 twin.tx_array.rows=16"},
};

enum { RIGS = BR_COUNT(kinds) * BR_COUNT(placings) };

typedef struct {
    size_t runs, wrong, stopped, frames, marked, faults[BR_FAULT_KINDS];
    double pnr_error_db, bound_error; /* the largest */
} findings;

typedef struct {
    size_t mixes, first;
    uint64_t seed;
    char **overrides;
    pthread_mutex_t lock;
    findings rigs[RIGS], by_leak[2], all; /* by_leak[1] has the mixes whose leak hid */
} mix_search;

/* From 0 for none to 1 for the limit. A quarter are none, and an eighth are at the limit. */
static double strength(br_rng *rng)
{
    return br_clamp((8 * br_rng_uniform(rng) - 2) / 5, 0, 1);
}

static double either_way(br_rng *rng)
{
    const double size = strength(rng);
    return br_rng_below(rng, 2) ? size : -size;
}

/* From -30 dB to +10 dB. */
static void set_stray_path(trial_record *mix, const char *key, br_rng *rng)
{
    const double size = strength(rng);
    trial_set(mix, "%s=%.1f", key, size > 0 ? 40 * size - 30 : -400);
}

static void draw_radio(trial_record *mix, const array_kind *kind, br_rng *rng)
{
    trial_set(mix, "twin.carrier=%s", br_rng_below(rng, 2) ? "28GHz" : "60GHz");
    trial_set(mix, "twin.phase_noise=%s", strength(rng) > 0 ? "true" : "false");
    trial_set(mix, "twin.carrier_offset=%.2f", 20 * either_way(rng));
    trial_set(mix, "twin.offset_drift=%.2f", either_way(rng) / (FRAMES * kind->frame_s));
    mix->jump_hz = round(500e3 * either_way(rng));
    mix->jump_at = br_rng_uniform(rng);
    const double imbalance = strength(rng);
    trial_set(mix, "twin.tx.iq_gain=%.2f", 0.3 * imbalance);
    trial_set(mix, "twin.rx.iq_gain=%.2f", 0.5 * imbalance);
    trial_set(mix, "twin.tx.iq_phase=%.1f", 15 * imbalance);
    trial_set(mix, "twin.rx.iq_phase=%.1f", 8 * imbalance);
    set_stray_path(mix, "twin.leak", rng);
    trial_set(mix, "twin.turn_on=%.2fus", 5 * strength(rng));
    trial_set(mix, "twin.iq_skew=%.2fns", 3 * either_way(rng));
    trial_set(mix, "twin.clock_drift=%.1f", 20 * either_way(rng));
    trial_set(mix, "twin.step_delay=%.2fus", 2 * strength(rng));
    trial_set(mix, "twin.late_share=%.4f", 0.001 * strength(rng));
}

static void draw_air(trial_record *mix, br_rng *rng)
{
    const size_t scene = br_rng_below(rng, 1000000);
    const double distance = 1.5 / fmax(strength(rng), 1e-3);
    trial_set(mix, "data=scene:street,steps=5,drives=0:4,seed=%zu,distance=%.2f,squint=%d", scene,
              distance, strength(rng) > 0);
    set_stray_path(mix, "twin.direct", rng);
    trial_set(mix, "twin.speed=%.2f", 1.4 * strength(rng));
    const double db = 15 * strength(rng), share = 0.05 * strength(rng);
    if (db > 0 && share > 0)
        trial_set(mix, "twin.faults=[{kind: interference, db: %.1f, share: %.4f}]", db, share);
}

static void draw(const mix_search *self, size_t number, trial_record *mix)
{
    br_rng rng = br_rng_fork(br_rng_stream(self->seed, "mix"), number);
    const array_kind *kind = &kinds[number % RIGS / BR_COUNT(placings)];
    const size_t placing = number % BR_COUNT(placings);
    trial_set(mix, "twin.profile=field");
    trial_set(mix, "run.frames=%d", FRAMES);
    trial_set(mix, "seed=%zu", br_rng_below(&rng, 1000000));
    trial_set(mix, "twin.array_seed=%zu", br_rng_below(&rng, 1000000));
    trial_set_all(mix, kind->settings);
    trial_set_all(mix, placings[placing].shapes);
    if (strstr(kind->settings, "index_only"))
        trial_set_all(mix, placings[placing].rows);
    draw_radio(mix, kind, &rng);
    draw_air(mix, &rng);
    for (char **setting = self->overrides; *setting; setting++)
        if (strncmp(*setting, "jump=", 5) == 0)
            mix->jump_hz = strtod(*setting + 5, NULL);
        else
            trial_set(mix, "%s", *setting);
}

/* A run that stops keeps its frames, so those are judged too. */
static bool is_wrong(const trial_record *mix, const trial_score *score)
{
    return score->marked < mix->frame_count && !(fabs(score->pnr_error_db) < MOST_PNR_ERROR_DB &&
                                                 fabs(score->bound_error) < MOST_BOUND_ERROR);
}

static void add(findings *sum, const trial_record *mix, const trial_score *score)
{
    sum->runs++;
    sum->wrong += is_wrong(mix, score);
    sum->stopped += mix->stop.status != BR_OK;
    sum->frames += mix->frame_count;
    sum->marked += score->marked;
    for (size_t kind = 0; kind < BR_FAULT_KINDS; kind++)
        sum->faults[kind] += score->faults[kind];
    sum->pnr_error_db = fmax(sum->pnr_error_db, fabs(score->pnr_error_db));
    sum->bound_error = fmax(sum->bound_error, fabs(score->bound_error));
}

static void print_mix(size_t number, const trial_record *mix, const trial_score *score)
{
    printf("mix %zu: PNR %+.2f dB and bound %+.2f from the truth; share %.1f%%; %zu of %zu marked",
           number, score->pnr_error_db, score->bound_error, 100 * score->share, score->marked,
           mix->frame_count);
    trial_print_faults(score->faults);
    printf("%s%s%s\n", mix->leak_hid ? "; leak hid" : "", mix->stop.status ? "; stopped: " : "",
           mix->stop.message);
    trial_print_command(mix);
    fflush(stdout);
}

static void try_mix(void *context, size_t item, size_t worker)
{
    (void)worker;
    mix_search *self = context;
    const size_t number = self->first + item;
    trial_record mix = {0};
    draw(self, number, &mix);
    trial_run(&mix);
    const trial_score score = trial_judge(&mix);
    pthread_mutex_lock(&self->lock);
    add(&self->rigs[number % RIGS], &mix, &score);
    add(&self->by_leak[mix.leak_hid], &mix, &score);
    add(&self->all, &mix, &score);
    if (self->mixes == 1)
        trial_print_frames(&mix);
    if (self->mixes == 1 || mix.stop.status || is_wrong(&mix, &score))
        print_mix(number, &mix, &score);
    pthread_mutex_unlock(&self->lock);
}

static void print_findings(const char *kind, const char *placing, const findings *sum)
{
    if (!sum->runs)
        return;
    printf("%-10s %-4s %5zu %6zu %8zu %10.2f %12.2f %6.1f%% ", kind, placing, sum->runs, sum->wrong,
           sum->stopped, sum->pnr_error_db, sum->bound_error,
           100.0 * (double)sum->marked / (double)br_max_size(sum->frames, 1));
    trial_print_faults(sum->faults);
    printf("\n");
}

int main(int argc, char **argv)
{
    mix_search self = {.mixes = argc > 2 ? strtoul(argv[1], NULL, 10) : 0,
                       .first = argc > 3 ? strtoul(argv[3], NULL, 10) : 0,
                       .seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0,
                       .overrides = argv + (argc > 4 ? 4 : argc),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    br_pool *pool = NULL;
    br_error err = {.message = "usage: bench_search MIXES SEED [FIRST [KEY=VALUE...]]"};
    if (!self.mixes || br_pool_create(0, &pool, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    br_pool_for(pool, self.mixes, try_mix, &self);
    br_pool_destroy(pool);

    printf("arrays           runs  wrong  stopped  worst PNR  worst bound  marked\n");
    for (size_t rig = 0; rig < RIGS; rig++)
        print_findings(kinds[rig / BR_COUNT(placings)].name,
                       placings[rig % BR_COUNT(placings)].name, &self.rigs[rig]);
    print_findings("leak hid", "", &self.by_leak[1]);
    print_findings("the rest", "", &self.by_leak[0]);
    const findings *all = &self.all;
    print_findings("all", "", all);
    const bool passed = !all->wrong && (double)all->marked <= MOST_MARKED * (double)all->frames &&
                        (double)all->stopped <= MOST_STOPPED * (double)all->runs;
    printf("%s, on the twin\n", passed ? "pass" : "FAIL");
    return !passed;
}
