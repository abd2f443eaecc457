/* Logs and tables of poses as receivers and people write them. */
#include "base/clock.h"
#include "lidar_io/position/pose_files.h"
#include "tests/support/notes.h"

#define NOON_S INT64_C(1704110400) /* of 1 January 2024 */

static br_arena arena;
static br_track track;
static test_notes notes;
static char log_bytes[4096];
static size_t log_size;

static int clear(void **state)
{
    (void)state;
    br_arena_free(&arena);
    log_size = 0;
    return 0;
}

static void put_bytes(const char *bytes, size_t size)
{
    memcpy(log_bytes + log_size, bytes, size);
    log_size += size;
}

/* `rest` follows the time, which is so many seconds after noon. */
static void put(const char *type, int second, const char *rest)
{
    char body[128], line[160];
    unsigned sum = 0;
    if (second < 0)
        snprintf(body, sizeof body, "GN%s,%s", type, rest);
    else
        snprintf(body, sizeof body, "GN%s,1200%02d,%s", type, second, rest);
    for (const char *c = body; *c; c++)
        sum ^= (unsigned char)*c;
    put_bytes(line, (size_t)snprintf(line, sizeof line, "$%s*%02X\r\n", body, sum));
}

#define GGA "5000.0,N,00800.0,E,1,08,1,9,M,0,M,,"
#define RMC "A,5000.0,N,00800.0,E,5,30,010124,,,A"

static br_status read_file(br_pose_file file, br_error *err)
{
    file.datum = (br_datum){br_radians(50), br_radians(8), BR_PI / 2};
    file.heading = NAN;
    file.monitor = test_listen(&notes);
    return br_track_read(&file, &arena, &track, err);
}

static br_status read_log(double day, br_error *err)
{
    return read_file((br_pose_file){test_write("log", log_bytes, log_size), .day = day}, err);
}

static br_status read_table(const char *text, br_heading_convention convention, br_error *err)
{
    return read_file((br_pose_file){test_write_text("a.csv", text), .convention = convention}, err);
}

