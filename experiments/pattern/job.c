/* The `pattern` job: the gain of each beam against angle, at fixed gains. */
#include <string.h>

#include "experiments/calibrate/apply.h"
#include "experiments/output.h"
#include "experiments/pattern/settings.h"
#include "experiments/pattern/turntable.h"
#include "experiments/run/codebooks.h"
#include "formats/file.h"
#include "results/notes.h"
#include "results/pattern/patterns.h"

#define FIRST_RECHECK 15.0 /* s; it doubles, since a rig drifts fastest just after its start */
#define LEAST_ANGLES 4     /* between two visits of the reference angle */
#define TWIN_SPEED 10.0    /* deg/s of the twin's source */

typedef struct {
    br_job *job;
    br_pattern_settings settings;
    br_rig rig;
    br_applied calibration;
    const br_codebook *codebooks[BR_ENDS];
    br_turntable turntable;
    br_pattern_meter *meter;
    br_pattern_readings readings;
    br_checkpoint checkpoint;
    br_output_dir dir;
    json_t *summary;
    const char *configuration;
    double azimuth_deg, elevation_deg; /* where the array was last turned to */
    double time_offset;                /* s from the radio's clock to the readings' */
} pattern_job;

static br_status choose_end(pattern_job *self, br_error *err)
{
    br_end *end = &self->settings.end;
    if (*end == BR_ENDS)
        *end = self->rig.devices.arrays[BR_TX] ? BR_TX : BR_RX;
    if (self->rig.devices.arrays[*end])
        return BR_OK;
    br_error_set(err, BR_INPUT, "the rig has no array at that end");
    return br_job_blame(self->job, "pattern.end", err);
}

static uint64_t digest_work(const pattern_job *self, const char *settings)
{
    const char *calibration = self->calibration.settings.use.file;
    uint64_t digest = br_digest(0, settings, strlen(settings));
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_codebook *book = self->codebooks[end];
        if (book && book->codes)
            digest = br_digest(digest, book->codes, book->count * book->elements * sizeof(br_code));
        else if (book)
            digest = br_digest(digest, book->weights, book->count * book->elements * sizeof(br_cf));
    }
    return calibration ? br_digest_file(digest, calibration) : digest;
}

/* The turntable's keys are read later, so that they can be mended before a resume. */
static br_status load_readings(pattern_job *self, br_error *err)
{
    br_job *job = self->job;
    const br_end end = self->settings.end;
    const char *settings;
    br_array_setup arrays;
    size_t size[BR_ENDS];
    if (br_codebooks_load(job, &self->rig.devices, self->summary, self->codebooks, err) ||
        br_codebooks_make_grids(job, &self->rig.devices, self->codebooks, err))
        return err->status;
    br_steering_describe(self->rig.link, self->codebooks, &arrays, size);
    if (br_survey_check_size(size, err) || br_job_configuration(job, &settings, err) ||
        br_pattern_readings_init(&self->readings, self->settings.grid, br_swept_beams(&arrays, end),
                                 arrays.stored_beams[end] ? 0 : size[end], &job->arena, err))
        return err->status;
    self->readings.digest = digest_work(self, settings);
    if (self->dir.overwrite || !br_is_file(self->checkpoint.path))
        return BR_OK;
    if (br_output_dir_lock(&self->dir, "another pattern is being written", err) ||
        br_checkpoint_load(&self->checkpoint, err))
        return err->status;
    if (self->readings.gains.far_beam >= br_swept_beams(&arrays, end == BR_TX ? BR_RX : BR_TX))
        return br_fail(err, BR_INPUT, "%s is damaged", self->checkpoint.path);
    br_note(job->monitor, "going on after %zu of %zu angles",
            br_pattern_readings_done(&self->readings), self->readings.angles);
    return BR_OK;
}

