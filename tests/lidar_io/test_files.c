#include <lzf.h>
#include <stdio.h>
#include <string.h>

#include "lidar_io/bytes.h"
#include "lidar_io/files/capture.h"
#include "tests/lidar_io/packets.h"
#include "tests/support/support.h"

static const br_decoder_config unnamed = {0};

static void check_file(const char *path, const br_decoder_config *config, const golden *source)
{
    br_captured_scan got;
    assert_ok(br_capture_read_scan(path, config, source->scan, &got, err));
    assert_string_equal(got.sensor, source->sensor);
    assert_int_equal(got.scan.full, !source->partial);
    golden_check(source, got.scan.points, got.scan.count);
    br_tensor_free(&got.points);
}

static void every_file_is_identified_and_matches_its_golden(void **state)
{
    (void)state;
    for (const golden *each = goldens; each < goldens + golden_count; each++)
        check_file(golden_file(each), &(br_decoder_config){.second_echo = each->second_echo}, each);
}

typedef struct {
    bool next_generation, cooked, ipv6;
    int vlan_tags;
    size_t fragment_bytes; /* 0 for whole datagrams; fragments are written last to first */
    bool first_fragments_only;
} capture_style;

static void write_record(FILE *file, const capture_style *style, const uint8_t *ip,
                         uint32_t ip_size, int64_t time_ns)
{
    uint8_t link[32] = {0};
    uint32_t link_size = style->cooked ? 14 : 12;
    for (int tag = style->vlan_tags; tag > 0; tag--, link_size += 4)
        memcpy(link + link_size, tag == 2 ? (uint8_t[]){0x88, 0xA8} : (uint8_t[]){0x81, 0}, 2);
    memcpy(link + link_size, style->ipv6 ? (uint8_t[]){0x86, 0xDD} : (uint8_t[]){0x08, 0}, 2);
    link_size += 2;
    const uint64_t us = (uint64_t)time_ns / 1000;
    const uint32_t size = link_size + ip_size, padding = -size % 4, block = 32 + size + padding;
    if (style->next_generation)
        fwrite((uint32_t[]){6, block, 0, (uint32_t)(us >> 32), (uint32_t)us, size, size}, 4, 7,
               file);
    else
        fwrite((uint32_t[]){(uint32_t)(us / 1000000), (uint32_t)(us % 1000000), size, size}, 4, 4,
               file);
    fwrite(link, 1, link_size, file);
    fwrite(ip, 1, ip_size, file);
    if (style->next_generation) {
        fwrite(link, 1, padding, file);
        fwrite(&block, 4, 1, file);
    }
}

/* From ::1 to ::1, with a fragment header. Returns the size of the two headers. */
static size_t write_ipv6(uint8_t *ip, size_t size, size_t offset, bool more, uint8_t id)
{
    memcpy(ip,
           (uint8_t[48]){0x60, [4] = (uint8_t)((size + 8) >> 8), (uint8_t)(size + 8), 44,
                         64, [23] = 1, [39] = 1, 17, 0, (uint8_t)(offset >> 8),
                         (uint8_t)(offset | more), [47] = id},
           48);
    return 48;
}

static void write_datagram(FILE *file, const capture_style *style, const br_datagram *item,
                           uint8_t id)
{
    static uint8_t udp[1 << 15], ip[1 << 15];
    const size_t total = item->size + 8,
                 most = style->fragment_bytes ? style->fragment_bytes : total;
    memcpy(udp,
           (uint8_t[8]){[2] = (uint8_t)(item->port >> 8),
                        (uint8_t)item->port,
                        [4] = (uint8_t)(total >> 8),
                        (uint8_t)total},
           8);
    memcpy(udp + 8, item->bytes, item->size);
    for (size_t piece = style->first_fragments_only ? 1 : (total + most - 1) / most; piece-- > 0;) {
        const size_t offset = piece * most, size = br_min_size(most, total - offset) + 20;
        const size_t flags = offset / 8 | (offset + most < total ? 0x2000 : 0);
        memcpy(ip,
               (uint8_t[20]){0x45, 0, (uint8_t)(size >> 8), (uint8_t)size, 0, id,
                             (uint8_t)(flags >> 8), (uint8_t)flags, 64, 17, [12] = 127, 0, 0, 1,
                             127, 0, 0, 1},
               20);
        const size_t header =
            style->ipv6 ? write_ipv6(ip, size - 20, offset, offset + most < total, id) : 20;
        memcpy(ip + header, udp + offset, size - 20);
        write_record(file, style, ip, (uint32_t)(header + size - 20), item->utc_ns);
    }
}

