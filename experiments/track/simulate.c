/* Tracking with no IQ. Each thread takes an episode, in which the methods go side by side, each in
 * a loop of its own. An episode has fresh instances and its own noise, so neither the threads nor
 * the other methods change a result. */
#include <errno.h>
#include <string.h>

#include "experiments/lidar/lookahead.h"
#include "experiments/track/track.h"

#define ROUND 1000000000 /* ns of the scenario between two reports of progress */

typedef struct {
    br_track_simulation simulation;
    br_method *method;
    br_loop *loop;
    br_track_pass pass;
    size_t updates;
} method_run;

typedef struct {
    size_t number;
    br_channel_samples samples;
    br_lookahead *lookahead; /* or NULL */
    method_run *runs;        /* [methods] */
    FILE *rows;              /* where its rows wait for those of earlier episodes, or NULL */
    br_status status;
    br_error error;
} episode_run;

typedef struct {
    br_arena arena;
    br_track_job *track;
    br_track_results *results;
    episode_run *episodes; /* [threads] */
    size_t threads, running;
    br_ns until; /* the end of this round */
    locale_t locale;
} simulator;

static br_status on_update(void *user, const br_frame *frame, br_error *err)
{
    (void)err;
    method_run *run = user;
    br_track_pass_add(&run->pass, frame, frame->turns, &run->simulation.tally);
    return BR_OK;
}

static br_status begin_method(simulator *self, episode_run *episode, size_t method, br_error *err)
{
    br_track_job *track = self->track;
    method_run *run = &episode->runs[method];
    br_sounder *sounder = &run->simulation.sounder;
    br_track_tally tally = br_track_new_tally(track, &episode->samples.episode);
    track->methods.lidar_frame = br_lookahead_frame(episode->lookahead);
    if (br_method_set_create_tracking(&track->methods, method, track->job,
                                      br_sounder_arrays(sounder), &run->simulation.tracked,
                                      &run->method, err))
        return err->status;
    const br_loop_config config = {sounder,
                                   1,
                                   {{track->methods.specs[method].label, run->method, NULL}},
                                   .no_feedback = !track->settings.feedback};
    if (br_loop_create(&config, &run->loop, err) ||
        br_track_pass_begin(&run->pass, self->results, method, episode->number,
                            &episode->samples.episode, &tally, err))
        return err->status;
    br_loop_observe(run->loop, on_update, run);
    run->pass.rows = episode->rows ? episode->rows : run->pass.rows;
    run->updates = 0;
    br_track_simulation_start(
        &run->simulation, &tally,
        br_rng_fork(br_rng_stream(track->job->common.seed, "track noise"), episode->number));
    return BR_OK;
}

static br_status begin_episode(simulator *self, episode_run *run, size_t number, br_error *err)
{
    br_track_job *track = self->track;
    br_episode episode;
    run->number = number;
    if (br_episode_init(track->source, number, &track->shape, &episode, err))
        return br_job_blame(track->job, "data", err);
    br_channel_samples_play(&run->samples, &episode);
    if (br_lookahead_begin(run->lookahead, &run->samples.episode, err))
        return err->status;
    if (self->results->updates && run != self->episodes && !(run->rows = tmpfile()))
        return br_fail(err, BR_IO, "cannot make a temporary file: %s", strerror(errno));
    for (size_t i = 0; i < track->methods.count; i++)
        if (begin_method(self, run, i, err))
            return err->status;
    return BR_OK;
}

/* The method that is furthest behind, or NULL if all have reached `until` or their end. */
static method_run *next_run(const simulator *self, const episode_run *episode, br_ns until)
{
    method_run *next = NULL;
    for (size_t i = 0; i < self->track->methods.count; i++) {
        const br_track_tally *tally = &episode->runs[i].simulation.tally;
        if (tally->now < until && tally->now < tally->end) {
            next = &episode->runs[i];
            until = tally->now;
        }
    }
    return next;
}

static void run_round(void *context, size_t item, size_t worker)
{
    (void)worker;
    const simulator *self = context;
    episode_run *episode = &self->episodes[item];
    const locale_t own = uselocale(self->locale); /* for the rows' decimal points */
    br_frame frame;
    for (method_run *run; !episode->status && (run = next_run(self, episode, self->until));) {
        frame.number = run->updates++;
        frame.position = frame.episode = episode->number;
        frame.time_s = frame.faults = 0;
        episode->status = br_lookahead_update(
            episode->lookahead, br_seconds_of(run->simulation.tally.now), &episode->error);
        if (!episode->status)
            episode->status = br_loop_step(run->loop, &frame, &episode->error);
    }
    uselocale(own);
}

