#include "formats/codebook_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "formats/arrays.h"
#include "formats/csv_response.h"
#include "formats/csv_weights.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "formats/npz.h"
#include "formats/sivers_book.h"
#include "formats/text.h"

#define LARGEST_TEXT (256 * BR_MIB)
#define LARGEST_RAM BR_MIB

/* Turns [elements][beams] into [beams][elements]. */
static br_status transpose(br_codebook *book, br_arena *arena, br_error *err)
{
    const br_codebook given = *book;
    if (br_codebook_allocate(given.elements, given.count, false, arena, book, err))
        return err->status;
    for (size_t i = 0; i < given.count * given.elements; i++)
        book->weights[i] = given.weights[i % given.count * given.elements + i / given.count];
    return BR_OK;
}

static bool is_symmetric(const br_codebook *book)
{
    const size_t n = book->elements;
    double difference = 0;
    for (size_t i = 0; i < n * n; i++)
        difference += br_power(book->weights[i] - book->weights[i % n * n + i / n]);
    return difference <= 1e-8 * br_energy(book->weights, n * n);
}

/* Takes a matrix that has no headings to say what it holds. */
static br_status orient(const br_codebook_request *request, bool from_matlab, br_arena *arena,
                        br_codebook *book, br_error *err)
{
    const size_t n = br_elements(request->geometry);
    bool real = true, large = false;
    for (size_t i = 0; i < book->count * book->elements; i++) {
        real &= cimagf(book->weights[i]) == 0;
        large |= fabsf(crealf(book->weights[i])) > 1.001f;
    }
    if (real && large)
        return br_fail(err, BR_INPUT,
                       "its numbers are real and pass 1, so they may be phases or codes; save "
                       "complex weights, or a CSV with headings such as phase0_deg or code0");
    if (request->axes != BR_BEAMS_BY_SHAPE)
        return request->axes == BR_BEAMS_IN_COLUMNS ? transpose(book, arena, err) : BR_OK;
    if (from_matlab && book->count == book->elements && !is_symmetric(book))
        return br_fail(err, BR_INPUT,
                       "it is square, so its beams may be the rows or the columns; add "
                       ",axes=beams:elements or ,axes=elements:beams to its name");
    return book->elements != n && book->count == n ? transpose(book, arena, err) : BR_OK;
}

static br_status take_matrix(const br_tensor *matrix, br_geometry geometry, br_arena *arena,
                             br_codebook *out, br_error *err)
{
    const size_t *shape = matrix->shape, size = br_tensor_count(matrix);
    const bool panels =
        matrix->rank == 3 && shape[1] == geometry.rows && shape[2] == geometry.columns;
    if (!size || (matrix->rank > 2 && !panels))
        return br_fail(err, BR_INPUT,
                       "its weights are not [beams, elements] or [beams, rows, columns]");
    const size_t count = matrix->rank > 1 ? shape[0] : 1;
    if (br_codebook_allocate(count, size / count, false, arena, out, err))
        return err->status;
    memcpy(out->weights, matrix->data, size * sizeof(br_cf));
    return BR_OK;
}

static br_status read_array(const char *path, const br_codebook_request *request, br_arena *arena,
                            br_codebook *out, br_error *err)
{
    br_stored_array stored = {0};
    const char *name = !request->name && br_npz_has(path, "weights") ? "weights" : request->name;
    if (br_stored_array_read(path, name, request->geometry.columns ? "var" : NULL, &stored, err))
        return err->status;
    const bool failed = br_tensor_convert(&stored.tensor, BR_C64, err) ||
                        take_matrix(&stored.tensor, request->geometry, arena, out, err) ||
                        orient(request, stored.from_matlab, arena, out, err);
    br_tensor_free(&stored.tensor);
    return failed ? br_error_prefix(err, "%s", path) : BR_OK;
}

/* A row for each beam, and a heading for each element. */
static br_status read_headed(const br_csv *csv, const char *path, br_arena *arena, br_codebook *out,
                             br_error *err)
{
    br_weight_columns columns;
    if (br_weight_columns_find(csv, path, arena, &columns, err))
        return err->status;
    const size_t n = columns.elements;
    size_t *places = BR_NEW(arena, size_t, br_csv_rows(csv));
    if (br_codebook_allocate(br_csv_rows(csv), n, columns.form == BR_WEIGHT_CODE, arena, out, err))
        return br_error_prefix(err, "%s", path);
    if (br_csv_places(csv, "beam|index", places, err))
        return err->status;
    for (size_t i = 0; i < out->count * n; i++) {
        const size_t row = i / n, to = places[row] * n + i % n;
        if (out->codes
                ? br_weight_columns_code(&columns, row, i % n, BR_CODE_OFF, &out->codes[to], err)
                : br_weight_columns_read(&columns, row, i % n, &out->weights[to], err))
            return err->status;
    }
    /* Beside phases, further columns for the elements would be their amplitudes. */
    for (size_t column = 0; out->weights && column < br_csv_columns(csv); column++)
        if (br_csv_is_unread(csv, column) && strpbrk(br_csv_heading(csv, column), "0123456789"))
            return br_fail(err, BR_INPUT,
                           "%s: \"%s\" would be left out; give weights with amplitudes as re0, im0 "
                           "and so on",
                           br_csv_place(csv), br_csv_heading(csv, column));
    return BR_OK;
}

