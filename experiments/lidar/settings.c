#include "experiments/lidar/settings.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"

typedef struct {
    const char *device, *listen, *clock;
    size_t baud, port;
} inlet_settings;

typedef struct {
    br_observer_config config;
    inlet_settings inlet;
    size_t echo, http_port;
    br_numbers offset, body;
} lidar_settings;

typedef struct {
    br_position_config config;
    inlet_settings inlet;
    br_numbers fixed;
    const char *date;
} position_settings;

typedef struct {
    br_site site;
    br_datum datum;
    br_numbers origin, cell, station;
    br_sizes cells;
} site_settings;

#define CLOCKS .choices = BR_CHOICES("host", "sensor")
#define METRES .unit = "m", .low = -1e6, .high = 1e6
#define ANGLE .unit = "deg", .low = -360, .high = 360

#define S lidar_settings
static const br_field lidar_fields[] = {
    {"sensor", BR_TEXT(S, config.lidar.decoder.sensor), NULL,
     "velodyne, vlp16, vlp32c, hdl32e, ouster, rplidar, rplidar-standard, -express, -dense, "
     "-ultra, "
     "-ultra-dense, ld06 or ld19; for a file also pcd, ply, npy or kitti, or unset to go by its "
     "content"},
    {"metadata", BR_PATH(S, config.lidar.decoder.metadata), NULL,
     "an Ouster's JSON metadata; a live one is asked for its own"},
    {"fields", BR_SIZE(S, config.lidar.decoder.fields), NULL,
     "floats in each point of a cloud file with no header, such as 5 for nuScenes", .low = 3,
     .high = 64},
    {"echo", BR_SIZE(S, echo), "1", "which return of a dual-return Ouster to use", .low = 1,
     .high = 2},
    {"source", BR_TEXT(S, config.lidar.decoder.source), NULL,
     "the sensor's IP address or host name; unset, the first that is heard"},
    {"udp_dest", BR_TEXT(S, config.lidar.udp_dest), NULL,
     "make the Ouster at lidar.source send to this address, or with auto to this host"},
    {"http_port", BR_SIZE(S, http_port), "80", "port of an Ouster's HTTP API; 0 never asks it",
     .high = 65535},
    {"listen", BR_TEXT(S, inlet.listen), NULL,
     "this host's interface or address, or a multicast GROUP%INTERFACE; only an interface hears "
     "broadcasts; unset, lidar.udp_dest or 127.0.0.1"},
    {"port", BR_SIZE(S, inlet.port), NULL, "UDP port; unset, the sensor's own", .low = 1,
     .high = 65535},
    {"device", BR_PATH(S, inlet.device), NULL, "serial port of an RPLIDAR or LD06"},
    {"baud", BR_SIZE(S, inlet.baud), NULL, "baud rate; unset, the sensor's own", .low = 300,
     .high = 2e7},
    {"clock", BR_TEXT(S, inlet.clock), "host",
     "time scans by their arrival, or by the stamps of a sensor on UTC or PTP", CLOCKS},
    {"time_offset", BR_NUMBER(S, config.time_offset_s), "0", "added to the scans' times",
     .unit = "s", .low = -3600, .high = 3600},
    {"max_age", BR_NUMBER(S, config.max_age_s), "0.3",
     "a scan whose middle is older than this is stale", .unit = "s", .low = 0.01, .high = 3600},
    {"offset", BR_NUMBERS(S, offset), NULL,
     "the sensor's place on the vehicle: [forward, left, up]", METRES},
    {"yaw", BR_DEGREES(S, config.mounting.yaw), "0", "the sensor's turn to the left on the vehicle",
     ANGLE},
    {"pitch", BR_DEGREES(S, config.mounting.pitch), "0", "the sensor's tilt, nose down", ANGLE},
    {"roll", BR_DEGREES(S, config.mounting.roll), "0",
     "the sensor's tilt, left side up; 180 hangs it upside down", ANGLE},
    {"body", BR_NUMBERS(S, body), NULL,
     "the vehicle's outline, to crop: [x min, x max, y min, y max]", METRES},
};
const br_section br_lidar_section = BR_SECTION(S, lidar_fields);
#undef S

