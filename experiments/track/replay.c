/* Tracking from a recording. Each recorded frame is an update, and the methods must ask for the
 * beams that they asked for then. */
#include <string.h>

#include "config/settings.h"
#include "experiments/track/passes.h"
#include "formats/json.h"
#include "results/notes.h"

#define MOST_SIDE 4096

const char *const br_track_array_keys[BR_ENDS] = {"scenario_tx_array", "scenario_rx_array"};

static bool is_fixed(const char *key)
{
    static const char *const keys[] = {"pnr", "snr", "run.frames", "run.baselines"};
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        if (!strcmp(key, keys[i]))
            return true;
    return !strncmp(key, "track.", strlen("track.")) && strcmp(key, "track.unscored") != 0 &&
           strncmp(key, "track.live", strlen("track.live")) != 0;
}

static br_status check_settings(const br_track_job *track, br_error *err)
{
    const br_settings *given = track->setup.given;
    for (const br_setting *setting = given->all; setting < given->all + given->count; setting++)
        if (setting->node && is_fixed(setting->key)) {
            br_error_set(err, BR_INPUT, "the replay of a track cannot change this");
            return br_job_blame(track->job, setting->key, err);
        }
    return BR_OK;
}

static bool read_array(const json_t *header, br_end end, br_geometry *array)
{
    int columns, rows;
    if (json_unpack(json_object_get(header, br_track_array_keys[end]), "[iiF]", &columns, &rows,
                    &array->spacing))
        return false;
    array->columns = (size_t)columns;
    array->rows = (size_t)rows;
    return columns > 0 && columns <= MOST_SIDE && rows > 0 && rows <= MOST_SIDE &&
           br_elements(*array) <= BR_MAX_ELEMENTS;
}

/* Only the bound and the loss budget need the twin's scenario, whose files may be elsewhere now. */
static void open_source(br_track_job *track)
{
    const json_t *header = br_player_header(track->setup.player);
    const br_array_setup *rig = &track->setup.arrays;
    br_geometry arrays[BR_ENDS];
    br_error cause;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (!read_array(header, end, &arrays[end]) ||
            (!rig->stored_beams[end] &&
             br_elements(arrays[end]) != br_elements(rig->geometry[end])))
            return;
    if (!br_track_open_source(track, arrays, &cause))
        return;
    br_source_destroy(track->source);
    track->source = NULL;
    br_summary_note(track->summary, "The scenario gives no bound, since it cannot be read: %s.",
                    cause.message);
}

static br_status check_methods(const br_track_job *track, br_error *err)
{
    const json_t *recorded = json_object_get(br_player_header(track->setup.player), "methods");
    for (size_t i = 0; i < track->methods.count; i++)
        if (!json_object_get(recorded, track->methods.specs[i].label)) {
            br_error_set(err, BR_INPUT,
                         "%s was not recorded, and a track's recording has only the probes that "
                         "were sent",
                         track->methods.specs[i].label);
            return br_job_blame(track->job, "methods", err);
        }
    return BR_OK;
}

static br_status open_recording(br_track_passes *self, br_error *err)
{
    br_track_job *track = self->track;
    br_setup *setup = &track->setup;
    if (check_settings(track, err) || br_setup_open_bare_rig(setup, err))
        return err->status;
    open_source(track);
    if (br_track_open_methods(track, &setup->arrays, err) || check_methods(track, err) ||
        br_setup_create_sounder(setup, err) || br_track_passes_init(self, err))
        return err->status;
    br_setup_describe(setup);
    json_object_set_new(track->summary, "origin", json_string(br_rig_origin(&setup->rig)));
    return br_track_open_outputs(track, err);
}

/* Starts a pass with this frame, unless its method is left out. */
static br_status begin_pass(br_track_passes *self, const br_recording_frame *frame, br_error *err)
{
    const br_method_set *methods = &self->track->methods;
    for (size_t i = 0; frame->used.steps && i < methods->count; i++)
        if (!strncmp(methods->specs[i].label, frame->steps->method, BR_RECORDING_NAME - 1) &&
            (br_track_passes_choose(self, frame->episode, err) ||
             br_track_passes_begin(self, i, err)))
            return err->status;
    if (self->loop)
        br_track_air_start(&self->air);
    return BR_OK;
}

/* A method that misses an update cannot repeat its later ones, so a gap ends its pass. */
static br_status play_frames(br_track_passes *self, br_error *err)
{
    const br_track_job *track = self->track;
    br_player *player = track->setup.player;
    const br_recording_frame *frame = br_player_frame(player);
    const size_t frames = br_player_frames(player);
    size_t next = 0, cut = 0;
    bool found = true;
    for (size_t index = 0; found; index++, next = frame->number + 1) {
        if (br_progress(track->job->monitor, "tracking", br_min_size(index, frames), frames, err) ||
            br_player_next(player, &found, err))
            return err->status;
        if (!found || frame->number != next || frame->time_s == 0) {
            cut += br_track_passes_go_on(self);
            if (br_track_passes_end(self, BR_OK, err))
                return err->status;
        }
        if (found && ((frame->time_s == 0 && begin_pass(self, frame, err)) ||
                      (self->loop && br_track_passes_step(self, err))))
            return err->status;
    }
    if (cut)
        br_summary_note(track->summary, "The recording lacks updates, so %zu pass%s early.", cut,
                        cut == 1 ? " ends" : "es end");
    return self->updates ? BR_OK : br_fail(err, BR_INPUT, "the recording has no finished update");
}

br_status br_track_from_recording(br_track_job *track, br_error *err)
{
    br_track_passes *self = BR_NEW(&track->job->arena, br_track_passes, 1);
    if (br_arena_check(&track->job->arena, err))
        return err->status;
    self->track = track;
    const br_status status = open_recording(self, err) ? err->status : play_frames(self, err);
    return br_track_passes_finish(self, br_track_passes_end(self, status, err), err);
}