/* The numbers in a column, counted from their least, which must be 0 or 1. */
static br_status read_numbering(const br_csv *csv, const char *names, size_t *numbers,
                                size_t *count, br_error *err)
{
    size_t column, least = SIZE_MAX, most = 0;
    if (br_csv_column(csv, names, &column, err))
        return err->status;
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        double value;
        if (br_csv_number(csv, row, column, &value, err))
            return err->status;
        if (value < 0 || value > (double)br_csv_rows(csv) || value != floor(value))
            return br_fail(err, BR_INPUT, "%s: \"%s\" must count from 0 or 1, and line %zu has %g",
                           br_csv_place(csv), br_csv_heading(csv, column), br_csv_line(csv, row),
                           value);
        numbers[row] = (size_t)value;
        least = br_min_size(least, numbers[row]);
        most = br_max_size(most, numbers[row]);
    }
    for (size_t row = 0; row < br_csv_rows(csv); row++)
        numbers[row] -= least > 0;
    *count = most + !least;
    return BR_OK;
}

/* A row for each element of each beam. */
static br_status read_listed(const br_csv *csv, const char *path, br_arena *arena, br_codebook *out,
                             br_error *err)
{
    const size_t rows = br_csv_rows(csv);
    size_t *beams = BR_NEW(arena, size_t, rows), *elements = BR_NEW(arena, size_t, rows);
    bool *seen = BR_NEW(arena, bool, rows);
    size_t count = 0, n = 0;
    br_response_columns columns;
    if (br_arena_check(arena, err) || read_numbering(csv, "beam", beams, &count, err) ||
        read_numbering(csv, BR_CSV_ELEMENT, elements, &n, err) ||
        br_response_find(csv, &columns, err))
        return err->status;
    if (!columns.phase.found || count * n != rows)
        return br_fail(err, BR_INPUT,
                       "%s needs a row with a phase for each of %zu elements in %zu beams", path, n,
                       count);
    if (br_codebook_allocate(count, n, false, arena, out, err))
        return br_error_prefix(err, "%s", path);
    for (size_t row = 0; row < rows; row++) {
        const size_t to = beams[row] * n + elements[row];
        if (seen[to])
            return br_fail(err, BR_INPUT, "%s:%zu: this beam has this element twice", path,
                           br_csv_line(csv, row));
        seen[to] = true;
        if (br_response_read(csv, &columns, row, &out->weights[to], err))
            return err->status;
    }
    return BR_OK;
}

/* True if the cells of the first row, or else the first column, count on from 0 or 1. */
static bool is_numbering(const br_csv *csv, bool row, size_t skipped)
{
    const size_t count = row ? br_csv_columns(csv) : br_csv_rows(csv);
    const size_t start = !strcmp(br_csv_text(csv, row ? 0 : skipped, row ? skipped : 0), "1");
    for (size_t i = skipped; i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", start + i - skipped);
        if (strcmp(br_csv_text(csv, row ? 0 : i, row ? i : 0), number) != 0)
            return false;
    }
    return count > skipped + 2;
}

/* A complex number in each cell. pandas and spreadsheets may number the rows and the columns. */
static br_status read_cells(const br_csv *csv, const char *path, const br_codebook_request *request,
                            br_arena *arena, br_codebook *out, br_error *err)
{
    const char *heading = br_csv_heading(csv, br_csv_columns(csv) - 1);
    if (*heading && !isalpha((unsigned char)*heading)) /* a damaged beam, and no header */
        return br_fail(err, BR_INPUT, "%s: '%.60s' is not a complex number", br_csv_place(csv),
                       heading);
    size_t numbering = SIZE_MAX;
    br_csv_find(csv, "beam|index", &numbering);
    const size_t top = is_numbering(csv, true, 0) || is_numbering(csv, true, 1);
    const size_t first = !numbering || (top && !*br_csv_text(csv, 0, 0)) ||
                         (*heading && !*br_csv_heading(csv, 0)) || is_numbering(csv, false, top);
    const size_t rows = br_csv_rows(csv) - top, n = br_csv_columns(csv) - first;
    if (br_codebook_allocate(rows, n, false, arena, out, err))
        return br_error_prefix(err, "%s", path);
    for (size_t i = 0; i < rows * n; i++)
        if (br_csv_complex(csv, top + i / n, first + i % n, &out->weights[i], err))
            return err->status;
    return orient(request, false, arena, out, err) ? br_error_prefix(err, "%s", path) : BR_OK;
}

