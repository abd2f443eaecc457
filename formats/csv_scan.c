#include "formats/csv.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

#include "formats/file.h"

#define MAX_CELLS 256
#define MAX_ROW_BYTES 16384

typedef struct {
    br_csv_visitor *visit;
    void *user;
    br_error *err;
    br_status status;
    size_t rows, count, used;
    const char *cells[MAX_CELLS];
    char text[MAX_ROW_BYTES];
} scanner;

static void add_cell(void *data, size_t size, void *context)
{
    scanner *self = context;
    if (!self->status && (self->count == MAX_CELLS || size >= MAX_ROW_BYTES - self->used))
        self->status = br_fail(self->err, BR_INPUT, "the row is too long");
    if (self->status)
        return;
    self->cells[self->count++] = memcpy(self->text + self->used, size ? data : "", size);
    self->used += size;
    self->text[self->used++] = '\0';
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    scanner *self = context;
    if (!self->status)
        self->status = self->visit(self->user, self->cells, self->count, self->err);
    self->rows += !self->status;
    self->count = self->used = 0;
}

br_status br_csv_scan(const char *path, br_csv_visitor *visit, void *user, br_error *err)
{
    scanner self = {.visit = visit, .user = user, .err = err};
    struct csv_parser parser;
    char block[BUFSIZ];
    FILE *stream;
    size_t size;
    if (br_file_open(path, &stream, &size, err))
        return err->status;
    csv_init(&parser, 0);
    while (!self.status && (size = fread(block, 1, sizeof block, stream))) {
        const bool parsed = csv_parse(&parser, block, size, add_cell, end_row, &self) == size;
        if (!self.status && (!parsed || csv_get_buffer_size(&parser) > MAX_ROW_BYTES))
            self.status = br_fail(err, BR_INPUT, "the row is too long");
    }
    if (!self.status && ferror(stream))
        self.status = br_fail(err, BR_IO, "%s", strerror(errno));
    csv_free(&parser);
    fclose(stream);
    return self.status ? br_error_prefix(err, "%s:%zu", path, self.rows + 1) : BR_OK;
}
