/* DeepSense scenarios as they are published. */
#include <stdio.h>

#include "formats/npy.h"
#include "formats/npz.h"
#include "tests/cli/program.h"

enum { ROWS = 40, PLACES = 10, BEAMS = 4 };

static void write_column(const char *stem, size_t width, double *values)
{
    char name[64];
    snprintf(name, sizeof name, "scenario3_%s_1-40.npy", stem);
    assert_ok(
        br_npy_write(test_scratch(name), &(br_tensor){BR_F64, 2, {ROWS, width}, values}, err));
}

/* Four drives pass the same places, 11.1 m north of the station, or 22.3 m by the raw GPS. The
 * calibrated fixes of samples 3, 4 and 5 are lost. */
static void write_scenario(void)
{
    double powers[ROWS][BEAMS], station[ROWS][2], raw[ROWS][2], calibrated[ROWS][2], drive[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t beam = 0; beam < BEAMS; beam++)
            powers[row][beam] = (beam == row % PLACES / 3) + 1e-3 * (double)(row + 1);
        station[row][0] = 40;
        station[row][1] = 5;
        raw[row][0] = 40.0002;
        calibrated[row][0] = 40.0001;
        raw[row][1] = calibrated[row][1] = 5 + 1e-5 * (double)(row % PLACES);
        drive[row] = floor((double)row / PLACES);
    }
    calibrated[3][0] = calibrated[3][1] = 0;
    calibrated[4][0] = NAN;
    calibrated[5][1] = 0;
    write_column("unit1_pwr_60ghz", BEAMS, *powers);
    write_column("unit1_loc", 2, *station);
    write_column("unit2_loc", 2, *raw);
    write_column("unit2_loc_cal", 2, *calibrated);
    write_column("seq_index", 1, drive);
}

static const char *source(const char *options, char name[512])
{
    snprintf(name, 512, "%s,%s", test_scratch("."), options);
    return name;
}

static program_run check_export(const char *name, size_t rows, double north)
{
    const program_run run = beamrig("export", name, "-o", test_scratch("set.npz"));
    assert_exit(run, 0);
    br_tensor position;
    assert_ok(br_npz_read(test_scratch("set.npz"), "position", &position, err));
    assert_int_equal(position.shape[0], rows);
    for (size_t row = 0; row < rows; row++)
        assert_near(((double *)position.data)[3 * row + 1], north, 0.1);
    br_tensor_free(&position);
    remove(test_scratch("set.npz"));
    return run;
}

static void another_parts_calibrated_positions_are_not_taken(void **state)
{
    (void)state;
    write_scenario();
    char from[512], name[512];
    const char *moved = test_scratch("scenario3_unit2_loc_cal_41-79.npy");
    snprintf(from, sizeof from, "%s", test_scratch("scenario3_unit2_loc_cal_1-40.npy"));
    assert_int_equal(rename(from, moved), 0);
    snprintf(name, sizeof name, "%s", test_scratch("scenario3_unit1_pwr_60ghz_1-40.npy"));
    check_export(name, ROWS - 3, 11.1);
    test_write_text("scenario3_unit1_pwr_60ghz_41-79.npy", "");
    check_export(name, ROWS, 22.3);
    remove(test_scratch("scenario3_unit1_pwr_60ghz_41-79.npy"));
    remove(test_scratch("scenario3_unit2_loc_cal_41-79.npy"));
}

static void calibrated_positions_are_taken_and_lost_fixes_left_out(void **state)
{
    (void)state;
    write_scenario();
    char name[512];
    const program_run run = check_export(source("scenario=3", name), ROWS - 3, 11.1);
    assert_contains(run.err, "position=raw");
    assert_contains(run.err, "left out 3 of 40");
    check_export(source("position=raw", name), ROWS, 22.3);
    check_export(source("range=5:10", name), 4, 11.1); /* counted in the file's rows */
    assert_refused(beamrig("export", source("range=3:6", name), "-o", test_scratch("set.npz")),
                   "GPS fix");
}

static void unmeasured_beams_and_coarse_degrees_are_noted(void **state)
{
    (void)state;
    write_scenario();
    double powers[ROWS][BEAMS];
    float station[ROWS][2];
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t beam = 0; beam < BEAMS; beam++)
            powers[row][beam] = row < 2 && beam ? NAN : 1;
        station[row][0] = 40;
        station[row][1] = 5;
    }
    write_column("unit1_pwr_60ghz", BEAMS, *powers);
    assert_ok(br_npy_write(test_scratch("scenario3_unit1_loc_1-40.npy"),
                           &(br_tensor){BR_F32, 2, {ROWS, 2}, station}, err));
    char name[512];
    const program_run run = check_export(source("position=raw", name), ROWS, 22.3);
    assert_contains(run.err, "2 of 40 sweeps lack the power");
    assert_contains(run.err, "degrees as float32");
}

static void an_index_has_them_too_and_a_task_table_is_explained(void **state)
{
    (void)state;
    test_write_text("p", "0.1\n0.3\n");
    test_write_text("s", "40\n5\n");
    test_write_text("raw", "40.0002\n5\n");
    test_write_text("cal", "40.0001\n5\n");
    const char *index = test_write_text(
        "index.csv", "unit1_pwr_60ghz,unit1_loc,unit2_loc,unit2_loc_cal\np,s,raw,\np,s,raw,cal\n");
    assert_contains(check_export(index, 1, 11.1).err, "unused column: 'unit2_loc'");
    assert_refused(beamrig("export", test_write_text("task.csv", "index,unit1_beam\n1,5\n"), "-o",
                           test_scratch("set.npz")),
                   "DeepSense table has no column unit1_pwr_60ghz");
}

static void another_pass_of_one_place_is_another_sample(void **state)
{
    (void)state;
    write_scenario();
    char name[512], method[512];
    const char *model = test_scratch("model.safetensors");
    assert_exit(beamrig("train", "position", "--data", source("drives=1:3", name), "--steps", "5",
                        "-o", model),
                0);
    snprintf(method, sizeof method, "position=%s", model);
    const program_run run =
        beamrig("eval", "--data", source("drives=2:4", name), "--method", method, "--json");
    assert_near(program_number(run, "methods.position.trained_samples"), PLACES, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calibrated_positions_are_taken_and_lost_fixes_left_out),
        cmocka_unit_test(another_parts_calibrated_positions_are_not_taken),
        cmocka_unit_test(unmeasured_beams_and_coarse_degrees_are_noted),
        cmocka_unit_test(an_index_has_them_too_and_a_task_table_is_explained),
        cmocka_unit_test(another_pass_of_one_place_is_another_sample),
    };
    return run_tests_in(tests);
}
