
#include "base/rng.h"
#include "lidar_io/alignment.h"
#include "lidar_io/sensors/compact.h"
#include "tests/support/support.h"

static const br_site room = {.cell = {0.5, 0.5},
                             .cells = {20, 12},
                             .station = {NAN, NAN},
                             .floor = 0.1,
                             .ceiling = 2.5,
                             .reach = 20};

static void check_placed(br_mounting mounting, br_point in, br_point wanted)
{
    const br_pose pose = {0, 5, 3, 0.25, BR_PI / 2};
    assert_int_equal(br_site_place(&room, &mounting, &pose, &in, 1, &in), 1);
    assert_near(in.x, wanted.x, 1e-5);
    assert_near(in.y, wanted.y, 1e-5);
    assert_near(in.z, wanted.z, 1e-5);
}

static void mounting_and_heading_take_points_to_the_site(void **state)
{
    (void)state;
    const double quarter = BR_PI / 2;
    check_placed((br_mounting){.offset = {0.5, 0.25, 1}}, (br_point){2, 1, 0},
                 (br_point){3.75f, 5.5f, 1.25f});
    check_placed((br_mounting){.yaw = quarter}, (br_point){2, 0, 0}, (br_point){3, 3, 0.25f});
    check_placed((br_mounting){{0, 0, 2}, .pitch = quarter}, (br_point){1, 0, 0},
                 (br_point){5, 3, 1.25f});
    check_placed((br_mounting){.roll = quarter}, (br_point){0, 1, 0}, (br_point){5, 3, 1.25f});
    check_placed((br_mounting){.roll = 2 * quarter, .yaw = quarter}, (br_point){2, 1, -1},
                 (br_point){3, 4, 1.25f});
}

static void floor_ceiling_body_and_far_points_are_cropped(void **state)
{
    (void)state;
    const br_mounting cart = {{0, 0, 1}, .body = {-0.8, 0.3, -0.3, 0.3}};
    br_point points[] = {{2, 0, -0.95f}, {2, 0, 1.6f}, {-0.7f, 0.2f, 0},
                         {21, 0, 0},     {NAN, 0, 0},  {0.5f, 0, 0}};
    assert_int_equal(
        br_site_place(&room, &cart, &(br_pose){.heading = 1}, points, BR_COUNT(points), points), 1);
    assert_near(points[0].x, 0.5 * cos(1), 1e-6);
}

static void the_grid_rounds_clamps_and_marks_as_the_paper_does(void **state)
{
    (void)state;
    br_site site = room;
    site.station[0] = site.station[1] = 1;
    const br_point points[] = {{1.25f, 2.75f, 1}, {-9, 40, 1}, {1, 1, 1}, {4, 4, 1}};
    int8_t grid[20][12], wanted[20][12] = {[2][6] = 1, [0][11] = 1, [2][2] = -1, [8][8] = -2};
    br_site_grid(&site, &(br_pose){.x = 4.1, .y = 3.9}, points, 4, grid[0]);
    assert_memory_equal(grid, wanted, sizeof grid);
    site.drop_outside = true;
    wanted[0][11] = 0;
    wanted[8][8] = 1;
    br_site_grid(&site, &(br_pose){.x = 1, .y = 1}, points, 4, grid[0]);
    assert_memory_equal(grid, wanted, sizeof grid);
}

static void raymobtime_marks_fall_in_their_cells(void **state)
{
    (void)state;
    static int8_t grid[20][200];
    br_site_grid(&br_raymobtime_site, &(br_pose){.x = 753.09, .y = 649.05}, NULL, 0, grid[0]);
    assert_int_equal(grid[2][105], BR_CELL_STATION);
    assert_int_equal(grid[8][176], BR_CELL_VEHICLE);
}

