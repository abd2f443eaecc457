#include "lidar_io/files/identify.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/spelling.h"
#include "formats/container.h"
#include "formats/file.h"
#include "lidar_io/files/pcap.h"

enum { SURVEYED_PACKETS = 10000, VELODYNE_BYTES = 1206 };

typedef struct {
    br_container container;
    size_t size, file_size;
    uint8_t bytes[16384 + 1]; /* with a NUL after them */
} file_start;

static const struct {
    const char *name;
    br_cloud_parser *parse;
} clouds[] = {{"pcd", br_pcd_parse},
              {"ply", br_ply_parse},
              {"npy", br_npy_cloud_parse},
              {"kitti", br_kitti_parse}};

static br_status read_start(const char *path, file_start *start, br_error *err)
{
    FILE *stream;
    memset(start, 0, sizeof *start);
    if (br_container_identify(path, &start->container, err) ||
        br_file_open(path, &stream, &start->file_size, err))
        return err->status;
    start->size = fread(start->bytes, 1, sizeof start->bytes - 1, stream);
    fclose(stream);
    return start->size ? BR_OK : br_fail(err, BR_INPUT, "%s is empty", path);
}

/* Ouster's tools save NAME.json or NAME_0.json beside NAME.pcap. */
static void find_metadata(const char *path, char *metadata)
{
    const char *dot = strrchr(path, '.');
    const int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path));
    for (int i = 0; i < 2; i++) {
        snprintf(metadata, PATH_MAX, "%.*s%s.json", stem, path, i ? "_0" : "");
        if (br_is_file(metadata))
            return;
    }
    metadata[0] = '\0';
}

/* What the first packets of a capture show. */
typedef struct {
    bool ouster_sized;
    size_t largest, incomplete;
    size_t velodynes; /* by address and port; only those that the settings allow */
    br_datagram senders[8];
    bool any_velodyne;
} capture_survey;

static void add_velodyne(capture_survey *self, const br_datagram *packet)
{
    for (size_t i = 0; i < self->velodynes; i++)
        if (br_address_equal(self->senders[i].source, packet->source) &&
            self->senders[i].port == packet->port)
            return;
    if (self->velodynes < BR_COUNT(self->senders))
        self->senders[self->velodynes++] = *packet;
}

static br_status survey_capture(const char *path, const char *source, capture_survey *out,
                                br_error *err)
{
    br_pcap *pcap;
    br_datagram packet;
    br_address wanted = {0};
    const bool fixed = br_address_parse(source, &wanted) && br_address_is_set(wanted);
    if (br_pcap_open(path, &pcap, err))
        return err->status;
    for (int i = 0; i < SURVEYED_PACKETS && br_pcap_next(pcap, &packet); i++) {
        const bool velodyne =
            packet.size == VELODYNE_BYTES && packet.bytes[0] == 0xFF && packet.bytes[1] == 0xEE;
        if (velodyne && (!fixed || br_address_equal(wanted, packet.source)))
            add_velodyne(out, &packet);
        out->any_velodyne |= velodyne;
        out->ouster_sized |= packet.size >= 1280 && packet.size % 64 == 0;
        out->largest = br_max_size(out->largest, packet.size);
    }
    out->incomplete = br_pcap_incomplete(pcap);
    br_pcap_close(pcap);
    return BR_OK;
}

static br_status choose_velodyne(const char *path, const capture_survey *survey, int port,
                                 br_lidar_file *out, br_error *err)
{
    char list[600] = "", name[80];
    size_t on_port = 0;
    for (const br_datagram *each = survey->senders; each < survey->senders + survey->velodynes;
         each++) {
        snprintf(name, sizeof name, "%s to port %d", br_address_format(each->source).text,
                 each->port);
        br_list_name(list, sizeof list, name);
        on_port += port > 0 && each->port == port;
    }
    if (survey->velodynes < 2)
        return BR_OK;
    out->port = port;
    return on_port == 1
               ? BR_OK
               : br_fail(err, BR_INPUT,
                         "%s holds %zu Velodynes: %s. Choose one with lidar.source or lidar.port",
                         path, survey->velodynes, list);
}

