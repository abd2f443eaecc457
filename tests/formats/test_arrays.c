#include <stdio.h>
#include <string.h>

#include "base/rng.h"
#include "formats/arrays.h"
#include "formats/layout.h"
#include "formats/mat.h"
#include "formats/mat_stream.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/safetensors.h"
#include "tests/formats/samples.h"

static void every_layout_reads_alike(void **state)
{
    (void)state;
    static const struct {
        const char *file, *name;
        bool is_complex;
    } cases[] = {
        {"big_fortran.npy", NULL, true}, {"half.npy", NULL, false}, {"version3.npy", NULL, false},
        {"two.npz", "h", true},          {"two.npz", "x", false},   {"v5.mat", NULL, true},
        {"v5.mat", "x", false},          {"v7.mat", "h", true},     {"v73.mat", NULL, true},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        br_tensor tensor;
        assert_ok(br_array_read(fixture(cases[i].file), cases[i].name, &tensor, err));
        assert_sample(&tensor, cases[i].is_complex);
    }
    double snr = 0;
    assert_ok(br_mat_scalar(fixture("v5.mat"), "snr", &snr, err));
    assert_ok(br_mat_scalar(fixture("v5.mat"), "absent", &snr, err));
    assert_near(snr, 2.5, 0);
}

static void narrow_big_endian_numbers_stream_as_doubles(void **state)
{
    (void)state;
    /* A 1 x 2 matrix of class double, named "a" and stored as int16, in its packed form. */
    static const uint32_t words[] = {14, 48, 6, 8,       6,          0,       5,
                                     8,  1,  2, 0x10001, 0x61000000, 0x40003, 0x012CFFFE};
    char file[128 + sizeof words] = {[124] = 1, 0, 'M', 'I'};
    memset(file, ' ', 124);
    memcpy(file + 128, words, sizeof words);
    br_swap_bytes(file + 128, sizeof words, sizeof *words);
    const char *path = test_write("big_endian.mat", file, sizeof file);

    br_mat_stream *stream;
    br_mat_node node;
    double values[2];
    assert_ok(br_mat_stream_open(path, "a", &stream, &node, err));
    assert_ok(br_mat_stream_numbers(stream, values, 2, err));
    assert_memory_equal(values, ((double[]){300, -2}), sizeof values);
    assert_fails(br_mat_stream_numbers(stream, values, 1, err), BR_INPUT, "cut short");
    br_mat_stream_destroy(stream);

    br_tensor whole;
    assert_ok(br_mat_read(path, "a", &whole, err));
    assert_memory_equal(whole.data, values, sizeof values);
    br_tensor_free(&whole);
}

static void wrong_names_and_types_are_explained(void **state)
{
    (void)state;
    br_tensor tensor;
    assert_fails(br_array_read(fixture("two.npz"), "H", &tensor, err), BR_INPUT, "among: h, x");
    assert_fails(br_array_read(fixture("v5.mat"), "H", &tensor, err), BR_INPUT, "x, h, snr");
    assert_fails(br_array_read(fixture("v5.mat"), "note", &tensor, err), BR_INPUT, "not a plain");
    assert_fails(br_array_read_as(fixture("v7.mat"), NULL, BR_F32, &tensor, err), BR_INPUT,
                 "complex");
    assert_fails(br_npy_read(fixture("numpy2_object.npy"), &tensor, err), BR_INPUT, "objects");
    assert_fails(br_npy_read(fixture("v5.mat"), &tensor, err), BR_INPUT, "v5.mat: not a NumPy");
    assert_fails(br_mat_read(fixture("half.npy"), NULL, &tensor, err), BR_INPUT, "MATLAB");
}

static void what_is_written_reads_back(void **state)
{
    (void)state;
    br_named_tensor arrays[2] = {{.name = "h"}, {.name = "x"}};
    br_tensor tensor;
    for (size_t i = 0; i < 2; i++)
        assert_ok(br_npz_read(fixture("two.npz"), arrays[i].name, &arrays[i].tensor, err));
    json_t *metadata = json_pack("{s:s}", "kind", "sample");
    assert_ok(br_npy_write(test_scratch("a.npy"), &arrays[0].tensor, err));
    assert_ok(br_npz_write(test_scratch("a.npz"), arrays, 2, err));
    assert_ok(br_safetensors_write(test_scratch("a.st"), arrays, 2, metadata, err));
    json_decref(metadata);

    assert_ok(br_npy_read(test_scratch("a.npy"), &tensor, err));
    assert_sample(&tensor, true);
    for (size_t i = 0; i < 2; i++) {
        br_tensor_free(&arrays[i].tensor);
        assert_ok(br_npz_read(test_scratch("a.npz"), arrays[i].name, &tensor, err));
        assert_sample(&tensor, i == 0);

        br_safetensors file;
        assert_ok(
            br_safetensors_read(i ? fixture("two.safetensors") : test_scratch("a.st"), &file, err));
        assert_string_equal(br_json_string(file.metadata, "kind", ""), "sample");
        assert_sample(br_safetensors_find(&file, "x"), false);
        assert_sample(br_safetensors_find(&file, i ? "half" : "h"), i == 0);
        br_safetensors_free(&file);
    }
}

