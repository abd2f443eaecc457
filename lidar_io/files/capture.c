#include "lidar_io/files/capture.h"

#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/file.h"
#include "lidar_io/files/identify.h"
#include "lidar_io/files/pcap.h"

enum { MOST_POINTS = 1 << 24 }; /* in a file with no full scan */

typedef struct {
    size_t wanted, full_scans;
    br_scan scan; /* the wanted one; until a full one comes, all the pieces so far */
    size_t room;
    int port; /* of the packets to decode; 0 for all */
    bool too_large;
    size_t incomplete; /* datagrams */
} search;

static bool found(const search *self)
{
    return self->full_scans > self->wanted;
}

static void append(search *self, const br_scan *piece)
{
    br_scan *scan = &self->scan;
    const size_t count = scan->count + piece->count;
    if (count >= self->room && count <= MOST_POINTS) {
        br_point *grown = realloc(scan->points, (2 * count + 1) * sizeof *grown);
        if (grown) {
            scan->points = grown;
            self->room = 2 * count + 1;
        }
    }
    self->too_large |= count >= self->room;
    if (self->too_large)
        return;
    memcpy(scan->points + scan->count, piece->points, piece->count * sizeof *piece->points);
    scan->start_ns = scan->count ? scan->start_ns : piece->start_ns;
    scan->end_ns = piece->end_ns;
    scan->count = count;
    scan->packets += piece->packets;
    scan->lost += piece->lost;
    scan->full = piece->full;
    scan->clock_offset_s = piece->clock_offset_s;
}

static void consider(void *user, const br_scan *scan)
{
    search *self = user;
    if (!scan->full && self->full_scans == 0) {
        append(self, scan);
    } else if (scan->full && self->full_scans++ == self->wanted) {
        self->scan = (br_scan){.points = self->scan.points, .number = self->wanted};
        self->too_large = false;
        append(self, scan);
    }
}

static void play_until(br_pcap *pcap, br_decoder *decoder, const search *goal, size_t full_scans)
{
    br_datagram datagram;
    while (goal->full_scans < full_scans && br_pcap_next(pcap, &datagram))
        if (!goal->port || datagram.port == goal->port)
            br_decoder_feed(decoder, &datagram);
}

/* Only the next turn can show that a gap in this one is a narrowed field of view. */
static void excuse_gap(br_pcap *pcap, br_decoder *decoder, search *goal, br_lidar_counts *counts)
{
    const size_t before = br_decoder_excused(decoder);
    play_until(pcap, decoder, goal, goal->full_scans + 1);
    const size_t excused = br_min_size(br_decoder_excused(decoder) - before, goal->scan.lost);
    goal->scan.lost -= excused;
    counts->lost -= br_min_size(excused, counts->lost);
}

static br_status play_capture(const char *path, br_decoder *decoder, search *goal,
                              br_captured_scan *out, br_error *err)
{
    br_pcap *pcap;
    if (br_pcap_open(path, &pcap, err))
        return err->status;
    play_until(pcap, decoder, goal, br_min_size(goal->wanted, SIZE_MAX - 1) + 1);
    out->counts = br_decoder_counts(decoder);
    goal->incomplete = br_pcap_incomplete(pcap);
    if (br_pcap_defect(pcap))
        snprintf(out->defect, sizeof out->defect, "%s", br_pcap_defect(pcap));
    if (found(goal) && goal->scan.lost)
        excuse_gap(pcap, decoder, goal, &out->counts);
    br_pcap_close(pcap);
    return BR_OK;
}

static br_status play_dump(const char *path, br_decoder *decoder, const search *goal, br_error *err)
{
    FILE *stream;
    size_t size;
    uint8_t bytes[256];
    if (br_file_open(path, &stream, &size, err))
        return err->status;
    for (size = sizeof bytes; size == sizeof bytes && !found(goal);) {
        size = fread(bytes, 1, sizeof bytes, stream);
        br_decoder_feed(decoder, &(br_datagram){.bytes = bytes, .size = size});
    }
    const bool failed = ferror(stream);
    fclose(stream);
    return failed ? br_fail(err, BR_IO, "%s: cannot read", path) : BR_OK;
}

