/* DeepSense 6G's measured sweeps: an index table that names a text file for each value, or the same
 * columns as .npy files. Its LIDAR is at the station, and is not read. */
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "base/vector.h"
#include "channel/labelled/readers.h"
#include "formats/arrays.h"
#include "formats/csv_columns.h"
#include "formats/file.h"
#include "formats/text.h"

#define EARTH_RADIUS 6378137.0 /* m */
#define FURTHEST_M 1000        /* from the station; a fix beyond it is wrong */
#define MAX_BEAMS 1024

/* A scenario may have the vehicle's position both as its GPS gave it and calibrated. */
enum { POWERS, STATION, VEHICLE, SEQUENCE, COLUMNS, CALIBRATED = COLUMNS };
static const char *const stems[] = {"_unit1_pwr_60ghz", "_unit1_loc", "_unit2_loc", "_seq_index",
                                    "_unit2_loc_cal"};
static const char *const headings[] = {"unit1_pwr_60ghz|unit1_pwr_1|unit1_pwr",
                                       "unit1_loc|unit1_loc_1", "unit2_loc|unit2_loc_1",
                                       "seq_index", "unit2_loc_cal|unit2_loc_cal_1"};

/* Ends the options. `which` becomes VEHICLE or CALIBRATED. */
static br_status choose_position(br_labelled_reader *reader, bool has_calibrated, size_t *which,
                                 br_error *err)
{
    const char *stated = br_spec_text(&reader->spec, "position");
    if (br_spec_finish(&reader->spec, err))
        return err->status;
    const bool raw = stated && br_same_name(stated, "raw");
    if (stated && !raw && !br_same_name(stated, "calibrated"))
        return br_fail(err, BR_INPUT, "position=%s is neither raw nor calibrated", stated);
    if (stated && !raw && !has_calibrated)
        return br_fail(err, BR_INPUT, "it has no unit2_loc_cal, so leave out position=calibrated");
    *which = has_calibrated && !raw ? CALIBRATED : VEHICLE;
    if (has_calibrated && !stated)
        br_note(reader->monitor,
                "%s: the positions are the calibrated ones of unit2_loc_cal; position=raw takes "
                "unit2_loc",
                reader->spec.path);
    return BR_OK;
}

/* The name of the folder's file of powers: for one scenario, or else its only one. */
static const char *find_powers(br_labelled_reader *reader, const char *scenario, size_t *found)
{
    char **names, prefix[64];
    const char *name = NULL;
    size_t count;
    *found = 0;
    snprintf(prefix, sizeof prefix, "scenario%s%s", scenario ? scenario : "", scenario ? "_" : "");
    if (br_folder_list(reader->spec.path, &reader->arena, &names, &count, &(br_error){0}))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!strncmp(names[i], prefix, strlen(prefix)) && strstr(names[i], stems[POWERS]) &&
            br_has_suffix(names[i], ".npy")) {
            name = names[i];
            ++*found;
        }
    return name;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

bool br_is_deepsense(br_labelled_reader *reader)
{
    const char *path = reader->spec.path;
    size_t found;
    br_csv *csv;
    if (br_is_folder(path))
        return find_powers(reader, NULL, &found);
    if (!br_has_suffix(path, ".csv") || br_csv_read(path, &csv, &(br_error){0}))
        return strstr(base_name(path), stems[POWERS]);
    bool names_a_unit = false;
    for (size_t column = 0; column < br_csv_columns(csv); column++)
        names_a_unit |= br_csv_after_name(br_csv_heading(csv, column), "unit1") ||
                        br_csv_after_name(br_csv_heading(csv, column), "unit2");
    br_csv_destroy(csv);
    return names_a_unit;
}

/* The file of one column, beside that of the powers. That of calibrated positions may end otherwise
 * than theirs, but not as another part's do. */
static const char *column_file(br_labelled_reader *reader, const char *powers, size_t which)
{
    const char *name = base_name(powers), *stem = strstr(name, stems[POWERS]);
    char file[PATH_MAX], **names;
    size_t count = 0;
    const size_t start =
        (size_t)snprintf(file, sizeof file, "%.*s%s", (int)(stem - name), name, stems[which]);
    snprintf(file, sizeof file, "%.*s%s%s", (int)(stem - name), name, stems[which],
             stem + strlen(stems[POWERS]));
    const char *path = br_path_beside(reader, powers, file);
    if (which != CALIBRATED || br_is_file(path) ||
        br_folder_list(br_path_beside(reader, powers, "."), &reader->arena, &names, &count,
                       &(br_error){0}))
        return path;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(names[i], file, start) != 0 || !br_is_array_file(names[i]))
            continue;
        const char *its_powers = br_arena_printf(&reader->arena, "%.*s%s%s", (int)(stem - powers),
                                                 powers, stems[POWERS], names[i] + start);
        if (!br_is_file(its_powers))
            return br_path_beside(reader, powers, names[i]);
    }
    return path;
}

