/* Splits a file into cells, and finds its table, header and units. */
#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/cell.h"
#include "formats/csv_table.h"
#include "formats/file.h"
#include "formats/number.h"
#include "formats/text.h"
#include "formats/units.h"

#define SNIFFED_LINES 200
#define MAX_TITLES 10
#define MAX_LINES 12000000

/* Neither a column headed "#" nor a spreadsheet's error, such as #N/A or #DIV/0!. */
static bool is_comment(const char *line)
{
    if (*line++ != '#')
        return false;
    const size_t word = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    const bool error =
        !strncmp(line, "N/A", 3) || (word && (line[word] == '!' || line[word] == '?'));
    return !error && *line != ',' && *line != ';' && *line != '\t';
}

/* NumPy writes the header as a comment, right above the numbers. `end` is the line's. */
static bool hides_header(const br_csv *self, const char *line, const char *end)
{
    return !self->record_count && is_comment(line) && *end && strspn(end + 1, "+-.0123456789") &&
           memchr(line, self->separator, (size_t)(end - line));
}

/* The separator that is in the most lines, outside quotes. Commas must win clearly, as they may be
 * decimal. */
static char find_separator(const char *text)
{
    static const char candidates[] = "\t;,";
    size_t votes[3] = {0};
    bool quoted = false, seen[3] = {false};
    for (size_t lines = 0; *text && lines < SNIFFED_LINES; text++) {
        const char *candidate = strchr(candidates, *text);
        quoted = *text != '\n' && quoted != (*text == '"');
        if (*text == '\n') {
            memset(seen, 0, sizeof seen);
            lines++;
        } else if (candidate && !quoted && !seen[candidate - candidates]) {
            seen[candidate - candidates] = true;
            votes[candidate - candidates]++;
        }
    }
    const size_t other = votes[1] >= votes[0];
    return votes[other] && 3 * votes[other] >= 2 * votes[2] ? candidates[other] : ',';
}

/* Blanks include the no-break space that spreadsheets and web pages leave. */
static void trim(const char **text, size_t *size)
{
    if (*size && **text > ' ' && (unsigned char)**text < 0x80 &&
        isdigit((unsigned char)(*text)[*size - 1]))
        return;
    for (size_t before = 0; before != *size;) {
        before = *size;
        const size_t lead = *size >= 2 && !memcmp(*text, "\xC2\xA0", 2)
                                ? 2
                                : *size && isspace((unsigned char)**text);
        *text += lead;
        *size -= lead;
        *size -= *size >= 2 && !memcmp(*text + *size - 2, "\xC2\xA0", 2)
                     ? 2
                     : *size && isspace((unsigned char)(*text)[*size - 1]);
    }
}

static void add_cell(void *data, size_t size, void *context)
{
    br_csv *self = context;
    const char *text = size ? data : "";
    csv_row *row = &self->records[self->record_count];
    trim(&text, &size);
    self->cells[self->cell_count++] = (uint32_t)self->text_size;
    memcpy(self->text + self->text_size, text, size);
    self->text_size += size + 1;
    row->written++;
    if (size) /* empty cells at the end of a row do not count */
        row->cells = (uint32_t)self->cell_count - row->first_cell;
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    br_csv *self = context;
    self->records[self->record_count].line = (uint32_t)self->line;
    self->record_count += self->records[self->record_count].cells > 0;
    self->records[self->record_count] = (csv_row){.first_cell = (uint32_t)self->cell_count};
}