static void check_seconds(size_t count, const int *seconds)
{
    assert_int_equal(track.added, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(track.poses[i].time_ns, (NOON_S + seconds[i]) * BR_NS_PER_S);
}

static void binary_messages_are_no_damage_but_lost_fixes_are_counted(void **state)
{
    (void)state;
    for (int second = 0; second < 2; second++) {
        put_bytes("\xB5\x62\1\0$\0\n$\xFF", 9);
        put("RMC", second, RMC);
    }
    assert_ok(read_log(0, err));
    check_seconds(2, (int[]){0, 1});
    assert_string_equal(notes.text, "");
    put("GGA", 2, "0000.0,N,00000.0,E,1,08,1,9,M,0,M,,");
    put("GGA", 3, ",,,,0,00,,,,,,,");
    put_bytes("$GNGGA,1200", 11);
    put("GGA", 4, GGA);
    assert_ok(read_log(0, err));
    check_seconds(3, (int[]){0, 1, 4});
    assert_contains(notes.text, "2 sentences with no measured fix, 1 that are cut");
}

static void the_date_comes_from_zda_or_the_settings(void **state)
{
    (void)state;
    put("GGA", 0, GGA);
    put("VTG", -1, "30.0,T,,M,5.0,N,9.3,K,A");
    put("GGA", 1, GGA);
    assert_fails(read_log(0, err), BR_INPUT, "position.date");
    assert_ok(read_log(19723, err));
    check_seconds(2, (int[]){0, 1});
    put("ZDA", 1, "01,01,2024,00,00");
    assert_ok(read_log(0, err));
    check_seconds(2, (int[]){0, 1});
    assert_near(br_degrees(track.poses[0].heading), 60, 1e-6);
    assert_fails(read_log(19724, err), BR_INPUT, "another date");
}

static void a_later_day_and_a_rolled_over_week_get_their_dates(void **state)
{
    (void)state;
    put("GGA", 30, GGA);
    put("RMC", 30, RMC);
    put("GGA", 10, GGA);
    put("RMC", 10, "A,5000.0,N,00800.0,E,5,30,020124,,,A");
    assert_ok(read_log(0, err));
    check_seconds(2, (int[]){30, 86410});
    assert_ok(read_log(19723 + 7168, err));
    check_seconds(2, (int[]){7168 * 86400 + 30, 7168 * 86400 + 86410});
}

static void missing_headings_and_a_cut_last_row_are_noted(void **state)
{
    (void)state;
    assert_ok(read_table("time,y,heading,x\n0,0,0,10.5\n1,0,,11.5\n2,0,0,12.5\n3,0,0,13.5\n"
                         "4,0,0,14.5\n5,0,0,15",
                         BR_HEADINGS_AUTO, err));
    assert_near(track.poses[1].heading, 0, 1e-9);
    assert_contains(notes.text, "1 rows have no heading");
    assert_contains(notes.text, "may be cut; check line 7");
}

static void gns_and_gll_give_fixes(void **state)
{
    (void)state;
    put("GNS", 0, "5000.0,N,00800.0,E,NA,08,1,9,0,,");
    put("GNS", 1, "5000.0,N,00800.0,E,NN,08,1,9,0,,");
    put("GLL", -1, "5000.0,N,00800.0,E,120002,A,A");
    assert_ok(read_log(19723, err));
    check_seconds(2, (int[]){0, 2});
}

static void a_step_back_in_time_loses_no_fix(void **state)
{
    (void)state;
    const int seconds[] = {20, 22, 24, 5, 6};
    for (size_t i = 0; i < BR_COUNT(seconds); i++)
        put("RMC", seconds[i], RMC);
    assert_ok(read_log(0, err));
    check_seconds(5, (int[]){5, 6, 20, 22, 24});
    assert_contains(notes.text, "log:4: the time steps back");
    put("RMC", 21, RMC);
    assert_fails(read_log(0, err), BR_INPUT, "log:4: the time steps back");
}

static void a_table_is_read_in_its_own_units(void **state)
{
    (void)state;
    const char *const tables[] = {
        "time_ms,x_mm,y_mm,z_cm,yaw_rad\n0,0,0,0,1.5707963\n1000,0,2000,50,1.5707963\n",
        "time,x,y,z,heading\ns,m,m,m,rad\n0,0,0,0,1.5707963\n1,0,2,0.5,1.5707963\n",
        "t,x,y,z,Heading (degrees)\n0,0,0,0,90\n1,0,2,0.5,90\n",
        "t,x,y,z,compass\n0,0,0,0,0\n1,0,2,0.5,0\n"};
    for (size_t i = 0; i < BR_COUNT(tables); i++) {
        assert_ok(read_table(tables[i], BR_HEADINGS_AUTO, err));
        assert_int_equal(track.poses[1].time_ns, BR_NS_PER_S);
        assert_near(track.poses[1].y + track.poses[1].z, 2.5, 1e-9);
        assert_near(br_degrees(track.poses[1].heading), 90, 1e-4);
        assert_string_equal(notes.text, "");
    }
    assert_ok(
        read_table("t,lat,lon,alt\n0,50,8,9\n1,0,0,0\n2,,,\n3,50,8,9\n", BR_HEADINGS_AUTO, err));
    assert_int_equal(track.added, 2);
    assert_contains(notes.text, "left out 2 of 4 rows");
    assert_contains(notes.text, "unused column: 'alt'");
    assert_ok(read_table("t,x,y\n0,500000,5400000\n", BR_HEADINGS_AUTO, err));
    assert_contains(notes.text, "subtract an origin");
    assert_fails(read_table("t,x,y,GPS heading\n0,0,0,50\n", BR_HEADINGS_AUTO, err), BR_INPUT,
                 "'GPS heading'");
}

static void times_may_be_dates_with_a_zone(void **state)
{
    (void)state;
    assert_ok(read_table("time,x,y\n2024-01-01T12:00:00Z,0,0\n2024-01-01 13:00:01.0+01:00,1,0\n"
                         "2024-01-01T07:00:02.5-0500,2,0\n",
                         BR_HEADINGS_AUTO, err));
    track.poses[2].time_ns -= BR_NS_PER_S / 2;
    check_seconds(3, (int[]){0, 1, 2});
    assert_fails(read_table("time,x,y\n2024-01-01 12:00:00,0,0\n", BR_HEADINGS_AUTO, err), BR_INPUT,
                 "on line 2 is no time with its date and zone");
}

static void marked_and_impossible_fixes_are_left_out(void **state)
{
    (void)state;
    const char *const tables[][2] = {
        {"t,lat,lon,fix\n0,50,8,1\n1,50.0001,8,0\n2,50,8,4\n", "left out 1 of 3 rows"},
        {"t,lat,lon\n0,50,8\n1,50.01,8\n2,50,8\n", "left out 1 poses that jump"},
        {"t,x,y\n0,3,4\n0.1,0,0\n0.2,3,4.1\n", "left out 1 poses that jump"}};
    for (size_t i = 0; i < BR_COUNT(tables); i++) {
        assert_ok(read_table(tables[i][0], BR_HEADINGS_AUTO, err));
        assert_int_equal(track.added, 2);
        assert_near(track.poses[1].y, track.poses[0].y, 0.11);
        assert_contains(notes.text, tables[i][1]);
    }
    assert_ok(read_table("t,x,y\n0,3,4\n5,0,0\n10,3,4\n", BR_HEADINGS_AUTO, err));
    assert_int_equal(track.added, 3);
    put("RMC", 0, RMC);
    put("RMC", 1, "A,5100.0,N,00800.0,E,5,30,010124,,,A");
    put("RMC", 2, RMC);
    assert_ok(read_log(0, err));
    check_seconds(2, (int[]){0, 2});
}

static void other_kinds_of_track_are_named(void **state)
{
    (void)state;
    assert_fails(read_table("<?xml version='1.0'?>\n<gpx/>\n", BR_HEADINGS_AUTO, err), BR_INPUT,
                 "GPX");
    assert_fails(read_table("$PUBX,00,120000,5000.0,N*00\n", BR_HEADINGS_AUTO, err), BR_INPUT,
                 "log GGA and RMC");
}

static void compass_headings_are_told_by_the_direction_of_travel(void **state)
{
    (void)state;
    const char *north = "t,lat,lon,heading\n0,50,8,0\n1,50.0001,8,0\n";
    assert_ok(read_table(north, BR_HEADINGS_AUTO, err));
    assert_near(br_degrees(track.poses[0].heading), 90, 1e-9);
    assert_contains(notes.text, "taken as compass bearings");
    assert_ok(read_table(north, BR_HEADINGS_SITE, err));
    assert_near(track.poses[0].heading, 0, 0);
    assert_contains(notes.text, "disagree");
    assert_ok(read_table("t,lat,lon,heading\n0,50,8,90\n1,50.0001,8,90\n", BR_HEADINGS_AUTO, err));
    assert_near(br_degrees(track.poses[0].heading), 90, 1e-9);
    assert_string_equal(notes.text, "");
    assert_ok(read_table("t,lat,lon,heading\n0,50,8,90\n", BR_HEADINGS_AUTO, err));
    assert_contains(notes.text, "position.convention: compass");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(binary_messages_are_no_damage_but_lost_fixes_are_counted, clear),
        cmocka_unit_test_teardown(the_date_comes_from_zda_or_the_settings, clear),
        cmocka_unit_test_teardown(gns_and_gll_give_fixes, clear),
        cmocka_unit_test_teardown(a_later_day_and_a_rolled_over_week_get_their_dates, clear),
        cmocka_unit_test_teardown(missing_headings_and_a_cut_last_row_are_noted, clear),
        cmocka_unit_test_teardown(a_step_back_in_time_loses_no_fix, clear),
        cmocka_unit_test_teardown(a_table_is_read_in_its_own_units, clear),
        cmocka_unit_test_teardown(times_may_be_dates_with_a_zone, clear),
        cmocka_unit_test_teardown(marked_and_impossible_fixes_are_left_out, clear),
        cmocka_unit_test_teardown(other_kinds_of_track_are_named, clear),
        cmocka_unit_test_teardown(compass_headings_are_told_by_the_direction_of_travel, clear),
    };
    return run_tests_in(tests);
}
