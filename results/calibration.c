#include "results/calibration.h"

#include "formats/json.h"

static void set_uncertainty(const br_table *table, br_calibration_outcome *outcome)
{
    double phase = 0, gain = 0, good = 0;
    for (size_t e = 0; e < table->elements; e++) {
        if (table->health[e] != BR_ELEMENT_GOOD)
            continue;
        phase += pow(br_phase_deviation(table->error[e], table->error_deviation[e]), 2);
        gain += pow(br_gain_deviation(table->error[e], table->error_deviation[e]), 2);
        good++;
    }
    outcome->phase_uncertainty_deg = sqrt(phase / good);
    outcome->gain_uncertainty_db = sqrt(gain / good);
}

br_calibration_outcome br_calibration_assess(const br_calibration *entry, double max_loss_db)
{
    const br_calibrated *result = &entry->result;
    br_calibration_outcome outcome = {*entry, .phase_uncertainty_deg = NAN,
                                      .gain_uncertainty_db = NAN};
    if (result->check.probes)
        outcome.verdict = br_check_verdict(&result->check, max_loss_db);
    if (result->table && br_table_require_elements(result->table, BR_DEVICE, &(br_error){0}))
        outcome.verdict = BR_CHECK_RECALIBRATE;
    if (result->table)
        set_uncertainty(result->table, &outcome);
    const br_stored_beam *beams = result->beams;
    for (size_t row = 0; row < result->beam_count; row++)
        if (br_power(beams[row].value) > br_power(beams[outcome.strongest_beam].value))
            outcome.strongest_beam = row;
    return outcome;
}

bool br_calibration_failed_check(const br_calibration_outcome *outcome)
{
    return outcome->entry.result.check.probes && outcome->verdict == BR_CHECK_RECALIBRATE;
}

bool br_element_is_listed(const br_table *table, size_t element, br_element_list list)
{
    if (list == BR_LIST_LEFT_OUT)
        return table->left_out[element];
    return table->health[element] == (list == BR_LIST_DEAD ? BR_ELEMENT_DEAD : BR_ELEMENT_WEAK);
}

static void put(json_t *json, const char *key, double value)
{
    json_object_set_new(json, key, br_json_real(value));
}

static void put_elements(json_t *json, const br_calibration_outcome *outcome)
{
    static const char *const keys[BR_ELEMENT_LISTS] = {"dead", "weak", "left_out"};
    const br_table *table = outcome->entry.result.table;
    for (br_element_list list = 0; list < BR_ELEMENT_LISTS; list++) {
        json_t *elements = json_array();
        for (size_t e = 0; e < table->elements; e++)
            if (br_element_is_listed(table, e, list))
                json_array_append_new(elements, json_integer((json_int_t)e));
        json_object_set_new(json, keys[list], elements);
    }
    put(json, "phase_uncertainty_deg", outcome->phase_uncertainty_deg);
    put(json, "gain_uncertainty_db", outcome->gain_uncertainty_db);
}

static void put_beams(json_t *json, const br_calibration_outcome *outcome)
{
    const br_calibrated *result = &outcome->entry.result;
    json_t *gains = json_array();
    for (size_t row = 0; row < result->beam_count; row++)
        json_array_append_new(gains, br_json_real(br_db(br_power(result->beams[row].value))));
    json_object_update_new(json,
                           json_pack("{sI sI so}", "stored_beams", (json_int_t)result->beam_count,
                                     "strongest_beam", (json_int_t)outcome->strongest_beam,
                                     "beam_gains_db", gains));
}

json_t *br_calibration_outcome_json(const br_calibration_outcome *outcome)
{
    const br_calibrated *result = &outcome->entry.result;
    json_t *json = br_calibration_summary(&outcome->entry);
    if (result->table)
        put_elements(json, outcome);
    else
        put_beams(json, outcome);
    put(json, "measured_pnr_db", result->slots ? result->check.pnr_db : NAN);
    json_object_set_new(json, "spoiled_soundings", json_integer((json_int_t)result->spoiled));
    if (result->check.probes)
        json_object_set_new(json_object_get(json, "check"), "verdict",
                            json_string(br_verdict_name(outcome->verdict)));
    if (outcome->scored) {
        put(json, "phase_rms_deg", outcome->mismatch.phase_rms_deg);
        put(json, "gain_rms_db", outcome->mismatch.gain_rms_db);
        put(json, "coverage", outcome->mismatch.covered);
        put(json, "state_coverage", outcome->state_coverage);
        put(json, "mean_beam_loss_db", outcome->beam_loss.mean_db);
        put(json, "worst_beam_loss_db", outcome->beam_loss.worst_db);
    }
    return json;
}
