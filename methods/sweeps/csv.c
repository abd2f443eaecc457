/* A table with a row for each sweep and a column for each beam. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/spelling.h"
#include "formats/csv.h"
#include "methods/sweeps/set.h"

#define FEWEST_ANGLES 8

typedef enum { GROUP, X, Y, OTHER, BEAM } role;

/* Headings, in lower case with only their letters and digits. */
static const char *const headings[BEAM] = {
    " group day setup pass drive seqindex ", " x xm ", " y ym ",
    (" time times timestamp date index id sample sweep row frame label best bestbeam angle "
     "angledeg z zm ")};

typedef struct {
    br_csv *csv;
    size_t first;      /* 1 if row 0 is a header that numbers the beams */
    const char *model; /* a heading of the most common numbered kind, or NULL */
    size_t group;      /* the column that gives the groups */
    bool counts_rows;  /* column 0 has no heading, and holds the rows' numbers */
} table;

static bool is_integer(const char *text, long *value)
{
    char *end;
    *value = strtol(text, &end, 10);
    return *text && !*end;
}

/* A header such as "group,0,1,2" holds numbers, so the CSV reader takes it for a row. */
static bool numbers_beams(const br_csv *csv)
{
    long next = -1, value;
    size_t numbers = 0;
    for (size_t column = 0; column < br_csv_columns(csv); column++) {
        const char *text = br_csv_text(csv, 0, column);
        if (!is_integer(text, &value) && (!*text || isalpha((unsigned char)*text)))
            continue;
        if (!is_integer(text, &value) || (numbers++ ? value != next : value != 0 && value != 1))
            return false;
        next = value + 1;
    }
    return numbers > 1;
}

/* So it does with a header of the beams' angles, which only rise or only fall. */
static bool gives_angles(const br_csv *csv)
{
    double first = 0, last = 0, value;
    size_t numbers = 0, rises = 0;
    for (size_t column = 0; !*br_csv_heading(csv, 1) && column < br_csv_columns(csv); column++) {
        if (br_csv_number(csv, 0, column, &value, &(br_error){0}))
            continue;
        if (numbers && value == last)
            return false;
        rises += numbers && value > last;
        first = numbers++ ? first : value;
        last = value;
    }
    return numbers >= FEWEST_ANGLES && first * last <= 0 && (!rises || rises == numbers - 1);
}

static bool counts_rows(const br_csv *csv)
{
    long first, value;
    bool counts = br_csv_rows(csv) > 2 && is_integer(br_csv_text(csv, 0, 0), &first) &&
                  (first == 0 || first == 1);
    for (size_t row = 1; counts && row < br_csv_rows(csv); row++)
        counts = is_integer(br_csv_text(csv, row, 0), &value) && value == first + (long)row;
    return counts;
}

static const char *heading(const table *t, size_t column)
{
    return t->first ? br_csv_text(t->csv, 0, column) : br_csv_heading(t->csv, column);
}

static bool has_digit(const char *text)
{
    return strpbrk(text, "0123456789");
}

