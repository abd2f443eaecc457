/* A CSV of probes that other instruments measured: a row holds each element's weight and the
 * reading. */
#include <ctype.h>
#include <string.h>

#include "calibration/import/parts.h"
#include "calibration/solve.h"

#define HELD_BACK 8     /* every so many readings stay out of a first fit, to check it */
#define CHECK_SURPLUS 4 /* times the readings needed, before any are held out */
#define SAME_STRENGTH 0.05f

typedef enum { CODE, DEGREES, RADIANS, REAL, IMAGINARY, WEIGHT_FORMS } weight_form;

typedef struct {
    const br_csv *csv;
    const char *path;
    size_t elements;
    size_t
        *columns[WEIGHT_FORMS]; /* [BR_MAX_ELEMENTS + 1] by the heading's number; 0 or column + 1 */
    size_t first;               /* the first element's number, 0 or 1 */
    weight_form form;
    bool vector_modulator;
    float strength; /* of the first weight that is not 0 */
} readings_reader;

/* Splits a heading such as "Phase 12 (deg)" into its form and its number. */
static bool is_weight(const char *heading, weight_form *form, size_t *number)
{
    static const char *const names[] = {"|code|state|", "|phase|phasedeg|phasedegrees|wdeg|",
                                        "|phaserad|phaseradians|wrad|", "|re|wre|", "|im|wim|"};
    char letters[24] = "|";
    size_t length = 1, digits = 0;
    *number = 0;
    for (; *heading && length < sizeof letters - 2 && digits < 6; heading++) {
        if (isalpha((unsigned char)*heading))
            letters[length++] = (char)tolower((unsigned char)*heading);
        if (isdigit((unsigned char)*heading)) {
            *number = 10 * *number + (size_t)(*heading - '0');
            digits++;
        }
    }
    letters[length] = '|';
    for (*form = 0; *form < WEIGHT_FORMS; ++*form)
        if (strstr(names[*form], letters))
            return digits > 0 && *number <= BR_MAX_ELEMENTS;
    return false;
}

bool br_csv_holds_readings(const br_csv *csv)
{
    weight_form form;
    size_t number;
    for (size_t column = 0; column < br_csv_columns(csv); column++)
        if (is_weight(br_csv_heading(csv, column), &form, &number))
            return true;
    return false;
}

static br_status find_weights(readings_reader *self, br_error *err)
{
    size_t last = 0;
    self->form = REAL;
    for (size_t column = 0; column < br_csv_columns(self->csv); column++) {
        const char *heading = br_csv_heading(self->csv, column);
        weight_form form;
        size_t number;
        if (!is_weight(heading, &form, &number))
            continue;
        if (self->columns[form][number])
            return br_fail(err, BR_INPUT, "%s: two columns are headed \"%s\"", self->path, heading);
        const br_csv_field field = {true, column, br_unit_of_heading(heading)};
        if (form == DEGREES && !strcasestr(heading, "deg") &&
            br_csv_check_degrees(self->csv, &field, err))
            return err->status;
        self->columns[form][number] = column + 1;
        self->form = form < self->form ? form : self->form;
        last = br_max_size(last, number);
    }
    self->first = !self->columns[self->form][0];
    self->elements = last + 1 - self->first;
    for (size_t number = self->first; number <= br_max_size(last, self->first); number++)
        if (!self->columns[self->form][number] ||
            (self->form == REAL && !self->columns[IMAGINARY][number]))
            return br_fail(err, BR_INPUT, "%s: the weight of element %zu has no column", self->path,
                           number);
    return BR_OK;
}

static br_status read_code(readings_reader *self, const br_table *table, size_t row, size_t element,
                           br_code *code, br_error *err)
{
    const size_t column = self->columns[self->form][self->first + element] - 1;
    double value, imaginary = 0;
    *code = BR_CODE_OFF;
    if (strcasecmp(br_csv_text(self->csv, row, column), "off") == 0)
        return BR_OK;
    if (br_csv_number(self->csv, row, column, &value, err) ||
        (self->form == REAL &&
         br_csv_number(self->csv, row, self->columns[IMAGINARY][self->first + element] - 1,
                       &imaginary, err)))
        return err->status;
    if (self->form == CODE) {
        if (!(value >= 0 && value < (double)table->states && value == floor(value)))
            return br_fail(err, BR_INPUT, "%s:%zu: %g is no code of a shifter with %zu states",
                           self->path, br_csv_line(self->csv, row), value, table->states);
        *code = (br_code)value;
        return BR_OK;
    }
    const br_cf weight = self->form == REAL
                             ? br_complex((float)value, (float)imaginary)
                             : br_phasor(self->form == DEGREES ? br_radians(value) : value);
    if (weight == 0)
        return BR_OK;
    if (self->strength == 0)
        self->strength = cabsf(weight);
    if (!self->vector_modulator && !(fabsf(cabsf(weight) / self->strength - 1) < SAME_STRENGTH))
        return br_fail(err, BR_INPUT,
                       "%s:%zu: a phase shifter's weights are 0 or all of one size; for I/Q "
                       "weights set calibrate.vector_modulator",
                       self->path, br_csv_line(self->csv, row));
    *code = br_nearest_state(table->nominal, table->states, weight);
    return BR_OK;
}

