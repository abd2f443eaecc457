/* Channels as other tools save them. make_array_fixtures.py says what the files hold. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/npy.h"
#include "tests/cli/program.h"

#define OUT test_scratch("out.npy")

/* The name may end in options. */
static const char *fixture(const char *name)
{
    char path[200];
    snprintf(path, sizeof path, "tests/cli/fixtures/matrices/%s", name);
    return test_source(path);
}

static program_run convert(const char *source)
{
    remove(OUT);
    return beamrig("channels", source, "-o", OUT);
}

static void every_layout_gives_the_same_channels(void **state)
{
    (void)state;
    static const char *const sources[][2] = {
        {"struct.mat", "data.H [6 users, 4 elements]"},
        {"struct.mat,var=data.H", "data.H [6 users, 4 elements]"},
        {"v73.mat", "data.H [6 users, 4 elements]"},
        {"cells.mat", "H [6 users, 1 rx, 4 elements]"},
        {"choice.mat,var=true", "true [6 users, 4 elements]"},
        {"plain.hdf5", "site/H [6 users, 4 elements]"},
        {"users_last.mat", "H [1 rx, 4 elements, 6 users]"},
        {"transposed.mat,axes=elements:users", "H [4 elements, 6 users]"},
        {"rx2.npy,axes=users:rx:tx,rx=1", "[6 users, 2 rx, 4 tx]"},
        {"cfr.npy", "[6 users, 1 rx, 1 bs, 4 elements, 1 time, 1 subcarriers]"},
        {"cir.npy,axes=users:rx:bs:elements:paths:time", "2 paths"},
        {"parts.npz,axes=users:elements:iq", "H [6 users, 4 elements, 2 iq]"},
    };
    for (size_t i = 0; i < BR_COUNT(sources); i++) {
        br_tensor channels;
        const program_run run = convert(fixture(sources[i][0]));
        assert_exit(run, 0);
        assert_contains(run.out, sources[i][1]);
        assert_ok(br_npy_read(OUT, &channels, err));
        assert_memory_equal(channels.shape, ((size_t[]){6, 4, 1}), 3 * sizeof(size_t));
        for (size_t u = 0; u < 6; u++)
            for (size_t e = 0; e < 4; e++)
                assert_true(br_tensor_at(&channels, 4 * u + e) ==
                            (u * (u + 1) / 2 % 2 ? -1 : 1) * ((double)u + 1 + I * (double)e));
        br_tensor_free(&channels);
    }
}

static void doubt_is_refused_with_the_option_that_settles_it(void **state)
{
    (void)state;
    static const char *const sources[][2] = {
        {"choice.mat", "var= must name one array among: true, estimate"},
        {"struct.mat,var=data", "is a struct; name one of: data.H"},
        {"transposed.mat", "axes=elements:users"},
        {"rx2.npy", "axes=users:rx:elements"},
        {"rx2.npy,axes=users:rx:elements", "rx=N"},
        {"cir.npy", ":paths:time"},
        {"cir.npy,step=1ms", ":paths:time"},
        {"parts.npz", "axes=users:elements:iq"},
        {"struct.mat,rx=1", "rx= has no axis"},
        {"unfinished.h5", "not all of it was written"},
        {"deepmimo/BS1_UE_0-2.mat", "name its folder"},
    };
    for (size_t i = 0; i < BR_COUNT(sources); i++)
        assert_refused(convert(fixture(sources[i][0])), sources[i][1]);
}

static program_run convert_array(br_tensor array)
{
    assert_ok(br_npy_write(test_scratch("in.npy"), &array, err));
    return convert(test_scratch("in.npy"));
}

