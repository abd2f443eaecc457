#include "base/vector.h"
#include "channel/episodes.h"
#include "channel/scenes/blockage.h"
#include "tests/channel/sources.h"

#define SIDE 16
#define PAIRS (SIDE * SIDE)
#define WAVELENGTH (BR_LIGHT_SPEED / 60e9)

static const br_link_shape lines = {{{SIDE, 1, 0.5}, {SIDE, 1, 0.5}}, BR_TX};

typedef struct {
    br_paths paths;
    br_cf gains[BR_MAX_PATHS * PAIRS];
} crowd_instant;

static br_source *open_crowd(const char *name, uint64_t seed)
{
    br_source *source;
    assert_ok(br_episodes_open(name, NULL, seed, &source, err));
    return source;
}

static br_episode episode_of(const br_source *source, size_t number)
{
    br_episode episode;
    assert_ok(br_episode_init(source, number, &lines, &episode, err));
    return episode;
}

static void sample(const br_episode *episode, double time_s, crowd_instant *out)
{
    out->paths = (br_paths){.elements = {SIDE, SIDE}, .gains = out->gains};
    assert_ok(episode->scenario.ops->paths_at(&episode->scenario, time_s, &out->paths, &(size_t){0},
                                              err));
}

static void a_crossing_has_the_depth_and_the_times_of_the_model(void **state)
{
    (void)state;
    double depth = 0, beyond[14] = {0}; /* s in which the fade exceeds so many dB */
    for (int i = -10000; i < 10000; i++) {
        float factor;
        br_knife_edges(&(float){2.5f}, &(float){4.5f}, &(float){1.2e-4f * (float)i}, 1, WAVELENGTH,
                       &factor);
        const double fade = -2 * br_db(factor);
        depth = fmax(depth, fade);
        for (size_t db = 1; db < BR_COUNT(beyond); db++)
            beyond[db] += fade > (double)db ? 1e-4 : 0;
    }
    assert_near(depth, 16.9, 0.05);
    assert_near(beyond[5], 0.340, 0.001);
    assert_near((beyond[3] - beyond[13]) / 2, 0.083, 0.001);
}

/* The gain of the best phase-only beams, by turns from the strongest column. */
static double best_gain(const br_cf *channel)
{
    br_cf tx[SIDE], rx[SIDE];
    double gain = 0;
    br_conjugate(tx, channel + br_strongest(channel, PAIRS) / SIDE * SIDE, SIDE);
    for (size_t turn = 0; turn < 8; turn++) {
        br_phase_only(tx, tx, SIDE);
        for (size_t r = 0; r < SIDE; r++)
            rx[r] = br_dot(channel + r * SIDE, tx, SIDE);
        br_cf weights[SIDE], seen[SIDE] = {0};
        br_phase_only(weights, rx, SIDE);
        gain = br_power(br_dot_conj(rx, weights, SIDE));
        for (size_t r = 0; r < SIDE; r++)
            br_add_scaled(seen, channel + r * SIDE, conjf(weights[r]), SIDE);
        br_conjugate(tx, seen, SIDE);
    }
    return gain;
}

static double outage_of_bound(const char *name, double snr_db)
{
    br_source *source = open_crowd(name, 1);
    const size_t episodes = 1000, samples = 20;
    size_t below = 0;
    for (size_t number = 0; number < episodes; number++) {
        const br_episode episode = episode_of(source, number);
        for (size_t i = 0; i < samples; i++) {
            br_cf channel[PAIRS];
            br_episode_channel(&episode, episode.usual_s * (double)i / (double)samples, channel);
            below += snr_db + br_db(best_gain(channel)) < 3;
        }
    }
    br_source_destroy(source);
    return (double)below / (double)(episodes * samples);
}

static void only_people_put_the_best_beams_in_outage(void **state)
{
    (void)state;
    assert_between(outage_of_bound("scene:crowd", -10), 0.14, 0.19);
    assert_near(outage_of_bound("scene:crowd,people=0", -5), 0, 0);
}

static void the_direct_ray_follows_the_pose_at_a_fixed_scale(void **state)
{
    (void)state;
    static crowd_instant now;
    br_source *source = open_crowd("scene:crowd,people=0", 2);
    const br_episode episode = episode_of(source, 5);
    for (size_t i = 0; i < 100; i++) {
        br_snapshot world;
        br_cf channel[PAIRS];
        sample(&episode, 0.37 * (double)i, &now);
        episode.scenario.ops->pose_at(&episode.scenario, 0.37 * (double)i, &world);
        const br_cd user = world.user.position[0] + I * world.user.position[1];
        assert_int_equal(now.paths.count, 8);
        assert_near(cabsf(now.gains[0]), 5 / cabs(user), 1e-5);
        assert_near(cargf(now.gains[1] / now.gains[0]), BR_PI * sin(carg(user)), 1e-4);
        assert_near(cabs(now.gains[SIDE] / now.gains[0] -
                         br_phasor(BR_PI * sin(carg(-user) - world.user.heading))),
                    0, 1e-4);
        br_episode_channel(&episode, 0.37 * (double)i, channel);
        for (size_t path = 0; path < now.paths.count; path++)
            br_add_scaled(channel, now.gains + path * PAIRS, -1, PAIRS);
        assert_near(br_energy(channel, PAIRS), 0, 1e-8);
    }
    br_source_destroy(source);
}

static void doppler_shifts_predict_the_phase_of_each_ray(void **state)
{
    (void)state;
    static crowd_instant before, after;
    br_source *source = open_crowd("scene:crowd", 3);
    for (size_t number = 0; number < 50; number++) {
        const br_episode episode = episode_of(source, number);
        sample(&episode, 3600, &before);
        sample(&episode, 3600.001, &after);
        for (size_t p = 0; p < before.paths.count; p++)
            assert_near(cargf(after.gains[p * PAIRS] / before.gains[p * PAIRS] *
                              br_phasor(-2 * BR_PI * before.paths.dopplers[p] * 1e-3)),
                        0, 2e-3);
    }
    br_source_destroy(source);
}

static br_cf first_entry(const char *name, uint64_t seed, size_t number)
{
    br_cf channel[PAIRS];
    br_source *source = open_crowd(name, seed);
    const br_episode episode = episode_of(source, number);
    br_episode_channel(&episode, 1, channel);
    br_source_destroy(source);
    return channel[0];
}

static void episodes_repeat_from_their_seed(void **state)
{
    (void)state;
    const br_cf entry = first_entry("scene:crowd", 7, 3);
    assert_true(entry == first_entry("scene:crowd,seed=7", 8, 3));
    assert_true(entry == first_entry("scene:crowd,drives=2:4", 7, 3));
    assert_true(entry != first_entry("scene:crowd", 8, 3));
    assert_true(entry != first_entry("scene:crowd", 7, 4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crossing_has_the_depth_and_the_times_of_the_model),
        cmocka_unit_test(only_people_put_the_best_beams_in_outage),
        cmocka_unit_test(the_direct_ray_follows_the_pose_at_a_fixed_scale),
        cmocka_unit_test(doppler_shifts_predict_the_phase_of_each_ray),
        cmocka_unit_test(episodes_repeat_from_their_seed),
    };
    return run_tests_in(tests);
}