static br_status identify_capture(const char *path, const br_decoder_config *config,
                                  br_lidar_file *out, br_error *err)
{
    capture_survey survey = {0};
    if (!out->name && config->metadata)
        out->name = "ouster";
    if (out->name && br_same_name(out->name, "ouster"))
        return BR_OK;
    if (survey_capture(path, config->source, &survey, err))
        return err->status;
    if (!out->name && survey.any_velodyne && survey.ouster_sized && out->metadata[0])
        return br_fail(err, BR_INPUT,
                       "%s holds both a Velodyne and an Ouster; name the sensor with --sensor",
                       path);
    const bool ouster = !survey.any_velodyne && (survey.ouster_sized || out->metadata[0]);
    if (!out->name && !ouster && !survey.any_velodyne && survey.largest && !survey.incomplete)
        return br_fail(
            err, BR_INPUT,
            "%s holds no supported LIDAR: its largest packets have %zu bytes. Of network sensors, "
            "Ouster's and Velodyne's VLP-16, VLP-32C and HDL-32E are read. For another, such as a "
            "Hesai, Livox or RoboSense, save the scan as PCD or PLY with its maker's software",
            path, survey.largest);
    /* For an empty or broken capture, a decoder's own message explains best. */
    if (!out->name)
        out->name = ouster ? "ouster" : "velodyne";
    return choose_velodyne(path, &survey, config->port, out, err);
}

static const char *cloud_format(const file_start *start)
{
    char word[BR_WORD_BYTES];
    br_cursor cursor = br_cursor_start((const char *)start->bytes, start->size);
    while (br_cursor_find_record(&cursor) && *cursor.at == '#')
        br_cursor_next_line(&cursor);
    br_cursor_word(&cursor, word);
    if (!strcasecmp(word, "ply"))
        return "ply";
    if (!strcasecmp(word, "VERSION") || !strcasecmp(word, "FIELDS") || !strcasecmp(word, "COLUMNS"))
        return "pcd";
    return start->container.kind == BR_HOLDS_NPY ? "npy" : NULL;
}

static double float_at(const file_start *start, size_t index)
{
    return br_scalar_read((br_scalar){'F', 4}, (const char *)start->bytes + 4 * index, false);
}

/* Read as floats, other bytes soon give something that is no coordinate. */
static bool holds_floats(const file_start *start)
{
    for (size_t i = 0; i < start->size / 4; i++) {
        const double value = fabs(float_at(start, i));
        if (value > 1e7 || (value > 0 && value < 1e-20))
            return false;
    }
    return start->size >= 12;
}

typedef struct {
    const char *sensor;
    size_t packet_bytes;
    size_t bytes;          /* in good packets */
    size_t pairs, similar; /* neighbouring points, and those of them at nearly one range */
} format_trial;

static void measure_smoothness(void *user, const br_scan *scan)
{
    format_trial *self = user;
    for (size_t i = 1; i < scan->count; i++) {
        const float a = hypotf(scan->points[i - 1].x, scan->points[i - 1].y);
        const float b = hypotf(scan->points[i].x, scan->points[i].y);
        self->pairs++;
        self->similar += fabsf(a - b) < 0.1f * a;
    }
}

static br_status run_trial(format_trial *self, const file_start *start, br_error *err)
{
    br_decoder *decoder;
    if (br_decoder_create(&(br_decoder_config){.sensor = self->sensor}, measure_smoothness, self,
                          &decoder, err))
        return err->status;
    br_decoder_feed(decoder, &(br_datagram){.bytes = start->bytes, .size = start->size});
    br_decoder_flush(decoder);
    self->bytes = br_decoder_counts(decoder).packets * self->packet_bytes;
    br_decoder_destroy(decoder);
    return BR_OK;
}

static double smoothness(const format_trial *self)
{
    return self->pairs ? (double)self->similar / (double)self->pairs : 0;
}

/* Tries each serial format. Leaves the name NULL if none explains a quarter of the bytes. */
static br_status identify_dump(const char *path, const file_start *start, br_lidar_file *out,
                               br_error *err)
{
    /* The first matches only a stream with a descriptor, which is decisive. */
    format_trial trials[] = {{"rplidar", .packet_bytes = sizeof start->bytes},
                             {"rplidar-express", .packet_bytes = 84},
                             {"rplidar-dense", .packet_bytes = 84},
                             {"rplidar-ultra", .packet_bytes = 132},
                             {"rplidar-ultra-dense", .packet_bytes = 170},
                             {"rplidar-standard", .packet_bytes = 5},
                             {"ld06", .packet_bytes = 47}};
    const format_trial *best = trials, *express = &trials[1], *dense = &trials[2];
    for (format_trial *each = trials; each < trials + BR_COUNT(trials); each++) {
        if (run_trial(each, start, err))
            return err->status;
        best = each->bytes > best->bytes ? each : best;
    }
    if (best->bytes < start->size / 4 + 1)
        return BR_OK;
    /* These two share their framing, but each read as the other gives ranges that jump about. */
    if (best == express) {
        if (fabs(smoothness(express) - smoothness(dense)) < 0.3)
            return br_fail(err, BR_INPUT,
                           "%s has no descriptor and could be rplidar-express or rplidar-dense; "
                           "name the sensor with --sensor",
                           path);
        best = smoothness(dense) > smoothness(express) ? dense : express;
    }
    out->name = best->sensor;
    return BR_OK;
}

