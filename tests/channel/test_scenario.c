#include "channel/episodes.h"
#include "channel/user_sequence.h"
#include "tests/channel/sources.h"

#define STEPS 7
#define USERS 21
#define THREE_DRIVES "scene:street,steps=7,drives=0:3"

static const br_link_shape one_to_one = {{{1, 1, 0.5}, {1, 1, 0.5}}, BR_TX};

typedef struct {
    br_paths paths;
    br_cf gains[BR_MAX_PATHS];
    size_t episode;
} instant;

static void sample(const br_scenario *scenario, double time_s, instant *out)
{
    out->paths = (br_paths){.elements = {1, 1}, .gains = out->gains};
    assert_ok(scenario->ops->paths_at(scenario, time_s, &out->paths, &out->episode, err));
}

static void open_sequence(const char *source, br_user_sequence *users)
{
    assert_ok(br_user_sequence_open(&source, 1, NULL, 1, users, err));
    users->scenario.shape = one_to_one;
}

static void each_shuffled_user_is_an_episode(void **state)
{
    (void)state;
    br_user_sequence users;
    open_sequence(THREE_DRIVES, &users);
    assert_int_equal(users.played, USERS);
    for (size_t frame = 0; frame < 3 * USERS; frame++) {
        const br_visit *visit = &users.visits[frame % USERS];
        const double time_s = br_user_sequence_time(&users, frame);
        instant now;
        br_snapshot world;
        br_cf gains[BR_MAX_PATHS];
        br_paths expected = {.elements = {1, 1}, .gains = gains};
        sample(&users.scenario, time_s, &now);
        br_source_paths(visit->source, visit->user, &one_to_one, &expected);
        users.scenario.ops->pose_at(&users.scenario, time_s, &world);
        assert_int_equal(now.episode, frame);
        assert_int_equal(now.paths.count, expected.count);
        assert_memory_equal(now.gains, gains, expected.count * sizeof *gains);
        assert_int_equal(world.user.index, br_visit_user(visit)->index);
    }
    br_user_sequence_close(&users);
}

static void users_in_order_share_their_drive_and_its_times(void **state)
{
    (void)state;
    br_user_sequence users;
    open_sequence(THREE_DRIVES, &users);
    br_user_sequence_play(&users, users.count, true);
    /* Also far into a run, where rounding could give a frame the user before. */
    for (size_t first = 0; first < 100000000; first = 10 * first + USERS) {
        for (size_t frame = first + 1; frame < first + 2 * USERS; frame++) {
            const double time_s = br_user_sequence_time(&users, frame);
            const double step = time_s - br_user_sequence_time(&users, frame - 1);
            const br_visit *visit = br_user_sequence_at(&users, time_s);
            instant now;
            sample(&users.scenario, time_s, &now);
            assert_int_equal(visit->row, frame % USERS);
            assert_int_equal(now.episode, frame / STEPS);
            if (frame % STEPS)
                assert_near(step, br_visit_user(visit)->time - br_visit_user(visit - 1)->time,
                            1e-6);
        }
    }
    br_user_sequence_close(&users);
}

static void one_user_is_one_episode(void **state)
{
    (void)state;
    br_user_sequence users;
    instant now;
    open_sequence("scene:street,users=1", &users);
    sample(&users.scenario, br_user_sequence_time(&users, 1000), &now);
    assert_int_equal(now.episode, 0);
    assert_fails(users.scenario.ops->paths_at(&users.scenario, -1, NULL, &now.episode, err),
                 BR_INPUT, "no time -1 s");
    br_user_sequence_close(&users);
}

static void a_drive_passes_through_the_users_of_its_source(void **state)
{
    (void)state;
    br_source *source = open_source("scene:street", ",drives=2:3", false);
    br_episode drive;
    instant now;
    br_source *drives;
    assert_ok(br_episodes_open("scene:street,paths=5", NULL, 0, &drives, err));
    assert_ok(br_episode_init(drives, 2, &one_to_one, &drive, err));
    for (size_t i = 0; i < br_source_describe(source)->users; i++) {
        const br_user *user = br_source_user(source, i);
        br_snapshot world;
        br_cf gains[BR_MAX_PATHS];
        br_paths expected = {.elements = {1, 1}, .gains = gains};
        br_source_paths(source, i, &one_to_one, &expected);
        sample(&drive.scenario, user->time, &now);
        drive.scenario.ops->pose_at(&drive.scenario, user->time, &world);
        assert_near(world.user.position[1], user->position[1], 1e-4);
        assert_int_equal(now.episode, 0);
        assert_int_equal(now.paths.count, expected.count);
        const double stored = 512 * expected.power * br_power(gains[0]); /* over the subcarriers */
        assert_near(br_db(br_power(now.gains[0] / (float)drive.scale) / stored), 0, 0.01);
    }
    assert_fails(
        drive.scenario.ops->paths_at(&drive.scenario, drive.usual_s + 1, NULL, &now.episode, err),
        BR_INPUT, "episode lasts");
    br_source_destroy(drives);
    br_source_destroy(source);
}

/* The tracer takes a path's phase from its length alone, so the phase checks the Doppler shift. */
static void doppler_shifts_predict_the_phase_of_each_path(void **state)
{
    (void)state;
    static const char *const scenes[] = {"scene:street", "scene:block"};
    const double step_s = 5e-4;
    for (size_t s = 0; s < BR_COUNT(scenes); s++) {
        br_source *source;
        assert_ok(br_episodes_open(source_name(scenes[s], ",paths=16"), NULL, 0, &source, err));
        size_t turned = 0;
        for (size_t i = 0; i < 200; i++) {
            br_episode drive;
            instant before, after;
            assert_ok(br_episode_init(source, i / 10, &one_to_one, &drive, err));
            const double time_s = drive.usual_s * (double)(i % 10) / 10;
            sample(&drive.scenario, time_s, &before);
            sample(&drive.scenario, time_s + step_s, &after);
            if (after.paths.count != before.paths.count) /* a path came or went */
                continue;
            for (size_t p = 0; p < before.paths.count; p++) {
                const double turn = 2 * BR_PI * before.paths.dopplers[p] * step_s;
                const br_cf predicted = before.gains[p] * br_phasor(turn);
                assert_near(cargf(after.gains[p] * conjf(predicted)), 0, 0.03);
                turned += fabs(turn) > 0.3;
            }
        }
        assert_between(turned, 200, INFINITY);
        br_source_destroy(source);
    }
}

/* Otherwise `pick` and `omit` would split other users in a run than in a training. */
static void the_sample_rate_drops_no_ray(void **state)
{
    (void)state;
    const char *name = "scene:block,steps=1,users=40";
    br_source *usual = open_source(name, "", false);
    br_user_sequence users;
    assert_ok(
        br_user_sequence_open(&name, 1, &(br_source_options){.sample_rate = 4e9}, 1, &users, err));
    assert_int_equal(users.count, br_source_describe(usual)->users);
    br_user_sequence_close(&users);
    br_source_destroy(usual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_rate_drops_no_ray),
        cmocka_unit_test(each_shuffled_user_is_an_episode),
        cmocka_unit_test(users_in_order_share_their_drive_and_its_times),
        cmocka_unit_test(one_user_is_one_episode),
        cmocka_unit_test(a_drive_passes_through_the_users_of_its_source),
        cmocka_unit_test(doppler_shifts_predict_the_phase_of_each_path),
    };
    return run_tests_in(tests);
}
