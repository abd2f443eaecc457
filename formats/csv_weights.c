#include "formats/csv_weights.h"

#include <ctype.h>
#include <string.h>

#include "base/geometry.h"

/* Splits a heading such as "Phase 12 (deg)" into its form and its number. */
static bool is_weight(const char *heading, br_weight_form *form, size_t *number)
{
    static const char *const names[] = {"|code|state|", "|phase|phasedeg|phasedegrees|wdeg|",
                                        "|phaserad|phaseradians|wrad|", "|re|wre|", "|im|wim|"};
    char letters[24] = "|";
    size_t length = 1, digits = 0;
    *number = 0;
    for (; *heading && length < sizeof letters - 2 && digits < 6; heading++) {
        if (isalpha((unsigned char)*heading))
            letters[length++] = (char)tolower((unsigned char)*heading);
        if (isdigit((unsigned char)*heading)) {
            *number = 10 * *number + (size_t)(*heading - '0');
            digits++;
        }
    }
    letters[length] = '|';
    for (*form = 0; *form < BR_WEIGHT_FORMS; ++*form)
        if (strstr(names[*form], letters))
            return digits > 0 && *number <= BR_MAX_ELEMENTS;
    return false;
}

bool br_csv_has_weights(const br_csv *csv)
{
    br_weight_form form;
    size_t number;
    for (size_t column = 0; column < br_csv_columns(csv); column++)
        if (is_weight(br_csv_heading(csv, column), &form, &number))
            return true;
    return false;
}

static br_status find_weights(br_weight_columns *self, br_error *err)
{
    size_t last = 0;
    self->form = BR_WEIGHT_REAL;
    for (size_t column = 0; column < br_csv_columns(self->csv); column++) {
        const char *heading = br_csv_heading(self->csv, column);
        br_weight_form form;
        size_t number;
        if (!is_weight(heading, &form, &number))
            continue;
        if (self->columns[form][number])
            return br_fail(err, BR_INPUT, "%s: two columns are headed \"%s\"", self->path, heading);
        const br_csv_field field = {true, column, br_unit_of_heading(heading)};
        if (form == BR_WEIGHT_DEGREES && !strcasestr(heading, "deg") &&
            br_csv_check_degrees(self->csv, &field, err))
            return err->status;
        self->columns[form][number] = column + 1;
        self->form = form < self->form ? form : self->form;
        last = br_max_size(last, number);
    }
    self->first = !self->columns[self->form][0];
    self->elements = last + 1 - self->first;
    for (size_t number = self->first; number <= br_max_size(last, self->first); number++)
        if (!self->columns[self->form][number] ||
            (self->form == BR_WEIGHT_REAL && !self->columns[BR_WEIGHT_IMAGINARY][number]))
            return br_fail(err, BR_INPUT, "%s: the weight of element %zu has no column", self->path,
                           number);
    return BR_OK;
}

br_status br_weight_columns_find(const br_csv *csv, const char *path, br_arena *arena,
                                 br_weight_columns *out, br_error *err)
{
    *out = (br_weight_columns){.csv = csv, .path = path};
    for (br_weight_form form = 0; form < BR_WEIGHT_FORMS; form++)
        out->columns[form] = BR_NEW(arena, size_t, BR_MAX_ELEMENTS + 1);
    return br_arena_check(arena, err) ? err->status : find_weights(out, err);
}

static size_t column_of(const br_weight_columns *self, br_weight_form form, size_t element)
{
    return self->columns[form][self->first + element] - 1;
}

static bool is_off(const br_weight_columns *self, size_t row, size_t element)
{
    return !strcasecmp(br_csv_text(self->csv, row, column_of(self, self->form, element)), "off");
}

br_status br_weight_columns_code(const br_weight_columns *self, size_t row, size_t element,
                                 size_t states, br_code *code, br_error *err)
{
    double value;
    *code = BR_CODE_OFF;
    if (is_off(self, row, element))
        return BR_OK;
    if (br_csv_number(self->csv, row, column_of(self, BR_WEIGHT_CODE, element), &value, err))
        return err->status;
    if (!(value >= 0 && value < (double)states && value == floor(value)))
        return br_fail(err, BR_INPUT, "%s:%zu: %g is no code of a shifter with %zu states",
                       self->path, br_csv_line(self->csv, row), value, states);
    *code = (br_code)value;
    return BR_OK;
}

br_status br_weight_columns_read(const br_weight_columns *self, size_t row, size_t element,
                                 br_cf *weight, br_error *err)
{
    double value, imaginary = 0;
    *weight = 0;
    if (is_off(self, row, element))
        return BR_OK;
    if (br_csv_number(self->csv, row, column_of(self, self->form, element), &value, err) ||
        (self->form == BR_WEIGHT_REAL &&
         br_csv_number(self->csv, row, column_of(self, BR_WEIGHT_IMAGINARY, element), &imaginary,
                       err)))
        return err->status;
    *weight = self->form == BR_WEIGHT_REAL
                  ? br_complex((float)value, (float)imaginary)
                  : br_phasor(self->form == BR_WEIGHT_DEGREES ? br_radians(value) : value);
    return BR_OK;
}

void br_csv_put_codes(br_csv_writer *csv, const br_code *codes, size_t count)
{
    for (size_t e = 0; e < count; e++)
        if (codes[e] == BR_CODE_OFF)
            br_csv_put_text(csv, "off");
        else
            br_csv_put_integer(csv, codes[e]);
}