static void sizes_that_lie_are_refused(void **state)
{
    (void)state;
    char header[BR_NPY_HEADER_BYTES];
    br_tensor tensor = {BR_F64, 2, {(size_t)1 << 20, (size_t)1 << 20}, NULL};
    for (size_t i = 0; i < 2; i++, tensor.shape[0] <<= 43) {
        br_npy_format_header(&tensor, header);
        const char *path = test_write("huge.npy", header, sizeof header);
        assert_fails(br_npy_read(path, &(br_tensor){0}, err), BR_INPUT, "only 0 follow");
    }
    size_t size;
    char *bytes = test_read(fixture("two.npz"), &size);
    char *entry = memmem(bytes, size, "PK\1\2", 4);
    assert_non_null(entry);
    entry[27] = 0x70; /* the top byte of the first member's inflated size */
    assert_fails(br_npz_read(test_write("bomb.npz", bytes, size), "h", &tensor, err), BR_INPUT,
                 "past the limit");
    bytes = test_read(fixture("v5.mat"), &size);
    assert_fails(br_mat_read(test_write("cut.mat", bytes, 500), "h", &tensor, err), BR_INPUT,
                 "cut short");
    bytes[163] = 1; /* the top byte of the first variable's rows */
    assert_fails(br_mat_read(test_write("big.mat", bytes, size), "x", &tensor, err), BR_INPUT,
                 "past the limit");
}

static br_status read_array(const char *path, br_error *err)
{
    br_tensor tensor;
    const br_status status = br_array_read(path, "h", &tensor, err);
    br_tensor_free(&tensor);
    return status;
}

static br_status read_safetensors(const char *path, br_error *err)
{
    br_safetensors file;
    const br_status status = br_safetensors_read(path, &file, err);
    br_safetensors_free(&file);
    return status;
}

static br_status read_stream(const char *path, br_error *err)
{
    br_mat_stream *stream;
    br_mat_node node;
    double values[24];
    br_status status = br_mat_stream_open(path, "h", &stream, &node, err);
    if (!status)
        status = br_mat_stream_numbers(stream, values, BR_COUNT(values), err);
    br_mat_stream_destroy(stream);
    return status;
}

static void damaged_files_do_no_harm(void **state)
{
    (void)state;
    read_damaged_copies(fixture("big_fortran.npy"), "d.npy", read_array);
    read_damaged_copies(fixture("two.npz"), "d.npz", read_array);
    read_damaged_copies(fixture("v7.mat"), "d.mat", read_array);
    read_damaged_copies(fixture("two.safetensors"), "d.st", read_safetensors);
    read_damaged_copies(fixture("v5.mat"), "d.mat", read_stream);
    read_damaged_copies(fixture("v7.mat"), "d.mat", read_stream);
}

/* Damage that a format can show must not pass for other values. */
static void a_cut_or_checksummed_file_is_right_or_refused(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        bool has_checksum;
    } files[] = {
        {"big_fortran.npy", false}, {"v5.mat", false}, {"two.npz", true}, {"v7.mat", true}};
    for (size_t i = 0; i < BR_COUNT(files); i++) {
        size_t size;
        char *bytes = test_read(fixture(files[i].name), &size);
        for (size_t trial = 0; trial < size << files[i].has_checksum; trial++) {
            const char flip = (char)(trial < size ? 0 : 1 << trial % 8);
            br_tensor tensor;
            bytes[trial % size] ^= flip;
            remove(test_scratch(files[i].name));
            const char *path = test_write(files[i].name, bytes, br_min_size(trial, size));
            bytes[trial % size] ^= flip;
            if (!br_array_read(path, "h", &tensor, &(br_error){0}))
                assert_sample(&tensor, true);
        }
    }
}

