#include <stdio.h>

#include "formats/json.h"
#include "lidar_io/files/capture.h"
#include "lidar_io/sensors/ouster_metadata.h"
#include "tests/lidar_io/packets.h"
#include "tests/support/support.h"

static br_ouster_metadata metadata(const char *name)
{
    char relative[256];
    br_ouster_metadata out;
    snprintf(relative, sizeof relative, "lidar/ouster/metadata/%s.json", name);
    assert_ok(br_ouster_metadata_read(test_data(relative), &out, err));
    return out;
}

static void old_and_new_metadata_agree(void **state)
{
    (void)state;
    const br_ouster_metadata nested = metadata("3_0_1_os-122246000293-128");
    const br_ouster_metadata flat = metadata("3_0_1_os-122246000293-128_legacy");
    assert_ptr_equal(nested.profile, flat.profile);
    assert_true(flat.profile->dual);
    assert_memory_equal(nested.altitude, flat.altitude, sizeof flat.altitude);
    assert_memory_equal(nested.azimuth, flat.azimuth, sizeof flat.azimuth);
    assert_memory_equal(nested.to_sensor, flat.to_sensor, sizeof flat.to_sensor);
    assert_near(nested.beam_x, 16.721, 1e-9);
    assert_near(flat.beam_x, 16.721, 1e-9);
    assert_int_equal(metadata("2_5_0_os-992146000760-128").window[0], 912);
    assert_int_equal(metadata("2_5_0_os-992146000760-128_legacy").window[0], 912);
    assert_int_equal(metadata("2_0_0_os1-992008000494-128_col_win_legacy").columns, 2048);
    assert_int_equal(metadata("1_12_os1-991913000010-64").port, 60823);
    assert_int_equal(metadata("1_12_os1-991937000062-64_legacy").columns, 1024);
    assert_string_equal(metadata("1_13_os1-991937000062-16A0_legacy").profile->name, "LEGACY");
}

static const char *edited(const char *path, const char *group, const char *key, json_t *value)
{
    json_t *root;
    assert_ok(br_json_read(path, &root, err));
    json_t *object = group ? json_object_get(root, group) : root;
    assert_int_equal(value ? json_object_set_new(object, key, value) : json_object_del(object, key),
                     0);
    assert_ok(br_json_write(test_scratch("edited.json"), root, err));
    json_decref(root);
    return test_scratch("edited.json");
}

static void the_barest_metadata_gives_the_same_points(void **state)
{
    (void)state;
    const golden *source = golden_named("OS-1-32-G_v2.1.1_1024x10");
    packets *capture = packets_load(source);
    const char *const keys[] = {"data_format", "lidar_to_sensor_transform",
                                "lidar_origin_to_beam_origin_mm"};
    for (size_t i = 0; i < BR_COUNT(keys); i++)
        capture->config.metadata = edited(capture->config.metadata, NULL, keys[i], NULL);
    decoded *out = decode_packets(capture);
    golden_check(source, out->points, out->point_count);
    decoded_free(out);
    packets_free(capture);
}

static void any_transform_is_applied(void **state)
{
    (void)state;
    const golden *source = golden_named("OS-1-32-G_v2.1.1_1024x10");
    packets *capture = packets_load(source);
    /* The usual one, with its axes passed round. */
    capture->config.metadata =
        edited(capture->config.metadata, NULL, "lidar_to_sensor_transform",
               json_loads("[0,0,1,36.18, -1,0,0,0, 0,-1,0,0, 0,0,0,1]", 0, NULL));
    decoded *out = decode_packets(capture);
    for (br_point *point = out->points; point < out->points + out->point_count; point++)
        *point = (br_point){point->y, point->z, point->x};
    golden_check(source, out->points, out->point_count);
    decoded_free(out);
    packets_free(capture);
}

