/* The columns of a user's table, by name and unit. A reader finds its columns here, reads them, and
 * ends with br_csv_finish(), so that nothing in the table is passed over in silence. */
#ifndef BR_FORMATS_CSV_COLUMNS_H
#define BR_FORMATS_CSV_COLUMNS_H

#include "base/log.h"
#include "base/numeric.h"
#include "formats/csv.h"
#include "formats/units.h"

#define BR_CSV_ELEMENT "element|elem|channel|antenna|port"

/* Among the dimensions, it leaves out a column that names no unit. */
#define BR_CSV_WITH_UNIT (1U << 16)

typedef struct {
    bool found;
    size_t column;
    const br_unit *unit; /* NULL if the heading names none */
} br_csv_field;

/* The column headed by the first of `names` that occurs, alone or with a unit of these dimensions:
 * "phase" finds "Phase [rad]". An empty name stands for a heading that is only such a unit. Fails
 * on two such columns, and on a unit that is not known. */
br_status br_csv_optional(const br_csv *csv, const char *names, unsigned dimensions,
                          br_csv_field *out, br_error *err);
br_status br_csv_required(const br_csv *csv, const char *names, unsigned dimensions,
                          br_csv_field *out, br_error *err);

/* For an optional column whose absence changes the result. It also fails if there is none, but
 * another heading has one of the names as a word, as "Gain correction" has. */
br_status br_csv_expected(const br_csv *csv, const char *names, unsigned dimensions,
                          br_csv_field *out, br_error *err);

/* In the dimension's own unit. Leaves the value alone if the column was not found. */
br_status br_csv_value(const br_csv *csv, const br_csv_field *field, size_t row, double *value,
                       br_error *err);

/* Seconds: a number, or an ISO 8601 time with its zone, which counts from 1970. */
br_status br_csv_time(const br_csv *csv, const br_csv_field *field, size_t row, double *value,
                      br_error *err);

/* Whether the cell is empty, or says that there is no value, as NaN and #N/A do. */
bool br_csv_is_gap(const br_csv *csv, const br_csv_field *field, size_t row);

/* Fails if a column of angles names no unit and has only values that radians could have. */
br_status br_csv_check_degrees(const br_csv *csv, const br_csv_field *field, br_error *err);

/* Fails if a row's index, in a column of these names, repeats or does not count on from 0 or 1.
 * `places` [rows] gets each row's index from 0, or its own number if there is no such column. */
br_status br_csv_places(const br_csv *csv, const char *names, size_t *places, br_error *err);

/* Names, in a note, the columns of which no cell was read. */
void br_csv_finish(const br_csv *csv, const br_monitor *monitor);

#endif
