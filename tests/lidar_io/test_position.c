#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "formats/json.h"
#include "lidar_io/files/pcap.h"
#include "lidar_io/position/pose_reader.h"
#include "lidar_io/position/position.h"
#include "tests/support/support.h"

#define S BR_NS_PER_S

static const br_datum nowhere = {NAN, NAN, 0};

static void check_sentence(const br_nmea *got, const char *sentence, const json_t *row)
{
    assert_memory_equal(sentence + 1, json_string_value(json_array_get(row, 0)), 5);
    assert_int_equal(got->fix, json_is_true(json_array_get(row, 2)));
    if (!got->fix)
        return;
    assert_near(br_degrees(got->latitude), json_number_value(json_array_get(row, 3)), 1e-11);
    assert_near(br_degrees(got->longitude), json_number_value(json_array_get(row, 4)), 1e-11);
    if (got->kind == BR_NMEA_GGA)
        assert_near(got->altitude, json_number_value(json_array_get(row, 5)), 1e-9);
}

static void receivers_logs_match_their_golden(void **state)
{
    (void)state;
    json_t *golden, *rows;
    const char *name;
    assert_ok(br_json_read(test_data("lidar/golden/nmea.json"), &golden, err));
    json_object_foreach (json_object_get(golden, "logs"), name, rows) {
        char relative[128];
        snprintf(relative, sizeof relative, "lidar/nmea/%s", name);
        size_t count = 0;
        for (char *rest = test_read(test_data(relative), NULL); rest;) {
            const char *line = strsep(&rest, "\n");
            const br_nmea got = br_nmea_parse(line);
            assert_true(line[0] != '$' || !strchr(line, '*') || got.kind != BR_NMEA_DAMAGED);
            if (got.kind == BR_NMEA_GGA || got.kind == BR_NMEA_RMC)
                check_sentence(&got, line, json_array_get(rows, count++));
        }
        assert_int_equal(count, json_array_size(rows));
    }
    json_decref(golden);
    assert_int_equal(
        br_nmea_parse("$GPGGA,113258,3238.9149,N,10822.4466,W,2,08,1.1,1577.4,M,-24.6,M,,*4D").kind,
        BR_NMEA_DAMAGED);
}

static void check_pose(br_position *position, int64_t time_ns, double x, double y, double degrees)
{
    br_pose pose;
    assert_null(br_position_at(position, time_ns, &pose));
    assert_near(pose.x, x, 0.01);
    assert_near(pose.y, y, 0.01);
    assert_near(remainder(br_degrees(pose.heading) - degrees, 360), 0, 0.01);
}

static void check_no_pose(br_position *position, int64_t time_ns, const char *why)
{
    br_pose pose;
    const char *got = br_position_at(position, time_ns, &pose);
    assert_non_null(got);
    assert_contains(got, why);
}

static br_status open_file(br_position_source source, const char *path, br_datum datum,
                           br_position **out, br_error *err)
{
    return br_position_create(&(br_position_config){source,
                                                    .file = {path, datum, NAN, .start_ns = 100 * S},
                                                    .max_age_s = 1.2},
                              out, err);
}

static void a_log_becomes_a_track_in_site_coordinates(void **state)
{
    (void)state;
    /* The second fix lies 0.0003' south and 0.0016' west of the first; x points north. */
    const br_datum datum = {br_radians(32.64858), br_radians(-108.37411), 0};
    const char *log = test_data("lidar/nmea/garmin15x.log");
    br_position *position;
    assert_fails(open_file(BR_POSITION_TRACK, log, nowhere, &position, err), BR_INPUT,
                 "site.latitude");
    assert_ok(open_file(BR_POSITION_TRACK, log, datum, &position, err));
    check_pose(position, 1666092778 * S, 0, 0, -247.1);
    br_pose pose;
    assert_null(br_position_at(position, 1666092779 * S, &pose));
    assert_near(pose.x, -0.0003 / 60 * 110898, 0.002);
    assert_near(pose.y, 0.0016 / 60 * 93822, 0.002);
    br_position_destroy(position);
}

