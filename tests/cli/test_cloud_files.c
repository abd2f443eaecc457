/* What `lidar convert` says of clouds that are not all that they seem. */
#include <stdio.h>
#include <string.h>

#include "formats/npy.h"
#include "tests/cli/program.h"

static program_run convert(const char *path)
{
    remove(test_scratch("out.npy"));
    return beamrig("lidar", "convert", path, "-o", test_scratch("out.npy"));
}

static program_run convert_array(br_dtype dtype, void *two_points)
{
    assert_ok(
        br_npy_write(test_scratch("in.npy"), &(br_tensor){dtype, 2, {2, 3}, two_points}, err));
    return convert(test_scratch("in.npy"));
}

static void coordinates_that_no_offset_can_save_are_noted(void **state)
{
    (void)state;
    assert_string_equal(convert_array(BR_F32, (float[]){1, 2, 3, 40, 5, 6}).err, "");
    assert_contains(convert_array(BR_F32, (float[]){5e5f, 5e6f, 0, 500030, 5e6f, 0}).err,
                    "steps of 0.5");
    assert_contains(convert_array(BR_F64, (double[]){120, 50, 0, 120.0005, 50, 9}).err,
                    "in metres");
}

static void a_grid_or_several_arrays_are_no_cloud(void **state)
{
    (void)state;
    assert_refused(convert_array(BR_I8, (int8_t[6]){1}), "as a grid");
    assert_exit(convert_array(BR_F32, (float[6]){1}), 0);
    size_t size;
    char twice[1000];
    const char *once = test_read(test_scratch("in.npy"), &size);
    memcpy(twice, once, size);
    memcpy(twice + size, once, size);
    assert_refused(convert(test_write("twice.npy", twice, 2 * size)), "several arrays");
}

static void an_open_last_line_and_a_viewpoint_are_noted(void **state)
{
    (void)state;
#define PCD(x) "FIELDS x y z\nVIEWPOINT " #x " 0 0 1 0 0 0\nPOINTS 1\nDATA ascii\n1 2 3.2"
    assert_string_equal(convert(test_write_text("a.pcd", PCD(0) "5\n")).err, "");
    assert_contains(convert(test_write_text("a.pcd", PCD(0))).err, "may be cut short");
    assert_contains(convert(test_write_text("a.pcd", PCD(5) "\n")).err, "VIEWPOINT");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coordinates_that_no_offset_can_save_are_noted),
        cmocka_unit_test(a_grid_or_several_arrays_are_no_cloud),
        cmocka_unit_test(an_open_last_line_and_a_viewpoint_are_noted),
    };
    return run_tests_in(tests);
}