static br_status run_episodes(simulator *self, br_error *err)
{
    const br_track_job *track = self->track;
    const size_t parts = (size_t)(br_track_new_tally(track, &track->first).end / ROUND) + 1;
    bool going = true;
    for (size_t round = 0; going; round++) {
        const size_t done =
            self->episodes->number * parts + self->running * br_min_size(round, parts);
        if (br_progress(track->job->monitor, "simulating", done, track->settings.episodes * parts,
                        err))
            return err->status;
        self->until = (br_ns)(round + 1) * ROUND;
        br_pool_for(self->running > 1 ? track->job->pool : NULL, self->running, run_round, self);
        going = false;
        for (episode_run *run = self->episodes; run < self->episodes + self->running; run++) {
            if (run->status)
                return (*err = run->error).status;
            going |= next_run(self, run, INT64_MAX) != NULL;
        }
        if (br_track_results_flush(self->results, err))
            return err->status;
    }
    return BR_OK;
}

static br_status move_rows(FILE *from, FILE *to, br_error *err)
{
    char buffer[16384];
    bool failed = fflush(from) || ferror(from) || fseek(from, 0, SEEK_SET);
    for (size_t size; !failed && (size = fread(buffer, 1, sizeof buffer, from));)
        fwrite(buffer, 1, size, to);
    failed |= ferror(from);
    if (failed)
        br_error_set(err, BR_IO, "cannot use a temporary file: %s", strerror(errno));
    fclose(from);
    return failed ? err->status : BR_OK;
}

/* Keeps what the episode has given so far. The first failure is the one that is reported. */
static br_status end_episode(simulator *self, episode_run *episode, br_status status, br_error *err)
{
    br_error later;
    for (size_t i = 0; i < self->track->methods.count; i++) {
        method_run *run = &episode->runs[i];
        if (br_track_pass_end(&run->pass, &run->simulation.tally, status ? &later : err))
            status = err->status;
        br_loop_destroy(run->loop);
        br_method_destroy(run->method);
        run->loop = NULL;
        run->method = NULL;
    }
    if (episode->rows && move_rows(episode->rows, self->results->updates, status ? &later : err))
        status = err->status;
    episode->rows = NULL;
    return status;
}

static br_status run_batch(simulator *self, size_t first, br_error *err)
{
    br_status status = BR_OK;
    self->running = br_min_size(self->threads, self->track->settings.episodes - first);
    for (size_t i = 0; i < self->running && !status; i++)
        status = begin_episode(self, &self->episodes[i], first + i, err);
    if (!status)
        status = run_episodes(self, err);
    for (size_t i = 0; i < self->running; i++)
        status = end_episode(self, &self->episodes[i], status, err);
    return status;
}

static br_status set_up(simulator *self, const br_track_rules *rules, br_error *err)
{
    const br_track_job *track = self->track;
    /* A plain function may hide state, and networks may share one GPU. The live page follows one
     * episode. */
    const bool alone = self->results->viewer.show ||
                       br_method_set_has(&track->methods, BR_HIDDEN_STATE | BR_NEEDS_MODEL);
    self->threads =
        alone ? 1 : br_min_size(br_pool_threads(track->job->pool), track->settings.episodes);
    self->episodes = BR_NEW(&self->arena, episode_run, self->threads);
    for (size_t i = 0; self->episodes && i < self->threads; i++) {
        episode_run *episode = &self->episodes[i];
        if (br_lookahead_create(track->job, track->source, track->shape.station,
                                &episode->lookahead, err))
            return err->status;
        br_channel_samples_init(&episode->samples, &track->shape, rules->interval,
                                track->job->common.snr_db, &self->arena);
        episode->runs = BR_NEW(&self->arena, method_run, track->methods.count);
        for (size_t m = 0; episode->runs && m < track->methods.count; m++)
            br_track_simulation_init(&episode->runs[m].simulation, &rules[m], &track->shape,
                                     &episode->samples, &self->arena);
    }
    return br_arena_check(&self->arena, err);
}

br_status br_track_simulate(br_track_job *track, const br_track_rules *rules,
                            br_track_results *results, br_error *err)
{
    simulator self = {.track = track, .results = results, .locale = uselocale((locale_t)0)};
    br_status status = set_up(&self, rules, err);
    for (size_t first = 0; first < track->settings.episodes && !status; first += self.threads)
        status = run_batch(&self, first, err);
    br_progress(track->job->monitor, "simulating", 1, 1, &(br_error){0});
    for (size_t i = 0; self.episodes && i < self.threads; i++) {
        if (results == &track->results) /* and not those of a loss budget */
            br_lookahead_report(self.episodes[i].lookahead, track->summary);
        br_lookahead_destroy(self.episodes[i].lookahead);
    }
    br_arena_free(&self.arena);
    return status;
}
