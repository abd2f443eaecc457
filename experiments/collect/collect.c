/* The `collect` job: a full sweep of the beam pairs in each frame, stored with what the LIDAR saw.
 */
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "experiments/collect/dataset_writer.h"
#include "experiments/collect/resume.h"
#include "experiments/output.h"
#include "experiments/run/codebooks.h"
#include "experiments/run/setup.h"
#include "formats/file.h"
#include "formats/json.h"
#include "hil/loop.h"
#include "methods/lidar/settings.h"
#include "methods/pairs.h"
#include "results/notes.h"

typedef struct {
    br_job *job;
    br_collect_settings settings;
    size_t beams[BR_ENDS]; /* of the sweep */
    br_setup setup;
    br_method *sweep;
    br_loop *loop;
    br_dataset_writer writer;
    float *gains; /* [pairs] of the last sweep */
    size_t start; /* the first frame; the set has those before it already */
    size_t frames, added, faulty, outrun, drives;
    size_t faults[BR_FAULT_KINDS];
} collector;

static br_status create_sweep(const collector *self, const br_array_setup *arrays, br_method **out,
                              br_error *err)
{
    const size_t *beams = self->beams;
    const br_method_config config = {
        .name = "sweep", .array_setup = *arrays, .beams = {beams[BR_TX], beams[BR_RX]}};
    return br_method_create(&config, out, err);
}

/* Refuses a codebook that the arrays cannot sweep. */
static br_status check_sweep(const collector *self, br_error *err)
{
    br_method *trial = NULL;
    const br_status status = create_sweep(self, &self->setup.arrays, &trial, err);
    br_method_destroy(trial);
    return status;
}

static br_status read_settings(collector *self, br_error *err)
{
    const br_user_sequence *users = &self->setup.users;
    self->settings = (br_collect_settings){.frames = users->count ? users->count : BR_MAX_SAMPLES,
                                           .drive = SIZE_MAX,
                                           .points = users->count == 0};
    self->setup.settings.in_order = true;
    if (br_job_read(self->job, "collect", &br_collect_section, &self->settings, err) ||
        br_codebooks_count(self->job, &self->setup.arrays, self->beams, err))
        return err->status;
    if (users->count && self->settings.frames > users->count) {
        br_error_set(err, BR_INPUT,
                     "the scene has %zu users; give it more with users= or drives=", users->count);
        return br_job_blame(self->job, "collect.frames", err);
    }
    return BR_OK;
}

static br_status open_dataset_writer(collector *self, br_error *err)
{
    br_job *job = self->job;
    const br_setup *setup = &self->setup;
    const char *folder = job->common.output;
    br_coverage coverage = br_lidar_source_frame(setup->lidar)->site;
    br_pairs_describe(&setup->arrays, self->beams, &coverage);
    if (self->settings.append && job->common.overwrite)
        return br_fail(err, BR_INPUT, "give --append or --overwrite, not both");
    if (br_lidar_source_check_places(setup->lidar, job, err) ||
        br_dataset_writer_open(folder, &coverage, br_rig_origin(&setup->rig), self->settings.append,
                               &self->writer, err))
        return err->status;
    if (self->writer.found && !self->writer.resumed && !job->common.overwrite)
        return br_fail(
            err, BR_INPUT,
            "%s holds a collected set; add to it with --append, or choose another folder", folder);
    if (!self->writer.resumed && br_job_check_output(job, br_dataset_files, err))
        return err->status;
    self->gains = BR_NEW(&job->arena, float, br_coverage_pairs(&coverage));
    return br_arena_check(&job->arena, err);
}

/* Refuses what it can before anything is sent or written. */
static br_status prepare(collector *self, br_error *err)
{
    br_setup *setup = &self->setup;
    if (br_setup_open(self->job, setup, err) || br_job_require(self->job, "output", err))
        return err->status;
    setup->settings.record = false; /* a rig's YAML file may ask for it, for its runs */
    const bool failed = br_setup_open_rig(setup, err) || read_settings(self, err) ||
                        check_sweep(self, err) || br_setup_open_lidar(setup, err) ||
                        open_dataset_writer(self, err);
    return failed ? err->status : BR_OK;
}

