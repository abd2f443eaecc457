/* The elements of one array: it is calibrated at each place of the source, and the tables compared.
 */
#include "hil/link/doctor/internal.h"

#include <stdio.h>
#include <string.h>

#include "base/vector.h"
#include "hil/link/doctor/order.h"

#define MOST_NAMED 16
#define WORTHLESS_DB 3.0 /* of beam gain that a table's error costs */

static void name_elements(const br_table *table, br_element_health health, br_finding *finding)
{
    char list[8 * MOST_NAMED] = "";
    size_t count = 0;
    for (size_t e = 0; e < table->elements; e++)
        if (table->health[e] == health && ++count <= MOST_NAMED)
            snprintf(list + strlen(list), sizeof list - strlen(list), " %zu", e);
    if (count)
        br_find(finding, BR_FAILED, "%s:%s%s", br_element_health_names[health], list,
                count > MOST_NAMED ? " and more" : "");
}

static void judge_health(const br_table *table, br_finding *finding)
{
    float weakest = INFINITY, strongest = 0;
    for (size_t e = 0; e < table->elements; e++) {
        weakest = fminf(weakest, br_power(table->error[e]));
        strongest = fmaxf(strongest, br_power(table->error[e]));
    }
    finding->value = br_db(strongest / weakest);
    name_elements(table, BR_ELEMENT_DEAD, finding);
    name_elements(table, BR_ELEMENT_WEAK, finding);
    if (finding->grade == BR_FAILED)
        br_advise(finding,
                  "Check those elements' connectors, supplies and enables; they count from "
                  "0. If they cannot be mended, `beamrig calibrate` steers around them.");
    else
        br_find(finding, BR_PASSED, "all %zu answer, within %.1f dB of one another",
                table->elements, finding->value);
}

static br_status measure(br_doctor *self, br_end end, size_t place, br_calibrated *result,
                         br_error *err)
{
    const br_doctor_config *config = self->config;
    br_calibrate_config calibrate = config->calibrate;
    calibrate.reference = config->places[end].at[place];
    /* While the antenna moved, the level has changed and free clocks have drifted. */
    if (config->move(config->user, end, place, err) ||
        br_link_start(self->link, &(br_usage){0}, err) ||
        br_calibrate_array(self->link, end, &calibrate, self->monitor, &(br_usage){0}, result, err))
        return err->status;
    if (br_check_verdict(&result->check, WORTHLESS_DB) != BR_CHECK_RECALIBRATE)
        return BR_OK;
    return br_fail(err, BR_DEVICE,
                   "no sum of elements explains the probes: something moved, or the array takes "
                   "other codes than its driver sends");
}

static br_status compare_places(br_doctor *self, br_end end, br_calibrated *results, br_error *err)
{
    const br_places *places = &self->config->places[end];
    const br_array_info *array = &self->devices.arrays[end]->info;
    br_finding *order = br_array_finding(self->findings, BR_TOPIC_ORDER, end);
    br_placed_table views[BR_MAX_PLACES + 1];
    size_t count = 0;
    for (; count < places->count; count++) {
        if (measure(self, end, count, &results[count], err) || !results[count].table)
            return err->status;
        if (count == 0)
            judge_health(results->table, br_array_finding(self->findings, BR_TOPIC_ELEMENTS, end));
        views[count] = (br_placed_table){places->at[count], results[count].table};
    }
    const br_grade sense = br_array_finding(self->findings, BR_TOPIC_PHASE_SENSE, end)->grade;
    if (places->earlier && sense != BR_FAILED)
        views[count++] =
            (br_placed_table){places->earlier->reference, places->earlier->result.table};

    if (!br_link_coherent(self->link) && array->states == 2) {
        br_find(order, BR_SKIPPED, "powers through two-state shifters cannot tell left from right");
    } else if (count < 2) {
        br_find(order, BR_SKIPPED,
                "order and mirroring show only between two places of the source");
        br_advise(order, "Give --azimuth twice and move the antenna when asked, or give a "
                         "--calibration that was made at another angle.");
    } else {
        return br_judge_order(views, count, array->geometry, br_array_keys[end],
                              sense != BR_SKIPPED, order, err);
    }
    return BR_OK;
}

br_status br_check_elements(br_doctor *doctor, br_end end, br_error *err)
{
    br_array_info *array = &doctor->devices.arrays[end]->info;
    br_finding *first = br_array_finding(doctor->findings, BR_TOPIC_ELEMENTS, end);
    br_finding *last = br_array_finding(doctor->findings, BR_TOPIC_ORDER, end);
    if (array->index_only || doctor->mistimed) {
        br_findings_skip(first, last,
                         array->index_only ? "an array of stored beams does not show its elements"
                                           : "the steps are mistimed");
        return BR_OK;
    }
    br_cf *turned = BR_NEW(&doctor->arena, br_cf, array->states);
    if (br_arena_check(&doctor->arena, err))
        return err->status;
    /* During this check, the nominal responses of conjugated shifters are replaced by their true
     * ones. */
    const br_cf *nominal = array->nominal;
    br_conjugate(turned, nominal, array->states);
    if (br_array_finding(doctor->findings, BR_TOPIC_PHASE_SENSE, end)->grade == BR_FAILED)
        array->nominal = turned;
    br_calibrated results[BR_MAX_PLACES] = {0};
    const br_status status = compare_places(doctor, end, results, err);
    array->nominal = nominal;
    for (size_t place = 0; place < BR_MAX_PLACES; place++)
        br_calibrated_free(&results[place]);
    if (status != BR_INPUT)
        return status;
    br_findings_skip(first, last, err->message); /* this array cannot be calibrated so */
    return BR_OK;
}
