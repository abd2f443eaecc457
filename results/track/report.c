#include "results/track/report.h"

#include <string.h>

#include "formats/json.h"
#include "results/report/publish.h"
#include "results/track/plots.h"

static const br_report_column score_columns[] = {
    {"method", .heading = "method"},
    {"share", "share %", .decimals = 1, .scale = 100, .interval_key = "share_ci"},
    {"outage", "outage %", .decimals = 1, .scale = 100, .interval_key = "outage_ci"},
    {"lost", "lost %", .decimals = 1, .scale = 100},
    {"recovery_s", "recovery ms", .decimals = 0, .scale = 1e3},
    {"rate", "bit/s/Hz", .decimals = 2},
    {"probing", "probing %", .decimals = 1, .scale = 100},
    {"updates_per_s", "updates/s", .decimals = 0},
    {"faulty_s", "faults ms", .decimals = 0, .scale = 1e3},
};

static const br_report_column budget_columns[] = {
    {"method", .heading = "share, %"},
    {"simulated", "simulation", .decimals = 1, .scale = 100},
    {"timing", "+ rig's timing", .decimals = 1, .scale = 100},
    {"probes", "+ real probes", .decimals = 1, .scale = 100},
    {"quantisation", "+ shifters", .decimals = 1, .scale = 100},
    {"array", "+ array and band", .decimals = 1, .scale = 100},
    {"rf", "+ RF", .decimals = 1, .scale = 100},
};

/* A row for each method that has `part`, or with NULL for each method. */
static br_report_table table_of(const json_t *summary, const char *part,
                                const br_report_column *columns, size_t count, br_arena *arena)
{
    br_report_table table = {arena, columns, .column_count = count};
    const char *name;
    json_t *method;
    json_object_foreach (json_object_get(summary, "methods"), name, method) {
        const json_t *figures = part ? json_object_get(method, part) : method;
        for (size_t i = 0; figures && i < count; i++)
            BR_ADD_CELLS(&table, i ? br_json_cell(figures, columns[i].key) : br_text_cell(name));
    }
    return table;
}

static const char *name_origin(const json_t *summary)
{
    static const char *const origins[][2] = {{"simulation", "Simulated, with no IQ"},
                                             {"twin", "On the twin, not on hardware"},
                                             {"hardware", "On hardware"},
                                             {"replay", "Replayed from a recording"}};
    const char *origin = br_json_string(summary, "origin", "");
    for (size_t i = 0; i < BR_COUNT(origins); i++)
        origin = strcmp(origin, origins[i][0]) ? origin : origins[i][1];
    return origin;
}

static const char *describe_origin(const json_t *summary, br_arena *arena)
{
    const char *origin = name_origin(summary);
    const double episodes = br_json_number(summary, "episodes", 0);
    const char *text = br_arena_printf(
        arena, "%s: %.0f episode%s %g s, at an SNR of %g dB and a PNR of %g dB.", origin, episodes,
        episodes == 1 ? " of" : "s, of which the first lasts",
        br_json_number(summary, "duration_s", NAN), br_json_number(summary, "snr_db", NAN),
        br_json_number(summary, "pnr_db", NAN));
    return text ? text : "";
}

static void say(const br_report *report, const char *text)
{
    br_page_text(report->page, "%s", text);
    fprintf(report->text, "%s\n", text);
}

static br_status show_tables(const br_report *report, const json_t *summary, br_error *err)
{
    const br_report_table scores =
        table_of(summary, NULL, score_columns, BR_COUNT(score_columns), report->arena);
    const br_report_table budget =
        table_of(summary, "budget", budget_columns, BR_COUNT(budget_columns), report->arena);
    const char *origin = describe_origin(summary, report->arena);
    br_page_notice(report->page, false, "%s", origin);
    fprintf(report->text, "%s\n\n", origin);
    br_report_show(report, &scores);
    if (budget.cell_count) {
        say(report, "Loss budget: the share as each part of the rig comes in.");
        br_report_show(report, &budget);
    }
    say(report, br_json_string(summary, "bound", ""));
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(summary, "notes"), i, note)
        say(report, json_string_value(note));
    if (report->dir && (br_report_save(report, "scores", &scores, err) ||
                        (budget.cell_count && br_report_save(report, "budget", &budget, err))))
        return err->status;
    return br_arena_check(report->arena, err);
}

static br_status write_files(const br_report *report, const br_track_results *results,
                             const json_t *summary, const br_episode *first, br_error *err)
{
    const char *page = br_output_dir_file(report->dir, report->arena, "report.html");
    if (br_json_write(br_output_dir_file(report->dir, report->arena, "summary.json"), summary,
                      err) ||
        br_track_plots(report, results, "The first episode", first, err))
        return err->status;
    br_page_listing(report->page, "Settings", br_json_string(summary, "configuration", ""));
    if (br_publish(report->page, page, summary, "updates", err))
        return err->status;
    fprintf(report->text, "Report: %s\n", page);
    return BR_OK;
}

br_status br_track_report(br_track_results *results, const json_t *summary, const br_episode *first,
                          FILE *text, br_error *err)
{
    br_report report = {&results->arena, results->updates ? &results->dir : NULL, .text = text};
    if (br_page_create("Beam tracking", &report.page, err))
        return err->status;
    const bool failed = show_tables(&report, summary, err) ||
                        (report.dir && write_files(&report, results, summary, first, err));
    br_page_destroy(report.page);
    return failed ? err->status : BR_OK;
}

char *br_track_report_so_far(const br_track_results *results, const json_t *scores,
                             const br_episode *episode)
{
    br_arena arena = {0};
    br_report report = {.arena = &arena};
    br_error err;
    const char *html;
    char heading[64];
    if (br_page_create("Beam tracking, live", &report.page, &err))
        return NULL;
    snprintf(heading, sizeof heading, "Episode %.0f", br_json_number(scores, "episode", 0));
    const br_report_table table =
        table_of(scores, NULL, score_columns, BR_COUNT(score_columns), &arena);
    br_page_notice(report.page, false, "%s.", name_origin(scores));
    br_report_table_to_page(&table, report.page);
    const bool failed = br_track_plots(&report, results, heading, episode, &err) ||
                        br_page_finish(report.page, &html, &err);
    char *text = failed ? NULL : strdup(html);
    br_page_destroy(report.page);
    br_arena_free(&arena);
    return text;
}
