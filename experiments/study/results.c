/* A study's tables, figures and notes, each in all the forms that it is kept in. */
#include <stdarg.h>
#include <stdlib.h>

#include "experiments/study/study.h"
#include "formats/csv.h"
#include "formats/file.h"
#include "formats/json.h"

static const char *path_of(const br_study *study, const char *kind, const char *name,
                           const char *ending)
{
    const char *path = br_arena_printf(&study->job->arena, "%s/%s-%s%s", study->job->common.output,
                                       kind, name, ending);
    return path ? path : "";
}

static void put_header(br_csv_writer *csv, const br_study_table *table, bool by_seed)
{
    br_csv_put_text(csv, table->label_heading);
    br_csv_put_text(csv, by_seed ? "seed" : "seeds");
    for (const br_study_column *c = table->columns; c < table->columns + table->column_count; c++) {
        char interval[128];
        snprintf(interval, sizeof interval, "%s_interval", c->key);
        br_csv_put_text(csv, c->key);
        if (!by_seed)
            br_csv_put_text(csv, interval);
    }
    br_csv_end_row(csv);
}

/* As text, a label such as -20 would be guarded like a formula and no longer load as a number. */
static void put_label(br_csv_writer *csv, const char *label)
{
    char *end;
    const double number = strtod(label, &end);
    if (*label == '-' && !*end && isfinite(number))
        br_csv_put_number(csv, number);
    else
        br_csv_put_text(csv, label);
}

static br_status write_csv(const br_study *study, const br_study_table *table, bool by_seed,
                           br_error *err)
{
    const size_t seeds = study->settings.seeds, rows_a_point = by_seed ? seeds : 1;
    br_output output;
    if (br_output_open(path_of(study, "table", table->name, by_seed ? "-seeds.csv" : ".csv"),
                       &output, err))
        return err->status;
    br_csv_writer csv = {.stream = output.stream};
    put_header(&csv, table, by_seed);
    for (size_t row = 0; row < study->points * rows_a_point; row++) {
        const size_t point = row / rows_a_point, seed = row % rows_a_point;
        put_label(&csv, table->labels[point]);
        br_csv_put_integer(&csv, (long long)(by_seed ? study->job->common.seed + seed : seeds));
        for (size_t i = 0; i < table->column_count; i++) {
            const size_t value = table->columns[i].value;
            const br_tally tally = br_study_tally(study, point, value);
            br_csv_put_number(&csv, by_seed ? br_study_values(study, point, seed)[value]
                                            : br_tally_mean(&tally));
            if (!by_seed)
                br_csv_put_number(&csv, br_tally_interval(&tally));
        }
        br_csv_end_row(&csv);
    }
    return br_output_commit(&output, err);
}

static bool is_shown(const br_study *study, const br_study_column *column)
{
    for (size_t point = 0; column->heading && point < study->points; point++)
        if (br_study_tally(study, point, column->value).count)
            return true;
    return false;
}

static const char *cell_text(const br_study *study, const br_study_column *column, size_t point)
{
    br_arena *arena = &study->job->arena;
    const br_tally tally = br_study_tally(study, point, column->value);
    const double scale = column->percent ? 100 : 1, interval = scale * br_tally_interval(&tally);
    if (!tally.count)
        return "-";
    const char *text = br_arena_printf(arena, "%.*f", column->decimals, scale * tally.mean);
    if (text && interval > 0)
        text = br_arena_printf(arena, "%s ± %.*f", text, column->decimals, interval);
    if (text && tally.count < study->settings.seeds)
        text = br_arena_printf(arena, "%s (%zu of %zu seeds)", text, tally.count,
                               study->settings.seeds);
    return text ? text : "";
}

