/* The tables of a run's report. */
#include <string.h>

#include "formats/json.h"
#include "results/columns.h"
#include "results/report/summary.h"

/* A column of a table. A list of them ends with zeros. */
typedef struct {
    const char *json;       /* names the quantity */
    const char *heading;    /* in place of its own */
    const char *percentile; /* which one, for a quantity that has them */
} entry;

// clang-format off
static const entry terminal[] = {
    {.json = "probes"}, {"measured_rate", .heading = "measured"},
    {"simulated_rate", .heading = "simulated"}, {"share", .heading = "share %"},
    {"goodput_bps", .heading = "Mbit/s"}, {.json = "sweep_s"}, {.json = "time_to_beam_s"}, {0},
};
static const entry rates[] = {
    {.json = "probes"}, {.json = "measured_rate"}, {.json = "simulated_rate"}, {.json = "rate_gap"},
    {.json = "share"}, {.json = "goodput_bps"}, {.json = "estimate_error_db"}, {0},
};
static const entry timing[] = {
    {.json = "time_to_beam_s"}, {"latency", "host time, median", .percentile = "p50_s"},
    {"latency", "99th percentile", .percentile = "p99_s"},
    {.json = "probes"}, {.json = "slots"}, {.json = "sweep_s"}, {.json = "airtime_s"},
    {.json = "bits_passed_share"}, {0},
};
// clang-format on

static bool lists(const entry *entries, const br_result_column *column)
{
    while (entries->json && strcmp(entries->json, column->json) != 0)
        entries++;
    return entries->json != NULL;
}

static bool has_its_place(const br_result_column *column)
{
    for (br_budget_step step = 0; step < BR_BUDGET_STEPS; step++)
        if (column == br_loss_column(step) || column == br_rate_after_column(step))
            return true;
    return column->per_run || lists(rates, column) || lists(timing, column);
}

static const entry *other_entries(br_arena *arena)
{
    entry *entries = BR_NEW(arena, entry, br_result_column_count + 1), *next = entries;
    for (size_t i = 0; entries && i < br_result_column_count; i++) {
        const br_result_column *column = &br_result_columns[i];
        if (!column->json || !column->heading || has_its_place(column))
            continue;
        next->json = column->json;
        if (column->reduction == BR_PERCENTILES) {
            next->heading = br_arena_printf(arena, "%s, median", column->heading);
            next->percentile = "p50_s";
        }
        next++;
    }
    return entries;
}

static const entry *loss_entries(br_arena *arena)
{
    entry *entries = BR_NEW(arena, entry, BR_BUDGET_STEPS + 1);
    for (br_budget_step step = 0; entries && step < BR_BUDGET_STEPS; step++)
        entries[step].json = br_loss_column(step)->json;
    return entries;
}

static bool is_duration(const br_result_column *column)
{
    return column->unit && !strcmp(column->unit, "s");
}

/* "12.3 µs" */
static const char *duration_text(br_arena *arena, double seconds)
{
    if (isnan(seconds))
        return br_cell_text(arena, br_number_cell(NAN), 1, 0);
    if (seconds < 0.9995e-3)
        return br_arena_printf(arena, "%.3g µs", seconds * 1e6);
    if (seconds < 0.9995)
        return br_arena_printf(arena, "%.3g ms", seconds * 1e3);
    return br_arena_printf(arena, "%.3g s", seconds);
}

static const char *heading_of(br_arena *arena, const br_result_column *column)
{
    return column->unit && !is_duration(column)
               ? br_arena_printf(arena, "%s (%s)", column->heading, column->unit)
               : column->heading;
}

static const char *text_of(br_arena *arena, const json_t *json, const br_result_column *column,
                           const entry *how)
{
    br_report_cell cell = how->percentile
                              ? br_json_cell(br_json_at(json, column->json), how->percentile)
                              : br_json_cell(json, column->json);
    if (is_duration(column))
        return duration_text(arena, cell.value);
    const bool is_rate = column->unit && !strcmp(column->unit, "bit/s/Hz");
    const char *text = br_cell_text(arena, cell, column->scale != 0 ? column->scale : 1,
                                    is_rate ? br_rate_decimals(cell.value) : column->decimals);
    const char *kind = br_json_string(json, "rate_kind", "measured");
    if (!strcmp(column->json, "measured_rate") && strcmp(kind, "measured") != 0)
        return br_arena_printf(arena, "%s (%s)", text, kind);
    return text;
}

