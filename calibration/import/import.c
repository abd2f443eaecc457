#include <string.h>

#include "calibration/import/parts.h"
#include "formats/file.h"

br_status br_import(const char *path, const br_import_config *config, br_calibrations *all,
                    br_error *err)
{
    if (br_is_folder(path) && config->frequencies[0] == 0)
        return br_fail(err, BR_INPUT, "%s: choose points of its sweeps with --frequency", path);
    if (br_is_folder(path))
        return br_import_touchstone(path, config, all, err);
    if (br_has_suffix(path, ".s2p"))
        return br_fail(err, BR_INPUT, "%s: one Touchstone file is one state; name their folder",
                       path);
    br_csv *csv;
    if (br_csv_read(path, &csv, err))
        return err->status;
    br_status status;
    if (br_csv_rows(csv) == 0)
        status = br_fail(err, BR_INPUT, "%s: it has no rows of numbers", path);
    else if (br_csv_holds_readings(csv))
        status = br_import_readings(csv, path, config, all, err);
    else
        status = br_import_table(csv, path, config, all, err);
    br_csv_destroy(csv);
    return status;
}

br_status br_import_begin(const br_import_config *config, double frequency, size_t elements,
                          size_t states, br_calibration *entry, br_error *err)
{
    if (frequency == 0)
        return br_fail(err, BR_INPUT, "it does not state its frequency: give --frequency");
    *entry = config->entry;
    br_conditions *conditions = &entry->conditions;
    conditions->frequency = frequency;
    if (elements && !config->geometry_stated)
        conditions->geometry = (br_geometry){elements, 1, conditions->geometry.spacing};
    if (states && !config->states_stated)
        conditions->states = states;
    if (elements && elements != br_elements(conditions->geometry))
        return br_fail(err, BR_INPUT, "it has %zu elements, and the array is %zux%zu", elements,
                       conditions->geometry.columns, conditions->geometry.rows);
    if (states && states != conditions->states)
        return br_fail(err, BR_INPUT, "it has %zu states, and the shifters have %zu", states,
                       conditions->states);
    states = conditions->states;
    const size_t side = (size_t)lround(sqrt((double)states));
    if (config->vector_modulator && (side < 4 || side * side != states))
        return br_fail(err, BR_INPUT, "%zu states are not a vector modulator's square of codes",
                       states);
    br_cf nominal[BR_MAX_STATES];
    br_usual_nominal(br_min_size(states, BR_MAX_STATES), config->vector_modulator, nominal);
    for (size_t s = 0; config->conjugate && s < br_min_size(states, BR_MAX_STATES); s++)
        nominal[s] = conjf(nominal[s]);
    return br_table_create(br_elements(conditions->geometry), states, nominal, &entry->result.table,
                           err);
}

/* The first of the groups of names that heads a column, counted from 1; 0 if none does. */
static br_status find_one_of(const br_csv *csv, const char *const *groups, unsigned *kind,
                             size_t *column, br_error *err)
{
    for (*kind = 1; groups[*kind - 1]; ++*kind)
        if (br_csv_find(csv, groups[*kind - 1], column))
            return br_csv_column(csv, groups[*kind - 1], column, err);
    *kind = 0;
    return BR_OK;
}

br_status br_refuse_radians(const br_csv *csv, const char *path, size_t column, br_error *err)
{
    const char *heading = br_csv_heading(csv, column);
    double most = 0, value;
    for (size_t row = 0; row < br_csv_rows(csv); row++)
        if (!br_csv_number(csv, row, column, &value, &(br_error){0}))
            most = fmax(most, fabs(value));
    if (most == 0 || most > 2 * BR_PI + 0.01 || strcasestr(heading, "deg") ||
        strstr(heading, "\u00B0"))
        return BR_OK;
    return br_fail(
        err, BR_INPUT,
        "%s: the column \"%s\" could be in degrees or radians: add the unit to its heading", path,
        heading);
}

br_status br_find_value_columns(const br_csv *csv, const char *path, br_value_columns *columns,
                                br_error *err)
{
    static const char decibels[] = "gain_db|s21_db|magnitude_db|mag_db|amplitude_db|power_db|"
                                   "power_dbm|level_db|level_dbm|db|dbm";
    static const char *const sizes[] = {"re|real", decibels, "amplitude|magnitude",
                                        "power_w|power_mw|power_linear", NULL};
    static const char *const phases[] = {"im|imag|imaginary", "phase_deg|s21_deg|phase|deg",
                                         "phase_rad|rad", NULL};
    if (find_one_of(csv, sizes, &columns->size, &columns->size_column, err) ||
        find_one_of(csv, phases, &columns->phase, &columns->phase_column, err))
        return err->status;
    size_t column;
    if (!columns->size && br_csv_find(csv, "gain|power|level", &column))
        return br_fail(err, BR_INPUT,
                       "%s: the column \"%s\" needs a unit: head it gain_db, power_dbm, amplitude "
                       "or power_linear",
                       path, br_csv_heading(csv, column));
    if ((!columns->size && !columns->phase) ||
        (columns->size == BR_REAL_PART) != (columns->phase == BR_IMAGINARY_PART))
        return br_fail(err, BR_INPUT,
                       "%s: it needs the columns gain_db and phase_deg, or re and im", path);
    return columns->phase == BR_PHASE_DEG ? br_refuse_radians(csv, path, columns->phase_column, err)
                                          : BR_OK;
}

br_status br_read_value(const br_csv *csv, const br_value_columns *columns, size_t row,
                        br_cf *value, br_error *err)
{
    double size = 1, phase = 0;
    if ((columns->size && br_csv_number(csv, row, columns->size_column, &size, err)) ||
        (columns->phase && br_csv_number(csv, row, columns->phase_column, &phase, err)))
        return err->status;
    if (columns->size == BR_SIZE_DB)
        size = br_db_to_amplitude(size);
    else if (columns->size == BR_SIZE_POWER)
        size = sqrt(fmax(size, 0));
    if (columns->phase == BR_PHASE_DEG)
        phase = br_radians(phase);
    *value = columns->size == BR_REAL_PART ? br_complex((float)size, (float)phase)
                                           : (float)size * br_phasor(phase);
    return BR_OK;
}
