#include "experiments/rig/measured.h"

#include "base/vector.h"
#include "formats/csv_response.h"
#include "formats/file.h"
#include "formats/npz.h"

static br_status read_responses(const br_csv *csv, const char *index, br_cf *responses,
                                br_error *err)
{
    if (br_csv_columns(csv) > 1 || *br_csv_heading(csv, 0))
        return br_responses_read(csv, index, responses, err);
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        double phase;
        if (br_csv_number(csv, row, 0, &phase, err))
            return err->status;
        if (fabs(phase) > 4 * BR_PI)
            return br_fail(err, BR_INPUT,
                           "%s: a column with no heading holds radians, but line %zu has %g; head "
                           "it phase_deg or phase_rad",
                           br_csv_place(csv), br_csv_line(csv, row), phase);
        responses[row] = br_phasor(phase);
    }
    return BR_OK;
}

static br_status read_column(const char *path, const char *index, br_job *job, const br_cf **out,
                             size_t *count, br_error *err)
{
    br_csv *csv;
    if (br_csv_read(path, &csv, err))
        return err->status;
    *count = br_csv_rows(csv);
    br_cf *responses = BR_NEW(&job->arena, br_cf, *count);
    const bool failed =
        br_arena_check(&job->arena, err) || read_responses(csv, index, responses, err);
    if (!failed)
        br_csv_finish(csv, job->monitor);
    br_csv_destroy(csv);
    *out = responses;
    return failed ? err->status : BR_OK;
}

br_status br_measured_read_offsets(const char *path, size_t elements, br_job *job,
                                   br_lab_measured *measured, br_error *err)
{
    size_t count = 0;
    if (read_column(path, BR_CSV_ELEMENT "|index", job, &measured->offsets, &count, err))
        return err->status;
    if (count != elements)
        return br_fail(err, BR_INPUT, "%s: %zu offsets, but the array has %zu elements", path,
                       count, elements);
    return BR_OK;
}

br_status br_measured_read_curve(const char *path, br_job *job, br_lab_measured *measured,
                                 br_error *err)
{
    if (read_column(path, "state|code|index", job, &measured->curve, &measured->states, err))
        return err->status;
    if (measured->states < 2 || measured->states > BR_LAB_MAX_STATES)
        return br_fail(err, BR_INPUT, "%s: %zu states, but a shifter has 2 to %d", path,
                       measured->states, BR_LAB_MAX_STATES);
    return BR_OK;
}

/* Even parts are real and odd ones imaginary. */
static const char *part_names(size_t part, char names[80])
{
    const char *kind = part % 2 ? "im" : "re";
    snprintf(names, 80, "%s%zu|%s%02zu", kind, part / 2, kind, part / 2);
    return names;
}

/* `parts` gets each element's real and imaginary part. Elements count from 0 or 1. */
static br_status find_parts(const br_csv *csv, size_t elements, br_csv_field *parts, br_error *err)
{
    const unsigned linear = BR_UNIT_PLAIN | BR_UNIT_VOLTAGE;
    char names[80];
    br_csv_field other;
    if (br_csv_optional(csv, part_names(0, names), linear, &other, err))
        return err->status;
    const size_t first = other.found ? 0 : 2;
    for (size_t k = 0; k < 2 * elements; k++)
        if (br_csv_required(csv, part_names(first + k, names), linear, &parts[k], err))
            return err->status;
    if (br_csv_optional(csv, part_names(first + 2 * elements, names), linear, &other, err))
        return err->status;
    return other.found ? br_fail(err, BR_INPUT, "%s: has more than the array's %zu elements",
                                 br_csv_place(csv), elements)
                       : BR_OK;
}

/* Rows of several elevations or frequencies would pass for one cut. */
static br_status check_one_value(const br_csv *csv, const char *names, br_dimension dimension,
                                 br_error *err)
{
    br_csv_field field;
    double first = 0, value = 0;
    if (br_csv_optional(csv, names, dimension, &field, err))
        return err->status;
    for (size_t row = 0; field.found && row < br_csv_rows(csv); row++) {
        if (br_csv_value(csv, &field, row, row ? &value : &first, err))
            return err->status;
        if (row && value != first)
            return br_fail(err, BR_INPUT,
                           "%s: the column '%.60s' changes on line %zu; keep the rows of one value",
                           br_csv_place(csv), br_csv_heading(csv, field.column),
                           br_csv_line(csv, row));
    }
    return BR_OK;
}

static bool has_gap(const br_csv *csv, size_t row, const br_csv_field *parts, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (br_csv_is_gap(csv, &parts[k], row))
            return true;
    return false;
}

