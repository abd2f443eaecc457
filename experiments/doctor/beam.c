/* Holds one beam and shows the power that arrives, for aligning antennas. */
#include <string.h>

#include "base/clock.h"
#include "base/stats.h"
#include "experiments/doctor/aim.h"
#include "experiments/rig/arrays_alone.h"
#include "formats/json.h"
#include "hil/link/meter.h"

#define TONE 0.25 /* cycles a sample: clear of DC and leakage at any carrier offset searched */
#define WIDEST_OFFSET 0.2
#define DRIVE_STEP_DB 10.0
#define LEAST_SNR_DB 10.0
#define MOST_DBFS (-12.0)
#define BAR_DB 40 /* one mark for each dB under the best so far */

#define S br_beam_settings

static const br_field beam_fields[] = {
    {"end", BR_CHOICE(S, end), NULL,
     "the array to steer, in a rig with two; the other looks straight ahead",
     .choices = br_end_names},
    {"azimuth", BR_DEGREES(S, azimuth), NULL, "azimuth of the beam, towards the higher elements",
     .low = -90, .high = 90},
    {"elevation", BR_DEGREES(S, elevation), NULL, "elevation of the beam", .low = -90, .high = 90},
    {"index", BR_SIZE(S, index), NULL, "a stored beam, or one of the DFT codebook, from 0"},
    {"weights", BR_PATH(S, weights), NULL,
     "one complex weight an element: .npy, .npz, .mat, or a CSV with re and im or phase_deg"},
    {"duration", BR_NUMBER(S, duration), "60", "time after which the transmitter goes off",
     .unit = "s", .low = 1e-3, .high = 86400},
    {"interval", BR_NUMBER(S, interval), "0.2", "time between two readings", .unit = "s",
     .low = 1e-3, .high = 2},
    {"source", BR_DEGREES(S, source), "0", "on the twin, the azimuth of the other antenna",
     .low = -90, .high = 90},
};
const br_section br_beam_section = BR_SECTION(S, beam_fields);

typedef struct {
    br_job *job;
    br_beam_settings settings;
    br_rig rig;
    br_applied calibration;
    br_aim aim;
    br_meter *meter;
    br_tone tone;
    size_t readings;
    br_tally heard; /* dB */
    double last_db, best_db, snr_db;
} beam_session;

/* Moves the drive until the tone is clear of both the noise and full scale, or can move no more. */
static br_status take_reading(beam_session *self, br_line *line, unsigned *faults, br_error *err)
{
    const br_radio_info *radio = &self->rig.devices.radio->info;
    const br_gain_range drives = br_meter_drives(self->meter);
    const double offset = br_link_configuration(self->rig.link)->max_offset_ppm * 1e-6 *
                          radio->carrier / radio->sample_rate;
    for (double way = 0;;) {
        br_meter_capture heard;
        if (br_meter_send(self->meter, &self->tone, &heard, err))
            return err->status;
        *line = br_strongest_line(&heard, NULL, TONE, fmin(offset + 0.01, WIDEST_OFFSET));
        *faults = heard.faults;
        const double noise = line->floor * BR_METER_BINS * BR_TONE_SAMPLES / (double)heard.count;
        const double snr_db = line->stands_out ? br_db(line->power / noise) : -INFINITY;
        const bool loud = heard.faults & BR_FAULT_CLIPPED || br_db(line->power) > MOST_DBFS;
        const double step = loud ? -DRIVE_STEP_DB : snr_db < LEAST_SNR_DB ? DRIVE_STEP_DB : 0;
        const double next = br_clamp(self->tone.drive_db + step, drives.min, drives.max);
        self->snr_db = snr_db;
        if (next == self->tone.drive_db || step * way < 0 ||
            heard.faults & ~(unsigned)BR_FAULT_CLIPPED)
            return BR_OK;
        self->tone.drive_db = next;
        way = step;
    }
}

static void show_reading(beam_session *self, double seconds, br_line line, unsigned faults)
{
    const br_monitor *monitor = self->job->monitor;
    self->readings++;
    self->last_db = NAN;
    if (faults || !line.stands_out) {
        br_note(monitor, "%6.1f s  %s", seconds,
                faults ? br_fault_name((unsigned)__builtin_ctz(faults))
                       : "nothing heard at the gain limit");
        return;
    }
    self->last_db = br_db(line.power) - self->tone.drive_db;
    self->best_db = fmax(self->best_db, self->last_db);
    br_tally_add(&self->heard, self->last_db);
    char bar[BAR_DB + 1] = "";
    memset(bar, '.', BAR_DB);
    memset(bar, '#', (size_t)fmax(round(BAR_DB + self->last_db - self->best_db), 0));
    br_note(monitor, "%6.1f s  %6.1f dB  [%s]  best %.1f", seconds, self->last_db, bar,
            self->best_db);
}

