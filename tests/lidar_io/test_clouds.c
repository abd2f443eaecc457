/* Clouds whose layout or coordinates could be misread. */
#include <stdio.h>

#include "base/rng.h"
#include "formats/npy.h"
#include "lidar_io/files/capture.h"
#include "tests/support/support.h"

enum { POINTS = 1680 }; /* so that the file's size fits every length of a point */

/* In random order, each with a reflectance and then ring numbers. */
static const char *write_floats(size_t fields)
{
    static float values[POINTS * 8];
    br_rng rng = br_rng_stream(1, "cloud");
    for (size_t i = 0; i < POINTS * fields; i++) {
        const float u = (float)br_rng_below(&rng, 1000) / 1000 + 0.0005f;
        const float field[] = {40 * u - 20, 40 * u - 20, 3 * u - 2, u, floorf(32 * u)};
        values[i] = field[br_min_size(i % fields, 4)];
    }
    return test_write("scan.bin", values, POINTS * fields * sizeof *values);
}

static void a_points_length_is_shown_by_its_values_or_stated(void **state)
{
    (void)state;
    for (size_t fields = 3; fields <= 8; fields++) {
        const char *path = write_floats(fields);
        br_captured_scan got;
        br_decoder_config config = {0};
        if (fields != 4) {
            assert_fails(br_capture_read_scan(path, &config, 0, &got, err), BR_INPUT, "--fields");
            config.sensor = "kitti";
            assert_fails(br_capture_read_scan(path, &config, 0, &got, err), BR_INPUT,
                         "do not fit 4 floats");
            config.fields = fields;
        }
        assert_ok(br_capture_read_scan(path, &config, 0, &got, err));
        assert_int_equal(got.scan.count, POINTS);
        assert_between(got.scan.points[POINTS - 1].z, -2, 1);
        br_tensor_free(&got.points);
    }
}

static void a_point_with_five_small_extras_is_not_two_points(void **state)
{
    (void)state;
    static float values[POINTS * 8];
    br_rng rng = br_rng_stream(2, "cloud");
    for (size_t i = 0; i < BR_COUNT(values); i++)
        values[i] = (float)br_rng_below(&rng, 1000) / (i % 8 < 3 ? 25.0f : 1000.0f);
    br_captured_scan got;
    assert_fails(br_capture_read_scan(test_write("scan.bin", values, sizeof values),
                                      &(br_decoder_config){0}, 0, &got, err),
                 BR_INPUT, "--fields");
}

static br_status read_array(size_t rows, size_t columns, double *values, br_captured_scan *got,
                            br_error *err)
{
    const char *path = test_scratch("cloud.npy");
    assert_int_equal(br_npy_write(path, &(br_tensor){BR_F64, 2, {rows, columns}, values}, err),
                     BR_OK);
    return br_capture_read_scan(path, &(br_decoder_config){0}, 0, got, err);
}

static void an_array_is_a_cloud(void **state)
{
    (void)state;
    double values[60] = {1, 2, 3, 9, NAN, 0, 0, 9, 4, 5, 6, 9};
    br_captured_scan got;
    assert_ok(read_array(3, 4, values, &got, err));
    assert_int_equal(got.scan.count, 2);
    assert_memory_equal(got.scan.points, ((float[]){1, 2, 3, 4, 5, 6}), 24);
    assert_int_equal(got.cloud.dropped, 1);
    assert_contains(got.cloud.unused, "the last 1 of 4");
    br_tensor_free(&got.points);
    assert_fails(read_array(3, 20, values, &got, err), BR_INPUT, "transpose");
}

static void map_coordinates_keep_their_millimetres(void **state)
{
    (void)state;
    double values[] = {500001.123, 5400002.234, 310.5, 500003.456, 5400004.567, 311};
    br_captured_scan got;
    assert_ok(read_array(2, 3, values, &got, err));
    for (size_t i = 0; i < 6; i++)
        assert_near(got.cloud.origin[i % 3] + ((float *)got.points.data)[i], values[i], 1e-4);
    br_tensor_free(&got.points);
    values[0] = values[1] = 0.1; /* no one origin serves both */
    assert_ok(read_array(2, 3, values, &got, err));
    assert_near(got.cloud.rounding, 0.067, 1e-3);
    br_tensor_free(&got.points);
}

static void a_file_that_contradicts_its_header_or_the_flag_is_refused(void **state)
{
    (void)state;
#define PLY                                                                                        \
    "ply\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
    const char *const cases[][3] = {
        {PLY "1 2 3\n4 5 6\n", NULL, "more data than"},
        {PLY "1 2 3 4\n", NULL, "line 7 has more values"},
        {"FIELDS x y z\nPOINTS 1\nDATA ascii\n1 2 3 4\n", NULL, "line 4 has more values"},
        {"FIELDS x y z\nPOINTS 1\nDATA binary\nAAAABBBBCCCCDDDDEEEEFFFF", NULL, "more data than"},
        {"1.0 2.0 3.0 0.5\n", "kitti", "is text"},
        {"LASF\1\2\3\4AAAABBBB", "kitti", "LAS or LAZ"},
        {PLY "1 2 3\n", "kitti", "is a ply cloud, not kitti"},
    };
    br_captured_scan got;
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_fails(br_capture_read_scan(test_write_text("bad", cases[i][0]),
                                          &(br_decoder_config){.sensor = cases[i][1]}, 0, &got,
                                          err),
                     BR_INPUT, cases[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_points_length_is_shown_by_its_values_or_stated),
        cmocka_unit_test(a_point_with_five_small_extras_is_not_two_points),
        cmocka_unit_test(an_array_is_a_cloud),
        cmocka_unit_test(map_coordinates_keep_their_millimetres),
        cmocka_unit_test(a_file_that_contradicts_its_header_or_the_flag_is_refused),
    };
    return run_tests_in(tests);
}
