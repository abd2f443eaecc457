/* A table of results, filled once and then rendered as terminal text, HTML, CSV or JSON:
 *
 *     static const br_report_column columns[] = {
 *         {"method", .heading = "method"},
 *         {"share", "share %", .decimals = 1, .scale = 100, .interval_key = "share_ci"},
 *     };
 *     br_report_table table = {arena, columns, .column_count = BR_COUNT(columns)};
 *     BR_ADD_CELLS(&table, br_text_cell("ls"), br_estimate_cell(0.93, 0.01));
 *     br_report_table_print(&table, stream);
 *
 * Texts are borrowed. A lack of memory shows in the arena, which the caller checks at the end. */
#ifndef BR_RESULTS_TABLE_H
#define BR_RESULTS_TABLE_H

#include <jansson.h>

#include "base/arena.h"
#include "results/report/page.h"

#define BR_SHORTEST (-1) /* as `decimals`: no more digits than the number needs */

typedef struct {
    const char *key;          /* in CSV and JSON; NULL leaves the column out of them */
    const char *heading;      /* on the terminal and the page; NULL leaves it out of them */
    int decimals;             /* for people */
    double scale;             /* for people, such as 100 for a share in percent; 0 counts as 1 */
    const char *interval_key; /* of a second column in CSV and JSON, for the interval; or NULL */
} br_report_column;

typedef struct {
    enum { BR_CELL_TEXT, BR_CELL_INTEGER, BR_CELL_NUMBER } kind;
    const char *text; /* beside a number, what people see in its place */
    long long integer;
    double value, interval; /* NaN for none; half the width of the 95% interval */
} br_report_cell;

/* NULL and NaN are missing values: "–" for people, an empty cell in CSV and null in JSON. */
br_report_cell br_text_cell(const char *text);
br_report_cell br_integer_cell(long long value);
br_report_cell br_number_cell(double value);
br_report_cell br_estimate_cell(double value, double interval);

/* The number at a dotted path of a stored result, with PATH_ci as its interval. */
br_report_cell br_json_cell(const json_t *json, const char *path);

/* Text that may be a number. CSV guards the text "-20" as a formula, but not the number. */
br_report_cell br_label_cell(const char *text);

/* What people see of a cell, such as "5.91 ± 0.03". */
const char *br_cell_text(br_arena *arena, br_report_cell cell, double scale, int decimals);

typedef struct {
    br_arena *arena;
    const br_report_column *columns;
    size_t column_count;
    br_report_cell *cells; /* row by row */
    size_t cell_count, capacity;
} br_report_table;

/* Cells fill the columns from left to right, and a row ends when it is full. */
void br_report_table_add(br_report_table *table, const br_report_cell *cells, size_t count);
#define BR_ADD_CELLS(table, ...)                                                                   \
    br_report_table_add(table, (br_report_cell[]){__VA_ARGS__},                                    \
                        sizeof((br_report_cell[]){__VA_ARGS__}) / sizeof(br_report_cell))

size_t br_report_table_rows(const br_report_table *table);
const br_report_cell *br_report_table_row(const br_report_table *table, size_t row);

/* Lines of cells parted by tabs, which a job's result lines up. */
void br_report_table_print(const br_report_table *table, FILE *stream);

/* The same with no header. */
void br_report_table_print_rows(const br_report_table *table, const char *indent, FILE *stream);

void br_report_table_to_page(const br_report_table *table, br_page *page);

/* Writes atomically. */
br_status br_report_table_save_csv(const br_report_table *table, const char *path, br_error *err);

/* A new list with an object for each row. */
json_t *br_report_table_json(const br_report_table *table);

/* 0 for a value that would be printed as -0.00 with so many decimals. */
double br_without_minus_zero(double value, int decimals);

#endif
