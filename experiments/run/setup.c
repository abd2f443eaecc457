#include "experiments/run/setup.h"

#include <stdlib.h>

#include "experiments/rig/guards.h"
#include "experiments/run/codebooks.h"
#include "formats/json.h"
#include "hil/sounders/emulated.h"
#include "hil/sounders/live.h"
#include "hil/sounders/replay.h"
#include "results/notes.h"
#include "results/run/folder.h"

#define SHORTEST_REAL_LEAD 100e-6 /* s */
#define TWIN_AZIMUTH_DEG 10.0 /* off boresight, so that the air's own phases must be folded out */

extern const br_section br_link_section;

#define S br_run_settings

static const br_field fields[] = {
    {"frames", BR_SIZE(S, frames), "500", "frames to run", .low = 1, .high = 1e9},
    {"curve", BR_NUMBERS(S, curve), "[-10, -5, 0, 5, 10, 15, 20]",
     "SNRs of the rate curve; each frame measures one of them", .unit = "dB", .low = -60,
     .high = 100},
    {"baselines", BR_SOURCES(S, baselines), NULL,
     "a dataset to simulate the same methods on, beside the measured rates"},
    {"emulate", BR_GEOMETRY(S, emulate), NULL,
     "an array for the rig's own to stand for, on emulated channels from the data"},
    {"record", BR_BOOL(S, record), "false", "keep the IQ as SigMF, for `beamrig replay`"},
    {"live", BR_BOOL(S, live), "false", "serve a page on loopback that follows the run",
     .transient = true},
    {"live_port", BR_SIZE(S, live_port), "0", "port of that page; 0 takes a free one",
     .high = 65535, .transient = true},
    {"lidar", BR_BOOL(S, lidar), "false",
     "read the LIDAR although no model needs it: to record it, or for a method of your own"},
    {"spectra", BR_BOOL(S, spectra), "false",
     "in a run or a replay, save the spectrum of each probe that a method sends"},
    {"in_order", BR_BOOL(S, in_order), "false",
     "on the twin, visit users along their drives or rows instead of at random"},
};

const br_section br_run_section = BR_SECTION(S, fields);

br_status br_setup_open(br_job *job, br_setup *setup, br_error *err)
{
    setup->job = job;
    setup->summary = setup->summary ? setup->summary : json_object();
    if (br_job_read(job, "run", &br_run_section, &setup->settings, err))
        return err->status;
    if (setup->settings.curve.count <= BR_MAX_CURVE_POINTS)
        return BR_OK;
    br_error_set(err, BR_INPUT, "it is past the limit of %d points", BR_MAX_CURVE_POINTS);
    return br_job_blame(job, "run.curve", err);
}

void br_setup_close(br_setup *setup)
{
    br_rig_close(&setup->rig);
    br_recorder_destroy(setup->recorder);
    br_sounder_destroy(setup->sounder);
    br_player_destroy(setup->player);
    br_applied_free(&setup->calibration);
    br_lidar_source_destroy(setup->lidar);
    br_user_sequence_close(&setup->users);
    if (setup->replayed)
        setup->job->settings = setup->given;
    br_settings_destroy(setup->replayed);
    json_decref(setup->summary);
}

/* The rig's link is made anew on the recorder's radio. */
static br_status attach_recorder(br_setup *self, br_error *err)
{
    br_rig *rig = &self->rig;
    const br_link_config config = *br_link_configuration(rig->link);
    br_devices devices = rig->devices;
    if (br_recorder_create(devices.radio, &self->recorder, err))
        return err->status;
    devices.radio = br_recorder_radio(self->recorder);
    br_link_destroy(rig->link);
    rig->link = NULL;
    return br_link_create(&config, &devices, &rig->link, err);
}

static br_geometry emulated_array(const br_setup *self)
{
    const br_link_shape *shape = &self->users.scenario.shape;
    return shape->arrays[shape->station];
}

/* Under emulation a twin has one line of sight, whoever the user is. */
static void point_twin(const br_setup *self)
{
    if (self->rig.lab)
        br_lab_set_source(self->rig.lab, self->users.scenario.shape.station,
                          br_radians(TWIN_AZIMUTH_DEG), 0, INFINITY);
}

static br_status open_emulated_users(br_setup *self, br_error *err)
{
    br_job *job = self->job;
    br_geometry array = self->settings.emulate;
    if (self->settings.record) {
        br_error_set(err, BR_INPUT, "a run under channel emulation cannot be recorded");
        return br_job_blame(job, "run.record", err);
    }
    array.spacing = job->common.array.spacing;
    if (br_users_open_emulated(job, &self->rig, br_emulated_end(&self->rig.devices),
                               array.columns ? &array : NULL, &self->users, err))
        return err->status;
    point_twin(self);
    self->emulated = BR_NEW(&job->arena, br_cf, br_elements(emulated_array(self)));
    return br_arena_check(&job->arena, err);
}