#define S position_settings
static const br_field position_fields[] = {
    {"source", BR_CHOICE(S, config.source), "fixed", "where the vehicle's pose comes from",
     .choices = BR_CHOICES("fixed", "track", "waypoints", "nmea", "udp")},
    {"fixed", BR_NUMBERS(S, fixed), "[0, 0, 0]", "the fixed position: [x, y, z]", METRES},
    {"heading", BR_DEGREES(S, config.file.heading), NULL,
     "heading from +x towards +y, where the source gives none", ANGLE},
    {"file", BR_PATH(S, config.file.path), NULL, "CSV track, NMEA log or CSV of waypoints"},
    {"convention", BR_CHOICE(S, config.file.convention), "auto",
     "a table's headings run from +x towards +y, or clockwise from north",
     .choices = BR_CHOICES("auto", "site", "compass")},
    {"date", BR_TEXT(S, date), NULL,
     "UTC date of the first fix of an NMEA log that gives none, as 2024-06-30"},
    {"waypoint", BR_TEXT(S, config.waypoint), NULL, "the waypoint at which the vehicle stands"},
    {"device", BR_PATH(S, inlet.device), NULL, "serial port of an NMEA receiver"},
    {"baud", BR_SIZE(S, inlet.baud), "9600", "baud rate of the NMEA receiver", .low = 300,
     .high = 2e7},
    {"listen", BR_TEXT(S, inlet.listen), "127.0.0.1",
     "this host's interface or address for poses over UDP"},
    {"port", BR_SIZE(S, inlet.port), "8308", "UDP port for poses", .low = 1, .high = 65535},
    {"clock", BR_TEXT(S, inlet.clock), "host",
     "time poses by their arrival, or by the UTC that they state", CLOCKS},
    {"max_age", BR_NUMBER(S, config.max_age_s), "1.2", "an older pose is not used", .unit = "s",
     .low = 0.001, .high = 1e6},
};
const br_section br_position_section = BR_SECTION(S, position_fields);
#undef S

#define S site_settings
static const br_field site_fields[] = {
    {"origin", BR_NUMBERS(S, origin), NULL,
     "the middle of the grid's first cell: [x, y]; unset, [0, 0]", METRES},
    {"cell", BR_NUMBERS(S, cell), NULL,
     "a cell's size: [x, y]; unset, [1.15, 1.25] or to fit the scene", .unit = "m", .low = 0.001,
     .high = 1000},
    {"cells", BR_SIZES(S, cells), NULL, "cells along x and y; unset, [20, 200]", .low = 1,
     .high = 2048},
    {"station", BR_NUMBERS(S, station), NULL,
     "the base station: [x, y], or for beam selection [x, y, z]", METRES},
    {"floor", BR_NUMBER(S, site.floor), NULL,
     "points at or below this height are cropped; unset, 0.2 m", METRES},
    {"ceiling", BR_NUMBER(S, site.ceiling), NULL, "points at or above this height are cropped",
     METRES},
    {"reach", BR_NUMBER(S, site.reach), "100", "points further from the sensor are cropped",
     .unit = "m", .low = 0.01, .high = 1e6},
    {"drop_outside", BR_BOOL(S, site.drop_outside), "false",
     "leave out points beyond the grid; the paper puts them in the border cells"},
    {"latitude", BR_DEGREES(S, datum.latitude), NULL, "latitude of x = y = 0", .unit = "deg",
     .low = -89, .high = 89},
    {"longitude", BR_DEGREES(S, datum.longitude), NULL, "longitude of x = y = 0", .unit = "deg",
     .low = -180, .high = 180},
    {"bearing", BR_DEGREES(S, datum.bearing), "90", "compass bearing of the x axis", ANGLE},
};
const br_section br_site_section = BR_SECTION(S, site_fields);
#undef S

#define S br_twin_lidar_settings
static const br_field twin_fields[] = {
    {"model", BR_CHOICE(S, scanner.model), "vlp16", "the twin's LIDAR",
     .choices = BR_CHOICES("vlp16", "ld06")},
    {"height", BR_NUMBER(S, scanner.height), "0.9", "the LIDAR's height above the user's antenna",
     .unit = "m", .high = 10},
    {"yaw", BR_DEGREES(S, scanner.yaw), "0",
     "the LIDAR's true turn on the vehicle, which lidar.yaw should match", ANGLE},
    {"noise", BR_NUMBER(S, scanner.noise), "0.03", "rms error in range", .unit = "m", .high = 10},
    {"dropout", BR_NUMBER(S, scanner.dropout), "0.02", "share of returns that are lost", .high = 1},
    {"outage", BR_SIZES(S, outage), NULL, "[first, end) of the frames in which it sends nothing"},
};
const br_section br_twin_lidar_section = BR_SECTION(S, twin_fields);
#undef S

#define S br_lidar_file_settings
static const br_field file_fields[] = {
    {"scan", BR_SIZE(S, scan), "0", "which full scan of a file, or which user of a scene, from 0"},
    {"grid_output", BR_PATH(S, grid_output), NULL, ".npy file for the grid", .transient = true},
};
const br_section br_lidar_file_section = BR_SECTION(S, file_fields);
#undef S

br_observer_config br_lidar_blank_config(void)
{
    br_observer_config config = {.site = br_raymobtime_site,
                                 .position.file = {.datum = {NAN, NAN, 0}, .heading = NAN}};
    config.site.origin[0] = config.site.origin[1] = 0;
    config.site.station[0] = config.site.station[1] = config.site.station[2] = NAN;
    return config;
}

static br_status check_length(const br_job *job, const char *key, size_t length, size_t wanted,
                              br_error *err)
{
    if (length == 0 || length == wanted)
        return BR_OK;
    br_error_set(err, BR_INPUT, "takes %zu numbers, not %zu", wanted, length);
    return br_job_blame(job, key, err);
}

