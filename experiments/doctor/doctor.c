/* The doctor's job: open the rig, have it examined, and say what was found. */
#include "hil/link/doctor/doctor.h"
#include "base/clock.h"
#include "experiments/calibrate/rig.h"
#include "experiments/doctor/lidar.h"
#include "formats/json.h"

#define PAUSE 30 /* s */

/* The twin's source is easy to move. Between these three places no two elements of a 64x1, 16x4 or
 * 8x8 array change their phases alike. */
static const double twin_places[][2] = {{0, 0}, {17, 12}, {-39, 12}};

typedef struct {
    br_numbers azimuths, elevations; /* rad */
    double distance;                 /* m; 0 is the far field */
    double pause, drive;             /* s */
    double max_noise_dbfs;
} br_doctor_settings;

#define S br_doctor_settings

static const br_field doctor_fields[] = {
    {"azimuths", BR_ANGLES(S, azimuths), NULL,
     "a place of the other antenna, towards the higher elements; element order needs two",
     .low = -90, .high = 90},
    {"elevations", BR_ANGLES(S, elevations), NULL, "elevation of each place; unset, 0", .low = -90,
     .high = 90},
    {"distance", BR_NUMBER(S, distance), NULL,
     "distance of the other antenna; unset, the far field", .unit = "m", .low = 1e-3, .high = 1e6},
    {"pause", BR_NUMBER(S, pause), NULL,
     "time to move the antenna to the next place; unset, the doctor waits for Enter", .unit = "s",
     .high = 3600},
    {"drive", BR_NUMBER(S, drive), "10",
     "time for which a LIDAR is watched while its vehicle moves", .unit = "s", .low = 1,
     .high = 600},
    {"max_noise", BR_NUMBER(S, max_noise_dbfs), "-45", "a higher noise floor fails", .unit = "dBFS",
     .low = -200, .high = 10},
};
const br_section br_doctor_section = BR_SECTION(S, doctor_fields);

typedef struct {
    br_job *job;
    br_doctor_settings settings;
    br_calibration_setup setup;
    br_rig rig;
    br_calibrations *earlier;
    br_doctor_config config;
    br_findings *findings;
    bool placed; /* the antenna has been at one place */
} doctor_session;

/* Waits for a word from the user, or for the pause if one is set or nobody can be asked. */
static br_status await_move(const doctor_session *self, const char *request, br_error *err)
{
    const br_monitor *monitor = self->job->monitor;
    if (monitor && monitor->confirm && !br_job_is_set(self->job, "doctor.pause"))
        return monitor->confirm(monitor->user, request)
                   ? BR_OK
                   : br_fail(err, BR_STOPPED, "stopped before the antenna was moved");
    br_note(monitor, "%s Nothing is sent for %g s.", request, self->settings.pause);
    const size_t tenths = (size_t)ceil(10 * self->settings.pause);
    for (size_t tenth = 0; tenth < tenths; tenth++) {
        if (br_progress(monitor, "waiting for the antenna", tenth, tenths, err))
            return err->status;
        br_sleep(0.1);
    }
    return BR_OK;
}

static br_status move(void *user, br_end end, size_t place, br_error *err)
{
    doctor_session *self = user;
    const br_reference *to = &self->config.places[end].at[place];
    const bool at_start = !self->placed;
    char request[200];
    self->placed = true;
    if (self->rig.lab) {
        br_lab_set_source(self->rig.lab, end, to->azimuth, to->elevation,
                          to->distance > 0 ? to->distance : INFINITY);
        return BR_OK;
    }
    if (at_start || self->config.places[end].count == 1)
        return BR_OK;
    snprintf(request, sizeof request,
             "Put the other antenna at an azimuth of %g and an elevation of %g degrees from the %s "
             "array, and stand clear.",
             br_degrees(to->azimuth), br_degrees(to->elevation), br_end_names[end]);
    return await_move(self, request, err);
}