static void wrong_metadata_is_refused(void **state)
{
    (void)state;
    const char *file = golden_file(golden_named("crc_test"));
    const char *own = golden_config(golden_named("crc_test")).metadata;
    br_captured_scan got;
    /* This one's packets are as long. */
    br_decoder_config config = golden_config(golden_named("OS-0-32-U1_v2.2.0_1024x10"));
    assert_fails(br_capture_read_scan(file, &config, 0, &got, err), BR_INPUT,
                 "from sensor 122247000785");
    config = golden_config(golden_named("OS-1-32-G_v2.1.1_1024x10"));
    assert_fails(br_capture_read_scan(file, &config, 0, &got, err), BR_INPUT, "says 6464");
    config.metadata =
        edited(own, "lidar_data_format", "udp_profile_lidar", json_string("RNG15_RFL8_WIN8"));
    assert_fails(br_capture_read_scan(file, &config, 0, &got, err), BR_INPUT,
                 "WIN8 is not supported");
    config.metadata = edited(own, "lidar_data_format", "pixels_per_column", json_integer(64));
    assert_fails(br_capture_read_scan(file, &config, 0, &got, err), BR_INPUT, "list of 64 numbers");
    config = (br_decoder_config){.second_echo = true};
    assert_fails(br_capture_read_scan(file, &config, 0, &got, err), BR_INPUT, "no second echo");
}

/* One is FUSA and the other LEGACY; both come in fragments, and their IMUs share the port. */
static void two_sensors_on_one_port_are_told_apart(void **state)
{
    (void)state;
    const char *const names[] = {"lidar/ouster/same_ports.1.json",
                                 "lidar/ouster/same_ports.2.json"};
    for (size_t i = 0; i < 2; i++) {
        br_captured_scan got;
        assert_ok(br_capture_read_scan(test_data("lidar/ouster/same_ports.pcap"),
                                       &(br_decoder_config){.metadata = test_data(names[i])}, 0,
                                       &got, err));
        assert_int_equal(got.counts.packets, 1);
        assert_int_equal(got.counts.foreign, 3);
        assert_between(got.scan.count, 100, 16 * (i ? 64 : 128));
        /* Columns 912 to 1022 of 1024 look backwards. */
        for (const br_point *point = got.scan.points; point < got.scan.points + got.scan.count;
             point++)
            assert_near(br_degrees(atan2f(-point->y, -point->x)), 20, 32);
        br_tensor_free(&got.points);
    }
}

static void losses_are_counted_and_leave_no_old_points(void **state)
{
    (void)state;
    packets *capture = packets_load(golden_named("crc_test"));
    capture->count = 32;
    packets_advance(capture, 65535 - 254); /* the id is about to wrap */
    decoded *out = decoded_create(&capture->config);
    decoded_feed(out, capture);
    assert_int_equal(out->count, 1); /* without waiting for the next frame */

    packets_advance(capture, 1);
    packet_bytes(capture, 5)[1000] ^= 1;
    decoded_feed(out, capture);
    packet_bytes(capture, 5)[1000] ^= 1;
    br_decoder_feed(out->decoder, &capture->items[7]); /* twice */
    packets_advance(capture, 65535);
    br_decoder_feed(out->decoder, &capture->items[5]); /* of the frame before */
    packets_advance(capture, 4);
    decoded_feed(out, capture);

    const br_lidar_counts counts = br_decoder_counts(out->decoder);
    assert_int_equal(counts.scans, 3);
    assert_int_equal(counts.damaged, 3);
    assert_int_equal(counts.lost, 1 + 2 * 32);
    assert_int_equal(out->scans[1].lost, 1);
    assert_between(out->scans[0].count - out->scans[1].count, 1, 16 * 128);
    golden_check(golden_named("crc_test"), out->scans[2].points, out->scans[2].count);
    decoded_free(out);
    packets_free(capture);
}

static void a_window_may_wrap(void **state)
{
    (void)state;
    packets *capture = packets_load(golden_named("crc_test"));
    capture->config.metadata = edited(capture->config.metadata, "lidar_data_format",
                                      "column_window", json_pack("[ii]", 448, 63));
    capture->count = 32;
    packets_remove(capture, 4, 24);
    decoded *out = decode_packets(capture);
    const br_scan *scan = full_scan(out, 0);
    assert_int_equal(scan->packets, 8);
    size_t left = 0;
    for (size_t i = 0; i < scan->count; i++)
        left += scan->points[i].y > 0;
    assert_between(left, 100, (double)scan->count - 100);
    decoded_free(out);
    packets_free(capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_and_new_metadata_agree),
        cmocka_unit_test(the_barest_metadata_gives_the_same_points),
        cmocka_unit_test(any_transform_is_applied),
        cmocka_unit_test(wrong_metadata_is_refused),
        cmocka_unit_test(two_sensors_on_one_port_are_told_apart),
        cmocka_unit_test(losses_are_counted_and_leave_no_old_points),
        cmocka_unit_test(a_window_may_wrap),
    };
    return run_tests_in(tests);
}
