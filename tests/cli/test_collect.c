#include "tests/cli/program.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/vector.h"
#include "channel/labelled/stored.h"
#include "channel/source.h"
#include "formats/npy.h"
#include "lidar_io/log/log.h"

#define RIG "--set", "tx_array.shape=8", "--set", "rx_array.shape=2", "--profile", "ideal", "--json"
#define INDEX_ONLY "--set", "twin.array.index_only=true", "--set", "twin.array.rows=12"
#define TWO_DRIVES "--data", "scene:street,steps=5,drives=3:5"

static br_labelled_set *read_set(const char *path)
{
    br_labelled_set *set = NULL;
    assert_ok(br_labelled_read(path, &set, err));
    return set;
}

static void assert_same_rows(const br_labelled_set *a, const br_labelled_set *b)
{
    br_named_tensor first[BR_LABELLED_ARRAYS], second[BR_LABELLED_ARRAYS];
    assert_int_equal(a->count, b->count);
    assert_int_equal(br_labelled_arrays(a, first), BR_LABELLED_ARRAYS);
    assert_int_equal(br_labelled_arrays(b, second), BR_LABELLED_ARRAYS);
    for (size_t i = 0; i < BR_LABELLED_ARRAYS; i++)
        assert_memory_equal(first[i].tensor.data, second[i].tensor.data,
                            br_tensor_bytes(&first[i].tensor));
}

/* With a line of sight, the best of 16 DFT beams points at the vehicle. */
static void a_sample_holds_its_users_sweep_pose_and_drive(void **state)
{
    (void)state;
    const char *scene = "scene:street,steps=10,drives=3:6";
    assert_exit(beamrig("collect", "--array", "8", "--tx-beams", "16", "--data", scene, "-o",
                        test_scratch("aimed")),
                0);
    br_labelled_set *set = read_set(test_scratch("aimed"));
    br_source *source = NULL;
    assert_ok(br_source_open(scene, NULL, &source, err));
    assert_int_equal(set->count, 30);
    assert_int_equal(set->coverage.beams[BR_TX], 16);
    size_t clear = 0, aimed = 0;
    for (size_t row = 0; row < set->count; row++) {
        const br_user *user = br_source_user(source, row);
        const double *at = set->position + 3 * row, *station = set->coverage.station;
        assert_int_equal(set->drive[row], 3 + row / 10);
        assert_near(set->time[row], user->time, 0);
        assert_near(at[1], user->position[1], 1e-5);
        assert_int_equal(set->best[row], br_argmax(set->gains + 16 * row, 16));
        const size_t cell = br_coverage_index(&set->coverage, 0, at[0]) * 200 +
                            br_coverage_index(&set->coverage, 1, at[1]);
        assert_int_equal(set->grid[4000 * row + cell], BR_MARK_VEHICLE);
        const double sine = (at[1] - station[1]) / hypot(at[0] - station[0], at[1] - station[1]);
        clear += set->los[row] == 1;
        aimed += set->los[row] == 1 && fabs(remainder(set->best[row] - 8 * sine, 16)) < 1.5;
    }
    assert_between(clear, 10, 30);
    assert_between(aimed, 0.9 * (double)clear, (double)clear);
    br_source_destroy(source);
    br_labelled_destroy(set);
}

static void frames_without_a_fresh_scan_are_counted_and_left_out(void **state)
{
    (void)state;
    const program_run run = beamrig("collect", RIG, TWO_DRIVES, "--set", "twin.lidar.outage=[0,3]",
                                    "-o", test_scratch("gap"));
    assert_exit(run, 0);
    assert_near(program_number(run, "added"), 7, 0);
    assert_near(program_number(run, "lidar.views.no_scan"), 3, 0);
    assert_contains(run.out, "3 of 10 frames had no usable LIDAR scan");
    assert_exit(beamrig("collect", RIG, TWO_DRIVES, "--set", "twin.lidar.outage=[0,10]", "-o",
                        test_scratch("blind")),
                1);
}

static void stored_beams_are_swept_by_their_numbers(void **state)
{
    (void)state;
    const program_run run =
        beamrig("collect", RIG, TWO_DRIVES, INDEX_ONLY, "-o", test_scratch("index"));
    assert_exit(run, 0);
    br_labelled_set *set = read_set(test_scratch("index"));
    assert_int_equal(set->count, 10);
    assert_int_equal(set->coverage.stored[BR_TX], 12);
    assert_int_equal(br_coverage_pairs(&set->coverage), 144);
    br_labelled_destroy(set);
    assert_refused(beamrig("collect", RIG, TWO_DRIVES, INDEX_ONLY, "--tx-beams", "13", "-o",
                           test_scratch("more")),
                   "cannot have a codebook of 13 beams");
}