static br_status open_devices(br_setup *self, br_error *err)
{
    br_job *job = self->job;
    if (br_rig_open(job, &self->rig, err))
        return err->status;
    if (self->settings.emulate.columns || (!self->rig.lab && job->common.data.count))
        return open_emulated_users(self, err);
    if (self->rig.lab && br_users_open(job, &self->rig, &self->users, err))
        return err->status;
    const br_scenario *scenario = &self->users.scenario;
    self->played.paths = br_paths_allocate(&job->arena, &scenario->shape, scenario->max_paths);
    if (br_arena_check(&job->arena, err) ||
        br_fit_guards(job, &self->users, &self->played.paths, &self->rig, self->summary, err))
        return err->status;
    return self->settings.record ? attach_recorder(self, err) : BR_OK;
}

static br_status open_recorded_devices(br_setup *self, br_error *err)
{
    br_player *player = self->player;
    br_link_config link = br_link_defaults();
    /* Noise that held the recorded level must be drawn again just as it was. */
    link.seed = strtoull(br_json_string(br_player_header(player), "seed", ""), NULL, 10);
    link.rough_rates = !json_is_true(json_object_get(br_player_header(player), "unbiased_rates"));
    self->rig.devices = (br_devices){
        br_player_radio(player), {br_player_array(player, BR_TX), br_player_array(player, BR_RX)}};
    self->started = true; /* each recorded frame brings the link's state */
    if (br_job_read(self->job, "link", &br_link_section, &link, err))
        return err->status;
    return br_link_create(&link, &self->rig.devices, &self->rig.link, err);
}

static br_status load_arrays(br_setup *setup, br_error *err)
{
    if (br_applied_load(setup->job, &setup->rig, &setup->calibration, err) ||
        (!setup->player && br_applied_check_verdicts(&setup->calibration, err)))
        return err->status;
    if (setup->emulated)
        return br_emulated_sounder_describe(setup->rig.link, emulated_array(setup), &setup->arrays,
                                            err);
    const br_codebook *codebooks[BR_ENDS];
    if (br_codebooks_load(setup->job, &setup->rig.devices, setup->summary, codebooks, err))
        return err->status;
    return br_live_sounder_describe(setup->rig.link, codebooks, &setup->arrays, err);
}

br_status br_setup_open_rig(br_setup *setup, br_error *err)
{
    if (setup->player ? open_recorded_devices(setup, err) : open_devices(setup, err))
        return err->status;
    return load_arrays(setup, err);
}

br_status br_setup_open_bare_rig(br_setup *setup, br_error *err)
{
    if (setup->player ? open_recorded_devices(setup, err)
                      : br_rig_open(setup->job, &setup->rig, err) ||
                            (setup->settings.record && attach_recorder(setup, err)))
        return err->status;
    return load_arrays(setup, err);
}

br_status br_setup_open_lidar(br_setup *setup, br_error *err)
{
    br_job *job = setup->job;
    if (setup->emulated)
        return br_fail(err, BR_INPUT, "a LIDAR cannot see the users of an emulated channel");
    const br_scenario *scenario = setup->users.count ? &setup->users.scenario : NULL;
    return br_lidar_source_create(job, scenario, setup->player ? job->common.input : NULL,
                                  &setup->lidar, err);
}

static br_status start_link(br_setup *self, br_error *err)
{
    if (self->started)
        return BR_OK;
    self->started = true;
    if (br_rig_start(&self->rig, self->job, &(br_usage){0}, self->summary, err))
        return err->status;
    return br_applied_calibrate(self->job, &self->rig, &self->calibration, err);
}

br_status br_setup_create_sounder(br_setup *setup, br_error *err)
{
    if (br_applied_is_pending(&setup->rig, &setup->calibration) && start_link(setup, err))
        return err->status;
    const br_common_settings *common = &setup->job->common;
    const br_sounder_config config = {
        .pnr_db = common->pnr_db,
        .snr_db = common->snr_db,
        .curve_db = setup->settings.curve.items,
        .curve_points = setup->settings.curve.count,
        .shifters = {setup->calibration.shifters[BR_TX], setup->calibration.shifters[BR_RX]},
        .codebooks = {setup->arrays.codebooks[BR_TX], setup->arrays.codebooks[BR_RX]},
        .seed = common->seed,
    };
    br_link *link = setup->rig.link;
    if (setup->player)
        return br_replay_sounder_create(
            &config, link, setup->player,
            br_json_number(br_player_header(setup->player), "pnr_db", 0), &setup->sounder, err);
    if (setup->emulated)
        return br_emulated_sounder_create(&config, link, emulated_array(setup), setup->emulated,
                                          &setup->sounder, err);
    return br_live_sounder_create(&config, link, setup->recorder, &setup->sounder, err);
}

