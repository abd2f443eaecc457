/* Labelled samples from each of Raymobtime's layouts, from DeepSense, and from our own files. */
#include <string.h>

#include "channel/labelled/open.h"
#include "channel/labelled/stored.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "tests/channel/sources.h"

#define FIXTURE(name) test_source("tests/channel/fixtures/raymobtime/" name)

static br_labelled_set *open_set(const char *path, const char *options)
{
    br_labelled_set *set = NULL;
    assert_ok(br_labelled_open(source_name(path, options), NULL, NULL, &set, err));
    return set;
}

static void assert_set_refused(const char *path, const char *options, const char *message)
{
    br_labelled_set *set;
    assert_fails(br_labelled_open(source_name(path, options), NULL, NULL, &set, err), BR_INPUT,
                 message);
}

/* Destroys `set`. */
static void assert_like_packed(br_labelled_set *set, bool grids, bool gains)
{
    br_labelled_set *packed = open_set(FIXTURE("packed.npz"), "");
    assert_int_equal(set->count, 5);
    assert_memory_equal(set->best, packed->best, 5 * sizeof *set->best);
    assert_int_equal(set->grid != NULL, grids);
    assert_int_equal(set->gains != NULL, gains);
    for (size_t i = 0; i < 15; i++) /* the baseline files give a height only through the marker */
        assert_near(set->position[i], packed->position[i], i % 3 == 2 ? 0.5 : 0);
    if (set->grid) {
        assert_memory_equal(set->grid, packed->grid, 5 * 4000);
        assert_memory_equal(set->heights, packed->heights, 5 * 8000);
    }
    for (size_t i = 0; set->gains && i < 5 * 256; i++)
        assert_near(set->gains[i], packed->gains[i], 1e-8);
    br_labelled_destroy(packed);
    br_labelled_destroy(set);
}

static void every_layout_gives_the_same_samples(void **state)
{
    (void)state;
    const char *table = FIXTURE("coordinates.csv");
    assert_like_packed(open_set(FIXTURE("baseline"), ",part=train"), true, true);
    assert_like_packed(open_set(table, ",grids=episodes,rays=episodes"), true, true);
    assert_like_packed(
        open_set(table, ",grids=baseline/lidar_train.npz,beams=baseline/beams_output_train.npz"),
        true, true);
    assert_like_packed(open_set(table, ",beams=labels.csv,order=tx*8+rx"), false, false);

    br_labelled_set *set = open_set(table, ",grids=episodes,rays=episodes,drives=1:2,range=3:");
    assert_int_equal(set->count, 2);
    assert_memory_equal(set->los, ((int8_t[]){1, 0}), 2);
    assert_int_equal(set->grid[2 * 200 + 105], BR_MARK_STATION);
    assert_near(set->heading[0], br_radians(93), 1e-6);
    br_labelled_destroy(set);
}

static void the_class_order_is_never_guessed(void **state)
{
    (void)state;
    const char *table = FIXTURE("coordinates.csv");
    assert_set_refused(table, ",beams=labels.csv", "order=tx*8+rx");
    assert_set_refused(table, ",beams=labels.csv,order=tx*7+rx", "does not fit 256");
    assert_set_refused(table, ",beams=labels.csv,order=tx*8+tx", "not a class order");
    assert_set_refused(table, ",beams=labels.csv,order=tx*16+rx", "add pairs=N");
    br_labelled_set *larger = open_set(table, ",beams=labels.csv,order=tx*16+rx,pairs=1024");
    assert_int_equal(larger->coverage.beams[BR_TX], 64);
    br_labelled_destroy(larger);
    assert_set_refused(FIXTURE("baseline"), ",part=train,order=tx*8+rx", "matrix of 8 x 32");
    assert_like_packed(open_set(FIXTURE("baseline"), ",part=train,order=rx*32+tx"), true, true);
    br_labelled_set *one = open_set(table, ",beams=labels.csv,order=tx*8+rx");
    br_labelled_set *other = open_set(table, ",beams=labels.csv,order=rx*32+tx");
    for (size_t row = 0; row < 5; row++)
        assert_int_equal(other->best[row], one->best[row] % 32 * 8 + one->best[row] / 32);
    br_labelled_destroy(one);
    br_labelled_destroy(other);
}

