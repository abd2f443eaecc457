/* CSV tables, on libcsv. */
#ifndef BR_FORMATS_CSV_H
#define BR_FORMATS_CSV_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "base/numeric.h"

/* A table as people and spreadsheets save it: UTF-8 with or without a BOM or UTF-16 with one, any
 * line ending, commas, semicolons or tabs, blank rows and `#` comments anywhere, and titles above
 * the header. The header is the last row before the first that holds a number, but for a row of
 * units; there may be none. Rows and columns count from 0, and rows exclude the header. At most 256
 * MiB. */
typedef struct br_csv br_csv;

br_status br_csv_read(const char *path, br_csv **out, br_error *err);
void br_csv_destroy(br_csv *self);

size_t br_csv_rows(const br_csv *self);
size_t br_csv_columns(const br_csv *self);

/* The line of the file on which a row ends, from 1. */
size_t br_csv_line(const br_csv *self, size_t row);

/* Whether a row ends before the last column, where even an empty cell would stand. */
bool br_csv_is_short(const br_csv *self, size_t row);

/* Whether the file ends with no line end, in a cell that is shorter than those above it. */
bool br_csv_may_be_cut(const br_csv *self);

/* The file and the header's line, as messages start: "gains.csv:2". */
const char *br_csv_place(const br_csv *self);

/* "" if there is no header. A row of units is part of it, as in "phase (deg)". */
const char *br_csv_heading(const br_csv *self, size_t column);

/* What follows a name in a heading that starts with it, or NULL. Only letters and digits count, in
 * any case. `name` ends at a '|' or NUL. */
const char *br_csv_after_name(const char *heading, const char *name);

/* Whether a column holds something, and none of its cells has been asked for. */
bool br_csv_is_unread(const br_csv *self, size_t column);

/* The column headed by one of `names`, such as "phase_deg|phase". Only letters and digits count,
 * in any case, so "Phase (deg)" matches. For quantities, formats/csv_columns.h also reads units. */
bool br_csv_find(const br_csv *self, const char *names, size_t *column);

/* The same for a column that must be there, and only once. */
br_status br_csv_column(const br_csv *self, const char *names, size_t *column, br_error *err);

/* With no spaces around it; "" for a cell that is empty or past the end of its row. */
const char *br_csv_text(const br_csv *self, size_t row, size_t column);

/* A finite number, with a decimal point or comma. Fails, naming the line and column, on anything
 * else, on an empty cell, and on a number such as "1,234" if the file leaves its meaning open. */
br_status br_csv_number(const br_csv *self, size_t row, size_t column, double *value,
                        br_error *err);

/* The same for a number that may be complex, as NumPy and MATLAB write it: "(1-2j)" or "1-2i". */
br_status br_csv_complex(const br_csv *self, size_t row, size_t column, br_cf *value,
                         br_error *err);

#define BR_CSV_SCAN_COLUMNS 512 /* the most that a file may have, or a reader may want */

typedef struct {
    const char *heading; /* NULL for none */
    bool optional;
} br_csv_wanted;

/* Reads a plain comma-separated file of any size with a header, such as one that beamrig wrote. For
 * each row it hands over the wanted cells, in the order of `wanted`, with "" for a column that is
 * not there. A last row with no line end is left out, as its writer was cut off. */
typedef br_status br_csv_visitor(void *user, const char *const *cells, br_error *err);
br_status br_csv_scan(const char *path, const br_csv_wanted *wanted, size_t count,
                      br_csv_visitor *visit, void *user, br_error *err);

/* Writes rows to a stream, such as a br_output's, and allocates nothing. Start from
 * `(br_csv_writer){.stream = stream}`. Failures show in ferror(). */
typedef struct {
    FILE *stream;
    bool in_row;
} br_csv_writer;

/* Text that a spreadsheet would take for a formula gets a leading apostrophe. */
void br_csv_put_text(br_csv_writer *self, const char *text);

/* Nine significant digits; NaN and infinity leave the cell empty. */
void br_csv_put_number(br_csv_writer *self, double value);
void br_csv_put_integer(br_csv_writer *self, long long value);
void br_csv_end_row(br_csv_writer *self);

#endif