/* The rows that are held back go to the end. */
static br_status read_rows(readings_reader *self, const br_table *table, br_readings *readings,
                           br_error *err)
{
    br_response_columns value;
    if (br_response_find(self->csv, &value, err))
        return err->status;
    if (!value.size.found)
        return br_fail(err, BR_INPUT, "%s: the readings need a column such as power_dbm",
                       self->path);
    readings->coherent = value.phase.found;
    readings->count = br_csv_rows(self->csv);
    for (size_t row = 0, held = 0; row < readings->count; row++) {
        const bool hold = row % HELD_BACK == HELD_BACK - 1;
        const size_t m = hold ? readings->count - ++held : row - held;
        if (br_response_read(self->csv, &value, row, &readings->values[m], err))
            return err->status;
        for (size_t e = 0; e < self->elements; e++)
            if (read_code(self, table, row, e, &readings->codes[m * self->elements + e], err))
                return err->status;
    }
    return BR_OK;
}

static br_status check_on_held_back(const br_readings *readings, const br_cf *path,
                                    br_calibrated *result, br_error *err)
{
    br_readings seen = *readings, fresh = *readings;
    fresh.count = readings->count / HELD_BACK;
    seen.count -= fresh.count;
    fresh.codes += seen.count * readings->elements;
    fresh.values += seen.count;
    if (fresh.count < HELD_BACK ||
        readings->count <
            CHECK_SURPLUS * br_readings_needed(readings->elements, readings->coherent) ||
        br_readings_separate(&seen, result->table, &(br_error){0}))
        return BR_OK;
    if (br_solve(&seen, path, result->table, NULL, err))
        return err->status;
    return br_check_table(result->table, path, &fresh, &result->check, err);
}

static br_status solve(br_readings *readings, const br_import_config *config, br_calibration *entry,
                       br_error *err)
{
    br_calibrated *result = &entry->result;
    br_cf path[BR_MAX_ELEMENTS];
    br_reference_path(entry->reference, entry->conditions.geometry, entry->conditions.frequency,
                      path);
    result->probes = readings->count;
    if (br_readings_separate(readings, result->table, err) ||
        check_on_held_back(readings, path, result, err) ||
        br_solve(readings, path, result->table, NULL, err))
        return err->status;
    result->method = readings->coherent ? BR_CALIBRATE_COHERENT : BR_CALIBRATE_POWER_ONLY;
    return br_table_finish(result->table, config->health, err);
}

static br_status import_rows(readings_reader *self, const br_import_config *config, br_arena *arena,
                             br_calibration *entry, br_error *err)
{
    br_readings readings;
    for (weight_form form = 0; form < WEIGHT_FORMS; form++)
        self->columns[form] = BR_NEW(arena, size_t, BR_MAX_ELEMENTS + 1);
    if (br_arena_check(arena, err) || find_weights(self, err))
        return err->status;
    if (br_import_begin(config, config->frequencies[0], self->elements, 0, entry, err) ||
        br_readings_reserve(arena, self->elements, br_csv_rows(self->csv), &readings, err))
        return br_error_prefix(err, "%s", self->path);
    if (read_rows(self, entry->result.table, &readings, err))
        return err->status;
    return solve(&readings, config, entry, err) ? br_error_prefix(err, "%s", self->path) : BR_OK;
}

br_status br_import_readings(const br_csv *csv, const char *path, const br_import_config *config,
                             br_calibrations *all, br_error *err)
{
    readings_reader self = {.csv = csv, .path = path, .vector_modulator = config->vector_modulator};
    br_calibration entry = {0};
    br_arena arena = {0};
    const bool failed =
        import_rows(&self, config, &arena, &entry, err) || br_calibrations_put(all, &entry, err);
    br_calibrated_free(&entry.result);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}