static void markers_survive_a_cast_to_unsigned_bytes(void **state)
{
    (void)state;
    br_named_tensor arrays[] = {{.name = "POS"}, {.name = "Y"}, {.name = "LIDAR"}};
    for (size_t i = 0; i < BR_COUNT(arrays); i++)
        assert_ok(br_npz_read(FIXTURE("packed.npz"), arrays[i].name, &arrays[i].tensor, err));
    assert_int_equal(arrays[2].tensor.dtype, BR_I8);
    arrays[2].tensor.dtype = BR_U8;
    assert_ok(br_npz_write(test_scratch("unsigned.npz"), arrays, BR_COUNT(arrays), err));
    assert_like_packed(open_set(test_scratch("unsigned.npz"), ""), true, true);
    for (size_t i = 0; i < BR_COUNT(arrays); i++)
        br_tensor_free(&arrays[i].tensor);
}

/* Vehicles in sight on a circle, labelled rx*32+tx, on a grid whose geometry is not the street's.
 */
static const char *write_other_packing(bool with_grids)
{
    enum { N = 100, SIDE = 40 };
    static double positions[N][3];
    static uint8_t classes[N][256];
    static int8_t grids[N][SIDE][SIDE];
    for (size_t i = 0; i < N; i++) {
        const double bearing = 0.03 * (double)i;
        positions[i][0] = 746 + 30 * cos(bearing);
        positions[i][1] = 560 + 30 * sin(bearing);
        classes[i][4 * 32 + lround(32 - 16 * cos(bearing)) % 32] = 1;
        grids[i][lround((positions[i][0] - 706) / 2)][lround((positions[i][1] - 520) / 2)] = -2;
        grids[i][20][20] = -1;
    }
    const br_named_tensor arrays[] = {{"POS", {BR_F64, 2, {N, 3}, positions}},
                                      {"Y", {BR_U8, 2, {N, 256}, classes}},
                                      {"LIDAR", {BR_I8, 3, {N, SIDE, SIDE}, grids}}};
    assert_ok(br_npz_write(test_scratch("other.npz"), arrays, with_grids ? 3 : 2, err));
    return test_scratch("other.npz");
}

static void labels_that_contradict_the_layout_are_refused(void **state)
{
    (void)state;
    assert_set_refused(write_other_packing(false), "", "contradict");
}

static void another_site_is_read_from_its_markers(void **state)
{
    (void)state;
    br_labelled_set *set = open_set(write_other_packing(true), ",order=rx*32+tx");
    for (size_t axis = 0; axis < 2; axis++) {
        assert_near(set->coverage.cell[axis], 2, 0.05);
        assert_near(set->coverage.origin[axis], axis ? 520 : 706, 1.5);
        assert_near(set->coverage.station[axis], axis ? 560 : 746, 1);
    }
    assert_int_equal(set->best[0], 16 * 8 + 4);
    br_labelled_destroy(set);
}

static void incomplete_sources_say_what_is_missing(void **state)
{
    (void)state;
    const char *table = FIXTURE("coordinates.csv");
    assert_set_refused(FIXTURE("baseline"), "", "part=train");
    assert_set_refused(FIXTURE("baseline"), ",part=test", "coord_test.npz");
    assert_set_refused(table, "", "no beams");
    assert_set_refused(table, ",rays=baseline", "_e0.hdf5");
    assert_set_refused(table, ",rays=episodes,grids=baseline", "obstacles_e_0.npz");
    assert_set_refused(FIXTURE("packed.npz"), ",range=9:12", "of the 5");
    assert_set_refused(FIXTURE("packed.npz"), ",drives=0:1", "range=");
    assert_set_refused(FIXTURE("packed.npz"), ",rnage=0:1", "unknown option");
    assert_set_refused(FIXTURE("packed.npz"), ",station=1:2", "X:Y:Z");
    assert_set_refused(
        test_write_text(
            "e.csv",
            "Val,EpisodeID,SceneID,VehicleArrayID,VehicleName,x,y,z,LOS\nV,0,0,0,a,1,2,3,LOS=2\n"),
        "", "line 2");
}

