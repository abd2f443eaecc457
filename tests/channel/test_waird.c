#include "base/vector.h"
#include "formats/npy.h"
#include "tests/channel/sources.h"

#define FIXTURE(name) test_source("tests/channel/fixtures/" name)
#define PANEL ((br_geometry){4, 2, 0.5})

static br_tensor load(const char *path)
{
    br_tensor tensor;
    assert_ok(br_npy_read(path, &tensor, err));
    return tensor;
}

static void rays_follow_the_datasets_own_equation(void **state)
{
    (void)state;
    br_tensor expected = load(FIXTURE("scenario_1_channels.npy"));
    br_source *source = open_source(FIXTURE("scenario_1"), ",bs=all,carrier=28GHz", true);
    assert_int_equal(br_source_describe(source)->blocked, 1);
    assert_between(worst_user(take_channels(source, PANEL, 4), &expected), 0, 1e-4);

    source = open_source(FIXTURE("scenario_1"), ",bs=1,maps=1:2,carrier=28e9", false);
    const br_tensor last = {BR_C64, 3, {1, 8, 4}, (br_cf *)expected.data + 5 * 32};
    assert_between(worst_user(take_channels(source, PANEL, 4), &last), 0, 1e-4);
    br_tensor_free(&expected);

    assert_source_refused(FIXTURE("scenario_1"), "", "H_60_0_G.npy: no such file");
    assert_source_refused(FIXTURE("scenario_1"), ",bs=2,carrier=28e9", "from 0");
    assert_source_refused(FIXTURE("scenario_1"), ",maps=2:,carrier=28e9", "selects none");
}

static void a_dense_map_has_positions(void **state)
{
    (void)state;
    br_tensor expected = load(FIXTURE("scenario_2_channels.npy"));
    br_source *source = open_source(FIXTURE("scenario_2/00032"), ",carrier=28e9", false);
    assert_near(br_source_user(source, 1)->position[0], 20.5, 0);
    assert_between(worst_user(take_channels(source, PANEL, 4), &expected), 0, 1e-4);
    br_tensor_free(&expected);
}

static void generated_arrays_and_images_give_the_channels(void **state)
{
    (void)state;
    br_tensor expected = load(FIXTURE("scenario_2_channels.npy"));
    br_source *source = open_source(FIXTURE("generated"), "", false);
    assert_between(worst_user(take_channels(source, PANEL, 4), &expected), 0, 1e-6);

    source = open_source(FIXTURE("generated/00032/array"), ",antennas=2", false);
    br_tensor half = take_channels(source, (br_geometry){4, 1, 0.5}, 4);
    assert_between(relative_error((br_cf *)half.data + 4, (br_cf *)expected.data + 8, 4), 0, 1e-6);
    br_tensor_free(&half);

    for (br_cf *h = expected.data; h < (br_cf *)expected.data + 64; h += 32) {
        float peak = 0;
        for (size_t i = 0; i < 32; i++)
            peak = fmaxf(peak, cabsf(h[i]));
        br_scale(h, h, 1 / peak, 32);
    }
    source = open_source(FIXTURE("generated/00032/image"), "", false);
    assert_between(worst_user(take_channels(source, PANEL, 4), &expected), 0, 0.01);
    br_tensor_free(&expected);
}

static void first_paths_point_at_their_users(void **state)
{
    (void)state;
    br_source *source = open_source(test_data("waird/00743"), "", false);
    const br_source_info *info = br_source_describe(source);
    assert_string_equal(info->kind, "WAIR-D, single-path");
    assert_int_equal(info->users, 10000);
    size_t clear = 0;
    for (size_t u = 0; u < info->users; u++) {
        const br_user *user = br_source_user(source, u);
        br_cf h[4];
        br_source_fill(source, &(br_channel_form){{2, 2, 0.25}, 1, true}, u, 1, NULL, h);
        assert_near(br_energy(h, 4), 4, 1e-4);
        if (user->sight != BR_SIGHT_CLEAR)
            continue;
        const double range = hypot(hypotf(user->position[0], user->position[1]), 4.5);
        assert_near(cargf(h[1] / h[0]) / (BR_PI / 2), user->position[1] / range, 1e-4);
        assert_near(cargf(h[2] / h[0]) / (BR_PI / 2), -4.5 / range, 1e-4);
        clear++;
    }
    assert_int_equal(clear, 7713);
    br_source_destroy(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rays_follow_the_datasets_own_equation),
        cmocka_unit_test(a_dense_map_has_positions),
        cmocka_unit_test(generated_arrays_and_images_give_the_channels),
        cmocka_unit_test(first_paths_point_at_their_users),
    };
    return run_tests_in(tests);
}
