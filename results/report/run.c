#include "results/report/run.h"

#include <string.h>

#include "formats/json.h"
#include "results/columns.h"
#include "results/output_dir.h"
#include "results/report/publish.h"
#include "results/report/summary.h"

#define RATE_AXIS "rate (bit/s/Hz)"

typedef struct {
    br_arena *arena;
    br_page *page;
    const json_t *summary;
    json_t *methods;
} report;

static void add_table(const report *r, br_method_table_kind kind)
{
    const br_report_table table = br_method_table(r->arena, r->methods, kind);
    if (table.cell_count)
        br_report_table_to_page(&table, r->page);
}

/* Leaves out a table that is empty. */
static void add_section(const report *r, const char *heading, br_report_table table)
{
    if (!table.cell_count)
        return;
    br_page_heading(r->page, heading);
    br_report_table_to_page(&table, r->page);
}

static const char *pnr_kind(const report *r)
{
    return br_json_string(r->summary, "pnr_kind", "PNR");
}

static double level_at(const report *r, const char *key)
{
    return br_without_minus_zero(br_json_number_at(r->summary, key), 1);
}

/* What every table of rates holds for. */
static const char *levels_text(const report *r)
{
    const char *text =
        br_arena_printf(r->arena, "%s %.1f dB, SNR %.1f dB", pnr_kind(r),
                        level_at(r, "measured_pnr_db"), level_at(r, "measured_snr_db"));
    return text ? text : "";
}

static const char *bound_text(const report *r)
{
    return br_summary_figure(r->arena, r->summary, "bound_rate",
                             br_rate_decimals(br_json_number_at(r->summary, "bound_rate")));
}

static bool has_figures(const report *r)
{
    return br_json_number_at(r->summary, "frames") > br_json_number_at(r->summary, "faulty_frames");
}

static const char *early_end(const report *r)
{
    return json_is_true(json_object_get(r->summary, "complete"))
               ? NULL
               : "The run ended early. The figures cover the frames that it finished.";
}

static void add_headline(const report *r)
{
    const json_t *summary = r->summary, *note;
    size_t i;
    const char *profile = br_json_string(summary, "profile", NULL);
    br_page_notice(r->page, false, "%s%s%s%s", br_summary_origin(summary),
                   profile ? " Impairment profile: " : "", profile ? profile : "",
                   profile ? "." : "");
    if (early_end(r))
        br_page_notice(r->page, true, "%s", early_end(r));
    json_array_foreach (json_object_get(summary, "notes"), i, note)
        br_page_notice(r->page, true, "%s", json_string_value(note));
    br_page_tile(r->page, "bound, bit/s/Hz", "%s", bound_text(r));
    char label[64];
    snprintf(label, sizeof label, "measured %s (set to %g)", pnr_kind(r),
             br_json_number_at(summary, "pnr_db"));
    br_page_tile(r->page, label, "%s dB",
                 br_summary_figure(r->arena, summary, "measured_pnr_db", 2));
    snprintf(label, sizeof label, "payload SNR (set to %g)", br_json_number_at(summary, "snr_db"));
    br_page_tile(r->page, label, "%s dB",
                 br_summary_figure(r->arena, summary, "measured_snr_db", 2));
    br_page_tile(r->page, "frames", "%s", br_summary_figure(r->arena, summary, "frames", 0));
    br_page_tile(r->page, "frames with a fault", "%s",
                 br_summary_figure(r->arena, summary, "faulty_frames", 0));
    br_add_quantity_tiles(r->arena, summary, r->page);
}

static void add_results(const report *r)
{
    add_table(r, BR_RATES_TABLE);
    br_page_text(
        r->page,
        "At %s. The measured rate is log₂(1 + SINR) of known symbols as received. The simulated "
        "rate is the same method on the same channel, with fresh noise and no radio. The "
        "bound is the rate of the array's best codes. Goodput counts bits that pass their "
        "CRC, over time that includes probes, turnarounds and computing. ± is a 95%% interval over "
        "%s.",
        levels_text(r), br_json_string(r->summary, "intervals_over", "frames"));
}

static void add_shortlists(const report *r)
{
    const br_report_table table = br_shortlist_table(r->arena, r->methods);
    if (!table.cell_count)
        return;
    br_page_heading(r->page, "Shortlists");
    br_page_text(r->page,
                 "These methods sound only the K likeliest pairs of beams. The last five columns "
                 "count the frames in which one fell back to a full sweep, whose probes are in its "
                 "mean. The method named position uses no LIDAR.");
    br_report_table_to_page(&table, r->page);
}

/* The same curves as the loss from the bound, where methods that lie close come apart. */
static void subtract_bound(const report *r, const double *bound, br_plot *plot)
{
    for (br_trace *trace = plot->traces; trace < plot->traces + plot->count; trace++) {
        double *loss = BR_NEW(r->arena, double, trace->count);
        for (size_t i = 0; loss && i < trace->count; i++)
            loss[i] = trace->y[i] - bound[i];
        trace->y = loss;
        trace->error = NULL;
    }
}

