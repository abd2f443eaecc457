#include "experiments/rig/measured.h"

#include <string.h>

#include "formats/csv.h"

static br_status read_responses(const br_csv *csv, br_cf *responses, br_error *err)
{
    const bool radians = br_csv_columns(csv) == 1 && !*br_csv_heading(csv, 0);
    size_t phase_column = 0, gain_column;
    const bool has_gain = br_csv_find(csv, "gain_db|s21_db", &gain_column);
    if (!radians && br_csv_column(csv, "phase_deg|s21_deg", &phase_column, err))
        return err->status;
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        double phase, gain_db = 0;
        if (br_csv_number(csv, row, phase_column, &phase, err) ||
            (has_gain && br_csv_number(csv, row, gain_column, &gain_db, err)))
            return err->status;
        responses[row] =
            (float)br_db_to_amplitude(gain_db) * br_phasor(radians ? phase : br_radians(phase));
    }
    return BR_OK;
}

static br_status read_column(const char *path, br_arena *arena, const br_cf **out, size_t *count,
                             br_error *err)
{
    br_csv *csv;
    if (br_csv_read(path, &csv, err))
        return err->status;
    *count = br_csv_rows(csv);
    br_cf *responses = BR_NEW(arena, br_cf, *count);
    const bool failed = br_arena_check(arena, err) || read_responses(csv, responses, err);
    br_csv_destroy(csv);
    *out = responses;
    return failed ? err->status : BR_OK;
}

br_status br_measured_read_offsets(const char *path, size_t elements, br_arena *arena,
                                   br_lab_measured *measured, br_error *err)
{
    size_t count = 0;
    if (read_column(path, arena, &measured->offsets, &count, err))
        return err->status;
    if (count != elements)
        return br_fail(err, BR_INPUT, "%s: %zu offsets, but the array has %zu elements", path,
                       count, elements);
    return BR_OK;
}

br_status br_measured_read_curve(const char *path, br_arena *arena, br_lab_measured *measured,
                                 br_error *err)
{
    if (read_column(path, arena, &measured->curve, &measured->states, err))
        return err->status;
    if (measured->states < 2 || measured->states > BR_LAB_MAX_STATES)
        return br_fail(err, BR_INPUT, "%s: %zu states, but a shifter has 2 to %d", path,
                       measured->states, BR_LAB_MAX_STATES);
    return BR_OK;
}

/* `columns` gets those of the azimuth, then of each element's real and imaginary part. */
static br_status find_columns(const char *path, const br_csv *csv, size_t elements, size_t *columns,
                              br_error *err)
{
    if (br_csv_column(csv, "azimuth_deg|azimuth|pan", &columns[0], err))
        return err->status;
    for (size_t k = 0; k <= 2 * elements; k++) {
        const char *part = k % 2 ? "im" : "re";
        char names[80];
        snprintf(names, sizeof names, "%s%zu|%s%02zu", part, k / 2, part, k / 2);
        if (k < 2 * elements && br_csv_column(csv, names, &columns[k + 1], err))
            return err->status;
        if (k == 2 * elements && br_csv_find(csv, names, &(size_t){0}))
            return br_fail(err, BR_INPUT, "%s: has more than the array's %zu elements", path,
                           elements);
    }
    return BR_OK;
}

static bool has_gap(const br_csv *csv, size_t row, const size_t *columns, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        const char *text = br_csv_text(csv, row, columns[k]);
        if (!*text || !strcasecmp(text, "nan"))
            return true;
    }
    return false;
}

static br_status read_angles(const char *path, const br_csv *csv, size_t elements, br_arena *arena,
                             br_lab_measured *measured, br_error *err)
{
    size_t *columns = BR_NEW(arena, size_t, 2 * elements + 1);
    if (br_arena_check(arena, err) || find_columns(path, csv, elements, columns, err))
        return err->status;
    double *azimuths = BR_NEW(arena, double, br_csv_rows(csv));
    br_cf *pattern = BR_NEW(arena, br_cf, br_csv_rows(csv) * elements);
    if (br_arena_check(arena, err))
        return err->status;
    measured->azimuths = azimuths;
    measured->patterns = pattern;
    measured->angles = 0;
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        if (has_gap(csv, row, columns + 1, 2 * elements))
            continue;
        double degrees, re, im;
        if (br_csv_number(csv, row, columns[0], &degrees, err))
            return err->status;
        azimuths[measured->angles++] = br_radians(degrees);
        for (size_t i = 0; i < elements; i++) {
            if (br_csv_number(csv, row, columns[2 * i + 1], &re, err) ||
                br_csv_number(csv, row, columns[2 * i + 2], &im, err))
                return err->status;
            *pattern++ = br_complex((float)re, (float)im);
        }
    }
    return BR_OK;
}

br_status br_measured_read_patterns(const char *path, size_t elements, br_arena *arena,
                                    br_lab_measured *measured, br_error *err)
{
    br_csv *csv;
    if (br_csv_read(path, &csv, err))
        return err->status;
    const br_status status = read_angles(path, csv, elements, arena, measured, err);
    br_csv_destroy(csv);

    if (!status && measured->angles == 0)
        return br_fail(err, BR_INPUT, "%s: every row has a gap", path);
    return status;
}
