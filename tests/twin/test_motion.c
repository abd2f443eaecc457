/* Moving users, fades and the truth at an instant, against closed forms. */
#include "base/vector.h"
#include "channel/episodes.h"
#include "channel/walk.h"
#include "tests/support/allocations.h"
#include "tests/twin/fixture.h"

enum { LENGTH = 30000 };
#define RATE 50e6
static br_cf sent[LENGTH], heard[LENGTH], gains[BR_MAX_PATHS];
static br_paths room = {.elements = {1, 1}, .gains = gains};
static const br_link_shape antennas = {{{1, 1, 0.5}, {1, 1, 0.5}}, BR_TX};

static br_source *open_source(const char *name)
{
    br_source *source;
    assert_ok(br_source_open(name, NULL, &source, err));
    return source;
}

static br_source *open_episodes(const char *name)
{
    br_source *source;
    assert_ok(br_episodes_open(name, NULL, 0, &source, err));
    return source;
}

/* The scene's tracer finds its shifts from the geometry, and the walk from the stored angles. */
static void a_walk_has_the_shifts_of_the_scene(void **state)
{
    (void)state;
    static br_cf others[BR_MAX_PATHS];
    static br_paths traced = {.elements = {1, 1}, .gains = others};
    br_source *source = open_source("scene:street,users=1,paths=1");
    br_source *drives = open_episodes("scene:street,paths=1");
    br_episode drive;
    assert_ok(br_episode_init(drives, 0, &antennas, &drive, err));
    br_snapshot from, to;
    drive.scenario.ops->pose_at(&drive.scenario, 0, &from);
    drive.scenario.ops->pose_at(&drive.scenario, 0.01, &to); /* it slows down later */
    const double speed = 100 * hypotf(to.user.position[0] - from.user.position[0],
                                      to.user.position[1] - from.user.position[1]);
    const br_walk walk = br_walk_of(source, 0, &antennas, speed * 60e9 / BR_LIGHT_SPEED, 1);
    const double time_s = br_source_user(source, 0)->time;
    assert_ok(drive.scenario.ops->paths_at(&drive.scenario, time_s, &traced, &(size_t){0}, err));
    assert_ok(walk.scenario.ops->paths_at(&walk.scenario, 0, &room, &(size_t){0}, err));
    assert_true(fabs(traced.dopplers[0]) > 500);
    assert_near(room.dopplers[0], traced.dopplers[0], 2);
    br_source_destroy(drives);
    br_source_destroy(source);
}

static void each_ray_turns_within_bursts_and_through_gaps(void **state)
{
    (void)state;
    br_source *source = open_source("scene:street,users=1");
    const br_walk walk = br_walk_of(source, 0, &antennas, 1000, 1);
    br_cf start[BR_MAX_PATHS];
    assert_ok(walk.scenario.ops->paths_at(&walk.scenario, 0, &room, &(size_t){0}, err));
    assert_true(room.count > 1);
    br_scale(start, gains, 1, room.count);

    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    br_lab_wait(lab, 0.5);
    const double since = br_lab_seconds(lab);
    const size_t before = test_allocations();
    assert_ok(br_lab_follow(lab, &walk.scenario, 0, &room, err));
    fill_tone(sent, LENGTH, 1, 0);
    for (br_ticks at = 25010000; at < 30000000; at += 1234567) {
        assert_int_equal(exchange_at(br_lab_radio(lab), at, sent, heard, LENGTH), 0);
        for (size_t n = 500; n < LENGTH - 20; n += 997) {
            const double seconds = ((double)at + (double)n) / RATE;
            br_cf expected = 0, truth;
            for (size_t p = 0; p < room.count; p++)
                expected += start[p] * br_phasor(2 * BR_PI * room.dopplers[p] * (seconds - since));
            assert_near(cabsf(heard[n] - expected), 0, 0.01);
            br_lab_move_to(lab, seconds);
            br_lab_true_channel(lab, 0, &truth);
            assert_near(cabsf(truth - expected), 0, 1e-4);
        }
    }
    assert_int_equal(test_allocations(), before);
    br_lab_destroy(lab);
    br_source_destroy(source);
}

