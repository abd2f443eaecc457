#include "formats/sivers_book.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/csv_columns.h"

#define PORTS 16
#define ROWS 64
#define LEVELS 64
#define ROW_VALUES (2 * PORTS)
#define RAM_BYTES (ROWS * ROW_VALUES)
#define FARTHEST_TABLE 0.05 /* of the carrier; more than a channel's width at 60 GHz */

/* The two generations of the vendor's text. */
typedef struct {
    const char *table;        /* comes before a table's frequency */
    double unit;              /* Hz */
    const char *first, *last; /* around values */
} book_syntax;

static const book_syntax header = {"<FREQ_MHZ>", 1e6, "<DATA>", "</DATA>"};
static const book_syntax tables = {"START_TABLE FREQ:", 1e9, "\n", "END_TABLE"};

bool br_is_sivers_text(const char *text)
{
    return strstr(text, header.table) || strstr(text, tables.table);
}

static br_status check_frequency(double found, double carrier, br_error *err)
{
    if (carrier > 0 && !(fabs(found - carrier) <= FARTHEST_TABLE * carrier))
        return br_fail(err, BR_INPUT,
                       "its nearest table is for %.2f GHz, and the carrier is %.2f GHz",
                       found / 1e9, carrier / 1e9);
    return BR_OK;
}

/* `values` is [rows][PORTS] pairs of Q and I. */
static br_status pack(const uint8_t *values, size_t rows, br_arena *arena, br_codebook *out,
                      br_error *err)
{
    if (br_codebook_allocate(rows, PORTS, true, arena, out, err))
        return err->status;
    out->sivers = true;
    for (size_t i = 0; i < rows * PORTS; i++)
        out->codes[i / PORTS * PORTS + PORTS - 1 - i % PORTS] =
            // NOLINTNEXTLINE(*UndefinedBinaryOperatorResult): callers fill all `rows`
            (br_code)(values[2 * i] * LEVELS + values[2 * i + 1]);
    return BR_OK;
}

/* Adds the hexadecimal values up to `end`. The vendor's tables also hold an X as a filler. */
static br_status read_values(const char *text, const char *end, uint8_t values[RAM_BYTES],
                             size_t *count, br_error *err)
{
    static const char *const marks = " \t\n,{}/*";
    while ((text += strspn(text, marks)) < end) {
        const size_t length = br_min_size(strcspn(text, marks), (size_t)(end - text));
        const char *word = text;
        text += length;
        if (length == 1 && *word == 'X')
            continue;
        char digits[16], *rest;
        snprintf(digits, sizeof digits, "%.*s", (int)br_min_size(length, sizeof digits), word);
        const unsigned long value = strtoul(digits, &rest, 16);
        if (!isxdigit((unsigned char)*digits) || *rest || length >= sizeof digits ||
            value >= LEVELS)
            return br_fail(err, BR_INPUT, "'%s' in beam %zu is not a value from 0x00 to 0x3f",
                           digits, *count / ROW_VALUES);
        if (*count == RAM_BYTES)
            return br_fail(err, BR_INPUT, "its table has more than %d beams", ROWS);
        values[(*count)++] = (uint8_t)value;
    }
    return BR_OK;
}

/* Gives what follows the frequency of the table that is nearest to the carrier. */
static br_status find_table(const char *text, const book_syntax *syntax, double carrier,
                            const char **table, br_error *err)
{
    double nearest = NAN;
    for (*table = NULL; (text = strstr(text, syntax->table));) {
        char *rest;
        text += strlen(syntax->table);
        const double frequency = strtod(text, &rest) * syntax->unit;
        if (rest > text && !(fabs(nearest - carrier) <= fabs(frequency - carrier)))
            nearest = frequency, *table = rest;
    }
    if (!*table)
        return br_fail(err, BR_INPUT, "no table has a frequency");
    return check_frequency(nearest, carrier, err);
}

/* The two ends turn phases in opposite ways, so the other end's book points elsewhere. */
static br_status check_end(const char *text, br_end end, br_error *err)
{
    static const char tag[] = "<BEAMBOOK_TYPE>";
    const char *type = strstr(text, tag), *other = br_end_names[!end];
    if (type && !strncasecmp(type + strlen(tag) + strspn(type + strlen(tag), " \t\n"), other, 2))
        return br_fail(err, BR_INPUT, "it is a book for %s, and this end is %s", other,
                       br_end_names[end]);
    return BR_OK;
}