static br_status prepare(pattern_job *self, br_error *err)
{
    br_job *job = self->job;
    const br_pattern_settings *s = &self->settings;
    if (br_pattern_settings_read(job, &self->settings, err) || br_job_require(job, "output", err))
        return err->status;
    self->dir = br_job_output_dir(job, br_pattern_files);
    self->checkpoint =
        br_checkpoint_at(br_output_dir_file(&self->dir, &job->arena, "unfinished.npz"),
                         &br_pattern_checkpoint, &self->readings);
    const bool resumes = !self->dir.overwrite && br_is_file(self->checkpoint.path);
    const bool tilts =
        s->grid.rows > 1 || *s->grid.elevation_deg != 0 || s->reference_elevation != 0;
    if ((!resumes && br_job_check_output(job, br_pattern_files, err)) ||
        br_rig_open(job, &self->rig, err) || choose_end(self, err) ||
        br_applied_load(job, &self->rig, &self->calibration, err) ||
        br_applied_check_verdicts(&self->calibration, err) || load_readings(self, err) ||
        br_turntable_open(job, br_rig_origin(&self->rig), self->rig.rehearsal.lab, tilts,
                          &self->turntable, err))
        return err->status;
    return br_job_configuration(job, &self->configuration, err);
}

static void place_source(const pattern_job *self)
{
    if (self->rig.lab)
        br_lab_turn_array(self->rig.lab, self->settings.end, br_radians(self->azimuth_deg),
                          br_radians(self->elevation_deg));
}

static br_status turn(pattern_job *self, double azimuth_deg, double elevation_deg, br_error *err)
{
    const double way =
        fmax(fabs(azimuth_deg - self->azimuth_deg), fabs(elevation_deg - self->elevation_deg));
    if (self->rig.lab)
        br_lab_wait(self->rig.lab, way / TWIN_SPEED + self->turntable.settings.settle);
    self->azimuth_deg = azimuth_deg;
    self->elevation_deg = elevation_deg;
    place_source(self);
    return br_turntable_move(&self->turntable, self->settings.reverse ? -azimuth_deg : azimuth_deg,
                             elevation_deg, err);
}

static br_status turn_to_reference(pattern_job *self, br_error *err)
{
    return turn(self, self->settings.reference_azimuth, self->settings.reference_elevation, err);
}

static br_status read_meter(pattern_job *self, double *time_s, br_error *err)
{
    br_radio *radio = self->rig.devices.radio;
    br_ticks now;
    if (br_pattern_meter_read(self->meter, err) || radio->ops->now(radio, &now, err))
        return err->status;
    const double seconds = (double)now / radio->info.sample_rate;
    if (isnan(self->time_offset))
        self->time_offset = br_pattern_readings_last_time(&self->readings) + 1 - seconds;
    *time_s = seconds + self->time_offset;
    return BR_OK;
}

static br_status read_reference(pattern_job *self, br_error *err)
{
    const br_pattern_reading *reading = &self->meter->reading;
    br_reference_visit visit = {.first = isnan(self->time_offset)};
    if (read_meter(self, &visit.time_s, err))
        return err->status;
    if (reading->faults || !(reading->level > 0)) {
        const unsigned kind =
            (unsigned)__builtin_ctz(reading->faults ? reading->faults : BR_FAULT_NO_SYNC);
        return br_fail(err, BR_DEVICE, "the reference angle cannot be measured (%s): %s",
                       br_fault_name(kind), br_fault_advice(kind));
    }
    visit.level = reading->level;
    br_pattern_readings_visit(&self->readings, visit);
    return BR_OK;
}

static br_status open_folder(pattern_job *self, br_error *err)
{
    const char *marker = br_output_dir_file(&self->dir, &self->job->arena, "%s", *br_pattern_files);
    if (!self->checkpoint.on_disk &&
        (br_output_dir_open(&self->dir, err) ||
         br_file_write(marker, self->configuration, strlen(self->configuration), err) ||
         br_output_dir_lock(&self->dir, "another pattern is being written", err) ||
         br_checkpoint_save(&self->checkpoint, err)))
        return err->status;
    br_rig_describe(&self->rig, self->job, self->summary);
    json_object_set_new(self->summary, "end", json_string(br_end_names[self->settings.end]));
    return br_applied_record(self->job, &self->calibration, self->summary, err);
}

static br_status start(pattern_job *self, br_error *err)
{
    br_job *job = self->job;
    br_pattern_readings *readings = &self->readings;
    br_shifter *const *shifters = self->calibration.shifters;
    if (turn_to_reference(self, err) ||
        br_rig_start(&self->rig, job, &(br_usage){0}, self->summary, err) ||
        br_applied_calibrate(job, &self->rig, &self->calibration, err))
        return err->status;
    place_source(self); /* a calibration may have moved it */
    const br_pattern_meter_config config = {self->settings.end,
                                            job->common.pnr_db,
                                            self->settings.repeats,
                                            {shifters[BR_TX], shifters[BR_RX]},
                                            {self->codebooks[BR_TX], self->codebooks[BR_RX]}};
    if (br_pattern_meter_create(&config, self->rig.link, &self->meter, err) ||
        (!readings->visit_count && br_pattern_meter_find_gains(self->meter, &readings->gains, err)))
        return err->status;
    br_pattern_meter_hold(self->meter, readings->gains);
    return read_reference(self, err) ? err->status : open_folder(self, err);
}