static br_status identify_other(const char *path, const file_start *start, br_lidar_file *out,
                                br_error *err)
{
    if (br_has_suffix(path, ".ply") || br_has_suffix(path, ".pcd") || holds_floats(start)) {
        out->name = br_has_suffix(path, ".ply")   ? "ply"
                    : br_has_suffix(path, ".pcd") ? "pcd"
                                                  : "kitti";
        return BR_OK;
    }
    if (identify_dump(path, start, out, err))
        return err->status;
    return out->name
               ? BR_OK
               : br_fail(err, BR_INPUT,
                         "%s is not a pcap, PCD, PLY, .npy or float32 cloud, nor a dump of a known "
                         "serial LIDAR; if it is one, name the sensor with --sensor",
                         path);
}

static br_status check_sensor(const char *path, const file_start *start, br_lidar_file *out,
                              br_error *err)
{
    const br_sensor *sensor;
    if (br_sensor_find(out->name, &sensor, err))
        return err->status;
    if (out->is_pcap != (sensor->port != 0))
        return br_fail(err, BR_INPUT, "%s is %s, but sensor %s sends over %s", path,
                       out->is_pcap ? "a network capture" : "no pcap file", sensor->name,
                       sensor->port ? "UDP" : "a serial port");
    if (strcmp(sensor->name, "rplidar") != 0)
        return BR_OK;
    br_lidar_file found = {0};
    if (identify_dump(path, start, &found, err))
        return err->status;
    if (found.name && strstr(found.name, "rplidar"))
        out->name = found.name;
    return BR_OK;
}

static br_status choose_parser(const char *path, const br_decoder_config *config,
                               const file_start *start, br_lidar_file *out, br_error *err)
{
    for (size_t i = 0; i < BR_COUNT(clouds); i++)
        if (!strcasecmp(out->name, clouds[i].name))
            out->cloud = clouds[i].parse;
    const bool headerless = out->cloud == br_kitti_parse;
    if (config->fields && !headerless)
        return br_fail(err, BR_INPUT,
                       "%s is read as %s; --fields is only for a cloud with no header", path,
                       out->name);
    if (out->cloud && out->is_pcap)
        return br_fail(err, BR_INPUT, "%s is a network capture, not a %s cloud; leave out --sensor",
                       path, out->name);
    if (headerless && !holds_floats(start))
        return br_fail(err, BR_INPUT,
                       "%s does not hold coordinates as float32; save it as .npy, PCD or PLY",
                       path);
    if (headerless)
        out->fields = config->fields ? config->fields : config->sensor ? 4 : 0;
    return out->cloud ? BR_OK : check_sensor(path, start, out, err);
}

static bool is_known(const char *name)
{
    const br_sensor *sensor;
    for (size_t i = 0; i < BR_COUNT(clouds); i++)
        if (!strcasecmp(name, clouds[i].name))
            return true;
    return !br_sensor_find(name, &sensor, &(br_error){0});
}

br_status br_lidar_identify(const char *path, const br_decoder_config *config, br_lidar_file *out,
                            br_error *err)
{
    file_start start;
    if (read_start(path, &start, err))
        return err->status;
    const char *format = cloud_format(&start), *sensor = config->sensor;
    *out = (br_lidar_file){.name = sensor ? sensor : format,
                           .is_pcap = br_pcap_has_magic(start.bytes)};
    if (format && sensor && strcasecmp(format, sensor) != 0 && is_known(sensor))
        return br_fail(err, BR_INPUT, "%s is a %s cloud, not %s; leave out --sensor", path, format,
                       sensor);
    if (!format && !out->is_pcap && start.container.kind != BR_HOLDS_UNKNOWN)
        return br_fail(err, BR_INPUT, "%s is %s, which is not read as a scan; %s", path,
                       start.container.name,
                       start.container.kind == BR_HOLDS_ARCHIVE
                           ? "unpack it first"
                           : "save the points as .npy, or as PCD or PLY with their header");
    if (config->metadata)
        snprintf(out->metadata, sizeof out->metadata, "%s", config->metadata);
    else if (out->is_pcap)
        find_metadata(path, out->metadata);
    if (out->is_pcap ? identify_capture(path, config, out, err)
                     : !out->name && identify_other(path, &start, out, err))
        return err->status;
    return choose_parser(path, config, &start, out, err);
}
