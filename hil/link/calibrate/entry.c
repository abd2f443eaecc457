#include "hil/link/calibrate/entry.h"

#include <stdio.h>
#include <time.h>

#include "base/clock.h"

#define WORTHLESS_DB 3.0 /* of beam gain lost, by the check */
#define LEVEL_MARGIN_DB 6.0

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

void br_calibration_stamp(br_calibration *entry, const char *origin)
{
    const time_t now = (time_t)(br_clock_utc_ns() / BR_NS_PER_S);
    snprintf(entry->origin, sizeof entry->origin, "%s", origin);
    strftime(entry->time, sizeof entry->time, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&now, &(struct tm){0}));
}

br_status br_check_accept(const br_check *check, br_status status, br_error *err)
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

br_status br_calibrate_entry(br_link *link, const br_calibrate_config *config,
                             const br_monitor *monitor, br_calibration *entry, br_error *err)
{
    br_calibrated *result = &entry->result;
    if (br_calibrate_array(link, entry->conditions.end, config, monitor, &(br_usage){0}, result,
                           err))
        return err->status;
    entry->reference = config->reference;
    entry->radio_gain_db[BR_TX] = br_link_measured(link)->tx_gain_db;
    entry->radio_gain_db[BR_RX] = br_link_measured(link)->rx_gain_db;
    if (!check_level(config, result, err) && !br_check_accept(&result->check, BR_DEVICE, err) &&
        !(result->table && br_table_require_elements(result->table, BR_DEVICE, err)))
        return BR_OK;
    br_calibrated_free(result);
    return err->status;
}
