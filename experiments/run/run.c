/* The `run` and `replay` jobs: the loop on a rig, or on a recording. */
#include "experiments/hosts/settings.h"
#include "experiments/hosts/transmitter.h"
#include "experiments/run/baselines.h"
#include "experiments/run/observers.h"
#include "experiments/run/recording.h"
#include "experiments/run/replay.h"
#include "experiments/track/track.h"
#include "results/notes.h"

typedef struct {
    br_setup setup;
    br_baselines baselines;
    br_method_set methods;
    br_loop_config config;
    br_loop *loop;
    br_observers observers;
    size_t simulated; /* frames, after the last */
} loop_run;

static br_status open_lidar(loop_run *self, br_error *err)
{
    br_setup *setup = &self->setup;
    const bool needed = br_method_set_has(&self->methods, BR_NEEDS_SCAN);
    if (!needed && !setup->settings.lidar)
        return BR_OK;
    if (br_setup_open_lidar(setup, err))
        return err->status;
    self->methods.lidar_frame = br_lidar_source_frame(setup->lidar);
    return needed ? br_lidar_source_check_places(setup->lidar, setup->job, err) : BR_OK;
}

/* Loads the models or trains them. What can be refused is refused before the slow work. */
static br_status prepare_models(loop_run *self, br_error *err)
{
    br_setup *setup = &self->setup;
    br_job *job = setup->job;
    br_method_set *methods = &self->methods;
    br_user_sequence *users = &setup->users;
    const bool can_train = users->apart > 0 && users->apart < users->count;
    if (br_baselines_open(job, setup->settings.baselines, &setup->arrays, &self->baselines, err) ||
        br_method_set_open(job, &setup->arrays, can_train, methods, err) || open_lidar(self, err))
        return err->status;
    const bool slow =
        br_method_set_trains(methods) || br_applied_is_pending(&setup->rig, &setup->calibration);
    if ((slow && br_method_set_check(methods, job, &setup->arrays, err)) ||
        br_method_set_check_conventions(methods, job, &setup->arrays, setup->summary, err) ||
        br_method_set_hold_out(methods, job, users, setup->summary, err))
        return err->status;
    return br_method_set_train(methods, job, users, err);
}

static br_status create_loop(loop_run *self, br_error *err)
{
    br_loop_config *config = &self->config;
    config->sounder = self->setup.sounder;
    if ((br_method_set_has(&self->methods, BR_HIDDEN_STATE) &&
         br_spool_create(config->sounder->model->survey, self->methods.lidar_frame, &config->spool,
                         err)) ||
        br_method_set_create(&self->methods, self->setup.job, config, err) ||
        br_loop_create(config, &self->loop, err))
        return err->status;
    br_loop_observe(self->loop, br_observers_on_frame, &self->observers);
    return BR_OK;
}

static br_status start(loop_run *self, br_error *err)
{
    br_setup *setup = &self->setup;
    const br_user_sequence *users = &setup->users;
    if (br_observers_check(setup->job, err) || br_setup_open_rig(setup, err) ||
        prepare_models(self, err) || br_setup_create_sounder(setup, err) ||
        create_loop(self, err) ||
        (setup->recorder && br_recording_check_disk(setup, &self->methods, err)))
        return err->status;
    /* A run leaves out the users that it has trained on. */
    const size_t visits = br_method_set_trains(&self->methods) ? users->apart : users->count;
    if (br_setup_start(setup, visits, err) ||
        br_observers_open(&self->observers, setup, &self->methods, err))
        return err->status;
    return self->config.spool ? br_spool_open(self->config.spool, setup->job->common.output, err)
                              : BR_OK;
}

static br_status run_frame(loop_run *self, br_frame *frame, br_error *err)
{
    br_setup *setup = &self->setup;
    bool found = true;
    if (setup->lidar && (br_setup_read_lidar(setup, frame, &found, err) ||
                         br_lidar_source_log(setup->lidar, frame->number, err)))
        return err->status;
    return found ? br_loop_step(self->loop, frame, err) : BR_OK;
}