static br_status explain_no_packets(const br_decoder *decoder, const search *goal,
                                    const br_captured_scan *out, br_error *err)
{
    const char *reason = br_decoder_complaint(decoder);
    if (goal->incomplete && !br_decoder_misfit(decoder))
        return br_fail(err, BR_INPUT,
                       "no %s packet is whole: %zu lack a fragment or are cut short. Capture with "
                       "no port filter and no snapshot length",
                       out->sensor, goal->incomplete);
    return br_fail(err, BR_INPUT, "no %s packets%s%s", out->sensor,
                   *reason || *out->defect ? ": " : "", *reason ? reason : out->defect);
}

static br_status check_outcome(const br_decoder *decoder, const search *goal,
                               const br_captured_scan *out, br_error *err)
{
    const br_misfit misfit = br_decoder_misfit(decoder);
    const bool has_only_pieces = goal->full_scans == 0 && goal->scan.count > 0;
    if (!found(goal) && out->counts.packets > 0 &&
        (misfit == BR_MISFIT_CONTENT || (misfit && !has_only_pieces)))
        return br_fail(err, BR_INPUT, "after %zu full scans, %s", goal->full_scans,
                       br_decoder_complaint(decoder));
    if (out->counts.packets == 0)
        return explain_no_packets(decoder, goal, out, err);
    if (goal->full_scans == 0 && goal->wanted > 0)
        return br_fail(err, BR_INPUT,
                       "it holds no full turn, so its only scan is 0: all its points");
    if (goal->full_scans > 0 && !found(goal))
        return br_fail(err, BR_INPUT, "there is no scan %zu; its full scans are 0 to %zu%s%s",
                       goal->wanted, goal->full_scans - 1, *out->defect ? ", then: " : "",
                       out->defect);
    if (goal->too_large)
        return br_fail(err, BR_INPUT, "it holds no full turn, and too many points for one scan");
    return BR_OK;
}

static br_status decode(const char *path, bool is_pcap, br_decoder *decoder, search *goal,
                        br_captured_scan *out, br_error *err)
{
    if (is_pcap ? play_capture(path, decoder, goal, out, err) : play_dump(path, decoder, goal, err))
        return err->status;
    const bool ended = !found(goal);
    if (ended)
        br_decoder_flush(decoder);
    out->sensor = br_decoder_sensor(decoder)->name;
    if (!is_pcap || ended)
        out->counts = br_decoder_counts(decoder);
    if (check_outcome(decoder, goal, out, err))
        return br_error_prefix(err, "%s", path);
    if (br_tensor_create(BR_F32, 2, (const size_t[]){goal->scan.count, 3}, &out->points, err))
        return err->status;
    out->scan = goal->scan;
    out->scan.points = out->points.data;
    if (goal->scan.count)
        memcpy(out->points.data, goal->scan.points, br_tensor_bytes(&out->points));
    return BR_OK;
}

static br_status read_cloud(const char *path, const br_lidar_file *file, size_t number,
                            br_captured_scan *out, br_error *err)
{
    if (number > 0)
        return br_fail(err, BR_INPUT, "%s is a point cloud, so its only scan is 0", path);
    out->cloud.fields = file->fields;
    if (br_cloud_read(path, file->cloud, &out->cloud, err))
        return err->status;
    out->points = out->cloud.points;
    out->cloud.points = (br_tensor){0};
    out->sensor = file->name;
    out->scan =
        (br_scan){out->points.data, out->points.shape[0], .full = true, .clock_offset_s = NAN};
    return BR_OK;
}

br_status br_capture_read_scan(const char *path, const br_decoder_config *config, size_t number,
                               br_captured_scan *out, br_error *err)
{
    br_lidar_file file;
    *out = (br_captured_scan){0};
    if (br_lidar_identify(path, config, &file, err))
        return err->status;
    if (file.cloud)
        return read_cloud(path, &file, number, out, err);

    br_decoder_config identified = *config;
    identified.sensor = file.name;
    identified.metadata = file.metadata;
    search goal = {.wanted = number, .port = file.port};
    br_decoder *decoder;
    if (br_decoder_create(&identified, consider, &goal, &decoder, err))
        return br_error_prefix(err, "%s", path);
    const br_status status = decode(path, file.is_pcap, decoder, &goal, out, err);
    br_decoder_destroy(decoder);
    free(goal.scan.points);
    return status;
}
