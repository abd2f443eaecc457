#include "experiments/calibrate/bench.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "formats/json.h"

#define WORTHLESS_DB 3.0 /* of beam gain lost, by the check */
#define LEVEL_MARGIN_DB 6.0

br_status br_bench_read(br_job *job, double pnr_db, br_bench_settings *settings, br_error *err)
{
    *settings =
        (br_bench_settings){.use.temperature = NAN, .procedure.config = br_calibrate_defaults()};
    br_calibrate_config *config = &settings->procedure.config;
    config->pnr_db = pnr_db;
    config->seed = job->common.seed;
    if (br_job_read(job, "", &br_calibration_section, &settings->use, err) ||
        br_job_read(job, "calibrate", &br_procedure_section, &settings->procedure, err))
        return err->status;
    if (!settings->procedure.power_only)
        return BR_OK;
    if (config->method == BR_CALIBRATE_COHERENT) {
        br_error_set(err, BR_INPUT, "a calibration cannot be both coherent and by power only");
        return br_job_blame(job, "calibrate.power_only", err);
    }
    if (config->method == BR_CALIBRATE_AUTO)
        config->method = BR_CALIBRATE_POWER_ONLY;
    return BR_OK;
}

br_conditions br_array_conditions(const br_array_info *array, double frequency, double temperature)
{
    br_conditions conditions = {.geometry = array->geometry,
                                .states = array->states,
                                .end = array->end,
                                .frequency = frequency,
                                .temperature = temperature};
    snprintf(conditions.model, sizeof conditions.model, "%s", array->model);
    snprintf(conditions.serial, sizeof conditions.serial, "%s", array->serial);
    snprintf(conditions.gain, sizeof conditions.gain, "%s", *array->gain ? array->gain : "default");
    snprintf(conditions.wiring, sizeof conditions.wiring, "%s",
             *array->wiring ? array->wiring : "plain");
    return conditions;
}

br_conditions br_bench_conditions(const br_bench_settings *settings, const br_rig *rig, br_end end)
{
    return br_array_conditions(&rig->devices.arrays[end]->info, rig->devices.radio->info.carrier,
                               settings->use.temperature);
}

br_status br_bench_find(const br_bench_settings *settings, const br_rig *rig, br_end end,
                        const char *path, const br_calibrations *all, const br_calibration **entry,
                        br_error *err)
{
    const br_conditions conditions = br_bench_conditions(settings, rig, end);
    const br_tolerance tolerance = {settings->procedure.frequency_percent / 100,
                                    settings->procedure.temperature_tolerance};
    if (br_calibrations_find(all, &conditions, tolerance, entry, err))
        return br_error_prefix(err, "%s does not fit the rig's %s array", path, br_end_names[end]);
    /* A rehearsal's file names the real array's model and settings, but holds the twin's errors. */
    if (rig->devices.radio->info.origin == BR_ORIGIN_HARDWARE && !strcmp((*entry)->origin, "twin"))
        return br_fail(err, BR_INPUT,
                       "%s was made on the twin and says nothing of real hardware: calibrate the "
                       "rig without --rehearse",
                       path);
    return BR_OK;
}

void br_bench_place(const br_bench_settings *settings, const br_rig *rig, br_end end)
{
    const br_reference *reference = &settings->procedure.config.reference;
    if (rig->lab)
        br_lab_set_source(rig->lab, end, reference->azimuth, reference->elevation,
                          reference->distance > 0 ? reference->distance : INFINITY);
}

void br_bench_stamp(br_calibration *entry, const char *origin)
{
    const time_t now = (time_t)(br_clock_utc_ns() / BR_NS_PER_S);
    snprintf(entry->origin, sizeof entry->origin, "%s", origin);
    strftime(entry->time, sizeof entry->time, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&now, &(struct tm){0}));
}

br_status br_bench_accept(const br_check *check, br_status status, br_error *err)
{
    if (check->probes == 0 || br_check_verdict(check, WORTHLESS_DB) != BR_CHECK_RECALIBRATE)
        return BR_OK;
    return br_fail(
        err, status,
        "the table does not predict fresh probes (its error is %.1f dB of their power), so "
        "it is not kept. Check that the array takes its codes and that nothing moved; "
        "take more probes, or power only if the phase is unsteady",
        check->error_db);
}