br_status br_setup_start(br_setup *setup, size_t visits, br_error *err)
{
    br_user_sequence_play(&setup->users, visits, setup->settings.in_order);
    return start_link(setup, err) ? err->status : br_setup_check_calibration(setup, err);
}

static br_status play_next(br_player *player, br_frame *frame, bool *found, br_error *err)
{
    const br_recording_frame *recorded = br_player_frame(player);
    if (br_player_next(player, found, err))
        return err->status;
    *frame = (br_frame){.number = recorded->number,
                        .position = recorded->position,
                        .time_s = recorded->time_s,
                        .episode = recorded->episode};
    return BR_OK;
}

br_status br_setup_advance(br_setup *setup, size_t index, br_frame *frame, bool *found,
                           br_error *err)
{
    if (setup->player)
        return play_next(setup->player, frame, found, err);
    const br_user_sequence *users = &setup->users;
    *found = true;
    *frame = (br_frame){.number = index, .time_s = NAN};
    if (!users->played)
        return BR_OK;
    setup->visit = &users->visits[index % users->played];
    frame->position = setup->visit->row; /* files name a user by its row in the data */
    frame->time_s = br_user_sequence_time(users, index);
    if (users->scenario.ops->paths_at(&users->scenario, frame->time_s, NULL, &frame->episode, err))
        return err->status;
    if (!setup->emulated)
        return br_users_play(users, frame->time_s, setup->rig.lab, &setup->played, err);
    br_source_fill(setup->visit->source, &(br_channel_form){emulated_array(setup), 1, true},
                   setup->visit->user, 1, NULL, setup->emulated);
    point_twin(setup); /* a calibration may have moved its source */
    return BR_OK;
}

br_status br_setup_read_lidar(br_setup *setup, br_frame *frame, bool *found, br_error *err)
{
    if (br_lidar_source_read(setup->lidar, frame->number, frame->time_s, &frame->position, found,
                             err))
        return err->status;
    if (br_lidar_source_lacks_scan(setup->lidar))
        frame->faults |= BR_FAULT_NO_SCAN;
    return BR_OK;
}

static json_t *describe_sources(const br_user_sequence *users)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < users->source_count; i++) {
        const br_source_info *info = br_source_describe(users->sources[i]);
        json_array_append_new(sources, json_pack("{ss ss* ss sI sI}", "source", info->name,
                                                 "read_as", info->read_as, "kind", info->kind,
                                                 "users", (json_int_t)info->users, "blocked_users",
                                                 (json_int_t)info->blocked));
    }
    return sources;
}

static void describe_emulation(const br_setup *self)
{
    const br_end end = self->users.scenario.shape.station;
    const br_geometry array = emulated_array(self);
    const br_geometry real = self->rig.devices.arrays[end]->info.geometry;
    json_object_set_new(self->summary, "emulation",
                        json_pack("{ss so so}", "label", "emulated channel, real RF", "array",
                                  json_sprintf("%zux%zu", array.columns, array.rows), "real_array",
                                  json_sprintf("%zux%zu", real.columns, real.rows)));
    br_summary_note(self->summary,
                    "Channel emulation: the %zux%zu array stands for one of %zux%zu. The channels "
                    "are a dataset's, narrowband, and were never on the air. Slots, sweep times "
                    "and goodput include the emulation's own slots.",
                    real.columns, real.rows, array.columns, array.rows);
}

void br_setup_describe(const br_setup *setup)
{
    const br_radio_info *radio = &setup->rig.devices.radio->info;
    json_object_set_new(setup->summary, "radio", br_json_text(radio->model));
    json_object_set_new(setup->summary, "carrier_hz", json_real(radio->carrier));
    if (setup->rig.lab)
        json_object_set_new(setup->summary, "profile", json_string(setup->rig.profile));
    if (setup->users.count)
        json_object_set_new(setup->summary, "data", describe_sources(&setup->users));
    if (setup->emulated)
        describe_emulation(setup);
    const double lead = (double)radio->lead / radio->sample_rate;
    if (setup->rig.lab && lead < SHORTEST_REAL_LEAD)
        br_summary_note(
            setup->summary,
            "This radio starts a burst within %.0f µs, which no USRP does, so times and "
            "goodput favour methods of many rounds. Set twin.model for a USRP's timing.",
            1e6 * lead);
}
