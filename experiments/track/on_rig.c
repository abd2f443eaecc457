/* Tracking on a rig. On the twin each method gets a pass through the same scenario, and on hardware
 * the methods take turns. */
#include "experiments/run/recording.h"
#include "experiments/track/passes.h"
#include "results/notes.h"

#define PARTS 1000 /* of a pass, in reports of progress */

static br_status open_source(br_track_job *track, br_error *err)
{
    br_job *job = track->job;
    br_lab *lab = track->setup.rig.lab;
    if (lab) {
        const br_lab_array_config *arrays = br_lab_configuration(lab)->arrays;
        return br_track_open_source(
            track, (br_geometry[]){arrays[BR_TX].geometry, arrays[BR_RX].geometry}, err);
    }
    if (job->common.data.count)
        br_summary_note(track->summary, "The air is real, so `data` is not played.");
    return BR_OK;
}

static br_status open_rig(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    br_setup *setup = &track->setup;
    setup->settings.record = track->settings.record;
    if (setup->settings.record && !track->job->common.output) {
        br_error_set(err, BR_INPUT, "a recording needs a folder; give -o DIR");
        return br_job_blame(track->job, "track.record", err);
    }
    if (br_setup_open_bare_rig(setup, err) || open_source(track, err) ||
        br_track_open_methods(track, &setup->arrays, err) || br_setup_create_sounder(setup, err))
        return err->status;
    br_setup_describe(setup);
    json_object_set_new(track->summary, "origin", json_string(br_rig_origin(&setup->rig)));
    return br_track_passes_init(self, err);
}

/* On the twin the gains are set on one path of amplitude 1, so the scenario keeps its scale. */
static br_status fix_gains(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    br_lab *lab = track->setup.rig.lab;
    if (lab)
        br_lab_set_source(lab, track->shape.station, 0, 0, INFINITY);
    return br_setup_start(&track->setup, 0, err) ? err->status
                                                 : br_track_air_level(&self->air, err);
}

static br_status check_disk(const br_track_passes *self, br_error *err)
{
    const br_track_job *track = self->track;
    const br_ns pass = br_track_new_tally(track, track->source ? &track->first : NULL).end;
    const size_t updates = (size_t)(pass / self->air.config.interval + 1);
    return br_recording_check_room(&track->setup, br_track_air_update_size(&self->air),
                                   updates * track->methods.count * track->settings.episodes, err);
}

static br_status start_recording(const br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    br_setup *setup = &track->setup;
    const br_link_shape *shape = &track->shape;
    json_t *header = json_pack("{ss}", "command", "track");
    for (br_end end = 0; track->source && end < BR_ENDS; end++)
        json_object_set_new(header, br_track_array_keys[end],
                            json_pack("[IIf]", (json_int_t)shape->arrays[end].columns,
                                      (json_int_t)shape->arrays[end].rows,
                                      shape->arrays[end].spacing));
    return br_recording_start_with(setup, &track->methods, br_track_air_update_size(&self->air),
                                   header, err);
}

static br_status open_folder(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    br_setup *setup = &track->setup;
    if (br_track_open_outputs(track, err))
        return err->status;
    if (!track->job->common.output)
        return BR_OK;
    if (br_method_set_record(&track->methods, track->job, setup->recorder, track->summary, err) ||
        br_applied_record(track->job, &setup->calibration, track->summary, err))
        return err->status;
    return setup->recorder ? start_recording(self, err) : BR_OK;
}

/* Puts the episode on the twin's air, from its start. */
static br_status play(br_track_passes *self, br_paths *paths, br_error *err)
{
    br_lab *lab = self->track->setup.rig.lab;
    return lab ? br_lab_follow(lab, &self->samples.episode.scenario, 0, paths, err) : BR_OK;
}

static br_status run_pass(br_track_passes *self, size_t method, br_paths *paths, br_error *err)
{
    const br_track_job *track = self->track;
    const br_track_tally *tally = &self->air.tally;
    const size_t done = PARTS * (self->episode * track->methods.count + method);
    const size_t all = PARTS * track->settings.episodes * track->methods.count;
    if (br_track_passes_begin(self, method, err) || play(self, paths, err) ||
        br_track_air_sync(&self->air, err) || play(self, paths, err))
        return err->status;
    br_track_air_start(&self->air);
    while (br_track_passes_go_on(self))
        if (br_progress(track->job->monitor, "tracking",
                        done + (size_t)(PARTS * (double)tally->now / (double)tally->end), all,
                        err) ||
            br_track_passes_step(self, err))
            return err->status;
    return BR_OK;
}

static br_status run_passes(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    br_arena *arena = &track->job->arena;
    br_paths paths = {0};
    if (track->source)
        paths = br_paths_allocate(arena, &track->shape, track->first.scenario.max_paths);
    if (br_arena_check(arena, err))
        return err->status;
    for (size_t episode = 0; episode < track->settings.episodes; episode++) {
        if (br_track_passes_choose(self, episode, err))
            return err->status;
        for (size_t method = 0; method < track->methods.count; method++)
            if (br_track_passes_end(self, run_pass(self, method, &paths, err), err))
                return err->status;
    }
    br_progress(track->job->monitor, "tracking", 1, 1, &(br_error){0});
    return BR_OK;
}

br_status br_track_on_rig(br_track_job *track, br_error *err)
{
    br_track_passes *self = BR_NEW(&track->job->arena, br_track_passes, 1);
    if (br_arena_check(&track->job->arena, err))
        return err->status;
    self->track = track;
    const bool failed = open_rig(self, err) || (track->setup.recorder && check_disk(self, err)) ||
                        fix_gains(self, err) || open_folder(self, err) || run_passes(self, err);
    return br_track_passes_finish(self, failed ? err->status : BR_OK, err);
}
