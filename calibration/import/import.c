#include <string.h>

#include "calibration/import/parts.h"
#include "formats/csv_weights.h"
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
    else if (br_csv_has_weights(csv))
        status = br_import_readings(csv, path, config, all, err);
    else
        status = br_import_table(csv, path, config, all, err);
    if (!status)
        br_csv_finish(csv, config->monitor);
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