static void a_set_is_only_added_to_when_asked_and_by_its_own_rig(void **state)
{
    (void)state;
    const char *folder = test_scratch("grown");
    assert_exit(beamrig("collect", RIG, TWO_DRIVES, "-o", folder), 0);
    assert_refused(beamrig("collect", RIG, TWO_DRIVES, "-o", folder), "--append");
    assert_refused(
        beamrig("collect", RIG, TWO_DRIVES, "--tx-beams", "16", "--append", "-o", folder),
        "another array or codebook");
    assert_refused(beamrig("collect", RIG, "--data", "scene:street,users=5,layout=1", "--append",
                           "-o", folder),
                   "another station or grid");
    const program_run more = beamrig("collect", RIG, "--data", "scene:street,steps=5,drives=9:10",
                                     "--append", "-o", folder);
    assert_near(program_number(more, "samples"), 15, 0);

    assert_exit(beamrig("export", folder, "-o", test_scratch("all.npz")), 0);
    br_labelled_set *set = read_set(folder), *exported = read_set(test_scratch("all.npz"));
    assert_int_equal(set->drive[14], 9);
    assert_same_rows(set, exported);
    br_labelled_destroy(set);
    br_labelled_destroy(exported);
    const program_run part =
        beamrig("export", test_scratch("grown,drives=4:5"), "--json", "-o", test_scratch("4.npz"));
    assert_near(program_number(part, "samples"), 5, 0);
}

static void a_killed_collection_reads_and_goes_on(void **state)
{
    (void)state;
    const char *folder = test_scratch("killed"), *labels = test_scratch("killed/best.npy");
    const program_run run = beamrig_start("collect", RIG, "--data", "scene:street", "-o", folder);
    struct stat file = {0};
    for (int poll = 0; poll < 12000 && file.st_size < BR_NPY_HEADER_BYTES + 20;
         poll++, br_sleep(0.005))
        stat(labels, &file);
    kill(run.pid, SIGSTOP);
    assert_refused(beamrig("collect", RIG, TWO_DRIVES, "--append", "-o", folder),
                   "another process");
    kill(run.pid, SIGKILL);
    program_wait(run);
    br_labelled_set *before = read_set(folder);
    assert_between(before->count, 4, 3999);

    /* As if the kill had come between two of a sample's files. */
    br_npy_appender *drives = NULL;
    assert_ok(br_npy_appender_resume(test_scratch("killed/drive.npy"),
                                     &(br_tensor){BR_I32, 1, {before->count}, NULL}, &drives,
                                     err) ||
              br_npy_append(drives, &(int32_t){777}, 1, err));
    br_npy_appender_destroy(drives);
    assert_exit(beamrig("collect", RIG, TWO_DRIVES, "--append", "-o", folder), 0);
    br_labelled_set *after = read_set(folder);
    assert_int_equal(after->count, before->count + 10);
    assert_int_equal(after->drive[before->count], 3);
    after->count = before->count;
    assert_same_rows(before, after);
    br_labelled_destroy(before);
    br_labelled_destroy(after);
}

static void a_version_1_set_opens_and_its_points_give_its_grids(void **state)
{
    (void)state;
    br_labelled_set *set = read_set(test_source("tests/cli/fixtures/collected-v1"));
    assert_int_equal(set->count, 4);
    assert_string_equal(set->origin, "twin");
    assert_int_equal(br_coverage_pairs(&set->coverage), 8);
    br_site site;
    br_log_reader *reader = NULL;
    assert_ok(br_log_reader_open(test_source("tests/cli/fixtures/collected-v1/scans-0"), &site,
                                 &reader, err));
    int8_t grid[8 * 40];
    assert_int_equal(br_site_cells(&site), sizeof grid);
    for (size_t row = 0; row < set->count; row++) {
        const br_view *view;
        assert_ok(br_log_read(reader, row, &site, grid, &view, err));
        assert_true(view->obstacle_count > 0);
        assert_memory_equal(grid, set->grid + row * sizeof grid, sizeof grid);
    }
    br_log_reader_destroy(reader);
    br_labelled_destroy(set);
    assert_exit(beamrig("train", "fusion", "--data", test_source("tests/cli/fixtures/collected-v1"),
                        "--set", "train.steps=2", "-o", test_scratch("old.safetensors")),
                0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_holds_its_users_sweep_pose_and_drive),
        cmocka_unit_test(frames_without_a_fresh_scan_are_counted_and_left_out),
        cmocka_unit_test(stored_beams_are_swept_by_their_numbers),
        cmocka_unit_test(a_set_is_only_added_to_when_asked_and_by_its_own_rig),
        cmocka_unit_test(a_killed_collection_reads_and_goes_on),
        cmocka_unit_test(a_version_1_set_opens_and_its_points_give_its_grids),
    };
    return run_tests_in(tests);
}