static br_status read_settings(doctor_session *self, br_error *err)
{
    br_job *job = self->job;
    const br_doctor_settings *settings = &self->settings;
    if (br_job_read(job, "doctor", &br_doctor_section, &self->settings, err) ||
        br_calibration_setup_read(job, br_calibrate_defaults().pnr_db, &self->setup, err))
        return err->status;
    if (settings->azimuths.count > BR_MAX_PLACES) {
        br_error_set(err, BR_INPUT, "at most %d places", BR_MAX_PLACES);
        return br_job_blame(job, "doctor.azimuths", err);
    }
    if (settings->elevations.count && settings->elevations.count != settings->azimuths.count) {
        br_error_set(err, BR_INPUT, "give one for each azimuth, or none");
        return br_job_blame(job, "doctor.elevations", err);
    }
    const char *path = self->setup.use.file;
    return path ? br_calibrations_read(path, self->earlier, err) : BR_OK;
}

static br_status choose_places(doctor_session *self, br_end end, br_error *err)
{
    const br_doctor_settings *settings = &self->settings;
    const br_array_info *array = &self->rig.devices.arrays[end]->info;
    br_places *places = &self->config.places[end];
    const bool tour = self->rig.lab && !settings->azimuths.count;
    places->count = tour ? BR_COUNT(twin_places) : br_max_size(settings->azimuths.count, 1);
    for (size_t i = 0; i < places->count; i++) {
        br_reference *at = &places->at[i];
        at->distance = settings->distance;
        if (i < settings->azimuths.count)
            at->azimuth = settings->azimuths.items[i];
        if (i < settings->elevations.count)
            at->elevation = settings->elevations.items[i];
        if (tour) {
            at->azimuth = br_radians(twin_places[i][0]);
            at->elevation = array->geometry.rows > 1 ? br_radians(twin_places[i][1]) : 0;
        }
    }
    if (!self->setup.use.file || array->index_only)
        return BR_OK;
    return br_rig_find_calibration(&self->setup, &self->rig, end, self->setup.use.file,
                                   self->earlier, &places->earlier, err);
}

/* If only an array fails to open, the radio can still be asked and listened to. */
static br_status examine_broken(doctor_session *self, const br_error *cause, br_error *err)
{
    br_radio *radio = self->rig.hosts ? NULL : self->rig.devices.radio;
    br_finding *finding = &self->findings->topics[radio ? BR_TOPIC_CHIPS : BR_TOPIC_DEVICE];
    br_find(finding, BR_FAILED, "%s", cause->message);
    if (!radio) {
        br_advise(finding, "%s",
                  self->rig.hosts
                      ? "Check both hosts' devices and messages, hosts.address and the keys."
                      : "Check power, cables and radio.args; `uhd_find_devices` should list the "
                        "USRP, and no other program may hold it.");
        br_findings_skip(finding, &self->findings->topics[BR_TOPIC_EVM], "the radio does not open");
        return BR_OK;
    }
    br_advise(finding, "Check the array's supply, its bus and level shifters, and its bring_up.");
    return br_doctor_examine(&self->config, &(br_devices){.radio = radio}, self->job->monitor,
                             self->findings, err);
}

static br_status examine(doctor_session *self, br_error *err)
{
    br_job *job = self->job;
    br_error cause;
    const br_status opened = br_rig_open(job, &self->rig, &cause);
    if (opened && opened != BR_DEVICE && opened != BR_TIMEOUT && opened != BR_IO) {
        *err = cause;
        return opened;
    }
    self->config = (br_doctor_config){.link = br_link_defaults(),
                                      .pnr_db = job->common.pnr_db,
                                      .max_noise_dbfs = self->settings.max_noise_dbfs,
                                      .calibrate = self->setup.procedure.config,
                                      .move = move,
                                      .user = self};
    self->config.link.seed = job->common.seed;
    if (br_job_read(job, "link", &br_link_section, &self->config.link, err))
        return err->status;
    if (opened)
        return examine_broken(self, &cause, err);
    for (br_end end = 0; end < BR_ENDS; end++)
        if (self->rig.devices.arrays[end] && choose_places(self, end, err))
            return err->status;
    return br_doctor_examine(&self->config, &self->rig.devices, job->monitor, self->findings, err);
}

