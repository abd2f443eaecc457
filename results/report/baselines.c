/* A run's measured rates beside the same methods simulated on datasets. */
#include "formats/json.h"
#include "results/report/summary.h"

static const char *label_of(br_arena *arena, const json_t *baseline)
{
    return br_arena_printf(arena, "%s%s", br_json_string(baseline, "label", ""),
                           json_is_true(json_object_get(baseline, "trained_on")) ? ", trained on"
                                                                                 : "");
}

static const json_t *result_of(const json_t *baseline, const char *method)
{
    return json_object_get(json_object_get(baseline, "methods"), method);
}

static br_report_cell rate_cell(br_arena *arena, const json_t *result, const char *rate)
{
    if (!result)
        return br_text_cell(NULL);
    return br_text_cell(br_arena_printf(arena, "%s (%.1f%%)",
                                        br_summary_figure(arena, result, rate, 2),
                                        100 * br_json_number_at(result, "share")));
}

br_report_table br_baselines_table(br_arena *arena, const json_t *summary)
{
    const json_t *baselines = json_object_get(summary, "baselines"), *method, *baseline;
    const size_t count = json_array_size(baselines);
    br_report_column *columns = BR_NEW(arena, br_report_column, count + 2);
    br_report_table table = {arena, columns, .column_count = count + 2};
    const char *name;
    size_t i;
    if (!columns || !count)
        return table;
    columns[0].heading = "rate (share)";
    columns[1] = (br_report_column){.heading = "this run", .decimals = 2};
    json_object_foreach (json_object_get(summary, "methods"), name, method) {
        BR_ADD_CELLS(&table, br_text_cell(name), rate_cell(arena, method, "measured_rate"));
        json_array_foreach (baselines, i, baseline)
            BR_ADD_CELLS(&table, rate_cell(arena, result_of(baseline, name), "rate"));
    }
    BR_ADD_CELLS(&table, br_text_cell("bound"), br_json_cell(summary, "bound_rate"));
    json_array_foreach (baselines, i, baseline) {
        columns[i + 2] = (br_report_column){.heading = label_of(arena, baseline), .decimals = 2};
        BR_ADD_CELLS(&table, br_json_cell(baseline, "bound_rate"));
    }
    return table;
}

/* Of the run itself where `baseline` is NULL. */
static void add_shares(br_arena *arena, json_t *methods, const json_t *baseline, br_plot *plot)
{
    const size_t count = json_object_size(methods);
    double *x = BR_NEW(arena, double, 3 * count);
    const char *name;
    const json_t *method;
    size_t i = 0;
    if (!x)
        return;
    json_object_foreach (methods, name, method) {
        const json_t *result = baseline ? result_of(baseline, name) : method;
        x[i] = (double)i + 0.06 * (double)plot->count;
        x[count + i] = 100 * br_json_number_at(result, "share");
        x[2 * count + i++] = 100 * br_json_number_at(result, "share_ci");
    }
    br_plot_add(plot, (br_trace){BR_POINTS, baseline ? label_of(arena, baseline) : "this run",
                                 count, x, x + count, x + 2 * count,
                                 .color = baseline ? (int)plot->count - 1 : BR_BLACK});
}

void br_summary_add_baselines(br_arena *arena, const json_t *summary, br_page *page)
{
    json_t *methods = json_object_get(summary, "methods");
    const br_report_table table = br_baselines_table(arena, summary);
    const char **names = BR_NEW(arena, const char *, json_object_size(methods)), *name;
    const json_t *value;
    size_t i;
    if (!table.cell_count || !names)
        return;
    br_page_heading(page, "Beside simulated datasets");
    br_report_table_to_page(&table, page);
    br_page_text(page,
                 "Each dataset's column is a simulation of the same method and model at PNR %g dB, "
                 "SNR %g dB, narrowband and %s. Users that a model was trained on "
                 "are left out, unless the column says \"trained on\".",
                 br_json_number_at(summary, "pnr_db"), br_json_number_at(summary, "snr_db"),
                 json_object_get(summary, "ideal_rate") ? "through this rig's shifters"
                                                        : "with ideal phase shifters");
    br_plot plot = {.x.names = names, .y.label = "share of the bound (%)"};
    json_object_foreach (methods, name, value)
        names[plot.x.name_count++] = name;
    add_shares(arena, methods, NULL, &plot);
    json_array_foreach (json_object_get(summary, "baselines"), i, value)
        add_shares(arena, methods, value, &plot);
    br_page_plot(page, &plot, NULL);
}
