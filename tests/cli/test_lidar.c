
#include "base/clock.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "tests/cli/program.h"
#include "transport/stream.h"

static void check_shape(const char *path, br_dtype dtype, size_t rows, size_t columns)
{
    br_tensor tensor;
    assert_ok(br_npy_read(path, &tensor, err));
    assert_int_equal(tensor.dtype, dtype);
    assert_int_equal(tensor.rank, 2);
    assert_int_equal(tensor.shape[0], rows);
    assert_int_equal(tensor.shape[1], columns);
    br_tensor_free(&tensor);
}

static void convert_writes_the_chosen_scan(void **state)
{
    (void)state;
    const char *out = test_scratch("scan.npy");
    program_run run = beamrig("lidar", "convert", test_data("lidar/ld06/ld06_2.bin"), "--scan", "1",
                              "-o", out, "--json");
    assert_exit(run, 0);
    assert_contains(run.err, "this scan lacks");
    assert_near(program_number(run, "packets.damaged"), 4, 0);
    check_shape(out, BR_F32, 583, 3);

    run = beamrig("lidar", "convert", test_data("lidar/velodyne/rlu_vlp16.pcap"), "--sensor",
                  "VLP-16", "-o", out);
    assert_contains(run.err, "no full turn");
    check_shape(out, BR_F32, 19579, 3);

    assert_exit(beamrig("lidar", "convert",
                        test_data("lidar/ouster/OS-0-32-U1_v2.2.0_1024x10.pcap"), "--echo", "2",
                        "--metadata", test_data("lidar/ouster/OS-0-32-U1_v2.2.0_1024x10.json"),
                        "-o", out),
                0);
    check_shape(out, BR_F32, 172, 3);
}

static void mistakes_are_refused_and_cost_no_file(void **state)
{
    (void)state;
    const char *text = "FIELDS x y z\nPOINTS 1\nDATA ascii\n1 2 3\n";
    const char *cloud = test_write_text("cloud.pcd", text), *picture = test_scratch("top.svg");
    assert_refused(beamrig("lidar", "convert", cloud, "-o", cloud), "replace the input");
    assert_refused(beamrig("lidar", "view", cloud, "-o", picture, "--grid", cloud),
                   "replace the input");
    assert_refused(beamrig("lidar", "view", cloud, "-o", picture, "--grid", test_scratch("g.pcd")),
                   ".npy");
    assert_string_equal(test_read(cloud, NULL), text);
    assert_refused(beamrig("lidar", "view", cloud, "-o", picture, "--sensor", "vlp64"),
                   "known are");
    assert_refused(beamrig("lidar", "view", cloud, "-o", picture, "--set", "lidar.offset=[0,1]"),
                   "takes 3 numbers");
    assert_refused(beamrig("lidar", "view", cloud, "-o", picture, "--set", "position.file=a.csv"),
                   "position.source");
    assert_refused(beamrig("lidar", "view", "-o", picture, "--sensor", "ld06"), "lidar.offset");
}

static void view_draws_a_file_or_the_twin(void **state)
{
    (void)state;
    const char *picture = test_scratch("top.svg"), *grid = test_scratch("grid.npy");
    const char *cloud =
        test_write_text("cloud.pcd", "FIELDS x y z\nPOINTS 3\nDATA ascii\n1 2 0\n1 1 -1\n2 1 0\n");
    program_run run = beamrig("lidar", "view", cloud, "--set", "lidar.offset=[0,0,1]", "--set",
                              "site.cells=[8,5]", "-o", picture, "--grid", grid, "--json");
    assert_near(program_number(run, "occupied_cells"), 2, 0);
    check_shape(grid, BR_I8, 8, 5);

    run = beamrig("lidar", "view", "--data", "scene:street,users=1", "--scan", "20", "-o", picture,
                  "--grid", grid, "--json");
    assert_between(program_number(run, "occupied_cells"), 100, 600);
    check_shape(grid, BR_I8, 20, 200);
    assert_contains(test_read(picture, NULL), "<svg");
}

static void view_reads_a_live_sensor(void **state)
{
    (void)state;
    const char *frames = test_read(test_data("lidar/ld06/ld06_1.bin"), NULL),
               *picture = test_scratch("live.svg");
    br_stream *sensor;
    char yaml[256];
    assert_ok(br_stream_open_pty(&sensor, err));
    snprintf(yaml, sizeof yaml,
             "lidar: {sensor: ld06, device: %s, offset: [0, 0, 1], max_age: 600}\n",
             br_stream_name(sensor));
    program_run run = beamrig_start("lidar", "view", "-c", test_write_text("cart.yaml", yaml), "-o",
                                    picture, "--json");
    const int64_t start = br_clock_ns();
    for (size_t i = 0; !br_is_file(picture) && br_seconds_since(start) < 60; i++, br_sleep(0.01))
        br_stream_write(sensor, frames + i % 87 * 470, 470, 0.1, &(br_error){0});
    run = program_wait(run);
    br_stream_close(sensor);
    assert_exit(run, 0);
    assert_contains(run.out, "hardware");
    assert_between(program_number(run, "obstacle_points"), 100, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convert_writes_the_chosen_scan),
        cmocka_unit_test(mistakes_are_refused_and_cost_no_file),
        cmocka_unit_test(view_draws_a_file_or_the_twin),
        cmocka_unit_test(view_reads_a_live_sensor),
    };
    return run_tests_in(tests);
}