static void tracks_read_as_people_save_them(void **state)
{
    (void)state;
    const char *const files[] = {"time_s,x,y,heading_deg\n0,0,0,350\n2,1.5,4,10\n9,1.5,4,10\n",
                                 "\xEF\xBB\xBFThe cart\r\nY (m);Heading;X (m);Time "
                                 "(s)\r\n0;350;0;0\r\n\r\n4;10;1,5;2\r\n4;10;1,5;9\r\n"};
    br_position *position;
    for (size_t i = 0; i < BR_COUNT(files); i++) {
        assert_ok(open_file(BR_POSITION_TRACK, test_write_text("track.csv", files[i]), nowhere,
                            &position, err));
        check_pose(position, 101 * S, 0.75, 2, 0);
        check_no_pose(position, 99 * S, "max_age");
        check_no_pose(position, 105 * S,
                      "a gap here, as from lost fixes; a larger position.max_age");
        check_pose(position, 110 * S, 1.5, 4, 10);
        check_no_pose(position, 111 * S, "max_age");
        br_position_destroy(position);
    }
    assert_ok(open_file(BR_POSITION_TRACK,
                        test_write_text("track.csv", "t,x,y\n1700000000,0,0\n1700000001,0,3\n"),
                        nowhere, &position, err));
    check_pose(position, 1700000001 * S + S / 2, 0, 4.5, 90);
    br_position_destroy(position);

    const char *const bad[][2] = {{"t,x,y\n1,0,0\n1,0,3\n", ":3: the time"},
                                  {"t,x,y\n1700000000000,0,0\n", "in seconds"},
                                  {"t,x,y,yaw\n0,0,0,1\n", "degrees or radians"},
                                  {"t,lat,lon\n0,50,8\n", "site.latitude"}};
    for (size_t i = 0; i < BR_COUNT(bad); i++)
        assert_fails(open_file(BR_POSITION_TRACK, test_write_text("track.csv", bad[i][0]), nowhere,
                               &position, err),
                     BR_INPUT, bad[i][1]);
}

static void a_waypoint_holds_only_while_it_is_marked(void **state)
{
    (void)state;
    br_position *position;
    size_t count;
    assert_ok(open_file(BR_POSITION_WAYPOINTS,
                        test_write_text("marks.csv", "name,x,y,heading\ndoor,1,2,0\ndesk,3,4,90\n"),
                        nowhere, &position, err));
    const br_waypoint *waypoints = br_position_waypoints(position, &count);
    assert_int_equal(count, 2);
    assert_string_equal(waypoints[1].name, "desk");
    check_no_pose(position, S, "waypoint");
    br_position_mark(position, &waypoints[1], 5 * S);
    check_no_pose(position, 4 * S, "waypoint");
    check_pose(position, 500 * S, 3, 4, 90);
    br_position_mark(position, NULL, 600 * S);
    check_no_pose(position, 700 * S, "waypoint");
    br_position_destroy(position);
}

static void poses_come_over_udp(void **state)
{
    (void)state;
    br_position *position;
    br_udp *udp;
    assert_ok(br_position_create(
        &(br_position_config){BR_POSITION_UDP, .sensor_clock = true, .max_age_s = 1}, &position,
        err));
    check_no_pose(position, 0, "no pose has arrived");
    assert_ok(br_udp_connect_loopback(br_udp_port(br_position_udp(position)), &udp, err));
    const char *const lines[] = {"0 0 0 0 10", "9 9 9", "7 7 0 0 9.5", "2,4,0,90,11\r\n"};
    for (size_t i = 0; i < BR_COUNT(lines); i++)
        assert_ok(br_udp_send(udp, lines[i], strlen(lines[i]), 60, err));
    assert_true(br_position_wait(position, 11 * S, 60));
    check_pose(position, 10 * S + S / 2, 1, 2, 45);
    br_udp_close(udp);
    br_position_destroy(position);
}