/* Some files from MATLAB do. */
static void a_compressed_array_may_lack_its_checksum(void **state)
{
    (void)state;
    enum { START = 128 + 8, CHECKSUM = 4 };
    size_t size;
    char *bytes = test_read(fixture("v7.mat"), &size);
    for (size_t cut = CHECKSUM; cut <= 2 * CHECKSUM; cut += CHECKSUM) {
        const uint32_t length = (uint32_t)(size - START - cut);
        memcpy(bytes + START - sizeof length, &length, sizeof length);
        const char *path = test_write("open.mat", bytes, size - cut);
        br_tensor tensor;
        if (cut > CHECKSUM) { /* values are missing too */
            assert_fails(br_mat_read(path, "h", &tensor, err), BR_INPUT, "damaged");
        } else {
            assert_ok(br_mat_read(path, "h", &tensor, err));
            assert_sample(&tensor, true);
        }
    }
}

static void random_arrays_survive_each_format(void **state)
{
    (void)state;
    br_rng rng = br_rng_stream(1, "arrays");
    for (size_t trial = 0; trial < 22; trial++) {
        size_t shape[4];
        for (size_t axis = 0; axis < 4; axis++)
            shape[axis] = br_rng_below(&rng, 5);
        br_named_tensor array = {.name = "h"};
        assert_ok(
            br_tensor_create((br_dtype)(trial % BR_C128), trial % 5, shape, &array.tensor, err));
        const size_t size = br_tensor_bytes(&array.tensor);
        for (size_t i = 0; i < size; i++)
            ((uint8_t *)array.tensor.data)[i] = (uint8_t)br_rng_bits(&rng);
        br_tensor back[2] = {0};
        br_safetensors file = {0};
        assert_ok(br_npy_write(test_scratch("r.npy"), &array.tensor, err) ||
                  br_npz_write(test_scratch("r.npz"), &array, 1, err) ||
                  br_safetensors_write(test_scratch("r.st"), &array, 1, NULL, err) ||
                  br_npy_read(test_scratch("r.npy"), &back[0], err) ||
                  br_npz_read(test_scratch("r.npz"), "h", &back[1], err) ||
                  br_safetensors_read(test_scratch("r.st"), &file, err));
        for (size_t i = 0; i < 3; i++) {
            br_tensor *got = i < 2 ? &back[i] : br_safetensors_find(&file, "h");
            assert_true(got->dtype == array.tensor.dtype && got->rank == array.tensor.rank);
            assert_memory_equal(got->shape, shape, got->rank * sizeof *shape);
            assert_memory_equal(got->data, array.tensor.data, size);
            br_tensor_free(got);
        }
        br_safetensors_free(&file);
        br_tensor_free(&array.tensor);
    }
}

static void columns_of_any_width_become_rows(void **state)
{
    static const br_dtype types[] = {BR_U16, BR_F32, BR_F64, BR_C128};
    enum { ROWS = 37, MIDDLE = 3, LAST = 5, COUNT = ROWS * MIDDLE * LAST };
    (void)state;
    uint16_t stored[8 * COUNT];
    for (size_t i = 0; i < BR_COUNT(stored); i++)
        stored[i] = (uint16_t)i;
    for (size_t t = 0; t < BR_COUNT(types); t++) {
        const br_layout layout = {types[t], 3, {ROWS, MIDDLE, LAST}, .column_major = true};
        const size_t width = br_dtype_size(types[t]);
        br_tensor tensor;
        assert_ok(br_layout_decode(&layout, stored, COUNT * width, &tensor, err));
        for (size_t i = 0; i < COUNT; i++) {
            const size_t from =
                i / (MIDDLE * LAST) + ROWS * (i / LAST % MIDDLE + MIDDLE * (i % LAST));
            assert_memory_equal((char *)tensor.data + i * width, (char *)stored + from * width,
                                width);
        }
        br_tensor_free(&tensor);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_of_any_width_become_rows),
        cmocka_unit_test(every_layout_reads_alike),
        cmocka_unit_test(narrow_big_endian_numbers_stream_as_doubles),
        cmocka_unit_test(wrong_names_and_types_are_explained),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(sizes_that_lie_are_refused),
        cmocka_unit_test(damaged_files_do_no_harm),
        cmocka_unit_test(a_cut_or_checksummed_file_is_right_or_refused),
        cmocka_unit_test(a_compressed_array_may_lack_its_checksum),
        cmocka_unit_test(random_arrays_survive_each_format),
    };
    return run_tests_in(tests);
}