/* The twin would repeat the samples that the same settings gave before. */
static br_status find_start(collector *self, br_error *err)
{
    br_job *job = self->job;
    const char *yaml;
    if (!self->writer.resumed || !self->setup.users.count)
        return BR_OK;
    if (br_job_configuration(job, &yaml, err) ||
        br_collect_find_start(job->common.output, yaml, &self->setup.users,
                              self->settings.drive != SIZE_MAX, &self->start, err))
        return err->status;
    if (self->start)
        br_summary_note(self->setup.summary,
                        "The first %zu users were collected before, so they are not added again.",
                        self->start);
    return BR_OK;
}

/* The configuration and the points of each invocation are named after its first sample. */
static br_status start_files(collector *self, br_error *err)
{
    br_job *job = self->job;
    const size_t first = self->writer.count;
    const char *yaml, *stem = br_arena_printf(&job->arena, BR_SCANS_STEM "-%zu", first);
    const char *path =
        br_arena_printf(&job->arena, "%s/config-%zu.yaml", job->common.output, first);
    if (br_arena_check(&job->arena, err) || br_job_configuration(job, &yaml, err) ||
        br_dataset_writer_start(&self->writer, job->common.overwrite, err) ||
        br_file_write(path, yaml, strlen(yaml), err))
        return err->status;
    return self->settings.points ? br_lidar_source_start_log(self->setup.lidar, job, stem, err)
                                 : BR_OK;
}

static br_status store(collector *self, const br_cf *values, br_error *err)
{
    const br_lidar_frame *lidar_frame = br_lidar_source_frame(self->setup.lidar);
    const br_user *user = self->setup.visit ? br_visit_user(self->setup.visit) : NULL;
    br_labelled_set *sample = self->writer.sample;
    const int32_t drive = self->settings.drive != SIZE_MAX ? (int32_t)self->settings.drive
                          : user                           ? (int32_t)(user->drive % INT32_MAX)
                                                           : self->writer.next_drive;
    const bool new_drive = drive != *sample->drive;
    for (size_t i = 0; i < br_coverage_pairs(&sample->coverage); i++)
        self->gains[i] = cabsf(values[i]);
    br_labelled_put(sample, 0, &lidar_frame->observed, self->gains);
    *sample->drive = drive;
    *sample->time = user ? user->time : (double)lidar_frame->view->pose.time_ns * 1e-9;
    if (user && user->sight != BR_SIGHT_UNKNOWN)
        *sample->los = (int8_t)(user->sight == BR_SIGHT_CLEAR);
    if (br_dataset_writer_add(&self->writer, err))
        return err->status;
    self->added++;
    self->drives += new_drive;
    return br_lidar_source_log(self->setup.lidar, self->writer.count - 1, err);
}

static br_status on_frame(void *user, const br_frame *frame, br_error *err)
{
    collector *self = user;
    const bool outrun = !frame->faults && br_lidar_source_is_outdated(self->setup.lidar);
    br_count_faults(frame->faults, self->faults);
    self->faulty += frame->faults != 0;
    self->outrun += outrun;
    return frame->faults || outrun ? BR_OK : store(self, frame->turns->values, err);
}

static br_status create_loop(collector *self, br_error *err)
{
    br_sounder *sounder = self->setup.sounder;
    if (create_sweep(self, br_sounder_arrays(sounder), &self->sweep, err))
        return err->status;
    const br_loop_config config = {sounder, 1, {{"sweep", self->sweep, NULL}}, .probes_only = true};
    if (br_loop_create(&config, &self->loop, err))
        return err->status;
    br_loop_observe(self->loop, on_frame, self);
    return BR_OK;
}

/* Nothing is sent for a frame that has no scan or no pose. */
static br_status collect_frame(collector *self, size_t number, br_error *err)
{
    br_setup *setup = &self->setup;
    br_frame frame;
    bool found;
    br_lidar_source_await_scan(setup->lidar);
    if (br_setup_advance(setup, number, &frame, &found, err) ||
        br_setup_read_lidar(setup, &frame, &found, err))
        return err->status;
    self->frames++;
    if (br_lidar_source_frame(setup->lidar)->view->verdict == BR_VIEW_OK)
        return br_loop_step(self->loop, &frame, err);
    br_count_faults(frame.faults, self->faults);
    return BR_OK;
}

