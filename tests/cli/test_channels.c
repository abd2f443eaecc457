#include "base/vector.h"
#include "formats/csv.h"
#include "formats/npy.h"
#include "tests/cli/program.h"

static br_tensor load(const char *path)
{
    br_tensor tensor;
    assert_ok(br_npy_read(path, &tensor, err));
    return tensor;
}

static void the_command_matches_the_official_generator(void **state)
{
    (void)state;
    const char *output = test_scratch("h.npy");
    const program_run run =
        beamrig("channels", test_data("deepmimo/v3/oklahoma_28ghz"), "-o", output, "--array", "8x8",
                "--paths", "5", "--bandwidth", "50e6", "--fft", "512", "--subcarriers", "16",
                "--keep-blocked", "--json");
    assert_exit(run, 0);
    assert_near(program_number(run, "users"), 6150, 0);
    br_tensor ours = load(output);
    br_tensor users = load(test_data("deepmimo/v3/oklahoma_28ghz/golden_bs1/users.npy"));
    br_tensor golden = load(test_data("deepmimo/v3/oklahoma_28ghz/golden_bs1/upa8x8_n512_k16.npy"));
    const size_t size = 1024;
    for (size_t row = 0; row < users.shape[0]; row++) {
        br_cf *error = (br_cf *)ours.data + (size_t)((int32_t *)users.data)[row] * size;
        const br_cf *expected = (br_cf *)golden.data + row * size;
        br_add_scaled(error, expected, -1, size);
        assert_between(br_energy(error, size), 0, 1e-8 * br_energy(expected, size));
    }
    br_tensor_free(&ours);
    br_tensor_free(&users);
    br_tensor_free(&golden);
}

static void users_are_listed_and_threads_change_nothing(void **state)
{
    (void)state;
    const char *one = test_scratch("1.npy"), *two = test_scratch("2.npy");
    const char *table = test_scratch("users.csv");
    const program_run run = beamrig("channels", "scene:block,users=600", "-o", one, "--threads",
                                    "1", "--users-out", table, "--scaled", "--json");
    assert_exit(run, 0);
    assert_exit(
        beamrig("channels", "scene:block,users=600", "-o", two, "--threads", "3", "--scaled"), 0);
    br_tensor a = load(one), b = load(two);
    assert_memory_equal(a.data, b.data, br_tensor_bytes(&a));
    assert_near(br_energy(a.data, 64), 64, 1e-3);
    assert_near(a.shape[0], 600 - program_number(run, "blocked"), 0);
    br_csv *users;
    assert_ok(br_csv_read(table, &users, err));
    assert_int_equal(br_csv_rows(users), a.shape[0]);
    assert_int_equal(br_csv_columns(users), 9);
    br_csv_destroy(users);
    br_tensor_free(&a);
    br_tensor_free(&b);
}

static void bad_input_leaves_the_old_file(void **state)
{
    (void)state;
    const char *output = test_write_text("kept.npy", "old");
    assert_refused(beamrig("channels", "missing", "-o", output), "missing: No such file");
    assert_refused(beamrig("channels", "scene:street,user=5", "-o", output), "option 'user'");
    assert_refused(
        beamrig("channels", "scene:street,users=5", "-o", output, "--subcarriers", "600"),
        "1 to 512 subcarriers");
    assert_refused(beamrig("channels", output, "-o", output), "would replace the input");
    assert_string_equal(test_read(output, NULL), "old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_command_matches_the_official_generator),
        cmocka_unit_test(users_are_listed_and_threads_change_nothing),
        cmocka_unit_test(bad_input_leaves_the_old_file),
    };
    return run_tests_in(tests);
}
