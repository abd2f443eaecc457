/* A complex value in each row of a user's table: real and imaginary, or a size, a phase or both. */
#ifndef BR_FORMATS_CSV_RESPONSE_H
#define BR_FORMATS_CSV_RESPONSE_H

#include "formats/csv_columns.h"

typedef struct {
    enum { BR_RESPONSE_PARTS, BR_RESPONSE_DB, BR_RESPONSE_AMPLITUDE, BR_RESPONSE_POWER } form;
    br_csv_field size, phase; /* or the real and the imaginary part */
} br_response_columns;

/* Fails unless there is a size or a phase. */
br_status br_response_find(const br_csv *csv, br_response_columns *out, br_error *err);

br_status br_response_read(const br_csv *csv, const br_response_columns *columns, size_t row,
                           br_cf *value, br_error *err);

/* A table with a phase, and a row for each element or state. `values` [rows] comes in the order of
 * the column that `index` names, if there is one. */
br_status br_responses_read(const br_csv *csv, const char *index, br_cf *values, br_error *err);

#endif
