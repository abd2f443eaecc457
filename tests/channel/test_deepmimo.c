#include <stdio.h>

#include "formats/file.h"
#include "formats/npy.h"
#include "tests/channel/sources.h"

static const char *const copies[] = {"deepmimo/v2/new_york", "deepmimo/v3/new_york",
                                     "deepmimo/v4/new_york"};

static br_tensor golden(const char *scene, const char *name)
{
    char path[256];
    br_tensor tensor;
    snprintf(path, sizeof path, "deepmimo/v3/%s/golden_bs1/%s.npy", scene, name);
    assert_ok(br_npy_read(test_data(path), &tensor, err));
    return tensor;
}

static void check_goldens(const char *folder, const char *scene)
{
    static const struct {
        const char *name, *options;
        br_channel_form form;
    } cases[] = {
        {"ula64_n512_k1", "", {{64, 1, 0.5}, 1, false}},
        {"ula64_n512_k16", "", {{64, 1, 0.5}, 16, false}},
        {"ula64_n16_k16", ",fft=16", {{64, 1, 0.5}, 16, false}},
        {"upa8x8_n512_k1", "", {{8, 8, 0.5}, 1, false}},
        {"upa8x8_n512_k16", "", {{8, 8, 0.5}, 16, false}},
        {"upa8x8_n16_k16", ",fft=16", {{8, 8, 0.5}, 16, false}},
    };
    br_tensor users = golden(scene, "users");
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        br_source *source = open_source(test_data(folder), cases[i].options, true);
        br_tensor expected = golden(scene, cases[i].name);
        const size_t size = 64 * cases[i].form.subcarriers;
        for (size_t row = 0; row < users.shape[0]; row++) {
            br_cf channel[64 * 16];
            const size_t user = (size_t)((int32_t *)users.data)[row];
            br_source_fill(source, &cases[i].form, user, 1, NULL, channel);
            assert_between(relative_error(channel, (br_cf *)expected.data + row * size, size), 0,
                           1e-4);
        }
        br_tensor_free(&expected);
        br_source_destroy(source);
    }
    br_tensor_free(&users);
}

static void channels_match_the_official_generator(void **state)
{
    (void)state;
    check_goldens("deepmimo/v3/oklahoma_28ghz", "oklahoma_28ghz");
    for (size_t i = 0; i < BR_COUNT(copies); i++)
        check_goldens(copies[i], "new_york");
}

static void every_layout_gives_the_same_users(void **state)
{
    (void)state;
    static const char *const selections[] = {"", ",rows=10:20", ",rows=10:,range=5:900,paths=9"};
    for (size_t s = 0; s < BR_COUNT(selections); s++) {
        br_source *v3 = open_source(test_data(copies[1]), selections[s], false);
        br_tensor expected =
            take_channels(open_source(test_data(copies[1]), selections[s], false), ULA64, 4);
        for (size_t i = 0; i < BR_COUNT(copies); i += 2) {
            br_source *other = open_source(test_data(copies[i]), selections[s], false);
            assert_int_equal(br_source_describe(other)->users, br_source_describe(v3)->users);
            assert_int_equal(br_source_describe(other)->blocked, br_source_describe(v3)->blocked);
            assert_near(br_source_describe(other)->carrier, 3.5e9, 0);
            for (size_t user = 0; user < expected.shape[0]; user++) {
                const br_user *a = br_source_user(other, user), *b = br_source_user(v3, user);
                assert_int_equal(a->index, b->index);
                assert_int_equal(a->sight, b->sight);
                for (size_t axis = 0; axis < 3; axis++)
                    assert_near(a->position[axis], b->position[axis], 1e-3);
            }
            assert_between(worst_user(take_channels(other, ULA64, 4), &expected), 0, 1e-4);
        }
        br_tensor_free(&expected);
        br_source_destroy(v3);
    }
}

static void rows_count_from_one_and_include_the_last(void **state)
{
    (void)state;
    br_source *source = open_source(test_data(copies[1]), ",rows=2:4", true);
    assert_int_equal(br_source_describe(source)->users, 3 * 117);
    assert_int_equal(br_source_user(source, 0)->index, 117);
    br_source_destroy(source);
    assert_source_refused(test_data(copies[1]), ",rows=0:4", "1:44");
    assert_source_refused(test_data(copies[2]), ",rows=40:45", "1:44");
}

static void stations_are_chosen_by_number(void **state)
{
    (void)state;
    const char *path = test_data("deepmimo/v3/oklahoma_28ghz");
    br_source *all = open_source(path, ",bs=all", false), *last = open_source(path, ",bs=3", false);
    const br_source_info *info = br_source_describe(all);
    assert_int_equal(info->users + info->blocked, 3 * 6150);
    const size_t start = info->users - br_source_describe(last)->users;
    assert_int_equal(br_source_user(all, start - 1)->station, 2);
    assert_int_equal(br_source_user(all, start)->station, 3);
    br_source_destroy(all);
    br_source_destroy(last);
    assert_source_refused(path, ",bs=4", "one of 1 2 3");
    assert_source_refused(path, ",sb=1", "unknown option 'sb'");
    assert_source_refused(path, ",range=7000:8000", "6150");
    assert_source_refused(path, ",fft=1,range=0:500", "within one symbol");
    assert_source_refused(test_data("deepmimo/o1_60_meta"), "", "no ray files");
}