static void add_rates(const report *r)
{
    const size_t count = json_array_size(br_json_at(r->summary, "curve.snr_db"));
    const double *bound = br_summary_list(r->arena, r->summary, "curve.bound_rate", count, 1);
    br_plot plot = {.x.label = "SNR before array gain (dB)", .y.label = RATE_AXIS, .height = 235};
    const char *name;
    const json_t *method;
    int color = 0;
    json_object_foreach (r->methods, name, method)
        br_summary_add_curves(r->arena, r->summary, method, name, color++, &plot);
    br_plot_add(&plot, (br_trace){BR_LINE, "bound", count,
                                  br_summary_list(r->arena, r->summary, "curve.snr_db", count, 1),
                                  bound, .color = BR_BLACK});
    br_plot_add(&plot, (br_trace){.label = "simulated", .color = BR_GREY, .dashed = true});
    if (!count || r->arena->failed)
        return;
    br_page_heading(r->page, "Rate against SNR");
    br_page_plot(r->page, &plot,
                 "Solid: measured, with 95% error bars. Dashed: simulated, with a 95% band. Frames "
                 "take the SNRs in turn; a point that the rig could not reach is left out.");
    subtract_bound(r, bound, &plot);
    plot.y.label = "rate minus the bound (bit/s/Hz)";
    br_page_plot(r->page, &plot,
                 "The same means, minus the bound. A gap between solid and dashed that opens with "
                 "SNR is the rig's error floor.");
}

/* An older run's budget lacks some steps, and starts from the bound. */
static void add_waterfall(const report *r, const char *name, const json_t *method, double lowest)
{
    const bool has_ideal = !isnan(br_json_number_at(r->summary, "ideal_rate"));
    const char *names[BR_BUDGET_STEPS + 2] = {has_ideal ? "ideal" : "bound"};
    double levels[BR_COUNT(names)] = {
        br_json_number_at(r->summary, has_ideal ? "ideal_rate" : "bound_rate")};
    size_t count = 1;
    for (br_budget_step step = 0; step < BR_BUDGET_STEPS; step++) {
        names[count] = br_rate_after_column(step)->heading;
        levels[count] = br_json_number_at(method, br_rate_after_column(step)->json);
        count += isnan(levels[count]) ? 0 : 1;
    }
    names[count] = br_json_string(method, "rate_kind", "measured");
    levels[count++] = br_json_number_at(method, "measured_rate");
    const double highest = fmax(levels[0], br_json_number_at(r->summary, "bound_rate"));
    const double span = fmax(highest - lowest, 0.1);
    br_plot plot = {.title = name,
                    .x = {.names = names, .name_count = count},
                    .y = {.label = RATE_AXIS, fmax(lowest - 0.3 * span, 0), highest + 0.22 * span},
                    .width = BR_PAGE_WIDTH / 2,
                    .height = 175};
    br_plot_add(&plot, (br_trace){BR_WATERFALL, .count = count, .y = levels});
    br_page_plot(r->page, &plot, NULL);
}

static void add_budget(const report *r)
{
    const char *name, *meanings = "";
    const json_t *method;
    double lowest = INFINITY;
    for (br_budget_step step = 0; meanings && step < BR_BUDGET_STEPS; step++) {
        meanings = br_arena_printf(r->arena, "%s %s", meanings, br_loss_column(step)->meaning);
        json_object_foreach (r->methods, name, method)
            lowest = fmin(lowest, br_json_number_at(method, br_rate_after_column(step)->json));
    }
    if (!meanings)
        return;
    br_page_heading(r->page, "Loss budget");
    br_page_text(
        r->page,
        "Where the rate goes at %s, from the best phase-only weights down to what was "
        "measured. A full sounding at a PNR of %s dB, the survey, stands for the true channel, so "
        "every step is one "
        "that hardware can measure.%s The plots share one axis, which need not start at 0. They "
        "show each step's change of rate, and the table shows its loss, which has the other sign.",
        levels_text(r), br_summary_figure(r->arena, r->summary, "survey_pnr_db", 0), meanings);
    json_object_foreach (r->methods, name, method)
        add_waterfall(r, name, method, lowest);
    add_table(r, BR_LOSS_TABLE);
}