static void compaction_matches_a_plain_loop(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(1, "compact");
    br_batch batch;
    br_point got[70], wanted[70];
    for (size_t end = 3; end <= BR_COUNT(got); end++) {
        size_t kept = 0;
        for (size_t i = 3; i < end; i++) {
            batch.x[i] = wanted[kept].x = br_rng_normal(&rng);
            batch.y[i] = wanted[kept].y = br_rng_normal(&rng);
            batch.z[i] = wanted[kept].z = br_rng_normal(&rng);
            kept += batch.keep[i] = br_rng_below(&rng, 4) < end % 5;
        }
        assert_int_equal(br_compact(&batch, 3, end, got), kept);
        assert_memory_equal(got, wanted, kept * sizeof *got);
    }
}

enum { SCANS = 8, RAYS = 450 };

typedef br_pose ride(double seconds);

static br_pose weaving(double t)
{
    return (br_pose){llround(t * 1e9), 2 + 0.8 * t, 3 + sin(t), 0, 0.9 * sin(1.3 * t)};
}

static br_pose rolling(double t)
{
    return (br_pose){llround(t * 1e9), 2 + 0.8 * t, 3, 0, 0};
}

static br_pose spinning(double t)
{
    return (br_pose){llround(t * 1e9), 2, 3, 0, 0.4 * t};
}

/* A level scanner on a cart in a room of 10 m by 6 m, mounted `yaw` off and stamping `late_s` late.
 */
static br_alignment survey(ride *move, double yaw, double late_s, bool heading)
{
    static br_point points[SCANS][RAYS];
    br_scan scans[SCANS];
    br_pose poses[200];
    br_track track = {poses, .capacity = BR_COUNT(poses)};
    for (size_t i = 0; i < BR_COUNT(poses); i++)
        br_track_add(&track, move(0.05 * (double)i - 2));
    for (size_t i = 0; i < SCANS; i++) {
        const br_pose pose = move(0.7 * (double)i);
        for (size_t k = 0; k < RAYS; k++) {
            const double angle = 2 * BR_PI * (double)k / RAYS;
            const double dx = cos(angle + yaw + pose.heading), dy = sin(angle + yaw + pose.heading);
            const double range = fmin(fabs(((dx > 0 ? 10.02 : 0.02) - pose.x) / dx),
                                      fabs(((dy > 0 ? 6.02 : 0.02) - pose.y) / dy));
            points[i][k] = (br_point){(float)(range * cos(angle)), (float)(range * sin(angle)), 1};
        }
        const int64_t stamp = pose.time_ns + llround(late_s * 1e9);
        scans[i] = (br_scan){points[i], RAYS, .start_ns = stamp, .end_ns = stamp};
    }
    const br_alignment_data taken = {scans, SCANS, &track, 1, &room, &(br_mounting){.yaw = 0}, 0.1};
    br_alignment found;
    assert_ok((heading ? br_align_heading : br_align_clock)(&taken, &found, err));
    return found;
}

static void a_wrong_heading_is_found(void **state)
{
    (void)state;
    const double planted[] = {0, 7, -90, 179};
    for (size_t i = 0; i < BR_COUNT(planted); i++) {
        const br_alignment found = survey(weaving, br_radians(planted[i]), 0, true);
        assert_true(found.conclusive);
        assert_near(remainder(br_degrees(found.correction) - planted[i], 360), 0, 1);
    }
    assert_false(survey(spinning, 0.3, 0, true).conclusive);
}

static void a_wrong_clock_is_found(void **state)
{
    (void)state;
    const double planted[] = {0, 0.25, -0.6};
    for (size_t i = 0; i < BR_COUNT(planted); i++) {
        const br_alignment found = survey(weaving, 0, planted[i], false);
        assert_true(found.conclusive);
        assert_near(found.correction, -planted[i], 0.02);
    }
    assert_false(survey(rolling, 0, 0.25, false).conclusive);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mounting_and_heading_take_points_to_the_site),
        cmocka_unit_test(floor_ceiling_body_and_far_points_are_cropped),
        cmocka_unit_test(the_grid_rounds_clamps_and_marks_as_the_paper_does),
        cmocka_unit_test(raymobtime_marks_fall_in_their_cells),
        cmocka_unit_test(compaction_matches_a_plain_loop),
        cmocka_unit_test(a_wrong_heading_is_found),
        cmocka_unit_test(a_wrong_clock_is_found),
    };
    return run_tests_in(tests);
}
