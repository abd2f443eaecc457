/* The main job: the loop on a rig. */
#include "experiments/run/recording.h"

static br_status open_users(br_session *self, br_error *err)
{
    br_job *job = self->job;
    if (self->rig.lab)
        return br_users_open(job, self->rig.lab, self->settings.in_order, &self->users, err);
    if (job->common.data.count == 0)
        return BR_OK;
    br_error_set(err, BR_INPUT, "only the twin can take its channels from a dataset");
    return br_job_blame(job, "data", err);
}

static br_status prepare(br_session *self, br_error *err)
{
    br_job *job = self->job;
    if (br_rig_open(job, &self->rig, err) ||
        (self->settings.record && br_recording_attach(self, err)) || open_users(self, err) ||
        br_session_prepare(self, err) || br_lineup_train(&self->lineup, job, &self->users, err) ||
        br_lineup_create(&self->lineup, job, br_loop_aperture(self->loop), err))
        return err->status;
    return self->recorder ? br_recording_check_disk(self, err) : BR_OK;
}

static br_status run(br_job *job, br_error *err)
{
    br_session self;
    const bool failed = br_session_open(job, &self, err) || prepare(&self, err) ||
                        br_link_start(self.rig.link, &(br_usage){0}, err) ||
                        br_applied_calibrate(job, &self.rig, &self.calibration, err) ||
                        br_session_rebuild(&self, err) || br_session_run(&self, err);
    br_session_close(&self);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_run, "run", run)
