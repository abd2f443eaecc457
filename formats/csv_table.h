/* A table in memory: csv_read.c fills it, and csv.c answers from it. */
#ifndef BR_FORMATS_CSV_TABLE_H
#define BR_FORMATS_CSV_TABLE_H

#include <stdint.h>

#include "base/arena.h"
#include "formats/csv.h"

typedef struct {
    uint32_t first_cell, cells, line;
    uint32_t written; /* cells, with the empty ones at its end */
} csv_row;

struct br_csv {
    br_arena arena;
    const char *path, *place;
    const char **headings; /* [columns] */
    bool *read;            /* [columns] whether a cell has been asked for */
    char *text;            /* the cells, each with its NUL */
    uint32_t *cells;       /* offsets in `text` */
    csv_row *records;      /* rows that are not blank, and one that is being filled */
    size_t text_size, cell_count, record_count, line;
    size_t header, first_row; /* among the records; equal if there is no header */
    size_t columns;
    bool has_header, has_units, has_line_end;
    bool decimal_comma, decimal_point; /* what the file's unambiguous numbers use */
    char separator;
};

static inline const char *cell(const br_csv *self, size_t index, size_t column)
{
    const csv_row *row = &self->records[index];
    return column < row->cells ? self->text + self->cells[row->first_cell + column] : "";
}

#endif