static br_status read_array(br_labelled_reader *reader, const char *path, bool degrees,
                            br_tensor *out, br_error *err)
{
    if (br_array_read(path, NULL, out, err))
        return err->status;
    if (degrees && out->dtype == BR_F32)
        br_note(reader->monitor,
                "%s holds its degrees as float32, which has rounded positions by up to 0.9 m; "
                "save them from the source as float64",
                path);
    return br_tensor_convert(out, BR_F64, err) ? br_error_prefix(err, "%s", path) : BR_OK;
}

static br_status read_arrays(br_labelled_reader *reader, br_tensor *columns, br_error *err)
{
    const char *powers = reader->spec.path;
    if (br_is_folder(powers)) {
        const char *scenario = br_spec_text(&reader->spec, "scenario");
        size_t found;
        const char *name = find_powers(reader, scenario, &found);
        if (!name)
            return br_fail(err, BR_INPUT, "it has no file scenario%s%s*.npy",
                           scenario ? scenario : "N", stems[POWERS]);
        if (found > 1)
            return br_fail(err, BR_INPUT, "it has %zu DeepSense files of powers; %s", found,
                           scenario ? "name one of them as the source"
                                    : "choose one, as in scenario=1");
        powers = br_arena_printf(&reader->arena, "%s/%s", powers, name);
    }
    size_t vehicle = VEHICLE;
    if (br_arena_check(&reader->arena, err) ||
        choose_position(reader, br_is_file(column_file(reader, powers, CALIBRATED)), &vehicle, err))
        return err->status;
    for (size_t i = 0; i < COLUMNS; i++)
        if (read_array(reader, column_file(reader, powers, i == VEHICLE ? vehicle : i),
                       i == STATION || i == VEHICLE, &columns[i], err))
            return err->status;
    return BR_OK;
}

static br_status read_numbers(const char *path, double values[MAX_BEAMS], size_t *count,
                              br_error *err)
{
    char *text, *end;
    if (br_text_read(path, BR_MIB, &text, err))
        return err->status;
    const char *next = text;
    for (*count = 0; *count < MAX_BEAMS; ++*count, next = end) {
        values[*count] = strtod(next, &end);
        if (end == next)
            break;
    }
    const bool clean = *count && !next[strspn(next, " \t\n")];
    free(text);
    return clean ? BR_OK
                 : br_fail(err, BR_INPUT, "%s is not a list of 1 to %d numbers", path, MAX_BEAMS);
}

static br_status read_cell(br_labelled_reader *reader, const br_csv *csv, const br_csv_field *field,
                           size_t which, size_t row, double *values, size_t *count, br_error *err)
{
    if (which == SEQUENCE)
        return br_csv_value(csv, field, row, values, err);
    if (which != POWERS && br_csv_is_gap(csv, field, row)) {
        *count = br_max_size(*count, 2);
        values[0] = values[1] = NAN;
        return BR_OK;
    }
    const char *name = br_csv_text(csv, row, field->column);
    if (read_numbers(br_path_beside(reader, reader->spec.path, name), values, count, err))
        return br_error_prefix(err, "line %zu, column %s", br_csv_line(csv, row),
                               br_csv_heading(csv, field->column));
    return BR_OK;
}

static br_status read_column(br_labelled_reader *reader, const br_csv *csv,
                             const br_csv_field *field, size_t which, br_tensor *out, br_error *err)
{
    size_t count = 1;
    double values[MAX_BEAMS] = {-1}; /* the drive of a table without sequence numbers */
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        if (br_progress(reader->monitor, "reading sweeps", row, br_csv_rows(csv), err) ||
            read_cell(reader, csv, field, which, row, values, &count, err) ||
            (!row && br_tensor_create(BR_F64, 2, (size_t[]){br_csv_rows(csv), count}, out, err)))
            return err->status;
        if (count != out->shape[1])
            return br_fail(err, BR_INPUT, "line %zu names a file of %zu numbers, not %zu",
                           br_csv_line(csv, row), count, out->shape[1]);
        memcpy((double *)out->data + row * count, values, count * sizeof *values);
    }
    return BR_OK;
}

static br_status read_columns(br_labelled_reader *reader, const br_csv *csv, br_tensor *columns,
                              br_error *err)
{
    br_csv_field fields[BR_COUNT(headings)];
    size_t vehicle = VEHICLE;
    for (size_t i = 0; i < BR_COUNT(headings); i++)
        if (br_csv_optional(csv, headings[i], BR_UNIT_PLAIN, &fields[i], err))
            return err->status;
    if (choose_position(reader, fields[CALIBRATED].found, &vehicle, err))
        return err->status;
    fields[VEHICLE] = fields[vehicle];
    for (size_t i = 0; i < SEQUENCE; i++)
        if (!fields[i].found)
            return br_fail(
                err, BR_INPUT,
                "this DeepSense table has no column %.*s. It needs unit1_pwr_60ghz, unit1_loc and "
                "unit2_loc, which name files, as the scenario's own index has them",
                (int)strcspn(headings[i], "|"), headings[i]);
    for (size_t i = 0; i < COLUMNS; i++)
        if (read_column(reader, csv, &fields[i], i, &columns[i], err))
            return err->status;
    br_csv_finish(csv, reader->monitor);
    return BR_OK;
}

