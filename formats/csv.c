#include "formats/csv.h"

#include <ctype.h>
#include <string.h>

#include "formats/cell.h"
#include "formats/csv_table.h"

#define COMPARED_ROWS 5

size_t br_csv_rows(const br_csv *self)
{
    return self->record_count - self->first_row;
}

size_t br_csv_columns(const br_csv *self)
{
    return self->columns;
}

size_t br_csv_line(const br_csv *self, size_t row)
{
    return self->records[self->first_row + row].line;
}

bool br_csv_is_short(const br_csv *self, size_t row)
{
    return self->records[self->first_row + row].written < self->columns;
}

bool br_csv_may_be_cut(const br_csv *self)
{
    const size_t last = self->record_count - 1, column = self->columns - 1;
    bool shorter = !self->has_line_end && br_csv_rows(self) > COMPARED_ROWS;
    for (size_t i = 1; shorter && i <= COMPARED_ROWS; i++)
        shorter = strlen(cell(self, last, column)) < strlen(cell(self, last - i, column));
    return shorter;
}

const char *br_csv_place(const br_csv *self)
{
    return self->place;
}

const char *br_csv_heading(const br_csv *self, size_t column)
{
    return column < self->columns ? self->headings[column] : "";
}

const char *br_csv_text(const br_csv *self, size_t row, size_t column)
{
    if (column < self->columns)
        self->read[column] = true;
    return cell(self, self->first_row + row, column);
}

bool br_csv_is_unread(const br_csv *self, size_t column)
{
    for (size_t i = self->first_row; !self->read[column] && i < self->record_count; i++)
        if (*cell(self, i, column))
            return true;
    return false;
}

const char *br_csv_after_name(const char *heading, const char *name)
{
    for (;; heading++, name++) {
        while (*name && *name != '|' && !isalnum((unsigned char)*name))
            name++;
        if (!*name || *name == '|')
            return heading;
        while (*heading && !isalnum((unsigned char)*heading))
            heading++;
        if (tolower((unsigned char)*heading) != tolower((unsigned char)*name))
            return NULL;
    }
}

static bool same_name(const char *heading, const char *name)
{
    const char *rest = br_csv_after_name(heading, name);
    while (rest && *rest && !isalnum((unsigned char)*rest))
        rest++;
    return rest && !*rest;
}

/* Counts the columns headed by the first of `names` that occurs; `column` is the leftmost. */
static size_t count_columns(const br_csv *self, const char *names, size_t *column)
{
    size_t found = 0;
    for (const char *name = names; name && !found; name = strchr(name + 1, '|')) {
        for (size_t i = self->columns; i-- > 0;) {
            if (same_name(br_csv_heading(self, i), name + (*name == '|'))) {
                *column = i;
                found++;
            }
        }
    }
    return found;
}

bool br_csv_find(const br_csv *self, const char *names, size_t *column)
{
    return count_columns(self, names, column) > 0;
}

br_status br_csv_column(const br_csv *self, const char *names, size_t *column, br_error *err)
{
    const size_t found = count_columns(self, names, column);
    if (found == 1)
        return BR_OK;
    return br_fail(err, BR_INPUT, "%s: %s column is headed '%.*s'", self->place,
                   found ? "more than one" : "no", (int)strcspn(names, "|"), names);
}

br_status br_csv_number(const br_csv *self, size_t row, size_t column, double *value, br_error *err)
{
    const char *text = br_csv_text(self, row, column), *problem;
    if (!self->decimal_comma && br_cell_to_plain_number(text, value))
        return BR_OK;
    const bool commas_are_decimal =
        !self->decimal_point && (self->decimal_comma || self->separator == ';');
    if (!br_cell_to_number(text, value))
        problem = "is not a number";
    else if ((br_cell_could_group(text, ',') && !commas_are_decimal) ||
             (br_cell_could_group(text, '.') && self->decimal_comma))
        problem = "may have a thousands separator; save numbers without one";
    else
        return BR_OK;
    const char *heading = br_csv_heading(self, column);
    return br_fail(err, BR_INPUT, "%s:%zu: '%.60s' in column %zu%s%.60s%s %s", self->path,
                   br_csv_line(self, row), text, column + 1, *heading ? " (" : "", heading,
                   *heading ? ")" : "", problem);
}

br_status br_csv_complex(const br_csv *self, size_t row, size_t column, br_cf *value, br_error *err)
{
    double real;
    if (br_cell_to_complex(br_csv_text(self, row, column), value))
        return BR_OK;
    if (br_csv_number(self, row, column, &real, err))
        return err->status;
    *value = (float)real;
    return BR_OK;
}