static br_status take_numbers(const br_job *job, const char *key, br_numbers given, double *out,
                              size_t count, br_error *err)
{
    if (check_length(job, key, given.count, count, err))
        return err->status;
    for (size_t i = 0; i < given.count; i++)
        out[i] = given.items[i];
    return BR_OK;
}

static br_inlet inlet_of(const inlet_settings *given)
{
    return (br_inlet){given->device, (int)given->baud, given->listen,
                      given->port ? (int)given->port : BR_USUAL_PORT, NULL};
}

static bool is_host_name(const char *text)
{
    return text[strspn(text, "0123456789.")] && !strpbrk(text, ":/% ");
}

static br_status read_lidar(br_job *job, br_observer_config *config, br_error *err)
{
    lidar_settings given = {.config = *config};
    if (br_job_read(job, "lidar", &br_lidar_section, &given, err))
        return err->status;
    *config = given.config;
    double *body = config->mounting.body;
    if (take_numbers(job, "lidar.offset", given.offset, config->mounting.offset, 3, err) ||
        take_numbers(job, "lidar.body", given.body, body, 4, err))
        return err->status;
    if (body[0] > body[1] || body[2] > body[3]) {
        br_error_set(err, BR_INPUT, "each minimum must come before its maximum");
        return br_job_blame(job, "lidar.body", err);
    }
    const char *source = config->lidar.decoder.source;
    if (source && !is_host_name(source) && !br_address_parse(source, &(br_address){0})) {
        br_error_set(err, BR_INPUT, "'%s' is neither an IP address nor a host name", source);
        return br_job_blame(job, "lidar.source", err);
    }
    config->lidar.inlet = inlet_of(&given.inlet);
    config->lidar.decoder.port = (int)given.inlet.port;
    config->lidar.http_port = (int)given.http_port;
    config->lidar.decoder.second_echo = given.echo == 2;
    config->lidar.decoder.sensor_clock = !strcmp(given.inlet.clock, "sensor");
    return BR_OK;
}

static br_status read_date(const br_job *job, const char *text, double *day, br_error *err)
{
    struct tm date = {0};
    const char *end = strptime(text, "%Y-%m-%d", &date);
    if (!end || *end || date.tm_year < 80 || date.tm_year > 200) {
        br_error_set(err, BR_INPUT, "'%s' is not a date such as 2024-06-30", text);
        return br_job_blame(job, "position.date", err);
    }
    *day = (double)timegm(&date) / 86400;
    return BR_OK;
}

static br_status read_position(br_job *job, br_position_config *config, br_error *err)
{
    position_settings given = {.config = *config};
    if (br_job_read(job, "position", &br_position_section, &given, err))
        return err->status;
    *config = given.config;
    config->inlet = inlet_of(&given.inlet);
    config->sensor_clock = !strcmp(given.inlet.clock, "sensor");
    config->file.start_ns = br_clock_utc_ns();
    config->file.monitor = job->monitor;
    if (given.date && read_date(job, given.date, &config->file.day, err))
        return err->status;
    if (config->source == BR_POSITION_FIXED && (config->file.path || config->inlet.device))
        return br_fail(err, BR_INPUT, "position.%s is set, but position.source is still 'fixed'",
                       config->file.path ? "file" : "device");
    return take_numbers(job, "position.fixed", given.fixed, config->fixed, 3, err);
}

static br_status read_site(br_job *job, br_site *site, br_datum *datum, br_error *err)
{
    site_settings given = {.site = *site, .datum = *datum};
    if (br_job_read(job, "site", &br_site_section, &given, err) ||
        check_length(job, "site.cells", given.cells.count, 2, err))
        return err->status;
    *site = given.site;
    *datum = given.datum;
    for (size_t axis = 0; axis < given.cells.count; axis++)
        site->cells[axis] = given.cells.items[axis];
    if (site->floor >= site->ceiling) {
        br_error_set(err, BR_INPUT, "must lie above site.floor");
        return br_job_blame(job, "site.ceiling", err);
    }
    if (take_numbers(job, "site.origin", given.origin, site->origin, 2, err) ||
        take_numbers(job, "site.cell", given.cell, site->cell, 2, err))
        return err->status;
    return take_numbers(job, "site.station", given.station, site->station,
                        given.station.count == 3 ? 3 : 2, err);
}

br_status br_lidar_settings_read(br_job *job, br_observer_config *config, br_error *err)
{
    if (read_lidar(job, config, err) || read_position(job, &config->position, err))
        return err->status;
    return read_site(job, &config->site, &config->position.file.datum, err);
}

br_status br_lidar_check_position(const br_job *job, const br_position_config *position,
                                  br_error *err)
{
    if (position->source == BR_POSITION_WAYPOINTS && !position->waypoint)
        return br_fail(err, BR_INPUT,
                       "name the waypoint at which the vehicle stands, with --waypoint");
    if (position->source == BR_POSITION_FIXED && !br_job_is_set(job, "position.fixed"))
        return br_fail(err, BR_INPUT,
                       "the vehicle's place is unknown; set position.source or position.fixed");
    return BR_OK;
}