/* Frees the packets. */
static const char *write_packets(packets *capture, capture_style style)
{
    FILE *file = fopen(test_scratch("capture"), "wb");
    assert_non_null(file);
    const uint32_t link = style.cooked ? 113 : 1;
    if (style.next_generation)
        fwrite((uint32_t[]){0x0A0D0D0A, 28, 0x1A2B3C4D, 1, ~0U, ~0U, 28, 1, 20, link, 65535, 20}, 4,
               12, file);
    else
        fwrite((uint32_t[]){0xA1B2C3D4, 0x00040002, 0, 0, 65535, link}, 4, 6, file);
    for (size_t i = 0; i < capture->count; i++)
        write_datagram(file, &style, &capture->items[i], (uint8_t)i);
    assert_int_equal(fclose(file), 0);
    packets_free(capture);
    return test_scratch("capture");
}

static const char *write_capture(const golden *source, capture_style style)
{
    return write_packets(packets_load(source), style);
}

static void a_wrong_or_open_choice_of_sensor_is_refused(void **state)
{
    (void)state;
    const golden *source = golden_named("mrpt_vlp16_gps");
    br_captured_scan got;
    assert_fails(br_capture_read_scan(golden_file(source), &(br_decoder_config){.sensor = "vlp32c"},
                                      0, &got, err),
                 BR_INPUT, "that of a vlp16, not of a vlp32c");
    packets *capture = packets_load(source);
    for (size_t i = capture->count; i-- > 0;) {
        capture->items[2 * i + 1] = capture->items[2 * i] = capture->items[i];
        capture->items[2 * i].port = 2369;
    }
    capture->count *= 2;
    const char *path = write_packets(capture, (capture_style){0});
    assert_fails(br_capture_read_scan(path, &unnamed, 0, &got, err), BR_INPUT, "2 Velodynes");
    check_file(path, &(br_decoder_config){.port = 2369}, source);
    capture = packets_load(source);
    for (size_t i = 0; i < capture->count; i++)
        capture->items[i].size = 1080;
    assert_fails(
        br_capture_read_scan(write_packets(capture, (capture_style){0}), &unnamed, 0, &got, err),
        BR_INPUT, "no supported LIDAR: its largest packets have 1080 bytes");
}

/* The sensor sends only the packets that start between 320 and 50 degrees. */
static void a_view_of_whole_packets_loses_none(void **state)
{
    (void)state;
    for (size_t lost = 0; lost < 2; lost++) {
        packets *capture = packets_load(golden_named("mrpt_vlp16_gps"));
        for (size_t i = capture->count; i-- > 0;) {
            const unsigned azimuth = br_le16(packet_bytes(capture, i) + 2);
            if (azimuth > 5000 && azimuth < 32000)
                packets_remove(capture, i, 1);
        }
        packets_remove(capture, capture->count - 25, lost);
        const char *path = write_packets(capture, (capture_style){0});
        size_t counted = 0;
        for (size_t scan = 0; scan < 3; scan++) {
            br_captured_scan got;
            assert_ok(br_capture_read_scan(path, &unnamed, scan, &got, err));
            counted += got.scan.lost;
            br_tensor_free(&got.points);
        }
        assert_int_equal(counted, lost);
    }
}

