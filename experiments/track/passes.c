#include "experiments/track/passes.h"

#include "experiments/run/recording.h"
#include "results/notes.h"

#define FLUSH_UPDATES 200
#define SHORTFALL_DB 0.5

/* The twin's LIDAR repeats from the seed, but a real one's scans would have to be recorded. */
static br_status open_lidar(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    const br_geometry *arrays = track->setup.arrays.geometry;
    const br_end larger = br_elements(arrays[BR_RX]) > br_elements(arrays[BR_TX]) ? BR_RX : BR_TX;
    bool wanted;
    if (br_lookahead_wanted(track->job, &wanted, err))
        return err->status;
    if (wanted && !track->source && (track->setup.recorder || track->setup.player)) {
        br_error_set(err, BR_INPUT, "a track's recording cannot hold the scans of a real LIDAR");
        return br_job_blame(track->job, "track.lidar", err);
    }
    if (br_lookahead_create(track->job, track->source, larger, &self->lookahead, err))
        return err->status;
    track->methods.lidar_frame = br_lookahead_frame(self->lookahead);
    return BR_OK;
}

static br_status create_method(br_track_passes *self, size_t method, br_error *err)
{
    if (self->instances[method])
        return BR_OK;
    return br_method_set_create_tracking(&self->track->methods, method, self->track->job,
                                         br_sounder_arrays(&self->air.sounder), &self->air.tracked,
                                         &self->instances[method], err);
}

br_status br_track_passes_init(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    const br_track_settings *settings = &track->settings;
    br_arena *arena = &track->job->arena;
    const br_track_air_config config = {.rig = track->setup.sounder,
                                        .interval = br_ns_of(settings->interval),
                                        .payload_period = br_ns_of(settings->payload_period),
                                        .survey_period = br_ns_of(settings->survey_period),
                                        .phases = settings->phases,
                                        .samples = track->source ? &self->samples : NULL,
                                        .recorder = track->setup.recorder,
                                        .player = track->setup.player};
    if (track->source)
        br_channel_samples_init(&self->samples, &track->shape, config.interval,
                                track->job->common.snr_db, arena);
    br_track_air_init(&self->air, &config, arena);
    if (br_arena_check(arena, err) || open_lidar(self, err))
        return err->status;
    for (size_t i = 0; i < track->methods.count; i++) /* so that any refusal comes now */
        if (create_method(self, i, err))
            return err->status;
    return BR_OK;
}

br_status br_track_passes_choose(br_track_passes *self, size_t episode, br_error *err)
{
    br_track_job *track = self->track;
    br_episode chosen;
    self->episode = episode;
    if (!track->source)
        return BR_OK;
    if (br_episode_init(track->source, episode, &track->shape, &chosen, err))
        return br_job_blame(track->job, "data", err);
    br_channel_samples_play(&self->samples, &chosen);
    return BR_OK;
}

static br_status on_update(void *user, const br_frame *frame, br_error *err)
{
    br_track_passes *self = user;
    br_recorder *recorder = self->track->setup.recorder;
    const br_recording_frame facts = {.number = self->updates++,
                                      .position = self->method,
                                      .time_s = br_seconds_of(self->air.tally.update.start),
                                      .episode = frame->episode,
                                      .faults = frame->faults};
    br_track_pass_add(&self->pass, frame, frame->turns, &self->air.tally);
    if (recorder && br_recorder_close_frame(recorder, &facts, err))
        return err->status;
    return self->updates % FLUSH_UPDATES ? BR_OK
                                         : br_track_results_flush(&self->track->results, err);
}