static void pick_and_omit_split_the_users(void **state)
{
    (void)state;
    const char *path = test_data("deepmimo/v3/oklahoma_28ghz");
    br_source *whole = open_source(path, "", false);
    br_source *parts[] = {open_source(path, ",pick=1000", false),
                          open_source(path, ",omit=1000", false)};
    size_t next[2] = {0}, picked_early = 0;
    for (size_t user = 0, users = br_source_describe(whole)->users; user < users; user++) {
        const size_t index = br_source_user(whole, user)->index;
        const size_t part = next[0] == 1000 || br_source_user(parts[0], next[0])->index != index;
        assert_int_equal(br_source_user(parts[part], next[part]++)->index, index);
        picked_early += part == 0 && 2 * user < users;
    }
    assert_int_equal(next[1], br_source_describe(parts[1])->users);
    assert_between(picked_early, 430, 570);
    br_source_destroy(whole);
    br_source_destroy(parts[0]);
    br_source_destroy(parts[1]);
}

/* Copies a shared file into a scratch folder, up to `limit` bytes of it. */
static void copy_in(const char *folder, const char *name, const char *from, size_t limit)
{
    size_t size;
    const char *bytes = test_read(test_data(from), &size);
    char path[256];
    assert_ok(br_folder_create(test_scratch(folder), err));
    snprintf(path, sizeof path, "%s/%s", folder, name);
    test_write(path, bytes, br_min_size(size, limit));
}

static void v1_needs_no_arrivals_and_keeps_late_rays(void **state)
{
    (void)state;
    copy_in("v1", "O1.params.mat", "deepmimo/o1_60_meta/O1.params.mat", SIZE_MAX);
    copy_in("v1", "O1.3.CIR.mat", "deepmimo/v2/new_york/new_york.1.CIR.mat", SIZE_MAX);
    copy_in("v1", "O1.3.DoD.mat", "deepmimo/v2/new_york/new_york.1.DoD.mat", SIZE_MAX);
    br_source *source = open_source(test_scratch("v1"), ",bs=3,fft=1,rows=11:20", true);
    assert_string_equal(br_source_describe(source)->kind, "DeepMIMO v1");
    const br_link_shape both = {{ULA64, {4, 1, 0.5}}, BR_TX};
    assert_fails(br_source_check_link(source, &both, err), BR_INPUT, "arrival angles");
    br_tensor expected = take_channels(
        open_source(test_data(copies[1]), ",fft=1,bandwidth=1kHz,range=1810:3620", true), ULA64, 1);
    assert_between(worst_user(take_channels(source, ULA64, 1), &expected), 0, 1e-4);
    br_tensor_free(&expected);
}

static void v3_files_join_in_order_and_gaps_are_noticed(void **state)
{
    (void)state;
    const char *rays = "deepmimo/v3/new_york/BS1_UE_0-5148.mat", *folder = test_scratch("parts");
    copy_in("parts", "params.mat", "deepmimo/v3/new_york/params.mat", SIZE_MAX);
    copy_in("parts", "BS1_UE_0-5148.mat", rays, 400000);
    assert_source_refused(folder, "", "cut short");
    copy_in("parts", "BS1_UE_0-5148.mat", rays, SIZE_MAX);
    copy_in("parts", "BS1_UE_10296-15444.mat", rays, SIZE_MAX);
    assert_source_refused(folder, "", "users 5148 to 10295");
    copy_in("parts", "BS1_UE_5148-10296.mat", rays, SIZE_MAX);
    br_tensor expected = take_channels(open_source(folder, ",range=3000:9000", true), ULA64, 1);
    br_source *later = open_source(folder, ",range=8148:14148", true);
    assert_between(worst_user(take_channels(later, ULA64, 1), &expected), 0, 0);
    br_tensor_free(&expected);
}

static void each_scene_of_a_dynamic_v3_scenario_has_the_selected_rows(void **state)
{
    (void)state;
    const char *rays = "deepmimo/v3/new_york/BS1_UE_0-5148.mat", *folder = test_scratch("dynamic");
    copy_in("dynamic", "params.mat", "deepmimo/v3/new_york/params.mat", SIZE_MAX);
    assert_source_refused(folder, "", "no ray files");
    copy_in("dynamic/scene_0", "BS1_UE_0-5148.mat", rays, SIZE_MAX);
    copy_in("dynamic/scene_1", "BS1_UE_0-5148.mat", rays, SIZE_MAX);
    br_tensor one =
        take_channels(open_source(test_scratch("dynamic/scene_1"), ",rows=10:12", true), ULA64, 1);
    br_tensor both = take_channels(open_source(folder, ",rows=10:12", true), ULA64, 1);
    assert_int_equal(both.shape[0], 2 * one.shape[0]);
    assert_memory_equal((char *)both.data + br_tensor_bytes(&one), one.data, br_tensor_bytes(&one));
    br_tensor_free(&one);
    br_tensor_free(&both);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_match_the_official_generator),
        cmocka_unit_test(every_layout_gives_the_same_users),
        cmocka_unit_test(rows_count_from_one_and_include_the_last),
        cmocka_unit_test(stations_are_chosen_by_number),
        cmocka_unit_test(pick_and_omit_split_the_users),
        cmocka_unit_test(v1_needs_no_arrivals_and_keeps_late_rays),
        cmocka_unit_test(v3_files_join_in_order_and_gaps_are_noticed),
        cmocka_unit_test(each_scene_of_a_dynamic_v3_scenario_has_the_selected_rows),
    };
    return run_tests_in(tests);
}