static br_status parse(br_csv *self, const char *text, br_error *err)
{
    struct csv_parser parser;
    if (csv_init(&parser, 0))
        return br_fail(err, BR_MEMORY, "out of memory");
    csv_set_delim(&parser, (unsigned char)self->separator);
    csv_set_blk_size(&parser, 65536);
    size_t open_line = 0; /* where a row began that has not ended */
    while (*text && !csv_error(&parser)) {
        const char *end = strchrnul(text, '\n');
        self->line++;
        text += !open_line && hides_header(self, text, end);
        if (open_line || !is_comment(text)) {
            csv_parse(&parser, text, (size_t)(end - text), add_cell, end_record, self);
            csv_parse(&parser, "\n", 1, add_cell, end_record, self);
            open_line = !parser.pstate ? 0 : open_line ? open_line : self->line;
        }
        text = end + (*end != '\0');
    }
    const int failure = csv_error(&parser);
    csv_free(&parser);
    if (failure)
        return br_fail(err, BR_MEMORY, "%s: %s", self->path, csv_strerror(failure));
    if (open_line)
        return br_fail(err, BR_INPUT, "%s:%zu: a quote is never closed", self->path, open_line);
    return BR_OK;
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

static bool holds_data(const br_csv *self, size_t index)
{
    static const char *const gaps[] = {"nan", "na", "n/a", "#n/a", "inf", "-inf", NULL};
    double value;
    for (size_t column = 0; column < self->records[index].cells; column++) {
        const char *text = cell(self, index, column);
        if (br_cell_to_number(text, &value) || is_one_of(text, gaps) ||
            br_cell_to_complex(text, &(br_cf){0}))
            return true;
    }
    return false;
}

static bool names_no_unit(const char *text)
{
    static const char *const words[] = {"",    "-",  "--", "#",      "[-]",
                                        "(-)", "[]", "()", "\u2013", NULL};
    return is_one_of(text, words);
}

/* Some of the units may be unknown, so that a message can name them. */
static bool holds_units(const br_csv *self, size_t index)
{
    size_t units = 0;
    for (size_t column = 0; column < self->records[index].cells; column++) {
        const char *text = cell(self, index, column);
        units += *text == '[' || *text == '(' || names_no_unit(text) || br_unit_find(text);
    }
    return 2 * units > self->records[index].cells;
}

/* The table starts at the first row of full width, unless that is one of a few title rows that hold
 * numbers, such as "Run,3". */
static size_t find_start(const br_csv *self, size_t width)
{
    size_t start = 0;
    while (self->records[start].cells < width)
        start++;
    const size_t end = br_min_size(start + MAX_TITLES, self->record_count);
    double value;
    for (size_t i = start; i < end && !br_cell_to_number(cell(self, i, 0), &value); i++)
        if (self->records[i].cells == width && !holds_data(self, i))
            return i;
    return start;
}

static void find_table(br_csv *self)
{
    size_t width = 0;
    for (size_t i = 0; i < br_min_size(self->record_count, SNIFFED_LINES); i++)
        width = br_max_size(width, self->records[i].cells);
    const size_t start = find_start(self, width);
    size_t first = start;
    while (first < self->record_count && !holds_data(self, first))
        first++;
    if (first == self->record_count) /* all text */
        first = start + 1;
    while (first <= start && first > 0 && holds_data(self, first - 1))
        first--; /* rows that only lack their last cells */
    size_t header = first - 1;
    while (first > start && header > start && self->records[header].cells < width &&
           !holds_units(self, header))
        first = header--; /* rows of text in the table */
    self->has_units =
        first > 1 && holds_units(self, header) && self->records[header - 1].cells == width;
    header -= self->has_units;
    self->first_row = first;
    self->has_header = first > 0 && 2 * self->records[header].cells > width;
    self->header = self->has_header ? header : first;
    self->columns = self->has_header ? self->records[header].cells : width;
}

static void find_decimal_mark(br_csv *self)
{
    double value;
    for (size_t i = self->records[self->first_row].first_cell; i < self->cell_count; i++) {
        const char *text = self->text + self->cells[i];
        if (br_cell_to_plain_number(text, &value) && (self->decimal_point || !strchr(text, '.')))
            continue;
        const char *mark = strpbrk(text, ".,");
        const char grouping = br_digit_grouping(text);
        self->decimal_comma |= grouping == '.';
        self->decimal_point |= grouping == ',';
        bool *used = mark && *mark == ',' ? &self->decimal_comma : &self->decimal_point;
        if (mark && !*used && grouping != *mark)
            *used = !br_cell_could_group(text, *mark) && br_cell_to_number(text, &value);
    }
}

/* A row wider than its header has most often had a decimal comma split a number in two. */
static br_status check_widths(const br_csv *self, br_error *err)
{
    for (size_t i = self->first_row; i < self->record_count; i++)
        if (self->records[i].cells > self->columns)
            return br_fail(err, BR_INPUT, "%s:%u: the row has %u cells, but the table %zu columns",
                           self->path, self->records[i].line, self->records[i].cells,
                           self->columns);
    return BR_OK;
}

static br_status join_headings(br_csv *self, br_error *err)
{
    self->place =
        br_arena_printf(&self->arena, "%s:%u", self->path, self->records[self->header].line);
    self->headings = BR_NEW(&self->arena, const char *, self->columns);
    self->read = BR_NEW(&self->arena, bool, self->columns);
    for (size_t column = 0; !self->arena.failed && column < self->columns; column++) {
        const char *heading = self->has_header ? cell(self, self->header, column) : "";
        const char *below = self->has_units ? cell(self, self->header + 1, column) : "";
        const br_unit *own = br_unit_of_heading(heading), *unit = br_unit_find(below);
        const bool stated = own && own->dimension != BR_UNIT_PLAIN;
        self->headings[column] = heading;
        if (names_no_unit(below) || (own && own == unit))
            continue;
        if (stated && unit)
            return br_fail(err, BR_INPUT,
                           "%s: the column '%.60s' has the unit '%.20s' below it; correct one of "
                           "the two",
                           self->place, heading, below);
        self->headings[column] = br_arena_printf(
            &self->arena, strchr("[(", *below) ? "%s %s" : "%s (%s)", heading, below);
    }
    return br_arena_check(&self->arena, err);
}

static br_status load(br_csv *self, const char *path, const char *text, br_error *err)
{
    const size_t size = strlen(text);
    size_t lines = 2, cells = 2;
    const bool declared = !strncmp(text, "sep=", 4) && text[4] && text[5] == '\n'; /* by Excel */
    self->separator = declared ? text[4] : find_separator(text);
    self->line = declared;
    self->has_line_end = size && text[size - 1] == '\n';
    for (size_t i = 0; i < size; i++) {
        lines += text[i] == '\n';
        cells += text[i] == '\n' || text[i] == self->separator;
    }
    if (lines > MAX_LINES + 2)
        return br_fail(err, BR_INPUT, "%s: past the limit of %d lines", path, MAX_LINES);
    self->path = br_arena_printf(&self->arena, "%s", path);
    self->text = BR_NEW(&self->arena, char, size + 2);
    self->cells = BR_NEW(&self->arena, uint32_t, cells);
    self->records = BR_NEW(&self->arena, csv_row, lines);
    if (br_arena_check(&self->arena, err) || parse(self, text + (declared ? 6 : 0), err))
        return err->status;
    if (!self->record_count)
        return br_fail(err, BR_INPUT, "%s: the table is empty", path);
    find_table(self);
    find_decimal_mark(self);
    return check_widths(self, err) ? err->status : join_headings(self, err);
}

br_status br_csv_read(const char *path, br_csv **out, br_error *err)
{
    char *text;
    *out = NULL;
    if (br_text_read(path, 256 * BR_MIB, &text, err))
        return err->status;
    br_csv *self = br_arena_object(sizeof *self, err);
    const br_status status = self ? load(self, path, text, err) : err->status;
    free(text);
    if (status)
        br_csv_destroy(self);
    else
        *out = self;
    return status;
}

void br_csv_destroy(br_csv *self)
{
    if (self)
        br_arena_free(&self->arena);
}