static br_status read_index(br_labelled_reader *reader, br_tensor *columns, br_error *err)
{
    br_csv *csv;
    if (br_csv_read(reader->spec.path, &csv, err))
        return err->status;
    const br_status status = read_columns(reader, csv, columns, err);
    br_csv_destroy(csv);
    return status;
}

static br_status check_shapes(const br_labelled_reader *reader, const br_tensor *columns,
                              br_error *err)
{
    const size_t count = columns[POWERS].shape[0];
    if (columns[POWERS].rank != 2 || !br_tensor_count(&columns[POWERS]))
        return br_fail(err, BR_INPUT, "its powers are not [samples, beams], or there are none");
    for (size_t i = STATION; i <= VEHICLE; i++) {
        const br_tensor *places = &columns[i];
        if (places->rank != 2 || places->shape[0] != count || places->shape[1] < 2)
            return br_fail(err, BR_INPUT,
                           "%s is not a latitude and a longitude for each of the %zu sweeps: it "
                           "has %zu rows and %zu values",
                           stems[i] + 1, count, places->shape[0], br_tensor_count(places));
        if (places->shape[1] > 2)
            br_note(reader->monitor, "%s: %s has %zu unused columns after latitude and longitude",
                    reader->spec.path, stems[i] + 1, places->shape[1] - 2);
    }
    if (br_tensor_count(&columns[SEQUENCE]) != count)
        return br_fail(err, BR_INPUT, "seq_index has %zu values, for %zu sweeps",
                       br_tensor_count(&columns[SEQUENCE]), count);
    return BR_OK;
}

/* False, with the position left alone, if the station's or the vehicle's fix was lost. */
static bool locate(const double *station, const double *vehicle, double *position)
{
    const double east = EARTH_RADIUS * br_radians(remainder(vehicle[1] - station[1], 360)) *
                        cos(br_radians(station[0]));
    const double north = EARTH_RADIUS * br_radians(vehicle[0] - station[0]);
    if (!(hypot(east, north) <= FURTHEST_M) || fabs(vehicle[0]) > 90 ||
        (vehicle[0] == 0 && vehicle[1] == 0))
        return false;
    position[0] = east;
    position[1] = north;
    return true;
}

static void note_unmeasured(const br_labelled_reader *reader, const br_tensor *powers)
{
    const size_t beams = powers->shape[1];
    size_t samples = 0;
    for (size_t row = 0; row < powers->shape[0]; row++) {
        bool missing = false;
        for (size_t i = row * beams; i < (row + 1) * beams; i++)
            missing |= isnan(((const double *)powers->data)[i]);
        samples += missing;
    }
    if (samples)
        br_note(reader->monitor,
                "%s: %zu of %zu sweeps lack the power of some beams, which counts as 0",
                reader->spec.path, samples, powers->shape[0]);
}

/* x is east of the station and y north. Labels come from the powers, never from the index's own
 * beam numbers, which some copies mirror. A power that was not measured counts as none. */
static br_status assemble(br_labelled_reader *reader, const br_tensor *columns, br_error *err)
{
    const size_t count = columns[POWERS].shape[0], beams = columns[POWERS].shape[1];
    if (check_shapes(reader, columns, err))
        return err->status;
    note_unmeasured(reader, &columns[POWERS]);
    reader->lost_fix = BR_NEW(&reader->arena, bool, count);
    if (br_arena_check(&reader->arena, err) ||
        br_labelled_create(&(br_coverage){.beams = {beams, 1}}, count, true, "hardware",
                           &reader->set, err))
        return err->status;
    br_labelled_set *set = reader->set;
    const double *powers = columns[POWERS].data, *sequence = columns[SEQUENCE].data;
    for (size_t row = 0; row < count; row++) {
        reader->lost_fix[row] =
            !locate((const double *)columns[STATION].data + columns[STATION].shape[1] * row,
                    (const double *)columns[VEHICLE].data + columns[VEHICLE].shape[1] * row,
                    set->position + 3 * row);
        set->drive[row] =
            isnan(sequence[row]) ? -1 : (int32_t)br_clamp(sequence[row], -1, INT32_MAX);
        for (size_t i = row * beams; i < (row + 1) * beams; i++)
            set->gains[i] =
                isnan(powers[i]) ? 0 : (float)copysign(sqrt(fabs(powers[i])), powers[i]);
        set->best[row] = (int32_t)br_argmax(set->gains + row * beams, beams);
    }
    return BR_OK;
}

br_status br_read_deepsense(br_labelled_reader *reader, br_error *err)
{
    br_tensor columns[COLUMNS] = {0};
    const bool indexed =
        !br_is_folder(reader->spec.path) && br_has_suffix(reader->spec.path, ".csv");
    const bool failed = (indexed ? read_index : read_arrays)(reader, columns, err) ||
                        assemble(reader, columns, err);
    for (size_t i = 0; i < COLUMNS; i++)
        br_tensor_free(&columns[i]);
    return failed ? err->status : BR_OK;
}