/* Readings that are lost in the noise pass any check, so their level is tested apart. */
static br_status check_level(const br_calibrate_config *config, const br_calibrated *result,
                             br_error *err)
{
    const double pnr_db = result->check.pnr_db;
    if (pnr_db >= fmin(config->pnr_db - LEVEL_MARGIN_DB, 0))
        return BR_OK;
    return br_fail(
        err, BR_DEVICE,
        "the probes arrived at a PNR of %.0f dB, not %g dB, so the result is not kept: the "
        "signal faded, the clocks drifted apart, or the transmit gain is at its limit",
        pnr_db, config->pnr_db);
}

br_status br_bench_calibrate(const br_job *job, const br_bench_settings *settings,
                             const br_rig *rig, br_end end, br_calibration *entry, br_error *err)
{
    const br_calibrate_config *config = &settings->procedure.config;
    *entry = (br_calibration){.conditions = br_bench_conditions(settings, rig, end),
                              .reference = config->reference};
    br_bench_place(settings, rig, end);
    if (br_calibrate_array(rig->link, end, config, job->monitor, &(br_usage){0}, &entry->result,
                           err))
        return err->status;
    br_bench_stamp(entry, br_rig_origin(rig));
    entry->radio_gain_db[BR_TX] = br_link_measured(rig->link)->tx_gain_db;
    entry->radio_gain_db[BR_RX] = br_link_measured(rig->link)->rx_gain_db;
    if (!check_level(config, &entry->result, err) &&
        !br_bench_accept(&entry->result.check, BR_DEVICE, err))
        return BR_OK;
    br_calibrated_free(&entry->result);
    return err->status;
}

static void describe_elements(const br_table *table, json_t *json)
{
    json_t *lists[] = {[BR_ELEMENT_WEAK] = json_array(), [BR_ELEMENT_DEAD] = json_array()};
    json_t *left_out = json_array();
    double phase = 0, gain = 0, good = 0;
    for (size_t e = 0; e < table->elements; e++) {
        if (table->left_out[e])
            json_array_append_new(left_out, json_integer((json_int_t)e));
        if (table->health[e] != BR_ELEMENT_GOOD) {
            json_array_append_new(lists[table->health[e]], json_integer((json_int_t)e));
            continue;
        }
        phase += pow(br_phase_deviation(table->error[e], table->error_deviation[e]), 2);
        gain += pow(br_gain_deviation(table->error[e], table->error_deviation[e]), 2);
        good++;
    }
    json_object_update_new(json,
                           json_pack("{so so so so so}", "dead", lists[BR_ELEMENT_DEAD], "weak",
                                     lists[BR_ELEMENT_WEAK], "left_out", left_out,
                                     "phase_uncertainty_deg", br_json_real(sqrt(phase / good)),
                                     "gain_uncertainty_db", br_json_real(sqrt(gain / good))));
}

static void describe_beams(const br_calibrated *result, json_t *json)
{
    json_t *gains = json_array();
    size_t strongest = 0;
    for (size_t row = 0; row < result->beam_count; row++) {
        const float power = br_power(result->beams[row].value);
        strongest = power > br_power(result->beams[strongest].value) ? row : strongest;
        json_array_append_new(gains, br_json_real(br_db(power)));
    }
    json_object_update_new(json, json_pack("{sI sI so}", "stored_beams",
                                           (json_int_t)result->beam_count, "strongest_beam",
                                           (json_int_t)strongest, "beam_gains_db", gains));
}

json_t *br_bench_describe(const br_bench_settings *settings, const br_calibration *entry)
{
    const br_calibrated *result = &entry->result;
    json_t *json = br_calibration_summary(entry);
    if (result->table)
        describe_elements(result->table, json);
    else
        describe_beams(result, json);
    json_object_set_new(json, "measured_pnr_db",
                        br_json_real(result->slots ? result->check.pnr_db : NAN));
    json_object_set_new(json, "spoiled_soundings", json_integer((json_int_t)result->spoiled));
    if (result->check.probes) {
        const br_verdict verdict =
            br_check_verdict(&result->check, settings->procedure.max_loss_db);
        json_object_set_new(json_object_get(json, "check"), "verdict",
                            json_string(br_verdict_name(verdict)));
    }
    return json;
}