static void captures_of_every_style_read_alike(void **state)
{
    (void)state;
    const capture_style styles[] = {
        {.next_generation = true},
        {.vlan_tags = 1, .fragment_bytes = 1480},
        {.next_generation = true, .vlan_tags = 2, .fragment_bytes = 552},
        {.ipv6 = true, .vlan_tags = 1, .fragment_bytes = 1448},
        {.cooked = true, .fragment_bytes = 1480}};
    const golden *ouster = golden_named("crc_test"), *velodyne = golden_named("rlu_vlp32");
    const br_decoder_config config = golden_config(ouster);
    for (size_t i = 0; i < BR_COUNT(styles); i++) {
        check_file(write_capture(ouster, styles[i]), &config, ouster);
        check_file(write_capture(velodyne, styles[i]), &unnamed, velodyne);
    }
}

static void a_capture_that_cannot_serve_says_why(void **state)
{
    (void)state;
    const golden *ouster = golden_named("crc_test"), *velodyne = golden_named("mrpt_vlp16_gps");
    const br_decoder_config config = golden_config(ouster);
    br_captured_scan got;
    const char *path = write_capture(
        ouster, (capture_style){.fragment_bytes = 1480, .first_fragments_only = true});
    assert_fails(br_capture_read_scan(path, &config, 0, &got, err), BR_INPUT, "34 lack a fragment");
    path = write_capture(ouster, (capture_style){0});
    assert_fails(br_capture_read_scan(path, &unnamed, 0, &got, err), BR_INPUT,
                 "without its metadata");
    assert_fails(br_capture_read_scan(test_data("lidar/velodyne/VLI-16-one-packet.pcap"), &unnamed,
                                      0, &got, err),
                 BR_INPUT, "1212 bytes");
    assert_fails(br_capture_read_scan(golden_file(velodyne), &unnamed, 3, &got, err), BR_INPUT,
                 "full scans are 0 to 2");
    assert_fails(
        br_capture_read_scan(golden_file(golden_named("rlu_vlp16")), &unnamed, 1, &got, err),
        BR_INPUT, "no full turn");
    assert_fails(br_capture_read_scan(path, &(br_decoder_config){.sensor = "ld06"}, 0, &got, err),
                 BR_INPUT, "serial port");
    assert_fails(
        br_capture_read_scan(test_write_text("notes", "some notes"), &unnamed, 0, &got, err),
        BR_INPUT, "name the sensor");
}

static void a_killed_capture_keeps_its_finished_scans(void **state)
{
    (void)state;
    const golden *source = golden_named("mrpt_vlp16_gps");
    const char *path = test_write("killed", test_read(golden_file(source), NULL), 200001);
    br_captured_scan got;
    check_file(path, &unnamed, source);
    assert_fails(br_capture_read_scan(path, &unnamed, 1, &got, err), BR_INPUT, "truncated");
}

static void check_cloud(const char *header, const void *body, size_t size)
{
    char data[1024];
    const size_t length = (size_t)snprintf(data, sizeof data, "%s", header);
    memcpy(data + length, body, size);
    br_captured_scan got;
    assert_ok(
        br_capture_read_scan(test_write("cloud", data, length + size), &unnamed, 0, &got, err));
    assert_int_equal(got.scan.count, 2);
    assert_memory_equal(got.scan.points, ((float[]){1, -2, 3, 4, 5, -6}), 24);
    br_tensor_free(&got.points);
}