static br_status run_frames(loop_run *self, br_error *err)
{
    br_setup *setup = &self->setup;
    const br_monitor *monitor = setup->job->monitor;
    const size_t frames = br_min_size(setup->settings.frames,
                                      setup->player ? br_player_frames(setup->player) : SIZE_MAX);
    bool found = true;
    br_frame frame;
    for (size_t index = 0; index < frames && found; index++)
        if (br_progress(monitor, "running frames", index, frames, err) ||
            br_setup_advance(setup, index, &frame, &found, err) ||
            (found && run_frame(self, &frame, err)))
            return err->status;
    br_progress(monitor, "running frames", frames, frames, &(br_error){0});
    return BR_OK;
}

static br_status simulate_frame(void *user, br_frame *frame, br_error *err)
{
    loop_run *self = user;
    const br_monitor *monitor = self->setup.job->monitor;
    if (br_loop_simulate_spooled(self->loop, frame, err))
        return err->status;
    return br_progress(monitor, "simulating frames", ++self->simulated,
                       br_run_folder_frames(self->observers.folder), err);
}

/* Simulates the plain functions. If the disk had no room for the spool, only those rates are lost.
 */
static br_status simulate_spooled(loop_run *self, br_error *err)
{
    br_error cause;
    if (!br_spool_rewind(self->config.spool, &cause))
        return br_run_folder_amend(self->observers.folder, simulate_frame, self, err);
    br_summary_note(self->setup.summary, "A function's simulated rate is missing, since %s.",
                    cause.message);
    return BR_OK;
}

static br_status finish(loop_run *self, br_status status, br_error *err)
{
    br_setup *setup = &self->setup;
    status = br_observers_stop(&self->observers, status, err);
    if (!br_run_folder_frames(self->observers.folder)) {
        if (!status)
            br_error_set(err, BR_INPUT, "the recording has no finished frame");
        return err->status;
    }
    /* Any other failure is a request to stop, or may come from the function itself. */
    if (self->config.spool && status == BR_DEVICE)
        simulate_spooled(self, &(br_error){0});
    else if (self->config.spool && !status)
        status = simulate_spooled(self, err);
    if (!status)
        br_baselines_score(&self->baselines, setup->job, &self->methods,
                           setup->sounder->model->steering, setup->summary);
    return br_observers_conclude(&self->observers, status, err);
}

/* Takes the status with which the setup was opened. */
static br_status run_and_close(loop_run *self, br_status status, br_error *err)
{
    if (!status)
        status = start(self, err) ? err->status : finish(self, run_frames(self, err), err);
    br_rig_close(&self->setup.rig);
    br_loop_destroy(self->loop);
    br_method_set_close(&self->methods);
    br_spool_destroy(self->config.spool);
    br_baselines_close(&self->baselines);
    br_observers_close(&self->observers);
    br_setup_close(&self->setup);
    return status;
}

static br_status run(br_job *job, br_error *err)
{
    br_hosts_settings hosts = {0};
    if (br_job_read(job, "hosts", &br_hosts_section, &hosts, err))
        return err->status;
    if (hosts.role == BR_TX)
        return br_run_transmitter(job, err);
    loop_run self = {0};
    return run_and_close(&self, br_setup_open(job, &self.setup, err), err);
}

static br_status replay(br_job *job, br_error *err)
{
    if (br_job_require(job, "input", err) || br_job_require(job, "output", err))
        return err->status;
    loop_run self = {0};
    const br_status status = br_replay_open(job, true, &self.setup, err);
    if (!status && br_replay_is_track(&self.setup))
        return br_track_replay(&self.setup, err);
    return run_and_close(&self, status, err);
}

BR_DEFINE_JOB(br_job_run, "run", run)
BR_DEFINE_JOB(br_job_replay, "replay", replay)