/* The header has the point SIZE_MAX. */
static const char *row_text(const br_study *study, const br_study_table *table, size_t point)
{
    const bool header = point == SIZE_MAX;
    const char *text = header ? table->label_heading : table->labels[point];
    for (const br_study_column *c = table->columns;
         text && c < table->columns + table->column_count; c++)
        if (is_shown(study, c))
            text = br_arena_printf(&study->job->arena, "%s\t%s%s", text,
                                   header ? c->heading : cell_text(study, c, point),
                                   header && c->percent ? " %" : "");
    return text ? text : "";
}

static json_t *row_json(const br_study *study, const br_study_table *table, size_t point)
{
    json_t *row = json_object();
    for (const br_study_column *c = table->columns; c < table->columns + table->column_count; c++) {
        const br_tally tally = br_study_tally(study, point, c->value);
        json_object_set_new(row, c->key,
                            json_pack("{so so sI}", "mean", br_json_real(br_tally_mean(&tally)),
                                      "interval", br_json_real(br_tally_interval(&tally)), "seeds",
                                      (json_int_t)tally.count));
    }
    return row;
}

br_status br_study_write_table(br_study *study, const br_study_table *table, br_error *err)
{
    br_job *job = study->job;
    json_t *rows = json_object();
    json_object_set_new(json_object_get(job->json, "tables"), table->name, rows);
    const char *header = row_text(study, table, SIZE_MAX);
    br_page_header(study->page, "%s", header);
    br_job_print(job, "%s\n", header);
    for (size_t point = 0; point < study->points; point++) {
        const char *text = row_text(study, table, point);
        br_page_row(study->page, "%s", text);
        br_job_print(job, "%s\n", text);
        json_object_set_new(rows, table->labels[point], row_json(study, table, point));
    }
    br_job_print(job, "\n");
    if (br_arena_check(&job->arena, err) || write_csv(study, table, false, err))
        return err->status;
    return write_csv(study, table, true, err);
}

br_trace br_study_curve(br_study *study, size_t point, size_t first, size_t count, double x0,
                        const char *label)
{
    double *x = BR_NEW(&study->job->arena, double, 3 * count);
    if (!x)
        return (br_trace){.label = label};
    double *y = x + count, *error = y + count;
    for (size_t i = 0; i < count; i++) {
        const br_tally tally = br_study_tally(study, point, first + i);
        x[i] = x0 + (double)i;
        y[i] = br_tally_mean(&tally);
        error[i] = br_tally_interval(&tally);
    }
    return (br_trace){BR_LINE, label, count, x, y, error, .color = (int)point};
}

static br_status write_traces(const br_plot *plot, const char *path, br_error *err)
{
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    br_csv_writer csv = {.stream = output.stream};
    const char *const header[] = {"trace", plot->x.label, plot->y.label, "interval"};
    for (size_t i = 0; i < BR_COUNT(header); i++)
        br_csv_put_text(&csv, header[i] ? header[i] : "");
    br_csv_end_row(&csv);
    for (const br_trace *t = plot->traces; t < plot->traces + plot->count; t++)
        for (size_t i = 0; i < t->count; i++) {
            br_csv_put_text(&csv, t->label ? t->label : "");
            br_csv_put_number(&csv, t->x ? t->x[i] : (double)i);
            br_csv_put_number(&csv, t->y[i]);
            br_csv_put_number(&csv, t->error ? t->error[i] : NAN);
            br_csv_end_row(&csv);
        }
    return br_output_commit(&output, err);
}

br_status br_study_write_figure(br_study *study, const char *name, const br_plot *plot,
                                const char *caption, br_error *err)
{
    br_page_plot(study->page, plot, caption);
    if (br_plot_save(plot, path_of(study, "figure", name, ".svg"), err) ||
        br_plot_save(plot, path_of(study, "figure", name, ".pdf"), err))
        return err->status;
    return write_traces(plot, path_of(study, "figure", name, ".csv"), err);
}

void br_study_note(br_study *study, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    br_page_text(study->page, "%s", text);
    br_job_print(study->job, "%s\n", text);
    json_array_append_new(json_object_get(study->job->json, "notes"), br_json_text(text));
}
