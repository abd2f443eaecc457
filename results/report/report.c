#include "results/report/report.h"

#include <stdarg.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/json.h"
#include "formats/mat_write.h"
#include "formats/npz.h"
#include "results/report/publish.h"

void br_report_show(const br_report *report, const br_report_table *table)
{
    br_report_table_to_page(table, report->page);
    br_report_table_print(table, report->text);
    fputc('\n', report->text);
}

void br_report_show_row(const br_report *report, const br_report_table *table)
{
    json_t *rows = br_report_table_json(table);
    json_object_update(report->json, json_array_get(rows, 0));
    json_decref(rows);
    br_report_show(report, table);
}

br_status br_report_save(const br_report *report, const char *name, const br_report_table *table,
                         br_error *err)
{
    const char *path = br_output_dir_file(report->dir, report->arena, "table-%s.csv", name);
    return br_report_table_save_csv(table, path, err);
}

br_status br_report_plot(const br_report *report, const char *stem, const br_plot *plot,
                         const char *caption, br_error *err)
{
    const char *svg = br_output_dir_file(report->dir, report->arena, "%s.svg", stem);
    const char *pdf = br_output_dir_file(report->dir, report->arena, "%s.pdf", stem);
    if (br_arena_check(report->arena, err))
        return err->status;
    br_page_plot(report->page, plot, caption);
    return br_plot_save(plot, svg, err) ? err->status : br_plot_save(plot, pdf, err);
}

br_status br_report_figure(const br_report *report, const char *name, const br_plot *plot,
                           const char *caption, br_error *err)
{
    char stem[128];
    snprintf(stem, sizeof stem, "figure-%s", name);
    if (br_report_plot(report, stem, plot, caption, err))
        return err->status;
    const br_report_column columns[] = {
        {.key = "trace"},
        {.key = plot->x.label ? plot->x.label : ""},
        {.key = plot->y.label ? plot->y.label : "", .interval_key = "interval"},
    };
    br_report_table table = {report->arena, columns, .column_count = BR_COUNT(columns)};
    for (const br_trace *t = plot->traces; t < plot->traces + plot->count; t++)
        for (size_t i = 0; i < t->count; i++)
            BR_ADD_CELLS(&table, br_text_cell(t->label), br_number_cell(t->x ? t->x[i] : (double)i),
                         br_estimate_cell(t->y[i], t->error ? t->error[i] : NAN));
    const char *path = br_output_dir_file(report->dir, report->arena, "%s.csv", stem);
    return br_report_table_save_csv(&table, path, err);
}

void br_report_note(const br_report *report, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    br_page_text(report->page, "%s", text);
    fprintf(report->text, "%s\n", text);
    json_array_append_new(json_object_get(report->json, "notes"), br_json_text(text));
}

br_status br_report_arrays(const br_report *report, const char *stem, const br_named_tensor *arrays,
                           size_t count, br_error *err)
{
    const char *npz = br_output_dir_file(report->dir, report->arena, "%s.npz", stem);
    const char *mat = br_output_dir_file(report->dir, report->arena, "%s.mat", stem);
    if (br_arena_check(report->arena, err) || br_npz_write(npz, arrays, count, err))
        return err->status;
    return br_mat_write(mat, NULL, arrays, count, err);
}

void br_report_introduce(const br_report *report, const char *format, ...)
{
    const char *profile = br_json_string(report->json, "profile", NULL);
    const bool real = !strcmp(br_json_string(report->json, "origin", ""), "hardware");
    char text[512];
    const size_t length = (size_t)snprintf(text, sizeof text, "On %s%.20s%s, at %.9g GHz: ",
                                           real ? "hardware" : "the ", profile ? profile : "",
                                           real      ? ""
                                           : profile ? " twin, not on hardware"
                                                     : "twin",
                                           br_json_number(report->json, "carrier_hz", NAN) / 1e9);
    va_list args;
    va_start(args, format);
    vsnprintf(text + length, sizeof text - length, format, args);
    va_end(args);
    br_page_notice(report->page, false, "%s.", text);
    fprintf(report->text, "%s.\n", text);
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(report->json, "notes"), i, note) {
        br_page_notice(report->page, true, "%s", json_string_value(note));
        fprintf(report->text, "%s\n", json_string_value(note));
    }
    fputc('\n', report->text);
}

br_status br_report_conclude(const br_report *report, const char *configuration, br_error *err)
{
    const char *summary = br_output_dir_file(report->dir, report->arena, "summary.json");
    const char *page = br_output_dir_file(report->dir, report->arena, "report.html");
    br_page_listing(report->page, "Settings", configuration);
    if (br_arena_check(report->arena, err) || br_json_write(summary, report->json, err) ||
        br_publish(report->page, page, report->json, NULL, err))
        return err->status;
    fprintf(report->text, "Report: %s\n", page);
    return BR_OK;
}
