#include "channel/scenes/scene.h"
#include "channel/scenes/tracer.h"
#include "tests/channel/sources.h"

#define CARRIER 60e9

static const char *const scenes[] = {"scene:street", "scene:block"};

static double free_space(double distance)
{
    return BR_LIGHT_SPEED / CARRIER / (4 * BR_PI * distance);
}

static void one_wall_gives_the_rays_of_geometry(void **state)
{
    (void)state;
    br_snapshot world = {.user.position = {8, 0, 2}, .count = 1};
    world.boxes[0] = (br_box){{-50, 3, 0}, {50, 9, 20}, .vehicle = false};
    br_traced_ray rays[8];
    assert_int_equal(br_trace(&world, (double[]){0, 0, 2}, CARRIER, 8, rays), 3);
    assert_int_equal(world.user.sight, BR_SIGHT_CLEAR);
    assert_near(cabs(rays[0].amplitude) / free_space(8), 1, 1e-9);
    assert_near(fabs(br_azimuth_of(rays[0].arrival)), BR_PI, 1e-9);
    assert_near(rays[1].delay * BR_LIGHT_SPEED, 10, 1e-9); /* two 3-4-5 triangles */
    assert_near(br_azimuth_of(rays[1].departure), atan2(3, 4), 1e-9);
    assert_near(br_azimuth_of(rays[1].arrival), atan2(3, -4), 1e-9);
    assert_near(cabs(rays[1].amplitude) / free_space(10), 0.8 * 0.565, 1e-3);
    assert_near(acos(rays[2].departure.z), BR_PI / 2 + atan2(2, 4), 1e-9); /* off the ground */
}

static void vehicles_shade_and_buildings_block(void **state)
{
    (void)state;
    br_snapshot world = {.user.position = {8, 0, 2}, .count = 1};
    world.boxes[0] = (br_box){{3, -1, 0}, {3.5, 1, 4}, .vehicle = true};
    br_traced_ray rays[1];
    assert_int_equal(br_trace(&world, (double[]){0, 0, 2}, CARRIER, 1, rays), 1);
    assert_int_equal(world.user.sight, BR_SIGHT_BLOCKED);
    assert_between(cabs(rays[0].amplitude) / free_space(8), 0.01, 0.1);
    world.boxes[0].vehicle = false;
    assert_int_equal(br_trace(&world, (double[]){0, 0, 2}, CARRIER, 1, rays), 0);
}

static void a_canyon_gives_two_bounces(void **state)
{
    (void)state;
    br_snapshot world = {.user.position = {16, 0, 2}, .count = 2};
    world.boxes[0] = (br_box){{-50, 3, 0}, {50, 9, 20}, .vehicle = false};
    world.boxes[1] = (br_box){{-50, -9, 0}, {50, -3, 20}, .vehicle = false};
    br_traced_ray rays[8];
    const size_t count = br_trace(&world, (double[]){0, 0, 2}, CARRIER, 8, rays);
    size_t twice = 0;
    for (size_t i = 0; i < count; i++)
        twice += fabs(rays[i].delay * BR_LIGHT_SPEED - 20) < 1e-9;
    assert_int_equal(count, 6);
    assert_int_equal(twice, 2);
}

/* Which of eight equal sectors of sin(angle) the strongest path leaves in. */
static size_t sector(const br_source *source, size_t user)
{
    br_cf gains[2 * BR_MAX_PATHS];
    br_paths paths = {.elements = {2, 1}, .gains = gains};
    br_source_paths(source, user, &(br_link_shape){{{2, 1, 0.5}, {1, 1, 0.5}}, BR_TX}, &paths);
    return (size_t)fmin(7, 4 * (1 + cargf(gains[1] / gains[0]) / BR_PI));
}

static void scenes_hold_varied_users(void **state)
{
    (void)state;
    for (size_t i = 0; i < BR_COUNT(scenes); i++) {
        br_source *source = open_source(scenes[i], ",steps=10,users=800", false);
        const br_source_info *info = br_source_describe(source);
        size_t clear = 0, sectors[8] = {0};
        for (size_t u = 0; u < info->users; u++) {
            const br_user *user = br_source_user(source, u);
            clear += user->sight == BR_SIGHT_CLEAR;
            sectors[sector(source, u)]++;
            for (size_t axis = 0; axis < 2; axis++)
                assert_between(user->position[axis], info->scene->site_low[axis],
                               info->scene->site_high[axis]);
        }
        assert_int_equal(info->users + info->blocked, 800);
        assert_between(info->users, 600, 800);
        assert_between((double)clear / (double)info->users, 0.4, 0.9);
        for (size_t s = 0; s < 8; s++)
            assert_between(sectors[s], 15, 300);
        br_source_destroy(source);
    }
}

static bool overlap(const br_box *a, const br_box *b)
{
    return a->low[0] < b->high[0] && b->low[0] < a->high[0] && a->low[1] < b->high[1] &&
           b->low[1] < a->high[1];
}

static void traffic_moves_on_and_never_collides(void **state)
{
    (void)state;
    br_source *source = open_source("scene:street", ",drives=3:6", true);
    for (size_t u = 0; u < 150; u++) {
        const br_user *user = br_source_user(source, u);
        br_snapshot world;
        br_scene_snapshot(br_source_describe(source)->scene, user->index, &world);
        assert_int_equal(user->drive, 3 + u / 50);
        assert_near(user->position[2], world.boxes[world.own].high[2] + 0.1, 1e-5);
        assert_between(world.count, 30, BR_MAX_BOXES - 1);
        for (size_t a = 0; a < world.count; a++)
            for (size_t b = 0; b < a; b++)
                assert_false(overlap(&world.boxes[a], &world.boxes[b]));
        if (u % 50) {
            const br_user *before = br_source_user(source, u - 1);
            const float way = (user->position[1] - before->position[1]) * sinf(user->heading);
            assert_between(way / (user->time - before->time), 2.4, 24);
        }
    }
    br_source_destroy(source);
}

static void users_repeat_until_the_seed_or_layout_changes(void **state)
{
    (void)state;
    for (size_t i = 0; i < BR_COUNT(scenes); i++) {
        br_tensor first = take_channels(open_source(scenes[i], ",range=50:100", true), ULA64, 1);
        static const char *const others[] = {",drives=1:2", ",drives=1:2,seed=1",
                                             ",drives=1:2,layout=1"};
        for (size_t o = 0; o < BR_COUNT(others); o++) {
            br_source *source = open_source(scenes[i], others[o], true);
            const double error = worst_user(take_channels(source, ULA64, 1), &first);
            assert_true(o ? error > 0.5 : error == 0);
        }
        br_tensor_free(&first);
    }
    assert_source_refused("scene:park", "", "scene:street");
    assert_source_refused("scene:street", ",range=0:99999999999", "at most");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wall_gives_the_rays_of_geometry),
        cmocka_unit_test(vehicles_shade_and_buildings_block),
        cmocka_unit_test(a_canyon_gives_two_bounces),
        cmocka_unit_test(scenes_hold_varied_users),
        cmocka_unit_test(traffic_moves_on_and_never_collides),
        cmocka_unit_test(users_repeat_until_the_seed_or_layout_changes),
    };
    return run_tests_in(tests);
}
