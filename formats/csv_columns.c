#include "formats/csv_columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/spelling.h"

static int name_length(const char *name)
{
    return (int)strcspn(name, "|");
}

static const char *next_name(const char *name)
{
    name = strchr(name, '|');
    return name ? name + 1 : NULL;
}

typedef enum { OTHER_COLUMN, UNKNOWN_UNIT, NO_UNIT, OTHER_UNIT, OWN_UNIT } heading_fit;

static heading_fit match_heading(const char *heading, const char *name, unsigned dimensions,
                                 const br_unit **unit)
{
    const char *rest = br_csv_after_name(heading, name);
    *unit = rest ? br_unit_find(rest) : NULL;
    if (*unit)
        return !((*unit)->dimension & dimensions) ? OTHER_COLUMN
               : (*unit)->scale == 1              ? OWN_UNIT
                                                  : OTHER_UNIT;
    if (!rest || !name_length(name))
        return OTHER_COLUMN;
    if (!rest[strspn(rest, " _-/,.:#*?()[]")])
        return dimensions & BR_CSV_WITH_UNIT ? OTHER_COLUMN : NO_UNIT;
    rest += strspn(rest, " _");
    if (*rest != '(' && *rest != '[')
        return OTHER_COLUMN;
    return dimensions == BR_UNIT_PLAIN ? NO_UNIT : UNKNOWN_UNIT;
}

br_status br_csv_optional(const br_csv *csv, const char *names, unsigned dimensions,
                          br_csv_field *out, br_error *err)
{
    heading_fit best = OTHER_COLUMN;
    size_t equals = 0;
    *out = (br_csv_field){0};
    for (const char *name = names; name && !out->found; name = next_name(name))
        for (size_t column = 0; column < br_csv_columns(csv); column++) {
            const br_unit *unit;
            const heading_fit fit =
                match_heading(br_csv_heading(csv, column), name, dimensions, &unit);
            equals += fit == best && fit != OTHER_COLUMN;
            if (fit > best) {
                *out = (br_csv_field){true, column, unit};
                best = fit;
                equals = 1;
            }
        }
    if (best != UNKNOWN_UNIT && equals <= 1)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   best == UNKNOWN_UNIT
                       ? "%s: the unit of the column '%.60s' is not known; convert it to one such "
                         "as deg, m, s, Hz or dB"
                       : "%s: more than one column is headed '%.60s'; keep one",
                   br_csv_place(csv), br_csv_heading(csv, out->column));
}

br_status br_csv_required(const br_csv *csv, const char *names, unsigned dimensions,
                          br_csv_field *out, br_error *err)
{
    if (br_csv_optional(csv, names, dimensions, out, err))
        return err->status;
    if (out->found)
        return BR_OK;
    char headings[300] = "";
    for (size_t column = 0; column < br_csv_columns(csv); column++)
        if (*br_csv_heading(csv, column))
            br_list_name(headings, sizeof headings, br_csv_heading(csv, column));
    return br_fail(err, BR_INPUT, "%s: no column is headed '%.*s'; the table has %s",
                   br_csv_place(csv), name_length(names), names,
                   *headings ? headings : "no header");
}

/* Names of one or two letters occur in too many other headings. A numbered word, as in "phase 3",
 * is another column. */
static bool has_word(const char *heading, const char *names)
{
    for (const char *name = names; name; name = next_name(name)) {
        const int length = name_length(name);
        for (const char *at = heading; length > 2 && *at; at++)
            if ((at == heading || !isalpha((unsigned char)at[-1]) ||
                 (islower((unsigned char)at[-1]) && isupper((unsigned char)*at))) &&
                !strncasecmp(at, name, (size_t)length) && !islower((unsigned char)at[length]) &&
                !isdigit((unsigned char)at[length + (int)strspn(at + length, " _")]))
                return true;
    }
    return false;
}

br_status br_csv_expected(const br_csv *csv, const char *names, unsigned dimensions,
                          br_csv_field *out, br_error *err)
{
    if (br_csv_optional(csv, names, dimensions, out, err))
        return err->status;
    for (size_t column = 0; !out->found && column < br_csv_columns(csv); column++) {
        const char *heading = br_csv_heading(csv, column);
        const br_unit *unit = br_unit_of_heading(heading);
        if (has_word(heading, names) && (!unit || unit->dimension & dimensions) &&
            !has_word(heading, "rate|std|sigma|accuracy|uncertainty") && !strstr(heading, "_sd"))
            return br_fail(err, BR_INPUT,
                           "%s: the column '%.60s' may be the %.*s. If it is, head it '%.*s' with "
                           "its unit; if not, remove it",
                           br_csv_place(csv), heading, name_length(names), names,
                           name_length(names), names);
    }
    return BR_OK;
}

br_status br_csv_value(const br_csv *csv, const br_csv_field *field, size_t row, double *value,
                       br_error *err)
{
    if (!field->found)
        return BR_OK;
    if (br_csv_number(csv, row, field->column, value, err))
        return err->status;
    *value = br_clamp(*value * (field->unit ? field->unit->scale : 1), -1e300, 1e300);
    return BR_OK;
}