br_status br_sivers_read_text(const char *text, const br_codebook_request *request, br_arena *arena,
                              br_codebook *out, br_error *err)
{
    const book_syntax *syntax = strstr(text, header.table) ? &header : &tables;
    uint8_t values[RAM_BYTES];
    size_t count = 0;
    if (check_end(text, request->end, err) ||
        find_table(text, syntax, request->carrier, &text, err))
        return err->status;
    const char *next = strstr(text, syntax->table);
    next = next ? next : text + strlen(text);
    while ((text = strstr(text, syntax->first)) && text < next) {
        const char *end = strstr(text, syntax->last);
        if (!end || end > next)
            return br_fail(err, BR_INPUT, "%s is missing, so the file is cut short", syntax->last);
        if (read_values(text + strlen(syntax->first), end, values, &count, err))
            return err->status;
        if (syntax == &tables || count % ROW_VALUES)
            break;
        text = end;
    }
    if (count != RAM_BYTES)
        return br_fail(err, BR_INPUT,
                       "its table has %zu values, and %d beams of %d elements have %d", count, ROWS,
                       PORTS, RAM_BYTES);
    return pack(values, ROWS, arena, out, err);
}

bool br_is_sivers_table(const br_csv *csv)
{
    return br_csv_find(csv, "a0", &(size_t){0}) && br_csv_find(csv, "b0", &(size_t){0});
}

static br_status nearest_frequency(const br_csv *csv, const br_csv_field *field, double carrier,
                                   double *nearest, br_error *err)
{
    *nearest = NAN;
    for (size_t row = 0; field->found && row < br_csv_rows(csv); row++) {
        double frequency;
        if (br_csv_value(csv, field, row, &frequency, err))
            return err->status;
        if (!(fabs(*nearest - carrier) <= fabs(frequency - carrier)))
            *nearest = frequency;
    }
    return field->found ? check_frequency(*nearest, carrier, err) : BR_OK;
}

static br_status read_row(const br_csv *csv, size_t row, uint8_t values[ROW_VALUES], br_error *err)
{
    for (unsigned i = 0; i < ROW_VALUES; i++) {
        char name[8];
        size_t column;
        double value;
        snprintf(name, sizeof name, "%c%u", i % 2 ? 'b' : 'a', i / 2);
        if (br_csv_column(csv, name, &column, err) || br_csv_number(csv, row, column, &value, err))
            return err->status;
        if (value < 0 || value >= LEVELS || value != floor(value))
            return br_fail(err, BR_INPUT, "line %zu: %g is not a value from 0 to %d",
                           br_csv_line(csv, row), value, LEVELS - 1);
        values[i] = (uint8_t)value;
    }
    return BR_OK;
}

br_status br_sivers_read_table(const br_csv *csv, const br_codebook_request *request,
                               br_arena *arena, br_codebook *out, br_error *err)
{
    uint8_t values[RAM_BYTES];
    br_csv_field field;
    double nearest;
    size_t rows = 0;
    if (br_csv_expected(csv, "freq|frequency", BR_UNIT_FREQUENCY, &field, err) ||
        nearest_frequency(csv, &field, request->carrier, &nearest, err))
        return err->status;
    for (size_t row = 0; row < br_csv_rows(csv); row++) {
        double frequency = NAN;
        if (br_csv_value(csv, &field, row, &frequency, err))
            return err->status;
        if (field.found && frequency != nearest)
            continue;
        if (rows == ROWS)
            return br_fail(err, BR_INPUT, "its table has more than %d beams", ROWS);
        if (read_row(csv, row, values + rows++ * ROW_VALUES, err))
            return err->status;
    }
    return pack(values, rows, arena, out, err);
}

static bool is_blank(const br_code *beam, size_t elements)
{
    for (size_t e = 0; e < elements; e++)
        if (beam[e])
            return false;
    return true;
}

br_status br_sivers_read_ram(const uint8_t *bytes, size_t size, br_arena *arena, br_codebook *out,
                             br_error *err)
{
    if (!size || size % RAM_BYTES)
        return br_fail(err, BR_INPUT,
                       "it has %zu bytes, and an Eder's beam RAM has %d for each chip", size,
                       RAM_BYTES);
    const size_t elements = size / RAM_BYTES * PORTS;
    if (br_codebook_allocate(ROWS, elements, true, arena, out, err))
        return err->status;
    out->sivers = true;
    for (size_t word = 0; word < size / 2; word++) {
        const size_t chip = word / PORTS / ROWS, row = word / PORTS % ROWS;
        const unsigned code = (unsigned)bytes[2 * word] << 8 | bytes[2 * word + 1];
        if (code >= BR_SIVERS_STATES)
            return br_fail(err, BR_INPUT, "the word at byte %zu, 0x%04X, is not an Eder's Q and I",
                           2 * word, code);
        out->codes[row * elements + chip * PORTS + PORTS - 1 - word % PORTS] = (br_code)code;
    }
    /* Rows that were never written are no beams. */
    while (out->count && is_blank(out->codes + (out->count - 1) * elements, elements))
        out->count--;
    return BR_OK;
}