static br_status read_table(const br_csv *csv, const char *path, const br_codebook_request *request,
                            br_arena *arena, br_codebook *out, br_error *err)
{
    if (!br_csv_rows(csv))
        return br_fail(err, BR_INPUT, "%s has no row of numbers between commas, semicolons or tabs",
                       path);
    if (br_is_sivers_table(csv))
        return br_sivers_read_table(csv, request, arena, out, err);
    if (br_csv_has_weights(csv))
        return read_headed(csv, path, arena, out, err);
    if (!br_csv_find(csv, BR_CSV_ELEMENT, &(size_t){0}))
        return read_cells(csv, path, request, arena, out, err);
    if (read_listed(csv, path, arena, out, err))
        return err->status;
    br_csv_finish(csv, request->monitor);
    return BR_OK;
}

static br_status read_text(const char *path, const br_codebook_request *request, br_arena *arena,
                           br_codebook *out, br_error *err)
{
    char *text = NULL;
    br_csv *csv = NULL;
    br_status status = br_text_read(path, LARGEST_TEXT, &text, err);
    if (!status && br_is_sivers_text(text))
        status = br_sivers_read_text(text, request, arena, out, err)
                     ? br_error_prefix(err, "%s", path)
                     : BR_OK;
    else if (!status && !(status = br_csv_read(path, &csv, err)))
        status = read_table(csv, path, request, arena, out, err);
    br_csv_destroy(csv);
    free(text);
    return status;
}

static br_status read_ram(const char *path, br_arena *arena, br_codebook *out, br_error *err)
{
    char *bytes;
    size_t size;
    if (br_file_read(path, LARGEST_RAM, &bytes, &size, err))
        return err->status;
    const br_status status = br_sivers_read_ram((const uint8_t *)bytes, size, arena, out, err);
    free(bytes);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}

static bool is_usable(const br_codebook *book, size_t beam)
{
    const size_t n = book->elements;
    if (book->weights)
        return isnormal(br_energy(book->weights + beam * n, n) * (float)n);
    for (size_t e = 0; e < n; e++)
        if (book->codes[beam * n + e] != BR_CODE_OFF)
            return true;
    return false;
}

br_status br_codebook_read(const char *path, const br_codebook_request *request, br_arena *arena,
                           br_codebook *out, br_error *err)
{
    const size_t elements = br_elements(request->geometry);
    const bool is_array =
        br_is_array_file(path) || br_has_suffix(path, ".h5") || br_has_suffix(path, ".hdf5");
    if (is_array                      ? read_array(path, request, arena, out, err)
        : br_has_suffix(path, ".bin") ? read_ram(path, arena, out, err)
                                      : read_text(path, request, arena, out, err))
        return err->status;
    if (!out->count)
        return br_fail(err, BR_INPUT, "%s holds no beam", path);
    if (elements && out->elements != elements)
        return br_fail(err, BR_INPUT, "%s holds %zu beams of %zu elements, but the array has %zu",
                       path, out->count, out->elements, elements);
    for (size_t beam = 0; beam < out->count; beam++)
        if (!is_usable(out, beam))
            return br_fail(err, BR_INPUT, "%s: the weights of beam %zu are zero or not finite",
                           path, beam);
    return BR_OK;
}

br_status br_codebook_write(const br_codebook *book, const char *path, br_error *err)
{
    if (book->weights)
        return br_npy_write(
            path, &(br_tensor){BR_C64, 2, {book->count, book->elements}, book->weights}, err);
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    for (size_t e = 0; e < book->elements; e++)
        fprintf(output.stream, "code%zu,", e);
    fputs("beam\n", output.stream);
    br_csv_writer csv = {.stream = output.stream};
    for (size_t beam = 0; beam < book->count; beam++) {
        br_csv_put_codes(&csv, book->codes + beam * book->elements, book->elements);
        br_csv_put_integer(&csv, (long long)beam);
        br_csv_end_row(&csv);
    }
    return br_output_commit(&output, err);
}