br_status br_csv_time(const br_csv *csv, const br_csv_field *field, size_t row, double *value,
                      br_error *err)
{
    const char *text = br_csv_text(csv, row, field->column);
    if (!strchr(text, ':'))
        return br_csv_value(csv, field, row, value, err);
    struct tm stamp = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &stamp);
    rest = rest ? strptime(rest + (*rest == 'T'), " %H:%M:%S", &stamp) : NULL;
    double fraction = 0, place = 0.1;
    if (rest && *rest == '.')
        for (rest++; isdigit((unsigned char)*rest); rest++, place /= 10)
            fraction += place * (*rest - '0');
    rest = rest ? strptime(rest, " %z", &zone) : NULL;
    if (!rest || *rest)
        return br_fail(err, BR_INPUT,
                       "%s: '%.60s' on line %zu is no time with its date and zone; write it as "
                       "2024-01-31T12:00:00.5Z, or in seconds",
                       br_csv_place(csv), text, br_csv_line(csv, row));
    *value = (double)(timegm(&stamp) - zone.tm_gmtoff) + fraction;
    return BR_OK;
}

bool br_csv_is_gap(const br_csv *csv, const br_csv_field *field, size_t row)
{
    static const char *const gaps[] = {"", "nan", "na", "n/a", "#n/a", "null", "none"};
    for (size_t i = 0; field->found && i < BR_COUNT(gaps); i++)
        if (!strcasecmp(br_csv_text(csv, row, field->column), gaps[i]))
            return true;
    return false;
}

br_status br_csv_check_degrees(const br_csv *csv, const br_csv_field *field, br_error *err)
{
    double most = 0, value;
    for (size_t row = 0; field->found && !field->unit && row < br_csv_rows(csv); row++)
        if (!br_csv_number(csv, row, field->column, &value, &(br_error){0}))
            most = fmax(most, fabs(value));
    if (most == 0 || most > 2 * BR_PI + 0.01)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "%s: the column '%.60s' could be in degrees or radians: add _deg or _rad to its "
                   "heading",
                   br_csv_place(csv), br_csv_heading(csv, field->column));
}

static br_status read_places(const br_csv *csv, const br_csv_field *index, size_t *places,
                             bool *taken, br_error *err)
{
    const size_t rows = br_csv_rows(csv);
    double first = 1, value = 0;
    for (size_t row = 0; row < rows; row++) {
        if (br_csv_value(csv, index, row, &value, err))
            return err->status;
        first = value == 0 ? 0 : first;
    }
    for (size_t row = 0; row < rows; row++) {
        if (br_csv_value(csv, index, row, &value, err))
            return err->status;
        const double place = value - first;
        if (place < 0 || place >= (double)rows || place != floor(place) || taken[(size_t)place])
            return br_fail(err, BR_INPUT,
                           "%s: the column '%.60s' must hold each of %g to %g once, but line %zu "
                           "has %g",
                           br_csv_place(csv), br_csv_heading(csv, index->column), first,
                           first + (double)rows - 1, br_csv_line(csv, row), value);
        places[row] = (size_t)place;
        taken[places[row]] = true;
    }
    return BR_OK;
}

br_status br_csv_places(const br_csv *csv, const char *names, size_t *places, br_error *err)
{
    br_csv_field index;
    for (size_t row = 0; row < br_csv_rows(csv); row++)
        places[row] = row;
    if (br_csv_optional(csv, names, BR_UNIT_PLAIN, &index, err))
        return err->status;
    if (!index.found)
        return BR_OK;
    bool *taken = calloc(br_csv_rows(csv) + 1, sizeof *taken);
    if (!taken)
        return br_fail(err, BR_MEMORY, "out of memory");
    const br_status status = read_places(csv, &index, places, taken, err);
    free(taken);
    return status;
}

void br_csv_finish(const br_csv *csv, const br_monitor *monitor)
{
    char list[700] = "", name[64];
    size_t count = 0;
    for (size_t column = 0; column < br_csv_columns(csv); column++) {
        if (!br_csv_is_unread(csv, column))
            continue;
        if (*br_csv_heading(csv, column))
            snprintf(name, sizeof name, "'%.60s'", br_csv_heading(csv, column));
        else
            snprintf(name, sizeof name, "number %zu, which has no heading", column + 1);
        br_list_name(list, sizeof list, name);
        count++;
    }
    if (count)
        br_note(monitor, "%s: %zu unused column%s: %s", br_csv_place(csv), count,
                count > 1 ? "s" : "", list);
    if (br_csv_may_be_cut(csv))
        br_note(monitor,
                "%s: the last row has no line end and is shorter than the rows above it, so the "
                "file may be cut; check line %zu",
                br_csv_place(csv), br_csv_line(csv, br_csv_rows(csv) - 1));
}