br_status br_track_passes_begin(br_track_passes *self, size_t method, br_error *err)
{
    br_track_job *track = self->track;
    br_sounder *sounder = &self->air.sounder;
    const char *label = track->methods.specs[method].label;
    const br_episode *episode = track->source ? &self->samples.episode : NULL;
    br_track_tally tally = br_track_new_tally(track, episode);
    self->method = method;
    self->update = 0;
    if (br_track_pass_begin(&self->pass, &track->results, method, self->episode, episode, &tally,
                            err) ||
        br_track_air_prepare(&self->air, label, &tally, err) ||
        br_lookahead_begin(self->lookahead, episode, err) || create_method(self, method, err))
        return err->status;
    const br_loop_config config = {sounder,
                                   1,
                                   {{label, self->instances[method], NULL}},
                                   .no_feedback = !track->settings.feedback};
    if (br_loop_create(&config, &self->loop, err))
        return err->status;
    br_loop_observe(self->loop, on_update, self);
    return BR_OK;
}

br_status br_track_passes_step(br_track_passes *self, br_error *err)
{
    br_frame frame = {
        .number = self->update++, .position = self->episode, .episode = self->episode};
    if (br_lookahead_update(self->lookahead, br_seconds_of(self->air.tally.now), err))
        return err->status;
    return br_loop_step(self->loop, &frame, err);
}

br_status br_track_passes_end(br_track_passes *self, br_status status, br_error *err)
{
    if (self->pass.results) {
        self->timings[self->method].soundings += self->air.timing.soundings;
        self->timings[self->method].waiting += self->air.timing.waiting;
    }
    if (br_track_pass_end(&self->pass, &self->air.tally, status ? &(br_error){0} : err))
        status = err->status;
    if (!self->loop)
        return status;
    br_loop_destroy(self->loop);
    br_method_destroy(self->instances[self->method]);
    self->loop = NULL;
    self->instances[self->method] = NULL;
    return status;
}

static json_t *describe_bound(const br_track_passes *self)
{
    const double period = self->track->settings.survey_period;
    if (self->track->source)
        return json_string("The bound is the rate of the best phase-only weights on the scenario's "
                           "true channel, with no loss in the arrays or the radios.");
    if (period > 0)
        return json_sprintf("The bound rests on a survey every %g s, which together took %.3g s "
                            "that is not scored. It misses what changes between them.",
                            period, self->air.survey_s);
    return json_string("The bound rests on one survey before the first episode, so it is the rate "
                       "of the channel as it was then. Set track.survey_period to renew it.");
}

static void describe(const br_track_passes *self)
{
    const br_track_job *track = self->track;
    const br_port_link *link = &self->air.tracked.link;
    const double asked_db = track->job->common.snr_db;
    json_object_set_new(track->summary, "bound", describe_bound(self));
    if (br_db(link->snr) < asked_db - SHORTFALL_DB)
        br_summary_note(track->summary,
                        "The limit on the transmit gain holds the SNR at %.1f dB, and not %g dB.",
                        br_db(link->snr), asked_db);
    if (track->setup.rig.hosts)
        br_receiver_describe(track->setup.rig.hosts, track->summary);
}

br_status br_track_passes_finish(br_track_passes *self, br_status status, br_error *err)
{
    br_track_job *track = self->track;
    br_setup *setup = &track->setup;
    const size_t *stored = setup->arrays.stored_beams;
    br_error later;
    for (size_t i = 0; i < BR_MAX_METHODS; i++)
        br_method_destroy(self->instances[i]);
    br_lookahead_report(self->lookahead, track->summary);
    br_lookahead_destroy(self->lookahead);
    if (!self->updates)
        return status;
    describe(self);
    br_rig_close(&setup->rig);
    if (setup->recorder && br_recording_finish(setup, status ? &later : err))
        status = err->status;
    const br_codebook *const *books = track->results.arrays.codebooks;
    const bool simulate = !status && track->source && !stored[BR_TX] && !stored[BR_RX] &&
                          !books[BR_TX] && !books[BR_RX]; /* a simulation has neither */
    return br_track_add_budget(track, self->timings, simulate, status ? &later : err) ? err->status
                                                                                      : status;
}
