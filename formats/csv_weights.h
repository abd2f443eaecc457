/* A table with a column for each element's weight, as `code0`, `phase0_deg` or `re0` and `im0`. */
#ifndef BR_FORMATS_CSV_WEIGHTS_H
#define BR_FORMATS_CSV_WEIGHTS_H

#include "base/arena.h"
#include "base/beam.h"
#include "formats/csv_columns.h"

typedef enum {
    BR_WEIGHT_CODE,
    BR_WEIGHT_DEGREES,
    BR_WEIGHT_RADIANS,
    BR_WEIGHT_REAL,
    BR_WEIGHT_IMAGINARY,
    BR_WEIGHT_FORMS
} br_weight_form;

typedef struct {
    const br_csv *csv;
    const char *path;
    size_t elements;
    br_weight_form form;
    size_t first;                     /* the first element's number, 0 or 1 */
    size_t *columns[BR_WEIGHT_FORMS]; /* by the heading's number; 0 or column + 1 */
} br_weight_columns;

bool br_csv_has_weights(const br_csv *csv);

br_status br_weight_columns_find(const br_csv *csv, const char *path, br_arena *arena,
                                 br_weight_columns *out, br_error *err);

/* For the form BR_WEIGHT_CODE. A cell may say `off`. */
br_status br_weight_columns_code(const br_weight_columns *self, size_t row, size_t element,
                                 size_t states, br_code *code, br_error *err);

/* For the other forms, where `off` is 0. */
br_status br_weight_columns_read(const br_weight_columns *self, size_t row, size_t element,
                                 br_cf *weight, br_error *err);

void br_csv_put_codes(br_csv_writer *csv, const br_code *codes, size_t count);

#endif