static void users_are_not_taken_for_subcarriers_nor_faint_ones_for_blocked(void **state)
{
    (void)state;
    br_cd values[5 * 20];
    for (size_t i = 0; i < BR_COUNT(values); i++)
        values[i] = cexp(0.1 * I * (double)i);
    assert_exit(convert_array((br_tensor){BR_C128, 3, {1, 5, 20}, values}), 0);
    for (size_t i = 0; i < BR_COUNT(values); i++)
        values[i] = 1e-50 * cexp(I * (double)(i * i));
    assert_refused(convert_array((br_tensor){BR_C128, 3, {1, 5, 20}, values}),
                   "axes=rx:elements:users");
    assert_refused(convert_array((br_tensor){BR_C128, 2, {20, 5}, values}), "float32 cannot hold");
}

static void missing_scenes_are_named(void **state)
{
    (void)state;
    static const char *const files[][2] = {{"", "params.mat"},
                                           {"scene_0", "BS1_UE_0-2.mat"},
                                           {"scene_2", "BS1_UE_0-2.mat"},
                                           {"scene_3", NULL}};
    for (size_t i = 0; i < BR_COUNT(files); i++) {
        char name[100];
        size_t size;
        snprintf(name, sizeof name, "dynamic/%s", files[i][0]);
        assert_int_equal(mkdir(test_scratch(name), 0700), 0);
        if (!files[i][1])
            continue;
        snprintf(name, sizeof name, "deepmimo/%s", files[i][1]);
        const char *bytes = test_read(fixture(name), &size);
        snprintf(name, sizeof name, "dynamic/%s/%s", files[i][0], files[i][1]);
        test_write(name, bytes, size);
    }
    const program_run run = convert(test_scratch("dynamic,range=0:2"));
    assert_exit(run, 0);
    assert_contains(run.err, "of the scenes 0 to 2, only 2 are there");
    assert_contains(run.err, "scene_3 has no ray files");
}

static void every_job_minds_the_axes(void **state)
{
    (void)state;
    const char *doubtful = fixture("rx2.npy"), *advice = "axes=users:rx:elements";
    assert_contains(beamrig("eval", "--method", "ls", "--data", fixture("users_last.mat")).out,
                    "6 users");
    assert_refused(beamrig("eval", "--method", "ls", "--data", doubtful), advice);
    assert_refused(
        beamrig("train", "probenet", "--data", doubtful, "-o", test_scratch("m.safetensors")),
        advice);
    assert_refused(beamrig("run", "--method", "ls", "--data", doubtful, "-o", test_scratch("run")),
                   advice);
    assert_exit(beamrig("eval", "--method", "ls", "--data", doubtful, "--array", "2"), 0);
}

static void late_paths_are_not_called_absent(void **state)
{
    (void)state;
    const program_run run =
        beamrig("channels", fixture("deepmimo,fft=16"), "--json", "-o", test_scratch("late.npy"));
    assert_near(program_number(run, "blocked"), 0, 0);
    assert_near(program_number(run, "late_users"), 2, 0);
    assert_contains(run.err, "2 users lost all their paths to fft / bandwidth");
}

static void a_missing_last_part_is_noticed(void **state)
{
    (void)state;
    size_t size;
    assert_int_equal(mkdir(test_scratch("part"), 0700), 0);
    const char *bytes = test_read(fixture("deepmimo/params.mat"), &size);
    test_write("part/params.mat", bytes, size);
    bytes = test_read(fixture("deepmimo/BS1_UE_0-2.mat"), &size);
    test_write("part/BS1_UE_0-2.mat", bytes, size);
    assert_refused(convert(test_scratch("part")), "users 2 to 3 of base station 1 are missing");
    assert_exit(convert(test_scratch("part,range=0:2")), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_channels),
        cmocka_unit_test(doubt_is_refused_with_the_option_that_settles_it),
        cmocka_unit_test(users_are_not_taken_for_subcarriers_nor_faint_ones_for_blocked),
        cmocka_unit_test(missing_scenes_are_named),
        cmocka_unit_test(every_job_minds_the_axes),
        cmocka_unit_test(late_paths_are_not_called_absent),
        cmocka_unit_test(a_missing_last_part_is_noticed),
    };
    return run_tests_in(tests);
}
