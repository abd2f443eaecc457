#include "results/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/csv.h"
#include "formats/file.h"
#include "formats/json.h"

#define MISSING "–"

br_report_cell br_text_cell(const char *text)
{
    return (br_report_cell){BR_CELL_TEXT, text, .value = NAN, .interval = NAN};
}

br_report_cell br_integer_cell(long long value)
{
    return (br_report_cell){BR_CELL_INTEGER, NULL, value, (double)value, NAN};
}

br_report_cell br_number_cell(double value)
{
    return br_estimate_cell(value, NAN);
}

br_report_cell br_estimate_cell(double value, double interval)
{
    return (br_report_cell){BR_CELL_NUMBER, .value = value, .interval = interval};
}

br_report_cell br_json_cell(const json_t *json, const char *path)
{
    char interval_path[128];
    snprintf(interval_path, sizeof interval_path, "%s_ci", path);
    return br_estimate_cell(br_json_number_at(json, path), br_json_number_at(json, interval_path));
}

br_report_cell br_label_cell(const char *text)
{
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        return br_text_cell(text);
    return (br_report_cell){BR_CELL_NUMBER, text, .value = value, .interval = NAN};
}

double br_without_minus_zero(double value, int decimals)
{
    return fabs(value) < 0.5 * pow(10, -decimals) ? 0 : value;
}

static const char *number_text(br_arena *arena, double value, int decimals)
{
    if (decimals == BR_SHORTEST)
        return br_arena_printf(arena, "%g", value);
    return br_arena_printf(arena, "%.*f", decimals, br_without_minus_zero(value, decimals));
}

const char *br_cell_text(br_arena *arena, br_report_cell cell, double scale, int decimals)
{
    if (cell.text || isnan(cell.value))
        return cell.text ? cell.text : MISSING;
    const char *text = number_text(arena, scale * cell.value, decimals);
    if (text && !isnan(cell.interval)) {
        const char *interval = number_text(arena, scale * cell.interval, decimals);
        text = interval ? br_arena_printf(arena, "%s ± %s", text, interval) : NULL;
    }
    return text ? text : MISSING;
}

void br_report_table_add(br_report_table *table, const br_report_cell *cells, size_t count)
{
    if (table->cell_count + count > table->capacity) {
        const size_t capacity = 2 * (table->cell_count + count);
        br_report_cell *larger = BR_NEW(table->arena, br_report_cell, capacity);
        if (!larger)
            return;
        if (table->cells)
            memcpy(larger, table->cells, table->cell_count * sizeof *larger);
        table->cells = larger;
        table->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++)
        table->cells[table->cell_count++] = cells[i];
}

size_t br_report_table_rows(const br_report_table *table)
{
    return table->cell_count / table->column_count;
}

const br_report_cell *br_report_table_row(const br_report_table *table, size_t row)
{
    return table->cells + row * table->column_count;
}

/* What people see of a row, parted by tabs. NULL gives the header. */
static const char *line_text(const br_report_table *table, const br_report_cell *row)
{
    const char *line = "", *separator = "";
    for (size_t i = 0; line && i < table->column_count; i++) {
        const br_report_column *column = &table->columns[i];
        if (!column->heading)
            continue;
        const double scale = column->scale != 0 ? column->scale : 1;
        const char *text =
            row ? br_cell_text(table->arena, row[i], scale, column->decimals) : column->heading;
        line = br_arena_printf(table->arena, "%s%s%s", line, separator, text);
        separator = "\t";
    }
    return line ? line : "";
}

void br_report_table_print_rows(const br_report_table *table, const char *indent, FILE *stream)
{
    for (size_t row = 0; row < br_report_table_rows(table); row++)
        fprintf(stream, "%s%s\n", indent, line_text(table, br_report_table_row(table, row)));
}

void br_report_table_print(const br_report_table *table, FILE *stream)
{
    fprintf(stream, "%s\n", line_text(table, NULL));
    br_report_table_print_rows(table, "", stream);
}

void br_report_table_to_page(const br_report_table *table, br_page *page)
{
    br_page_header(page, "%s", line_text(table, NULL));
    for (size_t row = 0; row < br_report_table_rows(table); row++)
        br_page_row(page, "%s", line_text(table, br_report_table_row(table, row)));
}

static void put_cell(br_csv_writer *csv, br_report_cell cell)
{
    if (cell.kind == BR_CELL_INTEGER)
        br_csv_put_integer(csv, cell.integer);
    else if (cell.kind == BR_CELL_TEXT && cell.text)
        br_csv_put_text(csv, cell.text);
    else
        br_csv_put_number(csv, cell.value);
}

/* NULL gives the header. */
static void put_row(br_csv_writer *csv, const br_report_table *table, const br_report_cell *row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const br_report_column *column = &table->columns[i];
        if (column->key)
            put_cell(csv, row ? row[i] : br_text_cell(column->key));
        if (column->interval_key)
            put_cell(csv,
                     row ? br_number_cell(row[i].interval) : br_text_cell(column->interval_key));
    }
    br_csv_end_row(csv);
}

br_status br_report_table_save_csv(const br_report_table *table, const char *path, br_error *err)
{
    br_output output;
    if (br_arena_check(table->arena, err) || br_output_open(path, &output, err))
        return err->status;
    br_csv_writer csv = {.stream = output.stream};
    put_row(&csv, table, NULL);
    for (size_t row = 0; row < br_report_table_rows(table); row++)
        put_row(&csv, table, br_report_table_row(table, row));
    return br_output_commit(&output, err);
}

static json_t *cell_json(br_report_cell cell)
{
    if (cell.kind == BR_CELL_INTEGER)
        return json_integer(cell.integer);
    return cell.kind == BR_CELL_TEXT ? br_json_text(cell.text) : br_json_real(cell.value);
}

json_t *br_report_table_json(const br_report_table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < br_report_table_rows(table); row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++) {
            const br_report_column *column = &table->columns[i];
            const br_report_cell cell = br_report_table_row(table, row)[i];
            if (column->key)
                json_object_set_new(object, column->key, cell_json(cell));
            if (column->interval_key)
                json_object_set_new(object, column->interval_key, br_json_real(cell.interval));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}
