#include "experiments/calibrate/apply.h"

#include "formats/json.h"
#include "results/notes.h"

static bool takes_weights(const br_rig *rig, br_end end)
{
    return rig->devices.arrays[end] && !rig->devices.arrays[end]->info.index_only;
}

static bool has_errors(const br_rig *rig, br_end end)
{
    if (!rig->lab)
        return true;
    const br_lab_array_config *array = &br_lab_configuration(rig->lab)->arrays[end];
    const br_lab_measured *measured = &array->measured;
    return array->element_phase > 0 || array->element_gain_db > 0 || array->state_phase > 0 ||
           array->state_gain_db > 0 || measured->offsets || measured->curve || measured->patterns;
}

static br_status use(const br_rig *rig, const br_calibration *entry, br_applied *applied,
                     br_error *err)
{
    const br_end end = entry->conditions.end;
    applied->entries[end] = entry;
    entry->result.table->can_mute = rig->devices.arrays[end]->info.can_mute;
    br_calibration_outcome outcome =
        br_calibration_assess(entry, applied->settings.procedure.max_loss_db);
    if (!applied->settings.use.file && br_rig_score_calibration(rig, &outcome, err))
        return err->status;
    json_t *json = br_calibration_outcome_json(&outcome);
    json_object_del(json, "time"); /* a run repeats from its seed */
    json_object_set_new(applied->used, br_end_names[end], json);
    return br_shifter_create(entry->result.table, &applied->shifters[end], err);
}

br_status br_applied_load(br_job *job, const br_rig *rig, br_applied *applied, br_error *err)
{
    applied->all = BR_NEW(&job->arena, br_calibrations, 1);
    applied->used = json_object();
    if (br_arena_check(&job->arena, err) ||
        br_calibration_setup_read(job, br_calibrate_defaults().pnr_db, &applied->settings, err))
        return err->status;
    const char *path = applied->settings.use.file;
    if (!path)
        return BR_OK;
    if (br_calibrations_read(path, applied->all, err))
        return err->status;
    /* An index-only array beside one that takes weights needs no entry. */
    const bool any_weights = takes_weights(rig, BR_TX) || takes_weights(rig, BR_RX);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_calibration *entry;
        if (!rig->devices.arrays[end] || (any_weights && !takes_weights(rig, end)))
            continue;
        if (br_rig_find_calibration(&applied->settings, rig, end, path, applied->all, &entry,
                                    err) ||
            (any_weights && use(rig, entry, applied, err)))
            return err->status;
    }
    return BR_OK;
}

/* The beam gain that errors of the table's own uncertainty cost; NaN if that is unknown. */
static double expected_loss_db(const br_calibration_outcome *outcome)
{
    const double phase = br_radians(outcome->phase_uncertainty_deg);
    return br_db(1 + 2 * phase * phase); /* the gains are as uncertain */
}

br_status br_applied_check_verdicts(const br_applied *applied, br_error *err)
{
    const double limit_db = applied->settings.procedure.max_loss_db;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_calibration *entry = applied->entries[end];
        if (!entry || !entry->result.check.probes)
            continue;
        const br_calibration_outcome outcome = br_calibration_assess(entry, limit_db);
        const double expected_db = expected_loss_db(&outcome);
        if (outcome.verdict == BR_CHECK_GOOD ||
            (outcome.verdict == BR_CHECK_UNSURE && !(expected_db > limit_db)))
            continue;
        if (br_table_require_elements(entry->result.table, BR_INPUT, err))
            return br_error_prefix(err, "%s", applied->settings.use.file);
        return br_fail(
            err, BR_INPUT,
            "the calibration %s is too poor for the %s array: its check says `%s`, and it "
            "costs about %.2f dB of beam gain. Calibrate again with a higher --pnr or more "
            "--slots, or allow that loss with calibrate.max_loss",
            applied->settings.use.file, br_end_names[end], br_verdict_name(outcome.verdict),
            fmax(expected_db, entry->result.check.loss_db));
    }
    return BR_OK;
}

static bool lacks_calibration(const br_rig *rig, const br_applied *applied, br_end end)
{
    return !applied->shifters[end] && takes_weights(rig, end) && has_errors(rig, end);
}

static bool can_calibrate(const br_rig *rig, const br_applied *applied, br_end end)
{
    /* Power alone cannot be relied on to calibrate 1-bit shifters. */
    const bool ambiguous =
        rig->devices.arrays[end]->info.states == 2 && !br_link_coherent(rig->link);
    return rig->lab && applied->settings.procedure.first && !ambiguous;
}

bool br_applied_is_pending(const br_rig *rig, const br_applied *applied)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (lacks_calibration(rig, applied, end) && can_calibrate(rig, applied, end))
            return true;
    return false;
}

br_status br_applied_calibrate(br_job *job, const br_rig *rig, br_applied *applied, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (!lacks_calibration(rig, applied, end))
            continue;
        if (!can_calibrate(rig, applied, end)) {
            applied->lacking = true;
            continue;
        }
        br_calibration entry;
        if (br_rig_calibrate(&applied->settings, rig, end, job->monitor, &entry, err) ||
            br_calibrations_put(applied->all, &entry, err) ||
            use(rig, br_calibrations_at(applied->all, end, entry.conditions.frequency), applied,
                err))
            return err->status;
    }
    return BR_OK;
}

br_status br_applied_record(br_job *job, const br_applied *applied, json_t *summary, br_error *err)
{
    if (applied->lacking)
        br_summary_note(summary, "The array is not calibrated, so methods that rely on its "
                                 "geometry lose gain: see `beamrig calibrate --help`.");
    if (applied->all->count == 0)
        return BR_OK;
    json_object_set_new(applied->used, "file", br_json_text(applied->settings.use.file));
    json_object_set(summary, "calibration", applied->used);
    const char *path = br_arena_printf(&job->arena, "%s/calibration.json", job->common.output);
    return br_arena_check(&job->arena, err) ? err->status
                                            : br_calibrations_write(path, applied->all, err);
}

void br_applied_free(br_applied *applied)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        br_shifter_destroy(applied->shifters[end]);
    if (applied->all)
        br_calibrations_free(applied->all);
    json_decref(applied->used);
    *applied = (br_applied){0};
}