static void rays_are_a_source_of_channels(void **state)
{
    (void)state;
    br_source *source = open_source(FIXTURE("episodes"), ",paths=1,rotate=90", false);
    assert_int_equal(br_source_describe(source)->users, 5);
    assert_int_equal(br_source_describe(source)->blocked, 1);
    assert_int_equal(br_source_user(source, 3)->sight, BR_SIGHT_CLEAR);
    br_tensor h = take_channels(source, (br_geometry){2, 1, 0.5}, 1);
    for (size_t i = 0; i < 10; i++) /* -100 to -90 dB, over the FFT's 512 */
        assert_between(br_db(512 * br_power(((br_cf *)h.data)[i])), -100, -90);
    br_tensor_free(&h);
    assert_source_refused(test_write_text("x_e0.hdf5", "text"), "", "not an HDF5 file");
}

static void a_set_survives_its_file_and_a_cut_folder(void **state)
{
    (void)state;
    br_labelled_set *set = open_set(FIXTURE("packed.npz"), "");
    const char *folder = test_scratch("collected");
    assert_ok(br_labelled_write(set, test_scratch("set.npz"), err));
    assert_like_packed(open_set(test_scratch("set.npz"), ""), true, true);
    assert_like_packed(open_set(test_source("tests/channel/fixtures/labelled-v1.npz"), ""), true,
                       true);

    br_named_tensor arrays[BR_LABELLED_ARRAYS];
    assert_ok(br_folder_create(folder, err) || br_labelled_describe_folder(set, folder, err));
    for (size_t i = 0, count = br_labelled_arrays(set, arrays); i < count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s.npy", folder, arrays[i].name);
        arrays[i].tensor.shape[0] -= !strcmp(arrays[i].name, "grid");
        assert_ok(br_npy_write(path, &arrays[i].tensor, err));
    }
    br_labelled_set *cut = open_set(folder, "");
    assert_int_equal(cut->count, 4);
    assert_string_equal(cut->origin, "simulation");
    br_labelled_destroy(cut);

    set->best[2] = 256;
    assert_ok(br_labelled_write(set, test_scratch("set.npz"), err));
    assert_set_refused(test_scratch("set.npz"), "", "sample 2 has the label 256");
    br_labelled_destroy(set);
}

static void deepsense_labels_come_from_the_powers(void **state)
{
    (void)state;
    test_write_text("p.txt", "0.01\r\n0.04\r\n0.09\r\nnan\r\n");
    test_write_text("station.txt", "60.0\n10.0\n");
    test_write_text("car.txt", "60.001\n10.001\n");
    const char *index = test_write_text(
        "scenario9.csv", "index,unit1_pwr_60ghz,unit1_loc,,unit2_loc,unit1_beam_index,seq_index\n"
                         "1,./p.txt,./station.txt,,./car.txt,2,7\n");
    br_labelled_set *set = open_set(index, "");
    assert_int_equal(set->best[0], 2);
    assert_int_equal(set->drive[0], 7);
    assert_near(set->gains[2], 0.3, 1e-6);
    assert_near(set->position[0], 55.7, 0.3);
    assert_near(set->position[1], 111.3, 0.3);
    br_labelled_destroy(set);
}

static void the_published_files_read(void **state)
{
    (void)state;
    br_labelled_set *set = open_set(test_data("raymobtime/CoordVehiclesRxPerScene_s009.csv"),
                                    ",beams=beam_test_label_s009.csv,order=tx*8+rx");
    size_t in_sight = 0;
    for (size_t row = 0; row < set->count; row++)
        in_sight += set->los[row] == 1;
    assert_int_equal(set->count, 9638);
    assert_int_equal(in_sight, 1473);
    br_labelled_destroy(set);

    assert_set_refused(test_data("deepsense"), "", "scenario=1");
    set = open_set(test_data("deepsense"), ",scenario=6");
    assert_int_equal(set->count, 915);
    assert_int_equal(set->coverage.beams[BR_TX], 64);
    assert_string_equal(set->origin, "hardware");
    br_labelled_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_samples),
        cmocka_unit_test(the_class_order_is_never_guessed),
        cmocka_unit_test(markers_survive_a_cast_to_unsigned_bytes),
        cmocka_unit_test(labels_that_contradict_the_layout_are_refused),
        cmocka_unit_test(another_site_is_read_from_its_markers),
        cmocka_unit_test(incomplete_sources_say_what_is_missing),
        cmocka_unit_test(rays_are_a_source_of_channels),
        cmocka_unit_test(a_set_survives_its_file_and_a_cut_folder),
        cmocka_unit_test(deepsense_labels_come_from_the_powers),
        cmocka_unit_test(the_published_files_read),
    };
    return run_tests_in(tests);
}
