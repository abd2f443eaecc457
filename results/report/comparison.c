#include "results/report/comparison.h"

#include "base/numeric.h"
#include "formats/json.h"
#include "results/report/publish.h"
#include "results/report/report.h"
#include "results/report/summary.h"

const char *const br_comparison_files[] = {
    "compare.csv",   "compare.html", "compare-tables.tex", "compare.mat", "compare-*.svg",
    "compare-*.pdf", NULL,
};

/* One row for each run and method. The keys after the first three are those of the summary: the
 * run's, and from FIRST_OF_METHOD on the method's. */
enum { FIRST_OF_RUN = 3, FIRST_OF_METHOD = 9 };
static const br_report_column csv_columns[] = {
    {.key = "run"},
    {.key = "origin"},
    {.key = "method"},
    [FIRST_OF_RUN] = {.key = "seed"},
    {.key = "frames"},
    {.key = "faulty_frames"},
    {.key = "measured_pnr_db"},
    {.key = "measured_snr_db"},
    {"bound_rate", .interval_key = "bound_rate_ci"},
    [FIRST_OF_METHOD] = {.key = "probes"},
    {"measured_rate", .interval_key = "measured_rate_ci"},
    {"simulated_rate", .interval_key = "simulated_rate_ci"},
    {"share", .interval_key = "share_ci"},
    {"goodput_bps", .interval_key = "goodput_bps_ci"},
};

typedef struct {
    br_report report;
    const json_t *comparison, *methods;
    json_t *runs;
} writer;

/* A measured PNR or SNR in dB, which keeps its sign even where it rounds to zero. */
static br_report_cell level_cell(br_arena *arena, const json_t *run, const char *key)
{
    const double db = br_json_number(run, key, NAN);
    return br_text_cell(br_arena_printf(arena, "%.1f", br_without_minus_zero(db, 1)));
}

static void add_rate_cells(br_report_table *table, const json_t *method)
{
    BR_ADD_CELLS(table, br_json_cell(method, "measured_rate"),
                 br_json_cell(method, "simulated_rate"), br_json_cell(method, "share"));
}

static void print_table(const json_t *comparison, br_arena *arena, FILE *stream)
{
    static const br_report_column columns[] = {
        {.heading = "method"},       {.heading = "run"},
        {.heading = "origin"},       {.heading = "PNR"},
        {.heading = "SNR"},          {.heading = "measured", 2},
        {.heading = "simulated", 2}, {.heading = "share %", 1, 100},
    };
    br_report_table table = {arena, columns, .column_count = BR_COUNT(columns)};
    const char *label;
    const json_t *item, *run;
    size_t i;
    json_array_foreach (json_object_get(comparison, "methods"), i, item) {
        const char *name = json_string_value(item);
        json_object_foreach (json_object_get(comparison, "runs"), label, run) {
            const json_t *method = json_object_get(json_object_get(run, "methods"), name);
            if (!method)
                continue;
            BR_ADD_CELLS(&table, br_text_cell(name), br_text_cell(label),
                         br_text_cell(br_summary_label(run)),
                         level_cell(arena, run, "measured_pnr_db"),
                         level_cell(arena, run, "measured_snr_db"));
            add_rate_cells(&table, method);
        }
    }
    br_report_table_print(&table, stream);
}

void br_comparison_print(const json_t *comparison, br_arena *arena, FILE *stream)
{
    print_table(comparison, arena, stream);
    fputs("\nLevels in dB and rates in bit/s/Hz, ± 95%. Settings that differ:", stream);
    const char *key;
    const json_t *value;
    size_t i = 0;
    json_object_foreach (json_object_get(comparison, "differences"), key, value)
        fprintf(stream, "%s %s", i++ ? "," : "", key);
    fprintf(stream, "%s.\n", i ? "" : " none");
    json_array_foreach (json_object_get(comparison, "notes"), i, value)
        fprintf(stream, "%s\n", json_string_value(value));
}

static br_status write_csv(const writer *w, br_error *err)
{
    br_arena *arena = w->report.arena;
    br_report_table table = {arena, csv_columns, .column_count = BR_COUNT(csv_columns)};
    const char *label, *name;
    const json_t *run, *method;
    json_object_foreach (w->runs, label, run) {
        json_object_foreach (json_object_get(run, "methods"), name, method) {
            BR_ADD_CELLS(&table, br_text_cell(label), br_text_cell(br_summary_label(run)),
                         br_text_cell(name));
            for (size_t i = FIRST_OF_RUN; i < BR_COUNT(csv_columns); i++)
                BR_ADD_CELLS(&table,
                             br_json_cell(i < FIRST_OF_METHOD ? run : method, csv_columns[i].key));
        }
    }
    const char *path = br_output_dir_file(w->report.dir, arena, "compare.csv");
    return br_report_table_save_csv(&table, path, err);
}