static void a_drive_is_played_at_fixed_gains(void **state)
{
    (void)state;
    br_source *source = open_episodes("scene:street,paths=1");
    br_episode drive;
    assert_ok(br_episode_init(source, 0, &antennas, &drive, err));
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    assert_ok(br_lab_follow(lab, &drive.scenario, 0, &room, err));
    double gain = 0, least = INFINITY, most = 0;
    for (size_t i = 0; i < 9; i++) {
        br_cf channel;
        br_lab_wait(lab, drive.usual_s / 10);
        gain = br_power(loop_gain(br_lab_radio(lab)));
        br_episode_channel(&drive, br_lab_seconds(lab), &channel);
        assert_near(br_db(gain), br_db(br_power(channel)), 0.05);
        least = fmin(least, gain);
        most = fmax(most, gain);
    }
    assert_true(br_db(most / least) > 3);
    br_lab_wait(lab, drive.usual_s);
    assert_near(br_db(br_power(loop_gain(br_lab_radio(lab)))), br_db(gain), 0.05);
    assert_fails(br_lab_follow(lab, &drive.scenario, -1, &room, err), BR_INPUT, "no time");
    br_lab_destroy(lab);
    br_source_destroy(source);
}

static void the_crowd_is_played_sample_by_sample_at_its_own_scale(void **state)
{
    (void)state;
    br_source *source = open_episodes("scene:crowd");
    br_episode crowd;
    assert_ok(br_episode_init(source, 0, &antennas, &crowd, err));
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    const double since = br_lab_seconds(lab);
    const size_t before = test_allocations();
    assert_ok(br_lab_follow(lab, &crowd.scenario, 0, &room, err));
    fill_tone(sent, LENGTH, 0.25f, 0);
    for (br_ticks at = 1000000; at < 200000000; at += 12345678) {
        assert_int_equal(exchange_at(br_lab_radio(lab), at, sent, heard, LENGTH), 0);
        for (size_t n = 500; n < LENGTH - 20; n += 997) {
            br_cf expected;
            br_episode_channel(&crowd, ((double)at + (double)n) / RATE - since, &expected);
            assert_near(cabsf(4 * heard[n] - expected), 0, 0.02);
        }
    }
    assert_int_equal(test_allocations(), before);
    br_lab_destroy(lab);
    br_source_destroy(source);
}

static void a_fade_begins_and_ends(void **state)
{
    (void)state;
    const br_lab_config config = quiet_config(1, 1);
    br_lab *lab = open_lab(&config);
    const br_lab_fault fade = {.kind = BR_PLANT_FADE, .db = 20, .first = 1, .bursts = 2};
    assert_ok(br_lab_plant(lab, fade, err));
    for (int burst = 0; burst < 4; burst++) {
        const double power = burst == 1 || burst == 2 ? 0.01 : 1;
        assert_near(br_lab_true_power(lab), power, 1e-5);
        assert_near(br_power(loop_gain(br_lab_radio(lab))), power, 1e-4);
    }
    br_lab_destroy(lab);
}

static void the_true_bound_is_that_of_the_array_gain(void **state)
{
    (void)state;
    static const size_t shapes[][2] = {{16, 1}, {1, 16}, {4, 4}};
    for (size_t i = 0; i < 2 * BR_COUNT(shapes); i++) {
        br_lab_config config = quiet_config(shapes[i / 2][0], shapes[i / 2][1]);
        config.direct_db = i % 2 ? 0 : -INFINITY;
        config.arrays[BR_TX].element_phase = config.arrays[BR_RX].element_phase = BR_PI;
        br_lab *lab = open_lab(&config);
        double bound;
        assert_ok(br_lab_true_bound(lab, 10, &bound, err));
        assert_near(bound, log2(1 + 10 * (i % 2 ? 25 : 16)), 0.01);
        br_lab_destroy(lab);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_has_the_shifts_of_the_scene),
        cmocka_unit_test(each_ray_turns_within_bursts_and_through_gaps),
        cmocka_unit_test(a_drive_is_played_at_fixed_gains),
        cmocka_unit_test(the_crowd_is_played_sample_by_sample_at_its_own_scale),
        cmocka_unit_test(a_fade_begins_and_ends),
        cmocka_unit_test(the_true_bound_is_that_of_the_array_gain),
    };
    return run_tests_in(tests);
}
