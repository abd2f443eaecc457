#include "calibration/file.h"

#include <stdlib.h>
#include <string.h>

#include "formats/json.h"

#define LARGEST_VALUE 1e9 /* keeps every square within a float */
#define MOST_COUNT 1e12

static br_status bad(const char *key, br_error *err)
{
    return br_fail(err, BR_INPUT, "\"%s\" is missing or has a wrong value", key);
}

static br_status get_count(const json_t *object, const char *key, double most, size_t *count,
                           br_error *err)
{
    const double value = br_json_number(object, key, -1);
    if (!(value >= 0 && value <= most && value == floor(value)))
        return bad(key, err);
    *count = (size_t)value;
    return BR_OK;
}

static br_status get_choice(const json_t *object, const char *key, const char *const *names,
                            unsigned *index, br_error *err)
{
    for (*index = 0; names[*index]; ++*index)
        if (strcmp(names[*index], br_json_string(object, key, "")) == 0)
            return BR_OK;
    return bad(key, err);
}

static void get_text(const json_t *object, const char *key, char *text, size_t size)
{
    snprintf(text, size, "%s", br_json_string(object, key, ""));
}

/* NaN for anything but a number of a sane size. */
static float float_of(const json_t *value)
{
    const double number = json_is_number(value) ? json_number_value(value) : NAN;
    return fabs(number) < LARGEST_VALUE ? (float)number : NAN;
}

bool br_complexes_from_json(const json_t *object, br_cf *values, size_t count)
{
    const json_t *re = json_object_get(object, "re"), *im = json_object_get(object, "im");
    if (json_array_size(re) != count || json_array_size(im) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        values[i] = br_complex(float_of(json_array_get(re, i)), float_of(json_array_get(im, i)));
        if (isnan(br_power(values[i])))
            return false;
    }
    return true;
}

static br_status read_conditions(const json_t *json, br_conditions *conditions, br_error *err)
{
    const json_t *array = json_object_get(json, "array");
    br_geometry *geometry = &conditions->geometry;
    get_text(array, "model", conditions->model, sizeof conditions->model);
    get_text(array, "serial", conditions->serial, sizeof conditions->serial);
    get_text(array, "wiring", conditions->wiring, sizeof conditions->wiring);
    get_text(json, "gain_setting", conditions->gain, sizeof conditions->gain);
    conditions->temperature = br_json_number(json, "temperature_c", NAN);
    conditions->frequency = br_json_number(json, "frequency_hz", 0);
    geometry->spacing = br_json_number(array, "spacing", 0);
    if (get_count(array, "columns", BR_MAX_ELEMENTS, &geometry->columns, err) ||
        get_count(array, "rows", BR_MAX_ELEMENTS, &geometry->rows, err) ||
        get_count(array, "states", BR_MAX_STATES, &conditions->states, err) ||
        get_choice(json, "direction", br_end_names, &conditions->end, err))
        return err->status;
    if (!(geometry->spacing > 0))
        return bad("spacing", err);
    return conditions->frequency > 0 ? BR_OK : bad("frequency_hz", err);
}

static br_status read_element(const json_t *json, br_table *table, size_t element, br_error *err)
{
    const json_t *states = json_object_get(json, "states");
    const size_t first = element * table->states;
    if (!br_complexes_from_json(states, table->response + first, table->states))
        return bad("states", err);
    const json_t *deviations = json_object_get(states, "deviation");
    for (size_t s = 0; s < table->states; s++)
        table->deviation[first + s] = float_of(json_array_get(deviations, s));
    table->error[element] = br_mean_error(table->response + first, table->nominal, table->states);
    table->error_deviation[element] = float_of(json_object_get(json, "deviation"));
    table->left_out[element] = json_is_true(json_object_get(json, "left_out"));
    return get_choice(json, "health", br_element_health_names, &table->health[element], err);
}

