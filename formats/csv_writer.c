#include "formats/csv.h"

#include <math.h>
#include <string.h>

static void start_cell(br_csv_writer *self)
{
    if (self->in_row)
        fputc(',', self->stream);
    self->in_row = true;
}

void br_csv_put_text(br_csv_writer *self, const char *text)
{
    start_cell(self);
    const char first = text[strspn(text, " ")];
    const bool formula = first && strchr("=+-@\t\r", first);
    const bool quoted = formula || *text == '#' || strpbrk(text, ",;\"\t\r\n ");
    fputs(formula ? "\"'" : quoted ? "\"" : "", self->stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', self->stream);
        fputc(*text, self->stream);
    }
    if (quoted)
        fputc('"', self->stream);
}

void br_csv_put_number(br_csv_writer *self, double value)
{
    start_cell(self);
    if (isfinite(value))
        fprintf(self->stream, "%.9g", value);
}

void br_csv_put_integer(br_csv_writer *self, long long value)
{
    start_cell(self);
    fprintf(self->stream, "%lld", value);
}

void br_csv_end_row(br_csv_writer *self)
{
    fputc('\n', self->stream);
    self->in_row = false;
}