static void a_receiver_is_read_through_noise(void **state)
{
    (void)state;
    const _Atomic int64_t clock = 7 * S;
    br_stream *receiver;
    br_position *position;
    assert_ok(br_stream_open_pty(&receiver, err));
    const br_position_config config = {
        BR_POSITION_NMEA,
        .file = {.datum = {br_radians(32.64858), br_radians(-108.37411), BR_PI / 2},
                 .heading = NAN},
        .inlet = {br_stream_name(receiver), 9600, .clock = &clock}, .max_age_s = 1};
    assert_ok(br_position_create(&config, &position, err));
    const char *bytes =
        "$GPGGA,235946.005,8960.000000,N,00000.000000,E,0,0,,137.000,M,13.000,M,,*49\r\n"
        "$HEHDT,30.0,T*1C\r\n"
        "\xB5\x62\x01$GPRMC,113258,A,3238.9148,N,10822.4466,W,005.3,247.1,181022,009.3,E*6B\r\n";
    assert_ok(br_stream_write(receiver, bytes, strlen(bytes), 60, err));
    assert_true(br_position_wait(position, clock, 60));
    check_pose(position, clock, 0, 0, 60);
    br_position_destroy(position);
    br_stream_close(receiver);
}

static br_pose_reader read_position_packets(const char *file, br_track *track, size_t packets)
{
    br_pose_reader reader = {track,
                             {br_radians(36.829130930), br_radians(-2.407571547), 0},
                             BR_TIME_STATED,
                             .heading = NAN};
    br_pcap *pcap;
    assert_ok(br_pcap_open(test_data(file), &pcap, err));
    for (br_datagram datagram; br_pcap_next(pcap, &datagram);)
        if (datagram.port == 8308) {
            br_pose_reader_datagram(&reader, &datagram);
            packets--;
        }
    br_pcap_close(pcap);
    assert_int_equal(packets, 0);
    assert_int_equal(reader.damaged, 0);
    return reader;
}

static void a_velodyne_passes_on_its_receiver(void **state)
{
    (void)state;
    br_track track = {(br_pose[8]){{0}}, .capacity = 8};
    /* These are empty, and their IP length is wrong. */
    assert_int_equal(read_position_packets("lidar/velodyne/rlu_vlp16.pcap", &track, 16).poses, 0);
    assert_between(read_position_packets("lidar/velodyne/mrpt_vlp16_gps.pcap", &track, 57).poses, 1,
                   2);
    assert_int_equal(track.poses[0].time_ns, 1453364282 * S);
    assert_near(hypot(track.poses[0].x, track.poses[0].y), 0, 1e-3);
    assert_true(isnan(track.poses[0].heading)); /* it stands still */
}

static void append_sentence(char *text, const char *body)
{
    unsigned sum = 0;
    for (const char *c = body; *c; c++)
        sum ^= (unsigned char)*c;
    sprintf(text + strlen(text), "$%s*%02X\r\n", body, sum);
}

static void only_a_measured_position_is_a_fix(void **state)
{
    (void)state;
    char body[128], text[160];
    for (int quality = 0; quality <= 9; quality++) {
        snprintf(body, sizeof body, "GNGGA,120000,5000.0,N,00800.0,E,%d,08,1,9,M,0,M,,", quality);
        text[0] = '\0';
        append_sentence(text, body);
        assert_int_equal(br_nmea_parse(text).fix, (quality >= 1 && quality <= 5) || quality == 9);
    }
    for (const char *mode = "ADFRPEMSN"; *mode; mode++) {
        snprintf(body, sizeof body, "GNRMC,120000,A,5000.0,N,00800.0,E,0,0,010124,,,%c,V", *mode);
        text[0] = '\0';
        append_sentence(text, body);
        assert_int_equal(br_nmea_parse(text).fix, strchr("ADFRP", *mode) != NULL);
    }
}

/* A fix at this second, on a course of 10 degrees, after `compass` if that is not NULL. Returns the
 * pose's compass bearing, or -1 if it has none. */
