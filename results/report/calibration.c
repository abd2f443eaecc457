#include "results/report/calibration.h"

#include <string.h>

#include "results/table.h"

#define MOST_LISTED 24

/* The same findings go to the terminal and to the page, each as a label and a text. */
static const br_report_column columns[] = {{.heading = ""}, {.heading = "result"}};

#define ADD_FINDING(table, label, ...)                                                             \
    BR_ADD_CELLS(table, br_text_cell(label),                                                       \
                 br_text_cell(br_arena_printf((table)->arena, __VA_ARGS__)))

static void add_elements(br_report_table *findings, const br_table *table, br_element_list list)
{
    static const char *const labels[BR_ELEMENT_LISTS] = {"dead elements", "weak elements",
                                                         "left out"};
    char line[8 * MOST_LISTED] = "";
    size_t count = 0;
    for (size_t e = 0, length = 0; e < table->elements; e++)
        if (br_element_is_listed(table, e, list) && count++ < MOST_LISTED)
            length += (size_t)snprintf(line + length, sizeof line - length, "%s%zu",
                                       length ? ", " : "", e);
    if (count)
        ADD_FINDING(findings, labels[list], "%s%s", line, count > MOST_LISTED ? ", ..." : "");
}

static void add_check(br_report_table *findings, const br_check *check, br_verdict verdict)
{
    ADD_FINDING(findings, "check", "%s: %zu fresh probes show %.2f +- %.2f dB of beam gain lost",
                br_verdict_name(verdict), check->probes, check->loss_db, check->loss_interval);
    ADD_FINDING(findings, "probe error", "%.1f dB; uncalibrated %.1f dB", check->error_db,
                check->uncalibrated_error_db);
    if (isfinite(check->measured_beam_db))
        ADD_FINDING(findings, "beam to the reference",
                    "%.1f dB measured, %.1f dB predicted; uncalibrated %.1f dB measured",
                    check->measured_beam_db, check->predicted_beam_db, check->uncalibrated_beam_db);
}

static br_report_table list_findings(const br_calibration_outcome *outcome, br_arena *arena)
{
    const br_calibrated *result = &outcome->entry.result;
    br_report_table findings = {arena, columns, .column_count = BR_COUNT(columns)};
    ADD_FINDING(&findings, "method", "%s", br_calibration_method_names[result->method]);
    if (result->slots)
        ADD_FINDING(&findings, "slots", "%zu, at a measured PNR of %.1f dB", result->slots,
                    result->check.pnr_db);
    if (result->spoiled)
        ADD_FINDING(&findings, "faults", "%zu soundings were spoiled, and sent again",
                    result->spoiled);
    if (isfinite(outcome->phase_uncertainty_deg))
        ADD_FINDING(&findings, "uncertainty", "%.2f deg and %.2f dB rms per element",
                    outcome->phase_uncertainty_deg, outcome->gain_uncertainty_db);
    if (outcome->scored && isfinite(outcome->mismatch.phase_rms_deg))
        ADD_FINDING(&findings, "against the twin's truth",
                    "%.2f deg and %.2f dB rms; beams lose %.2f dB, at worst %.2f",
                    outcome->mismatch.phase_rms_deg, outcome->mismatch.gain_rms_db,
                    outcome->beam_loss.mean_db, outcome->beam_loss.worst_db);
    if (!result->table)
        ADD_FINDING(&findings, "stored beams",
                    "%zu; number %zu is the strongest towards the reference", result->beam_count,
                    outcome->strongest_beam);
    for (br_element_list list = 0; result->table && list < BR_ELEMENT_LISTS; list++)
        add_elements(&findings, result->table, list);
    if (result->check.probes)
        add_check(&findings, &result->check, outcome->verdict);
    return findings;
}

static const char *title_of(const br_calibration *entry, br_arena *arena)
{
    const br_conditions *at = &entry->conditions;
    const char *origin = strcmp(entry->origin, "twin") == 0     ? "on the twin"
                         : strcmp(entry->origin, "import") == 0 ? "imported"
                                                                : "on hardware";
    const char *title =
        br_arena_printf(arena, "%s array, %zux%zu, at %.9g GHz, %s", br_end_names[at->end],
                        at->geometry.columns, at->geometry.rows, at->frequency / 1e9, origin);
    return title ? title : "";
}

void br_calibration_print(const br_calibration_outcome *outcome, br_arena *arena, FILE *stream)
{
    const br_report_table findings = list_findings(outcome, arena);
    fprintf(stream, "%s\n", title_of(&outcome->entry, arena));
    br_report_table_print_rows(&findings, "  ", stream);
    fputc('\n', stream);
}

static void add_conditions(br_report_table *findings, const br_calibration *entry)
{
    const br_conditions *at = &entry->conditions;
    if (*at->model)
        ADD_FINDING(findings, "array", "%s %s, gain setting %s", at->model, at->serial, at->gain);
    if (isfinite(at->temperature))
        ADD_FINDING(findings, "temperature", "%g C", at->temperature);
    ADD_FINDING(findings, "made", "%s", entry->time);
    if (entry->result.method == BR_CALIBRATE_IMPORTED)
        return;
    char distance[32] = "far field";
    if (entry->reference.distance > 0)
        snprintf(distance, sizeof distance, "%g m", entry->reference.distance);
    ADD_FINDING(findings, "reference antenna", "azimuth %g deg, elevation %g deg, %s",
                br_degrees(entry->reference.azimuth), br_degrees(entry->reference.elevation),
                distance);
}

static void add_summary(br_page *page, const br_calibration_outcome *outcome, br_arena *arena)
{
    br_page_heading(page, title_of(&outcome->entry, arena));
    if (strcmp(outcome->entry.origin, "twin") == 0)
        br_page_notice(page, false, "These figures come from the emulated lab, not from hardware.");
    if (br_calibration_failed_check(outcome))
        br_page_notice(page, true,
                       "The table misses fresh probes by more than the limit allows. "
                       "Take more slots or a higher PNR.");
    br_report_table findings = list_findings(outcome, arena);
    add_conditions(&findings, &outcome->entry);
    br_report_table_to_page(&findings, page);
}

br_status br_calibration_report(const br_calibration_outcome *outcomes, size_t count,
                                const char *configuration, const char *path, br_arena *arena,
                                br_error *err)
{
    br_page *page;
    if (br_page_create("beamrig calibration", &page, err))
        return err->status;
    br_status status = BR_OK;
    for (size_t i = 0; i < count && !status; i++) {
        add_summary(page, &outcomes[i], arena);
        status = br_page_calibration(page, &outcomes[i].entry, arena, err);
    }
    br_page_listing(page, "Configuration", configuration);
    const bool failed = status || br_arena_check(arena, err) || br_page_save(page, path, err);
    br_page_destroy(page);
    return failed ? err->status : BR_OK;
}
