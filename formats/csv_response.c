#include "formats/csv_response.h"

#include <stdlib.h>

#define AMPLITUDES "amplitude|magnitude|mag"
#define SIZES                                                                                      \
    "gain|s21|" AMPLITUDES "|amp|power|level|gain_error|gain_offset|amplitude_error|"              \
    "amplitude_offset|magnitude_error|s21_mag|s21_magnitude"
#define PHASES "phase|s21|phase_error|phase_offset|phase_shift|s21_phase|"
#define LINEAR (BR_UNIT_PLAIN | BR_UNIT_VOLTAGE)

/* A size with a unit comes before one without. */
static br_status find_size(const br_csv *csv, br_response_columns *out, br_error *err)
{
    br_csv_field *size = &out->size;
    out->form = BR_RESPONSE_DB;
    if (br_csv_optional(csv, SIZES "|", BR_CSV_WITH_UNIT | BR_UNIT_DECIBEL | BR_UNIT_POWER, size,
                        err))
        return err->status;
    if (size->unit) {
        out->form = size->unit->dimension == BR_UNIT_POWER ? BR_RESPONSE_POWER : BR_RESPONSE_DB;
        return BR_OK;
    }
    out->form = BR_RESPONSE_AMPLITUDE;
    if (br_csv_optional(csv, AMPLITUDES, LINEAR, size, err))
        return err->status;
    if (size->found)
        return BR_OK;
    out->form = BR_RESPONSE_POWER;
    if (br_csv_optional(csv, "power_linear", BR_UNIT_PLAIN, size, err))
        return err->status;
    if (size->found)
        return BR_OK;
    if (br_csv_expected(csv, SIZES, BR_UNIT_DECIBEL | BR_UNIT_POWER | LINEAR, size, err))
        return err->status;
    return size->found ? br_fail(err, BR_INPUT,
                                 "%s: the column '%.60s' needs a unit: head it gain_db, power_dbm, "
                                 "amplitude or power_linear",
                                 br_csv_place(csv), br_csv_heading(csv, size->column))
                       : BR_OK;
}

br_status br_response_find(const br_csv *csv, br_response_columns *out, br_error *err)
{
    out->form = BR_RESPONSE_PARTS;
    if (br_csv_optional(csv, "re|real|real_part", LINEAR, &out->size, err))
        return err->status;
    if (out->size.found)
        return br_csv_required(csv, "im|imag|imaginary|imaginary_part", LINEAR, &out->phase, err);
    if (find_size(csv, out, err) || br_csv_expected(csv, PHASES, BR_UNIT_ANGLE, &out->phase, err))
        return err->status;
    if (!out->size.found && !out->phase.found)
        return br_fail(err, BR_INPUT,
                       "%s: it needs the columns gain_db and phase_deg, or re and im",
                       br_csv_place(csv));
    return br_csv_check_degrees(csv, &out->phase, err);
}

br_status br_response_read(const br_csv *csv, const br_response_columns *columns, size_t row,
                           br_cf *value, br_error *err)
{
    double size = 1, phase = 0;
    if (br_csv_value(csv, &columns->size, row, &size, err) ||
        br_csv_value(csv, &columns->phase, row, &phase, err))
        return err->status;
    if (columns->form == BR_RESPONSE_AMPLITUDE && size < 0)
        return br_fail(err, BR_INPUT,
                       "%s: the column '%.60s' is negative on line %zu; if it is in dB, add _db to "
                       "its heading",
                       br_csv_place(csv), br_csv_heading(csv, columns->size.column),
                       br_csv_line(csv, row));
    if (columns->form == BR_RESPONSE_DB)
        size = br_db_to_amplitude(size);
    else if (columns->form == BR_RESPONSE_POWER)
        size = sqrt(fmax(size, 0));
    *value = columns->form == BR_RESPONSE_PARTS ? br_complex((float)size, (float)phase)
                                                : (float)size * br_phasor(br_radians(phase));
    return BR_OK;
}

br_status br_responses_read(const br_csv *csv, const char *index, br_cf *values, br_error *err)
{
    br_response_columns columns;
    if (br_response_find(csv, &columns, err) ||
        (!columns.phase.found &&
         br_csv_required(csv, "phase_deg", BR_UNIT_ANGLE, &columns.phase, err)))
        return err->status;
    size_t *places = calloc(br_csv_rows(csv) + 1, sizeof *places);
    if (!places)
        return br_fail(err, BR_MEMORY, "out of memory");
    br_status status = br_csv_places(csv, index, places, err);
    for (size_t row = 0; !status && row < br_csv_rows(csv); row++)
        status = br_response_read(csv, &columns, row, &values[places[row]], err);
    free(places);
    return status;
}