static long bearing_after(br_pose_reader *reader, int second, const char *compass, int knots)
{
    char body[128], text[256] = "";
    if (compass)
        append_sentence(text, compass);
    snprintf(body, sizeof body, "GPRMC,1200%02d,A,5000.0,N,00800.0,E,%d,10,010124,,,A", second,
             knots);
    append_sentence(text, body);
    const int64_t arrival_ns = reader->timing == BR_TIME_AND_DATE ? 0 : (1000 + second) * S;
    br_pose_reader_feed(reader,
                        &(br_datagram){(const uint8_t *)text, strlen(text), .utc_ns = arrival_ns});
    const double heading = br_track_last(reader->track)->heading;
    return isnan(heading) ? -1 : lround(-br_degrees(heading));
}

static void a_heading_does_not_outlive_its_source(void **state)
{
    (void)state;
    for (br_pose_timing timing = 0; timing <= BR_TIME_AND_DATE; timing++) {
        br_track track = {(br_pose[8]){{0}}, .capacity = 8};
        br_pose_reader reader = {&track, {br_radians(50), br_radians(8), 0}, timing, .heading = 0};
        assert_int_equal(bearing_after(&reader, 0, "HEHDT,100.0,T", 5), 100);
        assert_int_equal(bearing_after(&reader, 1, NULL, 5), 100);
        assert_int_equal(bearing_after(&reader, 4, NULL, 0), -1);
        assert_int_equal(bearing_after(&reader, 5, NULL, 5), 10);
        assert_int_equal(bearing_after(&reader, 6, NULL, 0), 10); /* it has stopped */
        assert_int_equal(bearing_after(&reader, 30, NULL, 0), -1);
        assert_int_equal(bearing_after(&reader, 31, "GNTHS,200.0,A", 5), 200);
        assert_int_equal(bearing_after(&reader, 32, "GNTHS,200.0,V", 0), -1);
        assert_int_equal(bearing_after(&reader, 37, "HEHDT,50.0,T", 0), 50);
        assert_int_equal(bearing_after(&reader, 38, "HEHDT,,T", 5), 10);
    }
}

static size_t poses_after(br_pose_reader *reader, int fix_second, int now_second, uint8_t pps)
{
    char body[128];
    uint8_t packet[512] = {[0xCA] = pps};
    memcpy(packet + 0xC6, &(uint32_t){(uint32_t)now_second * 1000000 + 300000}, 4);
    snprintf(body, sizeof body, "GPRMC,1259%02d,A,5000.0,N,00800.0,E,0,0,010124,,,A", fix_second);
    append_sentence((char *)packet + 0xCE, body);
    br_pose_reader_datagram(reader, &(br_datagram){packet, 512, .utc_ns = fix_second * S});
    return reader->poses;
}

/* A Velodyne repeats its last sentence for ever, so the first that is heard may be of any age. */
static void a_velodynes_old_sentence_is_no_pose(void **state)
{
    (void)state;
    const struct {
        int now_second; /* past the hour */
        uint8_t pps;
        size_t poses;
    } cases[] = {{3598, 2, 1}, {600, 2, 0}, {3598, 0, 0}};
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        br_track track = {(br_pose[8]){{0}}, .capacity = 8};
        br_pose_reader reader = {&track, .timing = BR_TIME_ON_ARRIVAL};
        for (int repeat = 0; repeat < 2; repeat++)
            assert_int_equal(poses_after(&reader, 58, cases[i].now_second, cases[i].pps),
                             cases[i].poses);
        assert_int_equal(poses_after(&reader, 59, 0, cases[i].pps), cases[i].poses + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(receivers_logs_match_their_golden),
        cmocka_unit_test(a_log_becomes_a_track_in_site_coordinates),
        cmocka_unit_test(tracks_read_as_people_save_them),
        cmocka_unit_test(a_waypoint_holds_only_while_it_is_marked),
        cmocka_unit_test(poses_come_over_udp),
        cmocka_unit_test(a_receiver_is_read_through_noise),
        cmocka_unit_test(a_velodyne_passes_on_its_receiver),
        cmocka_unit_test(only_a_measured_position_is_a_fix),
        cmocka_unit_test(a_heading_does_not_outlive_its_source),
        cmocka_unit_test(a_velodynes_old_sentence_is_no_pose),
    };
    return run_tests_in(tests);
}