static br_status read_angles(const br_csv *csv, size_t elements, br_arena *arena,
                             br_lab_measured *measured, br_error *err)
{
    br_csv_field azimuth, *parts = BR_NEW(arena, br_csv_field, 2 * elements);
    if (br_arena_check(arena, err) ||
        br_csv_required(csv, "azimuth|pan", BR_UNIT_ANGLE, &azimuth, err) ||
        br_csv_check_degrees(csv, &azimuth, err) || find_parts(csv, elements, parts, err) ||
        check_one_value(csv, "elevation|tilt", BR_UNIT_ANGLE, err) ||
        check_one_value(csv, "frequency|freq", BR_UNIT_FREQUENCY, err))
        return err->status;
    double *azimuths = BR_NEW(arena, double, br_csv_rows(csv));
    br_cf *pattern = BR_NEW(arena, br_cf, br_csv_rows(csv) * elements);
    if (br_arena_check(arena, err))
        return err->status;
    measured->azimuths = azimuths;
    measured->elevations = NULL;
    measured->patterns = pattern;
    measured->angles = 0;
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        if (has_gap(csv, row, parts, 2 * elements))
            continue;
        double degrees = 0, re = 0, im = 0;
        if (br_csv_value(csv, &azimuth, row, &degrees, err))
            return err->status;
        azimuths[measured->angles++] = br_radians(degrees);
        for (size_t i = 0; i < elements; i++) {
            if (br_csv_value(csv, &parts[2 * i], row, &re, err) ||
                br_csv_value(csv, &parts[2 * i + 1], row, &im, err))
                return err->status;
            *pattern++ = br_complex((float)re, (float)im);
        }
    }
    return BR_OK;
}

enum { RESPONSES, AZIMUTHS, ELEVATIONS, RESULT_ARRAYS };

/* Angles that were not measured are NaN, and are left out. */
static br_status take_result(const br_tensor *arrays, size_t elements, br_arena *arena,
                             br_lab_measured *measured, br_error *err)
{
    const size_t angles = br_tensor_count(&arrays[AZIMUTHS]), *shape = arrays[RESPONSES].shape;
    if (arrays[RESPONSES].rank != 2 || shape[0] != angles ||
        br_tensor_count(&arrays[ELEVATIONS]) != angles)
        return br_fail(err, BR_INPUT, "its arrays differ in their number of angles");
    if (shape[1] != elements)
        return br_fail(err, BR_INPUT, "it has %zu elements, but the array has %zu", shape[1],
                       elements);
    double *azimuths = BR_NEW(arena, double, angles), *elevations = BR_NEW(arena, double, angles);
    br_cf *patterns = BR_NEW(arena, br_cf, angles * elements);
    if (br_arena_check(arena, err))
        return err->status;
    size_t kept = 0;
    for (size_t a = 0; a < angles; a++) {
        for (size_t i = 0; i < elements; i++)
            patterns[kept * elements + i] =
                (br_cf)br_tensor_at(&arrays[RESPONSES], a * elements + i);
        azimuths[kept] = br_radians(creal(br_tensor_at(&arrays[AZIMUTHS], a)));
        elevations[kept] = br_radians(creal(br_tensor_at(&arrays[ELEVATIONS], a)));
        if (isfinite(br_energy(patterns + kept * elements, elements) + azimuths[kept] +
                     elevations[kept]))
            kept++;
    }
    measured->patterns = patterns;
    measured->azimuths = azimuths;
    measured->elevations = elevations;
    measured->angles = kept;
    return kept ? BR_OK : br_fail(err, BR_INPUT, "none of its angles was measured");
}

static br_status read_result(const char *path, size_t elements, br_arena *arena,
                             br_lab_measured *measured, br_error *err)
{
    static const char *const names[RESULT_ARRAYS] = {"elements", "azimuth_deg", "elevation_deg"};
    br_tensor arrays[RESULT_ARRAYS] = {0};
    br_status status = BR_OK;
    if (br_npz_has(path, "gain_db") && !br_npz_has(path, names[RESPONSES]))
        return br_fail(err, BR_INPUT,
                       "%s: that array steered by stored beams, so its elements were not measured",
                       path);
    for (size_t i = 0; i < RESULT_ARRAYS && !status; i++)
        status = br_npz_read(path, names[i], &arrays[i], err);
    if (!status && take_result(arrays, elements, arena, measured, err))
        status = br_error_prefix(err, "%s", path);
    for (size_t i = 0; i < RESULT_ARRAYS; i++)
        br_tensor_free(&arrays[i]);
    return status;
}

br_status br_measured_read_patterns(const char *path, size_t elements, br_job *job,
                                    br_lab_measured *measured, br_error *err)
{
    if (br_is_folder(path))
        path = br_arena_printf(&job->arena, "%s/pattern.npz", path);
    if (br_arena_check(&job->arena, err))
        return err->status;
    if (br_has_suffix(path, ".npz"))
        return read_result(path, elements, &job->arena, measured, err);
    br_csv *csv;
    if (br_csv_read(path, &csv, err))
        return err->status;
    br_status status = read_angles(csv, elements, &job->arena, measured, err);
    if (!status && measured->angles == 0)
        status = br_fail(err, BR_INPUT, "%s: every row has a gap", path);
    if (!status && measured->angles < br_csv_rows(csv))
        br_note(job->monitor, "%s: %zu of %zu rows have gaps, and are left out", path,
                br_csv_rows(csv) - measured->angles, br_csv_rows(csv));
    if (!status)
        br_csv_finish(csv, job->monitor);
    br_csv_destroy(csv);
    return status;
}