static void show_drives(br_job *job, const br_findings *findings)
{
    json_t *points = json_array();
    if (findings->drive_points)
        br_job_print(job, "\nSNR asked\ttx gain\tSINR\tEVM\n");
    for (size_t i = 0; i < findings->drive_points; i++) {
        const br_drive_point *point = &findings->drives[i];
        const double evm = 100 * br_db_to_amplitude(-point->sinr_db);
        br_job_print(job, "%.1f dB\t%g dB\t%.1f dB\t%.1f%%%s\n", point->snr_db, point->tx_gain_db,
                     point->sinr_db, evm, point->clipped ? ", clipped" : "");
        json_array_append_new(points,
                              json_pack("{so so so so sb}", "snr_db", br_json_real(point->snr_db),
                                        "tx_gain_db", br_json_real(point->tx_gain_db), "sinr_db",
                                        br_json_real(point->sinr_db), "evm_percent",
                                        br_json_real(evm), "clipped", point->clipped));
    }
    json_object_set_new(job->json, "drive", points);
}

static void show_finding(br_job *job, const br_finding *finding, json_t *checks)
{
    json_t *json = json_pack("{ss so}", "verdict", br_grade_names[finding->grade], "finding",
                             br_json_text(finding->seen));
    br_job_print(job, "%-8s %-15s %s\n",
                 finding->grade == BR_FAILED ? "FAIL" : br_grade_names[finding->grade],
                 finding->name, finding->seen);
    if (*finding->advice) {
        br_job_print(job, "%24s %s\n", "->", finding->advice);
        json_object_set_new(json, "advice", br_json_text(finding->advice));
    }
    if (finding->figure)
        json_object_set_new(json, finding->figure, br_json_real(finding->value));
    json_object_set_new(checks, finding->name, json);
}

/* Returns how many checks failed. */
static size_t show(br_job *job, const br_findings *findings, const char *origin)
{
    size_t counts[BR_GRADES] = {0};
    json_t *checks = json_object(), *totals = json_object();
    for (size_t topic = 0; topic < BR_TOPICS; topic++) {
        if (!findings->topics[topic].applies)
            continue;
        show_finding(job, &findings->topics[topic], checks);
        counts[findings->topics[topic].grade]++;
    }
    for (br_grade grade = 0; grade < BR_GRADES; grade++)
        json_object_set_new(totals, br_grade_names[grade], json_integer((json_int_t)counts[grade]));
    json_object_update_new(
        job->json, json_pack("{ss? so so}", "origin", origin, "counts", totals, "checks", checks));
    show_drives(job, findings);
    br_job_print(job, "\n%zu passed, %zu warned, %zu failed and %zu could not be checked%s%s.\n",
                 counts[BR_PASSED], counts[BR_WARNED], counts[BR_FAILED], counts[BR_SKIPPED],
                 origin ? "; origin: " : "", origin ? origin : "");
    return counts[BR_FAILED];
}

static br_status doctor(br_job *job, br_error *err)
{
    doctor_session self = {.job = job,
                           .settings.pause = PAUSE,
                           .earlier = BR_NEW(&job->arena, br_calibrations, 1),
                           .findings = BR_NEW(&job->arena, br_findings, 1)};
    if (br_arena_check(&job->arena, err))
        return err->status;
    br_findings_init(self.findings);
    br_status status = read_settings(&self, err) || examine(&self, err) ? err->status : BR_OK;
    const char *origin = self.rig.devices.radio ? br_rig_origin(&self.rig) : NULL;
    const bool on_twin = self.rig.lab != NULL;
    br_rig_close(&self.rig);
    br_calibrations_free(self.earlier);
    if (status && status != BR_STOPPED)
        return status;
    if (!status && br_job_is_set(job, "lidar.sensor"))
        status = br_examine_lidar(job, on_twin, self.settings.drive, self.findings, err);
    const size_t failed = show(job, self.findings, origin);
    job->keep_result = true;
    if (status || !failed)
        return status;
    return br_fail(err, BR_DEVICE, "%zu check%s failed", failed, failed == 1 ? "" : "s");
}

BR_DEFINE_JOB(br_job_doctor, "doctor", doctor)