/* Every second row runs backwards, which saves the turntable its way back. */
static size_t angle_in_turn(const br_angle_grid *grid, size_t step)
{
    const size_t row = step / grid->columns, column = step % grid->columns;
    return row * grid->columns + (row % 2 ? grid->columns - 1 - column : column);
}

static br_status measure(pattern_job *self, br_error *err)
{
    br_pattern_readings *readings = &self->readings;
    const br_angle_grid *grid = &readings->grid;
    double interval = fmin(FIRST_RECHECK, self->settings.recheck), time_s = 0;
    size_t since = 0; /* angles since the last visit */
    for (size_t step = 0; step < readings->angles; step++) {
        const size_t angle = angle_in_turn(grid, step);
        if (readings->records[angle].time_s > 0)
            continue;
        if (br_progress(self->job->monitor, "measuring angles", step, readings->angles, err))
            return err->status;
        if (since >= LEAST_ANGLES &&
            time_s - readings->visits[readings->visit_count - 1].time_s >= interval) {
            if (turn_to_reference(self, err) || read_reference(self, err))
                return err->status;
            interval = fmin(2 * interval, self->settings.recheck);
            since = 0;
        }
        if (turn(self, grid->azimuth_deg[angle], grid->elevation_deg[angle], err) ||
            read_meter(self, &time_s, err))
            return err->status;
        br_pattern_readings_add(readings, angle, time_s, &self->meter->reading);
        since++;
        if (br_checkpoint_save_if_due(&self->checkpoint, err))
            return err->status;
    }
    br_progress(self->job->monitor, "measuring angles", readings->angles, readings->angles,
                &(br_error){0});
    if (turn_to_reference(self, err) || read_reference(self, err))
        return err->status;
    return br_pattern_readings_done(readings)
               ? BR_OK
               : br_fail(err, BR_DEVICE, "every angle has a fault; run `beamrig doctor`");
}

/* The angles before a failure are kept, and shown. */
static br_status conclude(pattern_job *self, br_status status, br_error *err)
{
    br_job *job = self->job;
    br_beam_patterns patterns;
    br_error later, *next = status ? &later : err;
    br_rig_close(&self->rig);
    if (!br_pattern_readings_done(&self->readings)) {
        br_output_dir_roll_back(&self->dir);
        return status;
    }
    json_object_set_new(self->summary, "complete", json_boolean(!status));
    if (status)
        br_summary_note(self->summary,
                        "The pattern did not finish: %s. The same command%s goes on.", err->message,
                        job->common.overwrite ? " without --overwrite" : "");
    const br_report report = {&job->arena, &self->dir, .text = job->table, .json = self->summary};
    const bool saved =
        !br_checkpoint_save(&self->checkpoint, next) &&
        !br_patterns_compute(&patterns, &self->readings, self->meter, &job->arena, next) &&
        !br_patterns_report(&patterns, report, self->configuration, next);
    if (saved && !status)
        br_checkpoint_remove(&self->checkpoint);
    json_object_update(job->json, self->summary);
    job->keep_result = true;
    return br_output_dir_finish(&self->dir, status || !saved ? err->status : BR_OK, err);
}

static br_status pattern(br_job *job, br_error *err)
{
    pattern_job self = {.job = job, .summary = json_pack("{s[]}", "notes"), .time_offset = NAN};
    br_status status = prepare(&self, err) ? err->status : start(&self, err);
    if (status)
        br_output_dir_roll_back(&self.dir);
    else
        status = conclude(&self, measure(&self, err), err);
    br_rig_close(&self.rig);
    br_turntable_close(&self.turntable);
    br_pattern_meter_destroy(self.meter);
    br_applied_free(&self.calibration);
    br_output_dir_unlock(&self.dir);
    json_decref(self.summary);
    return status;
}

BR_DEFINE_JOB(br_job_pattern, "pattern", pattern)