static void add_latency(const report *r)
{
    br_plot host = {.x = {.label = "last pilot sample to shifter codes (µs)", .log = true},
                    .y = {.label = "frames at or below (%)", 0, 102}};
    const size_t methods = json_object_size(r->methods);
    const char **names = BR_NEW(r->arena, const char *, methods);
    double *times = BR_NEW(r->arena, double, 2 * methods);
    const char *name;
    const json_t *m;
    if (!names || !times)
        return;
    json_object_foreach (r->methods, name, m) {
        const size_t count = json_array_size(br_json_at(m, "latency.percent")), i = host.count;
        names[i] = name;
        times[i] = 1e3 * br_json_number_at(m, "sweep_s");
        times[methods + i] = 1e3 * br_json_number_at(m, "airtime_s");
        br_plot_add(&host, (br_trace){BR_LINE, name, count,
                                      br_summary_list(r->arena, m, "latency.seconds", count, 1e6),
                                      br_summary_list(r->arena, m, "latency.percent", count, 1),
                                      .color = (int)i});
    }
    br_plot device = {.x = {.names = names, .name_count = methods}, .y.label = "time (ms)"};
    br_plot_add(&device, (br_trace){BR_BARS, "probing", methods, .y = times});
    br_plot_add(&device,
                (br_trace){BR_BARS, "whole turn", methods, .y = times + methods, .color = BR_GREY});
    br_page_heading(r->page, "Loop latency");
    br_page_plot(r->page, &host,
                 "Computing alone, on the host's clock, so it differs from run to run.");
    br_page_plot(r->page, &device,
                 "A turn runs from sync to the end of the data, and the time to beam from the last "
                 "pilot to the new beam on the air. Both include computing.");
    add_table(r, BR_TIMING_TABLE);
}

static br_status write_page(report *r, const char *folder, const char *path, br_error *err)
{
    char title[256];
    size_t end = strlen(folder);
    while (end > 1 && folder[end - 1] == '/')
        end--;
    const char *slash = memrchr(folder, '/', end), *name = slash ? slash + 1 : folder;
    snprintf(title, sizeof title, "beamrig run: %.*s", (int)(folder + end - name), name);
    if (br_page_create(title, &r->page, err))
        return err->status;
    add_headline(r);
    if (has_figures(r)) {
        add_results(r);
        add_section(r, "Other figures", br_method_table(r->arena, r->methods, BR_OTHERS_TABLE));
        add_section(r, "The methods' own metrics", br_metrics_table(r->arena, r->methods));
        add_shortlists(r);
        br_summary_add_baselines(r->arena, r->summary, r->page);
        add_rates(r);
        add_budget(r);
        br_summary_add_example(r->arena, r->summary, r->page);
        add_latency(r);
    }
    br_summary_add_setup(r->summary, r->page);
    const bool failed =
        br_arena_check(r->arena, err) || br_publish(r->page, path, r->summary, "frames", err);
    br_page_destroy(r->page);
    return failed ? err->status : BR_OK;
}

static void print_rates(const report *r, FILE *text)
{
    const json_t *summary = r->summary;
    const br_report_table rates = br_method_table(r->arena, r->methods, BR_TERMINAL_TABLE);
    const br_report_table metrics = br_metrics_table(r->arena, r->methods);
    const br_report_table baselines = br_baselines_table(r->arena, summary);
    if (r->arena->failed)
        return;
    fprintf(text, "%s frames, %s. Rates in bit/s/Hz, ± 95%%.\n\n",
            br_summary_figure(r->arena, summary, "frames", 0), levels_text(r));
    br_report_table_print(&rates, text);
    fprintf(text, "bound\t\t%s\n\n", bound_text(r));
    if (metrics.cell_count) {
        br_report_table_print(&metrics, text);
        fputc('\n', text);
    }
    if (baselines.cell_count) {
        br_report_table_print(&baselines, text);
        fprintf(text, "The datasets' columns are simulated, at PNR %g dB, SNR %g dB.\n\n",
                br_json_number_at(summary, "pnr_db"), br_json_number_at(summary, "snr_db"));
    }
}

static void print_summary(const report *r, FILE *text)
{
    const br_report_table shortlists = br_shortlist_table(r->arena, r->methods);
    const json_t *note;
    size_t i;
    fprintf(text, "%s\n", br_summary_origin(r->summary));
    if (has_figures(r))
        print_rates(r, text);
    if (shortlists.cell_count) {
        fputs("Shortlists, and the frames that fell back to a full sweep, by cause:\n\n", text);
        br_report_table_print(&shortlists, text);
        fputc('\n', text);
    }
    if (early_end(r))
        fprintf(text, "%s\n", early_end(r));
    json_array_foreach (json_object_get(r->summary, "notes"), i, note)
        fprintf(text, "%s\n", json_string_value(note));
}

br_status br_run_report(const json_t *summary, const char *folder, FILE *text, json_t *result,
                        br_error *err)
{
    br_arena arena = {0};
    report r = {&arena, NULL, summary, json_object_get(summary, "methods")};
    json_object_update(result, (json_t *)summary);
    json_object_del(result, "example");
    json_object_del(result, "configuration");
    print_summary(&r, text);
    const char *path = folder ? br_arena_printf(&arena, "%s/report.html", folder) : NULL;
    const bool failed = br_arena_check(&arena, err) || (path && write_page(&r, folder, path, err));
    if (path && !failed) {
        json_object_set_new(result, "report", br_json_text(path));
        fprintf(text, "Report: %s\n", path);
    }
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}