static br_status hold(beam_session *self, br_error *err)
{
    const br_beam_settings *settings = &self->settings;
    const br_monitor *monitor = self->job->monitor;
    const int64_t start = br_clock_ns();
    self->tone = (br_tone){TONE, br_meter_drives(self->meter).min,
                           .beam = {1, {self->aim.codes[BR_TX], self->aim.codes[BR_RX]}}};
    do {
        const double seconds = br_seconds_since(start);
        br_line line = {0};
        unsigned faults = 0;
        if (take_reading(self, &line, &faults, err))
            return err->status;
        show_reading(self, seconds, line, faults);
        br_sleep(fmax(
            fmin(seconds + settings->interval, settings->duration) - br_seconds_since(start), 0));
    } while (br_seconds_since(start) < settings->duration && !br_should_stop(monitor));
    return BR_OK;
}

static br_status prepare(beam_session *self, br_error *err)
{
    br_job *job = self->job;
    br_rig *rig = &self->rig;
    if (br_job_read(job, "beam", &br_beam_section, &self->settings, err) ||
        br_rig_open(job, rig, err) || br_aim_read(job, &self->settings, rig, &self->aim, err) ||
        br_applied_load(job, rig, &self->calibration, err))
        return err->status;
    /* Only the twin is calibrated on the spot, and that needs a started link. */
    if ((rig->lab && !self->calibration.settings.use.file &&
         br_link_start(rig->link, &(br_usage){0}, err)) ||
        br_applied_calibrate(job, rig, &self->calibration, err) ||
        br_aim_encode(rig, &self->calibration, &self->aim, err))
        return err->status;
    if (self->calibration.lacking)
        br_note(job->monitor, BR_UNCALIBRATED_BEAM);
    if (rig->lab)
        br_lab_set_source(rig->lab, self->aim.end, self->settings.source, 0, INFINITY);
    return br_meter_create(rig->link, &self->meter, err);
}

static br_status summarise(beam_session *self, br_error *err)
{
    br_job *job = self->job;
    const double mean_db = br_tally_mean(&self->heard);
    json_object_update_new(
        job->json,
        json_pack("{ss sb sI sI so so so so so}", "origin", br_rig_origin(&self->rig), "calibrated",
                  self->calibration.shifters[self->aim.end] != NULL, "readings",
                  (json_int_t)self->readings, "heard", (json_int_t)self->heard.count, "last_db",
                  br_json_real(self->last_db), "mean_db", br_json_real(mean_db), "best_db",
                  br_json_real(self->best_db), "snr_db", br_json_real(self->snr_db), "tx_gain_db",
                  br_json_real(br_link_measured(self->rig.link)->tx_gain_db)));
    job->keep_result = true;
    if (self->heard.count == 0)
        return br_fail(err, BR_DEVICE, "no reading found the tone; `beamrig doctor` looks for why");
    br_job_print(job, "origin\treadings\tlast\tmean\tbest\n%s\t%zu\t%.1f dB\t%.1f dB\t%.1f dB\n",
                 br_rig_origin(&self->rig), self->readings, self->last_db, mean_db, self->best_db);
    return BR_OK;
}

static br_status hold_alone(br_job *job, br_arrays_alone *arrays, br_error *err)
{
    br_beam_settings settings = {0};
    br_aim aim;
    if (br_job_read(job, "beam", &br_beam_section, &settings, err) ||
        br_arrays_alone_open(job, arrays, err) ||
        br_aim_read(job, &settings, &arrays->rig, &aim, err) ||
        br_aim_encode(&arrays->rig, &arrays->calibration, &aim, err) ||
        br_arrays_alone_set(arrays, aim.codes, err))
        return err->status;
    br_note(job->monitor, "Holding the beam for %g s, with no radio.", settings.duration);
    const int64_t start = br_clock_ns();
    while (br_seconds_since(start) < settings.duration && !br_should_stop(job->monitor)) {
        br_sleep(br_clamp(settings.duration - br_seconds_since(start), 0, settings.interval));
        if (br_hardware_check(arrays->rig.guard, err))
            return err->status;
    }
    const double held_s = br_seconds_since(start);
    json_object_update_new(
        job->json, json_pack("{ss sb sf}", "origin", br_rig_origin(&arrays->rig), "calibrated",
                             arrays->calibration.shifters[aim.end] != NULL, "held_s", held_s));
    job->keep_result = true;
    br_job_print(job, "origin\theld\n%s\t%.1f s\n", br_rig_origin(&arrays->rig), held_s);
    return BR_OK;
}

static br_status beam(br_job *job, br_error *err)
{
    if (br_arrays_are_alone(job)) {
        br_arrays_alone arrays = {0};
        const br_status status = hold_alone(job, &arrays, err);
        br_arrays_alone_close(&arrays);
        return status;
    }
    beam_session self = {.job = job, .best_db = NAN};
    const bool failed = prepare(&self, err) || hold(&self, err) || summarise(&self, err);
    br_meter_destroy(self.meter);
    br_rig_close(&self.rig);
    br_applied_free(&self.calibration);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_beam, "beam", beam)
