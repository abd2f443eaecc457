/* The main job: prepare the rig and the methods, close the loop, and keep the record. */
#include "experiments/report/run.h"
#include "experiments/calibrate/apply.h"
#include "experiments/output.h"
#include "experiments/rig/rig.h"
#include "experiments/run/lineup.h"
#include "experiments/settings/run.h"
#include "hil/loop.h"
#include "hil/record/record.h"

typedef struct {
    br_job *job;
    br_run_settings settings;
    br_rig rig;
    br_users users; /* on the twin */
    br_lineup lineup;
    br_applied calibration;
    br_loop *loop;
    br_record *record;
    json_t *summary;
} session;

static br_status create_loop(session *self, br_error *err)
{
    const br_common_settings *common = &self->job->common;
    const br_loop_config config = {
        .pnr_db = common->pnr_db,
        .snr_db = common->snr_db,
        .curve_db = self->settings.curve.items,
        .curve_points = self->settings.curve.count,
        .shifters = {self->calibration.shifters[BR_TX], self->calibration.shifters[BR_RX]},
        .seed = common->seed,
    };
    br_loop_destroy(self->loop);
    self->loop = NULL;
    return br_loop_create(&config, self->rig.link, &self->loop, err);
}

static br_status open_users(session *self, br_error *err)
{
    br_job *job = self->job;
    if (self->rig.lab)
        return br_users_open(job, self->rig.lab, self->settings.in_order, &self->users, err);
    if (job->common.data.count == 0)
        return BR_OK;
    br_error_set(err, BR_INPUT, "only the twin can take its channels from a dataset");
    return br_job_blame(job, "data", err);
}

/* Whatever can be refused is refused here, before slow work and before anything is sent. */
static br_status prepare(session *self, br_error *err)
{
    br_job *job = self->job;
    if (br_job_require(job, "output", err) ||
        br_job_read(job, "run", &br_run_section, &self->settings, err) ||
        br_job_check_output(job, br_run_files, err) || br_rig_open(job, &self->rig, err) ||
        open_users(self, err) || br_applied_load(job, &self->rig, &self->calibration, err) ||
        create_loop(self, err))
        return err->status;
    const bool can_train = self->users.apart > 0 && self->users.apart < self->users.count;
    return br_lineup_open(job, br_loop_aperture(self->loop), can_train, &self->lineup, err);
}

static br_status bring_up(session *self, br_error *err)
{
    br_job *job = self->job;
    if (br_lineup_train(&self->lineup, job, &self->users, err) ||
        br_link_start(self->rig.link, &(br_usage){0}, err) ||
        br_applied_calibrate(job, &self->rig, &self->calibration, err) || create_loop(self, err))
        return err->status;
    return br_lineup_create(&self->lineup, job, br_loop_aperture(self->loop), err);
}

static void describe_setup(session *self)
{
    const br_radio_info *radio = &self->rig.devices.radio->info;
    json_object_set_new(self->summary, "radio", json_string(radio->model));
    json_object_set_new(self->summary, "carrier_hz", json_real(radio->carrier));
    if (!self->rig.lab)
        return;
    json_object_set_new(self->summary, "profile", json_string(self->rig.profile));
    json_object_set_new(self->summary, "data", br_users_describe(&self->users));
}

static br_status open_record(session *self, br_error *err)
{
    br_job *job = self->job;
    const br_aperture *aperture = br_loop_aperture(self->loop);
    br_record_config config = {
        .folder = job->common.output,
        .overwrite = job->common.overwrite,
        .version = br_version(),
        .origin = br_rig_origin(&self->rig),
        .seed = job->common.seed,
        .pnr_db = job->common.pnr_db,
        .snr_db = job->common.snr_db,
        .methods = self->lineup.count,
        .names = self->lineup.names,
        .curve_points = self->settings.curve.count,
        .curve_snr_db = self->settings.curve.items,
        .geometry = {aperture->geometry[BR_TX], aperture->geometry[BR_RX]},
        .stored_beams = {aperture->stored_beams[BR_TX], aperture->stored_beams[BR_RX]},
        .tick_rate = self->rig.devices.radio->info.sample_rate,
    };
    describe_setup(self);
    if (br_job_configuration(job, &config.configuration, err) ||
        br_record_create(&config, &self->record, err) ||
        br_lineup_record(&self->lineup, job, self->summary, err))
        return err->status;
    return br_applied_record(job, &self->calibration, self->summary, err);
}

static br_status run_frames(session *self, br_error *err)
{
    const size_t frames = self->settings.frames;
    const size_t visits = br_lineup_trains(&self->lineup) ? self->users.apart : self->users.count;
    br_frame frame;
    for (size_t number = 0; number < frames; number++) {
        const size_t position = visits ? number % visits : 0;
        if (br_progress(self->job->monitor, "running frames", number, frames, err) ||
            (visits && br_users_move(&self->users, position, self->rig.lab, err)) ||
            br_loop_frame(self->loop, self->lineup.methods, self->lineup.count, &frame, err) ||
            br_record_add(self->record, &frame, position, err))
            return err->status;
    }
    br_progress(self->job->monitor, "running frames", frames, frames, &(br_error){0});
    return BR_OK;
}

static void close_devices(session *self)
{
    br_lineup_close(&self->lineup);
    self->lineup.count = 0;
    br_loop_destroy(self->loop);
    self->loop = NULL;
    br_rig_close(&self->rig);
}

/* A run that ends early still gets its summary and report, and fails with its first error. */
static br_status run_and_report(session *self, br_error *err)
{
    br_job *job = self->job;
    const br_status status = run_frames(self, err);
    close_devices(self);
    br_error later;
    if (status)
        json_object_set_new(self->summary, "ended_by", json_string(err->message));
    job->keep_result =
        !br_record_finish(self->record, !status, self->summary, status ? &later : err) &&
        !br_run_report(job, self->summary, job->common.output, status ? &later : err);
    return status || !job->keep_result ? err->status : BR_OK;
}

static br_status run(br_job *job, br_error *err)
{
    session self = {.job = job, .summary = json_object()};
    const bool failed = prepare(&self, err) || bring_up(&self, err) || open_record(&self, err) ||
                        run_and_report(&self, err);
    close_devices(&self);
    br_record_destroy(self.record);
    br_applied_free(&self.calibration);
    br_users_close(&self.users);
    json_decref(self.summary);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_run, "run", run)