br_report_table br_method_table(br_arena *arena, json_t *methods, br_method_table_kind kind)
{
    const entry *entries = kind == BR_TERMINAL_TABLE ? terminal
                           : kind == BR_RATES_TABLE  ? rates
                           : kind == BR_TIMING_TABLE ? timing
                           : kind == BR_LOSS_TABLE   ? loss_entries(arena)
                                                     : other_entries(arena);
    size_t count = 0;
    while (entries && entries[count].json)
        count++;
    br_report_column *columns = BR_NEW(arena, br_report_column, count + 1);
    br_report_table table = {.arena = arena, .columns = columns, .column_count = count + 1};
    if (!columns || !count)
        return table;
    columns[0].heading = kind == BR_LOSS_TABLE ? "loss (bit/s/Hz)" : "method";
    for (size_t i = 0; i < count; i++)
        columns[i + 1].heading = entries[i].heading
                                     ? entries[i].heading
                                     : heading_of(arena, br_find_column(entries[i].json));
    const char *name;
    const json_t *method;
    json_object_foreach (methods, name, method) {
        BR_ADD_CELLS(&table, br_text_cell(name));
        for (const entry *at = entries; at->json; at++)
            BR_ADD_CELLS(&table,
                         br_text_cell(text_of(arena, method, br_find_column(at->json), at)));
    }
    return table;
}

/* A metric's scale is not known, so it gets significant digits. */
static const char *metric_text(br_arena *arena, const json_t *method, const char *metric)
{
    const br_report_cell mean = br_json_cell(method, metric);
    if (isnan(mean.value))
        return NULL;
    return isnan(mean.interval) ? br_arena_printf(arena, "%.4g", mean.value)
                                : br_arena_printf(arena, "%.4g ± %.2g", mean.value, mean.interval);
}

br_report_table br_metrics_table(br_arena *arena, json_t *methods)
{
    static const br_report_column columns[] = {
        {.heading = "method"}, {.heading = "metric"}, {.heading = "mean"}};
    br_report_table table = {.arena = arena, .columns = columns, .column_count = BR_COUNT(columns)};
    const char *name;
    const json_t *method, *metric;
    size_t i;
    json_object_foreach (methods, name, method)
        json_array_foreach (json_object_get(method, "metrics"), i, metric)
            if (json_is_string(metric))
                BR_ADD_CELLS(&table, br_text_cell(name), br_text_cell(json_string_value(metric)),
                             br_text_cell(metric_text(arena, method, json_string_value(metric))));
    return table;
}

br_report_table br_shortlist_table(br_arena *arena, json_t *methods)
{
    static const br_report_column columns[] = {
        {.heading = "method"},
        {.heading = "mean K", .decimals = 2},
        {.heading = "probes", .decimals = 2},
        {.heading = "% of sweep", .decimals = 1, .scale = 100},
        {.heading = "no scan"}, /* from here on, in the order of br_fallback */
        {.heading = "stale"},
        {.heading = "incomplete"},
        {.heading = "no pose"},
        {.heading = "poor link"},
    };
    _Static_assert(BR_COUNT(columns) == 4 + BR_FALLBACKS - 1, "each cause needs a heading");
    br_report_table table = {.arena = arena, .columns = columns, .column_count = BR_COUNT(columns)};
    const char *name;
    const json_t *method;
    json_object_foreach (methods, name, method) {
        const json_t *shortlist = json_object_get(method, "shortlist");
        if (!shortlist)
            continue;
        BR_ADD_CELLS(&table, br_text_cell(name), br_json_cell(shortlist, "mean_k"),
                     br_json_cell(method, "probes"), br_json_cell(shortlist, "share_of_sweep"));
        for (br_fallback cause = BR_NO_FALLBACK + 1; cause < BR_FALLBACKS; cause++)
            BR_ADD_CELLS(&table, br_json_cell(json_object_get(shortlist, "fallbacks"),
                                              br_fallback_name(cause)));
    }
    return table;
}

void br_add_quantity_tiles(br_arena *arena, const json_t *summary, br_page *page)
{
    for (size_t i = 0; i < br_result_column_count; i++) {
        const br_result_column *column = &br_result_columns[i];
        if (!column->per_run || !column->heading)
            continue;
        const entry how = {.percentile = column->reduction == BR_PERCENTILES ? "p50_s" : NULL};
        const char *label = heading_of(arena, column),
                   *text = text_of(arena, summary, column, &how);
        if (label && text)
            br_page_tile(page, label, "%s", text);
    }
}
