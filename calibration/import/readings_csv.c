/* A CSV of probes that other instruments measured: a row holds each element's weight and the
 * reading. */
#include "calibration/import/parts.h"
#include "calibration/solve.h"
#include "formats/csv_weights.h"

#define HELD_BACK 8     /* every so many readings stay out of a first fit, to check it */
#define CHECK_SURPLUS 4 /* times the readings needed, before any are held out */
#define SAME_STRENGTH 0.05f

typedef struct {
    const br_csv *csv;
    const char *path;
    br_weight_columns weights;
    bool vector_modulator;
    float strength; /* of the first weight that is not 0 */
} readings_reader;

static br_status read_code(readings_reader *self, const br_table *table, size_t row, size_t element,
                           br_code *code, br_error *err)
{
    br_cf weight;
    if (self->weights.form == BR_WEIGHT_CODE)
        return br_weight_columns_code(&self->weights, row, element, table->states, code, err);
    if (br_weight_columns_read(&self->weights, row, element, &weight, err))
        return err->status;
    *code = BR_CODE_OFF;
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
        for (size_t e = 0; e < self->weights.elements; e++)
            if (read_code(self, table, row, e, &readings->codes[m * self->weights.elements + e],
                          err))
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
    if (br_weight_columns_find(self->csv, self->path, arena, &self->weights, err))
        return err->status;
    if (br_import_begin(config, config->frequencies[0], self->weights.elements, 0, entry, err) ||
        br_readings_reserve(arena, self->weights.elements, br_csv_rows(self->csv), &readings, err))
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
