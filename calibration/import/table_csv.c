/* A CSV table with one response a row. */
#include <string.h>

#include "calibration/import/parts.h"
#include "formats/number.h"

typedef struct {
    const br_csv *csv;
    const char *path;
    const br_import_config *config;
    br_response_columns value;
    br_csv_field element, state, direction, frequency, phase_sd, nominal_db, nominal_deg;
    br_grid grid;
} table_reader;

/* The rows of one direction and frequency make one table. */
typedef struct {
    br_end end;
    double frequency;
} group;

static br_status find_columns(table_reader *self, br_error *err)
{
    const br_csv *csv = self->csv;
    if (br_csv_optional(csv, BR_CSV_ELEMENT, BR_UNIT_PLAIN, &self->element, err) ||
        br_csv_optional(csv, "state|code", BR_UNIT_PLAIN, &self->state, err))
        return err->status;
    self->grid.ranked_states = !self->state.found;
    if ((self->grid.ranked_states &&
         br_csv_optional(csv, "voltage|volt|volts|state|", BR_UNIT_VOLTAGE, &self->state, err)) ||
        br_csv_optional(csv, "direction", BR_UNIT_PLAIN, &self->direction, err) ||
        br_csv_optional(csv, "phase_sd", BR_UNIT_ANGLE, &self->phase_sd, err) ||
        br_csv_optional(csv, "nominal_db", BR_UNIT_DECIBEL, &self->nominal_db, err) ||
        br_csv_optional(csv, "nominal_deg", BR_UNIT_ANGLE, &self->nominal_deg, err) ||
        br_csv_expected(csv, "frequency|freq|", BR_UNIT_FREQUENCY, &self->frequency, err))
        return err->status;
    self->grid.has_elements = self->element.found;
    self->grid.has_states = self->state.found;
    self->grid.has_nominal = self->grid.has_states && self->nominal_deg.found;
    if (!self->grid.has_elements && !self->grid.has_states)
        return br_fail(err, BR_INPUT,
                       "%s: a table needs a column \"element\", \"state\" or both; readings need "
                       "columns of weights such as code0, code1, ...",
                       self->path);
    if (br_response_find(csv, &self->value, err))
        return err->status;
    if (!self->value.phase.found)
        return br_fail(err, BR_INPUT, "%s: a table needs a column phase_deg", self->path);
    return BR_OK;
}

static br_status read_group(const table_reader *self, size_t row, group *of, br_error *err)
{
    const size_t line = br_csv_line(self->csv, row);
    *of = (group){self->config->entry.conditions.end, self->config->frequencies[0]};
    if (self->direction.found) {
        const char *name = br_csv_text(self->csv, row, self->direction.column);
        of->end = strcasecmp(name, "tx") == 0 ? BR_TX : BR_RX;
        if (strcasecmp(name, br_end_names[of->end]) != 0)
            return br_fail(err, BR_INPUT, "%s:%zu: the direction must be tx or rx", self->path,
                           line);
    }
    if (!self->frequency.found)
        return BR_OK;
    const char *text = br_csv_text(self->csv, row, self->frequency.column);
    const bool has_unit = strcasestr(text, "Hz");
    if (has_unit && br_quantity_parse(text, "Hz", &of->frequency, err))
        return br_error_prefix(err, "%s:%zu", self->path, line);
    if (!has_unit && br_csv_value(self->csv, &self->frequency, row, &of->frequency, err))
        return err->status;
    if (!(of->frequency >= 1e6 && of->frequency <= 1e13))
        return br_fail(
            err, BR_INPUT,
            "%s:%zu: %g Hz is no carrier; head the column frequency_ghz or frequency_mhz",
            self->path, line, of->frequency);
    return BR_OK;
}

static br_status read_cell(const table_reader *self, size_t row, br_cell *cell, br_error *err)
{
    double nominal_db = 0, nominal_deg = 0, phase_sd = NAN;
    const bool has_sd = !br_csv_is_gap(self->csv, &self->phase_sd, row);
    *cell = (br_cell){.line = br_csv_line(self->csv, row)};
    if (br_csv_value(self->csv, &self->element, row, &cell->element, err) ||
        br_csv_value(self->csv, &self->state, row, &cell->state, err) ||
        br_csv_value(self->csv, &self->nominal_db, row, &nominal_db, err) ||
        br_csv_value(self->csv, &self->nominal_deg, row, &nominal_deg, err) ||
        (has_sd && br_csv_value(self->csv, &self->phase_sd, row, &phase_sd, err)) ||
        br_response_read(self->csv, &self->value, row, &cell->value, err))
        return err->status;
    cell->nominal = (float)br_db_to_amplitude(nominal_db) * br_phasor(br_radians(nominal_deg));
    cell->deviation = (float)(phase_sd / br_phase_deviation(cell->value, 1));
    return BR_OK;
}

static br_status read_tables(table_reader *self, group *groups, br_calibrations *all, br_error *err)
{
    const size_t rows = br_csv_rows(self->csv);
    for (size_t row = 0; row < rows; row++)
        if (read_group(self, row, &groups[row], err))
            return err->status;
    for (size_t first = 0; first < rows; first++) {
        const group one = groups[first];
        if (one.frequency < 0)
            continue;
        self->grid.count = 0;
        for (size_t row = first; row < rows; row++) {
            if (groups[row].end != one.end || groups[row].frequency != one.frequency)
                continue;
            if (read_cell(self, row, &self->grid.cells[self->grid.count++], err))
                return err->status;
            groups[row].frequency = -1; /* done */
        }
        if (br_import_grid(&self->grid, self->config, one.end, one.frequency, all, err))
            return br_error_prefix(err, "%s", self->path);
    }
    return BR_OK;
}

br_status br_import_table(const br_csv *csv, const char *path, const br_import_config *config,
                          br_calibrations *all, br_error *err)
{
    table_reader self = {.csv = csv, .path = path, .config = config};
    br_arena arena = {0};
    self.grid.cells = BR_NEW(&arena, br_cell, br_csv_rows(csv));
    group *groups = BR_NEW(&arena, group, br_csv_rows(csv));
    const bool failed = br_arena_check(&arena, err) || find_columns(&self, err) ||
                        read_tables(&self, groups, all, err);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}
