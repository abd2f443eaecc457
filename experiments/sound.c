/* The `sound` job: the impulse response of each beam, and the room as a source of channels. */
#include "experiments/output.h"
#include "experiments/run/codebooks.h"
#include "experiments/run/setup.h"
#include "results/notes.h"
#include "results/sound/report.h"

#define MOST_FAULTY 20 /* frames in a row */

typedef struct {
    size_t frames, repeats;
    bool in_order;
} br_sound_settings;

#define S br_sound_settings

static const br_field fields[] = {
    {"frames", BR_SIZE(S, frames), "10", "frames to sound; on the twin each has another user",
     .low = 1, .high = 1e6},
    {"repeats", BR_SIZE(S, repeats), "8",
     "soundings that a frame averages, as long as the channel holds still", .low = 1, .high = 1024},
    {"in_order", BR_BOOL(S, in_order), "true",
     "on the twin, sound the users in the data's order instead of at random"},
};

const br_section br_sound_section = BR_SECTION(S, fields);

typedef struct {
    br_sound_settings settings;
    br_setup setup;
    br_wideband *sounder;
    br_sound_results results;
    const char *configuration;
} sound_job;

static br_status open_rig(sound_job *self, br_error *err)
{
    br_setup *setup = &self->setup;
    br_job *job = setup->job;
    if (br_setup_open_rig(setup, err))
        return err->status;
    if (setup->emulated) {
        br_error_set(err, BR_INPUT,
                     "hardware sounds its own room; data is played only on the twin");
        return br_job_blame(job, "data", err);
    }
    const br_codebook *books[] = {setup->arrays.codebooks[BR_TX], setup->arrays.codebooks[BR_RX]};
    if (br_codebooks_make_grids(job, &setup->rig.devices, books, err))
        return err->status;
    br_steering_describe(setup->rig.link, books, &setup->arrays, (size_t[BR_ENDS]){0});
    if (br_sound_results_check(self->settings.frames,
                               br_swept_beams(&setup->arrays, BR_TX) *
                                   br_swept_beams(&setup->arrays, BR_RX),
                               br_link_configuration(setup->rig.link)->sounding, err))
        return br_job_blame(job, "sound.frames", err);
    setup->settings.in_order = self->settings.in_order;
    if (br_setup_create_sounder(setup, err))
        return err->status;
    return br_setup_start(setup, setup->users.count, err);
}

static br_status start(sound_job *self, br_error *err)
{
    br_setup *setup = &self->setup;
    br_job *job = setup->job;
    if (br_job_read(job, "sound", &br_sound_section, &self->settings, err) ||
        br_job_require(job, "output", err) || br_job_check_output(job, br_sound_files, err) ||
        open_rig(self, err))
        return err->status;
    br_shifter *const *shifters = setup->calibration.shifters;
    const br_wideband_config config = {
        job->common.pnr_db,
        self->settings.repeats,
        {shifters[BR_TX], shifters[BR_RX]},
        {setup->arrays.codebooks[BR_TX], setup->arrays.codebooks[BR_RX]}};
    br_rig_describe(&setup->rig, job, setup->summary);
    br_setup_describe(setup);
    if (br_wideband_create(&config, setup->rig.link, &self->sounder, err) ||
        br_job_configuration(job, &self->configuration, err) ||
        br_sound_results_open(&self->results, br_job_output_dir(job, br_sound_files), self->sounder,
                              self->settings.frames, self->configuration, setup->summary, err))
        return err->status;
    return br_applied_record(job, &setup->calibration, setup->summary, err);
}

static br_status take_frames(sound_job *self, br_error *err)
{
    const br_monitor *monitor = self->setup.job->monitor;
    const size_t frames = self->settings.frames;
    for (size_t index = 0, faulty = 0; index < frames && faulty < MOST_FAULTY; index++) {
        br_frame frame;
        if (br_progress(monitor, "sounding frames", index, frames, err) ||
            br_setup_advance(&self->setup, index, &frame, &(bool){0}, err) ||
            br_wideband_take(self->sounder, err) ||
            br_sound_results_add(&self->results, frame.position, err))
            return err->status;
        faulty = self->sounder->faults ? faulty + 1 : 0;
    }
    if (self->results.frames && self->results.frames + self->results.faulty == frames) {
        br_progress(monitor, "sounding frames", frames, frames, &(br_error){0});
        return BR_OK;
    }
    const unsigned kind = (unsigned)__builtin_ctz(self->sounder->faults);
    return br_fail(err, BR_DEVICE, "frame after frame has a fault, such as %s: %s",
                   br_fault_name(kind), br_fault_advice(kind));
}

/* The frames before a failure are kept. */
static br_status conclude(sound_job *self, br_status status, br_error *err)
{
    br_job *job = self->setup.job;
    json_t *summary = self->setup.summary;
    br_error later;
    br_rig_close(&self->setup.rig);
    if (!self->results.frames)
        return status;
    json_object_set_new(summary, "complete", json_boolean(!status));
    if (status)
        br_summary_note(summary, "The sounding did not finish: %s.", err->message);
    br_error *next = status ? &later : err;
    const bool saved =
        !br_sound_results_save(&self->results, next) &&
        !br_sound_report(&self->results, summary, self->configuration, job->table, next);
    json_object_update(job->json, summary);
    job->keep_result = true;
    return br_output_dir_finish(&self->results.dir, status || !saved ? err->status : BR_OK, err);
}

static br_status sound(br_job *job, br_error *err)
{
    sound_job self = {.setup = {.job = job, .summary = json_pack("{s[]}", "notes")}};
    const br_status status =
        conclude(&self, start(&self, err) ? err->status : take_frames(&self, err), err);
    br_sound_results_close(&self.results);
    br_wideband_destroy(self.sounder);
    br_setup_close(&self.setup);
    return status;
}

BR_DEFINE_JOB(br_job_sound, "sound", sound)