static void add_tables(const writer *w)
{
    static const br_report_column run_columns[] = {
        {.heading = "run"},
        {.heading = "origin"},
        {.heading = "frames"},
        {.heading = "with a fault"},
        {.heading = "PNR (dB)", 1},
        {.heading = "SNR (dB)"},
        {.heading = "bound (bit/s/Hz)", 2},
    };
    static const br_report_column method_columns[] = {
        {.heading = "run"},
        {.heading = "method"},
        {.heading = "measured rate (bit/s/Hz)", 2},
        {.heading = "simulated rate (bit/s/Hz)", 2},
        {.heading = "share of bound (%)", 1, 100},
        {.heading = "goodput (Mbit/s)", 2, 1e-6},
    };
    br_arena *arena = w->report.arena;
    br_report_table runs = {arena, run_columns, .column_count = BR_COUNT(run_columns)};
    br_report_table methods = {arena, method_columns, .column_count = BR_COUNT(method_columns)};
    const char *label, *name;
    const json_t *run, *method;
    json_object_foreach (w->runs, label, run) {
        BR_ADD_CELLS(&runs, br_text_cell(label), br_text_cell(br_summary_label(run)),
                     br_json_cell(run, "frames"), br_json_cell(run, "faulty_frames"),
                     br_json_cell(run, "measured_pnr_db"),
                     level_cell(arena, run, "measured_snr_db"), br_json_cell(run, "bound_rate"));
        json_object_foreach (json_object_get(run, "methods"), name, method) {
            BR_ADD_CELLS(&methods, br_text_cell(label), br_text_cell(name));
            add_rate_cells(&methods, method);
            BR_ADD_CELLS(&methods, br_json_cell(method, "goodput_bps"));
        }
    }
    br_report_table_to_page(&runs, w->report.page);
    br_report_table_to_page(&methods, w->report.page);
    br_page_text(w->report.page, "± and error bars are 95%% intervals.");
}

static void add_differences(const writer *w)
{
    json_t *differences = json_object_get(w->comparison, "differences");
    const char *key, *label;
    const json_t *values, *run;
    br_page_heading(w->report.page, "Settings that differ");
    if (!json_object_size(differences))
        br_page_text(w->report.page, "None.");
    else
        br_page_header(w->report.page, "key\trun\tvalue");
    json_object_foreach (differences, key, values) {
        size_t i = 0;
        json_object_foreach (w->runs, label, run) {
            const char *value = json_string_value(json_array_get(values, i));
            br_page_row(w->report.page, "%s\t%s\t%s", i++ ? "" : key, label,
                        value ? value : "unset");
        }
    }
}

/* A plot may travel without its page, so it says where each run came from. */
static const char *with_origin(const writer *w, const char *label, const json_t *run)
{
    return br_arena_printf(w->report.arena, "%s (%s)", label, br_summary_label(run));
}

static br_status add_bars(const writer *w, const char *key, double scale, const char *axis,
                          const char *file, br_error *err)
{
    const size_t count = json_array_size(w->methods);
    const char **names = BR_NEW(w->report.arena, const char *, count), *label;
    const char *interval_key = br_arena_printf(w->report.arena, "%s_ci", key);
    br_plot plot = {.x = {.names = names, .name_count = count}, .y.label = axis};
    const json_t *run;
    json_object_foreach (w->runs, label, run) {
        double *values = BR_NEW(w->report.arena, double, 2 * count);
        if (!values || !names || !interval_key)
            return br_fail(err, BR_MEMORY, "out of memory");
        for (size_t i = 0; i < count; i++) {
            names[i] = json_string_value(json_array_get(w->methods, i));
            const json_t *method = json_object_get(json_object_get(run, "methods"), names[i]);
            values[i] = scale * br_json_number_at(method, key);
            values[count + i] = scale * br_json_number_at(method, interval_key);
        }
        br_plot_add(&plot, (br_trace){BR_BARS, with_origin(w, label, run), count, .y = values,
                                      .error = values + count, .color = (int)plot.count});
    }
    return br_report_plot(&w->report, file, &plot, file, err);
}

/* One method's curves from every run; with NULL, every method's from the only run. */
static br_status add_curves(const writer *w, const char *only, const char *file, br_error *err)
{
    br_plot plot = {.x.label = "SNR before array gain (dB)", .y.label = "rate (bit/s/Hz)"};
    const char *label, *name;
    const json_t *run, *method;
    int color = 0;
    json_object_foreach (w->runs, label, run) {
        json_t *methods = json_object_get(run, "methods");
        const char *source = with_origin(w, label, run);
        plot.title = only ? only : source;
        json_object_foreach (methods, name, method)
            if (!only || method == json_object_get(methods, only))
                br_summary_add_curves(w->report.arena, run, method, only ? source : name,
                                      only ? color : color++, &plot);
        color++;
    }
    br_plot_add(&plot, (br_trace){.label = "simulated", .color = BR_GREY, .dashed = true});
    return br_report_plot(&w->report, file, &plot, file, err);
}

static br_status add_plots(const writer *w, br_error *err)
{
    br_page_heading(w->report.page, "Plots");
    br_page_text(w->report.page,
                 "Each is beside this page as SVG and PDF, under the name below it.");
    if (add_bars(w, "measured_rate", 1, "measured rate (bit/s/Hz)", "compare-rate", err) ||
        add_bars(w, "goodput_bps", 1e-6, "goodput (Mbit/s)", "compare-goodput", err))
        return err->status;
    if (json_object_size(w->runs) == 1)
        return add_curves(w, NULL, "compare-snr", err);
    size_t i;
    const json_t *name;
    json_array_foreach (w->methods, i, name) {
        char file[48];
        snprintf(file, sizeof file, "compare-snr-%zu", i + 1);
        if (add_curves(w, json_string_value(name), file, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_comparison_write(const json_t *comparison, const br_output_dir *dir, br_arena *arena,
                              br_error *err)
{
    writer w = {{arena, .dir = dir},
                comparison,
                json_object_get(comparison, "methods"),
                json_object_get(comparison, "runs")};
    if (write_csv(&w, err) || br_page_create("beamrig comparison", &w.report.page, err))
        return err->status;
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(comparison, "notes"), i, note)
        br_page_notice(w.report.page, true, "%s", json_string_value(note));
    add_tables(&w);
    br_status status = add_plots(&w, err);
    add_differences(&w);
    if (!status)
        status = br_publish(w.report.page, br_output_dir_file(dir, arena, "compare.html"),
                            comparison, NULL, err);
    br_page_destroy(w.report.page);
    return status;
}