static br_status read_table(const json_t *json, br_calibration *entry, br_error *err)
{
    const size_t elements = br_elements(entry->conditions.geometry);
    const size_t states = entry->conditions.states;
    const json_t *list = json_object_get(json, "elements");
    br_cf nominal[BR_MAX_STATES];
    if (!br_complexes_from_json(json_object_get(json, "nominal"), nominal, states))
        return bad("nominal", err);
    if (json_array_size(list) != elements)
        return br_fail(err, BR_INPUT, "it lists %zu elements for an array of %zu",
                       json_array_size(list), elements);
    if (br_table_create(elements, states, nominal, &entry->result.table, err))
        return err->status;
    entry->result.table->can_mute = json_is_true(json_object_get(json, "can_mute"));
    for (size_t e = 0; e < elements; e++)
        if (read_element(json_array_get(list, e), entry->result.table, e, err))
            return br_error_prefix(err, "element %zu", e);
    return BR_OK;
}

static br_status read_beams(const json_t *json, br_calibrated *result, br_error *err)
{
    const json_t *list = json_object_get(json, "beams");
    const size_t count = json_array_size(list);
    if (count == 0)
        return bad("beams", err);
    result->beams = calloc(count, sizeof *result->beams);
    if (!result->beams)
        return br_fail(err, BR_MEMORY, "out of memory");
    result->beam_count = count;
    for (size_t row = 0; row < count; row++) {
        const json_t *beam = json_array_get(list, row);
        const double size = br_db_to_amplitude(br_json_number(beam, "gain_db", -INFINITY));
        result->beams[row] = (br_stored_beam){
            (float)size * br_phasor(br_radians(br_json_number(beam, "phase_deg", 0))),
            float_of(json_object_get(beam, "deviation"))};
    }
    return BR_OK;
}

static br_status read_entry(const json_t *json, br_calibration *entry, br_error *err)
{
    const json_t *reference = json_object_get(json, "reference");
    const json_t *check = json_object_get(json, "check");
    br_calibrated *result = &entry->result;
    get_text(json, "origin", entry->origin, sizeof entry->origin);
    get_text(json, "time", entry->time, sizeof entry->time);
    entry->reference = (br_reference){br_radians(br_json_number(reference, "azimuth_deg", 0)),
                                      br_radians(br_json_number(reference, "elevation_deg", 0)),
                                      br_json_number(reference, "distance_m", 0)};
    for (br_end end = 0; end < BR_ENDS; end++)
        entry->radio_gain_db[end] =
            br_json_number(json_object_get(json, "radio_gain_db"), br_end_names[end], NAN);
    for (const br_check_figure *figure = br_check_figures; figure->name; figure++)
        *(double *)((char *)&result->check + figure->offset) =
            br_json_number(check, figure->name, NAN);
    if (read_conditions(json, &entry->conditions, err) ||
        get_choice(json, "method", br_calibration_method_names, &result->method, err) ||
        get_count(json, "probes", MOST_COUNT, &result->probes, err) ||
        get_count(json, "slots", MOST_COUNT, &result->slots, err) ||
        (json_is_object(check) &&
         get_count(check, "probes", MOST_COUNT, &result->check.probes, err)))
        return err->status;
    return entry->conditions.states ? read_table(json, entry, err) : read_beams(json, result, err);
}

static br_status read_entries(const json_t *root, br_calibrations *all, br_error *err)
{
    if (strcmp(br_json_string(root, "format", ""), BR_CALIBRATION_FORMAT) != 0)
        return br_fail(err, BR_INPUT, "it is not a calibration file of beamrig");
    const double version = br_json_number(root, "version", 0);
    if (version != BR_CALIBRATION_VERSION)
        return br_fail(err, BR_INPUT, "it has format version %g, and this beamrig reads up to %d",
                       version, BR_CALIBRATION_VERSION);
    const json_t *list = json_object_get(root, "calibrations");
    if (json_array_size(list) == 0)
        return bad("calibrations", err);
    for (size_t i = 0; i < json_array_size(list); i++) {
        br_calibration entry = {0};
        if (read_entry(json_array_get(list, i), &entry, err) ||
            br_calibrations_put(all, &entry, err)) {
            br_calibrated_free(&entry.result);
            return br_error_prefix(err, "calibration %zu", i);
        }
    }
    return BR_OK;
}

br_status br_calibrations_read(const char *path, br_calibrations *all, br_error *err)
{
    json_t *root;
    if (br_json_read(path, &root, err))
        return err->status;
    const br_status status = read_entries(root, all, err);
    json_decref(root);
    if (!status)
        return BR_OK;
    br_calibrations_free(all);
    return br_error_prefix(err, "%s", path);
}