/* Whether two headings are numbered and have the same letters, as "beam 2" and "beam 10" do. */
static bool are_alike(const char *a, const char *b)
{
    for (bool numbered = has_digit(a) && has_digit(b); numbered; a++, b++) {
        while (*a && !isalpha((unsigned char)*a))
            a++;
        while (*b && !isalpha((unsigned char)*b))
            b++;
        if (!*a || !*b || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
    return false;
}

static role role_of(const table *t, size_t column)
{
    const char *text = heading(t, column);
    if (!*text) /* as over the row numbers that pandas writes */
        return *heading(t, 1) || (!column && t->counts_rows) ? OTHER : BEAM;
    char word[32] = " ";
    size_t length = 1;
    for (; *text && length < sizeof word - 2; text++)
        if (isalnum((unsigned char)*text))
            word[length++] = (char)tolower((unsigned char)*text);
    word[length] = ' ';
    role found = GROUP;
    while (found < BEAM && !strstr(headings[found], word))
        found++;
    if (found == GROUP && column > t->group)
        return OTHER;
    return found == BEAM && t->model && !are_alike(t->model, heading(t, column)) ? OTHER : found;
}

/* Beside numbered beams, a column such as "temperature" is no beam. */
static const char *find_model(const table *t)
{
    const size_t columns = br_min_size(br_csv_columns(t->csv), 2 * BR_MAX_SWEEP_BEAMS);
    const char *model = NULL;
    size_t most = 1;
    for (size_t column = 0; column < columns && most < columns / 2 + 1; column++) {
        size_t alike = 0;
        for (size_t other = column; other < columns; other++)
            alike += are_alike(heading(t, column), heading(t, other));
        model = alike > most ? heading(t, column) : model;
        most = br_max_size(most, alike);
    }
    return model;
}

/* The last run of digits in a heading, unless it is part of an angle such as -7.5. */
static size_t number_of(const char *text)
{
    size_t number = SIZE_MAX;
    for (const char *at = text; *at; at++)
        if (isdigit((unsigned char)*at) && (at == text || !isdigit((unsigned char)at[-1])))
            number = at > text && at[-1] == '.' ? SIZE_MAX : strtoul(at, NULL, 10);
    return number;
}

/* `beam_of` [beams] gets the order of the headings' own numbers, which sorting by name upsets. If
 * those repeat, or may be angles, the beams are in the order of their columns. */
static void number_beams(const table *t, size_t beams, size_t *beam_of)
{
    size_t numbers[BR_MAX_SWEEP_BEAMS] = {0}, dashed = 0;
    for (size_t column = 0, i = 0; column < br_csv_columns(t->csv); column++) {
        if (role_of(t, column) != BEAM)
            continue;
        numbers[i++] = number_of(heading(t, column));
        dashed += strchr(heading(t, column), '-') != NULL;
    }
    bool counted = t->model && (!dashed || dashed == beams);
    for (size_t i = 0; i < beams; i++) {
        beam_of[i] = 0;
        for (size_t other = 0; other < beams; other++) {
            beam_of[i] += numbers[other] < numbers[i];
            counted &= numbers[i] != SIZE_MAX && (other == i || numbers[other] != numbers[i]);
        }
    }
    for (size_t i = 0; !counted && i < beams; i++)
        beam_of[i] = i;
}

static void note_unused(const table *t, size_t beams, const br_monitor *monitor)
{
    char list[500] = "";
    for (size_t column = 0; column < br_csv_columns(t->csv); column++)
        if (role_of(t, column) == OTHER)
            br_list_name(list, sizeof list,
                         *heading(t, column) ? heading(t, column) : "one with no heading");
    if (*list)
        br_note(monitor, "%s: %zu columns are beams; unused: %s", br_csv_place(t->csv), beams,
                list);
}

static br_status read_value(const table *t, size_t row, size_t column, double *value, br_error *err)
{
    static const char *const blanks[] = {"", "nan", "na", "n/a", "#n/a", "-inf"};
    const char *text = br_csv_text(t->csv, t->first + row, column);
    const bool numeric = isdigit((unsigned char)text[*text == '-']);
    *value = NAN;
    for (size_t i = 0; !numeric && i < BR_COUNT(blanks); i++)
        if (!strcasecmp(text, blanks[i]))
            return BR_OK;
    return br_csv_number(t->csv, t->first + row, column, value, err);
}

/* Whole numbers stand for themselves. Names are numbered in the order in which they first come. */
static void read_groups(const table *t, size_t column, br_sweeps *set)
{
    bool numbered = true;
    for (size_t row = 0; numbered && row < set->count; row++) {
        double value;
        numbered = !br_csv_number(t->csv, t->first + row, column, &value, &(br_error){0}) &&
                   value >= 0 && value <= INT32_MAX && value == floor(value);
        set->group[row] = numbered ? (int32_t)value : 0;
    }
    int32_t named = 0;
    for (size_t row = 0; !numbered && row < set->count; row++) {
        const char *name = br_csv_text(t->csv, t->first + row, column);
        size_t after = row;
        while (after && strcmp(name, br_csv_text(t->csv, t->first + after - 1, column)) != 0)
            after--;
        set->group[row] = after ? set->group[after - 1] : named++;
    }
}

/* The cells that a cut row lacks would pass for missed probes. */
static br_status check_rows(const br_csv *csv, br_error *err)
{
    for (size_t row = 0; row < br_csv_rows(csv); row++)
        if (br_csv_is_short(csv, row))
            return br_fail(err, BR_INPUT,
                           "line %zu has fewer than %zu cells; remove it if it is cut short, or "
                           "write its missed probes as NaN",
                           br_csv_line(csv, row), br_csv_columns(csv));
    return BR_OK;
}

/* Row by row, which is how the cells lie in memory. `column_of` is [beams]. */
static br_status read_powers(const table *t, const size_t *column_of, br_sweeps *set, br_error *err)
{
    float *power = set->power;
    for (size_t row = 0; row < set->count; row++)
        for (size_t beam = 0; beam < set->book.count; beam++) {
            double value;
            if (read_value(t, row, column_of[beam], &value, err))
                return err->status;
            *power++ = (float)(fabs(value) > 1e38 ? copysign(1e38, value) : value);
        }
    return BR_OK;
}

static br_status read_columns(const table *t, br_sweeps *set, br_error *err)
{
    size_t beam_of[BR_MAX_SWEEP_BEAMS] = {0}, column_of[BR_MAX_SWEEP_BEAMS] = {0}, passed = 0;
    number_beams(t, set->book.count, beam_of);
    for (size_t column = 0; column < br_csv_columns(t->csv); column++) {
        const role kind = role_of(t, column);
        if (kind == BEAM)
            column_of[beam_of[passed++]] = column;
        if (kind == GROUP)
            read_groups(t, column, set);
        for (size_t row = 0; (kind == X || kind == Y) && row < set->count; row++)
            if (read_value(t, row, column, &set->position[2 * row + (kind == Y)], err))
                return err->status;
    }
    return read_powers(t, column_of, set, err);
}

br_status br_sweeps_read_csv(const char *path, const br_monitor *monitor, br_sweeps **out,
                             br_error *err)
{
    table t = {0};
    if (br_csv_read(path, &t.csv, err))
        return err->status;
    t.first = br_csv_rows(t.csv) && numbers_beams(t.csv);
    if (!t.first && br_csv_rows(t.csv) && gives_angles(t.csv)) {
        t.first = 1;
        br_note(monitor,
                "%s: the first row only rises or falls, so it is taken as the beams' angles; if it "
                "is a sweep, add a header such as beam0,beam1",
                path);
    }
    t.counts_rows = counts_rows(t.csv);
    t.model = find_model(&t);
    while (t.group < br_csv_columns(t.csv) && role_of(&t, t.group) != GROUP)
        t.group++;
    size_t beams = 0;
    for (size_t column = 0; column < br_csv_columns(t.csv); column++)
        beams += role_of(&t, column) == BEAM;
    const bool failed = br_sweeps_create(br_csv_rows(t.csv) - t.first, beams, out, err) ||
                        check_rows(t.csv, err) || read_columns(&t, *out, err);
    if (!failed)
        note_unused(&t, beams, monitor);
    br_csv_destroy(t.csv);
    return failed ? err->status : BR_OK;
}