static br_status collect_frames(collector *self, br_error *err)
{
    const br_job *job = self->job;
    const bool endless = !self->setup.users.count && !br_job_is_set(job, "collect.frames");
    const size_t frames = self->settings.frames;
    if (endless)
        br_note(job->monitor, "Collecting drive %d; stop with Ctrl-C.",
                self->settings.drive == SIZE_MAX ? self->writer.next_drive
                                                 : (int)self->settings.drive);
    br_status status = BR_OK;
    for (size_t number = self->start; !status && number <= frames; number++) {
        status = br_progress(job->monitor, "collecting", number, endless ? 0 : frames, err);
        if (!status && number < frames)
            status = collect_frame(self, number, err);
    }
    if (status && !(endless && status == BR_STOPPED))
        return status;
    return self->added ? BR_OK : br_fail(err, BR_DEVICE, "no frame had both a scan and a sweep");
}

static void report(collector *self)
{
    br_job *job = self->job;
    const br_labelled_set *sample = self->writer.sample;
    const size_t *beams = sample->coverage.beams;
    json_t *counts =
        json_pack("{so ss sI sI sI sI sI sI sI}", "folder", br_json_text(job->common.output),
                  "origin", sample->origin, "frames", (json_int_t)self->frames, "faulty_frames",
                  (json_int_t)self->faulty, "added", (json_int_t)self->added, "drives",
                  (json_int_t)self->drives, "samples", (json_int_t)self->writer.count, "tx_beams",
                  (json_int_t)beams[BR_TX], "rx_beams", (json_int_t)beams[BR_RX]);
    json_object_update_new(job->json, counts);
    if (self->faulty)
        br_summary_note(job->json, "%zu frames had radio faults.", self->faulty);
    json_object_set_new(job->json, "faults", br_faults_json(self->faults));
    br_summary_advise(job->json, self->faults);
    json_object_set_new(job->json, "outrun_frames", json_integer((json_int_t)self->outrun));
    if (self->outrun)
        br_summary_note(
            job->json,
            "In %zu frames the sweep took longer than lidar.max_age while the vehicle moved.",
            self->outrun);
    br_job_print(job,
                 "origin\t%s\ncodebook\t%zu x %zu beams\nsamples added\t%zu of %zu frames\n"
                 "drives\t%zu\nsamples in the set\t%zu\n",
                 sample->origin, beams[BR_TX], beams[BR_RX], self->added, self->frames,
                 self->drives, self->writer.count);
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(job->json, "notes"), i, note)
        br_job_print(job, "%s\n", json_string_value(note));
    br_job_print(job, "Set: %s\n", job->common.output);
}

/* What was collected before a failure is kept and reported. */
static br_status run(collector *self, br_error *err)
{
    br_setup *setup = &self->setup;
    br_error later;
    if (br_setup_create_sounder(setup, err) || create_loop(self, err) ||
        br_setup_start(setup, setup->users.count, err) || find_start(self, err))
        return err->status;
    json_object_update(self->job->json, setup->summary); /* notes on the rig */
    if (self->start >= self->settings.frames) {
        report(self);
        return BR_OK;
    }
    if (start_files(self, err))
        return err->status;
    bool failed = collect_frames(self, err);
    br_rig_close(&setup->rig);
    failed |= br_dataset_writer_sync(&self->writer, failed ? &later : err) != BR_OK;
    failed |= br_lidar_source_finish(setup->lidar, self->job->json, failed ? &later : err) != BR_OK;
    report(self);
    self->job->keep_result = true;
    /* Adding to a set replaces nothing, so it leaves the backups of earlier results alone. */
    if (failed ? self->writer.count > 0 : !self->writer.resumed)
        br_output_dir_finish(&self->writer.dir, failed ? err->status : BR_OK, err);
    return failed ? err->status : BR_OK;
}

static br_status collect(br_job *job, br_error *err)
{
    collector self = {.job = job};
    const bool failed = prepare(&self, err) || run(&self, err);
    br_loop_destroy(self.loop);
    br_method_destroy(self.sweep);
    br_dataset_writer_close(&self.writer);
    br_setup_close(&self.setup);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_collect, "collect", collect)
