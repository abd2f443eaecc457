/* Every parser takes mangled input without a crash, a hang or a point that is not finite. */
#include <stdio.h>
#include <string.h>

#include "base/rng.h"
#include "lidar_io/files/capture.h"
#include "lidar_io/position/pose_files.h"
#include "lidar_io/position/pose_reader.h"
#include "tests/lidar_io/packets.h"
#include "tests/lidar_io/rplidar_unit.h"
#include "tests/support/support.h"

/* Mostly near the start, where headers are. Returns a size that may be cut short. */
static size_t mangle(br_rng *rng, uint8_t *bytes, size_t size)
{
    static const char telling[] = "0199-. \n,e\xFF";
    for (size_t edits = 1 + br_rng_below(rng, 4); edits > 0; edits--) {
        const size_t at = br_rng_below(rng, br_rng_below(rng, 2) ? size : br_min_size(size, 200));
        bytes[at] = br_rng_below(rng, 2) ? (uint8_t)br_rng_bits(rng)
                                         : (uint8_t)telling[br_rng_below(rng, sizeof telling)];
    }
    return br_rng_below(rng, 8) ? size : br_rng_below(rng, size);
}

static const char *mangled_copy(br_rng *rng, const char *original, size_t size)
{
    static uint8_t bytes[1 << 17];
    size = br_min_size(size, sizeof bytes);
    memcpy(bytes, original, size);
    remove(test_scratch("mangled")); /* overwriting would wait for the disk */
    return test_write("mangled", bytes, mangle(rng, bytes, size));
}

static void check_finite(const br_point *points, size_t count)
{
    size_t finite = 0;
    for (size_t i = 0; i < count; i++)
        finite += isfinite(points[i].x) && isfinite(points[i].y) && isfinite(points[i].z);
    assert_int_equal(finite, count);
}

static void try_file(const char *path, const br_decoder_config *config)
{
    br_captured_scan got;
    br_error err;
    if (br_capture_read_scan(path, config, 0, &got, &err)) {
        assert_int_equal(err.status, BR_INPUT);
        assert_contains(err.message, path);
        return;
    }
    check_finite(got.scan.points, got.scan.count);
    br_tensor_free(&got.points);
}

static void files_of_every_kind(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(1, "files");
    size_t size;
    for (const golden *each = goldens; each < goldens + golden_count; each++) {
        const char *original = test_read(golden_file(each), &size);
        const bool cloud = strstr(each->file, "clouds/");
        const br_decoder_config config = {.metadata = golden_config(each).metadata};
        for (int round = 0; round < (cloud ? 80 : 10); round++)
            try_file(mangled_copy(&rng, original, cloud ? size : br_min_size(size, 30000)),
                     &config);
    }
    const char *fragments = test_read(test_data("lidar/ouster/same_ports.pcap"), &size);
    const br_decoder_config config = {.metadata = test_data("lidar/ouster/same_ports.2.json")};
    for (int round = 0; round < 60; round++)
        try_file(mangled_copy(&rng, fragments, size), &config);
}

static void ouster_metadata(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(1, "metadata");
    const golden *source = golden_named("OS-1-32-G_v2.1.1_1024x10");
    const char *capture = test_write("short.pcap", test_read(golden_file(source), NULL), 20000);
    size_t size;
    const char *original = test_read(golden_config(source).metadata, &size);
    for (int round = 0; round < 200; round++)
        try_file(capture, &(br_decoder_config){.metadata = mangled_copy(&rng, original, size)});
}

static void packets_of_every_sensor(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(1, "packets");
    for (const golden *each = goldens; !strstr(each->file, "clouds/"); each++) {
        packets *capture = packets_load(each);
        for (size_t i = 0; i < capture->count; i += 1 + br_rng_below(&rng, 3))
            capture->items[i].size = mangle(&rng, packet_bytes(capture, i), capture->items[i].size);
        decoded *out = decode_packets(capture);
        check_finite(out->points, out->point_count);
        decoded_free(out);
        packets_free(capture);
    }
    static uint8_t stream[1 << 14];
    for (int round = 0; round < 80; round++) {
        const rplidar_format *format = &rplidar_formats[round % RPLIDAR_FORMATS];
        const size_t size = rplidar_descriptor(format, stream) +
                            rplidar_stream(format, 2 * format->per_turn, stream + 7);
        decoded *out = decode_bytes(format->sensor, stream, mangle(&rng, stream, size));
        check_finite(out->points, out->point_count);
        decoded_free(out);
    }
}

/* The checksum is made good again, so that the fields get tried. */
static void sentences_and_pose_lines(void **state)
{
    (void)state;
    const char *const lines[] = {
        "$GPRMC,113258,A,3238.9148,N,10822.4466,W,005.3,247.1,181022,009.3,E*00",
        "$GNGGA,003956.00,4552.65403,S,17030.00668,E,1,12,0.64,14.2,M,1.8,M,,*00",
        "$HEHDT,274.07,T*00", "1.5, 2.5, 0, 90, 1700000000.25"};
    br_rng rng = br_rng_stream(1, "lines");
    br_track track = {(br_pose[8]){{0}}, .capacity = 8};
    br_pose_reader reader = {&track, .timing = BR_TIME_STATED};
    for (size_t round = 0; round < 8000; round++) {
        uint8_t line[128], sum = 0;
        const size_t size = strlen(lines[round % 4]);
        mangle(&rng, memcpy(line, lines[round % 4], size), size - 3);
        for (size_t i = 1; i < size - 3; i++)
            sum ^= line[i];
        if (line[0] == '$')
            memcpy(line + size - 2,
                   (char[]){"0123456789ABCDEF"[sum >> 4], "0123456789ABCDEF"[sum & 15]}, 2);
        br_pose_reader_datagram(&reader, &(br_datagram){line, .size = size});
        const br_pose *last = br_track_last(&track);
        assert_true(!last || isfinite(last->x + last->y + last->z));
    }
    assert_true(reader.poses > 100);
}

static void tracks_and_waypoints(void **state)
{
    (void)state;
    const char *table = "name,time,x,y,heading\na,0,1,2,90\nb,1.5,2,2,45\nc,3e0,4,5,0\n";
    br_rng rng = br_rng_stream(1, "tables");
    for (int round = 0; round < 400; round++) {
        const br_pose_file file = {mangled_copy(&rng, table, strlen(table)), .heading = NAN};
        br_arena arena = {0};
        br_track track;
        br_waypoint *waypoints;
        size_t count;
        br_error err;
        const br_status status = round % 2
                                     ? br_track_read(&file, &arena, &track, &err)
                                     : br_waypoints_read(&file, &arena, &waypoints, &count, &err);
        assert_true(status == BR_OK || status == BR_INPUT);
        br_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_every_kind),     cmocka_unit_test(ouster_metadata),
        cmocka_unit_test(packets_of_every_sensor), cmocka_unit_test(sentences_and_pose_lines),
        cmocka_unit_test(tracks_and_waypoints),
    };
    return run_tests_in(tests);
}