static void clouds_of_every_layout_read_alike(void **state)
{
    (void)state;
    check_cloud("", (float[]){1, -2, 3, 0.5f, NAN, 0, 0, 0, 4, 5, -6, 0}, 48);
    check_cloud(
        "\xEF\xBB\xBF# a comment\r\nFIELDS i z y x\r\nCOUNT 2 1 1 1\r\nWIDTH 3\r\nDATA ascii\r\n"
        "0 0 3 -2 1\r\n\r\n0 0 nan nan nan\r\n0 0\t-6 5 4",
        "", 0);
    const char *padded =
        "FIELDS _ x y z\nSIZE 1 4 2 1\nTYPE U F I I\nCOUNT 3 1 1 1\nPOINTS 2\nDATA binary";
    char header[256];
    snprintf(header, sizeof header, "%s\n", padded);
    check_cloud(header, (uint8_t[]){9, 9, 9, 0, 0, 0x80, 0x3F, 0xFE, 0xFF, 3,
                                    9, 9, 9, 0, 0, 0x80, 0x40, 5,    0,    0xFA},
                20);
    uint32_t packed[16] = {0, 14};
    packed[0] =
        lzf_compress((uint8_t[]){0, 0, 0x80, 0x3F, 0, 0, 0x80, 0x40, 0xFE, 0xFF, 5, 0, 3, 0xFA}, 14,
                     packed + 2, 56);
    snprintf(header, sizeof header, "%s_compressed\n", padded);
    check_cloud(header, packed, 8 + packed[0]);

    check_cloud("ply\r\nformat ascii 1.0\r\ncomment x\r\nelement face 1\r\nproperty list uchar int "
                "v\r\nelement vertex 2\r\n"
                "property double x\r\nproperty double y\r\nproperty double z\r\nend_header\r\n3 0 "
                "1 2\r\n1 -2 3\r\n4 5 -6\r\n",
                "", 0);
    check_cloud(
        "ply\nformat binary_big_endian 1.0\nelement vertex 2\nproperty list uint8 int16 v\n"
        "property float32 x\nproperty short y\nproperty char z\nend_header\n",
        (uint8_t[]){1, 7, 7, 0x3F, 0x80, 0, 0, 0xFF, 0xFE, 3, 0, 0x40, 0x80, 0, 0, 0, 5, 0xFA}, 18);
}

static void only_four_floats_a_point_are_taken_for_kitti(void **state)
{
    (void)state;
    enum { POINTS = 240 };
    for (size_t stride = 3; stride <= 5; stride++) {
        float values[POINTS * 5];
        for (size_t i = 0; i < POINTS; i++) {
            const float angle = 0.02f * (float)i;
            const float point[] = {9 * cosf(angle), 9 * sinf(angle), -1.7f, 0.3f, (float)(i % 4)};
            memcpy(values + i * stride, point, stride * sizeof *point);
        }
        const char *path = test_write("scan.bin", values, POINTS * stride * sizeof *values);
        br_captured_scan got;
        if (stride != 4) {
            assert_fails(br_capture_read_scan(path, &unnamed, 0, &got, err), BR_INPUT, "--fields");
            continue;
        }
        assert_ok(br_capture_read_scan(path, &unnamed, 0, &got, err));
        assert_int_equal(got.scan.count, POINTS);
        br_tensor_free(&got.points);
    }
}

static void bad_clouds_are_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"FIELDS x y z\nPOINTS 4000000000\nDATA binary\n", "only 0 bytes follow"},
        {"FIELDS x y\nPOINTS 0\nDATA ascii\n", "x, y and z"},
        {"FIELDS x y z\nPOINTS 2\nDATA ascii\n1 2 3\n1,5 2 3\n", "line 5: '1,5' is not a number"},
        {"FIELDS x y z\nPOINTS 2\nDATA ascii\n1 2 3\n", "after 1 of 2 points"},
        {"FIELDS x y z\nPOINTS 1\nDATA ascii\n1 2 3\n4 5 6\n", "more points"},
        {"FIELDS x y z\nPOINTS 1\nDATA binary_compressed\n\1\1\1\1\x7F\x7F\x7F\x7F", "cut short"},
        {"ply\nelement vertex 1\nproperty half x\nend_header\n", "line 3: unknown type"},
    };
    br_captured_scan got;
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_fails(
            br_capture_read_scan(test_write_text("bad", cases[i][0]), &unnamed, 0, &got, err),
            BR_INPUT, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_is_identified_and_matches_its_golden),
        cmocka_unit_test(captures_of_every_style_read_alike),
        cmocka_unit_test(a_capture_that_cannot_serve_says_why),
        cmocka_unit_test(a_wrong_or_open_choice_of_sensor_is_refused),
        cmocka_unit_test(a_view_of_whole_packets_loses_none),
        cmocka_unit_test(a_killed_capture_keeps_its_finished_scans),
        cmocka_unit_test(clouds_of_every_layout_read_alike),
        cmocka_unit_test(only_four_floats_a_point_are_taken_for_kitti),
        cmocka_unit_test(bad_clouds_are_refused),
    };
    return run_tests_in(tests);
}
